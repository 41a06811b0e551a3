"""An agent and its own `allow` and `deny` rules, as the gate applies them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

AGENT_NAME = re.compile("[A-Za-z0-9_-]{1,64}")

Facts = Mapping[str, Any]
Expression = Callable[[Facts], Any]


class UndecidableError(Exception):
    """A condition met a missing field or a value of the wrong type."""


class Act(NamedTuple):
    kind: Literal["tool", "use", "publish", "kind"]
    name: str


INFERENCE = Act("use", "llm")
ANY = Act("tool", "*")
# Kinds of tool, which become the project's own tools of that kind when the agent is bound to them.
NETWORK = Act("kind", "network")
PROGRAMS = Act("kind", "programs")


class Gap(NamedTuple):
    """Something in an agent's file that is not enforced as it is written, and what is done instead."""

    line: int
    what: str


class Rate(NamedTuple):
    runs: int
    seconds: float


@dataclass(frozen=True)
class Limits:
    """What an agent's `with` and `require` ask for, beside rules."""

    run_seconds: float = 300
    tool_seconds: float = 120
    memory_mb: int | None = None
    cpu_cores: float | None = None
    body_bytes: int | None = None
    rates: tuple[Rate, ...] = ()
    needs_signature: bool = False
    sandbox_line: int | None = None
    """Where the file asks for a sandbox, if it does."""


@dataclass(frozen=True)
class Rule:
    allows: bool
    acts: frozenset[Act]
    condition: Expression
    line: int

    def covers(self, act: Act) -> bool:
        return act in self.acts or (ANY in self.acts and act != INFERENCE)


@dataclass(frozen=True)
class Agent:
    name: str
    source: str
    source_hash: str
    """Of the whole file, since a policy outside the agent's block binds it too."""
    policies: tuple[tuple[Rule, ...], ...] = ()
    limits: Limits = Limits()
    body_name: str = "body"
    fields: tuple[str, ...] = ()
    """The parameters that stand for fields of the body."""
    gaps: tuple[Gap, ...] = ()

    @property
    def timeout(self) -> float:
        return self.limits.run_seconds

    def parameters(self, body: Any) -> dict[str, Any]:
        """What each parameter's name means in a condition. The first is the whole body, unless it names a field."""
        given = body if isinstance(body, dict) else {}
        return {self.body_name: body} | {name: given[name] for name in self.fields if name in given}

    @property
    def sandbox(self) -> bool:
        return self.limits.sandbox_line is not None

    def denial_reason(self, act: Act, facts: Facts) -> str:
        """Why the rules refuse `act`, or nothing. Every block must pass, and a denial wins."""
        for block in self.policies:
            matched = []
            for rule in (each for each in block if each.covers(act)):
                try:
                    matched += [rule] if rule.condition(facts) else []
                except UndecidableError as error:
                    return f"the rule on line {rule.line} could not be evaluated: {error}"
            if denial := next((rule for rule in matched if not rule.allows), None):
                return f"the rule on line {denial.line} denies it"
            if not matched and _restricts(block, act):
                return f"no rule of the policy at line {block[0].line} allows it"
        return ""

    def may_allow(self, act: Act) -> bool:
        """Whether any request could get `act` past the rules."""
        return all(any(r.allows and r.covers(act) for r in block) for block in self.policies if _restricts(block, act))

    @property
    def allowed(self) -> set[Act]:
        return {act for block in self.policies for rule in block if rule.allows for act in rule.acts}

    def grants(self, act: Act) -> bool:
        return not self.allowed.isdisjoint({act, ANY})


def _restricts(block: tuple[Rule, ...], act: Act) -> bool:
    """A block with allows permits nothing else, though it gates inference only if it names it."""
    return any(rule.allows and (act != INFERENCE or rule.covers(act)) for rule in block)
