"""Every fix that was started is written on its case, or somebody is told that it could not be."""

from collections.abc import Iterable
from contextlib import suppress

from shared.errors import FleetError
from shared.gateway.schemas import RepairResult
from shared.locales import translate
from shared.run.record import Run
from shared.run.repairs import FixStatus, RepairCall, StartedFix
from shared.run.writes import WireWrite, Write
from shared.store.cases import fix_reports
from workers.context import RunContext
from workers.decisions.disputes import before_own_fix
from workers.notes.lines import call_label, change_label


def note_cleared(context: RunContext, call: RepairCall) -> None:
    request, repairs = call.request, context.run.repairs
    runbook = context.deps.runbooks.get(request.runbook)
    steps = [call_label(step.tool, step.filled(request.params)) for step in runbook.fix] if runbook else []
    is_request = runbook is not None and runbook.kind == "request"
    repairs.note_fix(
        str(call.key), StartedFix(calls=steps or [request.runbook], status="unknown", is_request=is_request)
    )
    repairs.note_before_fix(before_own_fix(context.case))


def note_result(run: Run, result: RepairResult) -> None:
    """The result may rest on this run's fix, or on that of an earlier run of the same case."""
    if result.fixed_in and result.fixes and not result.shared_with:
        label = change_label if result.parts else call_label
        calls = [label(fix.tool, fix.args) for fix in result.fixes]
        run.repairs.note_fix(
            result.fixed_in, StartedFix(calls=calls, status=_status(result), is_request=bool(result.parts))
        )


def _status(result: RepairResult) -> FixStatus:
    if result.outcome == "unknown":
        return "unknown"
    return "ran" if all(fix.ok for fix in result.fixes) else "failed"


def unwritten(run: Run, planned: Iterable[Write] = ()) -> dict[str, StartedFix]:
    """By invocation, the fixes that no accepted write names, and none of `planned` will."""
    writes: list[Write | WireWrite] = [*run.written, *planned]
    if run.ending == "released":
        # No later run will write a note, and whoever has the case now is unlikely to read a release's reason.
        writes = [each for each in writes if each.operation != "release"]
    written = "\n".join(text for write in writes for text in _texts(write))
    return {key: fix for key, fix in run.repairs.fixes.items() if not all(call in written for call in fix.calls)}


def _texts(write: Write | WireWrite) -> list[str]:
    values = (value if isinstance(value, list) else [value] for value in write.fields.values())
    return [text for listed in values for text in listed if isinstance(text, str)]


def account(language: str, fixes: Iterable[StartedFix]) -> str:
    """A sentence for each, for a note or a reason."""
    return " ".join(_sentence(language, fix) for fix in fixes)


def _sentence(language: str, fix: StartedFix) -> str:
    calls = ", ".join(fix.calls)
    if fix.is_request:
        return translate(language, f"request.change.{fix.status}", calls=calls)
    match fix.status:
        case "ran":
            return translate(language, "note.fix_ran", calls=calls)
        case "failed":
            return translate(language, "note.fix_failed", calls=calls)
        case "unknown":
            return translate(language, "note.fix_ordered", calls=calls)


def queue_reports(context: RunContext) -> None:
    """With the step that ends the run, queue the gateway's word of each fix that is on the case."""
    missing = unwritten(context.run)
    for invocation in context.run.repairs.fixes:
        if invocation not in missing:
            context.held.defer(*fix_reports.queue(context.case.number, invocation))


def report(context: RunContext) -> None:
    """After the end of a run: alert about the fixes that are not on the case, and tell the gateway of them all.

    The scheduler sends a queued report that fails here. The gateway alerts about any fix that it never hears of.
    """
    run, deps, number = context.run, context.deps, context.case.number
    if missing := unwritten(run):
        calls = ", ".join(call for fix in missing.values() for call in fix.calls)
        deps.store.alerts.send(
            "unrecorded_fix",
            f"A fix was started for case {number}, and could not be written on it: {calls}. Tell whoever has the case.",
        )
    if deps.gateway:
        with suppress(FleetError):
            for invocation in run.repairs.fixes:
                fix_reports.report(deps.store.redis, deps.gateway, number, invocation)
