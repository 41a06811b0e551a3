"""Words for requests that the terminal and the web console share."""

from collections.abc import Iterable, Iterator, Sequence

from shared.gateway.schemas import (
    Approval,
    ApproverAnswer,
    DirectoryEntry,
    PartState,
    RepairOutcome,
    RepairResult,
    RequestPart,
    Unclear,
)

REQUEST_OUTCOMES: dict[RepairOutcome, str] = {
    "proved": "It was missing, the change was made, and a probe then saw it there.",
    "faulty": "It is missing. Nobody was asked, and nothing was changed.",
    "healthy": "It was so already, so nothing was changed.",
    "inconclusive": "The probe could not tell how it stands, so nothing was changed.",
    "failed": "The change was tried, and is not proved.",
    "unknown": "A change started, and nobody knows how it ended.",
    "needs_approval": "It needs approval. Nothing was changed.",
    "refused": "It was denied, or is not allowed. Nothing was changed.",
}
PART_STATES: dict[PartState, str] = {
    "done": "Done.",
    "extended": "They had it for a limited time, and its end was changed.",
    "already": "It was so already.",
    "missing": "Missing.",
    "waiting": "It waits for approval.",
    "approved": "Not applied yet.",
    "denied": "Not done.",
    "refused": "Not allowed.",
    "inconclusive": "The probe could not tell how it stands.",
    "failed": "It failed.",
    "unknown": "Nobody knows whether it was done.",
}


def approver_name(approver: ApproverAnswer) -> str:
    known_as = approver.account or approver.mail
    return f"{approver.name} ({known_as})" if known_as else approver.name


def awaited(approvers: Iterable[ApproverAnswer]) -> str:
    return ", ".join(dict.fromkeys(approver_name(each) for each in approvers if each.decision is None))


def decisions(approvers: Iterable[ApproverAnswer]) -> Iterator[str]:
    for each in (each for each in approvers if each.decision):
        reason = f": {each.reason.rstrip('.')}" if each.reason else ""
        yield f"{'Approved' if each.decision == 'approved' else 'Denied'} by {approver_name(each)}{reason}."


def is_for_operator(approval: Approval) -> bool:
    """Whether an operator may approve it. Any operator may deny."""
    return not approval.by_consent or approval.needs_operator


def consent_summary(approval: Approval) -> str:
    """Who has decided and who has yet to. Empty for an approval that was only ever an operator's."""
    sentences = list(decisions(approval.approvers))
    if people := awaited(approval.approvers):
        sentences.append(f"Asked by mail: {people}.")
    if approval.needs_operator:
        sentences.append("An operator decides where there is nobody to ask by mail.")
    return " ".join(sentences)


def part_summary(part: RequestPart) -> str:
    sentences = [PART_STATES[part.state], *decisions(part.approvers)]
    if part.detail:
        sentences.insert(1, f"({part.detail})")
    if (people := awaited(part.approvers)) and part.state in ("waiting", "missing"):
        sentences.append(f"{'Asked' if part.state == 'waiting' else 'Would ask'}: {people}.")
    if part.secret_to and part.state == "done":
        sentences.append(f"The password's link is mailed to {part.secret_to.label}.")
    return " ".join(sentences)


def result_lines(result: RepairResult) -> list[str]:
    """A request's parts, unclear words and dates, or who decided on a repair."""
    lines = [f"{part.what}. {part_summary(part)}" for part in result.parts] or list(decisions(result.approvers))
    lines += map(unclear_summary, result.unclear)
    if result.on:
        lines.append(f"Its day is {result.on}.")
    if result.until:
        lines.append(f"The last day of the access is {result.until}.")
    return lines


def entry_name(entry: DirectoryEntry) -> str:
    """With what tells it from another of its name."""
    return ", ".join(filter(None, (entry.label, entry.description or entry.mail)))


def question(unclear: Unclear) -> str:
    level = f" ({unclear.level})" if unclear.level else ""
    return f'Which {unclear.type} is "{unclear.words}"{level}?'


def unclear_summary(unclear: Unclear) -> str:
    if unclear.type == "date":
        return f'The date "{unclear.words}" cannot be meant.'
    if not unclear.candidates:
        return f"{question(unclear)} The directory has nothing like it."
    return f"{question(unclear)} It may be {' or '.join(each.label for each in unclear.candidates)}."


def picks_summary(unclear: Sequence[Unclear]) -> str:
    return " ".join(map(unclear_summary, unclear))
