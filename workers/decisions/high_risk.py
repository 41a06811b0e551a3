"""The high-risk writes, a public message and closing, under each of the desk's policies."""

from judgement.advice import disputes
from shared.case import Case, Ending
from shared.locales import translate
from shared.run.writes import AddComment, RequestApproval, Write
from shared.text.normalize import fold_name

PUBLIC_COMMENT, CLOSE = "public_comment", "close"
"""The desk's names for the two operations."""


def sent(case: Case, message: str) -> list[Write]:
    """The public comment, if policy allows it and an earlier run has not sent it."""
    return [AddComment(type="public", message=message)] if case.public_allowed and not _was_sent(case, message) else []


def _was_sent(case: Case, message: str) -> bool:
    """Whether it is the fleet's last message, whole or cut to the desk's limit, and no reply calls for it anew."""
    public = [each for each in case.comments if not each.internal]
    last = max((n for n, each in enumerate(public) if each.by == "fleet"), default=None)
    if last is None or disputes(public[last + 1 :]):
        return False
    shown, whole = fold_name(public[last].text), fold_name(message)
    return whole.startswith(shown) if public[last].text.endswith("…") else whole == shown


def proposed(case: Case, language: str, message: str) -> list[Write]:
    """The request for its approval, if that is what policy wants."""
    return [approval_of_message(language, message)] if case.public_needs_approval else []


def approval_of_message(language: str, message: str) -> RequestApproval:
    why = translate(language, "note.public_approval", message=message)
    return RequestApproval(name=PUBLIC_COMMENT, justification=why, payload={"type": "public", "message": message})


def approval_of_closing(language: str, closed: str, reason: str) -> RequestApproval:
    """`closed` is this desk's name for the state."""
    why = translate(language, "note.close")
    return RequestApproval(name=CLOSE, justification=why, payload={"to_status": closed, "reason": reason})


def is_courtesy(write: Write, ending: Ending | None) -> bool:
    """Whether the case ends as it should even if the desk refuses this write."""
    if isinstance(write, RequestApproval):
        return ending != "approval"
    return isinstance(write, AddComment) and write.type == "public" and ending != "waiting"
