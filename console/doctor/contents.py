"""What the sampled cases show of how the fleet will read this desk's details. It names keys, and never a value."""

from typing import Any

from console.doctor.outline import KEY
from console.doctor.report import DoctorReport
from console.operations.format import plural
from shared.desk.capabilities import Capabilities
from shared.desk.case_reader import Detail


def check_comments(report: DoctorReport, detail: Detail, thread: list[Any]) -> None:
    """Compare the detail's list with `thread`, which is what `comments` gives for the same case."""
    shown = len(detail.comments or ())
    counts = f"A case's detail lists {plural(shown, 'comment')}, and `comments` gives {len(thread)}."
    if detail.lacks_comments():
        report.add("comments", "note", f"{counts} No total proves it whole, so the fleet reads `comments` each time.")
    elif len(thread) > shown:
        found = f"{counts} The detail's total says that it is whole, so a technician's note would go unread."
        report.add("comments", "fail", found, 'Under [desk.fields], write comments_total = "`null`".')
    elif thread:
        report.add("comments", "ok", counts)
    else:
        remedy = "Put an internal note on a case, and run this again."
        report.add("comments", "note", "The case that was compared with `comments` has none.", remedy)


def check_other_keys(report: DoctorReport, details: list[Detail]) -> None:
    described = [each for each in details if each.content.described()]
    paths = {text.key for each in described for text in each.content.unknown()}
    if keys := sorted({key for path in paths if KEY.fullmatch(key := path.partition(".")[0])}):
        found = (
            f"Beside the description, `user_content` has {', '.join(keys[:10])}. Text that is the same in every case"
            " is not read. The rest can stop a repair, and never start one."
        )
        report.add("shapes", "note", found, "To read a key as the requester's words, add it to `description`.")


def check_policy(report: DoctorReport, details: list[Detail], capabilities: Capabilities) -> None:
    cases = [each.case(capabilities, None, public_comments=False, shadow=True) for each in details]
    pending = [case for case in cases if case.state not in ("resolved", "closed")]
    if pending and not any(case.may_resolve for case in pending):
        found = "No case that was read may be resolved. If the desk says so after a claim too, none is repaired."
        report.add("policy", "warn", found, 'If it means only "not yet", set may_resolve = "`true`" in [desk.fields].')
