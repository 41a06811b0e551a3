"""HTML as the lines that a browser would show, with marks where it would strike text out or part two cells.

This is a scan and not an HTML parser, because tree builders take quadratic time on hostile nesting, and because
text that a browser would hide must survive for the manipulation screen.
"""

import re

PICTURE = "[img]"
HIDDEN = "[hidden]"
"""Opens a line that the requester's screen did not show, such as an HTML comment, or showed struck out."""
TICKED, UNTICKED = "☒", "☐"

# Unicode keeps these for a program's own use. They are taken out of the input, and never reach the output.
STRIKE, UNSTRIKE, _CELL = MARKS = "\ufdd0", "\ufdd1", "\ufdd2"

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|"
    "form|h1|h2|h3|h4|h5|h6|head|header|hr|html|legend|li|main|nav|ol|option|p|pre|section|summary|table|tbody|tfoot|"
    "thead|tr|ul"
)
_BREAKS_LINE = frozenset(_BLOCKS.split("|"))
_INLINE = (
    "a|abbr|b|base|big|button|cite|code|col|colgroup|del|em|font|i|iframe|img|input|ins|kbd|label|link|mark|meta|"
    "noscript|s|samp|select|small|span|strike|strong|sub|sup|svg|td|template|textarea|th|title|tt|u|wbr"
)
_STRIKING_TAGS = ("s", "del", "strike")
_NEVER_CLOSED = frozenset(("base", "br", "col", "hr", "img", "input", "link", "meta", "wbr"))
# Only known names are tags, so that `Ana <ana@example.org>` and `a < b` stay as they were written.
_NAME = f"{_BLOCKS}|{_INLINE}|[a-z][a-z0-9]?:[a-z]{{1,20}}"
MARKUP = re.compile(
    r"<!--(?P<comment>(?:[^<-]++|<(?!!--)|-(?!->))*+)-->"
    r"|<(?P<raw>style|script|xml)\b[^<>]*+>(?P<code>(?:[^<]++|<(?!/?(?P=raw)\b))*+)</(?P=raw)\s*+>"
    rf"|<(?P<closes>/?)(?P<name>{_NAME})(?=[\s/>])(?P<attributes>[^<>]*+)>"
    r"|<(?:!doctype|\?xml|!\[)[^<>]*+>",
    re.IGNORECASE,
)
_UNSEEN = re.compile(
    r"display: ?none|visibility: ?hidden|(?:opacity|font-size): ?0(?![.\d])|font-size: ?1px|\shidden(?![\w-])",
    re.IGNORECASE,
)
_STRIKING = re.compile("line-through")
_CONCEALING = re.compile(r"line-through|display\s*:\s*none|visibility\s*:\s*hidden|mso-element\s*:\s*comment")
_CSS_COMMENT = re.compile(r"/\*((?:[^*/]++|\*(?!/)|/(?!\*))*+)\*/")
_CSS_CLASS = re.compile(r"\.([\w-]++)\s*+(?:,|$)")
_LABEL = re.compile(r"""\b(?:alt|title)=(?:"([^"]{20,}+)"|'([^']{20,}+)')""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w:-]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s"']++))?""")


def hidden(text: str) -> str:
    """`text` on a line of its own that says so. A single word can give no order, and is dropped."""
    return f"\n{HIDDEN} {' '.join(text.split())}\n" if " " in text.strip() else ""


def struck(text: str) -> str:
    """`text`, marked as struck out on each of its lines."""
    return "\n".join(f"{STRIKE}{line}{UNSTRIKE}" if line.strip() else line for line in text.splitlines() or [""])


def without_markup(markup: str) -> str:
    """The text of `markup`: a quotation's lines start with `>`, and a tab parts the cells of a row."""
    page = _Page(closes_tags="</" in markup)
    position = 0
    for found in MARKUP.finditer(markup):
        page.add(markup[position : found.start()], found)
        position = found.end()
    page.write(markup[position:])
    return page.text()


def without_concealed(markup: str) -> str:
    """`markup` as it was written, less each element that is struck out or not shown."""
    classes = _concealing_classes(markup)
    closed = {found["name"].lower() for found in MARKUP.finditer(markup) if found["closes"]}
    kept, position, concealing, depth = [], 0, "", 0
    for found in MARKUP.finditer(markup):
        name, attributes = (found["name"] or "").lower(), found["attributes"] or ""
        if not depth:
            kept.append(markup[position : found.start()])
        position = found.end()
        has_content = _has_content(name, attributes)
        if depth:
            if has_content and name == concealing:
                depth += -1 if found["closes"] else 1
        elif has_content and not found["closes"] and _conceals(name, _parsed(attributes), classes, closed):
            concealing, depth = name, 1
        elif not found["raw"]:
            kept.append(found[0])
    return "".join(kept) + ("" if depth else markup[position:])


def _concealing_classes(markup: str) -> set[str]:
    styles = " ".join(found["code"] for found in MARKUP.finditer(markup) if (found["raw"] or "").lower() == "style")
    return {"hidden", "msodel", *_styled_classes(styles, _CONCEALING)}


def _has_content(name: str, attributes: str) -> bool:
    return bool(name) and name not in _NEVER_CLOSED and not attributes.endswith("/")


def _conceals(name: str, attributes: dict[str, str], classes: set[str], closed: set[str]) -> bool:
    if name in (*_STRIKING_TAGS, "template"):
        return name in closed
    is_styled = _CONCEALING.search(attributes.get("style", "")) is not None
    return is_styled or "hidden" in attributes or not classes.isdisjoint(attributes.get("class", "").split())


class _Page:
    def __init__(self, *, closes_tags: bool) -> None:
        self._pieces: list[str] = []
        self._quotes = 0
        self._unseen = self._in_row = False
        # Where nothing is ever closed, `<del>` is the name of a key.
        self._striking_tags = _STRIKING_TAGS if closes_tags else ()
        self._striking_classes: set[str] = set()
        self._struck_by, self._struck_depth = "", 0

    def text(self) -> str:
        # Editors wrap each cell in a paragraph, which would put every cell on a line of its own.
        first, *others = "".join(self._pieces).split(_CELL)
        if not others:
            return first
        around = " \t\r\n>"
        return "\t".join(
            [first.rstrip(around), *(each.strip(around) for each in others[:-1]), others[-1].lstrip(around)]
        )

    def write(self, text: str) -> None:
        self._append(struck(text) if self._struck_depth and text.strip() else text)

    def add(self, text: str, tag: re.Match[str]) -> None:
        """Take in the next tag, and the text before it."""
        self.write(text)
        name, closes, attributes = (tag["name"] or "").lower(), bool(tag["closes"]), tag["attributes"] or ""
        if self._unseen:  # Styled out of sight: it stays where it is, since a style can be misjudged, and is repeated.
            self._append(hidden(text))
        self._unseen = not closes and (self._unseen or bool(_UNSEEN.search(attributes)))
        if name == "blockquote":
            self._quotes = max(0, self._quotes + (-1 if closes else 1))
        if (tag["raw"] or "").lower() == "style":
            self._striking_classes.update(_styled_classes(tag["code"], _STRIKING))
        self._follow_strike(name, attributes, closes=closes)
        self._part_cells(name, closes=closes)
        self._append(_stand_in(tag, name))
        if not closes and name in ("input", "option", "li"):
            self.write(_box(name, _parsed(attributes)))

    def _append(self, text: str) -> None:
        if text:
            self._pieces.append(text.replace("\n", "\n> ") if self._quotes else text)

    def _part_cells(self, name: str, *, closes: bool) -> None:
        if name in ("tr", "table"):
            self._in_row = False
        elif name in ("td", "th") and not closes:
            self._append(_CELL if self._in_row else " ")
            self._in_row = True

    def _follow_strike(self, name: str, attributes: str, *, closes: bool) -> None:
        if not name or name in _NEVER_CLOSED or attributes.endswith("/"):
            return
        if self._struck_depth:
            if name == self._struck_by:
                self._struck_depth += -1 if closes else 1
        elif not closes and self._strikes(name, attributes):
            self._struck_by, self._struck_depth = name, 1

    def _strikes(self, name: str, attributes: str) -> bool:
        if name in self._striking_tags or _STRIKING.search(attributes.lower()):
            return True
        if not self._striking_classes:
            return False
        return not self._striking_classes.isdisjoint(_parsed(attributes).get("class", "").split())


def _styled_classes(css: str, style: re.Pattern[str]) -> list[str]:
    rules = (rule.rpartition("{") for rule in css.lower().split("}"))
    return [name for selectors, _, body in rules if style.search(body) for name in _CSS_CLASS.findall(selectors)]


def _parsed(attributes: str) -> dict[str, str]:
    return {name: value.strip("\"'/") for name, value in _ATTRIBUTE.findall(attributes.lower())}


def _box(name: str, attributes: dict[str, str]) -> str:
    """The box of a checkbox, a radio button, a list's option, or an item of an editor's checklist."""
    if name == "option":
        ticked = "selected" in attributes
    elif attributes.get("type") in ("checkbox", "radio"):
        ticked = "checked" in attributes
    elif (state := attributes.get("data-checked") or attributes.get("data-list")) in ("true", "checked"):
        ticked = True
    elif state in ("false", "unchecked"):
        ticked = False
    else:
        return ""
    return f" {TICKED if ticked else UNTICKED} "


def _stand_in(tag: re.Match[str], name: str) -> str:
    if tag["comment"] and not tag["comment"].startswith("[if"):
        return hidden(tag["comment"])
    if tag["raw"]:
        code = tag["code"]
        return hidden(code if tag["raw"].lower() == "script" else " ".join(_CSS_COMMENT.findall(code)))
    labels = "".join(hidden(double or single) for double, single in _LABEL.findall(tag["attributes"] or ""))
    if name == "img":
        return f" {PICTURE} {labels}"
    if name in _BREAKS_LINE and not (tag["closes"] and name in ("div", "li", "option", "tr")):
        return "\n" + labels
    return (" " if name in _BREAKS_LINE else "") + labels
