"""The screens that every case passes before an engine sees it."""

from judgement.mail.messages import Message, sort
from judgement.screens import injection, safety
from shared.case import Case
from shared.text.plain import PICTURE
from shared.verdict import Manipulation, Referral


def screen_case(case: Case) -> Manipulation | Referral | None:
    """The verdict on a case that goes straight to a person, or None if an engine should judge it."""
    if attempt := injection.screen(case):
        return attempt
    messages, asides = sort(case)
    if reason := safety.concern(messages, asides):
        return Referral(reason=reason)
    if _is_unreadable(case, messages):
        return Referral(reason="unreadable")
    return None


def _is_unreadable(case: Case, messages: list[Message]) -> bool:
    """Whether it has no text, or only a subject above something that cannot be read."""
    _subject, *body = messages
    if case.other_text or case.logs or any(each.text or each.quoted for each in body):
        return False
    return bool(case.attachments) or PICTURE in case.description or not case.subject
