"""Asking an MCP server which tools it has."""

import asyncio
import os
from dataclasses import replace

from gateway.tools.manifest import secret_variable
from gateway.tools.mcp.definition import Definition
from gateway.tools.mcp.servers import SERVERS_FILE, Connection, load_servers
from gateway.tools.mcp.session import SessionError, open_session
from gateway.tools.programs import base_environment
from shared.errors import SetupError, UnavailableError
from shared.settings import load_settings

PATIENCE_SECONDS = 60


def offered_by(name: str) -> dict[str, Definition]:
    load_settings()  # It brings in the secrets of .env.
    servers = load_servers()
    if name not in servers:
        known = f"it has: {', '.join(servers)}" if servers else "docs/tools.md shows how to write one"
        raise SetupError(f"{SERVERS_FILE} has no [servers.{name}]; {known}")
    connection = servers[name].connection(_secret)
    try:
        return asyncio.run(_ask(replace(connection, env={**base_environment(), **connection.env})))
    except SessionError as error:
        raise UnavailableError(f"MCP server {name}: {error}") from None


async def _ask(connection: Connection) -> dict[str, Definition]:
    async with open_session(connection, PATIENCE_SECONDS) as session:
        return await session.definitions()


def _secret(placeholder: str) -> str:
    variable = secret_variable(placeholder)
    if not (value := os.environ.get(variable)):
        raise SetupError(f"{variable} is not set")
    return value
