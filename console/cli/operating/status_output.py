"""`status` and `traits` as text."""

from console.cli.output import entry, say
from console.operations.format import ENDINGS, VERBS, plural, span
from console.operations.status import GO_LIVE, Status
from console.operations.traits import HOW_TO_CLEAR, TraitsSummary
from console.operations.waiting import FOR_PEOPLE, WaitingList
from shared.store.cases.states import Listing

HEADINGS: dict[Listing, str] = {
    "approval": "Approvals: `kleefleet approve CASE` or `kleefleet deny CASE`",
    "unclear": "Unclear names: `kleefleet pick CASE`",
    "waiting": "Questions for requesters: `kleefleet case CASE` shows the text",
    "offered": "Fixes on offer: `kleefleet approve CASE` or `kleefleet deny CASE`",
    "failed": "Failed cases: `kleefleet requeue --failed`",
    "scheduled": "Waiting for their day or for a hold to end: nothing to do",
}
BY_MAIL = "Approvals: the approvers decide by their mailed links"


def show_status(status: Status) -> None:
    _show_mode(status)
    _show_processes(status)
    _show_work(status)
    for sentence in status.learned.adjustments():
        entry("Learned", sentence)
    _show_waiting(status)
    _show_actions(status)


def show_traits(traits: TraitsSummary) -> None:
    sentences = [*traits.adjustments(), *traits.observations()]
    for sentence in sentences:
        say(sentence)
    say(HOW_TO_CLEAR if sentences else "The fleet has learned nothing about the desk yet.")


def _show_mode(status: Status) -> None:
    entry("Fleet", status.headline, None if status.working else "red")
    if status.mode == "shadow":
        entry("Mode", f"shadow. {GO_LIVE}", "yellow")
    else:
        entry("Mode", "live", "green")
    for halt in status.halts:
        entry("Stopped", f"{halt.reason}. {halt.message}", "red")
    for warning in status.warnings:
        entry("Warning", warning, "yellow")


def _show_processes(status: Status) -> None:
    polled = f"last poll {span(status.at - status.last_poll)} ago" if status.last_poll else "no poll yet"
    entry("Scheduler", f"{'running' if status.scheduler else 'not running'}, {polled}")
    entry("Workers", f"{len(status.workers)}, with {plural(sum(status.workers.values()), 'slot')}")
    entry("Gateway", status.gateway)


def _show_work(status: Status) -> None:
    entry("Cases", f"{status.in_flight:,} in hand, {status.backlog:,} in the backlog")
    budget = status.budget
    used = f"{budget.used:,} of {budget.per_minute:,} requests in the last minute"
    entry("Budget", used if budget.per_minute else "no request yet")
    entry("Last 24 h", _endings(status.last_24_hours) or "no case finished")
    if in_shadow := _endings(status.last_24_hours, prefix="shadow:"):
        entry("Would be", in_shadow)
    entry("Model", f"${status.usd_today:.2f} today")


def _endings(tallies: dict[str, int], prefix: str = "") -> str:
    counts = [(tallies.get(prefix + name), words.lower()) for name, words in ENDINGS.items()]
    counts.insert(1, (tallies.get(f"{prefix}reopened"), "reopened"))  # Beside those resolved, which it takes from.
    return ", ".join(f"{count:,} {words}" for count, words in counts if count)


def _show_waiting(status: Status) -> None:
    if not any(status.waiting[listing].count for listing in FOR_PEOPLE):
        entry("For people", "nothing waits")
    for listing, heading in HEADINGS.items():
        waiting = status.waiting[listing]
        is_by_mail = listing == "approval" and all(each.sent for each in waiting.oldest)
        if waiting.count:
            _show_waiting_list(BY_MAIL if is_by_mail else heading, waiting, status.at)


def _show_waiting_list(heading: str, waiting: WaitingList, now: float) -> None:
    say()
    say(heading, bold=True)
    for each in waiting.oldest:
        sent = " (sent)" if each.sent else ""
        say(f"  {each.case}  {span(now - each.since):>7}  {each.subject[:70]}{sent}")
        for line in filter(None, (each.approval_reason, each.detail)):
            say(f"    {line}")
    if more := waiting.count - len(waiting.oldest):
        say(f"  and {more:,} more")


def _show_actions(status: Status) -> None:
    if status.actions:
        say()
        say("Latest operator actions", bold=True)
    for action in status.actions:
        is_of_hold = action.verb in ("hold", "lift")
        what = action.detail.partition(": ")[2] if is_of_hold else action.case or "the fleet"
        say(f"  {span(status.at - action.at):>7} ago  {action.by} {VERBS[action.verb]} {what}")
