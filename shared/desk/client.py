"""The operations of the desk's agent API, in the fleet's own types."""

import hashlib
import math
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

import httpx

from shared.case import Case, Row
from shared.desk.capabilities import Capabilities, read_capabilities
from shared.desk.case_reader import Detail, metadata_of, read_row, unnamed_priority
from shared.desk.downloads import DOWNLOAD, Download, unwrapped
from shared.desk.errors import RefusedError
from shared.desk.parsing.boilerplate import OTHER_CASES, Boilerplate
from shared.desk.parsing.comments import COMMENT_LIMIT
from shared.desk.parsing.field_map import FieldMap, MissingFactError, as_list
from shared.desk.parsing.user_content import Text
from shared.desk.retry import DeskRequest, RetryPolicy, Tries
from shared.desk.transport import Transport
from shared.errors import RunFailedError
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store.connection import Redis
from shared.store.desk.preflight import PreflightCache
from shared.store.fleet.desk_traits import LearnedTraits
from shared.store.fleet.rate_limit import Priority

NESTED_PAGE = 200
CAPABILITIES_SECONDS = 2
PRIORITY_NAMES = ("Urgente", "Alta", "Media", "Baja")


class Page(NamedTuple):
    rows: list[Row]
    total: int | None


class Desk:
    """The client of one desk. It is thread-safe, and every request is paid from the fleet's shared rate limit."""

    def __init__(
        self, settings: Settings, redis: Redis, alerts: Alerts, transport: httpx.BaseTransport | None = None
    ) -> None:
        self.fields = FieldMap(settings.desk.fields)
        retry = RetryPolicy(
            Transport(settings.desk, read_only=settings.shadow, transport=transport), self.fields, redis, alerts
        )
        self.bucket, self.this_thread, self.took_effect = retry.bucket, retry.this_thread, retry.took_effect
        self._send = retry.send
        self._settings = settings
        self._cache = PreflightCache(redis)
        self._desk_traits = LearnedTraits(redis)
        self._boilerplate = Boilerplate(redis)
        self._sample_lock = threading.Lock()
        self._capabilities: Capabilities | None = None
        self._capabilities_at = -math.inf
        self._capabilities_lock = threading.Lock()
        self._last_listing: tuple[Capabilities | None, dict[bytes, Row]] = None, {}

    def capabilities(self, priority: Priority = Priority.POLL, *, fresh: bool = False) -> Capabilities:
        """What the desk and the credential allow. It is cached in Redis, so a hundred processes cost one request."""
        with self._capabilities_lock:
            if self._capabilities is None or fresh or time.monotonic() - self._capabilities_at > CAPABILITIES_SECONDS:
                cached = None if fresh else self._cached_capabilities()
                self._capabilities = cached or self._ask_capabilities(priority)
                self._capabilities_at = time.monotonic()
                self.bucket.per_minute = self._capabilities.per_minute
            return self._capabilities

    def _cached_capabilities(self) -> Capabilities | None:
        """None if no answer is kept, or the one kept cannot be read: the desk can always be asked again."""
        with suppress(MissingFactError):
            if data := self._cache.capabilities():
                return read_capabilities(data, self.fields, self._settings.desk.per_minute)
        return None

    def _ask_capabilities(self, priority: Priority) -> Capabilities:
        data = self.get("capabilities", priority)
        capabilities = read_capabilities(data, self.fields, self._settings.desk.per_minute)
        self._cache.save_capabilities(data)
        return capabilities

    def lease_minutes(self) -> int:
        """The lease to ask for. It costs no request, and heeds the desk's limit once `capabilities` was called."""
        wanted = self._settings.desk.lease_minutes
        longest = self._capabilities.max_lease_minutes if self._capabilities else None
        return min(wanted, longest or wanted)

    def health(self, priority: Priority = Priority.POLL) -> list[str]:
        """The configured states that the desk lacks."""
        missing: list[str] = []
        for names in filter(None, self.fields.of(self.get("health", priority)).values("states_missing")):
            missing += [names] if isinstance(names, str) else map(str, names)
        return missing

    def cases(self, priority: Priority = Priority.WORK, **filters: Any) -> Page:
        """List cases. `filters` are the guide's, with its `priority` spelt `of_priority`."""
        capabilities = self.capabilities()
        if "of_priority" in filters:
            filters["priority"] = filters.pop("of_priority")
        listed, total = self._listing(self._send(DeskRequest("cases", filters, priority)), "rows", "cases")
        capabilities = self._naming_priorities(capabilities, listed, priority)
        return Page(self._with_known_assignees(self._rows(listed, capabilities)), total)

    def _rows(self, listed: list[Any], capabilities: Capabilities) -> list[Row]:
        """Each poll lists much the same rows as the last, so one that is unchanged is not read again."""
        rows: list[Row] = []
        latest = {}
        earlier_capabilities, earlier = self._last_listing
        known = earlier if capabilities == earlier_capabilities else {}
        for position, each in enumerate(listed, 1):
            source = hashlib.sha256(ascii(metadata_of(each)).encode()).digest()
            try:
                row = latest[source] = known.get(source) or read_row(each, self.fields, capabilities)
            except MissingFactError:
                if not rows and position == len(listed):
                    raise  # One odd row is passed over; a page of them is a shape that needs mapping.
            else:
                rows.append(row)
        self._last_listing = capabilities, latest
        return rows

    def _with_known_assignees(self, rows: list[Row]) -> list[Row]:
        """Name each assignee as a case's detail does, where the listing is known to name them otherwise."""
        aliases = self._desk_traits.aliases()
        return [
            row.model_copy(update={"assignee": aliases[row.assignee]}) if row.assignee in aliases else row
            for row in rows
        ]

    def case(
        self, case: int | str, priority: Priority = Priority.WORK, *, comments: bool = True, order: float | None = None
    ) -> Case:
        """Read a case, and then each part that its detail lacks. With `comments=False`, no such part is read."""
        capabilities = self.capabilities()
        data = self._send(DeskRequest("case", {"Id": case}, priority, order))
        self.this_thread.detail_came = time.monotonic()
        detail = Detail(data, self.fields)
        # A read that has begun is finished before another begins.
        priority = Priority.WORK if priority is Priority.CLAIM else priority
        if comments and detail.lacks_comments():
            detail.comments = self.entries("comments", case, priority, order)
        elif comments:
            self._check_total(detail, case, priority, order)
        if comments and detail.log is None:
            detail.log = self.entries("history", case, priority, order)
        if comments and detail.attachments is None and "attachments:read" in capabilities.scopes:
            detail.attachments = self.entries("attachments", case, priority, order)
        read = detail.case(
            self._naming_priorities(capabilities, [data], priority),
            self._desk_traits.identity(),
            public_comments=self._settings.public_comments,
            downloads=self._settings.attachments.read and "attachments:read" in capabilities.scopes,
            shadow=self._settings.shadow,
            boilerplate=self._boilerplate_of(detail, case, priority),
        )
        if read.sla_due is None:
            return read
        due = read.sla_due - self._desk_traits.traits().clock_offset
        return read.model_copy(update={"waits_until": due - 60 * self._settings.sla_margin_minutes})

    def _check_total(self, detail: Detail, case: int | str, priority: Priority, order: float | None) -> None:
        """A total may count only public comments. Until the desk shows which it does, an edited case is checked."""
        shows_notes = self._desk_traits.traits().detail_shows_notes
        if shows_notes is None and detail.shows_a_note():
            self._desk_traits.learn_detail_shows_notes(shows=True)
        elif shows_notes is False or (shows_notes is None and detail.has_unexplained_edit()):
            detail.comments = self.entries("comments", case, priority, order)
            if shows_notes is None and detail.shows_a_note():
                self._desk_traits.learn_detail_shows_notes(shows=False)

    def _boilerplate_of(self, detail: Detail, case: int | str, priority: Priority) -> set[Text]:
        if not (texts := detail.content.unknown()):
            return set()
        with self._sample_lock:  # One thread samples for all.
            return self._boilerplate.within(texts, lambda: self._other_cases_texts(str(case), priority))

    def _other_cases_texts(self, case: str, priority: Priority) -> list[list[Text]]:
        """The texts of the oldest cases, which have least to do with this one. An unreadable one is passed over."""
        found = []
        with suppress(RunFailedError):
            rows = self.cases(priority, sort="created", order="ASC", limit=10).rows
            for row in [each for each in rows if case not in (str(each.id), each.number)][:OTHER_CASES]:
                with suppress(RunFailedError, MissingFactError):
                    found.append(Detail(self.get("case", priority, Id=row.id), self.fields).content.unknown())
        return found

    def _naming_priorities(self, capabilities: Capabilities, answers: list[Any], priority: Priority) -> Capabilities:
        """Add names for the priorities in `answers`. With no catalogue, the listing's filter shows which is which."""

        def is_enough(known: Capabilities) -> bool:
            return not any(unnamed_priority(each, self.fields, known) for each in answers)

        def with_learned_names() -> Capabilities:
            return capabilities.model_copy(update={"priorities": self._desk_traits.traits().priorities})

        if capabilities.priorities or is_enough(capabilities):
            return capabilities
        if not is_enough(with_learned_names()) and self._desk_traits.may_learn_priorities():
            ids = {name: self._priority_ids(name, priority) for name in PRIORITY_NAMES}
            for name, found in ids.items():
                # A desk that ignores the filter shows several Ids for a name, or the same for all.
                if len(found) == 1 and list(ids.values()).count(found) == 1:
                    self._desk_traits.learn_priority(min(found), name)
        return with_learned_names()

    def _priority_ids(self, name: str, priority: Priority) -> set[int]:
        try:
            answer = self._send(DeskRequest("cases", {"priority": name, "limit": 10}, priority))
        except RefusedError:
            return set()
        listed, _ = self._listing(answer, "rows", "cases")
        return {number for each in listed if (number := self.fields.of(metadata_of(each)).number("priority"))}

    def entries(
        self, operation: str, case: int | str, priority: Priority = Priority.WORK, order: float | None = None
    ) -> list[Any]:
        """A case's `comments`, `history` or `attachments`, oldest first. Past the limit, the oldest are left out."""
        found: list[Any] = []
        while len(found) <= COMMENT_LIMIT:
            query = {"Id": case, "limit": NESTED_PAGE, "offset": len(found), "order": "desc"}
            page, total = self._listing(
                self._send(DeskRequest(operation, query, priority, order)), "entries", operation
            )
            found += page
            is_last = len(page) < NESTED_PAGE if total is None else len(found) >= total
            if is_last or not page:
                break
        return found[::-1]

    def download(self, attachment: int | str, order: float | None = None) -> Download:
        """Fetch an attachment. This is a high-risk operation, so the desk's policy may refuse it."""
        answer = self._send(DeskRequest(DOWNLOAD, {"Id": attachment}, Priority.WORK, order))
        return answer if isinstance(answer, Download) else unwrapped(self.fields.of(answer))

    def get(self, operation: str, priority: Priority = Priority.WORK, **query: Any) -> Any:
        return self._send(DeskRequest(operation, query, priority))

    def write(
        self, operation: str, case: int, body: dict[str, Any], order: float | None = None, tries: Tries | None = None
    ) -> Any:
        """Send any of the guide's writes. The caller first saves `body`, with its `request_id`."""
        priority = Priority.LEASE if operation in ("heartbeat", "release") else Priority.WORK
        return self._send(DeskRequest(operation, {"Id": case}, priority, order, body, tries or Tries()))

    def _listing(self, data: Any, fact: str, operation: str) -> tuple[list[Any], int | None]:
        facts = self.fields.of(data)
        listed = facts.items(fact)
        listed = as_list(data) if listed is None else listed
        if listed is None and facts.number("total") != 0:
            raise MissingFactError(fact, operation)
        return listed or [], facts.number("total")
