"""The fields of a form, whether it has one on each line, stands in a table, or was run together on one line."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judgement.requests.text.vocabulary import LABELS, Slot
from shared.text.normalize import fold

# A label that nobody listed still ends the value before it.
_UNLISTED_LABEL = re.compile(r"(?:(?<=\s)[A-ZÁÉÍÓÚ][^\W\d]+(?: [a-záéíóúñ]+){0,2}|(?<=\])[a-z]+):(?=\s|$)")
_SENTENCE_AFTER = re.compile(r"(?<=[^\W\d]{4})\. +([¿¡]?[^\W\d]+,?(?: [a-záéíóúñ]+){2}.*)")
_NAMES = (Slot.PERSON, Slot.GIVEN_NAME, Slot.SURNAME, Slot.MANAGER, Slot.DEPARTMENT, Slot.JOB)
_FEWEST_ROWS = 3
_LONGEST_ROW = 8
_DECORATION = " \t*_|()-•.,;"


class Field(NamedTuple):
    label: str
    """Folded."""
    value: str


class RequestForm(NamedTuple):
    fields: list[Field]
    prose: str
    """All that stands outside the fields."""


class FormReader:
    """Finds the fields whose labels are in the word lists or among `labels`."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._known = {*LABELS, *labels}
        names = "|".join(map(re.escape, sorted(self._known, key=len, reverse=True)))
        self._label = re.compile(rf"({names})[ *]*[:\t](?![\\/]\w)")

    def read(self, text: str) -> RequestForm:
        lines = list(self._as_labelled_lines(self._with_lost_cells(text.splitlines())))
        fields: list[Field] = []
        prose: list[str] = []
        is_open = False
        for line in lines:
            lead, found = self._fields_in(line)
            if is_open and not found and len(line.split()) <= 6:
                fields[-1] = Field(fields[-1].label, f"{fields[-1].value}\n{line}".strip())
                is_open = line.startswith(("-", "*", "•"))
                continue
            prose.append(lead)
            fields += found
            is_open = bool(found) and not found[-1].value
        return RequestForm([each for each in fields if each.value], "\n".join(filter(None, prose)))

    def is_field(self, line: str) -> bool:
        lead, found = self._fields_in(line)
        return bool(found) and not lead

    def _with_lost_cells(self, lines: list[str]) -> list[str]:
        """A desk that strips a table's tags leaves only a space after each label. Several such rows are a form."""
        rows = {at: row for at, line in enumerate(lines) if (row := self._as_a_row(line))}
        return [rows.get(at, line) for at, line in enumerate(lines)] if len(rows) >= _FEWEST_ROWS else lines

    def _as_a_row(self, line: str) -> str | None:
        words = line.split()
        if len(words) > _LONGEST_ROW or "\t" in line or self._label.match(fold(line.strip())):
            return None
        ends = (end for end in range(len(words) - 1, 0, -1) if fold(" ".join(words[:end])) in self._known)
        return next((f"{' '.join(words[:end])}: {' '.join(words[end:])}" for end in ends), None)

    def _as_labelled_lines(self, lines: list[str]) -> Iterator[str]:
        """A table whose first row holds the labels becomes a line for each cell."""
        heading: list[str] = []
        for line in filter(str.strip, lines):
            cells = [each.strip(" *:") for each in re.split(r"[\t|]", line.strip(" |"))]
            if len(cells) > 1 and sum(fold(each) in self._known for each in cells) > len(cells) / 2:
                heading = cells
            elif heading and len(cells) == len(heading):
                yield from (f"{label}: {cell}" for label, cell in zip(heading, cells, strict=True))
            elif len(cells) == 2:
                yield ": ".join(cells)
            else:
                heading = []
                yield line

    def _fields_in(self, line: str) -> tuple[str, list[Field]]:
        """What the line holds besides its listed fields, and those fields."""
        if ":" not in line and "\t" not in line:
            return line, []
        plain = "".join(fold(character)[:1] or " " for character in line) if not line.isascii() else line.lower()
        labels = [(*found.span(), found[1]) for found in self._label.finditer(plain) if _is_label(line, found)]
        if not labels:
            return line, []
        first = labels[0][0]
        for found in _UNLISTED_LABEL.finditer(line, first):
            if not any(start < found.end() and found.start() < end for start, end, _ in labels):
                labels.append((*found.span(), ""))
        labels.sort()
        ends = [start for start, _, _ in labels[1:]] + [len(line)]
        fields = [Field(name, _trimmed(line[end:stop])) for (_, end, name), stop in zip(labels, ends, strict=True)]
        unlisted = [line[start:stop] for (start, _, name), stop in zip(labels, ends, strict=True) if not name]
        cut = [_without_prose(each) for each in fields if each.label]
        prose = (line[:first].strip(_DECORATION), *unlisted, *(rest for _, rest in cut))
        return "\n".join(prose).strip(), [field for field, _ in cut]


def _without_prose(field: Field) -> tuple[Field, str]:
    """A name ends with its sentence, as in "Responsable: Marta Roig. Solo necesita la cuenta"."""
    found = _SENTENCE_AFTER.search(field.value) if LABELS.get(field.label) in _NAMES else None
    return (field._replace(value=field.value[: found.start()]), found[1]) if found else (field, "")


def _is_label(line: str, found: re.Match[str]) -> bool:
    """It starts the line or has a capital, unlike the "carpeta:" of "necesito acceso a esta carpeta: Compras"."""
    before = line[: found.start()]
    if not before.strip(_DECORATION):
        return True
    is_capitalised = line[found.start()].isupper()
    if before[-1].isalpha():
        return is_capitalised and before[-1].islower()
    return is_capitalised or " " in found[1]


def _trimmed(value: str) -> str:
    value = value.strip(" \t*_|,;").rstrip(" (.")
    return value.rstrip(")").strip() if value.count(")") > value.count("(") else value
