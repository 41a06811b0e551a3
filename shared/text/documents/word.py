"""A Word document as HTML, with its steps numbered as Word shows them."""

import io
import re
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring
from docx2python import docx2python
from docx2python.depth_collector import Par
from docx2python.iterators import iter_paragraphs

from shared.text.documents.document import Document

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = "word/styles.xml"
_RUN = re.compile(rb"<w:r(?: [^>]*+)?>(?:(?!<w:r[ >]).)*?</w:r>", re.DOTALL)
_UNSHOWN = re.compile(rb'<w:(?:vanish|dstrike)(?: w:val="(?:1|true|on)")? ?/>')
_MOVED_AWAY = re.compile(rb"<w:moveFrom [^>]*[^/]>.*?</w:moveFrom>", re.DOTALL)
# What docx2python writes in place of a picture, and around its description.
_PICTURE = re.compile(r"----Image alt text---->[^<]*<|----(?:media/|image|https?:|file:)\S*?----")
_BULLET = re.compile(r"^\t*--\t")
_HEADING_TAG = re.compile(r"</?h\d>")
_TAG = re.compile(r"<[^<>]*>")


def read_word(data: bytes) -> Document:
    with ZipFile(io.BytesIO(data)) as archive:
        styles = _style_names(fromstring(archive.read(_STYLES))) if _STYLES in archive.namelist() else {}
        shown = _as_shown(archive)
    with docx2python(shown, html=True, duplicate_merged_cells=False) as content:
        rows = [row for table in (*content.body_pars, *content.footnotes_pars) for row in table]
        margins = [*iter_paragraphs(content.header_pars), *iter_paragraphs(content.footer_pars)]
        lines = (_TAG.sub("", _text(each)).strip() for each in margins)
        return Document("".join(_row(row, styles) for row in rows), tuple(filter(None, lines)))


def _style_names(styles: Element) -> dict[str, str]:
    """A style's Id is in the language of the Word that wrote it, as in `Ttulo1`. A built-in one's name is English."""
    return {
        style.get(f"{_W}styleId", ""): name.get(f"{_W}val", "").lower()
        for style in styles
        if (name := style.find(f"{_W}name")) is not None
    }


def _as_shown(archive: ZipFile) -> io.BytesIO:
    """A copy without pictures, and without the hidden and moved text that docx2python would read like any other."""
    copy = io.BytesIO()
    with ZipFile(copy, "w") as shown:
        for name in archive.namelist():
            if name.endswith((".xml", ".rels")):
                part = _MOVED_AWAY.sub(b"", archive.read(name))
                shown.writestr(name, _RUN.sub(lambda run: b"" if _UNSHOWN.search(run[0]) else run[0], part))
    return copy


def _row(cells: list[list[Par]], styles: dict[str, str]) -> str:
    """Text outside any table comes as a row of one cell."""
    texts = ["".join(_paragraph(each, styles.get(each.style, "")) for each in cell) for cell in cells]
    if len(texts) == 1:
        return texts[0]
    return f"<table><tr><td>{'</td><td>'.join(texts)}</td></tr></table>"


def _paragraph(paragraph: Par, style: str) -> str:
    if style.startswith("toc "):  # The table of contents.
        return ""
    tag = "h1" if style == "title" or style.startswith("heading ") else "p"
    return f"<{tag}>{_text(paragraph)}</{tag}>"


def _text(paragraph: Par) -> str:
    text = _HEADING_TAG.sub("", _PICTURE.sub("", "".join(paragraph.run_strings)))
    return _BULLET.sub("- ", text).strip().replace("\n", "<br>")
