"""The console's words, in the reader's language and the team's time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from functools import cache

from shared.locales.messages import translate
from shared.locales.phrasebook import CONSOLE, NOTES, PACK_TOOLS

phrases = CONSOLE.phrases
LANGUAGES = {code: phrases(code)["frame.own_language"] for code in CONSOLE.languages()}
WORDED_BY_PEOPLE = ("ask", "pause", "deny", "decline", "forget")
"""The actions whose detail holds a reason or a name that somebody typed."""
FINAL_CAUSE = re.compile(r"\((.+)\)\.$")
CITED = re.compile(r"^offer \S+; decline|(?<=; )approval \S+$")
"""The fleet's own words around a person's."""


@cache
def _keys_by_note() -> dict[str, str]:
    return {text: key for language in NOTES.languages() for key, text in NOTES.phrases(language).items()}


@dataclass(frozen=True)
class Words:
    language: str = "en"
    zone: tzinfo | None = UTC
    """None for the machine's own."""

    def __call__(self, key: str, /, **values: object) -> str:
        """The phrase under `key`, with its placeholders filled. `count` chooses between `key.one` and `key.other`."""
        known = phrases(self.language)
        if key not in known and "count" in values:
            key += ".one" if values["count"] == 1 else ".other"
        shown = {name: self.number(value) if isinstance(value, int) else value for name, value in values.items()}
        return known[key].format(**shown)

    def has(self, key: str) -> bool:
        return key in phrases(self.language)

    def reason(self, recorded: str | Exception) -> str:
        """What the fleet recorded or raised in English, in this language if it has it."""
        return translate(str(recorded), self.language)

    def note(self, written: str) -> str:
        """A sentence that the fleet wrote in the desk's language, such as why it handed a case over."""
        cause = FINAL_CAUSE.search(written)
        keys = _keys_by_note()
        key = keys.get(written) or keys.get(FINAL_CAUSE.sub("({cause}).", written), "")
        if not (phrase := NOTES.phrases(self.language).get(key)):
            return written
        return phrase.replace("{cause}", self.reason(cause[1])) if cause else phrase

    def percent(self, share: float, decimals: int = 0) -> str:
        return self("number.percent", number=self.number(100 * share, decimals))

    def description(self, written: str) -> str:
        """A tool's description. Only a pack's own is translated, since any other is in its author's words."""
        return PACK_TOOLS.phrases(self.language).get(written, written)

    def detail(self, action: str, recorded: str) -> str:
        """An action's detail. A person's own words, such as a pause's reason, are never reworded."""
        if action == "reconcile":
            ruling, colon, rationale = recorded.partition(":")
            return f"{self.reason(ruling)}{colon}{rationale}"
        if action in WORDED_BY_PEOPLE:
            return CITED.sub(lambda cited: self.reason(cited[0]), recorded)
        return self.reason(recorded)

    def table(self, name: str) -> dict[str, str]:
        """Every phrase of one table, by the rest of its key."""
        known, prefix = phrases(self.language), f"{name}."
        return {key.removeprefix(prefix): phrase for key, phrase in known.items() if key.startswith(prefix)}

    def number(self, value: float, decimals: int = 0) -> str:
        marks = str.maketrans({",": self("number.thousands"), ".": self("number.decimal")})
        return f"{value:,.{decimals}f}".translate(marks)

    def span(self, seconds: float) -> str:
        """A duration in the largest unit of which it has at least two."""
        for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
            if seconds >= 2 * size:
                return f"{seconds / size:.0f} {unit}"
        return f"{max(seconds, 0):.0f} s"

    def ago(self, seconds: float) -> str:
        return self("time.ago", span=self.span(seconds))

    def local(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, UTC).astimezone(self.zone)

    def moment(self, at: float, form: str = "full") -> str:
        """A time in one of the forms of the `time` table. Months are named, since 01/02 is two different days."""
        local = self.local(at)
        return local.strftime(self(f"time.{form}", day=local.day, month=self._month(local)))

    def day(self, iso: str, form: str = "date") -> str:
        """A day that is given as 2027-01-31."""
        day = date.fromisoformat(iso)
        return self(f"time.{form}", day=day.day, month=self._month(day), year=str(day.year))

    def zone_name(self, at: float) -> str:
        return str(self.zone or self.local(at).tzname()).replace("_", " ")

    def _month(self, day: date) -> str:
        return self("time.months").split()[day.month - 1]


ENGLISH = Words()
"""For the command line and the JSON API."""
