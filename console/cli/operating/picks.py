"""Commands that settle an unclear name in a request, and show what the gateway remembers of such picks."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from console.cli.operating.cases import CaseName, acting_operator, end_with
from console.cli.output import Json, print_json, say

if TYPE_CHECKING:
    from shared.gateway.schemas import Unclear

app = typer.Typer()


@app.command()
def pick(
    case: CaseName,
    name: Annotated[str, Argument(help="An account, an address or a group's name. Leave it out to see the list.")] = "",
    words: Annotated[str, Option(help="Which of the case's words, if several are unclear.")] = "",
    as_json: Json = False,
) -> None:
    """Say which person or group a request means."""
    from console.cli.operating.case_output import show_unclear

    with acting_operator() as operator:
        operator.actor.require("pick" if name else "view")
        unclear = operator.unclear(case)
        if name:
            end_with(operator.pick(case, _which(unclear, words), name), as_json)
    if as_json:
        print_json([each.model_dump() for each in unclear])
    else:
        show_unclear(unclear)


@app.command()
def picks(
    forget: Annotated[str, Option(metavar="WORDS", help="Forget which group these words mean.")] = "",
    as_json: Json = False,
) -> None:
    """List the folder paths and other words for which a group was picked."""
    with acting_operator() as operator:
        if forget:
            end_with(operator.forget_group(forget), as_json)
        remembered = operator.remembered_groups()
    if as_json:
        print_json([each.model_dump() for each in remembered])
        return
    for each in remembered:
        level = f" ({each.level})" if each.level else ""
        say(f"{each.words}{level} means {each.group}, as picked for {each.case}.")
    say("`kleefleet picks --forget WORDS` forgets one." if remembered else "No group has been picked yet.")


def _which(unclear: "list[Unclear]", words: str) -> str:
    choices = list(dict.fromkeys(each.words for each in unclear))
    meant = [each for each in choices if not words or each.casefold() == words.casefold()]
    if len(meant) != 1:
        raise typer.BadParameter(f"give one of: {', '.join(map(repr, choices))}", param_hint="--words")
    return meant[0]
