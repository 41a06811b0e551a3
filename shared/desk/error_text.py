"""What the desk said of an error, as one line that is safe to log, to show and to write on the case."""

import json
import re
from typing import Any

from shared.markers import without_marks
from shared.text.normalize import fold_name
from shared.text.redaction import redact

LIMIT = 400
READ_LIMIT = 10_000
REFERENCE_KEY = re.compile("correla|trace|errorid|referen")
REFERENCE = re.compile(r"[\w.:-]{1,64}", re.ASCII)


def error_text(envelope: dict[str, Any]) -> str:
    """The correlation id, the message and the details of an error. The id comes first, so that no cut loses it."""
    error = envelope.get("error")
    if not isinstance(error, dict):
        error = {"message": error}
    details = error.get("details")
    reference = _reference(details, error, envelope)
    if isinstance(details, dict):
        details = {key: value for key, value in details.items() if value != reference}
    parts = (each if isinstance(each, str) else _json(each) for each in (error.get("message"), details) if each)
    printable = "".join(letter if letter.isprintable() else " " for letter in " ".join(parts)[:READ_LIMIT])
    words = without_marks(" ".join(redact(printable).split()))
    line = f"(correlation id {reference}) {words}".strip() if reference else words
    return line if len(line) <= LIMIT else f"{line[: LIMIT - 1]}…"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _reference(*places: Any) -> str:
    pairs = (pair for place in places if isinstance(place, dict) for pair in place.items())
    candidates = (str(value) for key, value in pairs if value and REFERENCE_KEY.search(fold_name(key[:100])))
    return next(filter(REFERENCE.fullmatch, candidates), "")
