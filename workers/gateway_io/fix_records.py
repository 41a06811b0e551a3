"""Every fix that was started is written on its case, or somebody is told that it could not be."""

from collections.abc import Iterable
from contextlib import suppress

from shared.errors import FleetError
from shared.gateway.schemas import RepairResult
from shared.run.record import RepairAttempt, Run, StartedFix, Write
from workers.context import RunContext
from workers.notes.render import call_label
from workers.notes.wording import Language, say


def note_cleared(context: RunContext, attempt: RepairAttempt) -> None:
    request, run = attempt.request, context.run
    runbook = context.deps.runbooks.get(request.runbook)
    steps = [call_label(step.tool, step.filled(request.params)) for step in runbook.fix] if runbook else []
    run.fixes[str(attempt.key)] = StartedFix(calls=steps or [request.runbook], ran=False)
    if run.comments_before_fix is None:
        run.comments_before_fix = len(context.case.comments)


def note_result(run: Run, result: RepairResult) -> None:
    """The result may rest on this run's fix, or on that of an earlier run of the same case."""
    if result.fixed_in and result.fixes and not result.shared_with:
        calls = [call_label(fix.tool, fix.args) for fix in result.fixes]
        run.fixes[result.fixed_in] = StartedFix(calls=calls, ran=result.outcome != "unknown")


def unwritten(run: Run, planned: Iterable[Write] = ()) -> list[StartedFix]:
    """The fixes that no accepted write names, and none of `planned` will."""
    written = "\n".join(text for write in (*run.written, *planned) for text in _texts(write))
    return [fix for fix in run.fixes.values() if not all(call in written for call in fix.calls)]


def _texts(write: Write) -> list[str]:
    values = (value if isinstance(value, list) else [value] for value in write.fields.values())
    return [text for listed in values for text in listed if isinstance(text, str)]


def account(language: Language, fixes: Iterable[StartedFix]) -> str:
    """A sentence for each, for a note or a reason."""
    return " ".join(say(language, "fix_ran" if fix.ran else "fix_ordered", ", ".join(fix.calls)) for fix in fixes)


def report(context: RunContext) -> None:
    """At the end of a run. If it is never reached, the gateway alerts instead."""
    run, deps = context.run, context.deps
    if missing := unwritten(run):
        calls = ", ".join(call for fix in missing for call in fix.calls)
        deps.store.alerts.send(
            "unrecorded_fix",
            f"A fix was started for case {context.case.number}, and could not be written on it: {calls}."
            " Tell whoever has the case.",
        )
    for invocation in run.fixes:
        with suppress(FleetError):
            if deps.gateway:
                deps.gateway.report_recorded(context.case.number, invocation)
