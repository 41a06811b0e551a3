"""Reading HTTP's `Retry-After` header, for the desk and the model providers alike."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, or None if it does not say. The caller sets the bounds."""
    value = headers.get("retry-after", "").strip()
    with suppress(ValueError):
        seconds = float(value)
        return seconds if math.isfinite(seconds) and seconds >= 0 else None
    with suppress(ValueError, OverflowError):
        # A date is measured against the server's own clock, which may be far from ours.
        sent = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time()
        return parsedate_to_datetime(value).timestamp() - sent + 1
    return None
