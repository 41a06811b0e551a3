"""How to recognise each fact by its values, whatever a desk calls its key."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from shared.desk.capabilities import PRIORITY_WORDS, STATE_WORDS
from shared.desk.parsing.comments import ROLE_WORDS
from shared.desk.parsing.field_map import FieldMap, as_list, whole_number
from shared.text.normalize import fold_name

Values = list[Any]
STATES = frozenset(" ".join(STATE_WORDS.values()).split())
ROLES = frozenset(" ".join(ROLE_WORDS.values()).split())
DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4})([T ].*)?|1\d{9}")
RATE_WORDS = "rate rpm quota cupo cuota request peticion solicitud call llamada"
LEASE_WORDS = "lease lock claim bloqueo reserva reclam"
SIZE_WORDS = "byte size tamano length page pagina version"
DUE_WORDS = "sla due venc limite clos cierr cerr resol"
GROUP_WORDS = "group grup team equipo queue cola area"


class Heuristic(NamedTuple):
    fits: Callable[[Values], bool]
    """Asked of the values that are not empty."""
    key_words: str = ""
    """Parts of a key that speak for it."""
    excluded_words: str = ""
    """Parts of a key that rule it out."""
    rank: Callable[[Values], Any] = lambda values: 0
    """Among keys that fit, the least is taken."""
    distinctive: bool = False
    """Nothing else has such values, so a lone fit is no guess."""


def is_empty(value: Any) -> bool:
    return value in (None, "", [], {}) or str(value).startswith("0000-00-00")


def every(test: Callable[[Any], object]) -> Callable[[Values], bool]:
    return lambda values: bool(values) and all(map(test, values))


def matching(pattern: str) -> Callable[[Values], bool]:
    return every(lambda value: isinstance(value, str) and re.fullmatch(pattern, value))


def among(words: Collection[str]) -> Callable[[Values], bool]:
    """Most of them, since a desk may have a state or a priority of its own."""
    return lambda values: (
        2 * sum(type(each) in (str, int) and fold_name(str(each)) in words for each in values) > len(values)
    )


def is_text(value: Any) -> bool:
    return isinstance(value, str) and whole_number(value) is None and not DATE.fullmatch(value)


def is_number(value: Any) -> bool:
    return whole_number(value) is not None


def is_table(value: Any) -> bool:
    return all(isinstance(each, dict) for each in as_list(value) or [None])


def entries(catalogue: Any) -> list[Any]:
    """The items of a list, or the values of an object. Anything else has none."""
    if isinstance(catalogue, dict):
        return list(catalogue.values())
    return catalogue if isinstance(catalogue, list) else []


def words_in(value: Any, depth: int = 2) -> Iterator[str]:
    if type(value) in (str, int):
        yield fold_name(str(value))
    elif depth:
        yield from map(fold_name, value) if isinstance(value, dict) else ()
        yield from (word for each in entries(value) for word in words_in(each, depth - 1))


def _catalogue(words: Collection[str], least: int) -> Callable[[Values], bool]:
    def fits(value: Any) -> bool:
        found = set(words_in(value))
        flat = not any(isinstance(each, list) for each in entries(value))  # Transitions name the states too.
        return flat and len(found.intersection(words)) >= least and any(map(str.isdecimal, found))

    return every(fits)


def _are_ids(values: Values) -> bool:
    return every(is_number)(values) and len(set(map(str, values))) == len(values)


def _moments(values: Values) -> list[float]:
    fields = FieldMap({"created": "@"})
    return [fields.of(value).moment("created") or 0 for value in values]


def _length(values: Values) -> float:
    return sum(len(str(value)) for value in values) / max(len(values), 1)


def _rises(values: Values) -> tuple[int, float]:
    """Listings are asked for with the latest change first."""
    moments = _moments(values)
    return sum(later > earlier for earlier, later in pairwise(moments)), sum(moments)


def _is_pairs(value: Any) -> bool:
    return is_table(value) or (isinstance(value, dict) and all(map(is_number, value)))


_dates = every(lambda value: DATE.fullmatch(str(value)))
_flags = every(lambda value: value in (0, 1, "0", "1"))
_tables = Heuristic(lambda values: all(map(is_table, values)), rank=lambda values: -_length(values))
_total = Heuristic(
    every(is_number), "total count cantidad", "page pagina limit offset", lambda each: -max(map(int, each))
)

HEURISTICS = {
    "scopes": Heuristic(every(lambda value: "cases:read" in str(value)), rank=_length, distinctive=True),
    "high_risk_mode": Heuristic(matching("(?i)deny|approval|allow"), distinctive=True),
    "states": Heuristic(_catalogue(STATES, 3), "stat estado", rank=_length, distinctive=True),
    "priorities": Heuristic(_catalogue(PRIORITY_WORDS, 3), rank=_length, distinctive=True),
    "groups": Heuristic(
        every(_is_pairs), GROUP_WORDS, "categ tecnic technic user usuario tipo type transi stat estado"
    ),
    "per_minute": Heuristic(
        every(lambda value: 6 <= (whole_number(value) or 0) <= 100_000),
        RATE_WORDS,
        f"{LEASE_WORDS} {SIZE_WORDS}",
        lambda values: -int(values[0]),
    ),
    "max_lease_minutes": Heuristic(
        every(lambda value: 2 <= (whole_number(value) or 0) <= 1_440), LEASE_WORDS, f"{RATE_WORDS} {SIZE_WORDS}"
    ),
    "entry_id": Heuristic(_are_ids, "id cod", "ord pos", distinctive=True),
    "entry_name": Heuristic(
        every(is_text), rank=lambda values: -sum(each[0].isupper() for each in values), distinctive=True
    ),
    "rows": _tables._replace(distinctive=True),
    "entries": _tables,
    "total": _total,
    "id": Heuristic(_are_ids, "id", "version rev", distinctive=True),
    "number": Heuristic(matching(r"\w{0,6}-?\d{4}-\d{3,}"), distinctive=True),
    "state": Heuristic(among(STATES), distinctive=True),
    "priority": Heuristic(among(PRIORITY_WORDS), distinctive=True),
    "type": Heuristic(among({"incidente", "requerimiento"}), distinctive=True),
    "requester": Heuristic(
        matching(r"\S+@\S+"), "request solicit client remit", "tecnic technic asign assign agent cc"
    ),
    "created": Heuristic(
        _dates, "crea aper open alta", f"{DUE_WORDS} updat actual modif", lambda each: sum(_moments(each))
    ),
    "updated": Heuristic(_dates, "updat actual modif cambi ultim", DUE_WORDS, _rises),
    "subject": Heuristic(every(is_text), "tit asun subj enca", "warn avis advert", _length),
    "comments": _tables._replace(key_words="com mens mess not hilo thread", excluded_words="adjun attach arch file"),
    "comment_text": Heuristic(every(is_text), "text mens mess cuerpo body", rank=lambda values: -_length(values)),
    "comment_internal": Heuristic(_flags, "int priv", "pub visib"),
    "comment_public": Heuristic(_flags, "pub visib", "int priv"),
    "comment_role": Heuristic(among(ROLES), distinctive=True),
    "comment_author": Heuristic(every(is_text), "aut user usua", "tip type visib", _length),
    "comment_at": Heuristic(_dates, "crea", "updat actual modif"),
}
