"""All the fleet's words for people, in each language. `phrasebook.py` lists the sets of files, and reads them.

The files in this folder are what the fleet writes on the desk. Logs, alerts and the command line stay in English.
"""

from shared.locales.phrasebook import NOTES

languages, phrases = NOTES.languages, NOTES.phrases


def translate(language: str, key: str, /, **values: object) -> str:
    """The phrase under `key`, such as "note.retry", with its named placeholders filled from `values`."""
    return phrases(language)[key].format(**values)


def known_language(code: str) -> str:
    """Returns `code`, or raises ValueError if that language has no file."""
    if code not in languages():
        raise ValueError(f"must be one of {', '.join(languages())}")
    return code
