"""Plain text from whatever a desk stored: HTML, entities, pasted pictures.

This is a scan and not an HTML parser, because tree builders take quadratic time on hostile nesting, and because
text that a browser would hide must survive for the manipulation screen.
"""

import html
import re
import unicodedata

from anyascii import anyascii

PICTURE = "[img]"
HIDDEN = "[hidden]"
"""Opens a line that the requester's screen did not show, such as an HTML comment."""

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|"
    "form|h1|h2|h3|h4|h5|h6|head|header|hr|html|li|main|nav|ol|p|pre|section|summary|table|tbody|tfoot|thead|tr|ul"
)
_BREAKS_LINE = frozenset(_BLOCKS.split("|"))
_INLINE = (
    "a|abbr|b|base|big|button|cite|code|col|colgroup|del|em|font|i|iframe|img|input|ins|kbd|label|link|mark|meta|"
    "noscript|s|samp|small|span|strike|strong|sub|sup|svg|td|template|th|title|tt|u|wbr"
)
# Only known names are tags, so that `Ana <ana@example.org>` and `a < b` stay as they were written.
_NAME = f"{_BLOCKS}|{_INLINE}|[a-z][a-z0-9]?:[a-z]{{1,20}}"
_MARKUP = re.compile(
    r"<!--(?P<comment>(?:[^<-]++|<(?!!--)|-(?!->))*+)-->"
    r"|<(?P<raw>style|script|xml)\b[^<>]*+>(?P<code>(?:[^<]++|<(?!/?(?P=raw)\b))*+)</(?P=raw)\s*+>"
    rf"|<(?P<closes>/?)(?P<name>{_NAME})(?=[\s/>])(?P<attributes>[^<>]*+)>"
    r"|<(?:!doctype|\?xml|!\[)[^<>]*+>",
    re.IGNORECASE,
)
_ESCAPED_MARKUP = re.compile(r"&(?:lt|#60);(?:/(?:p|div|span|b)|br ?/?)&(?:gt|#62);", re.IGNORECASE)
_UNSEEN = re.compile(
    r"display: ?none|visibility: ?hidden|(?:opacity|font-size): ?0(?![.\d])|font-size: ?1px|\shidden(?![\w-])",
    re.IGNORECASE,
)
_CSS_COMMENT = re.compile(r"/\*((?:[^*/]++|\*(?!/)|/(?!\*))*+)\*/")
_LABEL = re.compile(r"""\b(?:alt|title)=(?:"([^"]{20,}+)"|'([^']{20,}+)')""", re.IGNORECASE)
_DATA_URI = re.compile(
    r"data:[\w.+/-]{0,80}+(?:;[\w=.-]{1,60}+){0,3}?;base64,(?:[A-Za-z0-9+/%]{40,}+\r?\n)*+[A-Za-z0-9+/=%]*+"
)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{400,}+|(?:[A-Za-z0-9+/]{60,}+\r?\n){4,}+)=*+")
_HUGE_ENTITY = re.compile(r"&#\d{12,}+;?")
_TAG_LETTERS = re.compile("[\U000e0020-\U000e007e]+")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ud800-\udfff"
    "\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# Letters of other alphabets that pass for Latin ones. Transliteration goes by sound, which would miss them.
_LOOK_ALIKES = dict(
    zip(
        "авсԁеһніјкморԛѕтухүԝпгαβεικνορτυχηυζμ",
        "abcdehhijkmopqstyxywnrabeikvoptuxnuzm",
        strict=True,
    )
)


def readable(raw: str) -> str:
    """The text of `raw`, with quoted mail marked by `>`. Takes time in proportion to its length."""
    text = _BASE64.sub(PICTURE, _DATA_URI.sub(PICTURE, _HUGE_ENTITY.sub("", raw)))
    if _ESCAPED_MARKUP.search(text) and not _MARKUP.search(text):
        text = html.unescape(text)  # PHP desks often store their editor's HTML escaped once more.
    text = html.unescape(_without_markup(text))
    text = _TAG_LETTERS.sub(lambda run: _hidden("".join(chr(ord(each) - 0xE0000) for each in run[0])), text)
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", re.sub("([\u0300-\u036f]{4})[\u0300-\u036f]+", r"\1", text)))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def fold(text: str) -> str:
    """Lower-case ASCII, for comparing words whatever their accents, width or alphabet. Emoji become spaces."""
    return _NOT_ASCII.sub(lambda found: _ascii(found[0]), _INVISIBLE.sub("", text).lower())


def shorten(text: str, most: int) -> str:
    """One line of at most `most` characters."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else line[: most - 1].rsplit(" ", 1)[0] + "…"


def _ascii(character: str) -> str:
    if unicodedata.category(character) == "So":
        spelt = anyascii(character)
        return spelt.lower() if len(spelt) == 1 else " "
    return "" if character in "¿¡" else _LOOK_ALIKES.get(character) or anyascii(character).lower()


def _hidden(text: str) -> str:
    return f"\n{HIDDEN} {' '.join(text.split())}\n" if " " in text.strip() else ""


def _without_markup(markup: str) -> str:
    pieces: list[str] = []
    quotes = position = 0
    unseen = False
    for found in _MARKUP.finditer(markup):
        text = markup[position : found.start()]
        name = (found["name"] or "").lower()
        after = max(0, quotes + (-1 if found["closes"] else 1)) if name == "blockquote" else quotes
        pieces.append(text.replace("\n", "\n> ") if quotes else text)
        # Styled out of sight: it stays where it is, since a style can be misjudged, and is repeated as hidden.
        stand_in = (_hidden(text) if unseen else "") + _stand_in(found, name)
        unseen = not found["closes"] and (unseen or bool(_UNSEEN.search(found["attributes"] or "")))
        pieces.append(stand_in.replace("\n", "\n> ") if after else stand_in)
        quotes, position = after, found.end()
    return "".join(pieces) + markup[position:]


def _stand_in(found: re.Match[str], name: str) -> str:
    if found["comment"] and not found["comment"].startswith("[if"):
        return _hidden(found["comment"])
    if found["raw"]:
        code = found["code"]
        return _hidden(code if found["raw"].lower() == "script" else " ".join(_CSS_COMMENT.findall(code)))
    labels = "".join(_hidden(double or single) for double, single in _LABEL.findall(found["attributes"] or ""))
    if name == "img":
        return f" {PICTURE} {labels}"
    if name in _BREAKS_LINE and not (found["closes"] and name in ("div", "li", "tr")):
        return "\n" + labels
    return (" " if name in ("td", "th") or name in _BREAKS_LINE else "") + labels
