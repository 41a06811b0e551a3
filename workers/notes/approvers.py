"""How notes name approvers, and what they decided."""

from collections.abc import Iterable, Sequence

from shared.gateway.schemas import ApproverAnswer
from shared.locales import translate
from workers.notes.lines import one_line

MOST_NAMED = 8


def label(approver: ApproverAnswer) -> str:
    """With the account or the address, since two people may share a name."""
    known_as = approver.account or approver.mail
    return one_line(f"{approver.name} ({known_as})" if known_as else approver.name, 120)


def awaited(approvers: Iterable[ApproverAnswer]) -> str:
    """Those who have yet to answer. Empty if there are none."""
    return _listed(each for each in approvers if each.decision is None)


def decision_lines(language: str, approvers: Sequence[ApproverAnswer]) -> list[str]:
    """Who approved, and who denied and why."""
    approved = _listed(each for each in approvers if each.decision == "approved")
    lines = [translate(language, "approver.approved", people=approved)] if approved else []
    return lines + [_denial(language, each) for each in approvers if each.decision == "denied"]


def _denial(language: str, approver: ApproverAnswer) -> str:
    if reason := one_line(approver.reason, 300):
        return translate(language, "approver.denied_because", person=label(approver), reason=reason)
    return translate(language, "approver.denied", person=label(approver))


def _listed(approvers: Iterable[ApproverAnswer]) -> str:
    labels = list(dict.fromkeys(map(label, approvers)))
    return ", ".join(labels[:MOST_NAMED]) + (", …" if len(labels) > MOST_NAMED else "")
