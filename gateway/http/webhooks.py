"""The route that other systems call: authenticate, read, route, take the key, and run an agent."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.agents.loop import AgentServices, Delivery, run_agent
from gateway.canonical import digest
from gateway.errors import RequestRefusedError
from gateway.http import requests, signatures
from gateway.http.auth import Caller, Callers, unauthorised
from gateway.http.requests import Preference
from gateway.http.responses import internal_error, invocation_headers, invocation_reply, json_reply, outcome
from gateway.http.routing import agent_for, is_served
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
        agents: Mapping[str, Agent],
        alert_repairs: AlertRepairs | None = None,
    ) -> None:
        self._services, self._settings, self._agents = services, services.settings, agents
        self._callers, self._invocations = callers, invocations
        self._alert_repairs = alert_repairs

    async def handle(self, request: Request) -> Response:
        request.state.route = "webhook"
        if not is_served(self._settings, request.scope["path"]):
            raise RequestRefusedError(404, "not_found", "nothing is served at this path")
        if request.method != "POST":
            raise RequestRefusedError(405, "method_not_allowed", "webhooks are POSTed")
        caller, body = await self._admit(request)
        if caller.sender and (greeting := signatures.handshake(caller.sender, request.headers, body)):
            return json_reply(greeting)
        if self._alert_repairs and self._alert_repairs.serves(caller.name):
            alerts = requests.parse_as(AlertDelivery, body).alerts
            return json_reply(await self._alert_repairs.accept(caller.name, alerts), 202)
        agent = self._route(caller, request, body)
        forwarded = {name: ", ".join(request.headers.getlist(name)) for name in self._settings.forward_headers}
        headers = {name: value[:1024] for name, value in forwarded.items() if value}
        delivery = Delivery(caller=caller.name, body=body, headers=headers, unattended=bool(caller.sender))
        if caller.sender:
            key = signatures.delivery_key(caller.sender, caller.name, request.headers, body)
            request.state.invocation = key
            # Senders change the body from one try to the next, so their key is bound to the delivery's id alone.
            return await self._accept(
                IdempotencyRecord(key, "agent", agent.name, caller.identity, digest(key)), agent, delivery
            )
        uri = [request.scope["path"], request.scope["query_string"].decode("latin-1")]
        bound = digest({"version": 1, "route": uri, "target": [agent.name, agent.source_hash], "input": body})
        record = IdempotencyRecord(requests.idempotency_key(request), "agent", agent.name, caller.identity, bound)
        return await self._invoke(request, record, agent, delivery)

    async def _admit(self, request: Request) -> tuple[Caller, Any]:
        if not (candidates := self._callers.candidates(request.headers)):
            raise unauthorised()
        raw = await requests.read_body(request, self._settings.max_body_bytes)
        if not (caller := next((each for each in candidates if each.signed(request.headers, raw)), None)):
            raise unauthorised()
        request.state.caller = caller.name
        is_form = "x-www-form-urlencoded" in request.headers.get("content-type", "") and raw.lstrip()[:1] != b"{"
        return caller, requests.parse_form(raw) if caller.sender and is_form else requests.parse_json(raw)

    def _route(self, caller: Caller, request: Request, body: Any) -> Agent:
        name = agent_for(self._settings, caller, request.scope["path"], request.headers, body)
        agents = self._agents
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
        return partial(run_agent, self._services, self._services.model, agent, delivery)

    async def _accept(self, record: IdempotencyRecord, agent: Agent, delivery: Delivery) -> Response:
        """Stores a sender's delivery, and answers once it is on the disk. The sender learns nothing of the run."""
        repeated = self._invocations.records.find(record.id) is not None
        if not repeated:
            record.delivery = delivery.model_dump_json()
            self._invocations.begin(record, self._work(agent, delivery), agent.timeout)
        await self._invocations.sync()
        return invocation_reply(record.id, {"status": "accepted", "replayed": repeated}, status=202)

    async def _invoke(self, request: Request, record: IdempotencyRecord, agent: Agent, delivery: Delivery) -> Response:
        prefer = requests.preference(request)
        request.state.invocation = record.id
        result = self._invocations.known(record)
        if not result:
            record.delivery = delivery.model_dump_json() if prefer.is_async else None
            self._invocations.begin(record, self._work(agent, delivery), agent.timeout)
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
            delivery = Delivery.model_validate_json(record.delivery or "")
            caller = self._callers.by_name.get(delivery.caller)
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
