"""What the dates of a request are for: when it is to be done, and when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from judgement.requests.changes import Change
from judgement.requests.intents import Intent
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.dates import Calendar, Kind, When, find_dates
from judgement.requests.text.tokens import Token
from judgement.requests.text.vocabulary import VERBS, Slot, Tag

_CUES = (Tag.START, Tag.UNTIL, Tag.AFTER, Tag.DEADLINE)
_ONE_DAY = timedelta(days=1)


@dataclass
class Day:
    """A day that the text may give, leave out or leave unclear."""

    value: date | None = None
    unclear: bool = False

    @property
    def is_stated(self) -> bool:
        return self.unclear or self.value is not None

    def add(self, value: date | None) -> None:
        """Two different days, like one that cannot be read, make it unclear."""
        self.unclear = self.unclear or value is None or self.value not in (None, value)
        self.value = value


class Timing:
    """Gathers the dates of one message."""

    def __init__(self, change: Change | None, today: date | None, filed: date | None) -> None:
        self._filed = filed
        self.start, self.end = Day(), Day()
        self._takes_away, self._today = bool(change and change.takes_away), today
        self._is_temporary = self._is_put_off = False
        self._awaits_last_day = False
        """The clause before was a label such as "Último día", whose date stands after a dash or on the next line."""
        self._spans: list[When] = []

    def read(self, intent: Intent, *, in_request: bool) -> None:
        """`in_request` says that the clause is the one that asks. In another, a date may be mere background."""
        clause = intent.clause
        found = self._dates_in(clause)
        is_background = not in_request and not self._takes_away and _is_background(clause)
        for when in found:
            self._add(when, clause, found, is_background=is_background)
        self._awaits_last_day = not found and any(each.tags >= {Tag.LEAVER, Tag.AFTER} for each in clause.tokens)
        if in_request and _says_not_yet(clause):
            self.start.add(None)
        is_complaint = clause.has(Tag.PAST, Tag.FAULT, Tag.DONE) or (clause.is_question and not in_request)
        if clause.has(Tag.LATER) and not (is_background or is_complaint):
            self._is_put_off = True
        waits_for_something = clause.has(Tag.AFTER, Tag.UNTIL) and not (found or clause.has(Tag.PAST, Tag.LOCKED))
        if waits_for_something and (in_request or self._takes_away):
            self._is_put_off = self._is_put_off or self._takes_away or not clause.has(Tag.UNTIL)
            self._is_temporary = self._is_temporary or clause.has(Tag.UNTIL)
        self._is_temporary = self._is_temporary or (clause.has(Tag.TEMPORARY) and not self._takes_away)

    def read_field(self, slot: Slot, clauses: Sequence[TokenClause]) -> None:
        """A form's date. Anything in it that is no date is unclear."""
        if any(each.has(Tag.OPEN_ENDED, Tag.NOW) for each in clauses):
            return
        found = [when for each in clauses for when in self._dates_in(each) if when.kind is not Kind.CLOCK]
        self._spans += [when for when in found if when.kind is Kind.SPAN]
        days = [when.day for when in found if when.kind is Kind.DAY] if found else [None]
        is_last_day = slot is Slot.LAST_DAY or (slot is Slot.END and self._takes_away)
        for day in days:
            if is_last_day:
                self.start.add(day and day + _ONE_DAY)
            else:
                (self.end if slot is Slot.END else self.start).add(day)

    def finish(self) -> None:
        for when in self._spans:
            first = self.start.value or self._today
            self.end.add(first + when.span if first and when.span else None)
        if self._is_put_off and not self.start.is_stated:
            self.start.add(None)
        if self._is_temporary and not self.end.is_stated:
            self.end.add(None)
        earliest = self.start.value or self._today
        if self.end.value and earliest and self.end.value < earliest:
            self.end.add(None)

    def _dates_in(self, clause: TokenClause) -> list[When]:
        named = {token for each in clause.groups for token in each.tokens}
        tokens = [each for each in clause.tokens if each not in named]
        return list(find_dates(tokens, Calendar(self._today, clause.language, clause.has(Tag.PAST), self._filed)))

    def _add(self, when: When, clause: TokenClause, found: Sequence[When], *, is_background: bool) -> None:
        before = _since_last_date(clause, when, found)
        cue = next((each for each in reversed(before) if each.has(*_CUES)), None)
        is_a_deadline = cue is not None and cue.has(Tag.DEADLINE) and not self._takes_away
        is_over = when.day is not None and self._today is not None and when.day < self._today
        may_be_the_start = not is_background or (cue is not None and cue.has(Tag.START))
        if when.kind is Kind.PAST or is_a_deadline:
            return
        if when.kind is Kind.SPAN:
            self._spans += [] if is_background else [when]
        elif when.kind is Kind.CLOCK:
            self._is_put_off = self._is_put_off or (self._takes_away and len(found) == 1)
        elif any(each.has(Tag.LASTING) or each.plain == "por" for each in before[-2:]) and not self._takes_away:
            self.start.add(when.day)
            self.end.add(when.day)
        elif self._is_end(cue, before, is_second=when is not found[0]):
            self.end.add(when.day)
        elif may_be_the_start and (not is_over or clause.has(Tag.LEAVER)):
            self.start.add(when.day and when.day + _ONE_DAY * self._starts_next_day(clause, cue, found))

    def _is_end(self, cue: Token | None, before: Sequence[Token], *, is_second: bool) -> bool:
        if self._takes_away:
            return False
        if cue and cue.has(Tag.UNTIL):
            return not any(each.has(Tag.NOT) for each in before)
        return is_second and bool(before) and before[0].has(Tag.TO)

    def _starts_next_day(self, clause: TokenClause, cue: Token | None, found: Sequence[When]) -> bool:
        """Somebody whose last day is Friday, or who works until six, keeps the account through that day."""
        if not self._takes_away:
            return bool(cue and cue.has(Tag.AFTER))
        if self._awaits_last_day and not clause.has(*VERBS, Tag.START):
            return True
        return clause.has(Tag.AFTER, Tag.UNTIL, Tag.MONTH_END) or any(each.kind is Kind.CLOCK for each in found)


def _says_not_yet(clause: TokenClause) -> bool:
    """As in "todavía no le creen el usuario", which no date in another sentence overrules."""
    delays = [each for each in clause.tokens if each.has(Tag.LATER)]
    is_denial = any(word in ("no", "not", "nao") for each in delays for word in each.plain.split())
    return is_denial and clause.has(*VERBS) and not clause.has(Tag.DONE, Tag.WANT, Tag.ME)


def _is_background(clause: TokenClause) -> bool:
    """As in "mañana tengo auditoría", which says why and not when."""
    if clause.has(Tag.JOINER):
        return False
    return clause.tokens[0].has(Tag.BECAUSE) or clause.has(Tag.I, Tag.PURPOSE, Tag.FAULT, Tag.APPROVAL, Tag.DONE)


def _since_last_date(clause: TokenClause, when: When, found: Sequence[When]) -> list[Token]:
    position = found.index(when)
    start = clause.tokens.index(found[position - 1].tokens[-1]) + 1 if position else 0
    return clause.tokens[start : clause.tokens.index(when.tokens[0])]
