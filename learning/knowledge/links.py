"""Markdown's links to other files. They lead nowhere from a note or a reply, so only their words are kept."""

import re
from collections.abc import Container
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

_ABSOLUTE = re.compile(r"<?(?:[a-z][a-z0-9+.-]*:|//|\\|%5C|www\.)", re.IGNORECASE)
# markdown-it says which lines are prose, but not where in them a link stands.
_CODE_OR_LINK = re.compile(
    r"""(?<!`) (?P<ticks>`++) .{1,1000}? (?P=ticks) | \\.
    | (?P<picture>!)? \[ (?P<label>(?:[^\[\]] | \[[^\[\]]{0,300}+\]){0,300}+) \]
      (?: \( (?P<address><[^<>\n]*+> | (?:[^\s()] | \([^\s()]{0,300}+\)){0,1000}+) (?:\s++"[^"]{0,300}+")? \)
        | \[ (?P<reference>[^\[\]]{0,300}+) \] )""",
    re.VERBOSE | re.DOTALL,
)


def without_relative_links(text: str) -> str:
    """Code, and links with a whole address, stay as they are written."""
    found: dict[str, Any] = {}
    tokens = MarkdownIt().disable("inline").parse(text, found)
    relative = {name: each for name, each in found.get("references", {}).items() if not _ABSOLUTE.match(each["href"])}
    lines = [f"{line}\n" for line in text.split("\n")]
    for start, end in (each.map for each in tokens if each.type == "inline" and each.map):
        prose = _unlinked("".join(lines[start:end]), relative)
        lines[start:end] = [prose, *[""] * (end - start - 1)]
    for start, end in (each["map"] for each in relative.values()):
        lines[start:end] = [""] * (end - start)
    return "".join(lines)


def _unlinked(prose: str, relative_references: Container[str]) -> str:
    def shown(link: re.Match[str]) -> str:
        if link["label"] is None:
            return link[0]
        if link["address"] is not None:
            is_relative = not _ABSOLUTE.match(link["address"])
        else:
            is_relative = normalizeReference(link["reference"] or link["label"]) in relative_references
        if not is_relative:
            return link[0]
        return "" if link["picture"] else _unlinked(link["label"], relative_references)

    return _CODE_OR_LINK.sub(shown, prose)
