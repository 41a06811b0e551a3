"""The HTTP side of the durable baselines: a bare ASGI app that checks the token and passes on the idempotency key."""

import subprocess
from collections.abc import Awaitable, Callable

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

TOKEN = "benchmark-token"


def run_tool() -> str:
    return subprocess.run(["true"], check=True, capture_output=True, text=True).stdout


def server(port: int, run_once: Callable[[str], Awaitable[str]]) -> uvicorn.Server:
    async def answer(request: Request) -> Response:
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Response(status_code=403)
        return JSONResponse({"output": await run_once(request.headers["Idempotency-Key"])})

    app = Starlette(routes=[Route("/run", answer, methods=["POST"])])
    return uvicorn.Server(uvicorn.Config(app, port=port, access_log=False, log_level="warning"))
