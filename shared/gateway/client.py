"""The fleet's and the operator's client of the gateway."""

from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import quote
from uuid import UUID

import httpx

from shared import network
from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.holds import Hold, HoldOrder
from shared.gateway.incidents import Incident, RepairedCase
from shared.gateway.people import NotAllowedError
from shared.gateway.schemas import (
    Approval,
    Clearance,
    DirectoryEntry,
    GatewayState,
    RememberedGroup,
    RepairRequest,
    RepairResult,
    ScheduledCase,
    Ticket,
    Unclear,
    Unresolved,
)
from shared.network.caller import Caller
from shared.network.keep_alive import KeepAliveTransport
from shared.settings import Settings, missing, variable
from shared.settings.secrets import bearer_token
from shared.verdict import Check

Role = Literal["gateway", "operator"]
GRACE_SECONDS = 10
QUICK_SECONDS = 2


class GatewayUnreachableError(UnavailableError):
    """No connection was made, so the request certainly did nothing."""


class TokenRefusedError(SetupError):
    """The gateway does not know the token."""


class Progress(NamedTuple):
    """How a repair stands. With neither a result nor a ticket it is still running."""

    boot: str
    """The gateway process that answered."""
    result: RepairResult | None = None
    ticket: Ticket | None = None
    replayed: bool = False
    """The result was there before this request."""


class Gateway:
    """Thread-safe. An outage raises UnavailableError, and a wrong or missing token SetupError."""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.gateway.url
        self._secrets = {"gateway": settings.gateway.token, "operator": settings.operator.token}
        self._tokens: dict[Role, str] = {}
        self._either: Role = "operator" if settings.operator.token and not settings.gateway.token else "gateway"

    def repair(self, key: UUID, request: RepairRequest, *, now: float, wait: float = 4) -> Progress:
        """Begins the repair, or asks after it. Call again with the same key and request. `now` is the fleet's clock."""
        # The key is bound to the body, so a field that is not known is left out, as it was before the field existed.
        reply = self._invoke("repairs", key, request.model_dump(exclude_none=True), wait, {"Fleet-Clock": repr(now)})
        ticket = Ticket.model_validate(reply["ticket"]) if "ticket" in reply else None
        return Progress(reply.get("boot", ""), _repair_result(key, reply), ticket, reply.get("replayed", False))

    def start(self, key: UUID, clearance: Clearance) -> bool:
        """Clears a fix that waits. False if that started nothing."""
        try:
            return bool(self._ask("POST", f"repairs/{key}/start", "gateway", json=clearance.model_dump())["started"])
        except GatewayUnreachableError:
            return False

    def withdraw(self, key: UUID) -> None:
        """Ends a repair that waits to be cleared, so that other cases of its target need not wait for it."""
        self._ask("POST", f"repairs/{key}/withdraw", "gateway", patience=QUICK_SECONDS)

    def report_recorded(self, case: str, invocation: str) -> None:
        """The fix is written on its case, or somebody has been told that it is not."""
        self._ask("POST", "recorded", "gateway", json={"case": case, "invocation": invocation}, patience=QUICK_SECONDS)

    def read_only_tools(self) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = self._ask("GET", "tools", self._either)
        return tools

    def check(self, key: UUID, tool: str, args: dict[str, Any], *, wait: float) -> Check:
        """Runs a read-only tool for at most `wait` seconds. A refusal or a failure is said in the output."""
        reply = self._invoke("checks", key, {"tool": tool, "args": args}, wait, {})
        if "check" in reply:
            return Check.model_validate(reply["check"])
        shown = {name: str(value) for name, value in args.items()}
        return Check(tool=tool, args=shown, output=f"[Failed] {reply['error']}")

    def state(self, *, patience: float = GRACE_SECONDS) -> GatewayState:
        return GatewayState.model_validate(self._ask("GET", "state", self._either, patience=patience))

    def runbooks(self) -> list[dict[str, Any]]:
        """Those in force, which are not the files' while an edit has a mistake."""
        runbooks: list[dict[str, Any]] = self._ask("GET", "runbooks", "gateway")
        return runbooks

    def approvals(self, case: str | None = None) -> list[Approval]:
        """Newest first: all that are still open, and the latest hundred of the rest."""
        found = self._ask("GET", "approvals", self._either, params={"case": case} if case else {})
        return [Approval.model_validate(each) for each in found]

    def directory_findings(self) -> list[dict[str, str]]:
        """The gateway's checks of its directory, each with a `grade`, what was `found`, and a `remedy`."""
        findings: list[dict[str, str]] = self._ask("GET", "directory/findings", self._either, patience=120)
        return findings

    def mail_findings(self) -> list[dict[str, str]]:
        """The gateway's checks of its mail server and of `console.url`, in the same form."""
        findings: list[dict[str, str]] = self._ask("GET", "mail/findings", self._either, patience=120)
        return findings

    def report_reopened(self, case: str) -> None:
        self._ask("POST", "reopened", self._either, json={"case": case})

    def pause(self, reason: str = "") -> None:
        self._ask("POST", "pause", self._either, json={"reason": reason})

    def resume(self, reason: str = "") -> None:
        self._ask("POST", "resume", "operator", json={"reason": reason})

    def approve(self, id: str) -> None:
        self._decide(id, "approve", "approved")

    def deny(self, id: str, reason: str = "") -> None:
        self._decide(id, "deny", "denied", reason)

    def override_cooldown(self, case: str) -> None:
        """The case's next repair ignores the cooldown, an unknown outcome and a denial that stand now."""
        self._ask("POST", "overrides", "operator", json={"case": case})

    def trust(self, runbook: str) -> None:
        self._ask("POST", "trust", "operator", json={"runbook": runbook})

    def unresolved(self) -> list[Unresolved]:
        return [Unresolved.model_validate(each) for each in self._ask("GET", "unresolved", "operator")]

    def scheduled(self, *, now: float) -> list[ScheduledCase]:
        """The approved requests that wait for a day. One stays listed, as due, until its case is asked for again."""
        found = self._ask("GET", "scheduled", self._either, headers={"Fleet-Clock": repr(now)})
        return [ScheduledCase.model_validate(each) for each in found]

    def withdraw_case(self, case: str) -> None:
        """The case no longer wants its request: its open approval, its day and its unclear words are dropped."""
        self._ask("POST", "withdrawn", self._either, json={"case": case})

    def unclear(self, case: str | None = None) -> list[Unclear]:
        """The words that wait for a pick, as each case's last request left them."""
        found = self._ask("GET", "unclear", self._either, params={"case": case} if case else {})
        return [Unclear.model_validate(each) for each in found]

    def pick(self, case: str, words: str, entry: str) -> DirectoryEntry:
        """Says which entry a case's unclear words mean: a candidate's DN, or any name that fits just one entry."""
        picked = self._ask("POST", "picks", "operator", json={"case": case, "words": words, "entry": entry})
        return DirectoryEntry.model_validate(picked)

    def remembered_groups(self) -> list[RememberedGroup]:
        return [RememberedGroup.model_validate(each) for each in self._ask("GET", "picks", "operator")]

    def forget_group(self, words: str) -> None:
        """Forgets what these words were picked to mean, at every level."""
        self._ask("POST", "picks/forget", "operator", json={"words": words})

    def holds(self) -> list[Hold]:
        """Those in force, the soonest to end first."""
        return [Hold.model_validate(each) for each in self._ask("GET", "holds", self._either)]

    def hold(self, order: HoldOrder) -> Hold:
        return Hold.model_validate(self._ask("POST", "holds", "operator", json=order.model_dump()))

    def lift(self, id: str) -> Hold:
        return Hold.model_validate(self._ask("POST", f"holds/{quote(id, safe='')}/lift", "operator"))

    def incidents(self, *, id: str = "", runbook: str = "") -> list[Incident]:
        """Newest first: the one with this id, or the latest hundred that have several reports or an alert."""
        found = self._ask("GET", "incidents", self._either, params={"id": id, "runbook": runbook})
        return [Incident.model_validate(each) for each in found]

    def repaired_cases(self) -> list[RepairedCase]:
        """The cases that were answered before their incident was repaired, and have not asked since."""
        return [RepairedCase.model_validate(each) for each in self._ask("GET", "incidents/repaired", self._either)]

    def _decide(self, id: str, verb: str, wanted: str, reason: str = "") -> None:
        path = f"approvals/{quote(id, safe='')}/{verb}"
        status, reply = self._send("POST", path, "operator", json={"reason": reason})
        if status != 200 and reply["status"] != wanted:
            raise FleetError(reply["error"])

    def _invoke(self, path: str, key: UUID, body: dict[str, Any], wait: float, headers: dict[str, str]) -> Any:
        headers = headers | {"Idempotency-Key": str(key), "Prefer": f"respond-async, wait={max(wait, 0.001):.3f}"}
        return self._send("POST", path, "gateway", patience=max(wait, 0) + GRACE_SECONDS, json=body, headers=headers)[1]

    def _ask(self, method: str, path: str, role: Role, **request: Any) -> Any:
        status, reply = self._send(method, path, role, **request)
        if status != 200:
            raise FleetError(reply["error"])
        return reply

    def _send(
        self, method: str, path: str, role: Role, patience: float = GRACE_SECONDS, **request: Any
    ) -> tuple[int, Any]:
        headers = request.pop("headers", {}) | {"Authorization": f"Bearer {self._token(role)}"}
        url = f"{self._url}/api/v1/{path}"
        try:
            with self._http.stream(method, url, httpx.Timeout(patience), headers=headers, **request) as response:
                response.read()
        except httpx.HTTPError as error:
            kind = GatewayUnreachableError if isinstance(error, httpx.ConnectError) else UnavailableError
            raise kind(f"the gateway at {self._url} does not answer ({type(error).__name__})") from None
        status, is_ours = response.status_code, "Kleefleet-Gateway" in response.headers
        try:
            reply = response.json() if is_ours else {}
        except ValueError:
            raise UnavailableError(f"the reply of the gateway at {self._url} is garbled (HTTP {status})") from None
        if status == 429 or status >= 500:
            raise UnavailableError(
                f"the gateway at {self._url} is unavailable ({reply.get('error', f'HTTP {status}')})"
            )
        if not is_ours:
            raise SetupError(f"gateway.url: what answers at {self._url} is not a kleefleet gateway (HTTP {status})")
        if status == 403 and reply.get("status") == "not_allowed":
            raise NotAllowedError(reply["error"])
        if status in (401, 403):
            rule = "it must be the same on both sides" + (", or a named operator's" if role == "operator" else "")
            raise TokenRefusedError(f"the gateway refused {variable(f'{role}.token')}: {rule}")
        return status, reply

    def _token(self, role: Role) -> str:
        if role not in self._tokens:
            if not (secret := self._secrets[role]):
                raise missing(f"{role}.token", "the gateway asks for it")
            self._tokens[role] = bearer_token(secret, f"{role}.token")
        return self._tokens[role]

    @cached_property
    def _http(self) -> Caller:
        # A proxy is for the outside world, and must not see the token.
        tls = network.direct_options(self._url)["verify"]
        return Caller(KeepAliveTransport(tls, most_idle=32, idle_seconds=30))


def _repair_result(key: UUID, reply: dict[str, Any]) -> RepairResult | None:
    if "repair" in reply:
        return RepairResult.model_validate(reply["repair"])
    if reply["status"] == "in_progress":
        return None
    if reply["status"] == "paused":
        return RepairResult(outcome="paused", detail=reply["error"])
    if reply["status"] in ("unresolved", "conflict", "reconciled"):
        return RepairResult(outcome="unknown", detail=reply["error"], audit=reply.get("audit"), fixed_in=str(key))
    return RepairResult(outcome="refused", detail=reply["error"])
