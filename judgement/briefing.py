"""What the technician finds when a case arrives. A model's words are used where there are any, and code's elsewhere."""

import re

from judgement.advice import answering_passage, has_written
from judgement.mail.messages import sort
from judgement.screens.objections import remarks
from judgement.screens.safety import concern
from learning.knowledge.search import CLEAR
from shared.case import Case
from shared.locales import translate
from shared.text.plain import PICTURE, shorten
from shared.verdict import Briefing, Check, Evidence, Manipulation, Question, Referral, Verdict

STRAIGHT_TO_PEOPLE = ("security", "danger", "wants_person")
_GREETING = re.compile(
    r"(?i)^\W*((hola|buen[oa]s( d[ií]as| tardes| noches)?|buen d[ií]a|estimad\w+|hi|hello|dear|good "
    r"\w+)( \w+)?[,.:!\n]\s*)+"
)


def briefing(
    case: Case, verdict: Verdict, evidence: Evidence, language: str, checks: tuple[Check, ...] = ()
) -> Briefing:
    if isinstance(verdict, Manipulation):
        return Briefing(asked=translate(language, "briefing.manipulation"))
    said = verdict if isinstance(verdict, Referral) else Referral(reason="no_runbook")
    group = evidence.group if evidence.group is not None else said.group
    answer = answering_passage(case, evidence) if verdict is said and said.reason == "no_runbook" else None
    advice = (
        translate(language, "reply.advice", title=answer.title, text=answer.text, source=answer.source)
        if answer
        else ""
    )
    sources = (answer.source,) if answer else said.sources or tuple(each.source for each in evidence.passages[:3])
    reply = (
        verdict.text
        if isinstance(verdict, Question)
        else said.reply or advice or _reply(case, said, evidence, language)
    )
    return Briefing(
        asked=said.asked or _asked(case, language),
        checks=checks,
        likely_cause=said.likely_cause,
        similar=evidence.similar[:3],
        sources=sources,
        reply=reply,
        advice=advice if case.public_allowed else "",
        group=group,
        confidence=dict(evidence.candidates).get(group, 0.0) if group is not None else said.confidence,
    )


def _asked(case: Case, language: str) -> str:
    said, asides = sort(case)
    description, *comments = (_one_line(each.text) for each in said[1:])
    subject = _one_line(case.subject)
    # What sent the case to a person may stand in a signature or in forwarded mail.
    notable = [each for each in asides[:200] if remarks([each]) or concern([], [each])]
    aside = " / ".join(_one_line(each.text) for each in notable if each.kind not in ("heading", "desk_mail"))
    also = (
        f" {translate(language, 'briefing.set_aside')} {shorten(aside, 200 if description else 360)}" if aside else ""
    )
    if not description and not comments:
        if also:
            return f"{subject.rstrip('.')}.{also}".lstrip(". ")
        if case.attachments or PICTURE in case.description or not subject:
            return f"{subject.rstrip('.')}. {translate(language, 'briefing.nothing_readable')}".lstrip(". ")
        return subject
    opening = description if subject.rstrip(".…") in description else f"{subject.rstrip('.')}. {description}"
    latest = (
        f" {translate(language, 'briefing.latest')} {shorten(comments[-1], 200)}" if comments and comments[-1] else ""
    )
    return shorten(opening, 360) + latest + also


def _one_line(text: str) -> str:
    return " ".join(_GREETING.sub("", text[:2000]).split())


def _reply(case: Case, said: Referral, evidence: Evidence, language: str) -> str:
    if said.reason in ("no_runbook", "ambiguous"):
        reply = translate(language, "reply.fault" if case.type == "Incidente" else "reply.request")
    else:
        reply = translate(language, f"reply.{said.reason}")
    offers = said.reason not in STRAIGHT_TO_PEOPLE and not has_written(case)
    helpful = [each for each in evidence.passages[:1] if each.score >= CLEAR and offers]
    return " ".join((reply, *(translate(language, "reply.article", title=each.title) for each in helpful)))
