"""What `capabilities` says of this desk and this credential."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from shared.case import State
from shared.desk.parsing.field_map import FieldMap, MappedObject, MissingFactError, as_list, whole_number
from shared.frozen_model import FrozenModel
from shared.text.normalize import fold_name

STATE_WORDS: dict[State, str] = {
    "new": "new nuevo nueva",
    "open": "open abierto abierta",
    "working": "working inprogress progress enprogreso progreso enproceso encurso trabajo claimed",
    "waiting": "waiting onhold hold enespera espera esperando",
    "resolved": "resolved solved resuelto resuelta solucionado",
    "closed": "closed cerrado cerrada",
}
PRIORITY_WORDS = {
    **dict.fromkeys(("baja", "low"), 1),
    **dict.fromkeys(("media", "medium", "normal"), 2),
    **dict.fromkeys(("alta", "high"), 3),
    **dict.fromkeys(("urgente", "urgent", "critica", "critical"), 4),
}


class Capabilities(FrozenModel):
    scopes: frozenset[str]
    per_minute: int
    max_lease_minutes: int | None
    high_risk_mode: str
    states: dict[State, int]
    state_names: dict[int, str]
    groups: dict[int, str]
    priorities: dict[int, str]
    next_states: frozenset[State] | None = None
    """Where a case in progress may go, if the desk says."""

    def state_of(self, id_or_name: str) -> State | None:
        """The fleet's state for the desk's Id or name. None for a state of this desk's own."""
        number = whole_number(id_or_name) or _id_named(id_or_name, self.state_names)
        if number is None:
            return next((state for state, words in STATE_WORDS.items() if fold_name(id_or_name) in words.split()), None)
        return next((state for state, known in self.states.items() if known == number), None)

    def priority_of(self, id_or_name: str) -> int | None:
        """The priority from 1 to 4. None for an Id that nothing names, since desks count either up or down."""
        number = whole_number(id_or_name)
        return PRIORITY_WORDS.get(fold_name(id_or_name if number is None else self.priorities.get(number, "")))

    def transitions_from_working(self, facts: MappedObject) -> frozenset[State] | None:
        """The states to which `facts` lets a case in progress go. None if it does not say."""
        targets: list[Any] = []
        is_stated = False
        for source, target in _transitions(facts):
            sources = states_in(_one_or_more(source), self, facts.fields)
            if sources and "working" in sources:
                is_stated = True
                targets += _one_or_more(target)
        return states_in(targets, self, facts.fields) if is_stated else None

    def group_of(self, id_or_name: str) -> int | None:
        return whole_number(id_or_name) or _id_named(id_or_name, self.groups)


def _transitions(facts: MappedObject) -> Iterator[tuple[Any, Any]]:
    """Each source with its target, from a table that maps states to their targets or from a list of pairs."""
    table = next(iter(facts.values("transitions")), None)
    if isinstance(table, dict):
        yield from table.items()
    elif isinstance(table, list):
        for row in map(facts.fields.of, table):
            yield from product(row.values("transition_from"), row.values("transition_to"))


def _one_or_more(value: Any) -> list[Any]:
    listed = as_list(value)
    return [value] if listed is None else listed


def spelling(entry: Any, fields: FieldMap) -> str:
    """How a list spells a state, which it gives as its Id, its name, or an object with either."""
    if not isinstance(entry, dict):
        return str(entry)
    facts = fields.of(entry)
    return facts.text("entry_id") or facts.text("entry_name")


def states_in(listed: list[Any], capabilities: Capabilities, fields: FieldMap) -> frozenset[State] | None:
    """The states in a list. None if an entry is no state of this desk, since a misread list must forbid nothing."""
    names = [spelling(each, fields) for each in listed]
    known = {fold_name(str(each)) for pair in capabilities.state_names.items() for each in pair}
    if not all(capabilities.state_of(name) or fold_name(name) in known for name in names):
        return None
    return frozenset(state for name in names if (state := capabilities.state_of(name)))


def _id_named(name: str, names: dict[int, str]) -> int | None:
    return next((number for number, known in names.items() if fold_name(known) == fold_name(name)), None)


class _CatalogueEntry(NamedTuple):
    id: int | None
    name: str
    role: str


def _entries(facts: MappedObject, fact: str) -> list[_CatalogueEntry]:
    """The entries of a catalogue. It may be a list of objects, or map roles, names or Ids to objects, Ids or names."""
    pairs: list[tuple[str, Any]] = []
    for catalogue in facts.values(fact):
        if isinstance(catalogue, dict):
            pairs += catalogue.items()
        elif isinstance(catalogue, list):
            pairs += [("", each) for each in catalogue]
    return [entry for key, value in pairs if (entry := _entry(key, value, facts.fields))]


def _entry(key: str, value: Any, fields: FieldMap) -> _CatalogueEntry | None:
    if isinstance(value, dict):
        entry = fields.of(value)
        number = entry.number("entry_id") or whole_number(key)
        return _CatalogueEntry(number, entry.name("entry_name"), entry.name("entry_role") or key)
    if (number := whole_number(value)) is not None:
        return _CatalogueEntry(number, key, key)
    return _CatalogueEntry(whole_number(key), value, key) if isinstance(value, str) else None


def _names(entries: list[_CatalogueEntry]) -> dict[int, str]:
    # An entry whose name is only its role says less than one with a real name.
    ordered = sorted(entries, key=lambda entry: entry.name != entry.role)
    return {entry.id: entry.name for entry in ordered if entry.id is not None}


def _state_id(state: State, entries: list[_CatalogueEntry]) -> int | None:
    """The desk's Id for one of the fleet's states, found by an entry's role or else by its name."""
    words = {f"{lead}{word}" for word in STATE_WORDS[state].split() for lead in ("", "estado", "status", "state")}
    names = _names(entries)

    def id_of(entry: _CatalogueEntry) -> int | None:
        return entry.id or _id_named(entry.name, names)

    by_role = {id_of(entry) for entry in entries if fold_name(entry.role).removesuffix("id") in words}
    # A role that several states share, such as "abierto", is only their family.
    if len(by_role) == 1:
        return by_role.pop()
    return next((id_of(entry) for entry in entries if fold_name(entry.name) in words), None)


def _state_ids(facts: MappedObject, entries: list[_CatalogueEntry]) -> dict[State, int]:
    """Every state's Id. Only `closed` may be missing, since the fleet never sets it."""
    states: dict[State, int] = {}
    for state in STATE_WORDS:
        number = facts.number(f"state_{state}") or _state_id(state, entries)
        if number and number not in states.values():
            states[state] = number
        elif state != "closed":
            raise MissingFactError(f"state_{state}" if entries else "states", "capabilities")
    return states


def _scopes(facts: MappedObject) -> frozenset[str]:
    for value in facts.values("scopes"):
        if isinstance(value, str):
            return frozenset(value.replace(",", " ").split())
        if (listed := facts.items("scopes")) is not None:
            return frozenset(map(str, listed))
        if isinstance(value, dict):
            return frozenset(scope for scope, granted in value.items() if granted not in (False, None, "0", ""))
    raise MissingFactError("scopes", "capabilities")


def read_capabilities(data: Any, fields: FieldMap, per_minute: int | None) -> Capabilities:
    """Read the answer to `capabilities`. `per_minute` is the operator's limit, which can only lower the desk's."""
    facts = fields.of(data)
    limits = [limit for limit in (facts.number("per_minute"), per_minute) if limit]
    if not limits:
        raise MissingFactError("per_minute", "capabilities")
    entries = _entries(facts, "states")
    states = _state_ids(facts, entries)
    capabilities = Capabilities(
        scopes=_scopes(facts),
        per_minute=min(limits),
        max_lease_minutes=facts.number("max_lease_minutes") or None,
        high_risk_mode=facts.text("high_risk_mode").lower() or "deny",
        states=states,
        state_names=_names(entries),
        groups=_names(_entries(facts, "groups")),
        priorities=_names(_entries(facts, "priorities")),
    )
    return capabilities.model_copy(update={"next_states": capabilities.transitions_from_working(facts)})
