"""What the technician finds when a case arrives. A model's words are used where there are any, and code's elsewhere."""

import re

from judgement.advice import answering_passage, has_written
from judgement.mail.messages import Aside, sort
from judgement.offline.intent import remarks
from judgement.screens.safety import concern
from learning.knowledge.search import CLEAR
from shared.case import Case
from shared.locales import translate
from shared.text.plain import PICTURE, shorten
from shared.verdict import (
    STRAIGHT_TO_PEOPLE,
    Briefing,
    Check,
    Evidence,
    Manipulation,
    Passage,
    Question,
    Referral,
    Verdict,
)

_GREETING = re.compile(
    r"(?i)^\W*((hola|buen[oa]s( d[ií]as| tardes| noches)?|buen d[ií]a|estimad\w+|hi|hello|dear|good "
    r"\w+)( \w+)?[,.:!\n]\s*)+"
)


def write_briefing(
    case: Case, verdict: Verdict, evidence: Evidence, language: str, checks: tuple[Check, ...] = ()
) -> Briefing:
    if isinstance(verdict, Manipulation):
        return Briefing(asked=translate(language, "briefing.manipulation"))
    referral = verdict if isinstance(verdict, Referral) else Referral(reason="no_runbook")
    advice, sources = "", referral.sources or tuple(each.source for each in evidence.passages[:3])
    if answer := _answer(case, verdict, evidence):
        advice = translate(language, "reply.advice", title=answer.title, text=answer.text, source=answer.source)
        sources = (answer.source,)
    written_reply = verdict.text if isinstance(verdict, Question) else referral.reply or advice
    group, confidence = _routing(referral, evidence)
    return Briefing(
        asked=referral.asked or _asked(case, language),
        checks=checks,
        likely_cause=referral.likely_cause,
        similar=evidence.similar[:3],
        sources=sources,
        reply=written_reply or _stock_reply(case, referral, evidence, language),
        advice=advice if case.public_allowed else "",
        group=group,
        confidence=confidence,
    )


def _answer(case: Case, verdict: Verdict, evidence: Evidence) -> Passage | None:
    fits_no_runbook = isinstance(verdict, Referral) and verdict.reason == "no_runbook"
    return answering_passage(case, evidence) if fits_no_runbook else None


def _routing(referral: Referral, evidence: Evidence) -> tuple[int | None, float]:
    """The group, and how sure that is. A sure router overrules the model."""
    group = evidence.group if evidence.group is not None else referral.group
    if group is None:
        return None, referral.confidence
    return group, dict(evidence.candidates).get(group, 0.0)


def _asked(case: Case, language: str) -> str:
    """What the requester wants, in their own words: the opening, the latest comment, and any notable aside."""
    said, asides = sort(case)
    description, *comments = (_one_line(each.text) for each in said[1:])
    subject = _one_line(case.subject)
    aside = _notable_asides(asides, language, most=200 if description else 360)
    if not description and not comments:
        return _asked_in_subject(case, subject, aside, language)
    opening = description if subject.rstrip(".…") in description else f"{subject.rstrip('.')}. {description}"
    parts = [shorten(opening, 360)]
    if comments and comments[-1]:
        parts += [translate(language, "briefing.latest"), shorten(comments[-1], 200)]
    if aside:
        parts.append(aside)
    return " ".join(parts)


def _asked_in_subject(case: Case, subject: str, aside: str, language: str) -> str:
    """The same, for a case with no words of the requester's below its subject."""
    if aside:
        rest = aside
    elif case.attachments or PICTURE in case.description or not subject:
        rest = translate(language, "briefing.nothing_readable")
    else:
        return subject
    return f"{subject.rstrip('.')}. {rest}".lstrip(". ")


def _notable_asides(asides: list[Aside], language: str, *, most: int) -> str:
    """Set-aside text that says something. What sent the case to a person may be in a signature or forwarded mail."""
    notable = [each for each in asides[:200] if remarks([each]) or concern([], [each])]
    text = " / ".join(_one_line(each.text) for each in notable if each.kind not in ("heading", "desk_mail"))
    return f"{translate(language, 'briefing.set_aside')} {shorten(text, most)}" if text else ""


def _one_line(text: str) -> str:
    return " ".join(_GREETING.sub("", text[:2000]).split())


def _stock_reply(case: Case, referral: Referral, evidence: Evidence, language: str) -> str:
    """The standard reply for the referral's reason, with an article that may help meanwhile."""
    if referral.reason in ("no_runbook", "ambiguous"):
        reply = translate(language, "reply.fault" if case.type == "Incidente" else "reply.request")
    else:
        reply = translate(language, f"reply.{referral.reason}")
    if referral.reason in STRAIGHT_TO_PEOPLE or has_written(case):
        return reply
    if evidence.passages and evidence.passages[0].score >= CLEAR:
        return f"{reply} {translate(language, 'reply.article', title=evidence.passages[0].title)}"
    return reply
