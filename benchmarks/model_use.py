"""Model use for an ordinary case, beside a fleet that sends the whole case and catalogue in every stage.

Both call a scripted model through the real SDK. It counts four characters as a token, and a prefix as cached only
when its exact bytes have been sent before. The cases and runbooks are the demo's.
"""

import json
import os
import tomllib
from pathlib import Path

from fakeredis import FakeRedis

import practice
from practice.model import ScriptedModel, verdict
from shared import models
from shared.alerts import Alerts
from shared.case import Case
from shared.runbook import Runbook, load_runbooks
from shared.settings import Settings
from shared.text import readable
from shared.verdict import Usage
from workers.claude.prompt import VERDICT_TOOL, system_prompt
from workers.judge import Judge

PRACTICE = Path(practice.__file__).parent
STAGES = ("analyse", "diagnose", "resolve or escalate")


def demo_cases() -> list[Case]:
    written = tomllib.loads((PRACTICE / "cases.toml").read_text(encoding="utf-8"))["case"]
    return [
        Case(id=at, number=str(at), subject=each["subject"], description=readable(each.get("text", "")))
        for at, each in enumerate(written)
    ]


def ours(settings: Settings, runbooks: dict[str, Runbook], cases: list[Case]) -> dict[Case, Usage]:
    judge = Judge(settings, FakeRedis(decode_responses=True), runbooks, None, Alerts(settings))
    return {case: judge.brief(case, *judge.judge(case, Usage()), investigate=False)[1] for case in cases}


def baseline(settings: Settings, runbooks: dict[str, Runbook], cases: list[Case]) -> Usage:
    """The same rules and catalogue as ours, but in the message, where nothing is cached."""
    model = models.connect(settings.model)
    assert model
    total = Usage()
    for case in cases:
        for stage in STAGES:
            text = f"Stage: {stage}\n{case.subject}\n{case.description}\n{system_prompt(runbooks, 'es')}"
            messages = [{"role": "user", "content": text}]
            total += model.complete(
                system="", messages=messages, tools=[VERDICT_TOOL], seconds=30, max_tokens=4096
            ).usage
    return total


def main() -> None:
    os.chdir(PRACTICE / "project")  # For its knowledge folder, whose passages go into our prompts.
    settings, runbooks = Settings(model={"provider": "anthropic"}), load_runbooks()
    with ScriptedModel(default=verdict()) as scripted:
        os.environ.update(scripted.environment())
        # Cases that code settles by itself would flatter the average.
        used = {case: usage for case, usage in ours(settings, runbooks, demo_cases()).items() if usage.calls}
        prefixes = {json.dumps([each.body["tools"], each.body["system"]]) for each in scripted.requests}
        theirs = baseline(settings, runbooks, list(used))
    mine, count = sum(used.values(), Usage()), len(used)
    print(f"{count} cases; for each:   calls   uncached input tokens   cached")
    for name, usage in (("baseline", theirs), ("kleefleet", mine)):
        print(
            f"{name:<20}{usage.calls / count:8.2f}{usage.input_tokens / count:24.0f}{usage.cached_tokens / count:9.0f}"
        )
    print(f"uncached input: {mine.input_tokens / theirs.input_tokens:.1%} of the baseline's (target: under 50%)")
    print(f"with a cold cache for every case: {(mine.input_tokens + mine.cached_tokens) / theirs.input_tokens:.1%}")
    print(f"distinct prefixes: {len(prefixes)} (target: 1)")


if __name__ == "__main__":
    main()
