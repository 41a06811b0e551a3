"""From a file's bytes to a bounded text with no secrets in it."""

import re
import threading
from pathlib import PurePath
from typing import Literal

from shared.case import File, FileText
from shared.desk.parsing.prose import clean
from shared.text.documents.document import MAX_BYTES, UnreadableError
from shared.text.documents.reader import DOCUMENTS, WEB_PAGES, document_text
from shared.text.markup import MARKUP
from shared.text.plain import readable
from shared.text.redaction import redact, redact_listed

TEXTS = (".txt", ".log", ".out", ".err", ".csv", ".json", ".xml", ".md", ".eml")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
KEPT_CHARACTERS = 2_000
SEARCHED_CHARACTERS = 1_000_000
MOST_LINES = 200_000
"""Redaction pays by the line. No log within the limit on size has so many."""
MOST_ERRORS = 3
LONGEST_LINE = 200
LINES_ABOVE = 100
ERROR = re.compile(r"\b(?:err(?:or|o)?\b|fatal|fail|fall[oó]|falh|denied|denegad|refused|timed? ?out)|exception", re.I)
_PARSERS = threading.Semaphore(2)
"""Each document is parsed by a process that may take a gigabyte, and a worker has many threads."""


def kind_of(file: File) -> Literal["text", "picture"] | None:
    """By its name, since a download costs a request. A rotated log, such as `app.log.1`, is text."""
    suffix = PurePath(file.name.lower().rstrip(".0123456789")).suffix
    if suffix in PICTURES:
        return "picture"
    return "text" if suffix in (*TEXTS, *DOCUMENTS, *WEB_PAGES) else None


def read_document(file: File, data: bytes) -> FileText:
    try:
        with _PARSERS:
            return file_text(file, document_text(file.name, data, most=MAX_BYTES).text)
    except UnreadableError:
        return FileText(file=file, unread="unreadable")


def file_text(file: File, whole: str) -> FileText:
    """Its two ends, and its last errors wherever they stand. Lines that differ only in their numbers count as one."""
    if not whole.strip():
        return FileText(file=file, unread="unreadable")
    searched = _without_middle(_without_listed_secrets(whole), SEARCHED_CHARACTERS)
    lines = [line[: 4 * LONGEST_LINE] for line in searched.splitlines()]
    latest = {re.sub(r"\d+", "", line): n for n, line in enumerate(lines) if ERROR.search(line)}
    errors = [_quoted(lines, n) for n in sorted(latest.values())[-MOST_ERRORS:]]
    return FileText(file=file, text=_ends(searched), errors=tuple(errors))


def _without_listed_secrets(whole: str) -> str:
    """Before any cut, which could part a password from its heading. A table in HTML has no columns until it is read."""
    text = redact_listed("\n".join(whole.split("\n", MOST_LINES)[:MOST_LINES]))
    return redact_listed(readable(text)) if MARKUP.search(text) else text


def _quoted(lines: list[str], position: int) -> str:
    """One line, free of secrets. What shows a word for one may be a label above it."""
    context = lines[max(position - LINES_ABOVE, 0) : position + 1]
    line = redact("\n".join(context)).rpartition("\n")[2]
    return " ".join(clean(line, LONGEST_LINE).split())


def _ends(whole: str) -> str:
    """In whole lines, since half a log's line reads like somebody's remark. Redaction sees far more than is kept."""
    seen = 8 * KEPT_CHARACTERS
    return _without_middle(clean(_without_middle(whole, 2 * seen), 4 * seen), KEPT_CHARACTERS)


def _without_middle(text: str, most: int) -> str:
    """Half a row would also end its table, and leave the passwords below it with no heading."""
    if len(text) <= most:
        return text
    start, end = text[: most // 2], text[-most // 2 :]
    return "\n".join([start.rpartition("\n")[0] or start, end.partition("\n")[2] or end])
