"""Every setting. The environment wins over `.env`, which wins over `kleefleet.toml`."""

import difflib
import io
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from dotenv.parser import parse_stream
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from shared import network
from shared.errors import SetupError
from shared.locales import known_language, languages
from shared.network.settings import NetworkSettings
from shared.settings.attachments import AttachmentSettings
from shared.settings.console import ConsoleSettings
from shared.settings.directory import DirectorySettings
from shared.settings.flower import FlowerSettings
from shared.settings.gateway import GatewaySettings
from shared.settings.handover import HandOverSettings
from shared.settings.incidents import IncidentSettings
from shared.settings.learning import LearningSettings
from shared.settings.mail import MailSettings
from shared.settings.model import ModelSettings
from shared.settings.redis import RedisSettings
from shared.settings.report import ReportSettings
from shared.settings.sign_on import SignOnSettings
from shared.toml_file import Listen, StrictConfig, is_present, mistakes, read_text, read_toml

PREFIX = "KLEEFLEET_"
FILE = Path("kleefleet.toml")
# Kubernetes sets these for each Service, such as one named kleefleet-redis.
SERVICE_LINK = re.compile(r"_(port|port_\d+_\w+|service_host|service_port_\w+)$", re.IGNORECASE)


def _desk_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise ValueError("must be the desk's address with no password in it, such as https://mesa.example.org")
    # People paste the guide's whole example, route and all.
    path = parts.path if parts.path.endswith((".php", "/")) else parts.path + "/"
    return parts._replace(path=path, query="", fragment="").geturl()


def _listed(value: Any) -> Any:
    """In a variable people write 3, or 3,5, or [3, 5]."""
    return re.findall(r"[^][\s,;'\"]+", str(value)) if isinstance(value, str | int) else value


def _client(value: str) -> str:
    if not re.fullmatch(r"[^@\s]*@[^@\s]+", value):
        raise ValueError("must be an address such as ana@example.org, or a whole domain such as @example.org")
    return value.lower()


PriorityName = Literal["Baja", "Media", "Alta", "Urgente"]
"""From the lowest to the highest."""
_LISTED = BeforeValidator(_listed)


class DeskSettings(StrictConfig):
    url: Annotated[str, AfterValidator(_desk_url)] | None = Field(None, description="The desk's base URL.")
    moved_from: Annotated[str, AfterValidator(_desk_url)] | None = Field(
        None,
        description="The former URL of a desk that has moved. The fleet keeps all its records.",
    )
    token: SecretStr | None = Field(None, description="The credential's bearer token.")
    token_file: Path | None = Field(None, description="A file that holds the token. A new one is picked up live.")
    per_minute: int | None = Field(None, ge=6, description="Requests a minute, if lower than the credential's limit.")
    lease_minutes: int = Field(15, ge=1, description="The lease asked for, unless the credential's longest is shorter.")
    timeout_seconds: float = Field(15, gt=0, le=120, description="The longest that one request may take, whole.")
    release_after_status: bool = Field(
        True, description="Turn off for a desk whose `release` undoes a waiting or resolved state: the lease runs out."
    )
    fields: dict[str, str] = Field({}, description="JMESPath overrides for this desk's response shapes.")


class ScopeSettings(StrictConfig):
    groups: Annotated[list[int], NoDecode, _LISTED] = Field([], description="Take only cases of these group Ids.")
    categories: Annotated[list[int], NoDecode, _LISTED] = Field(
        [], description="Take only cases of these category Ids."
    )
    types: Annotated[list[Literal["Incidente", "Requerimiento"]], NoDecode, _LISTED] = Field(
        [], description="Take only cases of these types."
    )
    priorities: Annotated[list[PriorityName], NoDecode, _LISTED] = Field(
        [], description="Take only cases of these priorities."
    )
    clients: Annotated[list[Annotated[str, AfterValidator(_client)]], NoDecode, _LISTED] = Field(
        [], description="Take only cases of these requesters: addresses, or domains such as `@example.org`."
    )
    max_age_days: int | None = Field(None, ge=1, description="Take only cases created in this many days.")


class WorkerSettings(StrictConfig):
    slots: int = Field(32, ge=1, le=1024, description="Cases that one worker holds in flight.")


class OperatorSettings(StrictConfig):
    token: SecretStr | None = Field(
        None, description="The first admin's token, or in a shell your own. Never the gateway token."
    )


class MetricsSettings(StrictConfig):
    listen: Listen = Field("127.0.0.1:0", description="Serves /metrics, /livez and /readyz. Port 0 takes a free one.")


class AlertSettings(StrictConfig):
    urls: SecretStr | None = Field(None, description="Apprise URLs that receive alerts, separated by spaces.")


class LogSettings(StrictConfig):
    level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least level that is logged.")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_nested_delimiter="_",
        env_nested_max_split=1,
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    shadow: bool = Field(True, description="Read and judge cases, but write nothing and repair nothing.")
    fallback_group: int | None = Field(None, description="The group Id for a hand-over when no other is known.")
    fallback_assignee: int | None = Field(None, description="The technician's Id for a hand-over that no group takes.")
    poll_seconds: float = Field(10, ge=0.2, description="How often the desk's queue is polled.")
    waiting_hours: float = Field(4, gt=0, description="How long a question waits before its case goes to a person.")
    repairs_per_hour: int = Field(
        30, ge=0, description="How many targets one runbook may fix in an hour with nobody's approval."
    )
    language: Annotated[str, AfterValidator(known_language)] = Field(
        "es",
        description="The language of what is written on the desk.",
        json_schema_extra={"enum": [*languages()]},
    )
    timezone: ZoneInfo | None = Field(
        None, description="The zone of days, holds and hours, such as `America/Lima`. By default, the machine's."
    )
    public_comments: bool = Field(False, description="Write to requesters, if the desk's policy allows it too.")
    ask_to_close: bool = Field(False, description="After resolving a case, ask the desk for approval to close it.")
    sla_margin_minutes: float = Field(
        30, ge=0, le=7 * 24 * 60, description="A case that waits goes to a person this long before its SLA runs out."
    )
    keep_days: float = Field(7, gt=0, description="How long a finished run stays in Redis.")
    state_dir: Path = Field(Path(".kleefleet"), description="The private folder of the gateway and of `run`.")

    desk: DeskSettings = Field(default_factory=DeskSettings)
    redis: RedisSettings = Field(default_factory=RedisSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    scope: ScopeSettings = Field(default_factory=ScopeSettings)
    handover: HandOverSettings = Field(default_factory=HandOverSettings)
    worker: WorkerSettings = Field(default_factory=WorkerSettings)
    operator: OperatorSettings = Field(default_factory=OperatorSettings)
    metrics: MetricsSettings = Field(default_factory=MetricsSettings)
    alert: AlertSettings = Field(default_factory=AlertSettings)
    attachments: AttachmentSettings = Field(default_factory=AttachmentSettings)
    incidents: IncidentSettings = Field(default_factory=IncidentSettings)
    log: LogSettings = Field(default_factory=LogSettings)
    gateway: GatewaySettings = Field(default_factory=GatewaySettings)
    directory: DirectorySettings = Field(default_factory=DirectorySettings)
    mail: MailSettings = Field(default_factory=MailSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    learning: LearningSettings = Field(default_factory=LearningSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)
    oidc: SignOnSettings = Field(default_factory=SignOnSettings)
    flower: FlowerSettings = Field(default_factory=FlowerSettings)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        if isinstance(env_settings, EnvSettingsSource):
            given = env_settings.env_vars.items()
            env_settings.env_vars = {name: value for name, value in given if not SERVICE_LINK.search(name)}
        return env_settings, init_settings


def variable(key: str) -> str:
    """The environment variable for a key such as `desk.url`."""
    return PREFIX + key.replace(".", "_").upper()


def missing(key: str, need: str) -> SetupError:
    """The error for a setting that is needed and not set."""
    return SetupError(f"{FILE}: {key}: is not set, and {need}. Set it there or as {variable(key)}.")


def _load_dotenv(path: Path) -> None:
    """Load a `.env` file into the environment, where the model providers look for their own variables."""
    for line in reversed(list(parse_stream(io.StringIO(read_text(path))))):
        if line.error or (line.key and line.value is None):
            text = line.original.string  # It begins with the blank lines before it.
            number = line.original.line + text[: -len(text.lstrip())].count("\n")
            raise SetupError(f"{path}: line {number}: expected NAME=value")
        if line.key and line.value:
            os.environ.setdefault(line.key, line.value)


def _refuse_misspelt_variables() -> None:
    """Refuse a variable that is nearly a setting, and would be passed over. A table's wrong key is refused anyway."""
    names = [name.upper() for name in Settings.model_fields]
    for given in os.environ:
        key = given.removeprefix(PREFIX)
        if key == given or any(key == name or key.startswith(f"{name}_") for name in names):
            continue
        for meant in difflib.get_close_matches(key, names, 1, 0.8):
            raise SetupError(f"{given}: no such setting; is it {PREFIX}{meant}?")


def load_settings(*, with_generated: bool = True) -> Settings:
    """The settings of the project in the current folder. Its `[network]` then holds for the whole process."""
    if is_present(Path(".env")) and Path(".env").is_file():
        _load_dotenv(Path(".env"))
    _refuse_misspelt_variables()
    settings = _validated(read_toml(FILE) if is_present(FILE) else {})
    # What `run` generated, so that other commands in this folder find the same Redis and gateway.
    generated = settings.state_dir / "run.env"
    if not (with_generated and os.access(generated, os.R_OK)):
        network.use(settings.network)
        return settings
    _load_dotenv(generated)
    return load_settings(with_generated=False)


def _validated(written: dict[str, Any]) -> Settings:
    try:
        return Settings(**written)
    except SettingsError as error:
        raise SetupError(f"the environment: {error}; a list or table is written as JSON") from None
    except ValidationError as error:
        lines = (
            f"{variable(key)}: {cause}" if os.environ.get(variable(key)) else f"{FILE}: {key}: {cause}"
            for key, cause in mistakes(error)
        )
        raise SetupError("\n".join(lines)) from None
