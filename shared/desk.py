"""The operations of the desk's agent API, in the fleet's own types."""

import json
import math
import threading
import time
from typing import Any, NamedTuple, cast

import httpx
from redis import Redis

from shared.alerts import Alerts
from shared.bucket import Priority
from shared.case import Case, Row
from shared.courier import Courier, Request, Tries
from shared.detail import Detail, read_row
from shared.fields import Fields, MapFieldError, as_list
from shared.halts import CAPABILITIES
from shared.lessons import Lessons
from shared.profile import Profile, read_profile
from shared.settings import Settings
from shared.thread import COMMENT_LIMIT
from shared.wire import Wire

NESTED_PAGE = 200


class Page(NamedTuple):
    rows: list[Row]
    total: int | None


class Desk:
    def __init__(
        self, settings: Settings, redis: Redis, alerts: Alerts, transport: httpx.BaseTransport | None = None
    ) -> None:
        self.fields = Fields(settings.desk.fields)
        courier = Courier(
            Wire(settings.desk, read_only=settings.shadow, transport=transport), self.fields, redis, alerts
        )
        self.bucket, self.this_thread, self.took_effect = courier.bucket, courier.this_thread, courier.took_effect
        self._deliver = courier.deliver
        self._settings = settings
        self._redis = redis
        self._lessons = Lessons(redis)
        self._profile: Profile | None = None
        self._profile_at = -math.inf
        self._profile_lock = threading.Lock()

    def profile(self, priority: Priority = Priority.POLL, *, fresh: bool = False) -> Profile:
        """Shared through Redis, so that a hundred processes cost one request."""
        with self._profile_lock:
            if self._profile is None or fresh or time.monotonic() - self._profile_at > 30:
                stored = None if fresh else cast(str | None, self._redis.get(CAPABILITIES))
                data = json.loads(stored) if stored else self.get("capabilities", priority)
                self._profile = read_profile(data, self.fields, self._settings.desk.per_minute)
                self._profile_at = time.monotonic()
                self.bucket.per_minute = self._profile.per_minute
                if not stored:
                    self._redis.set(CAPABILITIES, json.dumps(data), ex=600)
            return self._profile

    def lease_minutes(self) -> int:
        """What the fleet asks for. It costs no request, and holds once `profile` has been called."""
        wanted = self._settings.desk.lease_minutes
        return min(wanted, (self._profile and self._profile.max_lease_minutes) or wanted)

    def health(self, priority: Priority = Priority.POLL) -> list[str]:
        """The configured states that the desk lacks."""
        found = self.fields.of(self.get("health", priority)).values("states_missing")
        return [str(name) for names in found if names for name in ([names] if isinstance(names, str) else names)]

    def cases(self, priority: Priority = Priority.WORK, **filters: Any) -> Page:
        """`filters` are the guide's, with its `priority` spelt `of_priority`."""
        profile = self.profile()
        if "of_priority" in filters:
            filters["priority"] = filters.pop("of_priority")
        listed, total = self._listing(self._deliver(Request("cases", filters, priority)), "rows", "cases")
        rows = []
        for position, each in enumerate(listed, 1):
            try:
                rows.append(read_row(each, self.fields, profile))
            except MapFieldError:
                if not rows and position == len(listed):
                    raise  # One odd row is passed over; a page of them is a shape that needs mapping.
        aliases = self._lessons.aliases()
        named = (
            row.model_copy(update={"assignee": aliases[row.assignee]}) if row.assignee in aliases else row
            for row in rows
        )
        return Page(list(named), total)

    def case(
        self, case: int | str, priority: Priority = Priority.WORK, *, comments: bool = True, order: float | None = None
    ) -> Case:
        """One request, unless the detail lacks a part. With `comments=False`, always one."""
        profile = self.profile()
        detail = Detail(self._deliver(Request("case", {"Id": case}, priority, order)), self.fields)
        # A read that has begun is finished before another begins.
        priority = Priority.WORK if priority is Priority.CLAIM else priority
        if comments and detail.lacks_comments():
            detail.comments = self.entries("comments", case, priority, order)
        if comments and detail.log is None:
            detail.log = self.entries("history", case, priority, order)
        if comments and detail.attachments is None and "attachments:read" in profile.scopes:
            detail.attachments = self.entries("attachments", case, priority, order)
        return detail.case(profile, self._lessons.identity(), public_comments=self._settings.public_comments)

    def entries(
        self, operation: str, case: int | str, priority: Priority = Priority.WORK, order: float | None = None
    ) -> list[Any]:
        """A case's `comments`, `history` or `attachments`, oldest first. Past the limit, the oldest are left out."""
        found: list[Any] = []
        while len(found) <= COMMENT_LIMIT:
            query = {"Id": case, "limit": NESTED_PAGE, "offset": len(found), "order": "desc"}
            page, total = self._listing(self._deliver(Request(operation, query, priority, order)), "entries", operation)
            found += page
            if not page or (len(page) < NESTED_PAGE if total is None else len(found) >= total):
                break
        return found[::-1]

    def download(self, attachment: int | str) -> Any:
        """High risk: the desk's policy decides."""
        return self.get("attachmentDownload", Id=attachment)

    def get(self, operation: str, priority: Priority = Priority.WORK, **query: Any) -> Any:
        return self._deliver(Request(operation, query, priority))

    def write(
        self, operation: str, case: int, body: dict[str, Any], order: float | None = None, tries: Tries | None = None
    ) -> Any:
        """Any of the guide's writes. The caller saves `body`, with its `request_id`, before calling."""
        priority = Priority.LEASE if operation in ("heartbeat", "release") else Priority.WORK
        return self._deliver(Request(operation, {"Id": case}, priority, order, body, tries or Tries()))

    def _listing(self, data: Any, fact: str, operation: str) -> tuple[list[Any], int | None]:
        facts = self.fields.of(data)
        listed = facts.items(fact)
        listed = as_list(data) if listed is None else listed
        if listed is None and facts.number("total") != 0:
            raise MapFieldError(fact, operation)
        return listed or [], facts.number("total")
