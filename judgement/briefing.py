"""What the technician finds when a case arrives: only what the case itself does not tell them."""

from judgement.advice import answering_passage
from judgement.mail.messages import sort
from judgement.mail.replies import own_words
from judgement.outages.reports import OPENING, names_something
from judgement.requests.text.tokens import tags_of, tokenize
from judgement.requests.text.vocabulary import Tag
from judgement.screens.safety import concern
from learning.knowledge.search import CLEAR
from shared.case import Case
from shared.locales import translate
from shared.text.plain import shorten
from shared.verdict import (
    STRAIGHT_TO_PEOPLE,
    Briefing,
    Check,
    Evidence,
    Manipulation,
    Passage,
    Referral,
    Similar,
    Verdict,
)

MOST_SIMILAR = MOST_SOURCES = 3


def write_briefing(
    case: Case, verdict: Verdict, evidence: Evidence, language: str, checks: tuple[Check, ...] = ()
) -> Briefing:
    if isinstance(verdict, Manipulation):
        return Briefing()
    referral = verdict if isinstance(verdict, Referral) else Referral(reason="no_runbook")
    group, confidence = _routing(referral, evidence)
    if referral.reason in STRAIGHT_TO_PEOPLE:
        reply = _safety_advice(referral, language)
        return Briefing(
            asked=referral.asked, aside=_alarming_asides(case), reply=reply, group=group, confidence=confidence
        )
    advice = ""
    sources = referral.sources or tuple(dict.fromkeys(each.source for each in evidence.passages if each.score >= CLEAR))
    if answer := _answer(case, verdict, evidence):
        advice = translate(language, "reply.advice", title=answer.title, text=answer.text, source=answer.source)
        sources = (answer.source,)
    similar = _instructive(case, evidence.similar)
    has_evidence = bool(checks or referral.sources or similar)
    return Briefing(
        asked=referral.asked,
        checks=checks,
        likely_cause=referral.likely_cause if has_evidence else "",
        similar=similar,
        sources=sources[:MOST_SOURCES],
        reply=referral.reply or advice,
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


def _instructive(case: Case, similar: tuple[Similar, ...]) -> tuple[Similar, ...]:
    """The closed cases that say how they ended. How a fault was cured says little of a request, or the reverse."""
    text = f"{case.subject}\n{own_words(case.description)[:OPENING]}"
    if not (similar and names_something(text)):
        return ()
    found = [each for each in similar if each.outcome and (None in (each.type, case.type) or each.type == case.type)]
    if case.type != "Incidente":
        found = [each for each in found if not _is_opposite(text, each)]
    return tuple(found[:MOST_SIMILAR])


def _is_opposite(request: str, closed: Similar) -> bool:
    """Giving a thing and taking it away read alike, by their words and by their meaning."""
    if _takes_away(request):
        return not _takes_away(f"{closed.subject}\n{closed.outcome}")
    return _takes_away(closed.subject)


def _takes_away(text: str) -> bool:
    tokens, _ = tokenize(text)
    return not tags_of(tokens).isdisjoint((Tag.TAKE, Tag.DELETE, Tag.DISABLE, Tag.LEAVER))


def _alarming_asides(case: Case) -> str:
    asides = sort(case).asides[:200]
    return shorten(" / ".join(" ".join(each.text[:2000].split()) for each in asides if concern([], [each])), 300)


def _safety_advice(referral: Referral, language: str) -> str:
    """The only stock replies, since what they say is urgent and true of every such case."""
    if referral.reason == "security":
        return translate(language, "reply.security")
    return translate(language, "reply.danger") if referral.reason == "danger" else referral.reply
