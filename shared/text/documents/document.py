"""What every format is read into, and the limits on reading it."""

from dataclasses import dataclass

from shared.errors import FleetError

MAX_BYTES = 25_000_000
MAX_PAGES = 500
MAX_HTML_CHARS = 5_000_000
MAX_SECONDS = 30
MAX_MEMORY_BYTES = 1_000_000_000


class UnreadableError(FleetError):
    """The message gives the cause, and holds nothing of the document."""


@dataclass(frozen=True)
class Document:
    html: str
    margins: tuple[str, ...] = ()
    """The lines of its running headers and footers, which are not in `html`."""
