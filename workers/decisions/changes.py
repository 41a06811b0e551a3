"""What people did to a case between two reads of it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from judgement.mail.replies import is_automatic
from judgement.offline.intent import program_objects
from shared.case import Case, Comment, LogAction, State
from shared.markers import count_actions, read_log_entry
from shared.ownership import owner_of
from shared.text.normalize import fold_name
from workers.decisions.thread import choice_in

Change = Literal["none", "judge_again", "stand_back"]
TEXTS = ("subject", "description", "other_text", "attachments")
JUDGED_FACTS = (*TEXTS, "priority", "group", "category", "type", "requester")
DECISIVE: tuple[LogAction, ...] = ("escalation", "approval", "solution")
DETAIL_FACTS = ("version", "updated", "state", "assignee", "priority", "group")


def change(before: Case, after: Case, expected: set[State | None], identity: str | None, own: list[str]) -> Change:
    """What the run must do about the difference.

    `expected` holds the states that the fleet's writes, or a lease running out, account for.
    """
    if after.state not in expected or owner_of(after, identity) == "person":
        return "stand_back"
    said = new_comments(before, after, own)
    if any(each.by == "technician" for each in said):
        return "stand_back"
    return "judge_again" if said or _differ(before, after, JUDGED_FACTS) else "none"


def new_comments(before: Case, after: Case, own: list[str]) -> list[Comment]:
    """What people have written. `own` holds the fleet's texts, since some desks repeat them under any name."""
    echoes = [fold_name(text)[:200] for text in own if len(text) > 25]

    def is_by_a_person(comment: Comment) -> bool:
        if comment.by == "fleet" and not program_objects(comment):
            return False
        if comment.internal:
            return choice_in(comment) != "run" and not any(echo in fold_name(comment.text) for echo in echoes)
        return not is_automatic(comment.text)

    added = Counter(each.text for each in after.comments) - Counter(each.text for each in before.comments)
    latest = {each.text: each for each in after.comments}
    return [latest[text] for text in added if is_by_a_person(latest[text])]


def detail_changed(before: Case, detail: Case) -> bool:
    """Compares what a read shows without the case's comments, log and attachments."""
    return _differ(before, detail, DETAIL_FACTS)


def another_agent_acted(before: Case, after: Case, own_writes: Iterable[str]) -> bool:
    """Whether the log shows a decisive step that was not the fleet's, made while the fleet had no lease."""
    added = count_actions(after.log, *DECISIVE) - count_actions(before.log, *DECISIVE)
    return added > count_actions(map(read_log_entry, own_writes), *DECISIVE)


def _differ(before: Case, after: Case, facts: Iterable[str]) -> bool:
    return any(getattr(before, each) != getattr(after, each) for each in facts)
