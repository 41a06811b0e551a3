"""The program that parses documents. It answers each suffix and its bytes with JSON, until its socket closes."""

import json
import logging
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from multiprocessing.connection import Connection
from typing import Any

from shared.text.documents.document import MAX_HTML_CHARS, MAX_MEMORY_BYTES, MAX_SECONDS, Document, UnreadableError


def _parse(suffix: str, data: bytes) -> Document:
    if suffix == ".pdf":
        from shared.text.documents.pdf import read_pdf

        return read_pdf(data)
    if suffix == ".docx":
        from shared.text.documents.word import read_word

        return read_word(data)
    from shared.text.documents.web_page import decode_page

    return Document(decode_page(data))


def _answer(suffix: str, data: bytes) -> dict[str, Any]:
    try:
        document = _parse(suffix, data)
    except UnreadableError as error:
        return {"cause": str(error)}
    except MemoryError:
        return {"cause": f"reading it takes over {MAX_MEMORY_BYTES // 10**6} MB of memory"}
    except Exception as error:  # A parser raises nearly anything on a damaged file, and may quote it.
        return {"cause": f"damaged, locked with a password, or not a {suffix} file ({type(error).__name__})"}
    if len(document.html) > MAX_HTML_CHARS:
        return {"cause": f"its text is over {MAX_HTML_CHARS // 10**6} million characters"}
    return asdict(document)


def main() -> None:
    logging.disable()
    with suppress(ValueError):  # macOS has no such limit, and a lower one may be in force.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    with Connection(int(sys.argv[1])) as parent, suppress(EOFError, OSError):
        while True:
            suffix, data = parent.recv_bytes().decode(), parent.recv_bytes()
            signal.alarm(2 * MAX_SECONDS)  # Ends a stuck parser whose parent was killed.
            answer = _answer(suffix, data)
            signal.alarm(0)
            parent.send_bytes(json.dumps(answer).encode())


if __name__ == "__main__":
    main()
