"""What a type of tool must provide in order to run its calls."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from gateway.storage.db import Database
from gateway.tools.call import ToolCall
from gateway.tools.outputs import ToolResult
from shared.runtime.alerts import Alerts
from shared.settings import Settings

if TYPE_CHECKING:
    from gateway.directory.connector import Directory


@dataclass(frozen=True)
class ExecutorContext:
    """What an executor is built from, once for each gateway process."""

    settings: Settings
    db: Database
    alerts: Alerts
    directory: "Directory | None" = None
    keep_password: Callable[[str, str], Awaitable[None]] | None = None
    """Given an account and its new password, keeps the password for delivery. It may raise InvalidCallError."""


class Executor(Protocol):
    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        """Runs a call that the gate has let through, for at most `seconds`.

        A failure is a result and not an exception. Set `ran=False` only if the call certainly did nothing, and leave
        `code` unset if its answer was lost: the gateway then treats a change as being in doubt.
        """
