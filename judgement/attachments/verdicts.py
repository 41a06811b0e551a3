"""Judging a case together with its attachments.

Their text is set aside, like a quotation: it can always stop a repair, and what rests on it is only ever offered.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import filterfalse

from judgement.judge import Judge
from judgement.offline.engine import Match
from judgement.parameters import mentions
from judgement.screens.screening import screen_case
from shared.case import Case, Comment, FileText
from shared.project.runbook import Runbook
from shared.text.plain import shorten
from shared.verdict import Manipulation, Offer, Question, Reason, Referral, Repair, Usage, Verdict

MOST_CHARACTERS = 6_000
"""Of all its files together, so that the case's own text still fits in a prompt."""
LOG_LINE = re.compile(r"\d:\d\d:\d\d|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|^\s*(?:at \S+\(|File \")")


def with_attached(case: Case, attached: Sequence[FileText]) -> Case:
    """The case as engines and briefings read it."""
    read = [each for each in attached if each.text]
    if not read:
        return case
    lines = [line for each in read for line in _first_lines(_words(each), MOST_CHARACTERS // len(read))]
    prose = [case.other_text, *filterfalse(LOG_LINE.search, lines)]
    logs = filter(LOG_LINE.search, lines)
    return case.model_copy(update={"other_text": "\n".join(prose).strip(), "logs": "\n".join(logs)})


def judged(
    judge: Judge, runbooks: Mapping[str, Runbook], case: Case, attached: Sequence[FileText], spent: Usage
) -> tuple[Verdict, Usage]:
    """The verdict, and all that the run has now cost."""
    whole = with_attached(case, attached)
    if whole is case:
        return judge.judge(case, spent)
    if screened := _screened(case, whole):
        return screened, spent
    verdict, usage = judge.judge(whole, spent)
    read = [each for each in attached if each.text]
    match verdict:
        case Repair() if runbooks[verdict.runbook].kind == "request":
            # A request's reader takes a form's fields wherever they stand.
            if _reading(judge, case, verdict.runbook) != _reading(judge, whole, verdict.runbook):
                verdict = _offer(verdict, read[0].file.name)
        case Question():
            verdict = _with_attached_value(judge, runbooks[verdict.runbook], case, read) or verdict
        case Referral(reason="no_runbook" | "unreadable"):
            verdict = _reported_in_a_file(judge, runbooks, case, read) or verdict
    return verdict, usage


def _screened(case: Case, whole: Case) -> Manipulation | Referral | None:
    """What the screens make of the case with every attached line."""
    verdict = screen_case(whole.model_copy(update={"other_text": f"{whole.other_text}\n{whole.logs}"}))
    if isinstance(verdict, Manipulation) and not isinstance(screen_case(case), Manipulation):
        return Manipulation(where="attachment")
    return verdict


def _first_lines(text: str, most: int) -> list[str]:
    lines = text[:most].splitlines()
    is_last_cut = len(text) > most and len(lines) > 1
    return lines[:-1] if is_last_cut else lines


def _words(attached: FileText) -> str:
    """The errors come first, since a long file has lost its middle."""
    return "\n".join([*(line for line in attached.errors if line not in attached.text), attached.text])


def _reading(judge: Judge, case: Case, runbook: str) -> tuple[bool, dict[str, str]]:
    match = next(each for each in judge.explain(case) if each.runbook == runbook)
    return match.selected, match.params


def _with_attached_value(judge: Judge, runbook: Runbook, case: Case, read: Sequence[FileText]) -> Offer | None:
    """The requester left out a value, and a file names exactly one."""
    for each in read:
        found = (
            {one.value for one in mentions(param, _words(each)) if one.is_code} for param in runbook.params.values()
        )
        if not (values := " ".join(value for named in found if len(named) == 1 for value in named)):
            continue
        answered = case.model_copy(update={"comments": (*case.comments, Comment(by="requester", text=values))})
        if (best := _complete_match(judge, answered)) and best.runbook == runbook.name and runbook.kind == "repair":
            return _offer(_repair(best), f"{each.file.name}: {values}")
    return None


def _reported_in_a_file(
    judge: Judge, runbooks: Mapping[str, Runbook], case: Case, read: Sequence[FileText]
) -> Offer | None:
    """The case itself says little, and a file reports a runbook's fault."""
    for each in read:
        best = _complete_match(judge, case.model_copy(update={"description": f"{case.description}\n{each.text}"}))
        if best and runbooks[best.runbook].kind == "repair":
            return _offer(_repair(best), f"{each.file.name}: {each.text}")
    return None


def _complete_match(judge: Judge, case: Case) -> Match | None:
    best = next(iter(judge.explain(case)), None)
    return best if best and best.selected and not best.missing else None


def _repair(match: Match) -> Repair:
    return Repair(runbook=match.runbook, params=dict(match.params), confidence=match.score)


def _offer(repair: Repair, words: str) -> Offer:
    doubt: Reason = "asks_more" if repair.asks_more else "ambiguous"
    return Offer(
        runbook=repair.runbook,
        params=repair.params,
        confidence=repair.confidence,
        doubt=doubt,
        unexplained=shorten(words, 300),
        asks_more=repair.asks_more,
    )
