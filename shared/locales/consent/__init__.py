"""The words of the approvers' mails and pages. They follow the reader's language, which may not be the desk's."""

import re
from collections.abc import Container
from datetime import date, datetime, timedelta, timezone

from shared.locales.phrasebook import CONSENT

LANGUAGES = tuple(CONSENT.languages())
phrases = CONSENT.phrases


def say(language: str, key: str, /, **values: object) -> str:
    """The phrase under `key`, with its named placeholders filled from `values`."""
    return phrases(language)[key].format(**values)


def detail_label(language: str, name: str) -> str:
    """What a parameter is called. One that has no phrase keeps its own name."""
    return phrases(language).get(f"detail.{name}", name)


def best_language(*wishes: str | None, among: Container[str] = LANGUAGES) -> str:
    """The language of the first wish that can be met. A wish is a tag such as `pt-BR`, or an Accept-Language list."""
    wanted = (language for wish in wishes for language in _by_preference(wish or ""))
    return next((language for language in wanted if language in among), "en")


def day_text(language: str, day: date) -> str:
    """With the month's name, since 01/02 is two different days to different readers."""
    month = say(language, "date.months").split()[day.month - 1]
    return say(language, "date.day", day=day.day, month=month, year=day.year)


def moment_text(language: str, moment: datetime) -> str:
    """With the offset, as in `16:25 (UTC-05:00)`, since the reader may be in another time zone."""
    zone = timezone(moment.utcoffset() or timedelta())
    return f"{day_text(language, moment.date())}, {moment:%H:%M} ({zone})"


def _by_preference(wish: str) -> list[str]:
    weights: dict[str, float] = {}
    for item in wish[:500].lower().split(","):
        if found := re.fullmatch(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.[0-9]*)?))?\s*", item):
            weights.setdefault(found[1], float(found[2] or 1))
    return sorted((language for language, weight in weights.items() if weight), key=lambda each: -weights[each])
