"""From the desk's rows and details to the fleet's own `Row` and `Case`, within the size limits."""

from collections.abc import Collection
from typing import Any

from shared.case import Case, Comment, File, LogEntry, Row
from shared.desk.capabilities import Capabilities
from shared.desk.parsing.comments import in_order, read_comments, stated_internal
from shared.desk.parsing.field_map import FieldMap, MappedObject, MissingFactError, as_list
from shared.desk.parsing.prose import GAP, clean, strings, written
from shared.desk.parsing.user_content import THREAD_KEY, Text, Thread, UserContent, threads
from shared.desk.permissions import allowed_endings
from shared.markers import MARK, read_log_entry
from shared.text.normalize import fold_name
from shared.text.plain import readable

ATTACHMENT_LIMIT = 200
LOG_LIMIT = 400
MEDIUM = 2
NO_THREADS = ("user_content", "agent_history", "attachments", "policy")
NOBODY = ("", "na", "none", "null", "nadie", "ninguno", "unassigned", "noasignado", "sinasignar", "sintecnico")


def _assignee(facts: MappedObject) -> str | None:
    """The assignee's name, or None. SQL's COALESCE can turn nobody into a name such as "sin asignar"."""
    name, ids = facts.name("assignee"), facts.values("assignee_id")
    id_is_empty = bool(ids) and not facts.name("assignee_id")
    return None if id_is_empty or fold_name(name) in NOBODY else name


def _row_facts(facts: MappedObject, capabilities: Capabilities, operation: str) -> dict[str, Any]:
    number = facts.number("id")
    if number is None or not facts.text("state"):
        raise MissingFactError("id" if number is None else "state", operation)
    return {
        "id": number,
        "number": facts.name("number") or str(number),
        "state": capabilities.state_of(facts.text("state")),
        "priority": next(filter(None, map(capabilities.priority_of, facts.texts("priority"))), MEDIUM),
        "group": next(filter(None, map(capabilities.group_of, facts.texts("group"))), None),
        "category": facts.number("category") or None,
        "type": facts.name("type") or None,
        "assignee": _assignee(facts),
        "assignee_is_agent": facts.flag("assignee_is_agent"),
        "requester": facts.name("requester"),
        "version": facts.number("version"),
        "created": facts.moment("created"),
        "updated": facts.moment("updated"),
        "sla_due": facts.moment("sla_due"),
    }


def unnamed_priority(data: Any, fields: FieldMap, capabilities: Capabilities) -> bool:
    """This row or detail gives its priority only as an Id, which nothing names yet."""
    facts = fields.of(metadata_of(data))
    number = facts.number("priority")
    named = number in capabilities.priorities or any(map(capabilities.priority_of, facts.texts("priority")))
    return number is not None and not named


def metadata_of(data: Any) -> Any:
    return data.get("system_metadata", data) if isinstance(data, dict) else data


def _is_among(words: str, held: set[str]) -> bool:
    """Whether a comment is one of those held. A detail may show only the start of a long one."""
    return words in held or (len(words) >= 40 and any(each.startswith(words) for each in held))


def _prose(parts: list[str]) -> str:
    return clean("\n".join(map(readable, parts)))


def read_row(data: Any, fields: FieldMap, capabilities: Capabilities) -> Row:
    """Read one row of a listing. The subject is left out: cleaning it would be most of a poll's work."""
    return Row(**_row_facts(fields.of(metadata_of(data)), capabilities, "cases"))


class Detail:
    """The answer to `case`, in the guide's zones. The client fills in the parts that it shows only partly."""

    def __init__(self, data: Any, fields: FieldMap) -> None:
        zones = data if isinstance(data, dict) else {}
        for zone in ("system_metadata", "user_content"):
            if zone not in zones:
                raise MissingFactError(zone, "case")
        self._fields = fields
        self._zones = zones
        self._metadata = fields.of(zones["system_metadata"])
        self.content = UserContent(zones["user_content"], fields)
        self._content = self.content.facts
        shown = [found for zone in (self._content, fields.of(zones)) if (found := zone.items("comments")) is not None]
        self.comments: list[Any] | None = shown[0] if shown else None
        self._threads = self._find_threads()
        self.log = self._listed("agent_history")
        self.attachments = self._listed("attachments")

    def _listed(self, zone: str) -> list[Any] | None:
        found = as_list(self._zones.get(zone))
        return found if found is not None else self._fields.of(self._zones.get(zone)).items("entries")

    def _find_threads(self) -> list[Thread]:
        """Every list of comments that the detail shows, under any key."""
        elsewhere = {name: zone for name, zone in self._zones.items() if name not in NO_THREADS}
        found = [thread for _, thread in threads(self._content.data, self._fields)]
        return found + [thread for key, thread in threads(elsewhere, self._fields) if THREAD_KEY.search(key)]

    def lacks_comments(self) -> bool:
        """Whether `comments` must be read too.

        Only a total proves the list whole: a detail may show a page of it, or leave out the internal notes.
        """
        totals = (facts.number("comments_total") for facts in (self._content, self._metadata))
        total = next((each for each in totals if each is not None), None)
        return total != len(self.comments or ()) or bool(self._strays())

    def shows_a_note(self) -> bool:
        return any(stated_internal(self._fields.of(each)) for each in self.comments or ())

    def has_unexplained_edit(self) -> bool:
        """Whether the case's version is higher than the agents' own writes account for, as a note would make it."""
        log = self._log("")
        first_claim = next((at for at, entry in enumerate(log) if "claim" in entry.actions), len(log))
        return (self._metadata.number("version") or 0) > 1 + len(log[first_claim:])

    def _strays(self) -> list[Thread]:
        """The comments that the detail shows, and `comments` does not hold."""
        others = [thread for thread in self._threads if thread.entries != self.comments]
        if not others:
            return []
        held = set(map(self._words, self.comments or ()))
        strays = []
        for thread in others:
            if entries := [each for each in thread.entries if not _is_among(self._words(each), held)]:
                strays.append(Thread(entries, thread.internal))
        return strays

    def _words(self, comment: Any) -> str:
        """A comment's letters alone, since one list may show it plain and another as HTML."""
        text = written(self._fields.of(comment).values("comment_text") or [comment], self._fields)
        return fold_name(readable(text[:10_000].encode(errors="replace").decode()))[:1_000]

    def _comments(self, requesters: list[str], identity: str | None) -> tuple[tuple[Comment, ...], bool]:
        comments, whole = read_comments(self.comments or [], self._fields, requesters, identity)
        for thread in self._strays():
            # Last, where no operator's waiver covers them.
            more, all_kept = self._read_stray(thread, requesters, identity)
            comments, whole = comments + more, whole and all_kept
        return comments, whole

    def _read_stray(
        self, thread: Thread, requesters: list[str], identity: str | None
    ) -> tuple[tuple[Comment, ...], bool]:
        """Read another list of comments. Where its entries do not say whether they are internal, its key does."""
        entries, internal = thread
        try:
            comments, whole = read_comments(entries, self._fields, requesters, identity)
        except MissingFactError:
            texts = (written(self._fields.of(each).values("comment_text") or [each], self._fields) for each in entries)
            comments, whole = (Comment(by="other", text=clean(MARK.sub("", "\n".join(texts)))),), True
        if internal:
            note = {"by": "technician", "internal": True}
            comments = tuple(each if each.by == "fleet" else each.model_copy(update=note) for each in comments)
        return comments, whole

    def case(
        self,
        capabilities: Capabilities,
        identity: str | None,
        *,
        public_comments: bool,
        downloads: bool = False,
        shadow: bool = False,
        boilerplate: Collection[Text] = (),
    ) -> Case:
        """Build the fleet's own `Case`, leaving out the `boilerplate` that the desk puts in every one."""
        facts = _row_facts(self._metadata, capabilities, "case")
        if facts["version"] is None:
            raise MissingFactError("version", "case")
        subject = written(self._content.values("subject") + self._metadata.values("subject"), self._fields)
        description, other_text = self._description_and_rest(boilerplate)
        facts["requester"], requesters = self._requester()
        comments, whole = self._comments(requesters, identity)
        policy = self._fields.of(self._zones.get("policy"))
        mode = policy.text("high_risk_mode").lower() or capabilities.high_risk_mode
        modes = {mode, capabilities.high_risk_mode}
        endings = allowed_endings(policy, facts["state"], capabilities, shadow=shadow)
        texts = (description, other_text, *(each.text for each in comments))
        return Case(
            **facts,
            assignee_aliases=tuple(self._metadata.texts("assignee")),
            subject=clean(subject, 1_000),
            description=description,
            other_text=other_text,
            comments=comments,
            attachments=tuple(self._file_name(each) for each in (self.attachments or [])[:ATTACHMENT_LIMIT]),
            files=self._files() if downloads and modes == {"allow"} else (),
            abridged=not whole or any(GAP in text for text in texts),
            public_allowed=public_comments and modes == {"allow"},
            public_needs_approval=public_comments and modes - {"allow"} == {"approval"},
            may_resolve=endings.resolve,
            may_wait=endings.wait,
            log=self._log(f"{subject} {description} {other_text}"),
        )

    def _description_and_rest(self, boilerplate: Collection[Text]) -> tuple[str, str]:
        """The description and the other text. Where no key holds a description, all the other text is one."""
        rest = [each.text for each in self.content.unknown() if each not in boilerplate]
        if described := self.content.described():
            return _prose(described), _prose(rest)
        return _prose(rest), ""

    def _requester(self) -> tuple[str, list[str]]:
        """The requester's address, and every way in which the detail names them."""
        source = self._metadata if self._metadata.name("requester") else self.content.requester()
        names = source.texts("requester") + source.texts("requester_name") + self._metadata.texts("requester_name")
        return source.name("requester"), names

    def _files(self) -> tuple[File, ...]:
        listed = ((each, self._fields.of(each)) for each in (self.attachments or [])[:ATTACHMENT_LIMIT])
        return tuple(
            File(id=facts.name("attachment_id"), name=self._file_name(each), size=facts.number("attachment_size"))
            for each, facts in listed
            if facts.name("attachment_id")
        )

    def _file_name(self, attachment: Any) -> str:
        return clean(written([*self._fields.of(attachment).values("attachment_name"), attachment], self._fields), 500)

    def _log(self, case_text: str) -> tuple[LogEntry, ...]:
        """The latest entries of `agent_history`, oldest first."""
        entries = []
        for entry in in_order(self.log or [], self._fields):
            words = " ".join(strings(entry.data, self._fields))
            action = fold_name(entry.text("log_action") or words[:100])
            entries.append(read_log_entry(action, words, case_text=case_text))
        dates = {self._fields.of(each).moment("comment_at") for each in self.log or []}
        # When all the dates tie, the order is known only from this: an agent's work begins with a claim.
        if len(dates) == 1 and "claim" in entries[-1].actions and "claim" not in entries[0].actions:
            entries.reverse()
        return tuple(entries[-LOG_LIMIT:])
