"""An HTML page: its encoding, and what a browser draws that the text between its tags does not say."""

import re
from contextlib import suppress
from string import ascii_lowercase
from xml.parsers import expat

from selectolax.lexbor import LexborHTMLParser, LexborNode

from shared.text.documents.document import UnreadableError

_BOILERPLATE = ", ".join(
    (
        "nav, footer, noscript, [role=navigation], [role=contentinfo], [role=search]",
        "body > header:not(:has(h1)), [role=banner]:not(:has(h1))",
        "#footer, #toc, .toc, .breadcrumb, .breadcrumbs, .headerlink, .skip-link",
        "div[title=header], div[title=footer]",  # LibreOffice
        "[style*='mso-element:header'], [style*='mso-element:footer'], [class^=MsoToc]",  # Word
        "#breadcrumb-section, .page-metadata, .toc-macro, .pageSection:has(#attachments, #comments)",  # Confluence
        ".mw-editsection, .mw-jump-link, .printfooter, #catlinks, #siteSub",  # MediaWiki
    )
)
_ADDRESS = re.compile(r"(?:https?://|ftp://|file:|mailto:|tel:)\S+|\\\\.+", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n]+")
_LIST_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
"""Each of CSS's, with the `type` that means the same."""
_LAST_ROMAN = 3999

# Pages that declare Latin-1 mean Windows-1252, whose quotes and dashes lie among the other's control codes.
_AS_WINDOWS = {code: bytes([code]).decode("cp1252", errors="ignore") for code in range(0x80, 0xA0)}


def decode_page(data: bytes) -> str:
    """The page's source, in the encoding that it declares, or else in UTF-8."""
    try:
        source = LexborHTMLParser(data, encoding=True).raw_html.decode("utf-8-sig")
    except UnicodeDecodeError:
        source = _as_xml_declares(data)
    if "\0" in source:
        raise UnreadableError("not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    return source.translate(_AS_WINDOWS)


def _as_xml_declares(data: bytes) -> str:
    """XHTML may name its encoding only there, and the HTML parser does not look."""
    declared = []
    parser = expat.ParserCreate()
    parser.XmlDeclHandler = lambda _version, encoding, _standalone: declared.append(encoding)
    with suppress(expat.ExpatError, LookupError, ValueError):
        parser.Parse(data[: data.find(b">") + 1])
    if declared and declared[0]:
        with suppress(LookupError, ValueError):
            return data.decode(declared[0])
    raise UnreadableError("not UTF-8 text, and its first 1,024 bytes declare no encoding that fits; save it as UTF-8")


def address_to_add(target: str, label: str) -> str:
    """A link's address, unless its label shows it or it leads nowhere from outside the document."""
    address = target.strip() if target.startswith("\\") else target.strip().replace(" ", "%20")
    if not _ADDRESS.fullmatch(address):
        return ""
    address = address.removeprefix("mailto:").removeprefix("tel:")
    return "" if address.rstrip("/") in label else address


def drop_boilerplate(page: LexborHTMLParser) -> None:
    """Remove what a site or an export puts around every article."""
    for node in page.css(_BOILERPLATE):
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)


def spell_out(page: LexborHTMLParser) -> None:
    """Write each link's address and each list item's number into the text, and join lines as a browser does."""
    for node in page.css("body, body *:not(pre, pre *, textarea)"):
        for text in [child for child in node.iter(include_text=True) if child.is_text_node]:
            text.replace_with(_SPACE.sub(" ", text.text_content or ""))
    for link in page.css("a[href]"):
        if address := address_to_add(link.attributes["href"] or "", link.text()):
            link.insert_after(f" ({address})")
    for listing in page.css("ol, ul"):
        number = _number(listing, "start", 1)
        for item in [child for child in listing.iter() if child.tag == "li"]:
            number = _number(item, "value", number)
            _begin_with(item, _marker(listing, number))
            number += 1


def _number(node: LexborNode, attribute: str, default: int) -> int:
    written = (node.attributes.get(attribute) or "").strip()
    return int(written) if written.isdecimal() and len(written) < 7 else default


def _marker(listing: LexborNode, number: int) -> str:
    if listing.tag == "ul":
        return "- "
    style = listing.attributes.get("style") or ""
    kind = next((kind for name, kind in _LIST_STYLES.items() if name in style), listing.attributes.get("type"))
    if kind in ("a", "A") and 0 < number <= len(ascii_lowercase):
        label = ascii_lowercase[number - 1]
    elif kind in ("i", "I") and 0 < number <= _LAST_ROMAN:
        from docx2python.numbering_formats import lower_roman  # Slow to import, and few pages need it.

        label = lower_roman(number)
    else:
        return f"{number}. "
    return f"{label if kind.islower() else label.upper()}. "


def _begin_with(item: LexborNode, marker: str) -> None:
    """Beside the item's first words, which may be inside a paragraph of their own."""
    texts = (node for node in item.traverse(include_text=True) if node.is_text_node)
    if first := next((node for node in texts if (node.text_content or "").strip()), None):
        first.insert_before(marker)
