"""From a model's choice of a request runbook to a verdict. The model may fill gaps, with the case's own words alone."""

from dataclasses import replace

from judgement.llm.verdict_tool import ModelVerdict
from judgement.requests.details import core
from judgement.requests.params import Value
from judgement.requests.reader import Reading
from shared.project.runbook import Param
from shared.text.normalize import folded_words
from shared.text.plain import shorten
from shared.verdict import Offer, Question, Referral, Repair

THE_WRITER = "@requester"
"""How a model names the writer, whose address it is never told."""


class _RefusedError(Exception):
    """The case does not bear the model out."""


def request_selection(
    said: ModelVerdict, reading: Reading | None, own_words: str, requester: str
) -> Repair | Offer | Question | Referral | None:
    """None unless code's own `reading` is of the same runbook, and every value stands in `own_words`."""
    if reading is None or reading.runbook.name != said.runbook or not stands_in(said.quote, own_words):
        return None
    if reading.objection:
        return reading.verdict
    params, missing = dict(reading.params), list(reading.missing)
    try:
        for name, values in _given(said, reading).items():
            if chosen := _value(reading, name, values, own_words, requester):
                params[name] = chosen
                missing = [each for each in missing if each != name]
    except _RefusedError:
        return None
    more = reading.asks_more or (shorten(said.quote, 200) if said.reason == "asks_more" else "")
    # A model may vouch for words that code could not explain, but not for words that call the request off.
    if reading.unexplained and reading.doubt != "withdrawn":
        more = more or (reading.unexplained if reading.doubt == "asks_more" else "")
        reading = replace(reading, doubt=None, unexplained="")
    return replace(reading, params=params, missing=tuple(missing), asks_more=more, score=said.confidence).verdict


def stands_in(words: str, text: str) -> bool:
    wanted = " ".join(folded_words(words))
    return bool(wanted) and f" {wanted} " in f" {' '.join(folded_words(text))} "


def _given(said: ModelVerdict, reading: Reading) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    for pair in (each for each in said.params if each.value.strip()):
        if pair.name not in reading.runbook.params:
            raise _RefusedError
        given.setdefault(pair.name, []).append(pair.value.strip())
    return given


def _value(reading: Reading, name: str, values: list[str], own_words: str, requester: str) -> Value | None:
    """The model's value, or None where code's own stays."""
    param, known = reading.runbook.params[name], reading.params.get(name)
    if param.type == "date":
        # Only code turns words into a day. One that it did not see may be a later day, so nothing runs now.
        if known is None and name not in reading.missing:
            raise _RefusedError
        return None
    if not param.type:
        return None
    if not all(each == THE_WRITER or stands_in(each, own_words) for each in values):
        raise _RefusedError
    if known is not None:
        if not _agree([requester if each == THE_WRITER else each for each in values], known):
            raise _RefusedError
        return None
    return None if THE_WRITER in values else _fitted(param, values)


def _agree(values: list[str], known: Value) -> bool:
    """Whether both name the same things, perhaps in more or fewer words. Code's words stay, so the plan does too."""
    ours, theirs = [core(each) for each in ([known] if isinstance(known, str) else known)], list(map(core, values))
    return len(ours) == len(theirs) and all(any(one <= other or other <= one for other in theirs) for one in ours)


def _fitted(param: Param, values: list[str]) -> Value:
    if not all(map(param.canonical, values)) or (len(values) > 1 and not param.many):
        raise _RefusedError
    return values if param.many else values[0]
