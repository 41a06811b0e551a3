"""Passwords in tables and lists, where only a heading, perhaps far above, says what they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from shared.text.normalize import fold
from shared.text.plain import HIDDEN
from shared.text.redaction.words import GOES_ON, NAMED, ORDINARY, PASSWORD, Span

_LINE = re.compile(r"^[> ]*+([^\r\n]*[^\s])", re.MULTILINE)
# A cell, for each way of parting them, the surest first.
_CELLS = {
    "\t": re.compile(r"(?:^|(?<=\t))[^\t]*+"),
    "|": re.compile(r"(?:^(?!\|)|(?<=\|)(?!$))(?:\\\||[^|])*+"),
    ";": re.compile(r'(?:^|(?<=;))(?: ?"(?:[^"]|"")*+"|[^;]*+)'),
    ",": re.compile(r'(?:^|(?<=,))(?: ?"(?:[^"]|"")*+"|[^,]*+)'),
    " / ": re.compile(r"(?:^|(?<= / ))(?:(?! / ).)*+"),
    " - ": re.compile(r"(?:^|(?<= - ))(?:(?! - ).)*+"),
    "  ": re.compile(r"\S++(?: \S++)*+"),
    " ": re.compile(r"\S++"),
}
_DRAWN = ("\t", "|")
"""Prose has the other separators too."""
_DECORATION = " *_`\"':"
_RULE = re.compile(r"[-=+|:_\s]+")
_LABEL = re.compile(
    r"(usuari[oa]|user|user ?name|user ?id|login|logon|sam\w+|upn|cuenta|account|conta|utilizador|nombre|name|nome"
    r"|apellido|sobrenome|first|last|full|display ?name|correo|e-?mail|mail|emplead[oa]|employee|colaborador|persona"
    r"|funcionario|alumno|equipo|host|hostname|servidor|server|sistema|system|servicio|service|aplicacion|url|site|ssid"
    r"|red|ip|id|rut|dni|area|departamento|department|setor|cargo|rol|role|perfil|grupo|group|sede|nota|note"
    r"|estado|status|resultado|result)s?\b.{0,25}"
)
_QUALIFIER = re.compile(
    r"nuev[oa]|new|nova|temp\w*|inicial|initial|provisional|provisoria|actual|current|old|de|del|of"
)
_FAREWELL = re.compile(
    r"\W*(muchas |muito )?(gracias|saludos?|atentamente|quedo|por favor|favor|thanks?|regards|best|please|obrigad|att)"
)
_LIST_HEADING = re.compile(
    rf"(?i)\b(?:(?:{PASSWORD})(?<=s)|credenciales|credenciais|credentials)\b[^:.\n]{{0,60}}+:\W*$"
    rf"|^\[(?:{PASSWORD})(?<=s)\]$"
)
_LIST_ITEM = re.compile(
    r"(?:[-*•] |\d{1,3}[.)] )?+(?:(?:\S{1,60}+ ){0,3}?\S{1,60}?(?: ?(?:[:=\t]|->|→) ?| [-–/] )(?P<named>\S.{0,80})"
    r"|(?:\S{1,60}+ )?(?P<bare>\S{4,80}))"
)
MAX_LINE = 1000
MAX_EXTRA_WORDS = 3
MAX_NAME_WORDS = 6
LONG_TABLE, MAX_STRAY_LINES = 5, 3
"""A table of so many rows goes on after so many other lines, such as a page's footer or a comment."""


class Piece(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def plain(self) -> str:
        return fold(self.text.strip(_DECORATION)).replace("_", " ")


@dataclass(frozen=True)
class Header:
    separator: str
    width: int
    secret_columns: list[int]


def find(text: str) -> Iterator[Span]:
    if not re.search(r"(?i)pass|pw|psw|contra|clave|senha|pin|nip|token|secret|key|credenc|credent|frase", text):
        return
    lines = [Piece(found.start(1), found[1]) for found in _LINE.finditer(text) if not _RULE.fullmatch(found[1])]
    yield from _in_columns(lines)
    yield from _in_lists(lines)
    yield from _in_stacked_cells(lines)
    yield from _in_one_column(lines)


def _in_columns(lines: list[Piece]) -> Iterator[Span]:
    header, rows, strays = None, 0, 0
    for line in lines:
        if header and line.text.startswith(HIDDEN):  # What was struck out of a row may be its old password.
            yield line.start + len(HIDDEN) + 1, line.end
        elif new := _header(line):
            header, rows, strays = new, 0, 0
            yield from _beside_labels(line)
        elif header and (cells := _row(line, header)) and (not strays or len(cells) == header.width):
            rows, strays = rows + 1, 0
            yield from _secret_cells(cells, header)
        else:
            strays += 1
            if rows < LONG_TABLE or strays > MAX_STRAY_LINES:
                header = None
            yield from _beside_labels(line)


def _cells(line: Piece, separator: str) -> list[Piece]:
    found = _CELLS[separator].finditer(line.text[:MAX_LINE])
    return [Piece(line.start + each.end() - len(each[0].lstrip()), each[0].strip()) for each in found]


def _names_secret(cell: Piece) -> bool:
    """Whether `cell` is a label such as "Contraseña temporal", and not talk such as "olvidé mi contraseña"."""
    if len(cell.text) > 50:
        return False
    label = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", cell.text.strip(_DECORATION))
    if not (name := NAMED.search(label)):
        return False
    before, after = (re.findall(r"\w+", fold(part)) for part in (label[: name.start()], label[name.end() :]))
    others = [word for word in (*before, *after) if not _QUALIFIER.fullmatch(word)]
    is_talk = any(ORDINARY.fullmatch(word) or GOES_ON.fullmatch(word) for word in others if not _LABEL.fullmatch(word))
    return len(before) <= 1 and len(others) <= 2 and not is_talk and ":" not in label


def _header(line: Piece) -> Header | None:
    if len(line.text) > MAX_LINE or not NAMED.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", line.text)):
        return None
    separator = next((each for each in _CELLS if each in line.text), "")
    cells = _cells(line, separator) if separator else []
    if separator == " ":
        cells = [cell for cell in cells if not _QUALIFIER.fullmatch(cell.plain)]
    secret = [column for column, cell in enumerate(cells) if _names_secret(cell)]
    labels = sum(bool(_LABEL.fullmatch(cell.plain)) for column, cell in enumerate(cells) if column not in secret)
    if separator == " ":
        is_header = 0 < labels == len(cells) - len(secret)
    else:
        is_header = labels > 0 or (separator in _DRAWN and secret[:1] != [0])
    return Header(separator, len(cells), secret) if secret and is_header else None


def _row(line: Piece, header: Header) -> list[Piece]:
    """The cells of `line`, or none if the table has ended."""
    if header.separator not in line.text:
        return []
    cells = _cells(line, header.separator)
    if header.separator in _DRAWN:
        return cells
    spaced = header.separator == " "
    opening = line.plain.split()[:2] if spaced else cells[0].plain.split()
    if _FAREWELL.match(line.plain) or len(opening) > MAX_NAME_WORDS or any(map(GOES_ON.fullmatch, opening)):
        return []
    if spaced:
        return cells if len(cells) <= header.width + MAX_EXTRA_WORDS else []
    return cells if len(cells) > header.secret_columns[0] else []


def _secret_cells(cells: list[Piece], header: Header) -> Iterator[Span]:
    """In a row with more or fewer cells than the header, every cell that might be the secret one."""
    extra = len(cells) - header.width
    for column in header.secret_columns:
        first, last = sorted((column, column + extra))
        if suspects := cells[max(first, 0) : last + 1]:
            yield suspects[0].start, suspects[-1].end


def _beside_labels(line: Piece) -> Iterator[Span]:
    """A form or a table on its side, where the label is to the left of its values."""
    separator = next((each for each in _DRAWN if each in line.text), "")
    cells = _cells(line, separator) if separator else []
    for column, cell in enumerate(cells[:-1]):
        if _names_secret(cell) and not (column and _LABEL.fullmatch(cells[column - 1].plain)):
            for value in cells[column + 1 :]:
                if _LABEL.fullmatch(value.plain) or _names_secret(value):
                    break
                if len(value.text) > 3 and not ORDINARY.fullmatch(value.plain):
                    yield value.start, value.end


def _in_lists(lines: list[Piece]) -> Iterator[Span]:
    """Under a line such as "Las contraseñas son:", one for each person."""
    listing = False
    for line in lines:
        item = listing and not _FAREWELL.match(line.plain) and _LIST_ITEM.fullmatch(line.text)
        if item and not _header(line):
            part = "named" if item["named"] else "bare"
            if not any(GOES_ON.fullmatch(word) or ORDINARY.fullmatch(word) for word in fold(item[part]).split()[:1]):
                yield line.start + item.start(part), line.end
        else:
            listing = bool(_LIST_HEADING.search(line.text[-200:]))


def _in_stacked_cells(lines: list[Piece]) -> Iterator[Span]:
    """Outlook's plain text gives each cell of a table a line: first the labels, then row after row."""
    secret: list[bool] = []
    values = 0
    for line in lines:
        is_short = len(line.text) <= 60 and not _FAREWELL.match(line.plain)
        is_label = is_short and not re.search(r"[\d@:\t|,;]", line.text) and len(line.text.split()) <= 3
        if values and not is_short:
            secret, values = [], 0
        if not values and is_label and (_names_secret(line) or _LABEL.fullmatch(line.plain)):
            secret.append(_names_secret(line))
        elif is_short and any(secret) and not all(secret):
            if secret[values % len(secret)]:
                yield line.start, line.end
            values += 1
        else:
            secret = []


def _in_one_column(lines: list[Piece]) -> Iterator[Span]:
    """A long run of lone words under a label. A short one may be a subject, a greeting and a name."""
    for is_lone, run in groupby(lines, key=lambda line: len(line.text.split()) == 1):
        heading, *below = run
        if is_lone and len(below) >= LONG_TABLE and _names_secret(heading) and not _header(heading):
            yield from ((each.start, each.end) for each in below)
