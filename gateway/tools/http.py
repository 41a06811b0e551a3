"""HTTP tools: the `[http]` section of a manifest, and sending its request."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self
from urllib.parse import quote, urlsplit

from pydantic import Field, model_validator

from gateway.errors import InvalidCallError
from gateway.secrecy import HIDDEN, hide
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.manifest import SECRET, HeaderName, Manifest, Template, is_unset, named_secrets
from gateway.tools.outputs import ToolResult
from shared import network
from shared.project.placeholders import fill
from shared.toml_file import StrictConfig

if TYPE_CHECKING:
    import httpx

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]


class HttpSection(StrictConfig):
    method: Method = "GET"
    url: str
    headers: dict[HeaderName, str] = {}
    body_template: str = ""
    success_status: list[int] = []
    error_status: list[int] = Field([], exclude_if=is_unset)
    status_only: bool = Field(False, exclude_if=is_unset)
    """The output is `HTTP 503`, say, or `refused`, so that a probe can tell whether a site is up."""

    @model_validator(mode="after")
    def _statuses_agree(self) -> Self:
        if both := set(self.success_status) & set(self.error_status):
            raise ValueError(f"{min(both)} is in both success_status and error_status")
        return self

    def problem(self, status: int) -> str:
        """What is wrong with an answer of this status, or nothing."""
        if status in self.error_status:
            return f"HTTP {status}"
        if status in (self.success_status or range(200, 300)):
            return ""
        return f"HTTP {status}: unexpected status code" if self.error_status else f"HTTP {status}"

    @model_validator(mode="after")
    def _has_a_fixed_host(self) -> Self:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
            raise ValueError("url must be an http or https address with no password in it")
        hosts = [parts.netloc, *(value for name, value in self.headers.items() if name.lower() == "host")]
        if any("{" in host for host in hosts):
            raise ValueError("the host and port must be written out: an argument may never choose them")
        return self

    @model_validator(mode="after")
    def _reports_a_status_only_of_a_read(self) -> Self:
        if self.status_only and self.method not in ("GET", "HEAD"):
            raise ValueError("status_only is for GET and HEAD")
        return self

    def action(self, values: Mapping[str, str]) -> "HttpAction":
        def filled(template: str, escape: Callable[[str], str]) -> str:
            return fill(template, lambda name: escape(values[name]))

        url = filled(self.url, _percent_encoded)
        if {".", ".."} & set(urlsplit(url).path.split("/")):
            raise InvalidCallError("an argument would move the request to another path")
        headers = {name.lower(): filled(value, str) for name, value in self.headers.items()}
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise InvalidCallError("a header would hold more than one line of ASCII")
        if self.body_template:
            headers.setdefault("content-type", "application/json")
        is_form = "x-www-form-urlencoded" in headers.get("content-type", "")
        body = filled(self.body_template, _percent_encoded if is_form else _json_escaped)
        shown_url = fill(self.url, lambda name: HIDDEN if name.startswith(SECRET) else _percent_encoded(values[name]))
        return HttpAction(self.method, url, shown_url, headers, body, named_secrets(self.headers, headers))


@dataclass(frozen=True, repr=False)
class HttpAction:
    method: str
    url: str
    shown_url: str
    """Without its `{_secret:x}` values."""
    headers: Mapping[str, str]
    body: str
    secrets: tuple[str, ...]

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        return {"http_method": self.method, "http_url": hide(self.shown_url, hidden)}

    def summary(self, hidden: Sequence[str]) -> str:
        return hide(self.shown_url, hidden)


class HttpManifest(Manifest):
    http: HttpSection

    def templates(self) -> Iterator[Template]:
        yield Template("http.url", self.http.url, may_hold_secrets=True)
        yield Template("http.body_template", self.http.body_template, may_hold_secrets=True)
        for name, value in self.http.headers.items():
            yield Template(f"http.headers.{name}", value, may_hold_secrets=True)

    def action(self, values: Mapping[str, str]) -> HttpAction:
        return self.http.action(values)


def _percent_encoded(value: str) -> str:
    return quote(value, safe="")


def _json_escaped(value: str) -> str:
    return json.dumps(value)[1:-1]


class HttpExecutor:
    def __init__(self, _context: ExecutorContext) -> None:
        self._routes: dict[tuple[str, str], Route] = {}
        """By scheme and host, which manifests write out. Loading the authorities for each call would be slow."""

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        manifest, action = call.manifest, call.action
        assert isinstance(manifest, HttpManifest) and isinstance(action, HttpAction)
        origin = urlsplit(action.url)[:2]
        if origin not in self._routes:
            self._routes[origin] = Route.of(**network.http_options(action.url, only_if_set=True))
        return await send(self._routes[origin], manifest.http, action, seconds, manifest.output.max_bytes)


class Route(NamedTuple):
    """The way to one server. Its bare transport follows no redirect and keeps no cookie."""

    transport: "httpx.AsyncHTTPTransport"
    is_direct: bool

    @classmethod
    def of(cls, **options: Any) -> "Route":
        import httpx

        # A kept connection that the server has just closed would make a fix's outcome unknown.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        return cls(httpx.AsyncHTTPTransport(limits=limits, **options), is_direct=not options.get("proxy"))


async def send(route: Route, section: HttpSection, action: HttpAction, seconds: float, limit: int) -> ToolResult:
    """Sends the request once, and keeps `limit` bytes of the answer."""
    import httpx

    # Uncompressed, so that the size limit holds before anything is expanded.
    headers = {"accept-encoding": "identity", **action.headers}
    try:
        request = httpx.Request(action.method, action.url, headers=headers, content=action.body.encode())
        request.extensions["timeout"] = {"connect": seconds * 0.9}
        async with asyncio.timeout(seconds):
            response = await route.transport.handle_async_request(request)
            try:
                body = b"" if section.status_only else await _start_of(response, limit)
            finally:
                await response.aclose()
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
        if section.status_only and route.is_direct and _was_refused(error):
            return ToolResult("refused", code=0, problem="the connection was refused")
        return ToolResult(problem=f"could not connect ({type(error).__name__})", ran=False)
    except TimeoutError:
        return ToolResult(problem=f"timed out after {seconds:.3g} s")
    except httpx.HTTPError as error:
        return ToolResult(problem=f"the connection broke ({type(error).__name__})")
    status = response.status_code
    problem = section.problem(status)
    if section.status_only:
        return ToolResult(f"HTTP {status}", code=status, problem=problem)
    text = body[:limit].decode(errors="replace")
    if status in (502, 504) and problem:
        return ToolResult(text, problem=f"HTTP {status}: a proxy lost the answer")
    return ToolResult(text, code=status, problem=problem, truncated=len(body) > limit)


async def _start_of(response: "httpx.Response", limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)


def _was_refused(error: BaseException | None) -> bool:
    """The host answered that nothing listens. An unknown name or a bad certificate says nothing of the service."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(_was_refused, error.exceptions))
    if error is None or isinstance(error, ConnectionRefusedError):
        return error is not None
    return _was_refused(error.__cause__ or error.__context__)
