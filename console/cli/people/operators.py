"""Commands that add, list and remove operators."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from console.cli.output import Json, print_json, say
from shared.errors import SetupError

if TYPE_CHECKING:
    from console.people.actor import Actor
    from console.people.people import People
    from shared.gateway.people import Credential

app = typer.Typer()
operator = typer.Typer(help="Give people a name, a role and a token of their own.", no_args_is_help=True)
app.add_typer(operator, name="operator")

Name = Annotated[str, typer.Argument(help="The person's account or address, such as ana.ruiz.")]
RoleName = Literal["viewer", "technician", "approver", "admin"]


@operator.command()
def add(
    name: Name,
    role: Annotated[RoleName, typer.Option(help="Each may do all that those before it may.")],
    as_json: Json = False,
) -> None:
    """Add an operator, and print their token this once."""
    from pydantic import ValidationError

    from shared.gateway.people import NewOperator

    try:
        new = NewOperator(name=name, role=role)
    except ValidationError:
        rule = "start with a letter or a digit, and have at most 100 of those and . _ @ + ' -"
        raise SetupError(f"an operator's name must {rule}") from None
    people, actor = _as_admin()
    token = people.add(actor, new)
    if as_json:
        print_json({"name": name, "role": role, "token": token})
        return
    say(f"{name} is added as {role}. Their token is shown only now:", "green")
    say(token)
    say("They log in to the console with it, or set it as KLEEFLEET_OPERATOR_TOKEN in their shell.")


@operator.command("list")
def list_operators(as_json: Json = False) -> None:
    """Show the operators, and who is signed on."""
    people, actor = _as_admin()
    found = people.credentials(actor)
    if as_json:
        print_json(
            [each.person.model_dump() | each.model_dump(exclude={"format", "digest", "person"}) for each in found]
        )
        return
    width = max(len(name) for name in ("admin", *(each.person.name for each in found)))
    say(f"{'admin':{width}}  {'admin':10}  the operator token in the settings")
    for each in found:
        say(f"{each.person.name:{width}}  {each.person.role:10}  {_standing(each)}")


@operator.command()
def remove(name: Name) -> None:
    """End a person's token and their sessions, at once."""
    people, actor = _as_admin()
    people.remove(actor, name)
    say(f"{name} is removed. Their token and their sessions have ended.", "green")


@operator.command()
def confirm(name: Name) -> None:
    """Let an operator whom a restore suspended act again."""
    people, actor = _as_admin()
    people.confirm(actor, name)
    say(f"{name} can act again, with the token that they had.", "green")


@operator.command()
def whoami(as_json: Json = False) -> None:
    """Show whom your token names, and what you may do."""
    from console.people.shell import shell_actor
    from shared.gateway.people import LEAST_ROLE
    from shared.settings import load_settings

    actor = shell_actor(load_settings())
    acts = [act for act in LEAST_ROLE if actor.may(act)]
    if as_json:
        print_json(actor.person.model_dump() | {"may": acts, "unchecked": actor.unchecked})
        return
    say(f"{actor.name} may: {', '.join(acts)}.")
    say(f"That is all, since {actor.unchecked}." if actor.unchecked else f"The role is {actor.role}.")


def _as_admin() -> tuple["People", "Actor"]:
    from console.people.people import People
    from console.people.shell import shell_actor
    from shared.settings import load_settings, missing

    settings = load_settings()
    if not settings.operator.token:
        raise missing("operator.token", "only an admin may manage operators")
    people = People(settings)
    return people, shell_actor(settings, people)


def _standing(credential: "Credential") -> str:
    if credential.suspended:
        return "suspended by a restore, until `kleefleet operator confirm`"
    if credential.expires:
        return f"signed on until {datetime.fromtimestamp(credential.expires, UTC):%Y-%m-%d %H:%M} UTC"
    return f"added by {credential.added_by} on {datetime.fromtimestamp(credential.added, UTC):%Y-%m-%d}"
