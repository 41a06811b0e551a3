"""Commands that show the fleet's work and step into it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from console.cli.loading import without_garbage_collection
from console.cli.output import Json, print_json, running_fleet, say

if TYPE_CHECKING:
    from console.operations.actions import ApprovalVerb, Operator, Result
    from console.operations.offers import OfferReview
    from console.operations.review import ApprovalReview
    from shared.gateway.schemas import Approval
    from shared.run.offers import Choice

app = typer.Typer()

CaseName = Annotated[str, Argument(metavar="CASE", help="An Id, or a number such as 2026-000240.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask, even on a terminal.")]
Alike = Annotated[bool, Option("--alike", help="Also every other case that waits for the very same repair.")]


@app.command()
@without_garbage_collection()
def status(
    check: Annotated[bool, Option("--check", help="Exit 1 unless the fleet is taking cases.")] = False,
    as_json: Json = False,
) -> None:
    """Show what the fleet is doing, and what waits for a person."""
    from console.cli.operating.status_output import show_status
    from console.operations.status import read_status

    with running_fleet() as fleet:
        found = read_status(fleet)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        show_status(found)
    raise typer.Exit(int(check and not found.working))


@app.command()
def case(name: CaseName, as_json: Json = False) -> None:
    """Explain one case: its timeline, decision, evidence, requests and cost."""
    from console.cli.operating.case_output import show_case
    from console.operations.case_detail import read_case_detail
    from shared.runtime.telemetry import configure_logs

    with running_fleet() as fleet:
        configure_logs(fleet.settings, "cli")
        found = read_case_detail(fleet, name)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        show_case(found)


@app.command()
def requeue(
    names: Annotated[list[str] | None, Argument(metavar="CASE...", help="Ids or numbers.")] = None,
    failed: Annotated[bool, Option("--failed", help="Every case whose last run failed.")] = False,
    as_json: Json = False,
) -> None:
    """Have cases worked again, unless a technician holds them."""
    if not names and not failed:
        raise typer.BadParameter("name a case, or give --failed")
    results: list[Result] = []
    with acting_operator() as operator:
        try:
            for name in dict.fromkeys([*(names or []), *(operator.failed() if failed else [])]):
                results.append(operator.requeue(name))
                if not as_json:
                    _show(results[-1])
        finally:  # An outage half-way must not hide what was done before it.
            if as_json:
                print_json([each.model_dump() for each in results])
    if not results and not as_json:
        say("No case has failed.")
    raise typer.Exit(int(any(each.status != "done" for each in results)))


@app.command()
def approve(
    name: CaseName,
    leave_open: Annotated[bool, Option("--leave-open", help="Run an offered fix, and do not resolve.")] = False,
    alike: Alike = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Show what a case's repair, request or offer will run, and allow it once."""
    _decide(name, "run_and_leave_open" if leave_open else "run", alike, yes, as_json)


@app.command()
def deny(
    name: CaseName,
    reason: Annotated[str, Option(help="Kept with the decision.")] = "",
    alike: Alike = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Refuse a case's repair, request or offer, and leave the case to a person."""
    _decide(name, "decline", alike, yes, as_json, reason)


@app.command()
def pause(reason: Annotated[str, Option(help="Shown to other operators.")] = "", as_json: Json = False) -> None:
    """Stop new claims and new repairs, until `resume`."""
    from console.operations import pausing

    with acting_operator() as operator:
        end_with(pausing.pause(operator, reason), as_json)


@app.command()
def resume(as_json: Json = False) -> None:
    """Lift a pause, a refused token's silence, or any other stop."""
    from console.operations import pausing

    with acting_operator() as operator:
        end_with(pausing.resume(operator), as_json)


@app.command()
def traits(
    clear: Annotated[bool, Option("--clear", help="Forget it, so that it is found out again.")] = False,
    as_json: Json = False,
) -> None:
    """Show what the fleet has learned about the desk, such as its size limits."""
    from console.cli.operating.status_output import show_traits
    from console.operations.traits import read_traits

    if clear:
        with acting_operator() as operator:
            cleared = operator.clear_traits()
    with running_fleet() as fleet:
        found = read_traits(fleet.redis)
    if as_json:
        print_json(found.model_dump(mode="json"))
    elif clear:
        _show(cleared)
    else:
        show_traits(found)


@app.command()
def console() -> None:
    """Serve the web console and its JSON API."""
    from console.web.server import serve
    from shared.settings import load_settings

    serve(load_settings())


@contextmanager
def acting_operator() -> Iterator["Operator"]:
    from console.operations.actions import Operator
    from console.people.shell import shell_actor
    from shared.runtime.telemetry import configure_logs
    from shared.settings import LogSettings

    with running_fleet() as fleet:
        configure_logs(fleet.settings.model_copy(update={"log": LogSettings(level="warning")}), "cli")
        yield Operator(fleet, shell_actor(fleet.settings))


def _decide(name: str, choice: "Choice", alike: bool, yes: bool, as_json: bool, reason: str = "") -> None:
    from console.operations.offers import awaited_offer

    asks = not yes and sys.stdin.isatty() and sys.stderr.isatty()
    with acting_operator() as operator:
        offer = awaited_offer(operator.fleet, name)
        if offer and alike:
            raise typer.BadParameter(
                "each offer has a doubt of its own, so answer them one by one", param_hint="--alike"
            )
        if offer:
            _answer(operator, offer, choice, reason, asks=asks, as_json=as_json)
        elif choice == "run_and_leave_open":
            raise typer.BadParameter(f"{name} has no fix on offer", param_hint="--leave-open")
        else:
            verb: ApprovalVerb = "approve" if choice == "run" else "deny"
            _decide_approval(operator, name, verb, reason, alike=alike, asks=asks, as_json=as_json)


def _answer(
    operator: "Operator", offer: "OfferReview", choice: "Choice", reason: str, *, asks: bool, as_json: bool
) -> None:
    from console.cli.operating.case_output import show_offer
    from console.operations.offers import answer_offer

    show_offer(offer, err=asks or as_json)
    if asks:
        typer.confirm("Decline it?" if choice == "decline" else "Accept it?", abort=True, err=True)
    result = answer_offer(operator, offer.row.number, choice, offer=offer.id, seen=offer.comments, reason=reason)
    end_with(result, as_json, offer=offer.model_dump(mode="json", include={"id", "note", "notes", "later"}))


def _decide_approval(
    operator: "Operator", name: str, verb: "ApprovalVerb", reason: str, *, alike: bool, asks: bool, as_json: bool
) -> None:
    operator.actor.require(verb)
    request = operator.request(name)
    others = operator.alike(request) if alike else []
    reviews = {each.id: operator.review(each) for each in (request, *others)} if verb == "approve" else {}
    _preview(request, others, reviews, asks=asks, as_json=as_json)
    if asks:
        typer.confirm(f"{verb.capitalize()} it?", abort=True, err=True)
    for other in others:
        result = operator.decide_only(other, verb, reviews.get(other.id), reason)
        if not as_json:
            say(result.message, "green" if result.status == "done" else "yellow")
    shown = request.model_dump(exclude={"status", "decided"})
    result = operator.decide(request, verb, reviews.get(request.id), reason)
    end_with(result, as_json, approval=shown, alike=[each.case for each in others])


def _preview(
    request: "Approval", others: list["Approval"], reviews: dict[str, "ApprovalReview"], *, asks: bool, as_json: bool
) -> None:
    """Show what is about to be decided. Beside a prompt or JSON, it goes to standard error."""
    from console.cli.operating.case_output import show_request, show_review

    if asks or not as_json:
        show_request(request, err=asks)
        if others:
            say(f"The same goes for {', '.join(str(each.case) for each in others)}.", err=asks)
    for each in (request, *others):
        if each.id in reviews:
            show_review(each.case, reviews[each.id], err=asks or as_json)


def _show(result: "Result") -> None:
    say(result.message, "green" if result.status == "done" else None, err=result.status in ("refused", "missing"))
    for caveat in result.caveats:
        say(f"  {caveat}", "yellow")


def end_with(result: "Result", as_json: bool, **more: object) -> None:
    if as_json:
        print_json(result.model_dump() | more)
    else:
        _show(result)
    raise typer.Exit(int(result.status != "done"))
