"""`status` and `case` as text."""

import shlex

from console.cli.output import entry, say
from console.operations.case_detail import CaseDetail, ending
from console.operations.format import ENDINGS, VERBS, command, cost, decision, fields_of, moment, plural, span
from console.operations.review import ApprovalReview
from console.operations.status import GO_LIVE, Status
from console.operations.traits import HOW_TO_CLEAR, TraitsSummary
from shared.gateway.schemas import Approval
from shared.run.record import Run

QUEUES = {
    "approval": "Approvals: `kleefleet approve CASE` or `kleefleet deny CASE`",
    "waiting": "Questions for requesters: `kleefleet case CASE` shows the text",
    "failed": "Failed cases: `kleefleet requeue --failed`",
}


def show_status(fleet: Status) -> None:
    entry("Mode", *((f"shadow. {GO_LIVE}", "yellow") if fleet.mode == "shadow" else ("live", "green")))
    for halt in fleet.halts:
        entry("Stopped", f"{halt.reason}. {halt.message}", "red")
    for warning in fleet.warnings:
        entry("Warning", warning, "yellow")
    polled = f"last poll {span(fleet.at - fleet.last_poll)} ago" if fleet.last_poll else "no poll yet"
    entry("Scheduler", f"{'running' if fleet.scheduler else 'not running'}, {polled}")
    entry("Workers", f"{len(fleet.workers)}, with {plural(sum(fleet.workers.values()), 'slot')}")
    entry("Gateway", fleet.gateway)
    entry("Cases", f"{fleet.in_flight:,} in hand, {fleet.backlog:,} in the backlog")
    budget = fleet.budget
    used = f"{budget.used:,} of {budget.per_minute:,} requests in the last minute"
    entry("Budget", used if budget.per_minute else "no request yet")
    for label, prefix in (("Last 24 h", ""), ("Would be", "shadow:")):
        counts = [(fleet.last_24_hours.get(prefix + name), words.lower()) for name, words in ENDINGS.items()]
        if (text := ", ".join(f"{count:,} {words}" for count, words in counts if count)) or not prefix:
            entry(label, text or "no case finished")
    entry("Model", f"${fleet.usd_today:.2f} today")
    for sentence in fleet.learned.adjustments():
        entry("Learned", sentence)
    _show_queues(fleet)
    if fleet.actions:
        say()
        say("Latest operator actions", bold=True)
    for action in fleet.actions:
        say(f"  {span(fleet.at - action.at):>7} ago  {action.by} {VERBS[action.verb]} {action.case or 'the fleet'}")


def show_traits(found: TraitsSummary) -> None:
    sentences = [*found.adjustments(), *found.observations()]
    for sentence in sentences:
        say(sentence)
    say(HOW_TO_CLEAR if sentences else "The fleet has learned nothing about the desk yet.")


def _show_queues(fleet: Status) -> None:
    queues = {str(listing): queue for listing, queue in fleet.waiting.items() if queue.count}
    if not queues:
        entry("For people", "nothing waits")
    for listing, heading in QUEUES.items():
        if queue := queues.get(listing):
            say()
            say(heading, bold=True)
            for each in queue.oldest:
                sent = " (sent)" if each.sent else ""
                say(f"  {each.case}  {span(fleet.at - each.since):>7}  {each.subject[:70]}{sent}")
            if more := queue.count - len(queue.oldest):
                say(f"  and {more:,} more")


def show_request(approval: Approval, *, err: bool = False) -> None:
    say(f"{approval.case} asks to run, once, from runbook {approval.runbook}:", bold=True, err=err)
    for step in approval.steps:
        say(f"  {command(*step)}", err=err)
    say(f"The request expires at {moment(approval.expires)}.", err=err)


def show_case(case: CaseDetail) -> None:
    say(f"{case.case.number} (Id {case.case.id})  {case.case.subject}", bold=True)
    entry("Now", case.summary)
    if case.next_look:
        entry("Next look", moment(case.next_look))
    entry("Cost", f"{plural(case.requests, 'desk request')} and ${case.usd:.4f} in {plural(len(case.runs), 'run')}")
    if case.approval:
        say()
        show_request(case.approval)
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
        shared = f" It rests on the repair of {run.repair.shared_with}." if run.repair.shared_with else ""
        entry("Repair", f"{run.repair.outcome}. {run.repair.detail}{shared}")
        for step in run.repair.steps:
            seen = step.saw or ("ok" if step.ok else "failed")
            entry(f"  {step.role}", f"{command(step.tool, step.args)} -> {seen}\n{step.output}")
        for audit in filter(None, (run.repair.shared_audit, run.repair.audit)):
            # Not wrapped, so that it can be pasted.
            say(f"Journal     kleefleet audit verify {shlex.quote(audit.path)} --public-key {audit.public_key}")
    for label, writes in (("Sent", run.written), ("Would send" if run.shadow else "Not sent", run.plan)):
        for write in writes:
            said = (f"{name}: {text}" for name, text in fields_of(write).items())
            entry(label, "\n".join([f"{write.operation} {write.fields.get('request_id', '')}", *said]))
    entry("Cost", cost(run))


def show_review(number: str | None, review: ApprovalReview, *, err: bool = False) -> None:
    if review.notes:
        say(f"Approving {number} overrules what technicians wrote on it:", "yellow", bold=True, err=err)
    for note in review.notes:
        for position, line in enumerate(note.splitlines()):
            say(f"  {'|' if position else '>'} {line}", err=err)
