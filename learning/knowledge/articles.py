"""The files of `knowledge/`, read into titled sections."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from learning.knowledge import drafts
from shared.errors import SetupError
from shared.text.markup import without_concealed
from shared.text.plain import HIDDEN, readable
from shared.toml_file import read_text

MAX_FILE_BYTES = 2_000_000
MAX_TOTAL_BYTES = 20_000_000
_HEADING = "\ue000"  # A private-use character carries each heading through the conversion to plain text.


@dataclass(frozen=True)
class Section:
    heading: str
    text: str


@dataclass(frozen=True)
class Article:
    source: str
    title: str
    sections: tuple[Section, ...]


def _markdown(text: str) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    text = drafts.without_asides(text)
    heading, lines, start = "", text.split("\n"), 0
    tokens = MarkdownIt().disable("inline").parse(text)
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            yield Section(heading, "\n".join(lines[start : token.map[0]]))
            heading, start = tokens[position + 1].content.strip("*_"), token.map[1]
    yield Section(heading, "\n".join(lines[start:]))


def _html(text: str) -> Iterator[Section]:
    from selectolax.lexbor import LexborHTMLParser

    # The first parse closes each element where a browser would.
    page = LexborHTMLParser(without_concealed(LexborHTMLParser(text.replace(_HEADING, "")).html or ""))
    title = None if page.css_first("h1") else page.css_first("title")
    opening = title.text() if title else ""
    page.strip_tags(["head", "nav", "footer", "script", "style"])
    for heading in page.css("h1, h2, h3, h4"):
        heading.insert_before(_HEADING)
        heading.insert_after(_HEADING)
    # An editor's comments are not for the requester, who may be sent this text.
    shown = (line for line in readable(page.html or "").split("\n") if not line.startswith(HIDDEN))
    parts = [drafts.without_asides(opening), *drafts.without_comments("\n".join(shown)).split(_HEADING)]
    return map(Section, parts[::2], parts[1::2])


def _plain(text: str) -> Iterator[Section]:
    first, _, rest = drafts.without_asides(text).strip().partition("\n")
    yield Section(first, rest) if rest and len(first) <= 120 else Section("", text)


READERS: dict[str, Callable[[str], Iterator[Section]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".html": _html,
    ".htm": _html,
    ".txt": _plain,
}


def files(folder: Path) -> list[Path]:
    """Hidden entries are left out: editors and Kubernetes keep second copies in them."""
    shown = (path for path in folder.rglob("*") if not any(part[0] == "." for part in path.relative_to(folder).parts))
    return sorted(path for path in shown if path.is_file())


def _article(folder: Path, path: Path) -> Article | None:
    """None for a draft."""
    source = path.relative_to(folder)
    if drafts.is_draft_path(source):
        return None
    text = read_text(path).replace("\xa0", " ")  # Pasted from a word processor, it would unmake a heading.
    if "\0" in text:
        raise SetupError(f"{path}: not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    properties, text = drafts.part_properties(text)
    sections = list(READERS[path.suffix.lower()](text))
    if properties.get("title") and not sections[0].heading:
        sections[0] = Section(drafts.without_asides(properties["title"]), sections[0].text)
    read = [Section(" ".join(each.heading.split()), each.text.strip()) for each in sections]
    title = next((each.heading for each in read if each.heading or each.text), "") or re.sub("[-_]+", " ", path.stem)
    opening = next((each.text for each in read if each.text), "").partition("\n")[0]
    if drafts.says_draft(properties) or any(map(drafts.is_draft_title, (title, opening))):
        return None
    return Article(source.as_posix(), title, tuple(each for each in _for_requesters(read) if each.text))


def _for_requesters(sections: list[Section]) -> Iterator[Section]:
    """The sections above the first that is for staff. Those below it may be its subsections."""
    return takewhile(lambda section: not drafts.is_for_staff(section.heading), sections)


def load_articles(folder: Path) -> list[Article]:
    """All but the drafts."""
    return [article for article in read_folder(folder).values() if article]


def read_folder(folder: Path) -> dict[Path, Article | None]:
    """What each file of a searched format holds: an article, or None for a draft."""
    sizes = {path: path.stat().st_size for path in files(folder) if path.suffix.lower() in READERS}
    for path, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise SetupError(f"{path}: over {MAX_FILE_BYTES // 10**6} MB; split it into articles")
    if sum(sizes.values()) > MAX_TOTAL_BYTES:
        raise SetupError(f"{folder}: its articles are over {MAX_TOTAL_BYTES // 10**6} MB in all")
    return {path: _article(folder, path) for path in sizes}
