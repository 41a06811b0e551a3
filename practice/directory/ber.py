"""The little of ASN.1's encoding that LDAP uses: a one-byte tag, a definite length, and a body."""

import io
from typing import NamedTuple

INTEGER, TEXT, ENUMERATED, SEQUENCE, SET = 0x02, 0x04, 0x0A, 0x30, 0x31
LONGEST_BODY = 2**20


class Element(NamedTuple):
    tag: int
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def number(self) -> int:
        return int.from_bytes(self.body)

    @property
    def parts(self) -> list["Element"]:
        stream = io.BytesIO(self.body)
        return list(iter(lambda: read(stream), None))


def read(stream: io.BufferedIOBase) -> Element | None:
    """The next element, or None at the end."""
    if len(head := stream.read(2)) < 2:
        return None
    length = int.from_bytes(stream.read(head[1] & 0x7F)) if head[1] & 0x80 else head[1]
    if length > LONGEST_BODY or len(body := stream.read(length)) < length:
        raise ValueError("not an LDAP message")
    return Element(head[0], body)


def encode(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    length = bytes([len(body)]) if len(body) < 0x80 else b"\x84" + len(body).to_bytes(4)
    return bytes([tag]) + length + body


def text(value: str) -> bytes:
    return encode(TEXT, value.encode())
