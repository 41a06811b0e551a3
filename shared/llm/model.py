"""What callers see of a model, whoever provides it. Messages and replies have the shape of Anthropic's blocks."""

from typing import Any, Protocol

from shared.errors import FleetError, RunFailedError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.verdict import Usage

Json = dict[str, Any]


class ModelError(FleetError):
    said = ""
    """The provider's own message. It may repeat the request, so it is shown only for one that holds no case."""

    @property
    def in_full(self) -> str:
        return f"{self}. It says: {self.said.rstrip('.')}" if self.said else str(self)


class ModelDownError(ModelError, UnavailableError):
    """The provider gave no usable answer. `status` is its HTTP status, if it sent one."""

    def __init__(
        self, why: str, wait: float = 2.0, status: int | None = None, *, said: str = "", is_out_of_credit: bool = False
    ) -> None:
        super().__init__(why, wait)
        self.status, self.said, self.is_out_of_credit = status, said, is_out_of_credit

    @property
    def needs_operator(self) -> bool:
        return self.is_out_of_credit or self.status in (400, 401, 403, 404)

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 and not self.is_out_of_credit


class ModelRefusedRequestError(ModelError, RunFailedError):
    """The provider rejected this request, and would again."""

    def __init__(self, why: str, *, said: str = "") -> None:
        super().__init__(why)
        self.said = said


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
    """One provider's model. It is thread-safe, and it never repeats a request: its callers know what a retry costs."""

    provider: str
    name: str

    def complete(
        self, *, system: str, messages: list[Json], tools: list[Json], seconds: float, max_tokens: int
    ) -> Reply:
        """Makes one call, and returns or raises within `seconds`. `system` and `tools` are the cached prefix.

        Raises ModelRefusedRequestError if the request is at fault, and ModelDownError for any other failure.
        """
