"""Finding the facts that the field map misses, and the `[desk.fields]` lines that would read them. No network here."""

from collections.abc import Callable, Sequence
from typing import Any

from console.doctor import heuristics
from console.doctor.heuristics import HEURISTICS, Heuristic, entries, is_empty, words_in
from console.doctor.outline import KeyPath, columns, jmespath_of
from console.doctor.report import FieldLine
from shared.desk.parsing.default_fields import DEFAULTS
from shared.desk.parsing.field_map import FieldMap, as_list
from shared.text.normalize import fold_name

Zone = Sequence[Any]
"""Objects of one kind, such as the rows of a listing."""
DEFAULT_FIELDS = FieldMap({})
MAY_BE_EMPTY = ("assignee", "group", "groups", "rows", "entries", "comments", "requester")
CONTAINERS = ("scopes", "states", "groups", "priorities", "rows", "entries", "comments")


def _default_facts(path: KeyPath) -> set[str]:
    """The facts that the defaults would read at this path."""
    nested: dict[str, Any] = {}
    for key in reversed(path):
        nested = {key: nested}
    facts = DEFAULT_FIELDS.of(nested)
    return {fact for fact in DEFAULTS if facts.values(fact)}


def _says(path: KeyPath, words: str) -> bool:
    return any(word in fold_name("".join(path)) for word in words.split())


def _thing(path: KeyPath) -> KeyPath:
    """What a key is about: the same for `state`, `state.id`, `state.name` and `state_id`."""
    if len(path) > 1 and _default_facts(path[-1:]) & {"entry_id", "entry_name"}:
        return path[:-1]
    return (*path[:-1], path[-1].lower().removesuffix("_id"))


class FieldInference:
    """Gathers the proposed lines, and the facts that no key seems to hold, as it is shown the desk's answers."""

    def __init__(self, overrides: dict[str, str]) -> None:
        self.given = overrides
        self.proposed: dict[str, FieldLine] = {}
        self.missing: set[str] = set()
        self.fields = FieldMap(overrides)
        self._taken: dict[KeyPath, str] = {}
        self._catalogues: dict[str, Any] = {}

    def table(self) -> dict[str, FieldLine]:
        return {fact: FieldLine(expression=text) for fact, text in self.given.items()} | self.proposed

    def capabilities(self, data: Any) -> None:
        for fact in ("scopes", "high_risk_mode", "states", "priorities", "groups", "per_minute", "max_lease_minutes"):
            self.infer(fact, [data])
        facts = self.fields.of(data)
        for fact in ("states", "groups", "priorities"):
            self._catalogues[fact] = next(filter(entries, facts.values(fact)), [])
        tables = [[each for each in entries(found) if isinstance(each, dict)] for found in self._catalogues.values()]
        for fact in ("entry_id", "entry_name"):
            self.infer(fact, *tables)

    def listed(self, fact: str, answers: Zone) -> list[list[Any]]:
        """The items of each answer."""
        self._taken.clear()
        self.infer(fact, *([answer] for answer in answers if as_list(answer) is None))
        if all(self.fields.of(answer).number("total") == 0 for answer in answers):
            self.missing.discard(fact)
        return [self.fields.of(answer).items(fact) or as_list(answer) or [] for answer in answers]

    def cases(self, rows: Zone, unassigned: Zone, metadata: Zone, contents: Zone) -> None:
        in_rows = {str(value) for values in columns(rows).values() for value in values}
        self.infer(
            "subject", contents, heuristic=HEURISTICS["subject"]._replace(rank=lambda each: _unlisted(each, in_rows))
        )
        self.infer("comments", contents)
        for fact in ("id", "number", "priority", "type", "created", "updated"):
            self.infer(fact, rows, metadata)
        self.infer("state", rows, metadata, heuristic=self._member("states", HEURISTICS["state"]))
        self.infer(
            "group",
            rows,
            metadata,
            heuristic=self._member("groups", Heuristic(lambda _: False, heuristics.GROUP_WORDS)),
        )
        # The desk itself has said which cases have no technician.
        held = {path for path, values in columns(unassigned).items() if any(map(_is_somebody, values))}
        person = Heuristic(
            lambda values: all(heuristics.is_text(each) or heuristics.is_number(each) for each in values),
            "tecn tech asign assign respons owner",
            f"{heuristics.DUE_WORDS} fecha date lease bloqueo concurrency",
            lambda values: -sum(map(heuristics.is_text, values)),
        )
        self.infer("assignee", rows, metadata, heuristic=person, allowed=lambda path: path not in held)
        self.infer("requester", rows, metadata)

    def comments(self, comments: Zone) -> None:
        self._taken.clear()
        self.infer("comment_role", comments)
        # Either flag tells a note from a reply, and a guess at the first would overrule the second.
        if not any(self._reads(fact, comments) for fact in ("comment_internal", "comment_public")):
            for fact in ("comment_internal", "comment_public"):
                self.infer(fact, comments)
                if fact not in self.missing:
                    break
        for fact in ("comment_at", "comment_text", "comment_author"):
            self.infer(fact, comments)

    def infer(
        self,
        fact: str,
        *zones: Zone,
        heuristic: Heuristic | None = None,
        allowed: Callable[[KeyPath], bool] = lambda path: True,
    ) -> None:
        """Propose a line for the fact, unless it is read already. One line must serve every zone."""
        zones = tuple(filter(None, zones))
        self.missing.discard(fact)
        if all(self._reads(fact, zone) for zone in zones):
            return
        lines: dict[KeyPath, FieldLine] = {}
        for table in map(columns, zones):
            if not lines.keys() & table.keys():
                candidates = {path: table[path] for path in filter(allowed, table)}
                lines |= self._choose(fact, candidates, heuristic or HEURISTICS[fact])
        if lines:
            self._propose(fact, lines)
        else:
            self.missing.add(fact)

    def _propose(self, fact: str, lines: dict[KeyPath, FieldLine]) -> None:
        self._taken |= dict.fromkeys(map(_thing, lines), fact)
        if fact not in self.given and all(fact in _default_facts(path) for path in lines):
            return  # The defaults read that already, and one zone lacks it.
        self.proposed[fact] = _combined(fact, list(lines.values()))
        self.fields = FieldMap({name: line.expression for name, line in self.table().items()})

    def _reads(self, fact: str, zone: Zone) -> bool:
        """Whether the fields, as they are now, find the fact in this zone."""
        found = [value for each in zone for value in self.fields.of(each).values(fact)]
        if any(_is_value_of(fact, value) for value in found):
            return True
        return fact in MAY_BE_EMPTY and self._reads_as_empty(fact, zone, found)

    def _reads_as_empty(self, fact: str, zone: Zone, found: list[Any]) -> bool:
        """Whether the fact's key is there, and only holds nothing."""
        if [] in found:
            return True
        if fact not in self.table():
            return bool(found) and all(map(is_empty, found))
        # A line yields null whether its key is empty or misspelt.
        keys = {jmespath_of(path[:1]) for path in columns(zone)}
        starts = {part.strip().partition(".")[0] for part in self.table()[fact].expression.split("||")}
        return bool(keys & starts) and not any(map(entries, found))

    def _choose(self, fact: str, table: dict[KeyPath, list[Any]], heuristic: Heuristic) -> dict[KeyPath, FieldLine]:
        """The key that is likeliest to hold the fact, with its line. Empty if none fits."""
        fitting = [path for path, values in table.items() if self._fits(fact, path, values, heuristic)]
        if not fitting:
            return {}

        def preference(path: KeyPath) -> tuple[bool, bool, Any]:
            is_default, is_named = fact in _default_facts(path), _says(path, heuristic.key_words)
            return not is_default, not is_named, heuristic.rank(_filled(table[path]))

        best = min(fitting, key=preference)
        expression = jmespath_of(best)
        if fact == "assignee" and not _filled(table[best]):
            expression = f"{expression}.name || {expression}.nombre || {expression}"  # It may turn out to be nested.
        rivals = {_thing(path) for path in fitting if path != best[: len(path)]} - {_thing(best)}
        sure = fact in _default_facts(best) or (heuristic.distinctive and not rivals)
        return {best: FieldLine(expression=expression, guess=not sure)}

    def _fits(self, fact: str, path: KeyPath, values: list[Any], heuristic: Heuristic) -> bool:
        filled = _filled(values)
        may_be_empty = fact == "assignee" or [] in values
        if not heuristic.fits(filled) or not (filled or may_be_empty):
            return False
        return fact in _default_facts(path) or self._is_free(fact, path, heuristic)

    def _is_free(self, fact: str, path: KeyPath, heuristic: Heuristic) -> bool:
        """Whether nothing suggests that this key holds another fact."""
        if _says(path, heuristic.excluded_words) or self._taken.get(_thing(path), fact) != fact:
            return False
        if fact in ("per_minute", "max_lease_minutes", "assignee") and path[-1].lower().endswith("_at"):
            return False
        if fact in ("per_minute", "max_lease_minutes") and "entry_id" in _default_facts(path[-1:]):
            return False
        owners = set().union(*(_default_facts(path[:depth]) for depth in range(1, len(path) + 1)))
        if fact.startswith("comment_"):
            owners -= {"label", "warning"}  # In a comment, `nota` is the text and `origen` the author's role.
        return fact in owners or not owners

    def _member(self, catalogue: str, heuristic: Heuristic) -> Heuristic:
        """A value that names an entry of the catalogue. An Id alone could be anything's, unless its key says so."""
        words = set(words_in(self._catalogues.get(catalogue)))
        names = heuristics.among({word for word in words if not word.isdecimal()})
        ids = heuristics.every(lambda value: heuristics.is_number(value) and str(value) in words)
        key = self.proposed[catalogue].expression.rpartition(".")[2] if catalogue in self.proposed else ""
        return Heuristic(
            lambda values: heuristic.fits(values) or names(values) or ids(values),
            f"{heuristic.key_words} {fold_name(key)[:5]}",
            "version rev",
            lambda values: not (names(values) or heuristic.fits(values)),
            distinctive=True,
        )


def _filled(values: list[Any]) -> list[Any]:
    return [each for each in values if not is_empty(each)]


def _is_value_of(fact: str, value: Any) -> bool:
    """Only a container's value may be a list or an object."""
    return not is_empty(value) and (fact in CONTAINERS or not entries(value))


def _combined(fact: str, lines: list[FieldLine]) -> FieldLine:
    """One line that reads the first of these that is present."""
    paths = [line.expression for line in lines]
    # `||` would pass over an empty list.
    expression = f"not_null({', '.join(paths)})" if fact in CONTAINERS and len(paths) > 1 else " || ".join(paths)
    return FieldLine(expression=expression, guess=any(line.guess for line in lines))


def _is_somebody(value: Any) -> bool:
    return not is_empty(value) and value not in (0, "0")


def _unlisted(values: list[Any], in_rows: set[str]) -> tuple[bool, int]:
    """A listing shows the subject, and seldom the description."""
    return not in_rows.issuperset(values), sum(map(len, values))
