"""`case`, and what `approve` and `deny` show first, as text."""

import shlex
from collections.abc import Iterable, Sequence

from console.cli.output import entry, say
from console.operations.case_detail import CaseDetail
from console.operations.format import (
    command,
    cost,
    decision,
    ending,
    fields_of,
    moment,
    plural,
    proof_withdrawn,
    repair_summary,
    step_label,
    without_repeats,
)
from console.operations.offers import OfferReview
from console.operations.request_format import consent_summary, entry_name, question, result_lines
from console.operations.review import ApprovalReview
from shared.gateway.schemas import Approval, RepairResult, Unclear
from shared.run.record import Run
from shared.run.writes import WireWrite, Write


def show_request(approval: Approval, *, err: bool = False) -> None:
    say(f"{approval.case} asks to run, once, from runbook {approval.runbook}:", bold=True, err=err)
    for step in approval.steps:
        say(f"  {command(*step)}", err=err)
    if consent := consent_summary(approval):
        say(consent, err=err)
    say(f"The request expires at {moment(approval.expires)}.", err=err)


def show_unclear(unclear: Sequence[Unclear]) -> None:
    for each in unclear:
        say(question(each), bold=True)
        for candidate in each.candidates:
            say(f"  {entry_name(candidate)}")
        if not each.candidates:
            say("  The directory has nothing like it.")
        which = f" --words {shlex.quote(each.words)}" if len(unclear) > 1 else ""
        say(f"To pick: kleefleet pick {each.case} {'ACCOUNT' if each.type == 'person' else 'GROUP'}{which}")


def show_case(case: CaseDetail) -> None:
    say(f"{case.case.number} (Id {case.case.id})  {case.case.subject}", bold=True)
    entry("Now", case.summary)
    if case.day:
        entry("Runs on", case.day)
    if case.next_look:
        entry("Next look", moment(case.next_look))
    entry("Cost", f"{plural(case.requests, 'desk request')} and ${case.usd:.4f} in {plural(len(case.runs), 'run')}")
    if case.approval:
        say()
        show_request(case.approval)
    if case.unclear:
        say()
        show_unclear(case.unclear)
    if case.approval_reason:
        say(case.approval_reason)
    if timeline := case.timeline():
        say()
        say("Timeline", bold=True)
    for each in timeline:
        entry(f"  {moment(each.at)}", f"{each.what}: {each.detail}" if each.detail else each.what, width=27)
    for run in case.runs:
        say()
        _show_run(run, case.groups)


def _show_run(run: Run, groups: dict[int, str]) -> None:
    say(f"Run {run.id}: {ending(run)}", bold=True)
    entry("Worker", run.agent_id)
    entry("Decision", f"{decision(run.verdict)} Engine: {run.engine or 'none'}.")
    if run.reason:
        entry("Why", run.reason)
    if run.ending == "escalated" and run.group:
        entry("Group", groups.get(run.group, str(run.group)))
    if run.repair:
        _show_repair(run.repair)
    if why := proof_withdrawn(run):
        entry("Afterwards", why)
    if run.relapse:
        _show_steps(run.relapse)
    _show_writes("Sent", run.written)
    _show_writes("Would send" if run.shadow else "Not sent", run.plan)
    entry("Cost", cost(run))


def _show_repair(repair: RepairResult) -> None:
    shared = f" It rests on the repair of {repair.shared_with}." if repair.shared_with else ""
    label = "Request" if repair.parts or repair.unclear else "Repair"
    entry(label, "\n".join([f"{repair.outcome}. {repair_summary(repair)}{shared}", *result_lines(repair)]))
    _show_steps(repair)
    for audit in filter(None, (repair.shared_audit, repair.audit)):
        # Not wrapped, so that it can be pasted.
        say(f"Journal     kleefleet audit verify {shlex.quote(audit.path)} --public-key {audit.public_key}")


def _show_steps(repair: RepairResult) -> None:
    for step, times in without_repeats(repair.steps):
        label = step_label(step, is_request=bool(repair.parts))
        result = f"{label}, {times} times" if times > 1 else label
        entry(f"  {step.role}", f"{command(step.tool, step.args)} -> {result}\n{step.output}")


def _show_writes(label: str, writes: Iterable[Write | WireWrite]) -> None:
    for write in writes:
        fields = (f"{name}: {text}" for name, text in fields_of(write).items())
        entry(label, "\n".join([f"{write.operation} {write.fields.get('request_id', '')}", *fields]))


def show_review(number: str | None, review: ApprovalReview, *, err: bool = False) -> None:
    if review.notes:
        say(f"Approving {number} overrules what technicians wrote on it:", "yellow", bold=True, err=err)
    _quote(review.notes, err=err)


def show_offer(offer: OfferReview, *, err: bool = False) -> None:
    say(f"{offer.row.number} has a fix on offer:", bold=True, err=err)
    _quote([offer.note], err=err)
    for heading, notes in (("Technicians had written:", offer.notes), ("Written since the offer:", offer.later)):
        if notes:
            say(heading, "yellow", bold=True, err=err)
            _quote(notes, err=err)


def _quote(notes: Iterable[str], *, err: bool) -> None:
    for note in notes:
        for position, line in enumerate(note.splitlines()):
            say(f"  {'|' if position else '>'} {line}", err=err)
