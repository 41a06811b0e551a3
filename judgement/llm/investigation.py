"""Letting the model look before a hand-over: read-only tools, through the gateway, bounded in calls and time."""

import time
from uuid import uuid4

from judgement.llm.client import ModelClient
from judgement.llm.prompt import INVESTIGATE, fenced
from judgement.llm.verdict_tool import VERDICT_TOOL, ModelVerdict, verdict_in
from judgement.screens.injection import is_manipulation
from shared.gateway.client import Gateway
from shared.llm.model import Json
from shared.settings.model import ModelSettings
from shared.text.plain import readable
from shared.text.redaction import redact
from shared.verdict import Check, Usage

MOST_OUTPUT = 2000
WITHHELD = "[withheld: the output holds instructions to an agent]"


class Investigation:
    """The checks that a model makes for one case. If `run` raises, `checks` and `spent` still hold what it got."""

    def __init__(
        self, client: ModelClient, gateway: Gateway, tools: list[Json], settings: ModelSettings, spent: Usage
    ) -> None:
        self.checks: list[Check] = []
        self.spent = spent
        self._client, self._gateway, self._tools, self._settings = client, gateway, tools, settings
        self._deadline = time.monotonic() + settings.investigation_seconds
        self._requests = 0

    def run(self, message: str) -> ModelVerdict | None:
        most = self._settings.max_checks
        turns: list[Json] = [{"role": "user", "content": f"{message}\n{INVESTIGATE.format(checks=most)}"}]
        for _ in range(most + 1):
            if self._left() < 1 or not self._client.can_afford(self.spent):
                break
            seconds = min(self._left(), self._settings.timeout_seconds)
            reply = self._client.ask(turns, [VERDICT_TOOL, *self._tools], seconds)
            self.spent += reply.usage
            if not reply.tool_calls or any(call.get("name") == VERDICT_TOOL["name"] for call in reply.tool_calls):
                return verdict_in(reply)
            results = [
                {"type": "tool_result", "tool_use_id": call.get("id"), "content": self._look(call)}
                for call in reply.tool_calls
            ]
            turns += [{"role": "assistant", "content": reply.blocks}, {"role": "user", "content": results}]
        return None

    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _look(self, call: Json) -> str:
        self._requests += 1
        if self._requests > self._settings.max_checks or self._left() < 1:
            return "No checks are left. Record your verdict."
        if call.get("name") not in [tool["name"] for tool in self._tools] or not isinstance(call.get("input"), dict):
            return "There is no such tool."
        check = self._gateway.check(uuid4(), call["name"], call["input"], wait=self._left() / 2)
        output = redact(readable(check.output[: MOST_OUTPUT * 10]))[:MOST_OUTPUT]
        args = {name[:40]: redact(value)[:200] for name, value in list(check.args.items())[:10]}
        self.checks.append(Check(tool=check.tool, args=args, output=WITHHELD if is_manipulation(output) else output))
        return fenced("tool output", self.checks[-1].output)
