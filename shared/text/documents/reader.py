"""Reading documents in a child process. One that hangs its parser or fills the memory costs only that process."""

import codecs
import json
import os
import subprocess
import sys
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import PurePath
from typing import NamedTuple, Self

from shared.text.documents.document import MAX_BYTES, MAX_SECONDS, Document, UnreadableError
from shared.text.plain import GAP, readable

DOCUMENTS = (".pdf", ".docx")
WEB_PAGES = (".html", ".htm")
_TO_START_PYTHON = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH")
# Half a surrogate pair, which a PDF's font table can yield, cannot be stored or sent.
_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")


class DocumentText(NamedTuple):
    text: str
    abridged: bool


class DocumentReader:
    """Starts its process for the first document, and keeps it for the next. It serves one thread."""

    def __init__(self, seconds: float = MAX_SECONDS) -> None:
        self._seconds = seconds
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def read(self, suffix: str, data: bytes) -> Document:
        """A PDF, a Word document or a web page, by its lower-case `suffix`. Raises UnreadableError."""
        _check_size(data)
        connection = self._connection()
        try:
            connection.send_bytes(suffix.encode())
            connection.send_bytes(data)
            answer = json.loads(connection.recv_bytes()) if connection.poll(self._seconds) else None
        except (EOFError, OSError):
            self._stop()
            raise UnreadableError("it ended the process that read it") from None
        if answer is None:
            self._stop()
            raise UnreadableError(f"reading it takes over {self._seconds:g} s")
        if "cause" in answer:
            raise UnreadableError(answer["cause"])
        return Document(answer["html"].translate(_SURROGATES), tuple(answer["margins"]))

    def _connection(self) -> Connection:
        if self._child is None:
            ours, theirs = Pipe()
            with theirs:
                argv = [sys.executable, "-P", "-m", "shared.text.documents.child", str(theirs.fileno())]
                env = {name: os.environ[name] for name in _TO_START_PYTHON if name in os.environ}  # And so no token.
                process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], env=env)
            self._child = process, ours
        return self._child[1]

    def _stop(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            process.kill()
            process.wait()
            connection.close()


def document_text(name: str, data: bytes, *, most: int) -> DocumentText:
    """The text of a file from anybody, cut to its first and last `most` characters in all. Raises UnreadableError.

    A name with no suffix of a document or a web page is read as text. As in `readable`, what is hidden in HTML or
    struck out comes on HIDDEN lines. Nothing is redacted.
    """
    suffix = PurePath(name).suffix.lower()
    if suffix in (*DOCUMENTS, *WEB_PAGES):
        with DocumentReader() as reader:
            text = readable(reader.read(suffix, data).html)
    else:
        text = _plain_text(data)
    if len(text) <= most:
        return DocumentText(text, abridged=False)
    half = max(most - len(GAP), 0) // 2  # A log says what went wrong at its end.
    return DocumentText(text[:half] + GAP + text[len(text) - half :], abridged=True)


def _plain_text(data: bytes) -> str:
    _check_size(data)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # As Windows writes its logs.
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    if not is_utf16 and text.replace("\ufffd", "").isascii():
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")  # Notepad's "ANSI".
    if "\0" in text:
        raise UnreadableError("not text, a web page, a PDF or a .docx file")
    return text.replace("\r\n", "\n")


def _check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"over {MAX_BYTES // 10**6} MB")
