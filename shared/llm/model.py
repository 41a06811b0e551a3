"""What callers see of a model, whoever provides it. Messages and replies have the shape of Anthropic's blocks."""

from typing import Any, Protocol

from shared.errors import RunFailedError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.verdict import Usage

Json = dict[str, Any]


class ModelDownError(UnavailableError):
    """The provider gave no usable answer. `status` is its HTTP status, if it sent one."""

    def __init__(self, why: str, wait: float = 2.0, status: int | None = None) -> None:
        super().__init__(why, wait)
        self.status = status

    @property
    def needs_operator(self) -> bool:
        return self.status in (401, 402, 403, 404)


class ModelRefusedRequestError(RunFailedError):
    """The provider rejected this request, and would again."""


class Reply(FrozenModel):
    blocks: list[Json]
    stop_reason: str
    """Tool calls may be run only when this is `tool_use`."""
    usage: Usage

    @property
    def text(self) -> str:
        return "".join(str(block.get("text", "")) for block in self.blocks if block.get("type") == "text")

    @property
    def tool_calls(self) -> list[Json]:
        complete = self.stop_reason == "tool_use"
        return [block for block in self.blocks if complete and block.get("type") == "tool_use"]


class Model(Protocol):
    """One provider's model. It is thread-safe, and it never retries: its callers know what a retry costs."""

    provider: str
    name: str

    def complete(
        self, *, system: str, messages: list[Json], tools: list[Json], seconds: float, max_tokens: int
    ) -> Reply:
        """Makes one call, and returns or raises within `seconds`. `system` and `tools` are the cached prefix.

        Raises ModelRefusedRequestError if the request is at fault, and ModelDownError for any other failure.
        """
