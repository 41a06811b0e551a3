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
from shared.text.documents.word_xml import as_shown

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = "word/styles.xml"
# What docx2python writes in place of a picture, and around its description.
_PICTURE = re.compile(r"----Image alt text---->[^<]*<|----(?:media/|image|https?:|file:)\S*?----")
_NOTE_MARK = re.compile(r"----(?:foot|end)note(\d+)----|^(?:foot|end)note(\d+)\)")
_BULLET = re.compile(r"^\t*--\t")
_HEADING_TAG = re.compile(r"</?h\d>")
_TAG = re.compile(r"<[^<>]*>")


def read_word(data: bytes) -> Document:
    with ZipFile(io.BytesIO(data)) as archive:
        styles = _style_names(fromstring(archive.read(_STYLES))) if _STYLES in archive.namelist() else {}
        shown = _without_pictures(archive)
    with docx2python(shown, html=True, duplicate_merged_cells=False) as content:
        notes = [*iter_paragraphs(content.footnotes_pars), *iter_paragraphs(content.endnotes_pars)]
        rows = [*(row for table in content.body_pars for row in table), [notes]]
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


def _without_pictures(archive: ZipFile) -> io.BytesIO:
    copy = io.BytesIO()
    with ZipFile(copy, "w") as shown:
        for name in archive.namelist():
            if name.endswith((".xml", ".rels")):
                shown.writestr(name, as_shown(archive.read(name)))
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
    text = _NOTE_MARK.sub(r"[\1\2]", text)
    return _BULLET.sub("- ", text).strip().replace("\n", "<br>")
