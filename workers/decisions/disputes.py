"""Whether anybody has added something to a case since its fix that may say the fault remains."""

import hashlib

from judgement.advice import disputes
from shared.case import Case
from shared.run.attempts import Terms
from shared.run.repairs import BeforeFix
from workers.decisions.thread import answers, says_run, text_digest


def before_own_fix(case: Case) -> BeforeFix:
    """For a fix that is about to be cleared: all that the case shows now came before it."""
    return BeforeFix(comments=len(case.comments), content=_content(case))


def before_undated_fix(case: Case, terms: Terms) -> BeforeFix:
    """For a fix that another run cleared, so that any comment may have come after it.

    Only those that an operator has seen, and the answer to the fleet's own question, are not held against it.
    """
    comments = terms.waived or 0
    if terms.was_waiting and (answered := answers(case)):
        first = next(n for n, each in enumerate(case.comments, 1) if each is answered[0])
        comments = max(comments, first)
    return BeforeFix(comments=comments, content=_content(case))


def is_disputed(case: Case, before: BeforeFix | None) -> bool:
    """An edit of the text or a new attachment always counts, since nobody can tell what it means for the fix."""
    if before is not None and before.content != _content(case):
        return True
    later = case.comments[before.comments if before else 0 :]
    return disputes([each for each in later if not says_run(each)])


def is_only_acknowledged(case: Case) -> bool:
    """Whether the fleet's last message has had replies, and all are thanks or automatic."""
    messages = [n for n, each in enumerate(case.comments, 1) if each.by == "fleet" and not each.internal]
    later = [each for each in case.comments[messages[-1] :] if each.by != "fleet"] if messages else []
    return bool(later) and not disputes(later)


def _content(case: Case) -> str:
    return hashlib.sha256("\n".join([text_digest(case), *case.attachments]).encode()).hexdigest()[:12]
