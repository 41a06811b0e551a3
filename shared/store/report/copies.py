"""The ledger as lines of JSON, for a backup. The fleet may go on writing while it is copied or merged."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import IO, Any

from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.store import records
from shared.store.report.entries import Reading
from shared.store.report.ledger import BATCH, Ledger


class Header(FrozenModel):
    """The first line."""

    readings: dict[str, Reading]


def write_copy(ledger: Ledger, output: IO[str]) -> int:
    """Returns the number of entries. The readings are taken first, so the copy has all that they say was read."""
    output.write(Header(readings=ledger.readings()).model_dump_json() + "\n")
    count = 0
    for book in ledger.books:
        for entry in book.every_entry():
            output.write(f"{book.name} {records.write(entry, exclude_defaults=True)}\n")
            count += 1
    return count


def merge_copy(ledger: Ledger, source: IO[str]) -> int:
    """Add a copy's entries to what the ledger has, and return their number. Doing it twice changes nothing more."""
    try:
        header, count = Header.model_validate_json(source.readline()), 0
        while lines := list(islice(source, BATCH)):
            _merge(ledger, lines)
            count += len(lines)
    except (ValueError, KeyError):
        raise FleetError("the backup's report was written by a newer kleefleet; upgrade this one") from None
    # The scheduler then reads what people have closed since the copy was made.
    for name, reading in header.readings.items():
        ledger.note_reading(name, reading)
    return count


def _merge(ledger: Ledger, lines: Iterable[str]) -> None:
    books, entries = {book.name: book for book in ledger.books}, defaultdict[str, list[Any]](list)
    for name, _, stored in (line.partition(" ") for line in lines):
        entries[name].append(records.parse(books[name].kind, stored))
    for name, some in entries.items():
        books[name].merge(some)
