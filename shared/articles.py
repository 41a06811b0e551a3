"""The files of `knowledge/`, read into titled sections."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shared.errors import FixSetupError
from shared.text import HIDDEN, readable
from shared.toml_file import read_text

MAX_FILE_BYTES = 2_000_000
MAX_TOTAL_BYTES = 20_000_000
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(\w+:.*?)\n---[ \t]*\n", re.DOTALL)
_COMMENT = re.compile(r"<!--(?:[^-]++|-(?!->))*+(?:-->|\Z)")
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

    heading = ""
    if front := _FRONT_MATTER.match(text):
        title = re.search(r"^title:(.*)", front[1], re.MULTILINE)
        heading, text = title[1].strip(" \t'\"") if title else "", text[front.end() :]
    text = _COMMENT.sub("", text)
    lines, start = text.split("\n"), 0
    tokens = MarkdownIt().disable("inline").parse(text)
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            yield Section(heading, "\n".join(lines[start : token.map[0]]))
            heading, start = tokens[position + 1].content.strip("*_"), token.map[1]
    yield Section(heading, "\n".join(lines[start:]))


def _html(text: str) -> Iterator[Section]:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(text.replace(_HEADING, ""))
    title = None if page.css_first("h1") else page.css_first("title")
    opening = title.text() if title else ""
    page.strip_tags(["head", "nav", "footer", "script", "style"])
    for heading in page.css("h1, h2, h3, h4"):
        heading.insert_before(_HEADING)
        heading.insert_after(_HEADING)
    # An editor's comments are not for the requester, who may be sent this text.
    shown = (line for line in readable(page.html or "").split("\n") if not line.startswith(HIDDEN))
    parts = [opening, *"\n".join(shown).split(_HEADING)]
    return map(Section, parts[::2], parts[1::2])


def _plain(text: str) -> Iterator[Section]:
    first, _, rest = text.strip().partition("\n")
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


def _article(folder: Path, path: Path) -> Article:
    text = read_text(path).replace("\xa0", " ")  # Pasted from a word processor, it would unmake a heading.
    if "\0" in text:
        raise FixSetupError(f"{path}: not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    read = [Section(" ".join(each.heading.split()), each.text.strip()) for each in READERS[path.suffix.lower()](text)]
    title = next((each.heading for each in read if each.heading or each.text), "") or re.sub("[-_]+", " ", path.stem)
    return Article(path.relative_to(folder).as_posix(), title, tuple(each for each in read if each.text))


def load_articles(folder: Path) -> list[Article]:
    sizes = {path: path.stat().st_size for path in files(folder) if path.suffix.lower() in READERS}
    for path, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise FixSetupError(f"{path}: over {MAX_FILE_BYTES // 10**6} MB; split it into articles")
    if sum(sizes.values()) > MAX_TOTAL_BYTES:
        raise FixSetupError(f"{folder}: its articles are over {MAX_TOTAL_BYTES // 10**6} MB in all")
    return [_article(folder, path) for path in sizes]
