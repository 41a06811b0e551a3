"""A repair's probes and fixes, as the lines of a note."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby

from shared.gateway.schemas import ToolRun
from shared.locales import translate
from workers.notes.lines import call_label, one_line

MOST_TIMES = 2


def step_lines(language: str, steps: Iterable[ToolRun]) -> list[str]:
    """Every probe and fix with its time. A run of steps with one result gets one line, from its first to its last."""
    lines = []
    for what, alike in groupby(steps, key=partial(_step_text, language)):
        first, *later = [step.at for step in alike]
        times = [f"{first[:10]} {first[11:19]}", *(at[11:19] for at in later)]
        when = ", ".join(times) if len(times) <= MOST_TIMES else f"{times[0]} – {times[-1]}"
        count = f" {translate(language, 'step.times', count=len(times))}" if later else ""
        lines.append(f"{what}{count}, {when} UTC")
    return lines


def _step_text(language: str, step: ToolRun) -> str:
    if step.saw:
        result = translate(language, f"step.{step.saw}")
    elif not step.ok:
        result = translate(language, "step.errored")
    else:
        result = translate(language, "step.ran" if step.role == "fix" else "step.unclear")
    output = f" «{one_line(step.output, 80)}»" if step.output.strip() else ""
    return f"{step_label(language, step)}: {result}{output}"


def step_label(language: str, step: ToolRun) -> str:
    role = translate(language, f"step.{step.role}")
    return f"{role} {call_label(step.tool, step.args)}"
