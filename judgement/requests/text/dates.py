"""The first and the last day of a request. A day that is not certain is unclear, and never "now"."""

import itertools
import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from enum import Enum, auto
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import LANGUAGES, Language, Tag

RECENT = timedelta(days=60)
"""A day and month that came this shortly before the case may mean the past, or be a slip."""
_CLOCK = re.compile(r".*(:|[ap]m|h|hs|hrs|horas)$|\d\d?:\d\d")
_UNITS = {Tag.DAY: relativedelta(days=1), Tag.WEEK: relativedelta(weeks=1), Tag.MONTH: relativedelta(months=1)}
_NEAR = {Tag.TODAY: 0, Tag.TOMORROW: 1, Tag.OVERMORROW: 2, Tag.YESTERDAY: -1}


class Kind(Enum):
    DAY = auto()
    PAST = auto()
    """Some day that has already come."""
    SPAN = auto()
    """A length of time, as in "durante dos semanas"."""
    CLOCK = auto()


class When(NamedTuple):
    tokens: Sequence[Token]
    day: date | None = None
    """None if it cannot be told for certain."""
    kind: Kind = Kind.DAY
    span: relativedelta | None = None


class Calendar(NamedTuple):
    """What a date's words are read against."""

    today: date | None
    """The day on which they were written, if that is known."""
    language: Language
    filed: date | None = None
    """The day of the case, which gives a day and a month their year where `today` is not known."""
    is_past: bool = False
    """The words around the date tell of the past."""


def find_dates(tokens: Sequence[Token], calendar: Calendar) -> Iterator[When]:
    readers = (_in_figures, _with_month, _counted, _by_weekday, _by_word, _day_alone, _month_alone)
    past, at = _told_as_past(tokens, calendar.language), 0
    while at < len(tokens):
        here = calendar._replace(is_past=True) if tokens[at] in past else calendar
        found = next(filter(None, (read(tokens, at, here) for read in readers)), None)
        if found:
            yield found
        at = tokens.index(found.tokens[-1], at) + 1 if found else at + 1


def _told_as_past(tokens: Sequence[Token], language: Language) -> set[Token]:
    """In "renunció y se va el viernes" each verb has its own tense, so Friday is still to come."""
    past: set[Token] = set()
    for _, group in itertools.groupby(tokens, key=lambda each: each.has(Tag.AND) or each.plain in (",", "que")):
        stretch = list(group)
        verbs = [each for each in stretch if each.has(Tag.PAST) or language.is_past_tense(each.text)]
        looks_ahead = any(each.has(Tag.NEXT, Tag.AFTER, Tag.JOINS, Tag.WANT) and each not in verbs for each in stretch)
        is_only_a_last_day = all(each.has(Tag.LEAVER) for each in stretch if each.has(Tag.AFTER))
        if verbs and (not looks_ahead or (is_only_a_last_day and any(each.has(Tag.LINK) for each in verbs))):
            past.update(stretch)
    return past


def _in_figures(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    token = tokens[at]
    if token.shape is not TokenShape.FIGURES:
        return None
    if _CLOCK.match(token.plain):
        return When([token], kind=Kind.CLOCK)
    first, second, *rest = map(int, re.findall(r"\d+", token.plain))
    if first > 31 and rest:
        return When([token], _valid(first, second, rest[0]))
    year = rest[0] + 2000 * (rest[0] < 100) if rest else None
    if second > 12:
        return When([token], _dated(second, first, year, calendar))
    is_certain = calendar.language.day_first or first > 12 or first == second
    return When([token], _dated(first, second, year, calendar) if is_certain else None)


def _with_month(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    """As in "31 de enero de 2027", "the 3rd of May" and "Jan 9, 2027"."""
    ahead = [each for each in tokens[at : at + 6] if each is tokens[at] or not (each.has(Tag.OF) or each.text == ",")]
    if len(ahead) < 2:
        return None
    for day_token, month_token in (ahead[:2], ahead[1::-1]):
        day, month = _number(day_token, calendar.language, words=day_token is ahead[0]), _month(month_token)
        if day and month and day <= 31:
            has_year = len(ahead) > 2 and bool(re.fullmatch(r"(19|20)\d\d", ahead[2].text))
            year = int(ahead[2].text) if has_year else None
            last = tokens.index(ahead[2 if has_year else 1], at)
            return When(tokens[at : last + 1], _dated(day, month, year, calendar))
    return None


def _counted(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    """As in "en dos semanas", "por 30 días" and "hace un mes"."""
    count = _number(tokens[at], calendar.language, words=True)
    unit = next((each for tag, each in _UNITS.items() if at + 1 < len(tokens) and tokens[at + 1].has(tag)), None)
    if not (count and unit and count < 1000):
        return None
    found, previous = tokens[at : at + 2], tokens[max(0, at - 1)]
    if calendar.is_past:
        return When(found, kind=Kind.PAST)
    if previous.has(Tag.IN, Tag.WITHIN):
        return When(found, calendar.today + unit * count if calendar.today else None)
    if previous.has(Tag.FOR, Tag.WITH, Tag.LASTING):
        return When(found, kind=Kind.SPAN, span=unit * count)
    return When(found) if previous.has(Tag.OF, Tag.AFTER, Tag.UNTIL, Tag.START) else None


def _by_weekday(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    weekday = calendar.language.weekdays.get(tokens[at].plain)
    if weekday is None or _begins_a_name(tokens, at):
        return None
    after = at + 1 + (at + 1 < len(tokens) and tokens[at + 1].text == ",")
    if after < len(tokens) and (dated := _with_month(tokens, after, calendar) or _numbered(tokens, after, calendar)):
        agrees = dated.day is not None and dated.day.weekday() == weekday
        return When([tokens[at], *dated.tokens], dated.day if agrees else None)
    if calendar.is_past:
        return When([tokens[at]], kind=Kind.PAST)
    if calendar.today is None:
        return When([tokens[at]])
    ahead = (weekday - calendar.today.weekday()) % 7
    around = tokens[max(0, at - 1) : at + 5]
    in_this_week = weekday >= calendar.today.weekday()
    if any(each.has(Tag.WEEK) for each in around) and any(each.has(Tag.NEXT) for each in around):
        last = max(tokens.index(each) for each in around if each.has(Tag.WEEK, Tag.NEXT))
        return When(tokens[at : max(at, last) + 1], calendar.today + timedelta(days=ahead + 7 * in_this_week))
    # Said on a Friday, "el viernes" is either of two days. So is "el próximo viernes" on a Monday.
    if ahead == 0 or (in_this_week and any(each.has(Tag.NEXT) for each in around[:3])):
        return When([tokens[at]])
    return When([tokens[at]], calendar.today + timedelta(days=ahead))


def _begins_a_name(tokens: Sequence[Token], at: int) -> bool:
    """As in "dar de baja a Domingo Pérez". A day would have its article: "el domingo"."""
    pair = tokens[at : at + 2]
    is_full_name = len(pair) == 2 and all(each.is_unlisted and each.text.istitle() for each in pair)
    if not is_full_name or _month(pair[1]) or pair[0].plain.endswith("day"):
        return False
    return at == 0 or tokens[at - 1].has(Tag.TO, Tag.FOR, Tag.OF)


def _numbered(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    if tokens[at].shape is TokenShape.FIGURES and not _CLOCK.match(tokens[at].plain):
        return _in_figures(tokens, at, calendar)
    day = _number(tokens[at], calendar.language)
    return When([tokens[at]], _next_day_of_month(day, calendar.today)) if day and day <= 31 else None


def _by_word(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    token, today = tokens[at], calendar.today
    is_simply_today = token.has(Tag.TODAY) and not any(each.has(Tag.AFTER, Tag.UNTIL, Tag.LASTING) for each in tokens)
    if today is None and (token.has(Tag.YESTERDAY) or is_simply_today):
        return When([token], kind=Kind.PAST)
    for tag, days in _NEAR.items():
        if token.has(tag):
            return When([token], today + timedelta(days=days) if today else None)
    if token.has(Tag.MONTH_END):
        is_another_month = any(each.has(Tag.NEXT) for each in tokens[at : at + 2])
        return When([token], today + relativedelta(day=31) if today and not is_another_month else None)
    if token.has(Tag.WEEK, Tag.MONTH) and any(each.has(Tag.NEXT) for each in tokens[max(0, at - 1) : at + 2]):
        return When([token])
    return None


def _day_alone(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    """As in "hasta el 30" and "on the 15th"."""
    if not at or tokens[at].shape is not TokenShape.NUMBER or not tokens[at - 1].has(Tag.DET, Tag.DAY, Tag.TO, Tag.OF):
        return None
    if at > 1 and tokens[at - 1].has(Tag.TO) and tokens[at - 2].has(Tag.ADD, Tag.GIVE, Tag.UNLOCK, Tag.ACCESS):
        return None  # "Agreguen a 25 al grupo" gives a person's number.
    is_clock = tokens[at - 1].plain in ("las", "as")
    if is_clock:
        return When([tokens[at]], kind=Kind.CLOCK)
    following = tokens[at + 1 : at + 4]
    if following and (following[0].is_unlisted or following[0].has(Tag.RESOURCE, Tag.LICENCE, Tag.ROLE, Tag.ACCOUNT)):
        return None
    found = _numbered(tokens, at, calendar)
    if found and calendar.is_past:
        return When(found.tokens, kind=Kind.PAST)
    # In "del 10 al 20 de marzo" the month comes with the second day.
    closing = _with_month(tokens, at + 2, calendar) if following and following[0].has(Tag.TO, Tag.UNTIL) else None
    if found and closing and closing.day:
        first = _valid(closing.day.year, closing.day.month, _number(tokens[at], calendar.language) or 0)
        return When(found.tokens, first if first and first <= closing.day else None)
    return When(found.tokens) if found and any(each.has(Tag.NEXT) for each in following) else found


def _month_alone(tokens: Sequence[Token], at: int, calendar: Calendar) -> When | None:
    """As in "a partir de marzo". Julio, Abril and May are names too, so a word of time must come first."""
    if not at or not _month(tokens[at]):
        return None
    cues = tokens[max(0, at - 2) : at]
    is_timed = cues[-1].has(Tag.IN) or any(each.has(Tag.START, Tag.UNTIL, Tag.AFTER, Tag.NEXT) for each in cues)
    is_plain = tokens[at].text.islower() and cues[-1].has(Tag.FOR, Tag.OF)
    if not (is_timed or is_plain or cues[-1].has(Tag.LATER)):
        return None
    return When([tokens[at]], kind=Kind.PAST if calendar.is_past else Kind.DAY)


def _number(token: Token, language: Language, *, words: bool = False) -> int | None:
    if token.shape is TokenShape.NUMBER:
        return int(re.sub(r"\D", "", token.text)[:9])
    return language.numbers.get(token.plain) if words else None


def _month(token: Token) -> int | None:
    return next((each.months[token.plain] for each in LANGUAGES if token.plain in each.months), None)


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if 1990 < year < 2200 else None
    except ValueError:
        return None


def _dated(day: int, month: int, year: int | None, calendar: Calendar) -> date | None:
    """With no year, the next such day, unless one has only just gone by."""
    today = calendar.today or calendar.filed
    if year is not None:
        return _valid(year, month, day)
    if today is None:
        return None
    days = [each for year in range(today.year - 1, today.year + 2) if (each := _valid(year, month, day))]
    if recent := [each for each in days if today - RECENT <= each < today]:
        return recent[0] if calendar.is_past else None
    return next((each for each in days if each >= today), None)


def _next_day_of_month(day: int, today: date | None) -> date | None:
    if today is None:
        return None
    month = today if day >= today.day else today + relativedelta(months=1)
    return _valid(month.year, month.month, day)
