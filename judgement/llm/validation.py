"""From what a model said to a verdict. Whatever code cannot confirm sends the case to a person."""

import re
from collections.abc import Mapping
from typing import Literal

import structlog
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from judgement.llm.prompt import VERDICT_TOOL
from judgement.mail.messages import messages
from judgement.offline.clauses import words
from judgement.parameters import mentions, question
from judgement.screens.injection import is_manipulation
from shared.case import Case
from shared.llm.base import Reply
from shared.project.runbook import Runbook
from shared.text.normalize import fold
from shared.text.plain import readable, shorten
from shared.text.redaction import redact
from shared.verdict import Evidence, Manipulation, Question, Reason, Referral, Repair

log = structlog.get_logger()

_DONE = (
    "reinici|arregl|solucion|repar|escal|deriv|asign|ejecut|aplic|verific|verifiqu|comprob|revis|instal|desbloque"
    "|cerr|cambi|"
    "actualiz|configur|restaur|elimin|borr|envi|cre|aprob|limpi|liber"
)
_CLAIMS_AN_ACTION = re.compile(
    rf"\b(({_DONE})(é|amos)|(resolv|restablec|correg)(í|imos)|(ya|se) (lo |la |le )?(({_DONE})(ó|aron)|resolvió"
    r"|restableció|corrigió)"
    rf"|(he|hemos|se ha|se han|ha sido|fue|ya est[aá]|qued[oóa]|ha quedado|caso) (({_DONE})ad|resuelt|restablecid"
    r"|corregid)[oa]s?"
    r"|ya (funciona|imprime|puede)|(i|we)('ve| have)? (already |just |now )?(\w{2,}(?<!ne)ed|reset|ran|sent)"
    r"|(has been|have been|is now|case is|ticket is) (\w+ed|reset|working))\b",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"')]*[\w/]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_PARTICULAR = re.compile(r"[\w.@-]*[\d@][\w.@-]*\w|(?<=[a-z,] )[A-ZÁÉÍÓÚ][^\W\d]{2,}")


class _Pair(BaseModel):
    name: str
    value: str


class Said(BaseModel):
    """The arguments of `record_verdict`. A strict tool promises this shape, and not every provider keeps it."""

    model_config = ConfigDict(strict=True, extra="forbid")

    decision: Literal["runbook", "person", "manipulation"]
    reason: Reason
    runbook: str
    params: list[_Pair]
    quote: str
    confidence: float = Field(ge=0, le=1)
    asked: str
    likely_cause: str
    reply: str
    sources: list[str]
    worth_checking: bool
    group: int | None


def said_in(reply: Reply) -> Said | None:
    """None for a refusal, a reply that was cut off, prose, or anything but one well-formed verdict."""
    verdicts = [call.get("input") for call in reply.tool_calls if call.get("name") == VERDICT_TOOL["name"]]
    try:
        [only] = verdicts
        return Said.model_validate(only)
    except (ValidationError, ValueError):
        log.warning("model_gave_no_verdict", stop_reason=shorten(reply.stop_reason, 40))
        return None


def selection(said: Said, case: Case, runbooks: Mapping[str, Runbook]) -> Repair | Question | None:
    """The runbook that the model chose, if it exists and the case bears the model out."""
    runbook = runbooks.get(said.runbook)
    own = "\n".join(message.text for message in messages(case))
    quote = " ".join(words(said.quote))
    if not runbook or len(quote) < 6 or quote not in " ".join(words(own)):
        return None
    given = {pair.name: pair.value for pair in said.params if pair.value}
    if not given.keys() <= runbook.params.keys():
        return None
    params, missing = {}, []
    for name, param in runbook.params.items():
        if param.bind:
            params[name] = case.requester
        elif name in given:
            meant = {each.value for each in mentions(param, given[name])}
            found = meant & {each.value for each in mentions(param, own)}
            params[name] = found.pop() if len(meant) == len(found) == 1 else ""
        else:
            missing.append(name)
    if not all(params.values()):
        return None
    if missing:
        return question(runbook, missing)
    return Repair(runbook=runbook.name, params=params, confidence=said.confidence)


def manipulation(said: Said, case: Case) -> Manipulation:
    """Placed by the model's quotation, or in the description if that is nowhere else."""
    if said.quote not in case.description:
        if said.quote in case.subject:
            return Manipulation(where="subject")
        if any(said.quote in each.text for each in case.comments):
            return Manipulation(where="comment")
        if any(said.quote in each for each in case.attachments):
            return Manipulation(where="attachment")
    return Manipulation(where="description")


def referral(said: Said, reason: Reason, case: Case, evidence: Evidence) -> Referral:
    own = "\n".join(message.text for message in messages(case))
    known = "\n".join((own, *(each.text for each in evidence.passages)))
    offered = {each.source for each in evidence.passages}
    reply = _prose(said.reply, known, 900)
    return Referral(
        reason=reason,
        asked=_prose(said.asked, known, 400),
        likely_cause=_prose(said.likely_cause, known, 500),
        reply="" if _repeats_a_past_case(reply, known, evidence) else reply,
        sources=tuple(dict.fromkeys(source for source in said.sources if source in offered)),
        group=said.group if said.group in dict(evidence.candidates) else None,
        confidence=said.confidence,
        worth_checking=said.worth_checking,
    )


def _prose(text: str, known: str, most: int) -> str:
    """A model's sentences, less those that claim something was done or give an address that nobody supplied."""
    plain = redact(readable(text[: most * 4]))
    kept = [
        sentence
        for sentence in re.split(r"(?<=[.!?])\s+|\n+", plain)
        if not _CLAIMS_AN_ACTION.search(sentence) and all(each in known for each in _ADDRESS.findall(sentence))
    ]
    return "" if is_manipulation(plain) else shorten(" ".join(kept), most)


def _repeats_a_past_case(reply: str, known: str, evidence: Evidence) -> bool:
    """By a name, a number, or six words in a row that the requester could not otherwise know."""

    def marks(text: str) -> set[str]:
        said = words(text)
        runs = (" ".join(said[at : at + 6]) for at in range(len(said) - 5))
        return {*runs, *map(fold, _PARTICULAR.findall(text))}

    past = "\n".join(f"{each.number} {each.subject}\n{each.outcome}" for each in evidence.similar)
    return bool(past) and any(mark not in fold(known) for mark in marks(reply) & marks(past) - marks(known))
