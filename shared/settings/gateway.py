"""The `[gateway]` table."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from shared.settings.incidents import AlertRoute
from shared.toml_file import Listen, StrictConfig

Sender = Literal[
    "github",
    "gitlab",
    "slack",
    "stripe",
    "standard-webhooks",
    "custom",
    "alertmanager",
    "grafana",
    "zabbix",
    "uptime-kuma",
]
SYMBIONT_KEYS = {
    **dict.fromkeys(("bind_address", "port"), 'listen = "HOST:PORT"'),
    "auth_header": "token, or token under [gateway.callers.NAME]",
    **{key: f"{key} under [gateway.callers.NAME]" for key in ("jwt_public_key_path", "jwt_issuer", "jwt_audience")},
    "routing_rules": "routes",
    "response_control": "default_status, agent_output_to_json, error_status and echo_input_on_error, under [gateway]",
    "webhook_verify": "sender and secret under [gateway.callers.NAME]",
}
"""The keys of Symbiont's HttpInputConfig that have another name or place here."""


def _url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address such as http://127.0.0.1:8081")
    return url.rstrip("/")


def _origin(origin: str) -> str:
    if "*" in origin:
        raise ValueError("a wildcard would let any web page call the gateway; list each origin")
    if urlsplit(_url(origin)).path:
        raise ValueError("must be an origin with no path, such as https://example.com")
    return _url(origin)


def _path(path: str) -> str:
    if not path.startswith("/") or path.startswith("/api/v1/"):
        raise ValueError("must start with / and lie outside /api/v1/")
    return path


def _header_to_forward(name: str) -> str:
    if name.lower() in ("authorization", "proxy-authorization", "cookie"):
        raise ValueError(f"{name} holds a credential, and a forwarded header is shown to the model")
    return name.lower()


UrlPath = Annotated[str, AfterValidator(_path)]


class CallerSettings(StrictConfig):
    """Another system that may call agents."""

    agents: list[str] = Field([], description="The agents that it may call.")
    runbooks: list[AlertRoute] = Field([], description="In place of `agents`: the repairs that its alerts run.")
    token: SecretStr | None = Field(None, description="Its bearer token, or a file://, env:// or vault:// reference.")
    sender: Sender | None = Field(None, description="The service whose deliveries these are.")
    secret: SecretStr | None = Field(None, description="The key of its webhook signatures, or a reference.")
    jwt_public_key_path: Path | None = Field(None, description="An Ed25519 public key: PEM, or 32 raw bytes.")
    jwt_issuer: str = Field("", max_length=2048, description="The `iss` that its JWTs must have.")
    jwt_audience: str = Field("", description="The `aud` that its JWTs must include.")
    jwt_subjects: list[str] = Field([], description="If set, the only `sub` values accepted.")

    @property
    def signs(self) -> bool:
        return self.sender in ("github", "gitlab", "slack", "stripe", "standard-webhooks", "custom")

    @model_validator(mode="after")
    def _reaches_something(self) -> Self:
        if bool(self.agents) == bool(self.runbooks):
            raise ValueError("needs agents or runbooks, and not both")
        return self

    @model_validator(mode="after")
    def _has_a_credential(self) -> Self:
        if self.signs and not self.secret:
            raise ValueError(f"needs secret, the signing secret that {self.sender} has")
        is_signed = self.signs or (self.sender == "grafana" and self.secret)
        if not is_signed and not self.token and not self.jwt_public_key_path:
            raise ValueError("needs token or jwt_public_key_path")
        if self.jwt_public_key_path and not (self.jwt_issuer.strip() and self.jwt_audience.strip()):
            raise ValueError("needs jwt_issuer and jwt_audience beside jwt_public_key_path")
        return self


class RouteSettings(StrictConfig):
    agent: str = Field(description="The agent that a matching request reaches.")
    path_prefix: UrlPath | None = Field(None, description="Matches this path and all beneath it.")
    header: str | None = Field(None, description="Matches when this header has the value `equals`.")
    json_field: str | None = Field(None, description="Matches when this top-level field is the string `equals`.")
    equals: str | None = Field(None, description="The value for `header` or `json_field`.")

    @model_validator(mode="after")
    def _has_one_condition(self) -> Self:
        if sum(map(bool, (self.path_prefix, self.header, self.json_field))) != 1:
            raise ValueError("needs exactly one of path_prefix, header and json_field")
        if (self.equals is None) != bool(self.path_prefix):
            raise ValueError("equals goes with header or json_field, and they need it")
        return self


class GatewaySettings(StrictConfig):
    url: Annotated[str, AfterValidator(_url)] = Field(
        "http://127.0.0.1:8081", description="Where the fleet calls the gateway."
    )
    listen: Listen = Field("127.0.0.1:8081", description="Where the gateway listens.")
    token: SecretStr | None = Field(None, description="The fleet's bearer token, on both sides.")

    path: UrlPath = Field("/webhook", description="Webhooks are taken on this path and beneath it.")
    agent: str | None = Field(None, description="The agent for a request that names none and matches no route.")
    routes: list[RouteSettings] = Field([], description="Routing rules. The first that matches wins.")
    callers: dict[str, CallerSettings] = Field({}, description="The other systems that may call agents, by name.")
    fleet_agents: list[str] | None = Field(
        None, description="The agents that `token` may call. Unset: all until there are `callers`, and then none."
    )
    cors_origins: list[Annotated[str, AfterValidator(_origin)]] = Field(
        [], description="Web origins that may call agents. `*` is refused."
    )
    forward_headers: list[Annotated[str, AfterValidator(_header_to_forward)]] = Field(
        [], description="Request headers that the agent, its rules and the journal are shown."
    )

    default_status: int = Field(200, ge=200, le=299, description="The HTTP status of a completed run.")
    agent_output_to_json: bool = Field(True, description="Turn off to answer a completed run with the text `OK`.")
    error_status: int = Field(500, ge=400, le=599, description="The HTTP status of an unclassified error.")
    echo_input_on_error: bool = Field(False, description="Repeat the request's JSON in an unclassified error.")
    audit_enabled: bool = Field(True, description="Log each request. The signed journal is always written.")

    max_body_bytes: int = Field(65536, ge=1, le=2**20, description="The largest request body.")
    max_delivery_bytes: int = Field(
        8 * 2**20, ge=1, le=2**25, description="The largest body from a `sender`, which cannot be asked to send less."
    )
    concurrency: int = Field(10, ge=1, le=1024, description="Agent runs at once. A synchronous one more gets 429.")
    backlog: int = Field(1000, ge=0, description="Stored deliveries that may wait for a free agent run.")
    token_budget: int = Field(100_000, ge=1000, description="Model tokens that one agent run may spend.")
    redact_prompts: bool = Field(True, description="Take secrets and card numbers out of what an agent's model reads.")
    tool_slots: int = Field(256, ge=1, le=4096, description="Tools that run at once. More wait their turn.")
    tool_memory_mb: int = Field(1024, ge=16, description="The memory that each process of a command tool may take.")
    approval_hours: float = Field(72, gt=0, description="How long a request for approval stays valid.")
    approval_wait_seconds: float = Field(120, ge=0, le=300, description="How long an agent's run waits for one.")
    retention_days: float = Field(90, ge=7, description="How long settled claims and probes' journals are kept.")
    audit_days: float | None = Field(
        None, ge=30, description="How long the audit log and the journals that it cites are kept. Unset: for ever."
    )
    shutdown_seconds: float = Field(25, ge=0, description="How long running work may go on after SIGTERM.")

    @model_validator(mode="before")
    @classmethod
    def _names_our_keys(cls, written: Any) -> Any:
        found = [key for key in SYMBIONT_KEYS if isinstance(written, dict) and key in written]
        if found:
            raise ValueError("; ".join(f"for Symbiont's {key}, write {SYMBIONT_KEYS[key]}" for key in found))
        return written
