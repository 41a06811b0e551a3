"""Taking secrets out of text before it is stored, logged, repeated in a note or sent to a model.

A secret is known by its shape, by the command that it is given to, by the column that it stands in, or by the words
around it. Each of those has a module, and each takes time in proportion to the text's length.
"""

import re

from shared.text.redaction import commands, mentions, shapes, sql, tables
from shared.text.redaction.words import REDACTED, Span

__all__ = ["REDACTED", "REDACTED_WORDS", "redact", "redact_listed"]

REDACTED_WORDS = f"{REDACTED} {REDACTED}"
"""Stands for several words. Where such a secret ends is a guess, so a part of the message may have gone with it."""
_SEVERAL_WORDS = re.compile(r"\w\s+[a-záéíóúñ]")


def redact(text: str) -> str:
    """`text` without its passwords, tokens, keys, and card and account numbers."""
    return _without(text, [span for each in (shapes, commands, tables, sql, mentions) for span in each.find(text)])


def redact_listed(text: str) -> str:
    """`text` without the secrets that only a line any distance above shows for what they are.

    It is the quick part of `redact`, for a long text that is about to be cut and might lose that line.
    """
    return _without(text, [*tables.find(text), *sql.find(text), *shapes.find_blocks(text)])


def _without(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if position <= start < end:
            pieces += [text[position:start], _marker(text, start, end)]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _marker(text: str, start: int, end: int) -> str:
    is_quoted = text.startswith(("'", '"', "”", "»", "`"), end)
    return REDACTED_WORDS if _SEVERAL_WORDS.search(text, start, end) and not is_quoted else REDACTED
