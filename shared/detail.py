"""From the desk's rows and details to the fleet's own `Row` and `Case`, within the size limits."""

from typing import Any

from shared.case import Case, Row
from shared.fields import Facts, Fields, MapFieldError, as_list, fold
from shared.marks import AGENT_PREFIX, CLAIMS, MARK
from shared.profile import Profile
from shared.prose import GAP, clean, strings, written
from shared.text import readable
from shared.thread import in_order, is_thread, read_thread

ATTACHMENT_LIMIT = 200
LOG_LIMIT = 400
NOBODY = ("", "na", "none", "null", "nadie", "ninguno", "unassigned", "noasignado", "sinasignar", "sintecnico")


def _assignee(facts: Facts) -> str | None:
    """SQL's COALESCE turns nobody into a name."""
    name, ids = facts.name("assignee"), facts.values("assignee_id")
    return None if fold(name) in NOBODY or (ids and not facts.name("assignee_id")) else name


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
        "assignee": _assignee(facts),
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
        """Only a total proves the list whole: a detail may show a page of it, or leave out the internal notes."""
        totals = (facts.number("comments_total") for facts in (self._content, self._metadata))
        total = next((each for each in totals if each is not None), None)
        return total != len(self.comments or ())

    def case(self, profile: Profile, identity: str | None, *, public_comments: bool) -> Case:
        facts = _row_facts(self._metadata, profile, "case")
        if facts["version"] is None:
            raise MapFieldError("version", "case")
        subject = written(self._content.values("subject") + self._metadata.values("subject"), self._fields)
        description = self._description()
        requesters = self._metadata.texts("requester") + self._metadata.texts("requester_name")
        comments, whole = read_thread(self.comments or [], self._fields, requesters, identity)
        mode = self._fields.of(self._zones.get("policy")).text("high_risk_mode").lower() or profile.high_risk_mode
        return Case(
            **facts,
            assignee_aliases=tuple(self._metadata.texts("assignee")),
            subject=clean(subject, 1_000),
            description=description,
            comments=comments,
            attachments=tuple(self._file_name(each) for each in (self.attachments or [])[:ATTACHMENT_LIMIT]),
            abridged=not whole or any(GAP in text for text in (description, *(each.text for each in comments))),
            public_allowed=public_comments and mode == profile.high_risk_mode == "allow",
            log=self._log(f"{subject} {description}"),
        )

    def _description(self) -> str:
        content = self._content
        # The requester's name says nothing of the fault, and here it is only what somebody typed.
        others = ("comments", "comments_total", "requester", "requester_name")
        apart = [*content.values("subject")[:1], *(value for fact in others for value in content.values(fact))]
        apart += [value for value in content.all_values() if is_thread(value, self._fields)]
        return clean("\n".join(map(readable, strings(content.data, self._fields, tuple(apart)))))

    def _file_name(self, attachment: Any) -> str:
        return clean(written([*self._fields.of(attachment).values("attachment_name"), attachment], self._fields), 500)

    def _log(self, quotable: str) -> tuple[str, ...]:
        """An entry may quote the case, and the fleet needs only its action and its own signs."""
        lines = []
        for entry in in_order(self.log or [], self._fields):
            words = " ".join(strings(entry.data, self._fields))
            marks = (mark[0] for mark in MARK.finditer(words) if mark[0] not in quotable)
            action = fold(entry.text("log_action") or words[:100])
            lines.append(" ".join([action, *[AGENT_PREFIX] * (AGENT_PREFIX in words), *marks]))
        # Dates tie, but an agent's work begins with a claim.
        first, last = (any(stem in line for line in end for stem in CLAIMS) for end in (lines[:1], lines[-1:]))
        tied = len({self._fields.of(each).moment("comment_at") for each in self.log or []}) == 1
        return tuple(lines[::-1] if tied and last and not first else lines)[-LOG_LIMIT:]
