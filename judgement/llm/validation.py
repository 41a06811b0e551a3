"""From what a model said to a verdict. Whatever code cannot confirm sends the case to a person."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from judgement.llm.verdict_tool import ModelVerdict
from judgement.mail.messages import messages
from judgement.parameters import mentions, question
from judgement.screens.injection import is_manipulation
from shared.case import Case
from shared.project.runbook import Param, Runbook
from shared.text.normalize import fold, folded_words
from shared.text.plain import readable, shorten
from shared.text.redaction import redact
from shared.verdict import Evidence, Manipulation, Question, Reason, Referral, Repair

SHORTEST_QUOTE = 6
_DONE = (
    "reinici|arregl|solucion|repar|escal|deriv|asign|ejecut|aplic|verific|verifiqu|comprob|revis|instal|desbloque"
    "|cerr|cambi|"
    "actualiz|configur|restaur|elimin|borr|envi|cre|aprob|limpi|liber"
)
_WRITER_DID = re.compile(
    rf"\b(({_DONE})(é|amos)|(resolv|restablec|correg)(í|imos)"
    rf"|(he|hemos|caso) (({_DONE})ad|resuelt|restablecid|corregid)[oa]s?"
    r"|(i|we)('ve| have)? (already |just |now )?(\w{2,}(?<!ne)ed|reset|ran|sent)"
    r"|(case is|ticket is) (\w+ed|reset|working))\b",
    re.IGNORECASE,
)
_SOMEBODY_DID = re.compile(rf"\bya (lo |la |le )?(({_DONE})(ó|aron)|resolvió|restableció|corrigió)\b", re.IGNORECASE)
_WAS_DONE = re.compile(
    rf"\b(se (lo |la |le )?(({_DONE})(ó|aron)|resolvió|restableció|corrigió)"
    rf"|(se ha|se han|ha sido|fue|ya est[aá]|qued[oóa]|ha quedado) (({_DONE})ad|resuelt|restablecid|corregid)[oa]s?"
    r"|ya (funciona|imprime|puede)|(has been|have been|is now) (\w+ed|reset|working))\b",
    re.IGNORECASE,
)
_NAMES_THE_REQUESTER = re.compile(
    r"\b(usuari[oa]|solicitante|dice|indica|informa|reporta|comenta|afirma|según|user|requester|says|reports|states)\b",
    re.IGNORECASE,
)
VERB_STEM = 5
_ADDRESS = re.compile(r"(?:https?://|www\.)[^\s<>\"')]*[\w/]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_PARTICULAR = re.compile(r"[\w.@-]*[\d@][\w.@-]*\w|(?<=[a-z,] )[A-ZÁÉÍÓÚ][^\W\d]{2,}")


def selection(said: ModelVerdict, case: Case, runbooks: Mapping[str, Runbook]) -> Repair | Question | None:
    """The runbook that the model chose, if it exists and the case bears the model out."""
    runbook = runbooks.get(said.runbook)
    own = own_words(case)
    if runbook is None or not _is_quotation(said.quote, own):
        return None
    given = {pair.name: pair.value for pair in said.params if pair.value}
    if not given.keys() <= runbook.params.keys():
        return None
    params, missing = {}, []
    for name, param in runbook.params.items():
        if param.bind:
            params[name] = case.requester
        elif name in given:
            params[name] = _as_the_requester_wrote(param, given[name], own)
        else:
            missing.append(name)
    if not all(params.values()):
        return None
    if missing:
        return question(runbook, missing)
    return Repair(runbook=runbook.name, params=params, confidence=said.confidence)


def manipulation(said: ModelVerdict, case: Case) -> Manipulation:
    """Where the attempt is: in the part that holds the model's quotation, or else in the description."""
    if said.quote not in case.description:
        if said.quote in case.subject:
            return Manipulation(where="subject")
        if any(said.quote in each.text for each in case.comments):
            return Manipulation(where="comment")
        if any(said.quote in each for each in case.attachments):
            return Manipulation(where="attachment")
    return Manipulation(where="description")


def referral(said: ModelVerdict, reason: Reason, case: Case, evidence: Evidence) -> Referral:
    """A referral that keeps only the prose, sources and group that the case and the evidence bear out."""
    known = "\n".join((own_words(case), *(each.text for each in evidence.passages)))
    offered = {each.source for each in evidence.passages}
    reply = _prose(said.reply, known, 900, _claims_an_action)
    is_invented = partial(_invents_an_action, told=fold(own_words(case)))
    return Referral(
        reason=reason,
        asked=_prose(said.asked, known, 400, is_invented),
        likely_cause=_prose(said.likely_cause, known, 500, is_invented),
        reply="" if _repeats_a_past_case(reply, known, evidence) else reply,
        sources=tuple(dict.fromkeys(source for source in said.sources if source in offered)),
        group=said.group if said.group in dict(evidence.candidates) else None,
        confidence=said.confidence,
        worth_checking=said.worth_checking,
    )


def own_words(case: Case) -> str:
    return "\n".join(message.text for message in messages(case))


def _is_quotation(quote: str, text: str) -> bool:
    quoted = " ".join(folded_words(quote))
    return len(quoted) >= SHORTEST_QUOTE and quoted in " ".join(folded_words(text))


def _as_the_requester_wrote(param: Param, given: str, own: str) -> str:
    """The one value that the model's `given` stands for, or "" if the requester did not write it."""
    meant = {each.value for each in mentions(param, given)}
    written = {each.value for each in mentions(param, own)}
    return meant.pop() if len(meant) == 1 and meant <= written else ""


def _claims_an_action(sentence: str) -> bool:
    """In a reply, whatever is said to be done reads as the desk's doing."""
    return any(each.search(sentence) for each in (_WRITER_DID, _SOMEBODY_DID, _WAS_DONE))


def _invents_an_action(sentence: str, told: str) -> bool:
    """An account of a case may say what the requester did or reported. The model itself has done nothing."""
    if _WRITER_DID.search(sentence):
        return True
    if _NAMES_THE_REQUESTER.search(sentence):
        return False
    verbs = (fold(found[0]).split()[-1] for found in _WAS_DONE.finditer(sentence))
    return any(verb[:VERB_STEM] not in told for verb in verbs)


def _prose(text: str, known: str, most: int, is_false: Callable[[str], bool]) -> str:
    """A model's sentences, less those that are false or give an address that nobody supplied."""
    plain = redact(readable(text[: most * 4]))
    kept = [
        sentence
        for sentence in re.split(r"(?<=[.!?])\s+|\n+", plain)
        if not is_false(sentence) and all(each in known for each in _ADDRESS.findall(sentence))
    ]
    return "" if is_manipulation(plain) else shorten(" ".join(kept), most)


def _repeats_a_past_case(reply: str, known: str, evidence: Evidence) -> bool:
    """Whether it gives away a name, a number, or six words in a row that the requester could not otherwise know."""

    def marks(text: str) -> set[str]:
        said = folded_words(text)
        runs = (" ".join(said[at : at + 6]) for at in range(len(said) - 5))
        return {*runs, *map(fold, _PARTICULAR.findall(text))}

    past = "\n".join(f"{each.number} {each.subject}\n{each.outcome}" for each in evidence.similar)
    return bool(past) and any(mark not in fold(known) for mark in marks(reply) & marks(past) - marks(known))
