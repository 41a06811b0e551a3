"""The files of `knowledge/`, read into titled sections."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from stat import S_ISREG

from learning.knowledge import drafts
from shared.text.documents.document import MAX_BYTES, Document, UnreadableError
from shared.text.documents.reader import DOCUMENTS, WEB_PAGES, DocumentReader
from shared.text.markup import without_concealed
from shared.text.plain import HIDDEN, readable

MAX_TEXT_BYTES = 2_000_000
"""Of a Markdown, HTML or text file. A PDF or a Word document may be larger, for its pictures."""
MAX_TOTAL_CHARS = 20_000_000
OTHER_DOCUMENTS = (".doc", ".odt", ".rtf", ".rst", ".mht", ".mhtml", ".pptx")
_HEADING = "\ue000"  # A private-use character carries each heading through the conversion to plain text.
_AS_WRITTEN = "\ue00f"  # Another parts the signs that, in code, must not be taken for the start of a comment.
_COMMENT_SIGN = re.compile(r"[%{]")


@dataclass(frozen=True)
class Section:
    heading: str
    text: str


@dataclass(frozen=True)
class Article:
    source: str
    title: str
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class Unreadable:
    cause: str


_NO_ROOM = Unreadable(f"with it, the articles are over {MAX_TOTAL_CHARS // 10**6} million characters in all")
Stamp = tuple[int, int]
"""A file's time of change and its size."""
Reading = Article | Unreadable | None
"""What a file holds. None for a draft."""


@dataclass(frozen=True)
class Folder:
    readings: dict[Path, Reading] = field(default_factory=dict)
    stamps: dict[Path, Stamp] = field(default_factory=dict)

    @property
    def articles(self) -> list[Article]:
        return [each for each in self.readings.values() if isinstance(each, Article)]

    @property
    def drafts(self) -> list[Path]:
        return [path for path, each in self.readings.items() if each is None]

    @property
    def unreadable(self) -> dict[Path, str]:
        return {path: each.cause for path, each in self.readings.items() if isinstance(each, Unreadable)}


def _markdown(text: str) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    from learning.knowledge.links import without_relative_links

    text = without_relative_links(drafts.without_asides(text))
    heading, lines, start = "", text.split("\n"), 0
    tokens = MarkdownIt().disable("inline").parse(text)
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            yield Section(heading, "\n".join(lines[start : token.map[0]]))
            heading, start = tokens[position + 1].content.strip("*_"), token.map[1]
    yield Section(heading, "\n".join(lines[start:]))


def _html(text: str, code: str = "pre, code, kbd, samp") -> Iterator[Section]:
    """`code` selects the elements in which Markdown's comments are ordinary text."""
    from selectolax.lexbor import LexborHTMLParser

    from shared.text.documents.web_page import drop_boilerplate, spell_out

    # The first parse closes each element where a browser would.
    closed = LexborHTMLParser(text.replace(_HEADING, "")).html or ""
    page = LexborHTMLParser(drafts.without_line_comments(without_concealed(closed)))
    title = None if page.css_first("h1") else page.css_first("title")
    opening = title.text() if title else ""
    page.strip_tags(["head", "script", "style"])
    drop_boilerplate(page)
    spell_out(page)
    for element in page.css(f":is({code}), :is({code}) *"):
        for node in [child for child in element.iter(include_text=True) if child.is_text_node]:
            node.replace_with(_COMMENT_SIGN.sub(rf"\g<0>{_AS_WRITTEN}", node.text_content or ""))
    for heading in page.css("h1, h2, h3, h4"):
        heading.insert_before(_HEADING)
        heading.insert_after(_HEADING)
    # An editor's comments are not for the requester, who may be sent this text.
    shown = (line for line in readable(page.html or "").split("\n") if not line.startswith(HIDDEN))
    body = drafts.without_comments("\n".join(shown)).replace(_AS_WRITTEN, "")
    parts = [drafts.without_asides(opening), *body.split(_HEADING)]
    return map(Section, parts[::2], parts[1::2])


def _document(html: str) -> Iterator[Section]:
    """Many authors make a heading by pressing Bold, so here any line can open the part that is for staff."""
    for section in _html(html, code="body"):
        lines = section.text.split("\n")
        shown = list(takewhile(lambda line: not drafts.is_for_staff(line), lines))
        yield Section(section.heading, "\n".join(shown))
        if len(shown) < len(lines):
            return


def _plain(text: str) -> Iterator[Section]:
    first, _, rest = drafts.without_asides(text).strip().partition("\n")
    yield Section(first, rest) if rest and len(first) <= 120 else Section("", text)


READERS: dict[str, Callable[[str], Iterator[Section]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".html": _html,
    ".htm": _html,
    ".txt": _plain,
    ".pdf": _document,
    ".docx": _document,
}


def stamps(folder: Path) -> dict[Path, Stamp]:
    """Each document in the folder. Editors and Kubernetes keep copies in hidden entries, and Word its lock in `~$`."""
    found = {}
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if is_hidden or path.suffix.lower() not in (*READERS, *OTHER_DOCUMENTS):
            continue
        try:
            status = path.stat()
        except OSError:  # Such as a link to nothing. Reading it will say so.
            found[path] = 0, 0
        else:
            if S_ISREG(status.st_mode):
                found[path] = status.st_ctime_ns, status.st_size
    return found


def _source(path: Path, documents: DocumentReader) -> Document:
    """The file's text, or the HTML that stands for it."""
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise UnreadableError(f"save it as one of {', '.join(READERS)}")
    limit = MAX_BYTES if suffix in DOCUMENTS else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise UnreadableError(f"over {limit // 10**6} MB; split it into articles")
    if suffix in DOCUMENTS:
        return documents.read(suffix, path.read_bytes())
    if suffix in WEB_PAGES:
        from shared.text.documents.web_page import decode_page

        return Document(decode_page(path.read_bytes()))
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableError(f"not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    if "\0" in text:
        raise UnreadableError("not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    return Document(text)


def _article(folder: Path, path: Path, documents: DocumentReader) -> Article | None:
    """None for a draft."""
    # A ZIP file from Windows leaves names that are not UTF-8, and such a name cannot be stored or sent.
    source = Path(os.fsencode(path.relative_to(folder)).decode(errors="replace"))
    if drafts.is_draft_path(source):
        return None
    document = _source(path, documents)
    if any(map(drafts.is_draft_title, document.margins)):
        return None
    # Pasted from a word processor, a no-break space would unmake a heading.
    text = document.html.replace("\r\n", "\n").replace("\xa0", " ")
    properties, text = drafts.part_properties(text)
    sections = list(READERS[path.suffix.lower()](text))
    if properties.get("title") and not sections[0].heading:
        sections[0] = Section(drafts.without_asides(properties["title"]), sections[0].text)
    read = [Section(" ".join(each.heading.split()), each.text.strip()) for each in sections]
    title = next((each.heading for each in read if each.heading or each.text), "") or re.sub("[-_]+", " ", source.stem)
    opening = next((each.text for each in read if each.text), "").partition("\n")[0]
    if drafts.says_draft(properties) or any(map(drafts.is_draft_title, (title, opening))):
        return None
    if not any(each.heading or each.text for each in read):
        raise UnreadableError("it holds no text")
    return Article(source.as_posix(), title, tuple(each for each in _for_requesters(read) if each.text))


def _for_requesters(sections: list[Section]) -> Iterator[Section]:
    """The sections above the first that is for staff. Those below it may be its subsections."""
    return takewhile(lambda section: not drafts.is_for_staff(section.heading), sections)


def _reading(folder: Path, path: Path, documents: DocumentReader) -> Reading:
    try:
        return _article(folder, path, documents)
    except UnreadableError as error:
        return Unreadable(str(error))
    except OSError as error:
        return Unreadable(error.strerror or type(error).__name__)


def read_folder(folder: Path, before: Folder | None = None) -> Folder:
    """What each document holds. An article that has not changed since `before` is not read again."""
    found, room = Folder(stamps=stamps(folder)), MAX_TOTAL_CHARS
    with DocumentReader() as documents:
        for path, stamp in found.stamps.items():
            if before and before.stamps.get(path) == stamp and before.readings[path] != _NO_ROOM:
                reading = before.readings[path]
            else:
                reading = _reading(folder, path, documents)
            size = sum(len(each.text) for each in reading.sections) if isinstance(reading, Article) else 0
            if size > room:
                reading, size = _NO_ROOM, 0
            found.readings[path], room = reading, room - size
    return found


def load_articles(folder: Path) -> list[Article]:
    """All but the drafts and what cannot be read."""
    return read_folder(folder).articles
