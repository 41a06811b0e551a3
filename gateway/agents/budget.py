"""A run's model tokens. They are reserved before each call, so a call that never reports is still charged."""

from dataclasses import dataclass

from gateway.invocations.results import BudgetReport, TokenUsage, WorkReport
from shared.verdict import Usage

MAX_OUTPUT_TOKENS = 16_384
LEAST_OUTPUT_TOKENS = 256
BYTES_PER_TOKEN = 3


@dataclass
class Budget:
    root_id: str
    limit: int
    prompt_tokens: int = 0
    completion_tokens: int = 0
    uncertain: int = 0

    @property
    def available(self) -> int:
        return self.limit - self.prompt_tokens - self.completion_tokens - self.uncertain

    def reserve(self, prompt_bytes: int) -> tuple[int, int] | None:
        """The tokens reserved and the most that the reply may have, or None if no useful call fits."""
        prompt = prompt_bytes // BYTES_PER_TOKEN
        reply = min(MAX_OUTPUT_TOKENS, self.available - prompt)
        if reply < LEAST_OUTPUT_TOKENS:
            return None
        self.uncertain += prompt + reply
        return prompt + reply, reply

    def settle(self, reserved: int, usage: Usage) -> None:
        if usage.input_tokens or usage.cached_tokens or usage.output_tokens:
            self.uncertain -= reserved
            self.prompt_tokens += usage.input_tokens + usage.cached_tokens
            self.completion_tokens += usage.output_tokens

    def report(self) -> WorkReport:
        usage: TokenUsage = {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.completion_tokens,
            "total_tokens": self.prompt_tokens + self.completion_tokens,
        }
        budget: BudgetReport = {
            "root_id": self.root_id,
            "scope": 0,
            "limit": self.limit,
            "usage": usage,
            "reserved_tokens": 0,
            "uncertain_tokens": self.uncertain,
            "available_tokens": max(self.available, 0),
            "exceeded": self.available < 0,
        }
        return {"total_usage": usage, "budget": budget}
