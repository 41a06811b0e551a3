"""What the dates of a request are for: when it is to be done, and when it ends."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from judgement.requests.changes import Change
from judgement.requests.intents import Intent
from judgement.requests.roles import Role
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.dates import Calendar, Kind, When, find_dates
from judgement.requests.text.tokens import Token
from judgement.requests.text.vocabulary import VERBS, Slot, Tag

_CUES = (Tag.START, Tag.UNTIL, Tag.AFTER, Tag.DEADLINE)
_NEWS = 0.3
"""The odds at which a clause tells of the joiner or the leaver, so that its dates are the request's."""
_TALK = (Tag.I, Tag.ME, Tag.PURPOSE, Tag.FAULT, Tag.APPROVAL, Tag.DONE, Tag.BECAUSE)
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
        self._is_of_a_login = change in (Change.UNLOCK, Change.RESET)
        self._is_of_a_joiner = change is Change.CREATE
        self._is_temporary = self._is_put_off = False
        self._awaits_last_day = False
        """The clause before was a label such as "Último día", whose date stands after a dash or on the next line."""
        self._spans: list[When] = []

    def read(self, intent: Intent, *, in_request: bool) -> None:
        """`in_request` says that the clause is the one that asks. In another, a date may be mere background."""
        clause = intent.clause
        if self._is_of_a_login:
            self._read_for_a_login(intent, in_request=in_request)
            return
        found = self._dates_in(clause)
        is_news = intent.chance(Role.LEAVES if self._takes_away else Role.JOINS) >= _NEWS
        is_news = is_news or (self._is_of_a_joiner and clause.has(Tag.JOINS) and not clause.has(*_TALK))
        is_background = not (in_request or is_news or _only_says_when(clause, found))
        earlier, self.start = self.start, Day()
        for when in found:
            self._add(when, clause, found, is_background=is_background)
        self.start = self._with_earlier(earlier, in_request=in_request and intent.is_a_wish)
        self._awaits_last_day = not found and any(each.tags >= {Tag.LEAVER, Tag.AFTER} for each in clause.tokens)
        if is_background:
            return
        if in_request and _says_not_yet(clause):
            self.start.add(None)
        is_complaint = clause.has(Tag.PAST, Tag.FAULT, Tag.DONE) or (clause.is_question and not in_request)
        if _puts_off(clause) and not is_complaint and (self._takes_away or not is_news or in_request):
            self._is_put_off = True
        waits_for_something = clause.has(Tag.AFTER, Tag.UNTIL) and not (found or clause.has(Tag.PAST, Tag.LOCKED))
        if waits_for_something and (in_request or self._takes_away):
            self._is_put_off = self._is_put_off or self._takes_away or not clause.has(Tag.UNTIL)
            self._is_temporary = self._is_temporary or clause.has(Tag.UNTIL)
        if clause.has(Tag.TEMPORARY) and not self._takes_away:
            self._is_temporary = True

    def _with_earlier(self, earlier: Day, *, in_request: bool) -> Day:
        """ "Se va el domingo, desactívenlo el lunes" is no contradiction: the request's own, later day stands."""
        said = self.start
        if not said.is_stated:
            return earlier
        if in_request and not said.unclear and said.value and said.value >= (earlier.value or said.value):
            return said
        earlier.add(None if said.unclear else said.value)
        return earlier

    def _read_for_a_login(self, intent: Intent, *, in_request: bool) -> None:
        """Whoever is shut out tells how it came about and why it is urgent. Only a day beside the verb is its day."""
        tokens = intent.clause.tokens
        verbs = [at for at, each in enumerate(tokens) if each.has(Tag.UNLOCK, Tag.RESET) and not each.has(Tag.DONE)]
        if in_request and verbs:
            wish = list(itertools.takewhile(lambda each: each.plain not in (",", "que"), tokens[verbs[0] :]))
        else:
            wish = (
                tokens
                if intent.clause.has(Tag.NOT) and _only_says_when(intent.clause, self._dates_in(intent.clause))
                else []
            )
        found = list(find_dates(wish, Calendar(self._today, intent.clause.language, self._filed)))
        for when in found:
            self._add(when, intent.clause, found, is_background=False)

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
        return list(find_dates(tokens, Calendar(self._today, clause.language, self._filed)))

    def _add(self, when: When, clause: TokenClause, found: Sequence[When], *, is_background: bool) -> None:
        before = _since_last_date(clause, when, found)
        cue = next((each for each in reversed(before) if each.has(*_CUES)), None)
        is_a_deadline = cue is not None and cue.has(Tag.DEADLINE) and not self._takes_away
        is_over = when.day is not None and self._today is not None and when.day < self._today
        # "Desde el lunes llevo los pagos" is as likely past as future, and "para la reunión del lunes" says why.
        says_from = cue is not None and cue.has(Tag.START) and not cue.has(Tag.SINCE) and when.day is not None
        says_why = cue is None and any(each.has(Tag.PURPOSE) for each in before[-3:])
        may_be_the_start = says_from or not (is_background or says_why) or (self._takes_away and when.day is not None)
        if when.kind is Kind.PAST or is_a_deadline:
            return
        if when.kind is Kind.SPAN:
            self._spans += [] if is_background else [when]
        elif when.kind is Kind.CLOCK:
            self._is_put_off = self._is_put_off or (self._takes_away and len(found) == 1 and not is_background)
        elif any(each.has(Tag.LASTING) or each.plain == "por" for each in before[-2:]) and not self._takes_away:
            self.start.add(when.day)
            self.end.add(when.day)
        elif self._is_end(cue, before, is_second=when is not found[0]):
            # "Hasta hoy me lo pasaban por correo" looks back, and "venir hasta Pilar un domingo" is about a place.
            is_idle = when.day in (None, self._today) or (
                bool(before) and any(each.is_unlisted for each in before[-2:])
            )
            if not (is_background and is_idle):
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


def _puts_off(clause: TokenClause) -> bool:
    """The "cuando" of "de cuando hizo la suplencia" looks back."""
    looks_back = any(
        one.has(Tag.OF, Tag.SINCE) and other.has(Tag.LATER) for one, other in itertools.pairwise(clause.tokens)
    )
    is_only_not_yet = all(_is_a_denial(each) for each in clause.tokens if each.has(Tag.LATER))
    return not looks_back and not is_only_not_yet


def _is_a_denial(token: Token) -> bool:
    return any(word in ("no", "not", "nao") for word in token.plain.split())


def _says_not_yet(clause: TokenClause) -> bool:
    """As in "todavía no le creen el usuario", which no date in another sentence overrules."""
    is_denial = any(_is_a_denial(each) for each in clause.tokens if each.has(Tag.LATER))
    return is_denial and clause.has(*VERBS) and not clause.has(Tag.DONE, Tag.WANT, Tag.ME)


def _only_says_when(clause: TokenClause, found: Sequence[When]) -> bool:
    """As "sería a partir del lunes" does, and unlike "mañana tengo auditoría", which says why."""
    dates = {token for when in found for token in when.tokens}
    unlisted = [each for each in clause.tokens if each.is_unlisted and each not in dates]
    opens_with_the_time = clause.tokens[0].has(*_CUES, Tag.LATER) and not clause.tokens[0].has(Tag.SINCE)
    return not clause.has(*_TALK) and len(unlisted) <= (3 if opens_with_the_time else 1)


def _since_last_date(clause: TokenClause, when: When, found: Sequence[When]) -> list[Token]:
    position = found.index(when)
    start = clause.tokens.index(found[position - 1].tokens[-1]) + 1 if position else 0
    return clause.tokens[start : clause.tokens.index(when.tokens[0])]
