"""The `publish` tool, which the gateway gives to an agent whose rules allow a topic. It sends an alert."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.tools.arguments import Arg
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.manifest import Manifest, ToolSection
from gateway.tools.outputs import ToolResult


@dataclass(frozen=True)
class Publication:
    """Its arguments say all that it does, so to policies and the journal it is an empty command line."""

    secrets: tuple[str, ...] = ()

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        return {"argv": []}

    def summary(self, hidden: Sequence[str]) -> str:
        return ""


class PublishManifest(Manifest):
    def action(self, values: Mapping[str, str]) -> Publication:
        return Publication()


def publish_tool(topics: list[str]) -> PublishManifest:
    return PublishManifest(
        tool=ToolSection(name="publish", description="Sends an alert to the people who operate this gateway."),
        args={
            "topic": Arg(type="enum", allowed=topics, required=True),
            "message": Arg(type="literal_text", required=True, description="The alert, as text or JSON."),
        },
    )


class PublishExecutor:
    def __init__(self, context: ExecutorContext) -> None:
        self._alerts = context.alerts

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        self._alerts.send("published", f"{call.args['topic']}: {call.args['message']}")
        return ToolResult("published", code=0)
