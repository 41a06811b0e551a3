"""Passwords in the rows of an SQL script or dump, where only the list of columns says what they are."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from shared.text.redaction.words import NAMED, Span

_STATEMENT = re.compile(
    r"(?i)\b(?:create\s++table(?:\s++if\s++not\s++exists)?|(?:insert|replace)(?:\s++ignore)?\s++into|copy)"
    r"\s++(?P<table>[\w.`\"\[\]$#]{1,200}+)\s*+"
)
_VALUES = re.compile(r"(?i)\s*+values?\s*+")
_NEXT_ROW = re.compile(r"\s*+,\s*+")
_COPIED = re.compile(r"(?i)\s*+from stdin;\s*+(?P<rows>(?:[^\n\t]*+\t[^\n]*+\n?)++)")
_TOKEN = re.compile(r"""'(?:\\.|''|[^'\\])*+'|"(?:\\.|""|[^"\\])*+"|[(),]|[^(),'"]++""", re.DOTALL)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_NO_VALUE = re.compile(r"(?i)null|default|\\N|''|\?|[:@$]\w+|%s")


class Row(NamedTuple):
    """What stands between a pair of brackets."""

    cells: list[Span]
    end: int


def find(text: str) -> Iterator[Span]:
    # A dump names the columns once, where it creates the table.
    secret_columns: dict[str, list[int]] = {}
    statements = list(_STATEMENT.finditer(text))
    for statement, following in zip_longest(statements, statements[1:]):
        offset = statement.end()
        body = text[offset : following.start() if following else None]
        table = re.split(r"\W+", statement["table"].strip('`"[]'))[-1].casefold()
        columns = _row(body, 0)
        if columns.cells:
            secret_columns[table] = [n for n, (start, end) in enumerate(columns.cells) if _is_secret(body[start:end])]
        if secret := secret_columns.get(table):
            yield from ((offset + start, offset + end) for start, end in _values(body, columns.end, secret))


def _is_secret(column: str) -> bool:
    name = "".join(column.split()[:1])
    return bool(NAMED.search(_WORD_BREAK.sub(" ", name)))


def _values(body: str, start: int, columns: list[int]) -> Iterator[Span]:
    for cells in (*_inserted(body, start), *_copied(body, start)):
        values = (cells[column] for column in columns if column < len(cells))
        yield from (each for each in values if not _NO_VALUE.fullmatch(body, *each))


def _inserted(body: str, start: int) -> Iterator[list[Span]]:
    opening = _VALUES.match(body, start)
    while opening and (row := _row(body, opening.end())).cells:
        yield row.cells
        opening = _NEXT_ROW.match(body, row.end)


def _copied(body: str, start: int) -> Iterator[list[Span]]:
    if not (block := _COPIED.match(body, start)):
        return
    position = block.start("rows")
    for line in block["rows"].split("\n"):
        cells = []
        for cell in line.split("\t"):
            cells.append((position, position + len(cell.rstrip())))
            position += len(cell) + 1
        yield cells


def _row(body: str, start: int) -> Row:
    """It has no cells unless a bracket opens at `start`."""
    if not body.startswith("(", start):
        return Row([], start)
    cells, depth, cell_start, position = [], 0, start + 1, start
    while token := _TOKEN.match(body, position):
        position = token.end()
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 or (depth == 1 and token[0] == ","):
            cells.append(_trimmed(body, cell_start, token.start()))
            cell_start = position
        if depth == 0:
            return Row(cells, position)
    # It was cut short, and the lines below may be the writer's own again.
    last = body[cell_start:].partition("\n")[0]
    return Row([*cells, _trimmed(body, cell_start, cell_start + len(last))], len(body))


def _trimmed(body: str, start: int, end: int) -> Span:
    cell = body[start:end]
    return end - len(cell.lstrip()), start + len(cell.rstrip())
