"""Taking secrets out of text before it is stored, logged, repeated in a note or sent to a model.

A secret is known by its shape, by the command that it is given to, by the column that it stands in, or by the words
around it. Each of those has a module, and each takes time in proportion to the text's length.
"""

from shared.text.redaction import commands, mentions, shapes, tables
from shared.text.redaction.words import REDACTED

__all__ = ["REDACTED", "redact"]


def redact(text: str) -> str:
    """`text` without its passwords, tokens, keys, and card and account numbers."""
    spans = [*shapes.find(text), *commands.find(text), *tables.find(text), *mentions.find(text)]
    pieces, position = [], 0
    for start, end in sorted(spans):
        if position <= start < end:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]
