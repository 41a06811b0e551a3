"""Forms and checklists. An option that was not chosen is the form's wording, and not something that a person said."""

import re
from typing import NamedTuple

_EMPTY = r"[☐□▢◻◽⬜❏❐❑❒○◯⚪🔲]|\[[ _]{0,3}\]|(?<!\w)\( {1,3}\)"
_TICKED = r"[☒☑⊠▣■◼⬛●◉🔘✅✔✓]|\[ ?[xX*✓✔] ?\]|(?<!\w)\( ?[xX*•] ?\)"
_BOX = re.compile(f"({_EMPTY}|{_TICKED})")
_EMPTY_BOX = re.compile(_EMPTY)
_TICKED_BOX = re.compile(_TICKED)
_NO = r"(?:no|n[aã]o|n/a|no aplica|false|falso|ningun[oa]|none)"
_ANSWERED_NO = re.compile(rf"(?:[:?=|][*_ :]*| [-–] )(?i:{_NO})[.*| ]*$")
# A table's row arrives as one line, with only a capital to show where its last cell starts.
_ROW_ENDS_IN_NO = re.compile(r"(?<=[a-záéíóúñ]) (?:No|NO|Não)$")
_LABEL = re.compile(r"[^.,;:!?¿]{2,80}$")
_FILLED_IN = re.compile(r"[:.;] +(?=[^\W_])")
_BARE_NO = re.compile(rf"{_NO}\.?", re.IGNORECASE)


class Form(NamedTuple):
    lines: list[str]
    """The text, with only what was chosen."""
    declined: list[str]
    """Options left unticked, and labels answered with a no."""
    unclear: list[str]
    """Lines beside an empty box that stands alone, and the options of a form with nothing ticked."""


def read_form(lines: list[str]) -> Form:
    form = Form([], [], [])
    written = [at for at, line in enumerate(lines) if line]
    lone = [n for n, at in enumerate(written) if _EMPTY_BOX.fullmatch(lines[at])]
    unclear = {at for n in lone for at in written[max(0, n - 1) : n + 2]}
    # With nothing ticked anywhere, the boxes may be the bullets of a list of things to do.
    unticked = form.declined if any(map(_TICKED_BOX.search, lines)) else form.unclear
    for at, line in enumerate(lines):
        if at in unclear:
            form.unclear.append(_BOX.sub("", line))
        elif line.startswith(">"):
            form.lines.append(line)
        else:
            _add(_chosen(line, unticked), form)
    return form


def _add(line: str, form: Form) -> None:
    if _BARE_NO.fullmatch(line):
        while form.lines and not form.lines[-1]:
            form.lines.pop()
        if form.lines and form.lines[-1].rstrip("*_").endswith((":", "?")) and not form.lines[-1].startswith(">"):
            line = f"{form.lines.pop()} {line}"
    no = _ANSWERED_NO.search(line[:300]) or (_ROW_ENDS_IN_NO.search(line) if len(line) < 60 else None)
    label = _LABEL.search(line[: no.start()]) if no and no.end() == len(line) else None
    if label:
        form.declined.append(label[0].strip("*_|- "))
        line = line[: label.start()].rstrip("¿ ")
    form.lines.append(line)


def _chosen(line: str, declined: list[str]) -> str:
    """`line` without its boxes. Its unticked options go to `declined`."""
    pieces = _BOX.split(line)
    if len(pieces) == 1:
        return line
    texts, boxes = [each.strip(" -*|,;") for each in pieces[::2]], pieces[1::2]
    heading, options = (texts[0], texts[1:]) if texts[-1] else ("", texts[:-1])  # The box may follow its label.
    ticked: list[str] = []
    for box, option in zip(boxes, options, strict=True):
        if _EMPTY_BOX.fullmatch(box):
            label, *filled_in = _FILLED_IN.split(option, maxsplit=1)  # As in "☐ Otro: huele a quemado".
            declined.append(label)
            ticked += filled_in
        else:
            ticked.append(option)
    if heading and ticked:
        return f"{heading.rstrip(':')}: {', '.join(ticked)}"
    return heading or ", ".join(ticked)
