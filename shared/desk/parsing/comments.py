"""A case's comments: in order, within the size limits, and each with who wrote it."""

from typing import Any, Literal

from shared.case import Comment
from shared.desk.parsing.authors import is_bookkeeping, is_same, person
from shared.desk.parsing.field_map import FieldMap, MappedObject, MissingFactError, fold
from shared.desk.parsing.prose import clean, written
from shared.markers import AGENT_PREFIX, MARK

THREAD_LIMIT = 100_000
COMMENT_LIMIT = 1_000

Author = Literal["requester", "technician", "fleet", "other"]
ROLE_WORDS: dict[Author, str] = {
    "requester": "requester solicitante cliente client customer enduser",
    "technician": "technician tecnico staff admin administrador operator operador soporte support",
    "fleet": "bot service servicio system sistema api agentapi",
}
ONLY_THE_REQUESTER = ("requester", "solicitante")
IN_COMMENTS = ("waiting", "approval", "escalated")


def in_order(entries: list[Any], fields: FieldMap) -> list[MappedObject]:
    """Oldest first, as far as dates or Ids tell."""
    listed = [fields.of(each) for each in entries]
    ends = [(each.moment("comment_at") or 0, each.number("id") or 0) for each in listed[:1] + listed[-1:]]
    return listed[::-1] if ends and ends[0] > ends[1] else listed


def is_thread(value: Any, fields: FieldMap) -> bool:
    first = fields.of(value[0] if isinstance(value, list) and value else None)
    return any(first.values("comment_text")) and any(first.values("comment_author") + first.values("comment_at"))


def read_comments(
    entries: list[Any], fields: FieldMap, requesters: list[str], identity: str | None
) -> tuple[tuple[Comment, ...], bool]:
    """The latest comments that fit, and whether that is all of them."""
    listed = in_order(entries, fields)
    texts = [written(each.values("comment_text") or [each.data], fields) for each in listed]
    # Only the first comment to bear a mark can be the fleet's. Later ones quote it.
    found = [(mark, n) for n, text in enumerate(texts) for mark in MARK.finditer(text) if mark[1] in IN_COMMENTS]
    marks = {n: mark for mark, n in {mark[0]: n for mark, n in reversed(found)}.items()}
    kept: list[Comment] = []
    room = THREAD_LIMIT
    for n in reversed(range(len(listed))[-COMMENT_LIMIT:]):
        kept.append(_comment(listed[n], texts[n], marks.get(n, ""), requesters, identity))
        if (room := room - len(kept[-1].text)) < 0:
            break
    return tuple(reversed(kept)), len(kept) == len(listed)


def _comment(entry: MappedObject, raw: str, mark: str, requesters: list[str], identity: str | None) -> Comment:
    names = entry.texts("comment_author")
    role = fold(entry.text("comment_role"))
    stated = next((author for author, words in ROLE_WORDS.items() if role in words.split()), None)
    author = person(names)
    same = is_same(author, person(requesters))
    internal = _is_internal(entry)
    if internal is None and not (role or same):
        raise MissingFactError("comment_internal", "comments")  # A technician's "do not restart it" would pass unseen.
    internal = not (same or stated == "requester") if internal is None else internal
    text = clean(MARK.sub("", raw))
    by: Author
    if stated == "requester":
        # Every customer has that role, and a colleague in copy can write on the case too.
        is_theirs = same or (same is None and (not names or role in ONLY_THE_REQUESTER))
        by = "requester" if is_theirs else "other"
    elif same and not internal:
        by = "requester"
    elif identity in names or any(name.startswith(AGENT_PREFIX) for name in names):
        by = "fleet"
    elif stated:
        by = stated
    elif mark or (internal and is_bookkeeping(author, text)):
        by = "fleet"
    else:
        by = "technician" if internal else "other"
    return Comment(
        by=by,
        text=f"{text}\n{mark}" if by == "fleet" and mark else text,
        internal=internal,
        may_be_requester=by == "other" and same is None,
    )


def _is_internal(entry: MappedObject) -> bool | None:
    internal, public, kind = entry.flag("comment_internal"), entry.flag("comment_public"), entry.text("comment_type")
    if internal is not None or public is not None:
        return not public if internal is None else internal
    if kind and not kind.isdecimal():
        return any(stem in fold(kind) for stem in ("intern", "priv")) or fold(kind) in ("note", "nota")
    return False if entry.values("comment_internal") else None


read_thread = read_comments  # TRANSITIONAL
