"""A PDF as HTML. It has no structure but its looks, so a line in larger type than the rest is taken for a heading."""

import html
import io
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, PdfReader, mult
from pypdf.errors import FileNotDecryptedError

from shared.text.documents.document import MAX_PAGES, Document, UnreadableError
from shared.text.documents.web_page import address_to_add

HEADING_SCALE = 1.15
PARAGRAPH_GAP = 1.8
"""Lines further apart than this many times their type size are in different paragraphs."""
MARGIN_LINES = 2
_PAGE_NUMBER = re.compile(r"\W*(?:p[aá]g(?:e|ina|\.)? ?)?\d{1,4}(?: ?(?:/|de|of) ?\d{1,4})?\W*", re.IGNORECASE)
_STEP_WITHOUT_SPACE = re.compile(r"^(\d{1,3}[.)]|[a-z]\))(?=[^\W\d])")
# A typesetter's "ﬁ" is one character, and a command or an address that holds it does not work when pasted.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


@dataclass
class _Line:
    text: str = ""
    size: float = 0.0
    height: float = 0.0
    """Of its baseline, from the foot of the page."""


def read_pdf(data: bytes) -> Document:
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > MAX_PAGES:
            raise UnreadableError(f"over {MAX_PAGES} pages")
    except FileNotDecryptedError:
        raise UnreadableError("it needs a password") from None
    lines = [_lines(page) for page in pages]
    if not any(lines):
        raise UnreadableError("it holds no text; a scan needs OCR first")
    margins = _running_lines(lines)
    bodies = [[line for line in page if line not in margin] for page, margin in zip(lines, margins, strict=True)]
    usual_size = _usual_size(bodies)
    for page, body in zip(pages, bodies, strict=True):
        _add_addresses(page, body)
    in_margins = dict.fromkeys(line.text for margin in margins for line in margin)
    return Document("".join(_html(body, usual_size) for body in bodies), tuple(in_margins))


def _lines(page: PageObject) -> list[_Line]:
    lines = [_Line()]

    def take(text: str, page_matrix: Any, text_matrix: Any, _font: Any, size: float) -> None:
        matrix = mult(text_matrix, page_matrix)
        for position, piece in enumerate(text.split("\n")):
            if position:
                lines.append(_Line())
            if piece.strip() and not lines[-1].text.strip():
                lines[-1].size, lines[-1].height = round(size * math.hypot(*matrix[2:4]), 1), matrix[5]
            lines[-1].text += piece

    page.extract_text(visitor_text=take)
    for line in lines:
        line.text = _STEP_WITHOUT_SPACE.sub(r"\1 ", line.text.strip().translate(_LIGATURES))
    return [line for line in lines if line.text]


def _running_lines(pages: list[list[_Line]]) -> list[list[_Line]]:
    """Each page's number, and the lines at its head or foot that most pages have in the same place."""

    def shape(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.height)

    by_height = [sorted(page, key=lambda line: line.height) for page in pages]
    edges = [page[:MARGIN_LINES] + page[-MARGIN_LINES:] for page in by_height]
    pages_with = Counter(each for edge in edges for each in set(map(shape, edge)))
    most = max(2, len(pages) / 2)
    return [
        [line for line in edge if pages_with[shape(line)] >= most or _is_page_number(line, edge[0])] for edge in edges
    ]


def _is_page_number(line: _Line, lowest: _Line) -> bool:
    return line is lowest and bool(_PAGE_NUMBER.fullmatch(line.text))


def _usual_size(pages: list[list[_Line]]) -> float:
    letters: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        letters[line.size] += len(line.text)
    return max(letters, key=letters.__getitem__, default=0.0)


def _add_addresses(page: PageObject, lines: list[_Line]) -> None:
    """A link is a rectangle laid over the page. Its address goes at the end of the line that it covers."""
    for note in (each.get_object() for each in page.annotations or ()):
        if not isinstance(note, dict) or "/A" not in note or "/URI" not in note["/A"] or "/Rect" not in note:
            continue
        foot, head = sorted(map(float, note["/Rect"][1::2]))
        line = next((each for each in lines if foot - 1 <= each.height <= head), None)
        if line and (address := address_to_add(str(note["/A"]["/URI"]), line.text)):
            line.text += f" ({address})"


def _html(lines: list[_Line], usual_size: float) -> str:
    blocks: list[list[_Line]] = []
    for line in lines:
        last = blocks[-1][-1] if blocks else None
        if last and last.size == line.size and abs(last.height - line.height) <= PARAGRAPH_GAP * line.size:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return "".join(_block(block, is_heading=block[0].size > HEADING_SCALE * usual_size) for block in blocks)


def _block(lines: list[_Line], *, is_heading: bool) -> str:
    texts = [html.escape(line.text) for line in lines]
    return f"<h1>{' '.join(texts)}</h1>" if is_heading else f"<p>{'<br>'.join(texts)}</p>"
