"""The old spelling of `translate`, for callers that have not moved to shared.locales yet."""

from string import Formatter

from shared.locales import phrases

Language = str


def say(language: Language, key: str, *values: object) -> str:
    names = (name for _, name, _, _ in Formatter().parse(phrases(language)[f"note.{key}"]) if name)
    return phrases(language)[f"note.{key}"].format(**dict(zip(names, values, strict=True)))
