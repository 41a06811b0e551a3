"""The desk: whether it answers, whether its answers can be read, and whether this credential is enough."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from console.doctor import contents
from console.doctor.heuristics import entries
from console.doctor.infer_fields import Mapping
from console.doctor.outline import outline
from console.doctor.reader import DeskCheckFailedError, Reader
from console.doctor.report import Report
from console.local.plan import LOOPBACK
from console.operations.format import plural
from shared.case import Case, Row
from shared.desk import preflight
from shared.desk.capabilities import Capabilities, read_capabilities
from shared.desk.parsing.case import Detail, metadata_of, read_row
from shared.desk.parsing.field_map import Fields, MissingFactError
from shared.desk.permissions import shortfalls
from shared.settings import Settings

LISTINGS: tuple[dict[str, Any], ...] = ({"status": "pending"}, {"unassigned": 1}, {})
DETAILS = 3
WITHOUT = {
    "assignee": "the fleet cannot see that a technician holds a case until the desk refuses its claim",
    "updated": "a poll cannot stop at the cases that it has already seen",
    "priority": "urgent cases do not go first",
    "group": "a hand-over cannot stay in the case's present group, and routing cannot be learned",
    "requester": "a runbook that is bound to the requester never applies",
    "number": "cases are known by their Id alone",
    "subject": "the subject is read as part of the description",
    "entries": "a case with a long thread cannot be read",
}


class DeskExam:
    def __init__(self, settings: Settings, reader: Reader, report: Report) -> None:
        self._settings = settings
        self._report = report
        self._reader = reader
        self._mapping = Mapping(settings.desk.fields)
        self._rows: list[Any] = []
        self._details: list[Any] = []
        self._thread: list[Any] = []
        """What `comments` gave for the last of the details."""

    def run(self) -> None:
        report, reader, url = self._report, self._reader, urlsplit(self._settings.desk.url or "")
        try:
            health = reader.get("health")
            report.add("desk", "ok", f"The agent API answers at {url.geturl()}")
            if url.scheme == "http" and url.hostname not in LOOPBACK:
                report.add("desk", "warn", "The token and every case travel unencrypted.", "Use https in desk.url.")
            capabilities = reader.get("capabilities")
            report.add("token", "ok", "The desk accepts it.")
            self._examine(health, capabilities)
        except DeskCheckFailedError as error:
            topic = {"UNAUTHORIZED": "token", "FORBIDDEN_SCOPE": "scopes"}.get(error.code, "desk")
            # The fleet waits a 429 out.
            report.add(topic, "warn" if error.code == "RATE_LIMITED" else "fail", error, error.cure)
        report.proposal = self._mapping.table() if self._mapping.proposed else {}

    def _examine(self, health: Any, capabilities: Any) -> None:
        mapping, capabilities = self._mapping, None
        self._report.keys["capabilities"] = outline([capabilities])
        mapping.capabilities(capabilities)
        with suppress(MissingFactError):  # The verdict on the shapes says so.
            capabilities = self._capabilities(capabilities, mapping.fields)
            self._reader.pace(capabilities.per_minute)
        missing = mapping.fields.of(health).values("states_missing")
        lacking = [str(name) for names in missing for name in entries(names) or filter(None, [names])]
        if capabilities:
            self._check_credential(capabilities, lacking)
        elif lacking:
            found = f"The desk reports configured_states_missing: {', '.join(lacking)}."
            self._report.add("states", "fail", found, "Its administrator must match the API's states to the desk's.")
            return
        self._sample()
        self._check_shapes(capabilities)

    def _capabilities(self, capabilities: Any, fields: Fields) -> Capabilities:
        return read_capabilities(capabilities, fields, self._settings.desk.per_minute)

    def _check_credential(self, capabilities: Capabilities, lacking: list[str]) -> None:
        settings, report = self._settings, self._report
        report.add("scopes", "ok", " ".join(sorted(capabilities.scopes)))
        for shortfall in shortfalls(capabilities):
            report.add("scopes", "warn", shortfall, "The desk's administrator can grant it.")
        report.add("states", "ok", ", ".join(f"{state} {number}" for state, number in capabilities.states.items()))
        if groups := ", ".join(f"{number} {name}" for number, name in list(capabilities.groups.items())[:40]):
            report.add("groups", "ok", groups)
        else:
            report.add("groups", "note", "The desk does not list them, so fallback_group cannot be checked.")
        if capabilities.groups and (strange := set(settings.scope.groups) - capabilities.groups.keys()):
            report.add("groups", "warn", f"This desk has no group {min(strange)}.", "Correct scope.groups.")
        lease = min(settings.desk.lease_minutes, capabilities.max_lease_minutes or settings.desk.lease_minutes)
        cases = f"about {capabilities.per_minute // 6:,} cases at six requests each"
        report.add("limits", "ok", f"{capabilities.per_minute:,} requests a minute, {cases}. Leases of {lease} min.")
        if settings.public_comments and capabilities.high_risk_mode != "allow":
            found = f"public_comments is on, but the desk's high_risk_mode is {capabilities.high_risk_mode}."
            report.add("policy", "warn", found, "Nothing reaches a requester until its administrator sets allow.")
        stopping = preflight.problems(settings, capabilities, lacking)
        for problem in preflight.problems(settings.model_copy(update={"shadow": False}), capabilities, lacking):
            if problem in stopping:
                report.add("setup", "fail", problem)
            else:
                report.add("setup", "warn", f"Before going live: {problem}")

    def _sample(self) -> None:
        mapping, keys = self._mapping, self._report.keys
        pages = [self._reader.get("cases", **each, sort="updated", order="DESC", limit=25) for each in LISTINGS]
        keys["cases"] = outline(pages)
        pending, unassigned, latest = (list(map(metadata_of, rows)) for rows in mapping.listed("rows", pages))
        mapping.settle("total", [page for page in pages if isinstance(page, dict)])
        self._rows = [*pending, *(row for row in latest if row not in pending)]
        mapping.settle("id", self._rows)
        self._details = list(self._read_details())
        zoned = [each for each in self._details if isinstance(each, dict)]
        zones = [each["user_content"] for each in zoned if "user_content" in each]
        mapping.cases(self._rows, unassigned, [each.get("system_metadata") for each in zoned], zones)
        if not self._details:
            return
        keys["case"] = outline(self._details)
        threads = [mapping.fields.of(each).items("comments") or [] for each in zones]
        # The last is the likeliest to have a thread.
        nested = dict(self._read_nested(mapping.fields.of(metadata_of(self._details[-1])).number("id")))
        keys |= {operation: outline([answer]) for operation, answer in nested.items()}
        self._thread = mapping.listed("entries", list(nested.values()))[0] if "comments" in nested else []
        threads.append(self._thread)
        mapping.comments([each for thread in threads for each in thread if isinstance(each, dict)])

    def _read_nested(self, case_id: int | None) -> Iterator[tuple[str, Any]]:
        """One fact, `entries`, serves all three of these."""
        for operation in ("comments", "history", "attachments"):
            try:
                yield operation, self._reader.get(operation, Id=case_id, limit=25)
            except DeskCheckFailedError as error:
                if error.code not in ("FORBIDDEN_SCOPE", "CASE_NOT_FOUND"):
                    raise

    def _read_details(self) -> Iterator[Any]:
        """From both ends: new cases show a free one, and finished ones a technician and a thread."""
        ids = [number for row in self._rows if (number := self._mapping.fields.of(row).number("id")) is not None]
        for case_id in dict.fromkeys(ids[:1] + ids[1 - DETAILS :]):
            try:
                yield self._reader.get("case", Id=case_id)
            except DeskCheckFailedError as error:
                if error.code != "CASE_NOT_FOUND":
                    raise

    def _check_shapes(self, capabilities: Any) -> None:
        report, mapping = self._report, self._mapping
        now, then = (self._unread(capabilities, fields) for fields in (Fields(mapping.given), mapping.fields))
        sample = f"`capabilities`, {plural(len(self._rows), 'row')} and {plural(len(self._details), 'case')}"
        paste = "Put the [desk.fields] lines below in kleefleet.toml, and run the doctor again."
        if then:
            report.add("shapes", "fail", f"The fleet cannot find `{then}` in the desk's answers.", _by_hand(then))
        elif now:
            found = f"The fleet cannot find `{now}` in the desk's answers."
            report.add("shapes", "fail", found, f"{paste} With them it read {sample}.")
        elif mapping.proposed:
            report.add("shapes", "warn", f"The fleet would run without {', '.join(mapping.proposed)}.", paste)
        else:
            report.add("shapes", "ok", f"Read {sample}.")
        for fact in sorted(mapping.missing & WITHOUT.keys()):
            report.add("shapes", "warn", f"No key looks like `{fact}`, so {WITHOUT[fact]}.", _by_hand(fact))
        if (
            not then
            and self._details
            and not any(case.description for case in self._cases(capabilities, mapping.fields))
        ):
            found = "No case that was read has a description, so the fleet would judge by subjects alone."
            report.add(
                "shapes", "warn", found, "If they have one on the desk, check `subject` and `comments` with --keys."
            )
        if self._details and not then:
            details = [Detail(each, mapping.fields) for each in self._details]
            contents.check_comments(report, details[-1], self._thread)
            contents.check_other_keys(report, details)
            contents.check_policy(report, details, self._capabilities(capabilities, mapping.fields))
        if not self._rows and not then:
            report.add("shapes", "warn", "The desk shows no case, so none was read.", "File one, and run this again.")

    def _cases(self, capabilities: Any, fields: Fields) -> list[Case]:
        capabilities = self._capabilities(capabilities, fields)
        return [Detail(each, fields).case(capabilities, None, public_comments=False) for each in self._details]

    def _unread(self, capabilities: Any, fields: Fields) -> str | None:
        """The first fact for want of which the fleet's own readers would stop."""
        try:
            capabilities = self._capabilities(capabilities, fields)
            if "rows" in self._mapping.missing or (
                "rows" in self._mapping.proposed and fields is not self._mapping.fields
            ):
                return "rows"
            rows: list[Row] = [*self._cases(capabilities, fields)]
            rows += [read_row(each, fields, capabilities) for each in self._rows[:1]]
        except MissingFactError as error:
            return error.fact
        if self._rows and not self._details:
            return "id"
        return "state" if rows and not any(row.state for row in rows) else None


def _by_hand(fact: str) -> str:
    if fact in ("system_metadata", "user_content"):
        return "The agent API's guide promises that zone in every case. Ask the administrator which version this is."
    if fact == "per_minute":
        return "Ask the administrator for the credential's limit, and set desk.per_minute to it."
    if fact.startswith("state_"):
        return f'Ask the administrator for that state\'s Id, and under [desk.fields] write {fact} = "`12`" with it.'
    return f"Find it among the keys below, and under [desk.fields] set {fact} to its JMESPath."
