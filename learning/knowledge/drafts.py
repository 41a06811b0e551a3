"""What the author of an article did not mean to publish: drafts, comments and deleted text.

An article may be sent to a requester as it is. So in doubt a thing is left out, and `learn` names each file that was.
"""

import re
from pathlib import PurePath

from shared.text.markup import without_concealed
from shared.text.normalize import fold
from shared.text.plain import without_struck

_DRAFT = (
    r"drafts?|borrador(?:es)?|rascunhos?|wip|unpublished|(?:no|sin|nao)[ _-]publica(?:r|d[oa]s?)|do[ _-]not[ _-]publish"
)
_NOT_PUBLIC = r"private|privad[oa]s?|internal|intern[oa]s?|confiden[tc]ial(?:es)?"
_WITHDRAWN = r"archived?|ar(?:ch|qu)ivad[oa]s?|obsolet[eoa]s?|deprecated|deleted|eliminad[oa]s?"
_MARK = f"{_DRAFT}|{_NOT_PUBLIC}|{_WITHDRAWN}"
_MARKED = re.compile(rf"[\W\d_]*(?:is_?)?(?:{_MARK}|hidden|ocult[oa]|trash|papelera|lixeira)[\W_]*")
_UNFINISHED = re.compile(
    rf"\b(?:{_MARK}|hidden|ocult[oa]|pending|pend(?:i)?ente|review|revis(?:ion|ao|ar)|progress|progreso|todo|retired)\b"
)
_STATUS_KEY = re.compile(r"(?:\w+[_-])?(?:status|state|estado|situacao|visibility|visibilidade?|audience|audiencia)")
_PUBLISHED_KEY = re.compile(r"(?:\w+[_-])?(?:publish(?:ed)?|publicad[oa]|publicar|public[oa]?|visible|visivel)")
_NO = ("false", "falso", "no", "nao", "n", "off", "0")
_FOR_STAFF = (
    r"^[\W_]*(?:(?:solo|somente|apenas) )?(?:(?:para|de|for) )?"
    r"(?:(?:notas?|uso|comentarios?) intern[oa]s?|(?:internal|private|staff) (?:notes?|use|only))(?: only)?[\W_]*$"
)
_CALLOUT = re.compile(r"^> ?\[!\w+\][+-]?")
# "Recuperar un borrador" is an article about drafts, so a mark must stand apart from the name.
_MARKED_TITLE = re.compile(
    rf"[\[(](?:e[mn] )?(?:{_MARK})[\])]|^[\W_]*(?:(?:{_MARK})[\W_]+)+$|{_FOR_STAFF}"
    rf"|^[\W_]*(?:{_MARK})(?:[\W_]*$|[*_]*(?::| -))| - (?:{_MARK})[\W_]*$"
    rf"|^\W*(?:status|estado)\W+(?:{_MARK})\W*$"
)
_MARKED_NAME = re.compile(rf"^_*(?:{_DRAFT})[_.-]|[_.-](?:{_DRAFT})[_.-]?v?\d*$")

# YAML's, or Hugo's TOML. Only flat keys matter, and a parser would refuse a whole article for one stray colon.
_FRONT_MATTER = re.compile(
    r"\A\s*+(?:---|\+\+\+)[ \t]*+\n(?=(?:[ \t]*+(?:#[^\n]*+)?\n)*+[^\n:=]{1,60}+[:=])"
    r"(.*?)\n(?:---|\+\+\+|\.\.\.)[ \t]*+(?:\n|\Z)",
    re.DOTALL,
)
_PROPERTY = re.compile(r"""^[ \t]*+["']?([\w-]++)["']?[ \t]*+[:=](.*+(?:\n[ \t]*+- .*+)*+)""", re.MULTILINE)
_META = re.compile(r"<meta\b[^<>]*+>", re.IGNORECASE)
_META_PART = re.compile(r"""\b(name|content)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""", re.IGNORECASE)

_HTML_COMMENT = re.compile(r"<!--(?:[^-]++|-(?!->))*+(?:-->|\Z)")
# In code, these signs mean something else: `%%i` is a batch file's variable.
_CODE = (
    r"^[ \t>]*+(?P<fence>```|~~~)[^`\n]*+\n.*?(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|`[^`\n]++`|^[ \t]*+(?i:for) [^\n%]{0,60}+%%\w in [^\n]*+"
)
_LINK_TO_NOWHERE = r"^ {0,3}\[[^\]\n]{1,40}+\]: ?(?:#|<>)(?=\s)[^\n]*+"  # Markdown's own idiom
# One that is never closed runs to the end, as it does in the editor.
_COMMENTS = (
    r"%%.*?(?:%%|\Z)",  # Obsidian
    r"\{%-? ?comment ?-?%\}.*?(?:\{%-? ?endcomment ?-?%\}|\Z)|\{::comment\}.*?(?:\{:/\w*\}|\Z)",  # Jekyll
    r"\{\{?/\*.*?(?:\*/\}\}?|\Z)|\{# .*?(?:#\}|\Z)",  # MDX, Hugo and Jinja
    r"\{--.*?(?:--\}|\Z)|\{>>.*?(?:<<\}|\Z)|\{~~.*?(?:~>|\Z)|~~\}",  # CriticMarkup
    _LINK_TO_NOWHERE,
)
_CODE_OR_COMMENT = re.compile(rf"(?P<code>{_CODE})|{'|'.join(_COMMENTS)}", re.DOTALL | re.MULTILINE)
_CODE_ALONE = re.compile(_CODE, re.DOTALL | re.MULTILINE)
_CODE_STOOD_HERE = re.compile("\ue001(\\d+)\ue001")


def part_properties(text: str) -> tuple[dict[str, str], str]:
    """What an article's front matter and `meta` tags say of it, and the text below the front matter."""
    properties = {}
    for tag in _META.findall(text):
        parts = {name.lower(): "".join(value) for name, *value in _META_PART.findall(tag)}
        properties[fold(parts.get("name", ""))] = parts.get("content", "")
    if not (front := _FRONT_MATTER.match(text)):
        return properties, text
    for key, value in _PROPERTY.findall(front[1]):
        properties.setdefault(fold(key), value.strip(" \t'\""))
    return properties, text[front.end() :]


def says_draft(properties: dict[str, str]) -> bool:
    return any(
        _says_draft(key, fold(value.partition(" #")[0].strip(" '\"") or value)) for key, value in properties.items()
    )


def _says_draft(key: str, value: str) -> bool:
    if _MARKED.fullmatch(key):
        return value not in ("", *_NO)
    if _PUBLISHED_KEY.fullmatch(key):
        return value in _NO
    if key == "title":
        return is_draft_title(value)
    if key in ("tags", "etiquetas", "labels"):
        return any(map(_MARKED.fullmatch, re.split(r"[,\n/]", value)))
    return bool(_STATUS_KEY.fullmatch(key) and _UNFINISHED.search(value.replace("_", " ")))


def is_draft_path(path: PurePath) -> bool:
    in_folder = any(_MARKED.fullmatch(fold(folder)) for folder in path.parts[:-1])
    return in_folder or is_draft_title(path.stem) or bool(_MARKED_NAME.search(fold(path.stem)))


def is_draft_title(title: str) -> bool:
    return len(title) <= 200 and bool(_MARKED_TITLE.search(_CALLOUT.sub("", fold(title)) + " "))


def is_for_staff(heading: str) -> bool:
    """Whether a section is headed as one that requesters are not to read."""
    return bool(re.match(_FOR_STAFF, fold(heading[:200])))


def without_comments(text: str) -> str:
    """`text` without the comments of Markdown's dialects."""
    return _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", text)


def without_line_comments(text: str) -> str:
    """`text` without the comments that can be told only while its lines are as they were written."""
    return re.sub(_LINK_TO_NOWHERE, "", text, flags=re.MULTILINE)


def without_asides(text: str) -> str:
    """Markdown or plain text, without its comments and what is struck out or hidden. Code stays as it is."""
    code: list[str] = []

    def set_apart(found: re.Match[str]) -> str:
        code.append(found[0])
        return f"\ue001{len(code) - 1}\ue001"

    text = without_comments(_HTML_COMMENT.sub("", text.replace("\ue001", "")))
    text = without_struck(without_concealed(_CODE_ALONE.sub(set_apart, text)))
    return _CODE_STOOD_HERE.sub(lambda found: code[int(found[1])], text)
