"""The gateway and its records."""

import json
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from console.cli.output import Json, print_json
from shared.errors import SetupError

if TYPE_CHECKING:
    from gateway.storage.journal import JournalFolder
    from gateway.storage.reconciliation import Review
    from shared.gateway.client import Gateway
    from shared.gateway.people import Person
    from shared.gateway.schemas import Approval, Unresolved

app = typer.Typer()
invocation = typer.Typer(
    help="Look into the gateway's runs, and rule on those of unknown outcome.", no_args_is_help=True
)
audit = typer.Typer(help="Search and check the gateway's signed records.", no_args_is_help=True)
approval = typer.Typer(help="Decide by id on what agents ask to run.", no_args_is_help=True)
app.add_typer(invocation, name="invocation")
app.add_typer(audit, name="audit")
app.add_typer(approval, name="approval")

DAY = "%Y-%m-%d"
Key = Annotated[str, typer.Argument(metavar="ID", help="The invocation's Idempotency-Key.")]
ApprovalId = Annotated[str, typer.Argument(metavar="ID", help="From `kleefleet approval list`.")]


class ReconciledOutcome(StrEnum):
    completed = "completed"
    failed = "failed"
    no_effects = "no_effects"


@app.command()
def gateway() -> None:
    """Run the gateway: repairs for the fleet, and webhooks for other systems."""
    from gateway.main import serve
    from shared.settings import load_settings

    serve(load_settings())


@app.command()
def trust(runbook: Annotated[str, typer.Argument(help="The runbook's name.")]) -> None:
    """Let a runbook that lost its trust repair without approval again."""
    _client().trust(runbook)
    print(f"{runbook} is trusted again, and its count of failures and reopened cases starts anew.")


@approval.command("list")
def list_approvals(as_json: Json = False) -> None:
    """Show what waits for approval, and exactly what would run."""
    pending = [each for each in _client().approvals() if each.status == "pending"]
    lines = [
        f"{each.id}  {_asker(each)}, until {_when(each.expires)}\n{_steps(each.steps)}".rstrip() for each in pending
    ]
    _report([each.model_dump() for each in pending], lines or ["Nothing waits for approval."], as_json)


@approval.command()
def grant(id: ApprovalId) -> None:
    """Approve one request, once."""
    client = _client()
    asked = next((each for each in client.approvals() if each.id == id), None)
    if asked and asked.case:
        raise SetupError(f"that one is for a case: `kleefleet approve {asked.case}` also has the case finished")
    client.approve(id)
    print(f"Approved {id}" + (f", for {_asker(asked)}:\n{_steps(asked.steps)}" if asked else "."))


@approval.command()
def deny(id: ApprovalId) -> None:
    """Refuse one request."""
    _client().deny(id)
    print(f"Denied {id}.")


@invocation.command("list")
def list_unresolved(as_json: Json = False) -> None:
    """Show the runs whose effects nobody knows."""
    found = _client().unresolved()
    lines = [
        f"{each.invocation}  {_asker(each)}, {_when(each.started)}\n{_steps(each.steps)}".rstrip() for each in found
    ]
    _report([each.model_dump() for each in found], lines or ["No run is unresolved."], as_json)


@invocation.command()
def inspect(key: Key, as_json: Json = False) -> None:
    """Show a run's state and journal. Exits 0 if it is settled, 2 if unresolved, 1 if still going on."""
    from gateway.storage.reconciliation import Reconciler

    found = Reconciler(_archive()).inspect(key)
    lines = [f"{found['kind']} {found['name']}: {found['status']}", f"snapshot {found['snapshot_hash']}"]
    if found["recovery"]:
        lines += [f"journal {found['snapshot']['audit']['path']}", *_journal_lines(found["recovery"])]
    if found["resolution"]:
        lines.append("ruled {outcome}: {rationale}".format(**found["resolution"]["payload"]["review"]))
    if found["status"] == "unresolved":
        lines.append(
            "Find out what happened and that nothing still runs, then:\n"
            f"  kleefleet invocation reconcile {key} --outcome completed|failed|no_effects --rationale '...'"
        )
    _report(found, lines, as_json)
    raise typer.Exit({"unresolved": 2, "in_progress": 1}.get(found["status"], 0))


@invocation.command()
def reconcile(
    key: Key,
    outcome: Annotated[ReconciledOutcome | None, typer.Option(help="What you found that the run did.")] = None,
    rationale: Annotated[str, typer.Option(help="How you know, and that nothing of it still runs.")] = "",
    review: Annotated[Path | None, typer.Option(help="A JSON review with evidence, in place of those two.")] = None,
) -> None:
    """Rule on an unresolved run, and print the signed receipt. Its key is never run again."""
    from gateway.storage.reconciliation import Reconciler

    if bool(review) == bool(outcome or rationale):
        raise SetupError("give either --outcome with --rationale, or --review FILE")
    journals = _archive()
    reconciler, person = Reconciler(journals), _ruler(journals)
    given = {"outcome": outcome.value if outcome else None, "rationale": rationale, "effects_stopped": True}
    ruling = _review(review, given | {"snapshot_hash": reconciler.inspect(key)["snapshot_hash"]})
    print(json.dumps(reconciler.reconcile(key, ruling, person), indent=2, ensure_ascii=False))


@audit.command()
def log(
    case: Annotated[str, typer.Option(help="An Id, or a number such as 2026-000240.")] = "",
    person: Annotated[str, typer.Option(help="Who asked or decided.")] = "",
    account: Annotated[str, typer.Option(help="The account, group or other target that was asked about.")] = "",
    since: Annotated[datetime | None, typer.Option(formats=[DAY], help="The first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=[DAY], help="The last day.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: Json = False,
) -> None:
    """Show who asked, who decided and what ran, oldest first."""
    from console.cli.people import audit_log
    from console.people.audit import csv_lines

    if as_csv and as_json:
        raise typer.BadParameter("give --csv or --json, and not both")
    records = audit_log.find(case, person, account, since and since.date(), until and until.date(), limit)
    if as_csv:
        sys.stdout.buffer.writelines(line.encode() for line in csv_lines(records))
    elif as_json:
        print_json([each.model_dump() for each in records])
    else:
        audit_log.show(records)


@audit.command()
def verify(
    journal: Annotated[Path | None, typer.Argument(help="A run's .jsonl file. Leave it out for the whole log.")] = None,
    public_key: Annotated[str, typer.Option(help="In hex, from `kleefleet audit key`. Keep it apart.")] = "",
    run_id: Annotated[str | None, typer.Option(help="The run that the journal must belong to.")] = None,
    as_json: Json = False,
) -> None:
    """Check a journal, or the audit log. Exits 0 if it is whole, 2 if authentic but with loose ends, 1 if invalid."""
    from gateway.audit_upkeep import check_records
    from gateway.storage.verification import verify as verify_journal

    if journal and not public_key:
        raise typer.BadParameter("a journal is checked against a key", param_hint="--public-key")
    if journal:
        finding = verify_journal(journal, public_key, run_id).model_dump()
        lines = _journal_lines(finding)
    else:
        journals = _archive()
        finding = check_records(journals, public_key or journals.public_key).model_dump()
        lines = [
            "{status}: {records} records verified".format(**finding),
            *(f"  {each}" for each in finding["problems"]),
        ]
        lines.append("The last is number {last_number}, with the hash {last_hash}.".format(**finding))
    _report(finding, lines, as_json)
    raise typer.Exit({"complete": 0, "incomplete": 2, "invalid": 1}[finding["status"]])


@audit.command()
def key(as_json: Json = False) -> None:
    """Print the public key that this project's journals are signed with."""
    public_key = _archive().public_key
    print(json.dumps({"public_key": public_key}) if as_json else public_key)


def _client() -> "Gateway":
    from shared.gateway.client import Gateway
    from shared.settings import load_settings

    return Gateway(load_settings())


def _ruler(journals: "JournalFolder") -> "Person":
    """Who rules on a run. Without a token it is somebody who can write the gateway's folder, and no more is known."""
    from gateway.people.operators import Operators
    from shared.gateway.people import FIRST_ADMIN, TOKEN_PREFIX, UNNAMED
    from shared.settings import load_settings
    from shared.settings.secrets import bearer_token

    if not (secret := load_settings().operator.token):
        return UNNAMED
    token = bearer_token(secret, "operator.token")
    person = Operators(journals.db).holder_of(token) if token.startswith(TOKEN_PREFIX) else FIRST_ADMIN
    if not person:
        raise SetupError("operator.token: is no operator's token; it may have been removed")
    person.require("reconcile")
    return person


def _archive() -> "JournalFolder":
    from gateway.recovery import open_records
    from shared.settings import load_settings

    return open_records(load_settings().state_dir)


def _review(path: Path | None, otherwise: dict[str, Any]) -> "Review":
    from pydantic import ValidationError

    from gateway.storage.reconciliation import Review
    from shared.toml_file import mistakes, read_text

    try:
        return Review.model_validate_json(read_text(path)) if path else Review.model_validate(otherwise)
    except ValidationError as error:
        lines = (": ".join(filter(None, (str(path or "the review"), *mistake))) for mistake in mistakes(error))
        raise SetupError("\n".join(lines)) from None


def _report(data: Any, lines: list[str], as_json: bool) -> None:
    print(json.dumps(data, indent=2) if as_json else "\n".join(lines))


def _asker(item: "Approval | Unresolved") -> str:
    return f"case {item.case}, runbook {item.runbook}" if item.case else f"agent {item.agent}"


def _when(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def _steps(steps: Iterable[tuple[str, dict[str, str]]]) -> str:
    # `repr` keeps a model's or a tool's control characters from reaching the terminal.
    return "\n".join(f"    {tool} {args!r}" for tool, args in steps)


def _journal_lines(finding: dict[str, Any]) -> list[str]:
    lines = []
    for entry in finding["entries"]:
        ((event, facts),) = entry["event"].items()
        calls = facts.get("approved_calls", []) + facts.get("denied_calls", [])
        said = [f"{call['tool_name']!r} {call['arguments']!r} {call.get('reason', 'allowed')!r}" for call in calls]
        said += [
            repr(facts[name])[:120]
            for name in ("case", "output_preview", "saw", "outcome", "reason")
            if facts.get(name)
        ]
        lines.append(f"  {entry['timestamp']}  {event}  {' '.join(said)}".rstrip())
    verdict = f"{finding['status']}: {len(finding['entries'])} records verified"
    return [*lines, verdict, *(f"  {problem}" for problem in finding["problems"])]
