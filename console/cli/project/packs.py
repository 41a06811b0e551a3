"""Adding ready-made runbooks and tools to a project: the packs, and the tools of MCP servers."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from console.cli.output import Json, entry, print_json, say
from shared.errors import SetupError

if TYPE_CHECKING:
    from console.tools.review import Review

app = typer.Typer()
pack = typer.Typer(help="Add ready-made runbooks to this project.", no_args_is_help=True)
tool = typer.Typer(help="Bring the tools of MCP servers into this project.", no_args_is_help=True)
app.add_typer(pack, name="pack")
app.add_typer(tool, name="tool")

FATES = {"written": "wrote", "unchanged": "has  ", "kept": "kept "}
LAST_STEPS = (
    "kleefleet doctor   checks all of it, and changes nothing.",
    "Restart the fleet if these are its first runbooks, or if you changed a setting.",
)
DIFFERENCE_COLOURS = {"+": "green", "-": "red"}


@pack.command("list")
def list_packs(as_json: Json = False) -> None:
    """List the packs, and the programs that each needs on the gateway's machine."""
    from console.packs.install import all_packs

    packs = all_packs().values()
    if as_json:
        print_json([each.model_dump(exclude={"steps"}) | {"runs_in_image": not each.programs} for each in packs])
        return
    for each in packs:
        programs = [name if shutil.which(name) else f"{name} (not installed here)" for name in each.programs]
        needs = (
            f"Needs what the shipped image lacks: {', '.join(programs)}." if programs else "Runs in the shipped image."
        )
        entry(each.name, f"{each.about}\n{needs}")


@pack.command()
def add(name: Annotated[str, Argument(help="One that `pack list` shows.")], as_json: Json = False) -> None:
    """Write a pack's runbooks and tools, as ordinary files that you can edit. No file is overwritten."""
    from console.packs.install import add_pack, all_packs

    files = add_pack(name, Path())
    if as_json:
        print_json(files)
        return
    _say_fates(files, "A kept file differs from the pack's. To have the pack's, move yours away and run this again.")
    say()
    say("Next:", bold=True)
    for number, step in enumerate([*all_packs()[name].steps, *LAST_STEPS], 1):
        first, *more = step.splitlines()
        say(f"  {number}. {first}")
        for line in more:
            say(f"     {line}")


@tool.command()
def draft(
    server: Annotated[str, Argument(help="Its name in mcp-config.toml.")],
    tools: Annotated[list[str] | None, Argument(help="Which of its tools. With none, they are listed.")] = None,
    every: Annotated[bool, Option("--all", help="Draft a manifest for every tool.")] = False,
    as_json: Json = False,
) -> None:
    """Write manifests for an MCP server's tools. Each needs approval until you edit it. No manifest is overwritten."""
    from console.tools.listing import offered_by
    from console.tools.review import write_drafts

    offered = offered_by(server)
    if unknown := [name for name in tools or () if name not in offered]:
        raise SetupError(f"{server} has no tool named {unknown[0]}; it has: {', '.join(offered)}")
    if tools or every:
        files = write_drafts(server, [offered[name] for name in tools or offered])
        if as_json:
            print_json(files)
        else:
            _say_fates(files, "A kept manifest is yours. `kleefleet tool review` compares it with the server.")
    elif as_json:
        print_json([each.model_dump() for each in offered.values()])
    else:
        for name, each in offered.items():
            entry(name, each.description.strip().partition("\n")[0], width=max(map(len, offered)) + 2)
        say(f"Nothing was written. Name the tools to draft, as in: kleefleet tool draft {server} TOOL", bold=True)


@tool.command()
def review(
    names: Annotated[list[str] | None, Argument(help="Names of [mcp] manifests. With none, all of them.")] = None,
    accept: Annotated[bool, Option("--accept", help="Take what the server says now as reviewed.")] = False,
    as_json: Json = False,
) -> None:
    """Show how MCP servers have changed their tools since the last review. Exits 1 while any tool is refused."""
    from console.tools.review import reviews

    found = reviews(names or ())
    states = {each.name: each.settle(accept=accept) for each in found}
    if as_json:
        print_json([{"tool": each.name, "state": states[each.name], **each.details()} for each in found])
    else:
        for each in found:
            _say_review(each, states[each.name])
        if not found:
            say("This project has no [mcp] manifest.")
    raise typer.Exit(int(not set(states.values()) <= {"current", "accepted"}))


def _say_review(found: "Review", state: str) -> None:
    say(f"{found.name}: {state}", bold=True)
    for line in found.difference:
        say(f"  {line}", DIFFERENCE_COLOURS.get(line[0]))
    for misfit in found.misfits:
        say(f"  Edit the manifest: {misfit}.", "yellow")
    if state == "changed":
        say(f"  Its calls are refused until you run: kleefleet tool review {found.name} --accept", "yellow")


def _say_fates(files: Mapping[str, str], about_kept: str) -> None:
    for file, fate in files.items():
        say(f"{FATES[fate]}  {file}")
    if "kept" in files.values():
        say(about_kept, "yellow")
