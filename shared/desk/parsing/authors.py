"""Whether two people whom a desk names are one. It may give an address, a name, a login or an Id for each."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from shared.text.normalize import fold

_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w.-]+")
_SYSTEM = frozenset({"sistema", "system", "kleemesa", "automatico", "automation", "cron"})
_NAMED_PARTY = re.compile(r"\b(?:grupo|group|cola|queue|categor[ií]a|category):?(?: [A-ZÁÉÍÓÚ][a-záéíóúñ\d]+){1,2}")
_BOOKKEEPING = re.compile(
    r"caso|ticket|case|solicitud|incidente|sla|regla|rule|grupo|group|cola|queue|categoria|category|prioridad|priority"
    r"|estado|status|nuevo|new|abierto|open|baja|media|normal|alta|urgente|low|medium|high|urgent"
    r"|(cre|registr|asign|reasign|clasific|actualiz|cambi|calcul|aplic|envi|notific)ad[oa]|recibid[oa]"
    r"|created|received|(re)?assigned|classified|updated|changed|applied|sent|set|vence|vencimiento|due|horas?|hours?"
    r"|notificacion|notification|acuse|recibo|solicitante|requester|correo|electronico|e?mail|portal|web|formulario"
    r"|automatic(o|a|amente|ally)?|sistema|system|el|la|un|una|de|del|desde|a|al|en|por|partir|via|y|fue|ha|sido"
    r"|the|an|from|to|by|in|and|was|has|been|\d+h?"
)


class AuthorNames(NamedTuple):
    addresses: frozenset[str]
    ids: frozenset[str]
    names: frozenset[tuple[str, ...]]
    """Each as its words. A login is a name of one word."""


def person(labels: Iterable[str]) -> AuthorNames:
    """Build a person from every way in which the desk names them."""
    plain = [fold(label[:200]).strip() for label in labels]
    addresses = frozenset(address for label in plain for address in _ADDRESS.findall(label))
    ids = frozenset(label for label in plain if label.isdecimal())
    names = (tuple(re.findall(r"[a-z0-9]+", _ADDRESS.sub("", label))) for label in plain if label not in ids)
    return AuthorNames(addresses, ids, frozenset(filter(None, names)))


def is_same(one: AuthorNames, other: AuthorNames) -> bool | None:
    """Whether the two are one person. None when the desk names them in ways that cannot be compared.

    An address counts first, since names repeat.
    """
    if one.addresses and other.addresses:
        return bool(one.addresses & other.addresses)
    if one.ids and other.ids:
        return bool(one.ids & other.ids)
    if any(_is_one_name(a, b) for a in one.names for b in other.names):
        return True
    if _logins(one) & _likely_logins(other) or _logins(other) & _likely_logins(one):
        return True
    if any((len(a) > 1) == (len(b) > 1) for a in one.names for b in other.names):
        return False
    return None


def is_bookkeeping(author: AuthorNames, text: str) -> bool:
    """Whether this is the desk's own record of a routine event, such as "Caso creado desde correo".

    A person or a monitor may write under the system's name too, so one word more makes it somebody's note.
    """
    if not any(len(name) == 1 and name[0] in _SYSTEM for name in author.names):
        return False
    said = re.findall(r"[a-z0-9]+", fold(_NAMED_PARTY.sub("", _ADDRESS.sub("", text))))
    return all(map(_BOOKKEEPING.fullmatch, said))


def _is_one_name(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two names match, in any order, and with or without a second surname."""
    shorter, longer = sorted((set(one), set(other)), key=len)
    return shorter == longer or (len(shorter) > 1 and shorter <= longer)


def _logins(somebody: AuthorNames) -> set[str]:
    mailboxes = (re.sub(r"[^a-z0-9]", "", address.partition("@")[0]) for address in somebody.addresses)
    return {*mailboxes, *(name[0] for name in somebody.names if len(name) == 1)}


def _likely_logins(somebody: AuthorNames) -> set[str]:
    """Nora Vidal is likely nora.vidal, vidal.nora or nvidal."""
    pairs = [(name[0], surname) for name in somebody.names for surname in name[1:]]
    made = {login for first, last in pairs for login in (first + last, last + first, first[0] + last)}
    return made | _logins(somebody)
