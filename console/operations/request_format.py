"""Words for requests that the terminal and the web console share."""

from collections.abc import Iterable, Iterator, Sequence

from console.words import ENGLISH, Words
from shared.gateway.schemas import Approval, ApproverAnswer, DirectoryEntry, RepairResult, RequestPart, Unclear


def approver_name(approver: ApproverAnswer) -> str:
    known_as = approver.account or approver.mail
    return f"{approver.name} ({known_as})" if known_as else approver.name


def awaited(approvers: Iterable[ApproverAnswer]) -> str:
    return ", ".join(dict.fromkeys(approver_name(each) for each in approvers if each.decision is None))


def decisions(approvers: Iterable[ApproverAnswer], say: Words = ENGLISH) -> Iterator[str]:
    for each in (each for each in approvers if each.decision):
        reason = f": {each.reason.rstrip('.')}" if each.reason else ""
        yield say(f"consent.{each.decision}", name=approver_name(each), reason=reason)


def is_for_operator(approval: Approval) -> bool:
    """Whether an operator may approve it. Any operator may deny."""
    return not approval.by_consent or approval.needs_operator


def consent_summary(approval: Approval, say: Words = ENGLISH) -> str:
    """Who has decided and who has yet to. Empty for an approval that was only ever an operator's."""
    sentences = list(decisions(approval.approvers, say))
    if people := awaited(approval.approvers):
        sentences.append(say("consent.mailed", people=people))
    if approval.needs_operator:
        sentences.append(say("consent.operator"))
    return " ".join(sentences)


def part_summary(part: RequestPart, say: Words = ENGLISH) -> str:
    sentences = [say(f"part.{part.state}"), *decisions(part.approvers, say)]
    if part.detail:
        sentences.insert(1, f"({say.reason(part.detail)})")
    if (people := awaited(part.approvers)) and part.state in ("waiting", "missing"):
        sentences.append(say(f"consent.{part.state}", people=people))
    if part.secret_to and part.state == "done":
        sentences.append(say("consent.secret", name=part.secret_to.label))
    return " ".join(sentences)


def result_lines(result: RepairResult, say: Words = ENGLISH) -> list[str]:
    """A request's parts, unclear words and dates, or who decided on a repair."""
    lines = [f"{part.what}. {part_summary(part, say)}" for part in result.parts]
    lines = lines or list(decisions(result.approvers, say))
    lines += (unclear_summary(each, say) for each in result.unclear)
    if result.on:
        lines.append(say("consent.on", day=result.on))
    if result.until:
        lines.append(say("consent.until", day=result.until))
    return lines


def entry_name(entry: DirectoryEntry) -> str:
    """With what tells it from another of its name."""
    return ", ".join(filter(None, (entry.label, entry.description or entry.mail)))


def question(unclear: Unclear, say: Words = ENGLISH) -> str:
    return say(f"unclear.{unclear.type}", words=unclear.words, level=f" ({unclear.level})" if unclear.level else "")


def unclear_summary(unclear: Unclear, say: Words = ENGLISH) -> str:
    if unclear.type == "date":
        return say("unclear.bad_date", words=unclear.words)
    names = f" {say('unclear.or')} ".join(each.label for each in unclear.candidates)
    return f"{question(unclear, say)} {say('unclear.may_be', names=names) if names else say('unclear.nothing')}"


def picks_summary(unclear: Sequence[Unclear]) -> str:
    return " ".join(map(unclear_summary, unclear))
