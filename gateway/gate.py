"""The only way to an effect: policy, then approval, then a one-use grant, then the journal, and then the tool."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from gateway import metrics
from gateway.canonical import cut, sha256
from gateway.directory.entries import Change
from gateway.invocations.invocation import Effects, Invocation
from gateway.policy.cedar import Policies, Principal
from gateway.policy.controls import Controls
from gateway.policy.rules import Act, Agent
from gateway.storage.journal import JournalFolder
from gateway.tools.addresses import Scope
from gateway.tools.call import ToolCall
from gateway.tools.directory import DirectoryManifest
from gateway.tools.manifest import Manifest
from gateway.tools.outputs import ToolResult
from gateway.tools.registry import Executors
from shared.text.redaction import redact

PREVIEW_BYTES = 2000


class DeniedError(Exception):
    """The call must not run. The refusal is already in the journal."""


class PolicyDecision(NamedTuple):
    verdict: Literal["allow", "ask", "deny"]
    why: str = ""


@dataclass(frozen=True, eq=False)
class Grant:
    call: ToolCall
    call_id: str


@dataclass
class Toolbox:
    """What lies behind every gate: the project's tools, what governs them, and what runs them."""

    tools: Mapping[str, Manifest]
    scope: Scope
    policies: Policies | None
    controls: Controls
    journals: JournalFolder
    executors: Executors

    def snapshot(self) -> "Toolbox":
        """For one run, which keeps the tools that it began with whatever is edited meanwhile."""
        return replace(self)


def directory_operation(manifest: Manifest) -> str | None:
    return manifest.directory.operation if isinstance(manifest, DirectoryManifest) else None


def directory_change(manifest: Manifest) -> Change | None:
    """What the tool changes in the directory, whatever else its manifest says of it."""
    changes: tuple[Change, ...] = get_args(Change)
    return next((each for each in changes if each == directory_operation(manifest)), None)


class Gate:
    """Governs the calls of one invocation. A runbook or a check has no `agent`: the operator's file permits it."""

    def __init__(
        self,
        toolbox: Toolbox,
        invocation: Invocation,
        principal: Principal,
        *,
        agent: Agent | None = None,
        facts: dict[str, Any] | None = None,
        is_request: bool = False,
    ) -> None:
        self._toolbox, self._invocation, self._principal = toolbox, invocation, principal
        self._agent, self._facts = agent, facts or {}
        self._is_request = is_request
        self._grants: set[Grant] = set()

    def evaluate(self, call: ToolCall) -> PolicyDecision:
        """Whether the call may run, needs approval or is denied. Nobody is asked about one that would be denied."""
        if not call.manifest.tool.needs_approval and not self._denial_reason(call, approved=False):
            return PolicyDecision("allow")
        why = self._denial_reason(call, approved=True)
        return PolicyDecision("deny", why) if why else PolicyDecision("ask")

    def grant(self, call: ToolCall, call_id: str, *, approval: str | None = None) -> Grant:
        """Permits the call once, or raises DeniedError. `approval` is one for exactly this call, just used up."""
        verdict, why = self.evaluate(call)
        if verdict == "deny" or (verdict == "ask" and not approval):
            raise self.denial(call.name, call_id, why or "it needs a person's approval", arguments=call.args)
        record: dict[str, Any] = {"call_id": call_id, "tool_name": call.name, "arguments": call.args}
        record |= {
            "resolved": call.action.resolved(call.secrets),
            "call_fingerprint": call.fingerprint,
            "approval": approval,
        }
        self._invocation.journal.write("PolicyEvaluated", approved_calls=[record], denied_calls=[])
        self._grants.add(grant := Grant(call, call_id))
        return grant

    def denial(self, tool: str, call_id: str, why: str, arguments: Any = None) -> DeniedError:
        """Journals a refusal, and gives the error for it."""
        record = {"call_id": call_id, "tool_name": tool[:64], "arguments": arguments, "reason": why}
        self._invocation.journal.write("PolicyEvaluated", approved_calls=[], denied_calls=[record])
        metrics.TOOL_CALLS.labels(tool if tool in self._toolbox.tools else "", "denied").inc()
        return DeniedError(why)

    async def dispatch(
        self, grant: Grant, *, seconds: float = float("inf"), last_check: Callable[[], None] = lambda: None
    ) -> ToolResult:
        """Runs a granted call. `last_check` is called when nothing is left to wait for, and may raise to stop it."""
        if grant not in self._grants:
            raise self.denial(grant.call.name, grant.call_id, "its grant was already used")
        self._grants.remove(grant)
        call, invocation = grant.call, self._invocation
        if call.changes:
            self._toolbox.journals.require_room()
        ids = {"dispatch_id": call.scan_id, "call_id": grant.call_id, "tool_name": call.name}
        invocation.journal.write("ToolDispatchStarted", **ids, call_fingerprint=call.fingerprint, changes=call.changes)
        outcome = ToolResult(problem="stopped before it began", ran=False)
        effects_before, evidence = invocation.effects, None
        try:
            await invocation.journal.sync()
            last_check()
            if call.changes:
                invocation.effects = Effects.IN_DOUBT
            outcome = ToolResult(problem="stopped while it ran")
            sandbox = bool(self._agent and self._agent.sandbox)
            seconds = min(seconds, call.manifest.tool.timeout_seconds)
            outcome = await self._toolbox.executors.run(call, seconds, sandbox=sandbox)
            if call.manifest.tool.evidence.capture:
                evidence = await asyncio.to_thread(redact, outcome.hidden_output)
        finally:
            invocation.journal.write("ToolDispatchFinished", **ids, **self._record(call, outcome, evidence))
            metrics.TOOL_CALLS.labels(call.name, "ok" if outcome.ok else "failed").inc()
        if call.changes and not outcome.cut_short and effects_before is not Effects.IN_DOUBT:
            invocation.effects = Effects.KNOWN
        return outcome

    def _record(self, call: ToolCall, outcome: ToolResult, evidence: str | None) -> dict[str, Any]:
        kept = None if evidence is None else self._invocation.journal.keep(call.scan_id, evidence)
        return {
            "is_error": not outcome.ok,
            "cut_short": outcome.cut_short,
            "code": outcome.code,
            "observation_hash": f"sha256:{sha256(evidence.encode())}" if evidence else outcome.digest,
            "output_preview": cut(outcome.summary, PREVIEW_BYTES),
            "output_file": kept,
        }

    def _denial_reason(self, call: ToolCall, *, approved: bool) -> str:
        """Why the agent's rules or the Cedar policies refuse the call, or an empty text."""
        if directory_change(call.manifest) and not (self._is_request and call.changes):
            return "only the fix of a request runbook may change the directory, since only that is given consent"
        if not self._agent and not self._toolbox.policies:
            return ""
        proposed = {
            "fingerprint": call.fingerprint,
            "action": call.name,
            "arguments": dict(call.args),
            "tool": call.name,
            "resolved": call.action.resolved(),
        }
        consent = {"has_human_approval": approved, "approved_fingerprint": call.fingerprint if approved else ""}
        if self._agent:
            facts = self._facts | {"invocation": proposed, "context": consent}
            if why := self._agent_denial_reason(self._agent, call, facts):
                return why
        if not self._toolbox.policies:
            return ""
        context = {**consent, "invocation": proposed, "caller": self._facts.get("caller", "fleet")}
        return self._toolbox.policies.denial_reason(self._principal, call, context)

    def _agent_denial_reason(self, agent: Agent, call: ToolCall, facts: dict[str, Any]) -> str:
        is_tool = call.name in self._toolbox.tools
        if is_tool and call.changes and self._toolbox.controls.paused:
            return "the gateway is paused"
        if is_tool and call.changes and (held := self._toolbox.controls.holds.held(None, call.args.values())):
            return f"an operator holds it until {held.until_text}"
        act = Act("tool", call.name) if is_tool else Act("publish", call.args["topic"])
        if not self._toolbox.policies and not agent.grants(act):
            return "no policy allows it"
        return agent.denial_reason(act, facts)
