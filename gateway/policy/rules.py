"""An agent and its own `allow` and `deny` rules, as the gate applies them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Facts = Mapping[str, Any]
Expression = Callable[[Facts], Any]


class UndecidableError(Exception):
    """A condition met a missing field or a value of the wrong type."""


class Act(NamedTuple):
    kind: Literal["tool", "use", "publish"]
    name: str


INFERENCE = Act("use", "llm")
ANY = Act("tool", "*")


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
    timeout: float = 300
    sandbox_line: int | None = None
    """Where the file asks for a sandbox, if it does."""
    body_name: str = "body"

    @property
    def sandbox(self) -> bool:
        return self.sandbox_line is not None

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
