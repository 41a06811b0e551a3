"""The desk's agent API. Every request pays the bucket, and every answer is treated as the guide's section 5 says."""

import json
import math
import random
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import httpx
from redis import Redis

from shared.alerts import Alerts
from shared.bucket import Bucket, Priority
from shared.case import Case, Row
from shared.desk_errors import REFUSALS, AskAgainError, RefusedError
from shared.detail import Detail, read_row
from shared.errors import GiveUpRunError, TryLaterError
from shared.fields import Fields, MapFieldError, as_list, fold
from shared.halts import Halts
from shared.lessons import Lessons
from shared.profile import Profile, read_profile
from shared.settings import Settings
from shared.shutdown import nap
from shared.thread import COMMENT_LIMIT
from shared.wire import NO_ANSWER, Answer, Wire, fingerprint

CAPABILITIES = "kf:capabilities"
RETRIES = 3
BACKOFF_SECONDS = 0.5
NESTED_PAGE = 200
FINISHED = ("complet", "done", "succe", "ok", "exit", "finish", "finaliz", "termin", "aplic", "appli", "20")
SIGN_OF_LIFE = {"status": "pending", "limit": 10}


class Page(NamedTuple):
    rows: list[Row]
    total: int | None


class Tries(NamedTuple):
    """How often a request has failed, and where to save that count so that a crash does not reset it."""

    failed: int = 0
    save: Callable[[int], None] = lambda failed: None
    check: Callable[[], None] = lambda: None
    """Called at the last moment before each try, and may raise."""


class _Count(threading.local):
    requests = 0


class Desk:
    def __init__(
        self, settings: Settings, redis: Redis, alerts: Alerts, transport: httpx.BaseTransport | None = None
    ) -> None:
        self.fields = Fields(settings.desk.fields)
        self.bucket = Bucket(redis)
        self.this_thread = _Count()
        self._wire = Wire(settings.desk, read_only=settings.shadow, transport=transport)
        self._settings = settings
        self._redis = redis
        self._alerts = alerts
        self._halts = Halts(redis, alerts)
        self._lessons = Lessons(redis)
        self._profile: Profile | None = None
        self._profile_at = -math.inf
        self._profile_lock = threading.Lock()
        self._accepted_token = ""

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
        listed, total = self._listing(self._request("cases", filters, None, priority, None), "rows", "cases")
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
        detail = Detail(self._request("case", {"Id": case}, None, priority, order), self.fields)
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
            page, total = self._listing(self._request(operation, query, None, priority, order), "entries", operation)
            found += page
            if not page or (len(page) < NESTED_PAGE if total is None else len(found) >= total):
                break
        return found[::-1]

    def download(self, attachment: int | str) -> Any:
        """High risk: the desk's policy decides."""
        return self.get("attachmentDownload", Id=attachment)

    def took_effect(self, request_id: str) -> bool | None:
        """What `operation` says of a write. None when the desk knows the request, and its answer says no more."""
        try:
            facts = self.fields.of(self.get("operation", RequestId=request_id))
        except RefusedError:
            return False
        state, status = fold(facts.text("operation_state")), facts.number("operation_status")
        if status:
            return status < 300
        return state.startswith(FINISHED) if state else None

    def get(self, operation: str, priority: Priority = Priority.WORK, **query: Any) -> Any:
        return self._request(operation, query, None, priority, None)

    def write(
        self, operation: str, case: int, body: dict[str, Any], order: float | None = None, tries: Tries | None = None
    ) -> Any:
        """Any of the guide's writes. The caller saves `body`, with its `request_id`, before calling."""
        priority = Priority.LEASE if operation in ("heartbeat", "release") else Priority.WORK
        return self._request(operation, {"Id": case}, body, priority, order, tries)

    def _listing(self, data: Any, fact: str, operation: str) -> tuple[list[Any], int | None]:
        facts = self.fields.of(data)
        listed = facts.items(fact)
        listed = as_list(data) if listed is None else listed
        if listed is None and facts.number("total") != 0:
            raise MapFieldError(fact, operation)
        return listed or [], facts.number("total")

    def _request(
        self,
        operation: str,
        query: dict[str, Any],
        body: dict[str, Any] | None,
        priority: Priority,
        order: float | None,
        tries: Tries | None = None,
    ) -> Any:
        failed, save, check = tries or Tries()
        request_id = (body or {}).get("request_id")
        cause = "it failed before a restart"
        while failed <= RETRIES:
            answer = self._send(operation, query, body, priority, order, check)
            if answer.code == "OK":
                return answer.data
            if answer.code == "DUPLICATE_REQUEST_IN_FLIGHT" and request_id:
                return self._await_operation(request_id)
            if answer.code != NO_ANSWER and answer.status < 500:
                raise REFUSALS.get(answer.code, RefusedError)(operation, answer.code, answer.data)
            failed, cause = failed + 1, answer.cause
            save(failed)
            if failed <= RETRIES:
                nap(BACKOFF_SECONDS * 2 ** (failed - 1) * random.uniform(0.8, 1.2))
        # Retries are spent. Either the desk is down, which is no fault of this case, or this request cannot succeed.
        if query == SIGN_OF_LIFE or operation in ("health", "capabilities"):
            raise self._down(f"`{operation}` keeps failing ({cause})")
        try:
            self.get("cases", Priority.POLL, **SIGN_OF_LIFE)
        except TryLaterError:
            if "unreachable" in self._halts.current():
                save(0)
            raise
        if request_id and self.took_effect(request_id):
            return None
        raise GiveUpRunError(f"`{operation}` failed {failed} times ({cause})")

    def _await_operation(self, request_id: str) -> None:
        nap(BACKOFF_SECONDS)
        if not self.took_effect(request_id):
            raise AskAgainError("the desk is still carrying out the write")

    def _send(
        self,
        operation: str,
        query: dict[str, Any],
        body: dict[str, Any] | None,
        priority: Priority,
        order: float | None,
        check: Callable[[], None],
    ) -> Answer:
        while True:
            token = self._wire.token()
            turn = self.bucket.take(fingerprint(token), priority, order=order, claims=operation == "claim")
            if turn == "go":
                check()
                self.this_thread.requests += 1
                return self._heeded(self._wire.exchange(token, operation, query, body), token)
            # `health` may need no database, so only a real read shows that an outage is over.
            probe = ("health", {}) if turn == "probe disabled" else ("cases", SIGN_OF_LIFE)
            answer = self._heeded(self._wire.exchange(token, *probe, None), token)
            if answer.code != NO_ANSWER and answer.status < 500:
                self._halts.end("disabled", "unreachable")

    def _heeded(self, answer: Answer, token: str) -> Answer:
        """Act on the answers that concern the whole fleet."""
        if answer.status == 401:
            message = (
                "The desk refused the token (401), so the fleet sends nothing more. Replace the token, or run"
                " `kleefleet resume`. If the token is good, Apache may be dropping the header: set CGIPassAuth On."
            )
            self._halts.begin("unauthorized", message, token=fingerprint(token))
            raise TryLaterError(message)
        if answer.status == 429:
            wait = min(max(answer.retry_after or self.fields.of(answer.data).number("retry_after") or 60, 1), 3600)
            self.bucket.slow_down(wait)
            self._alerts.send("rate_limited", "The desk answered 429. The fleet waits as asked, then goes slower.")
            raise TryLaterError("the desk asked the fleet to slow down", wait)
        if answer.code == "SERVICE_DISABLED":
            message = "The desk's agent API is switched off (503). The fleet goes on by itself when it is back."
            if self._halts.begin("disabled", message):
                self.bucket.probe_soon()
            raise TryLaterError(message)
        if answer.code == "FORBIDDEN_SCOPE":
            self._redis.delete(CAPABILITIES, "kf:vetted")
        if answer.code == "OK" and token != self._accepted_token:
            self._accepted_token = token
            self._halts.supersede(fingerprint(token))
        return answer

    def _down(self, cause: str) -> TryLaterError:
        message = f"The desk is not answering: {cause}. Check desk.url. The fleet goes on by itself when it is back."
        if self._halts.begin("unreachable", message):
            self.bucket.probe_soon()
        return TryLaterError(message)
