"""Keeping a big answer from the desk within a worker's memory.

Parsed as it comes, an answer takes up to thirty times its size, and a worker reads many at once. So one thread at a
time may hold a big one, and cuts it down while it is still bytes. Each cut of text leaves a GAP, which makes the case
`abridged`.
"""

import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from shared.desk.parsing.comments import COMMENT_LIMIT
from shared.errors import UnavailableError
from shared.text.plain import GAP

SMALL_BYTES = 2**16
"""An answer up to this size is parsed as it is."""
BIG_BYTES = 2**21
"""Past this size, an answer is read on only in its turn."""
STRING_BYTES = 2**20
"""A longer string keeps its two ends."""
END_BYTES = 2**20
"""This much text is kept at each end of an answer. Between them, only strings of SHORT_BYTES are."""
SHORT_BYTES = 300
LIST_END = COMMENT_LIMIT + 1
"""A list keeps this many entries at each end, since either may be the newest."""
MAX_VALUES = 500_000
MAX_PARSED_BYTES = 2**24
MAX_KEPT_BYTES = 2**23
VALUE_BYTES = 100
"""About what Python spends on a value, besides its text."""

_READING, _PARSING = threading.Lock(), threading.Lock()
_GAP = json.dumps(GAP)[1:-1].encode()
_OBJECT = re.compile(rb'\{\s*+"')
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BASE64 = re.compile(rb"[A-Za-z0-9+/=\\]{2048,}+")
# A byte that is not within an escape, nor within a UTF-8 character. No escape holds a space.
_BOUNDARY = re.compile(rb" |(?<!\\)[^0-9A-Fa-f\x80-\xbf]")
_UP_TO_LAST_BOUNDARY = re.compile(rb".*(?=%b)" % _BOUNDARY.pattern, re.DOTALL)


class TooLargeError(Exception):
    """Even cut down, the answer would not fit."""


@contextmanager
def turn_to_read(seconds: float) -> Iterator[float]:
    """Wait up to `seconds` until no other big answer is in memory. Yields how long that took."""
    began = time.monotonic()
    if not _READING.acquire(timeout=seconds):
        raise UnavailableError("this process is busy reading other big cases")
    try:
        yield time.monotonic() - began
    finally:
        _READING.release()


@contextmanager
def turn_to_parse() -> Iterator[None]:
    """Parsing holds the interpreter anyway, so taking turns costs no time."""
    with _PARSING:
        yield


def slimmed(answer: bytearray) -> bytearray:
    """The same JSON, with less of its pictures and of its long texts."""
    answer = _with_short_pictures(answer)
    strings = _long_strings(answer)
    left = sum(min(end - start, STRING_BYTES) for start, end in strings)
    kept, position, passed = bytearray(), 0, 0
    with memoryview(answer) as view:
        for start, end in strings:
            size = min(end - start, STRING_BYTES)
            left -= size
            kept += view[position:start]
            kept += _ends(answer, start, end) if min(passed, left) < END_BYTES else _GAP
            position, passed = end, passed + size
        if len(kept) + len(answer) - position > MAX_PARSED_BYTES:
            raise TooLargeError
        kept += view[position:]
    return kept


def prune(data: Any) -> None:
    """Take the middle out of each very long list within `data`. Raises TooLargeError if too much is left."""
    waiting, size = [data], 0
    while waiting:
        value = waiting.pop()
        size += VALUE_BYTES
        if isinstance(value, str):
            size += len(value)
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            if len(value) > 2 * LIST_END + 1:
                value[LIST_END:-LIST_END] = [GAP]
            waiting += value
    if size > MAX_KEPT_BYTES:
        raise TooLargeError


def _with_short_pictures(answer: bytearray) -> bytearray:
    """Each picture stays long enough to be known for one."""
    kept, position = bytearray(), 0
    with memoryview(answer) as view:
        for start, end in _base64_runs(answer):
            if _is_picture(answer, start, end):
                kept += view[position:start]
                kept += answer[start : start + 600].rstrip(b"\\") + b"A" * 400
                position = end - 100
        if not position:
            return answer
        kept += view[position:]
    return kept


def _base64_runs(answer: bytearray) -> Iterator[tuple[int, int]]:
    """Trying one byte in a thousand finds all but the start of each run, and is far quicker than a search."""
    position = 0
    while position < len(answer):
        if run := _BASE64.match(answer, position):
            yield run.span()
        position = (run.end() if run else position) + 1000


def _is_picture(answer: bytearray, start: int, end: int) -> bool:
    """Words in another alphabet, or one to a line, are written with the same bytes."""
    escapes_text = answer.find(b"\\u", start, end) >= 0 or answer.find(b"\\\\", start, end) >= 0
    return not escapes_text and answer.count(b"\\n", start, end) * 60 < end - start


def _long_strings(answer: bytearray) -> list[tuple[int, int]]:
    """Where the text of each long string lies. Raises TooLargeError for too many values."""
    opening = _OBJECT.search(answer)  # PHP's notices, which come first, may hold a stray quote.
    position = opening.start() if opening else 0
    spans, values = [], 0
    for count, found in enumerate(_STRING.finditer(answer, position)):
        start, end = found.span()
        values += _values_between(answer, position, start)
        if max(values, count // 2) > MAX_VALUES:
            raise TooLargeError
        if end - start > SHORT_BYTES:
            spans.append((start + 1, end - 1))
        position = end
    if values + _values_between(answer, position, len(answer)) > MAX_VALUES:
        raise TooLargeError
    return spans


def _values_between(answer: bytearray, start: int, end: int) -> int:
    return answer.count(b",", start, end) + answer.count(b"{", start, end) + answer.count(b"[", start, end)


def _ends(answer: bytearray, start: int, end: int) -> bytearray:
    if end - start <= STRING_BYTES:
        return answer[start:end]
    half = STRING_BYTES // 2
    head = _UP_TO_LAST_BOUNDARY.match(answer, start, start + half)
    tail = _BOUNDARY.search(answer, end - half, end)
    return answer[start : head.end() if head else start] + _GAP + answer[tail.start() if tail else end : end]
