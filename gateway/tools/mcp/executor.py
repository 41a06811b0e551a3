"""Calling a server's tool, once the server has shown that it is still the tool that was reviewed."""

import asyncio
from dataclasses import replace
from importlib import import_module

from gateway.canonical import cut
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.mcp.definition import Definition
from gateway.tools.mcp.manifest import McpAction
from gateway.tools.outputs import ToolResult
from gateway.tools.programs import Programs
from gateway.tools.system.process import NotStartedError, limited


class McpExecutor:
    def __init__(self, context: ExecutorContext) -> None:
        self._programs, self._alerts = Programs(context), context.alerts
        self._reported: set[str] = set()

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        await asyncio.to_thread(import_module, "gateway.tools.mcp.session")  # So that other calls go on meanwhile.
        from gateway.tools.mcp.session import SessionError, open_session

        action = call.action
        assert isinstance(action, McpAction)
        connection, result, is_sent = action.connection, None, False
        try:
            if connection.argv:
                launch = self._programs.launch(call, connection.argv, connection.env, seconds, sandbox=sandbox)
                connection = replace(connection, argv=tuple(limited(launch)), env=launch.env)
            async with open_session(connection, seconds) as session:
                offered = (await session.definitions()).get(action.reviewed.name)
                if offered == action.reviewed:
                    is_sent = True
                    result = _result(call, *await session.call(offered.name, dict(action.arguments)))
                else:
                    result = self._refusal(call, offered)
        except (NotStartedError, SessionError) as error:
            # An answer stands even if the server then fails to close.
            result = result or ToolResult(problem=f"MCP server {action.server}: {error}", ran=is_sent)
        return result

    def _refusal(self, call: ToolCall, offered: Definition | None) -> ToolResult:
        problem = "its server no longer has the tool"
        if offered:
            problem = f"its server has changed the tool; run `kleefleet tool review {call.name}`"
        if call.manifest.contract_hash not in self._reported:
            self._reported.add(call.manifest.contract_hash)
            self._alerts.send("tool_changed", f"Every call of {call.name} is refused, because {problem}.")
        return ToolResult(problem=problem, ran=False)


def _result(call: ToolCall, text: str, is_error: bool) -> ToolResult:
    kept = cut(text, call.manifest.output.max_bytes)
    problem = "the tool reported an error" if is_error else ""
    return ToolResult(kept, code=int(is_error), problem=problem, truncated=len(kept) < len(text))
