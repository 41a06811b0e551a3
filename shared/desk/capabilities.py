"""What `capabilities` says of this desk and this credential."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shared.case import State
from shared.desk.parsing.field_map import FieldMap, MappedObject, MissingFactError, as_list, fold, whole_number
from shared.frozen_model import FrozenModel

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
        number = whole_number(id_or_name) or _id_named(id_or_name, self.state_names)
        if number is None:
            return next((state for state, words in STATE_WORDS.items() if fold(id_or_name) in words.split()), None)
        return next((state for state, known in self.states.items() if known == number), None)

    def priority_of(self, id_or_name: str) -> int | None:
        """None for an Id that nothing names: some desks count up to Urgente, and others down from it."""
        number = whole_number(id_or_name)
        return PRIORITY_WORDS.get(fold(id_or_name if number is None else self.priorities.get(number, "")))

    def transitions_from_working(self, facts: MappedObject) -> frozenset[State] | None:
        """From a table that maps each state to its targets, or lists pairs. None if it does not say."""
        pairs: list[tuple[Any, Any]] = []
        for table in facts.values("transitions")[:1]:
            rows = map(facts.fields.of, table if isinstance(table, list) else ())
            pairs += table.items() if isinstance(table, dict) else ()
            pairs += [
                (a, b) for row in rows for a in row.values("transition_from") for b in row.values("transition_to")
            ]
        targets = [
            _one_or_more(target)
            for source, target in pairs
            if "working" in (states_in(_one_or_more(source), self, facts.fields) or ())
        ]
        return states_in([each for listed in targets for each in listed], self, facts.fields) if targets else None

    def group_of(self, id_or_name: str) -> int | None:
        return whole_number(id_or_name) or _id_named(id_or_name, self.groups)


def _one_or_more(value: Any) -> list[Any]:
    listed = as_list(value)
    return [value] if listed is None else listed


def spelling(entry: Any, fields: FieldMap) -> str:
    """A state in a list, given as its Id, its name, or an object with either."""
    facts = fields.of(entry)
    return facts.text("entry_id") or facts.text("entry_name") if isinstance(entry, dict) else str(entry)


def states_in(listed: list[Any], capabilities: Capabilities, fields: FieldMap) -> frozenset[State] | None:
    """None if an entry is no state of this desk, since a list that is misread must forbid nothing."""
    names = [spelling(each, fields) for each in listed]
    known = {fold(str(each)) for pair in capabilities.state_names.items() for each in pair}
    if not all(capabilities.state_of(name) or fold(name) in known for name in names):
        return None
    return frozenset(state for name in names if (state := capabilities.state_of(name)))


def _id_named(name: str, names: dict[int, str]) -> int | None:
    return next((number for number, known in names.items() if fold(known) == fold(name)), None)


class _Entry(NamedTuple):
    id: int | None
    name: str
    role: str


def _entries(facts: MappedObject, fact: str, fields: FieldMap) -> Iterator[_Entry]:
    """A catalogue may be a list of objects, or map roles, names or Ids to objects, Ids or names."""
    for catalogue in facts.values(fact):
        pairs = [("", each) for each in catalogue] if isinstance(catalogue, list) else []
        for key, value in catalogue.items() if isinstance(catalogue, dict) else pairs:
            if isinstance(value, dict):
                entry = fields.of(value)
                number = entry.number("entry_id") or whole_number(key)
                yield _Entry(number, entry.name("entry_name"), entry.name("entry_role") or key)
            elif (number := whole_number(value)) is not None:
                yield _Entry(number, key, key)
            elif isinstance(value, str):
                yield _Entry(whole_number(key), value, key)


def _names(entries: list[_Entry]) -> dict[int, str]:
    # An entry whose name is only its role says less than one with a real name.
    ordered = sorted(entries, key=lambda entry: entry.name != entry.role)
    return {entry.id: entry.name for entry in ordered if entry.id is not None}


def _state_id(state: State, entries: list[_Entry]) -> int | None:
    words = {f"{lead}{word}" for word in STATE_WORDS[state].split() for lead in ("", "estado", "status", "state")}
    by_role = [entry for entry in entries if fold(entry.role).removesuffix("id") in words]
    # A role that several states share, such as "abierto", is only their family.
    shared = len({entry.id or _id_named(entry.name, _names(entries)) for entry in by_role}) > 1
    by_name = (entry for entry in entries if fold(entry.name) in words)
    entry = by_role[0] if by_role and not shared else next(by_name, None)
    return entry and (entry.id or _id_named(entry.name, _names(entries)))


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
    """`per_minute` is the operator's own limit, which can only lower the credential's."""
    facts = fields.of(data)
    limits = [limit for limit in (facts.number("per_minute"), per_minute) if limit]
    if not limits:
        raise MissingFactError("per_minute", "capabilities")
    entries = list(_entries(facts, "states", fields))
    states: dict[State, int] = {}
    for state in STATE_WORDS:
        number = facts.number(f"state_{state}") or _state_id(state, entries)
        if number and number not in states.values():
            states[state] = number
        elif state != "closed":
            raise MissingFactError(f"state_{state}" if entries else "states", "capabilities")
    capabilities = Capabilities(
        scopes=_scopes(facts),
        per_minute=min(limits),
        max_lease_minutes=facts.number("max_lease_minutes") or None,
        high_risk_mode=facts.text("high_risk_mode").lower() or "deny",
        states=states,
        state_names=_names(entries),
        groups=_names(list(_entries(facts, "groups", fields))),
        priorities=_names(list(_entries(facts, "priorities", fields))),
    )
    return capabilities.model_copy(update={"next_states": capabilities.transitions_from_working(facts)})
