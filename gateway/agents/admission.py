"""What an agent's file requires of a request before any run begins."""

import time
from collections import defaultdict, deque

from gateway.errors import RequestRefusedError
from gateway.policy.rules import Agent, Rate


class Admission:
    """Rates are counted in memory, so a restart begins them anew."""

    def __init__(self) -> None:
        self._starts: defaultdict[tuple[str, Rate], deque[float]] = defaultdict(deque)

    def check(self, agent: Agent, *, size: int, is_signed: bool) -> None:
        limits = agent.limits
        if limits.needs_signature and not is_signed:
            raise RequestRefusedError(403, "unsigned", f"{agent.name} takes only signed requests")
        if limits.body_bytes and size > limits.body_bytes:
            raise RequestRefusedError(413, "too_large", f"{agent.name} takes {limits.body_bytes} bytes at most")
        for rate in limits.rates:
            starts = self._starts[agent.name, rate]
            while starts and starts[0] <= time.monotonic() - rate.seconds:
                starts.popleft()
            if len(starts) >= rate.runs:
                why = f"{agent.name} may run {rate.runs} times in {rate.seconds:g} s; send the same request later"
                raise RequestRefusedError(429, "rate_limited", why)

    def count(self, agent: Agent) -> None:
        for rate in set(agent.limits.rates):
            self._starts[agent.name, rate].append(time.monotonic())
