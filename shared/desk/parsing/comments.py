"""A case's comments: in order, within the size limits, and each with who wrote it."""

from typing import Any, Literal, NamedTuple

from shared.case import WAITS, Comment
from shared.desk.parsing.authors import is_bookkeeping, is_same, person
from shared.desk.parsing.field_map import FieldMap, MappedObject, MissingFactError
from shared.desk.parsing.prose import clean, written
from shared.markers import AGENT_PREFIX, MARK
from shared.public_messages import has_fleets_heading
from shared.text.normalize import fold_name

THREAD_LIMIT = 100_000
COMMENT_LIMIT = 1_000

Author = Literal["requester", "technician", "fleet", "other"]
ROLE_WORDS: dict[Author, str] = {
    "requester": "requester solicitante cliente client customer enduser",
    "technician": "technician tecnico staff admin administrador operator operador soporte support",
    "fleet": "bot service servicio system sistema api agentapi",
}
ONLY_THE_REQUESTER = ("requester", "solicitante")
IN_COMMENTS = (*WAITS, "escalated")


def in_order(entries: list[Any], fields: FieldMap) -> list[MappedObject]:
    """Oldest first, as far as dates or Ids tell."""
    listed = [fields.of(each) for each in entries]
    ends = [(each.moment("comment_at") or 0, each.number("id") or 0) for each in listed[:1] + listed[-1:]]
    return listed[::-1] if ends and ends[0] > ends[1] else listed


def is_thread(value: Any, fields: FieldMap) -> bool:
    """Whether `value` is a list whose first entry looks like a comment."""
    first = fields.of(value[0] if isinstance(value, list) and value else None)
    return any(first.values("comment_text")) and any(first.values("comment_author") + first.values("comment_at"))


def read_comments(
    entries: list[Any], fields: FieldMap, requesters: list[str], identity: str | None
) -> tuple[tuple[Comment, ...], bool]:
    """The latest comments that fit, and whether that is all of them."""
    listed = in_order(entries, fields)
    texts = [written(each.values("comment_text") or [each.data], fields) for each in listed]
    marks = _first_marks(texts)
    kept: list[Comment] = []
    room = THREAD_LIMIT
    for n in reversed(range(len(listed))[-COMMENT_LIMIT:]):
        kept.append(_comment(listed[n], texts[n], marks.get(n, ""), requesters, identity))
        room -= len(kept[-1].text)
        if room < 0:
            break
    return tuple(reversed(kept)), len(kept) == len(listed)


def _first_marks(texts: list[str]) -> dict[int, str]:
    """The mark of each comment, by its position. Only the first to bear a mark can be the fleet's: others quote it."""
    first_seen: dict[str, int] = {}
    for position, text in enumerate(texts):
        for mark in MARK.finditer(text):
            if mark[1] in IN_COMMENTS:
                first_seen.setdefault(mark[0], position)
    # Of several in one comment, the earliest is kept.
    return {position: mark for mark, position in reversed(first_seen.items())}


class AuthorClues(NamedTuple):
    """What one comment shows of who wrote it."""

    internal: bool
    role: str = ""
    """The role that the desk gives the author, folded."""
    is_named: bool = True
    is_requester: bool | None = None
    """By address, Id or name. None when the two cannot be compared."""
    has_fleet_name: bool = False
    reads_as_automatic: bool = False
    """It bears the fleet's mark or heading, or is the desk's own internal record of a routine event."""


def author_of(clues: AuthorClues) -> Author:
    """Decide who wrote a comment. The first clue that applies wins."""
    stated = _stated_author(clues.role)
    if stated == "requester":
        return "requester" if _customer_is_requester(clues) else "other"
    if clues.is_requester and not clues.internal:
        return "requester"
    if clues.has_fleet_name:
        return "fleet"
    if stated:
        return stated
    if clues.reads_as_automatic:
        return "fleet"
    return "technician" if clues.internal else "other"


def _stated_author(role: str) -> Author | None:
    return next((author for author, words in ROLE_WORDS.items() if role in words.split()), None)


def _customer_is_requester(clues: AuthorClues) -> bool:
    """Whether a customer's comment is the requester's. A colleague in copy has that role too, and can write."""
    if clues.is_requester is not None:
        return clues.is_requester
    return not clues.is_named or clues.role in ONLY_THE_REQUESTER


def _comment(entry: MappedObject, raw: str, mark: str, requesters: list[str], identity: str | None) -> Comment:
    names = entry.texts("comment_author")
    role = fold_name(entry.text("comment_role"))
    author = person(names)
    is_requester = is_same(author, person(requesters))
    internal = stated_internal(entry)
    if internal is None:
        internal = _inferred_internal(role, is_requester)
    text = clean(MARK.sub("", raw))
    clues = AuthorClues(
        internal=internal,
        role=role,
        is_named=bool(names),
        is_requester=is_requester,
        has_fleet_name=identity in names or any(name.startswith(AGENT_PREFIX) for name in names),
        reads_as_automatic=bool(mark) or (is_bookkeeping(author, text) if internal else has_fleets_heading(text)),
    )
    by = author_of(clues)
    is_shown_as_staff = _stated_author(role) == "technician" or stated_internal(entry) is True
    return Comment(
        by=by,
        text=f"{text}\n{mark}" if by == "fleet" and mark else text,
        internal=internal,
        may_be_requester=by == "other" and is_requester is None,
        written_at=entry.moment("comment_at"),
        may_be_monitor=by == "fleet" and not (clues.has_fleet_name or clues.reads_as_automatic),
        is_surely_staff=by == "technician" and is_shown_as_staff and not is_requester,
    )


def stated_internal(entry: MappedObject) -> bool | None:
    """Whether the desk says that the comment is an internal note. None if it does not say."""
    if (internal := entry.flag("comment_internal")) is not None:
        return internal
    if (public := entry.flag("comment_public")) is not None:
        return not public
    kind = entry.text("comment_type")
    if kind and not kind.isdecimal():
        return any(stem in fold_name(kind) for stem in ("intern", "priv")) or fold_name(kind) in ("note", "nota")
    return False if entry.values("comment_internal") else None


def _inferred_internal(role: str, is_requester: bool | None) -> bool:
    """Where the desk does not say, whatever no customer wrote counts as internal."""
    if not role and not is_requester:
        raise MissingFactError("comment_internal", "comments")  # A technician's "do not restart it" would pass unseen.
    return not is_requester and _stated_author(role) != "requester"
