"""The plan of a fleet on one machine: its processes, their addresses, and the settings that it supplies itself."""

import secrets
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, repeat
from pathlib import Path
from urllib.parse import urlsplit

from shared.errors import SetupError
from shared.network.proxies import is_loopback
from shared.project.gateway_use import needs_gateway
from shared.runtime.listener import free_port
from shared.runtime.private_files import write_private
from shared.runtime.redis_server import HOW_TO_GET_REDIS, redis_argv, redis_program
from shared.runtime.subprocesses import KLEEFLEET
from shared.settings import Settings, variable
from shared.toml_file import host_and_port, read_text

FLOWER_USER = "operator"
REDIS_FOLDER = "redis"
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass
class Process:
    argv: list[str]
    host: str
    port: int
    """It listens here once it has started."""
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def near_host(self) -> str:
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)

    @property
    def url(self) -> str:
        return f"http://{_address(self.near_host, self.port)}"


@dataclass
class LocalPlan:
    processes: dict[str, Process] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    """What every process, and every command run beside them, needs on top of the project's own settings."""


def plan(settings: Settings, *, workers: int = 1, practice: bool = False) -> LocalPlan:
    """Plan the processes that this project needs here.

    With `practice`, a busy port is never an error, and Redis may live in memory.
    """
    local_plan = LocalPlan()
    if not settings.redis.url:
        _add_redis(local_plan, settings, practice)
    if not _gateway_is_elsewhere(settings):
        if not settings.operator.token:
            local_plan.variables[variable("operator.token")] = _kept_secret(settings, "operator")
        if needs_gateway():
            _add_gateway(local_plan, settings, practice)
    has_fixed_port = host_and_port(settings.metrics.listen)[1] != 0
    metrics = _metrics_addresses(settings, may_move=practice)
    for name in ("scheduler", "worker", *(f"worker-{n}" for n in range(2, workers + 1))):
        host, port = next(metrics)  # These listen for nothing else.
        variables = {variable("metrics.listen"): _address(host, port)}
        local_plan.processes[name] = Process([*KLEEFLEET, name.partition("-")[0]], host, port, variables)
    _add_console(local_plan, settings, practice)
    flower = settings.flower
    _add_listener(local_plan, "flower", flower.listen, may_move=practice or "listen" not in flower.model_fields_set)
    for name in ("gateway", "console", "flower"):
        if process := local_plan.processes.get(name):
            # Nothing here needs to know this port, so unless it is fixed the process picks its own.
            address = _address(*next(metrics)) if has_fixed_port else settings.metrics.listen
            process.variables[variable("metrics.listen")] = address
    for name, process in local_plan.processes.items():
        if name != "gateway":
            # An empty variable also hides the line of `.env`, which each process loads for itself.
            process.variables |= dict.fromkeys(_gateway_secrets(settings), "")
    return local_plan


def _gateway_secrets(settings: Settings) -> Iterator[str]:
    """The variables that hold the directory's and the mail server's credentials, with any that those refer to."""
    credentials = {
        "directory.password": settings.directory.password,
        "mail.url": settings.mail.url,
        "mail.password": settings.mail.password,
    }
    for key, secret in credentials.items():
        yield variable(key)
        if secret and (text := secret.get_secret_value().strip()).startswith("env://"):
            yield text.removeprefix("env://")


def _add_console(local_plan: LocalPlan, settings: Settings, practice: bool) -> None:
    console = settings.console
    # Links that have been mailed must still open after a restart.
    is_fixed = "listen" in console.model_fields_set or settings.mail.url is not None
    _add_listener(local_plan, "console", console.listen, may_move=practice or not is_fixed)
    process = local_plan.processes["console"]
    # Any other address needs TLS, and so a proxy that only the operator can name.
    if console.url is None and is_loopback(process.near_host):
        local_plan.variables[variable("console.url")] = process.url


def _metrics_addresses(settings: Settings, *, may_move: bool) -> Iterator[tuple[str, int]]:
    """A host and port for each process in turn: consecutive ports from a fixed one, or else any that are free."""
    host, first = host_and_port(settings.metrics.listen)
    for wanted in count(first) if first else repeat(0):
        yield host, _port("metrics.listen", host, wanted, may_move=may_move)


def _gateway_is_elsewhere(settings: Settings) -> bool:
    gateway = settings.gateway
    return "listen" not in gateway.model_fields_set and urlsplit(gateway.url).hostname not in LOOPBACK


def _add_gateway(local_plan: LocalPlan, settings: Settings, practice: bool) -> None:
    gateway, url = settings.gateway, urlsplit(settings.gateway.url)
    given = gateway.model_fields_set
    listen = gateway.listen if "listen" in given else _address(url.hostname or "", url.port or 80)
    # Other systems know a gateway with callers by its port.
    _add_listener(local_plan, "gateway", listen, may_move=practice or not given & {"listen", "url", "callers"})
    if "url" not in given:
        local_plan.variables[variable("gateway.url")] = local_plan.processes["gateway"].url
    if not gateway.token:
        local_plan.variables[variable("gateway.token")] = _kept_secret(settings, "gateway")


def _add_listener(local_plan: LocalPlan, name: str, listen: str, *, may_move: bool) -> None:
    host, wanted = host_and_port(listen)
    port = _port(f"{name}.listen", host, wanted, may_move=may_move)
    local_plan.processes[name] = Process([*KLEEFLEET, name], host, port)
    local_plan.variables[variable(f"{name}.listen")] = _address(host, port)


def _add_redis(local_plan: LocalPlan, settings: Settings, practice: bool) -> None:
    port, login = free_port(), ""
    if program := redis_program():
        password = _kept_secret(settings, "redis")
        argv, login = redis_argv(program, settings.state_dir / REDIS_FOLDER, port, password), f":{password}@"
    elif practice:
        argv = [sys.executable, "-P", "-m", "practice.redis.memory", str(port)]
    else:
        raise SetupError(
            f"a real desk's work must outlive a restart, so it needs redis-server: {HOW_TO_GET_REDIS}, "
            f"or name a Redis that you already have in {variable('redis.url')}"
        )
    local_plan.processes["redis"] = Process(argv, "127.0.0.1", port)
    local_plan.variables[variable("redis.url")] = f"redis://{login}127.0.0.1:{port}/0"


def _port(key: str, host: str, wanted: int, *, may_move: bool) -> int:
    try:
        port = free_port(host, wanted)
    except (OSError, OverflowError) as error:
        raise SetupError(f"{key}: cannot listen on {_address(host, wanted)}: {error}") from None
    if wanted and port != wanted and not may_move:
        raise SetupError(f"{key}: cannot listen on {_address(host, wanted)}: it is in use, or needs privileges")
    return port


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def secret_path(settings: Settings, name: str) -> Path:
    return settings.state_dir / f"{name}.token"


def _kept_secret(settings: Settings, name: str) -> str:
    """The secret of this name in `state_dir`, which is generated the first time."""
    path = secret_path(settings, name)
    if not path.exists() or not read_text(path).strip():
        write_private(path, secrets.token_hex(20) + "\n")
    return read_text(path).strip()
