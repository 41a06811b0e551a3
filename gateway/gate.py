"""The only way to an effect: policy, then approval, then a one-use grant, then the journal, and then the tool."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from gateway import metrics
from gateway.invocations import Run
from gateway.policy.cedar import Principal
from gateway.policy.rules import Act, Agent
from gateway.services import Services
from gateway.storage.canonical import cut, sha256
from gateway.tools.call import Call
from gateway.tools.outputs import Outcome
from shared.text.redaction import redact

PREVIEW_BYTES = 2000


class DeniedError(Exception):
    """The call must not run. The refusal is already in the journal."""


class Ruling(NamedTuple):
    verdict: Literal["allow", "ask", "deny"]
    why: str = ""


@dataclass(frozen=True, eq=False)
class Grant:
    call: Call
    call_id: str


class Gate:
    """For one run. A runbook or a check has no `agent`: the operator's own file is its permission."""

    def __init__(
        self,
        services: Services,
        run: Run,
        principal: Principal,
        *,
        agent: Agent | None = None,
        facts: dict[str, Any] | None = None,
    ) -> None:
        self._services, self._run, self._principal = services, run, principal
        self._agent, self._facts = agent, facts or {}
        self._grants: set[Grant] = set()

    def weigh(self, call: Call) -> Ruling:
        """Nobody is asked to approve a call that policy would then refuse."""
        if not call.manifest.tool.needs_approval and not self._objection(call, approved=False):
            return Ruling("allow")
        why = self._objection(call, approved=True)
        return Ruling("deny", why) if why else Ruling("ask")

    def grant(self, call: Call, call_id: str, *, approval: str | None = None) -> Grant:
        """`approval` is the id of one for exactly this call, which the caller has just used up."""
        verdict, why = self.weigh(call)
        if verdict == "deny" or (verdict == "ask" and not approval):
            raise self.denial(call.name, call_id, why or "it needs a person's approval", arguments=call.args)
        record: dict[str, Any] = {"call_id": call_id, "tool_name": call.name, "arguments": call.args}
        record |= {"resolved": call.shown_resolved, "call_fingerprint": call.fingerprint, "approval": approval}
        self._run.journal.write("PolicyEvaluated", approved_calls=[record], denied_calls=[])
        self._grants.add(grant := Grant(call, call_id))
        return grant

    def denial(self, tool: str, call_id: str, why: str, arguments: Any = None) -> DeniedError:
        record = {"call_id": call_id, "tool_name": tool[:64], "arguments": arguments, "reason": why}
        self._run.journal.write("PolicyEvaluated", approved_calls=[], denied_calls=[record])
        metrics.TOOL_CALLS.labels(tool if tool in self._services.project.tools else "", "denied").inc()
        return DeniedError(why)

    async def dispatch(
        self, grant: Grant, *, seconds: float = float("inf"), last_check: Callable[[], None] = lambda: None
    ) -> Outcome:
        """`last_check` is called when nothing is left to wait for, and stops the call by raising."""
        if grant not in self._grants:
            raise self.denial(grant.call.name, grant.call_id, "its grant was already used")
        self._grants.remove(grant)
        call, run = grant.call, self._run
        if call.changes:
            self._services.archive.require_room()
        ids = {"dispatch_id": call.scan_id, "call_id": grant.call_id, "tool_name": call.name}
        run.journal.write("ToolDispatchStarted", **ids, call_fingerprint=call.fingerprint, changes=call.changes)
        outcome = Outcome(problem="stopped before it began", ran=False)
        in_doubt, evidence = run.in_doubt, None
        try:
            await run.journal.sync()
            last_check()
            run.acted |= call.changes
            run.in_doubt |= call.changes
            outcome = Outcome(problem="stopped while it ran")
            sandbox = bool(self._agent and self._agent.sandbox)
            seconds = min(seconds, call.manifest.tool.timeout_seconds)
            outcome = await self._services.effects.carry_out(call, seconds, sandbox=sandbox)
            if call.manifest.tool.evidence.capture:
                evidence = await asyncio.to_thread(redact, outcome.hidden_output)
        finally:
            run.journal.write("ToolDispatchFinished", **ids, **self._record(call, outcome, evidence))
            metrics.TOOL_CALLS.labels(call.name, "ok" if outcome.ok else "failed").inc()
        run.in_doubt = in_doubt or (call.changes and outcome.cut_short)
        return outcome

    def _record(self, call: Call, outcome: Outcome, evidence: str | None) -> dict[str, Any]:
        kept = None if evidence is None else self._run.journal.keep(call.scan_id, evidence)
        return {
            "is_error": not outcome.ok,
            "cut_short": outcome.cut_short,
            "code": outcome.code,
            "observation_hash": f"sha256:{sha256(evidence.encode())}" if evidence else outcome.digest,
            "output_preview": cut(outcome.summary, PREVIEW_BYTES),
            "output_file": kept,
        }

    def _objection(self, call: Call, *, approved: bool) -> str:
        policies, is_tool = self._services.project.policies, call.name in self._services.project.tools
        invocation = {"fingerprint": call.fingerprint, "action": call.name, "arguments": dict(call.args)}
        invocation |= {"tool": call.name, "resolved": call.resolved}
        context = {"has_human_approval": approved, "approved_fingerprint": call.fingerprint if approved else ""}
        if self._agent:
            act = Act("tool", call.name) if is_tool else Act("publish", call.args["topic"])
            if is_tool and call.changes and self._services.controls.paused:
                return "the gateway is paused"
            if not policies and not self._agent.grants(act):
                return "no policy allows it"
            if why := self._agent.objection(act, self._facts | {"invocation": invocation, "context": context}):
                return why
        if not policies:
            return ""
        known = {"invocation": invocation, "caller": self._facts.get("caller", "fleet")}
        return policies.objection(self._principal, call, context | known)
