"""Undoing what mail transport leaves in a desk's text: encoded headers, quoted-printable, and a wrong character set."""

import quopri
import re
from email.headerregistry import HeaderRegistry

_ENCODED_WORD = r"=\?[\w*-]{1,40}+\?[BbQq]\?[^?\n]{0,1000}+\?="
# The header parser is quadratic in the number of words, so it gets a bounded run of them.
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s{{0,10}}+{_ENCODED_WORD}){{0,50}}+")
_HEADERS = HeaderRegistry()

_UTF8_ESCAPES = r"=(?:C[23]|E2=[89AB][0-9A-F]|F0=9F=[89AB][0-9A-F])(?:=\r?\n)?=[89AB][0-9A-F]"
# No header says that a desk's text is quoted-printable, and `error=E1` must stay. Only these show it.
_SIGNS_OF_QUOTED_PRINTABLE = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        _UTF8_ESCAPES,
        r"""=3D["']|=0D=0A|=20\r?$(?<=[\s.,:]=20)""",
        r"=(?<=[a-z]=)(?<!pass=)(?<!word=)(?<!pwd=)(?<!clave=)(?:E1|E9|ED|F1|F3|FA)[a-z]++(?![\w=&-])",  # impresi=F3n
        r"=(?:(?<=\best=)E1|(?<=\baqu=)ED|(?<=[a-z]{2}[cdgjlnprtv]=)F3)(?![\w=&-])",  # est=E1, fall=F3
        r"^(?=[^\n]{0,70} )[^\n]{69,74}[^=\n]=\r?\n(?=[^\r\n])",  # A full line that ends in a soft break.
    )
]
_SOFT_BREAK = re.compile(r"(?<!=)=\r?\n")
_ESCAPES = re.compile(r"(?:=[0-9A-F]{2})++")
_BARE_EQUALS = re.compile(r"=(?![0-9A-F]{2})")

# How the first bytes of a UTF-8 character look in Windows-1252, Latin-1, Mac Roman and the DOS code pages.
_MAYBE_MOJIBAKE = re.compile("[ÂÃâð][^A-Za-z]|[√├┬¬]|ï[»¿]|‚Ä|[Ä-ß][\x80-\xbf]")


def without_transfer_encoding(text: str) -> str:
    """`text` with its RFC 2047 words and its quoted-printable decoded."""
    if "=" not in text:
        return text
    text = _ENCODED_WORDS.sub(_header, text)
    if not any(sign.search(text) for sign in _SIGNS_OF_QUOTED_PRINTABLE):
        return text
    return "\n".join(map(_unquoted, _SOFT_BREAK.sub("", text).split("\n")))


def without_mojibake(text: str) -> str:
    """`text` with `contraseÃ±a` as `contraseña`. Each line is mended alone, since a thread mixes good and bad."""
    if text.isascii() or not _MAYBE_MOJIBAKE.search(text):
        return text
    from ftfy import fix_encoding  # Slow to import, and most desks never need it.

    return "\n".join(fix_encoding(line) if _MAYBE_MOJIBAKE.search(line) else line for line in text.split("\n"))


def _header(words: re.Match[str]) -> str:
    try:
        return str(_HEADERS("subject", " ".join(words[0].split())))
    except ValueError:  # A codec such as UTF-7 can yield half a surrogate pair.
        return words[0]


def _unquoted(line: str) -> str:
    """A line with a bare `=` was not encoded as a whole, so only its unmistakable escapes are decoded."""
    encoded = not _BARE_EQUALS.search(line)
    return _ESCAPES.sub(
        lambda run: _characters(run[0]) if encoded or re.search(_UTF8_ESCAPES, run[0]) else run[0], line
    )


def _characters(escapes: str) -> str:
    data = quopri.decodestring(escapes.encode())
    try:
        return data.decode()
    except (
        UnicodeDecodeError
    ):  # The header that named the character set is gone, and Outlook's is the other one in use.
        return data.decode("cp1252", errors="replace")
