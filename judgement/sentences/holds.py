"""The few rules for "do not touch". They back the classifier up, since missing one of these costs the most."""

import re

from judgement.sentences.languages import RULES, glossary
from shared.text.normalize import unaccented

_WRITTEN = [line for language in glossary().languages for line in language.sections.get(RULES, [])]
_FORBIDS = re.compile(rf"\b(?:{'|'.join(_WRITTEN)})\b")
_FIRST_PERSON_PAST = re.compile(r"(?<=\w)é\b")


def forbids(text: str) -> str:
    """The words in `text` that plainly say not to act, or "" if there are none."""
    # Only its accent tells "no la reinicié" (I did not) from "no la reinicie" (do not).
    plain = " ".join(unaccented(_FIRST_PERSON_PAST.sub("é_", text)).replace("’", "'").split())
    found = _FORBIDS.search(plain)
    return found[0] if found else ""
