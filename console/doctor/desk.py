"""The desk: whether it answers, whether its answers can be read, and whether this credential is enough."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from console.doctor import contents
from console.doctor.heuristics import entries
from console.doctor.infer_fields import FieldInference
from console.doctor.outline import outline
from console.doctor.reader import DeskCheckFailedError, DeskReader
from console.doctor.report import DoctorReport
from console.local.plan import LOOPBACK
from console.operations.format import plural
from shared.case import Case, Row
from shared.desk import preflight
from shared.desk.capabilities import Capabilities, read_capabilities
from shared.desk.case_reader import Detail, metadata_of, read_row
from shared.desk.parsing.field_map import FieldMap, MissingFactError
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


class DeskChecks:
    def __init__(self, settings: Settings, reader: DeskReader, report: DoctorReport) -> None:
        self._settings = settings
        self._report = report
        self._reader = reader
        self._mapping = FieldInference(settings.desk.fields)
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
            self._check_answers(health, capabilities)
        except DeskCheckFailedError as error:
            topic = {"UNAUTHORIZED": "token", "FORBIDDEN_SCOPE": "scopes"}.get(error.code, "desk")
            # The fleet waits a 429 out.
            report.add(topic, "warn" if error.code == "RATE_LIMITED" else "fail", error, error.remedy)
        report.proposal = self._mapping.table() if self._mapping.proposed else {}

    def _check_answers(self, health: Any, answer: Any) -> None:
        """`answer` is what the desk gave for `capabilities`."""
        mapping = self._mapping
        self._report.keys["capabilities"] = outline([answer])
        mapping.capabilities(answer)
        capabilities = None
        with suppress(MissingFactError):  # The check of the shapes reports it.
            capabilities = self._capabilities(answer, mapping.fields)
            self._reader.pace(capabilities.per_minute)
        lacking = _missing_states(health, mapping.fields)
        if capabilities:
            self._check_credential(capabilities, lacking)
        elif lacking:
            found = f"The desk reports configured_states_missing: {', '.join(lacking)}."
            self._report.add("states", "fail", found, "Its administrator must match the API's states to the desk's.")
            return
        self._sample()
        self._check_shapes(answer)

    def _capabilities(self, answer: Any, fields: FieldMap) -> Capabilities:
        return read_capabilities(answer, fields, self._settings.desk.per_minute)

    def _check_credential(self, capabilities: Capabilities, lacking: list[str]) -> None:
        report = self._report
        report.add("scopes", "ok", " ".join(sorted(capabilities.scopes)))
        for shortfall in shortfalls(capabilities):
            report.add("scopes", "warn", shortfall, "The desk's administrator can grant it.")
        report.add("states", "ok", ", ".join(f"{state} {number}" for state, number in capabilities.states.items()))
        self._check_groups(capabilities.groups)
        self._check_limits(capabilities)
        self._check_preflight(capabilities, lacking)

    def _check_groups(self, groups: dict[int, str]) -> None:
        report = self._report
        if not groups:
            report.add("groups", "note", "The desk does not list them, so fallback_group cannot be checked.")
            return
        report.add("groups", "ok", ", ".join(f"{number} {name}" for number, name in list(groups.items())[:40]))
        if unknown := set(self._settings.scope.groups) - groups.keys():
            report.add("groups", "warn", f"This desk has no group {min(unknown)}.", "Correct scope.groups.")
        for name in ("security_group", "danger_group"):
            group = getattr(self._settings.handover, name)
            if group is not None and group not in groups:
                report.add("groups", "warn", f"This desk has no group {group}.", f"Correct handover.{name}.")

    def _check_limits(self, capabilities: Capabilities) -> None:
        settings, report = self._settings, self._report
        lease = min(settings.desk.lease_minutes, capabilities.max_lease_minutes or settings.desk.lease_minutes)
        cases = f"about {capabilities.per_minute // 6:,} cases at six requests each"
        report.add("limits", "ok", f"{capabilities.per_minute:,} requests a minute, {cases}. Leases of {lease} min.")
        if settings.public_comments and capabilities.high_risk_mode != "allow":
            found = f"public_comments is on, but the desk's high_risk_mode is {capabilities.high_risk_mode}."
            if capabilities.high_risk_mode == "approval":
                report.add("policy", "ok", f"{found} The fleet asks for approval of each message.")
            else:
                report.add("policy", "warn", found, "Nothing reaches a requester until its administrator sets allow.")

    def _check_preflight(self, capabilities: Capabilities, lacking: list[str]) -> None:
        """Report what stops the fleet now, and what would stop it once it leaves shadow mode."""
        stopping = preflight.problems(self._settings, capabilities, lacking)
        live = self._settings.model_copy(update={"shadow": False})
        for problem in preflight.problems(live, capabilities, lacking):
            if problem in stopping:
                self._report.add("setup", "fail", problem)
            else:
                self._report.add("setup", "warn", f"Before going live: {problem}")

    def _sample(self) -> None:
        mapping, keys = self._mapping, self._report.keys
        pages = [self._reader.get("cases", **each, sort="updated", order="DESC", limit=25) for each in LISTINGS]
        keys["cases"] = outline(pages)
        pending, unassigned, latest = (list(map(metadata_of, rows)) for rows in mapping.listed("rows", pages))
        mapping.infer("total", [page for page in pages if isinstance(page, dict)])
        self._rows = [*pending, *(row for row in latest if row not in pending)]
        mapping.infer("id", self._rows)
        self._details = list(self._read_details())
        zoned = [each for each in self._details if isinstance(each, dict)]
        zones = [each["user_content"] for each in zoned if "user_content" in each]
        mapping.cases(self._rows, unassigned, [each.get("system_metadata") for each in zoned], zones)
        if not self._details:
            return
        keys["case"] = outline(self._details)
        self._sample_comments(zones)

    def _sample_comments(self, zones: list[Any]) -> None:
        """`zones` holds the `user_content` of each case that was read."""
        mapping, keys = self._mapping, self._report.keys
        threads = [mapping.fields.of(each).items("comments") or [] for each in zones]
        # The last is the likeliest to have a thread.
        nested = dict(self._read_nested(mapping.fields.of(metadata_of(self._details[-1])).number("id")))
        keys |= {operation: outline([answer]) for operation, answer in nested.items()}
        self._thread = mapping.listed("entries", list(nested.values()))[0] if "comments" in nested else []
        threads.append(self._thread)
        mapping.comments([each for thread in threads for each in thread if isinstance(each, dict)])

    def _read_nested(self, case_id: int | None) -> Iterator[tuple[str, Any]]:
        """Read a case's comments, history and attachments. One fact, `entries`, serves all three."""
        for operation in ("comments", "history", "attachments"):
            try:
                yield operation, self._reader.get(operation, Id=case_id, limit=25)
            except DeskCheckFailedError as error:
                if error.code not in ("FORBIDDEN_SCOPE", "CASE_NOT_FOUND"):
                    raise

    def _read_details(self) -> Iterator[Any]:
        """Read cases from both ends of the sample: a new one is free, and a finished one has a technician and notes."""
        ids = [number for row in self._rows if (number := self._mapping.fields.of(row).number("id")) is not None]
        for case_id in dict.fromkeys(ids[:1] + ids[1 - DETAILS :]):
            try:
                yield self._reader.get("case", Id=case_id)
            except DeskCheckFailedError as error:
                if error.code != "CASE_NOT_FOUND":
                    raise

    def _check_shapes(self, answer: Any) -> None:
        """Report whether the fleet can read the desk's answers, as it is set now and with the proposed lines."""
        report, mapping = self._report, self._mapping
        unreadable_now = self._unreadable_fact(answer, FieldMap(mapping.given))
        still_unreadable = self._unreadable_fact(answer, mapping.fields)
        self._report_readability(unreadable_now, still_unreadable)
        for fact in sorted(mapping.missing & WITHOUT.keys()):
            report.add("shapes", "warn", f"No key looks like `{fact}`, so {WITHOUT[fact]}.", _by_hand(fact))
        if still_unreadable:
            return
        if self._details:
            self._check_contents(self._capabilities(answer, mapping.fields))
        if not self._rows:
            report.add("shapes", "warn", "The desk shows no case, so none was read.", "File one, and run this again.")

    def _report_readability(self, unreadable_now: str | None, still_unreadable: str | None) -> None:
        report, proposed = self._report, self._mapping.proposed
        sample = f"`capabilities`, {plural(len(self._rows), 'row')} and {plural(len(self._details), 'case')}"
        paste = "Put the [desk.fields] lines below in kleefleet.toml, and run the doctor again."
        if still_unreadable:
            found = f"The fleet cannot find `{still_unreadable}` in the desk's answers."
            report.add("shapes", "fail", found, _by_hand(still_unreadable))
        elif unreadable_now:
            found = f"The fleet cannot find `{unreadable_now}` in the desk's answers."
            report.add("shapes", "fail", found, f"{paste} With them it read {sample}.")
        elif proposed:
            report.add("shapes", "warn", f"The fleet would run without {', '.join(proposed)}.", paste)
        else:
            report.add("shapes", "ok", f"Read {sample}.")

    def _check_contents(self, capabilities: Capabilities) -> None:
        report, fields = self._report, self._mapping.fields
        if not any(case.description for case in self._cases(capabilities, fields)):
            found = "No case that was read has a description, so the fleet would judge by subjects alone."
            remedy = "If they have one on the desk, check `subject` and `comments` with --keys."
            report.add("shapes", "warn", found, remedy)
        details = [Detail(each, fields) for each in self._details]
        contents.check_comments(report, details[-1], self._thread)
        contents.check_other_keys(report, details)
        contents.check_policy(report, details, capabilities)

    def _cases(self, capabilities: Capabilities, fields: FieldMap) -> list[Case]:
        return [Detail(each, fields).case(capabilities, None, public_comments=False) for each in self._details]

    def _unreadable_fact(self, answer: Any, fields: FieldMap) -> str | None:
        """The first fact that the fleet's own parsers need, and cannot find with these fields."""
        try:
            capabilities = self._capabilities(answer, fields)
            if not self._finds_rows(fields):
                return "rows"
            rows: list[Row] = [*self._cases(capabilities, fields)]
            rows += [read_row(each, fields, capabilities) for each in self._rows[:1]]
        except MissingFactError as error:
            return error.fact
        if self._rows and not self._details:
            return "id"
        if rows and not any(row.state for row in rows):
            return "state"
        return None

    def _finds_rows(self, fields: FieldMap) -> bool:
        mapping = self._mapping
        if "rows" in mapping.missing:
            return False
        has_proposed_lines = fields is mapping.fields
        return has_proposed_lines or "rows" not in mapping.proposed


def _missing_states(health: Any, fields: FieldMap) -> list[str]:
    """The states that `health` says the desk lacks. It may give a list or a single name."""
    names = []
    for value in fields.of(health).values("states_missing"):
        if listed := entries(value):
            names += listed
        elif value:
            names.append(value)
    return [str(name) for name in names]


def _by_hand(fact: str) -> str:
    if fact in ("system_metadata", "user_content"):
        return "The agent API's guide promises that zone in every case. Ask the administrator which version this is."
    if fact == "per_minute":
        return "Ask the administrator for the credential's limit, and set desk.per_minute to it."
    if fact.startswith("state_"):
        return f'Ask the administrator for that state\'s Id, and under [desk.fields] write {fact} = "`12`" with it.'
    return f"Find it among the keys below, and under [desk.fields] set {fact} to its JMESPath."
