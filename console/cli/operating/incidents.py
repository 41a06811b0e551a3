"""Commands for holds and incidents."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from console.cli.operating.cases import end_with
from console.cli.output import UNREACHABLE, Json, entry, print_json, running_fleet, say

if TYPE_CHECKING:
    from shared.gateway.incidents import Incident

app = typer.Typer()


@app.command()
def hold(
    until: Annotated[str, Option("--until", "--for", help='Such as 2h, 18:00, "monday 8am" or "2027-03-01 08:00".')],
    reason: Annotated[str, Option(help="Each case that waits is told this.")],
    target: Annotated[str | None, Argument(help="A printer's code, a service, an account or a group.")] = None,
    runbook: Annotated[str | None, Option(help="Hold this runbook, or the target only in it.")] = None,
    everything: Annotated[bool, Option("--all", help="Hold the whole fleet.")] = False,
    as_json: Json = False,
) -> None:
    """Let no fix start on a target, a runbook or the whole fleet until a time."""
    from console.incidents.operations import set_hold
    from console.people.shell import shell_actor

    if everything == (target is not None or runbook is not None):
        raise typer.BadParameter("name a target or a --runbook, or else give --all")
    with running_fleet() as fleet:
        actor = shell_actor(fleet.settings)
        end_with(set_hold(fleet, actor, until=until, reason=reason, runbook=runbook, target=target), as_json)


@app.command()
def holds(as_json: Json = False) -> None:
    """List the holds that are in force."""
    from console.incidents.operations import read_holds

    with running_fleet() as fleet:
        found = read_holds(fleet)
    if as_json:
        print_json([each.model_dump() for each in found])
        return
    for each in found:
        say(f"{each.describe(fleet.settings.timezone)} (set by {each.by})")
    say("`kleefleet lift ID` ends one now." if found else "Nothing is held.")


@app.command()
def lift(id: Annotated[str, Argument(help="From `kleefleet holds`, such as H-3.")], as_json: Json = False) -> None:
    """End a hold now."""
    from console.incidents.operations import lift_hold
    from console.people.shell import shell_actor

    with running_fleet() as fleet:
        end_with(lift_hold(fleet, shell_actor(fleet.settings), id), as_json)


@app.command()
def incidents(runbook: Annotated[str, Option(help="Only this runbook's.")] = "", as_json: Json = False) -> None:
    """List the latest outages that several people, or a monitor, have reported."""
    from console.incidents.operations import read_incidents
    from console.operations.format import plural
    from shared.gateway.holds import time_text

    with running_fleet() as fleet:
        found = read_incidents(fleet, runbook)
    if as_json:
        print_json([each.model_dump() for each in found.incidents])
    else:
        for each in found.incidents:
            since = time_text(each.opened, fleet.settings.timezone)
            say(f"{each.heading}: {each.state}, {plural(each.count, 'report')} since {since}")
        say("`kleefleet incident ID` shows one." if found.incidents else "No incident is known.")
    if found.trouble:
        say(f"kleefleet: the incidents of runbooks are missing: {found.trouble}", err=True)
        raise typer.Exit(UNREACHABLE)


@app.command()
def incident(id: Annotated[str, Argument(help="Such as INC-12.")], as_json: Json = False) -> None:
    """Show one incident: its repair, and every case that reports it."""
    from console.incidents.operations import read_incident

    with running_fleet() as fleet:
        found = read_incident(fleet, id)
    if as_json:
        print_json(found.model_dump())
        return
    say(found.heading, bold=True)
    for label, text in _facts(found, fleet.settings.timezone):
        entry(label, text)


def _facts(found: "Incident", zone: tzinfo | None) -> Iterator[tuple[str, str]]:
    from shared.gateway.holds import time_text

    yield "State", found.state
    yield "Runbook", found.runbook or "none: its cases are alike, and were filed close together"
    if repair := found.repair:
        standing = "proved" if repair.is_proved else "no proof stands"
        yield "Repair", f"{repair.calls} at {repair.at_text}, for {repair.case}: {standing}"
    lines = (f"{each.case}  {time_text(each.at, zone)}  {each.outcome}" for each in found.reports)
    yield "Reports", "\n".join(lines)
