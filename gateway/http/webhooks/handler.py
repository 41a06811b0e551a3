"""The route that other systems call: authenticate, read, route, take the key, and run an agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.agents.admission import Admission
from gateway.agents.folder import AgentFolder
from gateway.agents.hooks import Hook
from gateway.agents.loop import AgentServices, Delivery, run_agent
from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from gateway.http import requests
from gateway.http.auth import Caller, Callers
from gateway.http.requests import Preference
from gateway.http.responses import internal_error, invocation_headers, invocation_reply, json_reply, outcome
from gateway.http.webhooks import senders
from gateway.http.webhooks.intake import Intake, Received, hook_caller, parse
from gateway.http.webhooks.refusals import Refusals
from gateway.http.webhooks.routing import agent_for, is_served
from gateway.invocations.invocation import Invocation, Work
from gateway.invocations.lifecycle import Invocations
from gateway.invocations.results import Errored, InvocationResult, Termination
from gateway.monitoring.repairs import AlertRepairs
from gateway.monitoring.routes import AlertDelivery
from gateway.policy.rules import Agent
from gateway.storage.idempotency import IdempotencyRecord
from shared.errors import UnavailableError
from shared.settings import FILE

NO_MODEL = "no model provider is configured; set ANTHROPIC_API_KEY, OPENROUTER_API_KEY, OPENAI_API_KEY or [model]"


class Webhooks:
    def __init__(
        self,
        callers: Callers,
        invocations: Invocations,
        services: AgentServices,
        agents: AgentFolder,
        alert_repairs: AlertRepairs | None = None,
    ) -> None:
        self._services, self._settings, self._agents = services, services.settings, agents
        self._callers, self._invocations = callers, invocations
        self._alert_repairs = alert_repairs
        self._intake, self._admission = Intake(self._settings, callers), Admission()
        self._refusals = Refusals(services.alerts)
        self._hook_callers = {caller.name: caller for caller in map(hook_caller, agents.hooks)}

    async def handle(self, request: Request) -> Response:
        request.state.route = "webhook"
        hook = self._agents.hook_at(request.scope["path"])
        misdirected = self._misdirection(request, hook)
        candidates = self._intake.candidates(request, hook)
        try:
            caller, raw = await self._intake.authenticate(request, candidates)
        except RequestRefusedError as refusal:
            # A body that was not read proves no signature, and is lost all the same if it was the sender's.
            if refusal.http != 401:
                names = " or ".join(each.name for each in candidates)
                claimed = f"{names} (unverified)" if all(each.secret for each in candidates) else names
                self._refusals.report(claimed, refusal.status, str(refusal))
            raise misdirected or refusal from None
        request.state.caller = caller.name
        with self._refusals_reported(caller):
            if misdirected:
                raise misdirected
            return await self._serve(request, parse(request, caller, raw), hook)

    def _misdirection(self, request: Request, hook: Hook | None) -> RequestRefusedError | None:
        if not hook and not is_served(self._settings, request.scope["path"]):
            return RequestRefusedError(404, "not_found", "nothing is served at this path")
        if request.method != "POST":
            return RequestRefusedError(405, "method_not_allowed", "webhooks are POSTed")
        return None

    @contextmanager
    def _refusals_reported(self, caller: Caller) -> Iterator[None]:
        """A caller that is told to come back later does so, and has lost nothing. A sender may not."""
        try:
            yield
        except RequestRefusedError as refusal:
            if caller.sender or refusal.http != 429:
                self._refusals.report(caller.name, refusal.status, str(refusal))
            if caller.sender and refusal.http == 429:
                # Alertmanager tries again only after a 5xx.
                raise RequestRefusedError(503, refusal.status, str(refusal)) from None
            raise
        except UnavailableError as outage:
            if caller.sender:
                self._refusals.report(caller.name, "unavailable", str(outage))
            raise

    async def _serve(self, request: Request, received: Received, hook: Hook | None) -> Response:
        caller, body = received.caller, received.body
        if caller.sender and (greeting := senders.handshake(caller.sender, request.headers, body)):
            return json_reply(greeting)
        if self._alert_repairs and self._alert_repairs.serves(caller.name):
            alerts = requests.parse_as(AlertDelivery, body).alerts
            return json_reply(await self._alert_repairs.accept(caller.name, alerts), 202)
        if hook and not all(each.passes(body) for each in hook.filters):
            return json_reply({"status": "filtered"})
        agent = self._agents[hook.agent] if hook else self._route(caller, request, body)
        forwarded = {name: ", ".join(request.headers.getlist(name)) for name in self._settings.forward_headers}
        headers = {name: value[:1024] for name, value in forwarded.items() if value}
        delivery = Delivery(caller=caller.name, body=body, headers=headers, unattended=bool(caller.sender))
        if caller.sender:
            key = request.state.invocation = senders.delivery_key(caller.sender, caller.name, request.headers, body)
            # Senders change the body from one try to the next, so their key is bound to the delivery's id alone.
            record = IdempotencyRecord(key, "agent", agent.name, caller.identity, digest(key))
            repeated = await self._accept(record, agent, delivery, received)
            return senders.acknowledgement(caller.sender, key, body, repeated=repeated)
        uri = [request.scope["path"], request.scope["query_string"].decode("latin-1")]
        bound = digest({"version": 1, "route": uri, "target": [agent.name, agent.source_hash], "input": body})
        record = IdempotencyRecord(requests.idempotency_key(request), "agent", agent.name, caller.identity, bound)
        return await self._invoke(request, record, agent, delivery, received)

    def _route(self, caller: Caller, request: Request, body: Any) -> Agent:
        name = agent_for(self._settings, caller, request.scope["path"], request.headers, body)
        agents = self._agents
        if name in agents.faults and name not in agents:
            why = f"the agent {name} is out of service; `kleefleet doctor` says why"
            raise RequestRefusedError(503, "unavailable", why)
        if name in caller.agents:
            return agents[name]
        if name in agents or (agents and not name and not caller.agents):
            raise RequestRefusedError(403, "forbidden", _how_to_allow(caller, name or "NAME"))
        paths = ", ".join(f"{self._settings.path.rstrip('/')}/{each}" for each in caller.agents)
        why = "there is no such agent in agents/" if name else "no agent is named, and gateway.agent is not set"
        raise RequestRefusedError(404, "not_found", why + (f"; this caller may POST to {paths}" if paths else ""))

    def _work(self, agent: Agent, delivery: Delivery) -> Work:
        if not self._services.model:
            raise UnavailableError(NO_MODEL)
        services = replace(self._services, toolbox=self._services.toolbox.snapshot())
        return partial(run_agent, services, self._services.model, agent, delivery)

    def _begin(self, record: IdempotencyRecord, agent: Agent, delivery: Delivery, received: Received) -> None:
        self._admission.check(agent, size=received.size, is_signed=received.is_signed)
        self._invocations.begin(record, self._work(agent, delivery), agent.timeout)
        self._admission.count(agent)

    async def _accept(self, record: IdempotencyRecord, agent: Agent, delivery: Delivery, received: Received) -> bool:
        """Stores a sender's delivery, and says whether it was there before. The sender learns nothing of the run."""
        repeated = self._invocations.records.find(record.id) is not None
        if not repeated:
            record.delivery = delivery.model_dump_json()
            self._begin(record, agent, delivery, received)
        await self._invocations.sync()
        return repeated

    async def _invoke(
        self, request: Request, record: IdempotencyRecord, agent: Agent, delivery: Delivery, received: Received
    ) -> Response:
        prefer = requests.preference(request)
        request.state.invocation = record.id
        result = self._invocations.known(record)
        if not result:
            record.delivery = delivery.model_dump_json() if prefer.is_async else None
            self._begin(record, agent, delivery, received)
        if not result or (prefer.is_async and result["status"] == "in_progress"):
            result = await outcome(self._invocations, record.id, prefer.wait, None if prefer.is_async else request)
            await self._invocations.sync()
        return self._reply(record.id, result, prefer, delivery.body)

    def _reply(self, key: str, result: InvocationResult, prefer: Preference, body: Any) -> Response:
        """The reply, as the settings shape it for a completed run or an unclassified error."""
        settings = self._settings
        if result["status"] == "error":
            echo = {"input": body} if settings.echo_input_on_error else {}
            return internal_error(settings.error_status, **echo)
        if result["status"] != "completed":
            return invocation_reply(key, result, prefer)
        if settings.default_status in (204, 205):
            return Response(None, settings.default_status, invocation_headers(key, result))
        if not settings.agent_output_to_json:
            return Response("OK", settings.default_status, invocation_headers(key, result), "text/plain")
        return invocation_reply(key, result, prefer, settings.default_status)

    def resume_stored(self) -> None:
        """Starts the deliveries that were accepted and never began, under the agents and callers as they now are."""
        for record in self._invocations.stored():
            if record.name in self._agents.faults and record.name not in self._agents:
                continue  # It waits until the file is mended.
            delivery = Delivery.model_validate_json(record.delivery or "")
            caller = self._callers.by_name.get(delivery.caller) or self._hook_callers.get(delivery.caller)
            if not caller or record.name not in caller.agents:
                self._invocations.resume(record, partial(_withdrawn, delivery), None)
            elif self._services.model:
                agent = self._agents[record.name]
                self._invocations.resume(record, self._work(agent, delivery), agent.timeout)


def _how_to_allow(caller: Caller, agent: str) -> str:
    if caller.role == "operator":
        return "the operator token calls no agent; use the gateway's token or a caller's"
    key = "fleet_agents under [gateway]" if caller.role == "fleet" else f"agents under [gateway.callers.{caller.name}]"
    return f'this credential may not call that agent; add "{agent}" to the list {key} in {FILE}, and restart'


async def _withdrawn(delivery: Delivery, invocation: Invocation) -> Termination:
    invocation.unattended = delivery.unattended
    return Errored("the agent was removed, or taken from this caller, while the delivery waited")
