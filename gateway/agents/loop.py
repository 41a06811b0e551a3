"""An agent's run: the model proposes, the gate decides, and the results go back, up to fifteen times."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import structlog

from gateway.agents.budget import BYTES_PER_TOKEN, Budget
from gateway.agents.prompts import caller_prompt, offered_tools, redacted, system_prompt, user_message
from gateway.canonical import canonical, cut, digest
from gateway.errors import InvalidCallError
from gateway.gate import DeniedError, Gate, Toolbox
from gateway.invocations.invocation import SHUTTING_DOWN, Effects, Invocation
from gateway.invocations.results import Errored, PolicyDenial, Stop, Termination, ToolRunReport
from gateway.policy.approvals import Approvals
from gateway.policy.cedar import Principal
from gateway.policy.rules import INFERENCE, Agent
from gateway.secrecy import excerpt, without_named_secrets
from gateway.tools.call import Ceiling, ToolCall, prepare
from gateway.tools.outputs import observation
from shared.errors import FleetError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.runtime.alerts import Alerts
from shared.runtime.threads import call_in_background
from shared.settings.gateway import GatewaySettings

if TYPE_CHECKING:
    from shared.llm.model import Model, Reply

log = structlog.get_logger()

MAX_ITERATIONS = 15
MAX_CALLS_AT_ONCE = 16
MODEL_SECONDS = 120
FIRST_RETRY_PAUSE = 1
LONGEST_RETRY_PAUSE = 30
CALLER_RETRIES = 2
TURNS_FOR_A_DELIVERY = 5
"""Each turn pays for the delivery again, so it is cut to a size that leaves the budget this many."""
OBSERVATION_BYTES = 16_000
PREVIEW_BYTES = 500

Block = dict[str, Any]


@dataclass(frozen=True)
class AgentServices:
    """The long-lived parts that agents use."""

    settings: GatewaySettings
    toolbox: Toolbox
    approvals: Approvals
    alerts: Alerts
    model: "Model | None"
    """None if no provider is configured, or the project has no agent."""


class Delivery(FrozenModel):
    """All that an agent's run needs of its request."""

    caller: str
    body: Any
    headers: dict[str, str]
    unattended: bool = False


async def run_agent(
    services: AgentServices, model: "Model", agent: Agent, delivery: Delivery, invocation: Invocation
) -> Termination:
    termination = await AgentLoop(services, model, agent, delivery, invocation).work()
    if services.settings.audit_enabled:
        report = invocation.report
        log.info(
            "agent_run",
            invocation=invocation.record.id,
            agent=agent.name,
            provider=model.provider,
            model=model.name,
            iterations=report["iterations"],
            tools=[each["tool"] for each in report["tool_runs"]],
        )
    return termination


class AgentLoop:
    def __init__(
        self, services: AgentServices, model: "Model", agent: Agent, delivery: Delivery, invocation: Invocation
    ) -> None:
        self._services, self._model, self._agent, self._delivery, self._invocation = (
            services,
            model,
            agent,
            delivery,
            invocation,
        )
        # The gateway's own facts come last, so that a body is never taken for one, whatever the agent calls it.
        self._facts = agent.parameters(delivery.body) | {"body": delivery.body}
        self._facts |= {"principal": agent.name, "caller": delivery.caller}
        # A condition cannot spell a dash.
        self._facts["headers"] = {name.replace("-", "_"): value for name, value in delivery.headers.items()}
        self._principal = Principal("Agent", agent.name)
        self._gate = Gate(services.toolbox, invocation, self._principal, agent=agent, facts=self._facts)
        self._tools = offered_tools(agent, services.toolbox)
        self._budget = Budget(invocation.journal.audit["run_id"], services.settings.token_budget)
        self._screen: Callable[[str], str] = redacted if services.settings.redact_prompts else str
        room = self._budget.limit * BYTES_PER_TOKEN // TURNS_FOR_A_DELIVERY if delivery.unattended else None
        opening = self._screen(user_message(agent, delivery.body, delivery.headers, delivery_bytes=room))
        self._addition = self._screen(caller_prompt(delivery.body))
        self._messages: list[Block] = [{"role": "user", "content": opening}]
        self._call_ids: set[str] = set()
        self._deadline = time.monotonic() + agent.timeout
        invocation.unattended = delivery.unattended
        invocation.report |= {
            "response": "",
            "tool_runs": [],
            "iterations": 0,
            "model": model.name,
            "provider": model.provider,
        }
        invocation.report |= self._budget.report()

    async def work(self) -> Termination:
        journal, delivery = self._invocation.journal, self._delivery
        journal.write(
            "RequestAdmitted",
            caller=delivery.caller,
            headers=delivery.headers,
            input_hash=digest(delivery.body),
            source_hash=self._agent.source_hash,
            system_prompt=self._addition,
        )
        if why := self._agent.denial_reason(INFERENCE, self._facts):
            return PolicyDenial(str(self._gate.denial("llm", "", why)))
        for iteration in range(1, MAX_ITERATIONS + 1):
            self._invocation.report["iterations"] = journal.iteration = iteration
            if termination := await self._turn():
                return termination
        return Stop.MAX_ITERATIONS

    async def _turn(self) -> Termination | None:
        request: dict[str, Any] = {
            "system": system_prompt(self._agent, self._addition),
            "messages": list(self._messages),
            "tools": [manifest.offer() for manifest in self._tools.values()],
        }
        if not (reservation := self._budget.reserve(len(canonical(request)))):
            return Stop.MAX_TOKENS
        self._invocation.report |= self._budget.report()
        self._invocation.journal.write("BudgetReservationStarted", tokens=reservation[0])
        await self._invocation.journal.sync()
        try:
            reply = await self._infer(request | {"max_tokens": reservation[1]})
        except FleetError as failure:
            return Errored(str(failure))
        self._budget.settle(reservation[0], reply.usage)
        self._invocation.report |= self._budget.report()
        self._invocation.journal.write(
            "ReasoningComplete", stop_reason=reply.stop_reason, reply_hash=digest(reply.blocks), **self._budget.report()
        )
        return await self._follow(reply)

    async def _infer(self, request: dict[str, Any]) -> "Reply":
        """Asks the model. A sender that was told 202 cannot send its task again, so its run waits out an outage.

        A caller who waits gets a few more tries, since a failure is saved under its key for good.
        """
        pause, retries = FIRST_RETRY_PAUSE, 0
        while True:
            # A little over, so that the run's own deadline is the one that is reported.
            seconds = min(MODEL_SECONDS, self._deadline - time.monotonic() + 1)
            try:
                # A daemon thread, so that a hung provider holds up neither other runs nor the exit.
                asked = call_in_background(partial(self._model.complete, **request, seconds=seconds), "model")
                return await asyncio.wrap_future(asked)
            except UnavailableError as outage:
                is_brief = outage.wait <= LONGEST_RETRY_PAUSE and time.monotonic() + outage.wait < self._deadline
                if not self._invocation.unattended and (retries >= CALLER_RETRIES or not is_brief):
                    raise
                retries += 1
                log.warning("model_down", invocation=self._invocation.record.id, error=str(outage))
                if self._invocation.shutdown.begun:
                    self._invocation.cancel(SHUTTING_DOWN)
                await asyncio.sleep(max(pause, outage.wait))
                pause = min(pause * 2, LONGEST_RETRY_PAUSE)

    async def _follow(self, reply: "Reply") -> Termination | None:
        proposed = reply.tool_calls
        if reply.stop_reason == "max_tokens" or (proposed and self._budget.available < 0):
            return Stop.MAX_TOKENS
        if reply.stop_reason not in ("end_turn", "tool_use", "stop_sequence"):
            return Errored(f"the model stopped with {reply.stop_reason}")
        if not proposed:
            return self._respond(reply.text)
        if why := self._fault_in_batch(proposed):
            for block in proposed[:MAX_CALLS_AT_ONCE]:
                self._note(block, f"[Policy denied] {self._gate.denial(str(block['name']), '', why)}")
            return Errored(why)
        results = []
        for block in proposed:
            results.append(await self._observe(block))
            if self._invocation.effects is Effects.IN_DOUBT:
                return Stop.UNCONFIRMED_EFFECTS
        self._messages += [{"role": "assistant", "content": list(reply.blocks)}, {"role": "user", "content": results}]
        return None

    def _respond(self, text: str) -> Termination:
        if not text.strip():
            return Errored("the model gave an empty turn")
        policies = self._services.toolbox.policies
        context = {"caller": self._delivery.caller, "has_human_approval": False}
        if policies and (why := policies.reply_denial_reason(self._principal, context)):
            return PolicyDenial(f"the reply is withheld: {self._gate.denial('respond', '', why)}")
        self._invocation.report["response"] = text
        return Stop.COMPLETED

    def _fault_in_batch(self, proposed: list[Block]) -> str:
        """Why the whole batch is refused, if it is. Results are matched to calls by id, so one bad id is enough."""
        if len(proposed) > MAX_CALLS_AT_ONCE:
            return f"the model proposed more than {MAX_CALLS_AT_ONCE} calls at once"
        for call_id in (block.get("id") for block in proposed):
            if not isinstance(call_id, str) or not call_id.strip() or len(call_id) > 256 or call_id in self._call_ids:
                return "a call's id is empty or repeated"
            self._call_ids.add(call_id)
        return ""

    async def _observe(self, block: Block) -> Block:
        try:
            call = self._prepare(block)
            approval = await self._approval(call, block["id"]) if self._gate.evaluate(call).verdict == "ask" else None
            async with self._services.toolbox.executors.slots:
                grant = self._gate.grant(call, block["id"], approval=approval)
                noted = self._note(block, "[Failed] stopped while it ran", ran=True)
                outcome = await self._gate.dispatch(grant, seconds=self._agent.limits.tool_seconds)
            text, succeeded = await asyncio.to_thread(observation, call, outcome, OBSERVATION_BYTES)
            noted |= {"output_preview": excerpt(text, PREVIEW_BYTES), "ran": outcome.ran, "succeeded": succeeded}
            if not self._services.settings.redact_prompts:
                text, _ = await asyncio.to_thread(observation, call, outcome, OBSERVATION_BYTES, redacted=False)
            text = self._shown(text)
        except DeniedError as denial:
            text, succeeded = f"[Policy denied] {denial}", False
            self._note(block, text)
        return {"type": "tool_result", "tool_use_id": block["id"], "content": text, "is_error": not succeeded}

    def _shown(self, text: str) -> str:
        start = cut(text, OBSERVATION_BYTES)
        return self._screen(start) + ("" if start == text else "\n[The rest is left out.]")

    def _prepare(self, block: Block) -> ToolCall:
        name, args = str(block["name"]), block.get("input")
        if name == "publish" and isinstance(args, dict) and isinstance(args.get("message"), dict):
            args = args | {"message": json.dumps(args["message"], ensure_ascii=False)}
        try:
            if name not in self._tools:
                raise InvalidCallError("no policy gives this agent a tool of that name")
            call, limits = prepare(self._tools[name], args, self._services.toolbox.scope), self._agent.limits
            return replace(call, ceiling=Ceiling(limits.memory_mb, limits.cpu_cores))
        except InvalidCallError as mistake:
            raise self._gate.denial(name, block["id"], str(mistake)) from None

    async def _approval(self, call: ToolCall, call_id: str) -> str:
        """Waits for an approval and uses it. One that comes too late serves this caller's next run of the call."""
        approvals, name = self._services.approvals, self._agent.name
        holder = f"agent {name} {self._invocation.record.caller} {call.fingerprint}"
        if not (approval := approvals.current(holder, [call])):
            approval = approvals.ask(holder, [call], agent=name)
            advice = f"See `kleefleet approval list`, then `kleefleet approval grant {approval.id}`."
            self._services.alerts.send("approval_needed", f"The agent {name} asks to run {call.name}. {advice}")
        self._invocation.journal.write("ApprovalRequested", id=approval.id, call_fingerprint=call.fingerprint)
        until = time.monotonic() + self._services.settings.approval_wait_seconds
        while (status := approvals.get(approval.id).status) == "pending" and time.monotonic() < until:
            await asyncio.sleep(0.1)
        if self._gate.evaluate(call).verdict == "deny" or not approvals.use(approval.id):
            raise self._gate.denial(call.name, call_id, f"its approval {approval.id} is {status}, and was not used")
        return approval.id

    def _note(self, block: Block, text: str, *, ran: bool = False) -> ToolRunReport:
        name = str(block["name"])[:64]
        noted: ToolRunReport = {
            "tool": f"toolclad:{name}" if ran else name,
            "input": without_named_secrets(block.get("input")),
            "output_preview": cut(text, PREVIEW_BYTES),
            "ran": ran,
            "succeeded": False,
        }
        self._invocation.report["tool_runs"].append(noted)
        return noted
