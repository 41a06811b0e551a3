"""What people did to a case between two reads of it."""

from collections import Counter
from typing import Literal

from shared.answers import is_automatic
from shared.case import Case, State
from shared.custody import holder

Change = Literal["none", "judge_again", "stand_back"]


def change(before: Case, after: Case, expected: set[State | None], identity: str | None) -> Change:
    """`expected` holds the states that the fleet's own writes, or a lease running out, can account for."""
    added = Counter(after.comments) - Counter(before.comments)
    said = [each for each in added if each.by != "fleet" and not is_automatic(each.text)]
    if after.state not in expected or holder(after, identity) == "person":
        return "stand_back"
    if any(each.by == "technician" for each in said):
        return "stand_back"
    facts = ("subject", "description", "attachments", "priority", "group", "category", "type", "requester")
    return "judge_again" if said or any(getattr(before, each) != getattr(after, each) for each in facts) else "none"
