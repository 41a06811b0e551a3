"""From the desk's rows and details to the fleet's own `Row` and `Case`, within the size limits."""

from collections.abc import Iterator
from typing import Any, Literal

from shared.case import Case, Comment, Row
from shared.fields import Facts, Fields, MapFieldError, as_list, fold
from shared.marks import AGENT_PREFIX, MARK
from shared.profile import Profile
from shared.redaction import redact
from shared.text import readable

TEXT_LIMIT = 20_000
THREAD_LIMIT = 100_000
COMMENT_LIMIT = 1_000
ATTACHMENT_LIMIT = 200
GAP = "\n[…]\n"

Author = Literal["requester", "technician", "fleet", "other"]
ROLE_WORDS: dict[Author, str] = {
    "requester": "requester solicitante cliente client customer enduser",
    "technician": "technician tecnico staff admin administrador operator operador soporte support",
    "fleet": "bot service servicio system sistema api agentapi",
}


def _clean(raw: str, limit: int = TEXT_LIMIT) -> str:
    # JSON can carry half a surrogate pair, which nothing downstream could store.
    text = redact(readable(raw.encode(errors="replace").decode()))
    return text if len(text) <= limit else text[: limit // 2] + GAP + text[-limit // 2 :]


def _strings(value: Any, skipped: tuple[Any, ...] = (), depth: int = 8) -> Iterator[str]:
    if any(value is each for each in skipped) or not depth:
        return
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each, skipped, depth - 1)


def _row_facts(facts: Facts, profile: Profile, operation: str) -> dict[str, Any]:
    number = facts.number("id")
    if number is None or not facts.text("state"):
        raise MapFieldError("id" if number is None else "state", operation)
    return {
        "id": number,
        "number": facts.name("number") or str(number),
        "state": profile.state_of(facts.text("state")),
        "priority": profile.priority_of(facts.text("priority")),
        "group": next(filter(None, map(profile.group_of, facts.texts("group"))), None),
        "category": facts.number("category") or None,
        "type": facts.name("type") or None,
        "assignee": facts.name("assignee") or None,
        "assignee_is_agent": facts.flag("assignee_is_agent"),
        "requester": facts.name("requester"),
        "version": facts.number("version"),
        "created": facts.moment("created"),
        "updated": facts.moment("updated"),
        "sla_due": facts.moment("sla_due"),
    }


def read_row(data: Any, fields: Fields, profile: Profile) -> Row:
    """Without the subject: polling needs no text, and cleaning it would be most of a poll's work."""
    zone = data.get("system_metadata", data) if isinstance(data, dict) else data
    return Row(**_row_facts(fields.of(zone), profile, "cases"))


class Detail:
    """The answer to `case`, in the guide's zones. The client fills in the parts that it shows only partly."""

    def __init__(self, data: Any, fields: Fields) -> None:
        zones = data if isinstance(data, dict) else {}
        for zone in ("system_metadata", "user_content"):
            if zone not in zones:
                raise MapFieldError(zone, "case")
        self._fields = fields
        self._zones = zones
        self._metadata = fields.of(zones["system_metadata"])
        self._content = fields.of(zones["user_content"])
        shown = [found for zone in (self._content, fields.of(zones)) if (found := zone.items("comments")) is not None]
        self.comments: list[Any] | None = shown[0] if shown else None
        self.log = self._listed("agent_history")
        self.attachments = self._listed("attachments")

    def _listed(self, zone: str) -> list[Any] | None:
        found = as_list(self._zones.get(zone))
        return found if found is not None else self._fields.of(self._zones.get(zone)).items("entries")

    def lacks_comments(self) -> bool:
        totals = (facts.number("comments_total") for facts in (self._content, self._metadata))
        total = next((each for each in totals if each is not None), None)
        if total is not None:
            return total > len(self.comments or ())
        # With no total, a round count is likely a page's worth.
        return self.comments is None or (len(self.comments) > 0 and len(self.comments) % 5 == 0)

    def case(self, profile: Profile, identity: str | None, *, public_comments: bool) -> Case:
        facts = _row_facts(self._metadata, profile, "case")
        if facts["version"] is None:
            raise MapFieldError("version", "case")
        content = self._content
        apart = (*content.values("subject")[:1], *content.values("comments"), *content.values("banner"))
        # The requester's name says nothing of the fault, and here it is only what somebody typed.
        apart += (*content.values("requester"), *content.values("requester_name"), *content.values("comments_total"))
        description = _clean("\n".join(readable(text) for text in _strings(content.data, apart)))
        comments, whole = self._thread(identity)
        mode = self._fields.of(self._zones.get("policy")).text("high_risk_mode").lower() or profile.high_risk_mode
        return Case(
            **facts,
            subject=_clean(content.text("subject") or self._metadata.text("subject"), 1_000),
            description=description,
            comments=comments,
            attachments=tuple(self._file_name(each) for each in (self.attachments or [])[:ATTACHMENT_LIMIT]),
            abridged=not whole or any(GAP in text for text in (description, *(each.text for each in comments))),
            public_allowed=public_comments and mode == profile.high_risk_mode == "allow",
            log=tuple(_log_line(self._fields.of(entry)) for entry in _ends(self.log or [])),
        )

    def _file_name(self, attachment: Any) -> str:
        return _clean(self._fields.of(attachment).text("attachment_name") or " ".join(_strings(attachment)), 500)

    def _thread(self, identity: str | None) -> tuple[tuple[Comment, ...], bool]:
        """The latest comments that fit, oldest first, and whether that is all of them."""
        entries = [self._fields.of(each) for each in self.comments or []]
        if entries and _is_newest_first(entries[0], entries[-1]):
            entries.reverse()
        requesters = {fold(name) for fact in ("requester", "requester_name") for name in self._metadata.texts(fact)}
        kept: list[Comment] = []
        room = THREAD_LIMIT
        # Only the first comment to bear a mark can be the fleet's. Later ones quote it.
        bearers = {mark[0]: entry for entry in reversed(entries) for mark in MARK.finditer(_raw(entry))}
        for entry in reversed(entries[-COMMENT_LIMIT:]):
            mark = next((mark for mark, bearer in bearers.items() if bearer is entry), "")
            kept.append(_comment(entry, mark, requesters, identity))
            if (room := room - len(kept[-1].text)) < 0:
                break
        return tuple(reversed(kept)), len(kept) == len(entries)


def _is_newest_first(first: Facts, last: Facts) -> bool:
    ends = [(each.moment("comment_at") or 0, each.number("id") or 0) for each in (first, last)]
    return ends[0] > ends[1]


def _raw(comment: Facts) -> str:
    return comment.text("comment_text") if comment.values("comment_text") else "\n".join(_strings(comment.data))


def _comment(entry: Facts, mark: str, requesters: set[str], identity: str | None) -> Comment:
    flag = entry.flag("comment_internal")
    internal = fold(entry.text("comment_type")).startswith(("intern", "priv", "not")) if flag is None else flag
    names = entry.texts("comment_author")
    role = fold(entry.text("comment_role"))
    stated = next((author for author, words in ROLE_WORDS.items() if role in words.split()), None)
    by: Author
    if stated == "requester" or (not internal and requesters & {fold(name) for name in names}):
        by = "requester"
    elif mark or identity in names or any(name.startswith(AGENT_PREFIX) for name in names):
        by = "fleet"
    else:
        by = stated or ("technician" if internal else "other")
    text = _clean(MARK.sub("", _raw(entry)))
    return Comment(by=by, text=f"{text}\n{mark}" if by == "fleet" and mark else text, internal=internal)


def _ends(log: list[Any]) -> list[Any]:
    """The latest entries are at one end or the other."""
    return log if len(log) <= 400 else log[:200] + log[-200:]


def _log_line(entry: Facts) -> str:
    """An entry may quote the case, and the fleet needs only its action and its own signs."""
    words = " ".join(_strings(entry.data))
    action = fold(entry.text("log_action") or words[:100])
    return " ".join([action, *[AGENT_PREFIX] * (AGENT_PREFIX in words), *(mark[0] for mark in MARK.finditer(words))])
