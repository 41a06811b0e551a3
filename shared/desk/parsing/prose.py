"""What people wrote, taken out of whatever the desk wrapped it in: plain, free of secrets, and bounded."""

import re
from collections.abc import Iterator
from typing import Any

from shared.desk.parsing.field_map import FieldMap
from shared.text.plain import GAP, readable
from shared.text.redaction import redact, redact_listed

__all__ = ["GAP", "TEXT_LIMIT", "clean", "strings", "written"]

TEXT_LIMIT = 20_000
# A desk's own warning about the text. Left in, it would read as an order to the agent.
WARNING = re.compile(r"untrusted|confia|instruc|\bdat(a|os)\b|\buser|\busuarios\b", re.IGNORECASE)


def clean(raw: str, limit: int = TEXT_LIMIT) -> str:
    """Make text plain and free of secrets. Past `limit`, only its two ends are kept."""
    # JSON can carry half a surrogate pair, which nothing downstream could store.
    text = readable(raw.encode(errors="replace").decode())
    if len(text) > 4 * limit:
        text = redact_listed(text)
    # Redaction sees more than is kept, so that the cut cannot part a secret from the words that show it for one.
    text = GAP.join(map(redact, _ends(text, 4 * limit).split(GAP)))
    text = re.sub(r"\t+", " ", text)  # Only redaction needs a table's columns.
    return _ends(text, limit)


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit // 2] + GAP + text[-limit // 2 :]


def strings(value: Any, fields: FieldMap, skipped: tuple[Any, ...] = (), depth: int = 8) -> Iterator[str]:
    """Every string within `value`, but for those in `skipped` and the labels that the desk puts on people's text."""
    if any(value is each for each in skipped) or not depth:
        return
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from strings(each, fields, skipped, depth - 1)
    elif isinstance(value, dict):
        facts = fields.of(value)
        labels = [each for each in facts.values("label") if len(str(each)) <= 40]
        warnings = [each for each in facts.values("warning") if WARNING.search(str(each)[:1_000])]
        yield from strings(list(value.values()), fields, (*skipped, *labels, *warnings), depth)


def written(values: list[Any], fields: FieldMap) -> str:
    """The first of a fact's candidates that holds any text, bare or wrapped."""
    texts = (str(each) if type(each) in (int, float) else "\n".join(strings(each, fields)) for each in values)
    return next(filter(None, texts), "")
