"""What people did to a case between two reads of it."""

from collections import Counter
from typing import Literal

from judgement.mail.replies import is_automatic
from shared.case import Case, State
from shared.desk.parsing.field_map import fold
from shared.markers import APPROVALS, ESCALATIONS, SOLUTIONS, count
from shared.ownership import holder

Change = Literal["none", "judge_again", "stand_back"]


def change(before: Case, after: Case, expected: set[State | None], identity: str | None, own: list[str]) -> Change:
    """`expected` holds the states that the fleet's writes, or a lease running out, account for.

    `own` holds what the fleet wrote, since some desks repeat a diagnosis as an internal comment under any name.
    """
    echoes = [fold(text)[:200] for text in own if len(text) > 25]
    texts = Counter(each.text for each in after.comments) - Counter(each.text for each in before.comments)
    latest = {each.text: each for each in after.comments}
    added = [latest[text] for text in texts if latest[text].by != "fleet"]
    echoed = [each for each in added if each.internal and any(echo in fold(each.text) for echo in echoes)]
    said = [each for each in added if each not in echoed and (each.internal or not is_automatic(each.text))]
    if after.state not in expected or holder(after, identity) == "person":
        return "stand_back"
    if any(each.by == "technician" for each in said):
        return "stand_back"
    words = ("subject", "description", "other_text", "attachments")
    facts = (*words, "priority", "group", "category", "type", "requester")
    return "judge_again" if said or any(getattr(before, each) != getattr(after, each) for each in facts) else "none"


def another_agent_acted(before: Case, after: Case, own_writes: list[str]) -> bool:
    """While the fleet had no lease."""
    decisive = ESCALATIONS + APPROVALS + SOLUTIONS
    return count(after.log, decisive) - count(before.log, decisive) > count(map(str.lower, own_writes), decisive)
