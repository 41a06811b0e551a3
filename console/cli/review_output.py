"""Printing the notes that an approval would overrule."""

from console.cli.output import say
from console.operations.review import Review


def show_review(number: str | None, review: Review, *, err: bool = False) -> None:
    if review.notes:
        say(f"Approving {number} overrules what technicians wrote on it:", "yellow", bold=True, err=err)
    for note in review.notes:
        for position, line in enumerate(note.splitlines()):
            say(f"  {'|' if position else '>'} {line}", err=err)
