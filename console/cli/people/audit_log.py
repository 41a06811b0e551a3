"""Finding and printing the audit log's records."""

from contextlib import suppress
from datetime import date
from functools import partial
from itertools import islice

from pydantic import ValidationError

from console.cli.output import say
from console.operations.client import Fleet
from console.people.audit import Search, all_records, period, searcher
from console.people.people import People
from console.people.shell import shell_actor
from gateway.storage.audit.search import search
from gateway.storage.db import Database
from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.audit import AuditQuery, AuditRecord
from shared.settings import Settings, load_settings
from shared.store.connection import StoreError
from shared.toml_file import mistakes

UNCHECKED = {"desk": " (the desk says)", "desk_note": " (a note on the desk)", "unchecked": " (not checked)"}


def find(
    case: str, person: str, account: str, first: date | None, last: date | None, limit: int | None
) -> list[AuditRecord]:
    """Oldest first."""
    settings = load_settings()
    named = {"case": _number(settings, case.strip().removeprefix("#")), "person": person, "account": account}
    try:
        query = AuditQuery.model_validate(named | period(first, last, settings.timezone))
    except ValidationError as error:
        raise SetupError("--" + ": ".join(mistakes(error)[0])) from None
    return list(islice(all_records(_search(settings), query), limit))[::-1]


def show(records: list[AuditRecord]) -> None:
    for each in records:
        who = (each.person + UNCHECKED.get(each.via, "")) or "the gateway"
        about = " ".join(filter(None, (each.case, each.runbook)))
        say("  ".join(filter(None, (f"{each.at[:19]}Z", f"{each.action:8}", who, about, each.detail))))
    if not records:
        say("No record fits.")


def _search(settings: Settings) -> Search:
    """Through the gateway. On its own machine the log can also be read while it is stopped."""
    people = People(settings)
    is_here = (settings.state_dir / "gateway" / "gateway.sqlite").is_file()
    if people.gateway and is_here and not _answers(people):
        return partial(search, Database(settings.state_dir))
    return searcher(shell_actor(settings, people), people, lambda: Fleet(settings).store.audit_log)


def _answers(people: People) -> bool:
    try:
        return bool(people.gateway and people.gateway.me())
    except UnavailableError:
        return False


def _number(settings: Settings, case: str) -> str:
    """The log knows a case by its number, so an Id is looked up."""
    if not case.isdecimal():
        return case
    with suppress(FleetError, StoreError):
        if settings.redis.url:
            return Fleet(settings).row(case).number
    say(f"No case with the Id {case} was found, so that is searched for as a case's number.", "yellow", err=True)
    return case
