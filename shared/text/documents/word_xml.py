"""Rewriting a part of a Word document, wherever docx2python would read it otherwise than Word shows it."""

import html
import re

from shared.text.documents.web_page import address_to_add

_RUN = re.compile(rb"<w:r(?: [^>]*+)?>(?:(?!<w:r[ >]).)*?</w:r>", re.DOTALL)
_UNSHOWN = re.compile(rb'<w:(?:vanish|dstrike)(?: w:val="(?:1|true|on)")? ?/>')
_MOVED_AWAY = re.compile(rb"<w:moveFrom [^>]*[^/]>.*?</w:moveFrom>", re.DOTALL)
# Google Docs and LibreOffice write this on ordinary text, and docx2python takes the element for the effect.
_NOT_STRUCK = re.compile(rb'<w:strike w:val="(?:0|false|off)" ?/>')
_UNBROKEN_HYPHEN = re.compile(rb"<w:noBreakHyphen ?/>")
_SYMBOL = re.compile(rb"<w:sym [^>]*+>")
_ARROW = re.compile(rb'(?=.*"Wingdings").*"F0(?:E0|E8)"', re.IGNORECASE)
"""What AutoCorrect makes of `-->` and `==>`. Read as a character, a symbol is an unrelated letter."""

_FIELD_START = rb'w:fldCharType="begin"'
_FIELD = re.compile(_FIELD_START + rb'(?:(?!%s).)*?w:fldCharType="end"[^>]*/>' % _FIELD_START, re.DOTALL)
_INSTRUCTION = re.compile(rb"<w:instrText(?: [^>]*+)?>([^<]*+)")
_TEXT = re.compile(rb"<w:t(?: [^>]*+)?>([^<]*+)")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


def as_shown(part: bytes) -> bytes:
    part = _NOT_STRUCK.sub(b"", _MOVED_AWAY.sub(b"", part))
    part = _UNBROKEN_HYPHEN.sub(_text("-"), part)
    part = _SYMBOL.sub(lambda symbol: _text("→" if _ARROW.match(symbol[0]) else " "), part)
    part = _FIELD.sub(lambda field: field[0] + _address(field[0]), part)
    return _RUN.sub(lambda run: b"" if _UNSHOWN.search(run[0]) else run[0], part)


def _address(field: bytes) -> bytes:
    """A link that was pasted from a browser or a mail is a field, with its address in an instruction."""
    instruction, label = (html.unescape(b"".join(each.findall(field)).decode()) for each in (_INSTRUCTION, _TEXT))
    link = _HYPERLINK.match(instruction)
    address = address_to_add(link[1].replace("\\\\", "\\"), label) if link and label else ""
    return _text(f" ({address})") if address else b""


def _text(text: str) -> bytes:
    return f'<w:t xml:space="preserve">{html.escape(text)}</w:t>'.encode()
