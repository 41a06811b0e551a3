"""A signed journal for each thing that a person does through a link, or an operator does in their place."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from gateway.storage.journal import Journal, JournalFolder

CONSENT_ID = str(uuid5(NAMESPACE_URL, "kleefleet:consent"))
"""The names of these journals start with it."""


@contextmanager
def journalled(journals: JournalFolder, case: str, event: str, **facts: Any) -> Iterator[Journal]:
    """Records the event, and then runs the block as one transaction. Nothing may be awaited inside.

    So nothing takes effect that is not in a journal, and a journal with no end may not have taken effect.
    """
    journal = Journal(journals, CONSENT_ID)
    journal.write("Started", kind="consent", case=case)
    journal.write(event, **facts)
    with journals.db.transaction():
        yield journal
    journal.write("Terminated", reason="Completed")
