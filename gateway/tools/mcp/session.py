"""One conversation with a server, through the official SDK. Importing this takes about a second."""

import json
import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple, TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND, TextContent

from gateway.secrecy import excerpt, hide
from gateway.tools.mcp.definition import Definition
from gateway.tools.mcp.servers import Connection
from shared import network

MOST_PAGES = 50
CAUSE_BYTES = 500

# The SDK logs whatever it cannot parse, and that may hold a secret.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


class SessionError(Exception):
    """The conversation broke off. The message holds no secret."""


class Answer(NamedTuple):
    text: str
    is_error: bool


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def definitions(self) -> dict[str, Definition]:
        found, cursor = {}, None
        for _ in range(MOST_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            for tool in page.tools:
                found[tool.name] = Definition(
                    name=tool.name,
                    description=tool.description or "",
                    input_schema=tool.input_schema,
                    output_schema=tool.output_schema,
                    annotations=tool.annotations.model_dump(exclude_none=True) if tool.annotations else {},
                )
            if not (cursor := page.next_cursor):
                return found
        raise SessionError(f"its list of tools has over {MOST_PAGES} pages")

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        try:
            # Not the client's own `call_tool`, which may send a call again.
            result = await self._client.session.call_tool(tool, arguments)
        except MCPError as error:
            if error.code not in (INVALID_PARAMS, METHOD_NOT_FOUND):
                raise  # Nothing says how far the tool got.
            return Answer(error.message, is_error=True)
        texts = [part.text for part in result.content if isinstance(part, TextContent)]
        if not texts and result.structured_content is not None:
            texts = [json.dumps(result.structured_content, ensure_ascii=False)]
        return Answer("\n".join(texts), result.is_error)


@asynccontextmanager
async def open_session(connection: Connection, seconds: float) -> AsyncIterator[Session]:
    """A session that lasts `seconds` at most. However it fails, the error is a SessionError."""
    statuses: list[int] = []
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        try:
            with anyio.fail_after(seconds):
                async with _client(connection, stderr, statuses) as client:
                    yield Session(client)
        except TimeoutError:
            raise SessionError(f"timed out after {seconds:.3g} s") from None
        except Exception as error:  # The SDK lets through the errors of pipes, HTTP and parsing, in groups.
            stderr.seek(0)
            last_words = hide(stderr.read(2**20), connection.secrets, is_cut=True).strip().splitlines()[-1:]
            refusals = [f"HTTP {status}" for status in statuses[-1:] if status >= 300]
            cause = "; ".join([_first_cause(error), *refusals, *last_words])
            raise SessionError(excerpt(hide(cause, connection.secrets), CAUSE_BYTES)) from None


@asynccontextmanager
async def _client(connection: Connection, stderr: TextIO, statuses: list[int]) -> AsyncIterator[Client]:
    async def note_status(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            statuses.append(response.status_code)

    async with AsyncExitStack() as stack:
        if connection.argv:
            program, *args = connection.argv
            transport = stdio_client(
                StdioServerParameters(command=program, args=args, env=dict(connection.env)), stderr
            )
        else:
            options = network.http_options(connection.url, only_if_set=True)
            hooks = {"response": [note_status]}
            http = httpx2.AsyncClient(headers=connection.headers, timeout=None, event_hooks=hooks, **options)
            transport = streamable_http_client(connection.url, http_client=await stack.enter_async_context(http))
        yield await stack.enter_async_context(Client(transport, validate_tool_results=False))


def _first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
