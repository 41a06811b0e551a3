"""Step 1 of a request: turn the case's words into directory entries and days, or say which are unclear."""

from dataclasses import dataclass, field
from datetime import date
from itertools import product
from math import prod
from typing import Literal

from gateway.approvers.lookup import Lookup, entry_of
from gateway.directory.entries import Ambiguous, Found, Group, Person, Unknown
from gateway.errors import InvalidCallError
from gateway.requests import decisions
from gateway.requests.picks import Picks, folded
from shared.gateway.schemas import RepairRequest, Unclear
from shared.locales.explanations import Explanation
from shared.project.runbook import LEVEL, MAX_PARTS, Runbook

MOST_CANDIDATES = 8
REQUESTER = "requester"

Value = Person | Group | str


@dataclass
class Resolution:
    requester: Person | None = None
    values: dict[str, list[Value]] = field(default_factory=dict)
    """For each parameter. One that was left out has a single empty text."""
    on: date | None = None
    until: date | None = None
    unclear: list[Unclear] = field(default_factory=list)
    rests_on_picked_person: bool = False

    def combinations(self) -> list[dict[str, Value]]:
        """The values of each part: every person with every group."""
        return [dict(zip(self.values, chosen, strict=True)) for chosen in product(*self.values.values())]


def given_words(runbook: Runbook, request: RepairRequest) -> dict[str, list[str]]:
    """Each parameter's words. Raises InvalidCallError if they do not fit the runbook."""
    requester = request.context.requester if request.context else ""
    given: dict[str, list[str]] = {}
    for name, param in runbook.params.items():
        value = requester if param.bind else request.params.get(name, [])
        texts = [each for each in ([value] if isinstance(value, str) else value) if each.strip()]
        if len(texts) > 1 and not param.many:
            raise InvalidCallError(Explanation("one_value", name=name, count=len(texts)))
        given[name] = list(dict.fromkeys(param.canonical(each) or "" for each in texts))
        if "" in given[name] or (param.is_required and not texts):
            raise InvalidCallError(Explanation("misfit", name=name))
        if param.default and not texts:
            given[name] = [requester]
    if (count := prod(max(len(each), 1) for each in given.values())) > MAX_PARTS:
        raise InvalidCallError(Explanation("too_many", count=count, most=MAX_PARTS))
    return given


class Resolver:
    def __init__(self, lookup: Lookup, picks: Picks, runbook: Runbook, request: RepairRequest) -> None:
        self._lookup, self._picks, self._runbook, self._request = lookup, picks, runbook, request
        self._given = given_words(runbook, request)
        self._found = Resolution()

    async def resolve(self, today: date) -> Resolution:
        found, context = self._found, self._request.context
        found.requester = await self._person(REQUESTER, context.requester if context else "")
        for name, texts in self._given.items():
            values = [await self._value(name, each) for each in texts]
            # Two wordings of one entry are one part.
            found.values[name] = list(dict.fromkeys(each for each in values if each)) or [""]
        found.on, found.until = self._day(self._runbook.on), self._day(self._runbook.until)
        if self._runbook.on and found.on and decisions.is_impossible_start(found.on, today):
            self._note_unclear(self._runbook.on, "date", found.on.isoformat())
        if self._runbook.until and found.until and decisions.is_impossible_end(found.until, found.on, today):
            self._note_unclear(self._runbook.until, "date", found.until.isoformat())
        return found

    async def _value(self, name: str, words: str) -> Value | None:
        match self._runbook.params[name].type:
            case "person":
                return await self._person(name, words)
            case "group":
                return await self._group(name, words)
        return words

    async def _person(self, name: str, words: str) -> Person | None:
        if picked := await self._lookup.person(self._picks.person(self._request.case, words)):
            self._found.rests_on_picked_person = True
            return picked
        answer = await self._lookup.find_person(words) if words.strip() else Unknown()
        if isinstance(answer, Found):
            return answer.entry
        self._note_unclear(name, "person", words, answer)
        return None

    async def _group(self, name: str, words: str) -> Group | None:
        level = next(iter(self._given.get(LEVEL, [])), "")
        if picked := await self._lookup.group(self._picks.group(words, level)):
            return picked
        answer = await self._lookup.find_group(words, level)
        if isinstance(answer, Found):
            return answer.entry
        self._note_unclear(name, "group", words, answer, level)
        return None

    def _day(self, name: str | None) -> date | None:
        return date.fromisoformat(self._given[name][0]) if name and self._given[name] else None

    def _note_unclear(
        self,
        name: str,
        type: Literal["person", "group", "date"],
        words: str,
        answer: Ambiguous[Person] | Ambiguous[Group] | Unknown | None = None,
        level: str = "",
    ) -> None:
        if any((each.type, folded(each.words)) == (type, folded(words)) for each in self._found.unclear):
            return
        candidates = answer.candidates[:MOST_CANDIDATES] if isinstance(answer, Ambiguous) else ()
        entries = tuple(entry_of(each) for each in candidates)
        self._found.unclear.append(
            Unclear(case=self._request.case, param=name, type=type, words=words, level=level, candidates=entries)
        )
