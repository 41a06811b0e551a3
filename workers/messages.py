"""A case as the requester's own messages, which is all that either engine may act on."""

from typing import Literal, NamedTuple

from shared.answers import is_automatic, split
from shared.case import Case


class Message(NamedTuple):
    part: Literal["subject", "description", "comment"]
    text: str
    quoted: str = ""


def messages(case: Case) -> list[Message]:
    """Oldest first, without signatures, automatic replies, or anything that the fleet or a technician wrote."""
    found = [Message("subject", case.subject), Message("description", *split(case.description))]
    for comment in case.comments:
        if comment.by in ("requester", "other") and not comment.internal and not is_automatic(comment.text):
            found.append(Message("comment", *split(comment.text)))
    return found


def staff_remarks(case: Case) -> list[str]:
    """What technicians wrote in public."""
    return [split(each.text).own for each in case.comments if each.by == "technician" and not each.internal]
