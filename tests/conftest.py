import logging
import os
import secrets
import shutil
import subprocess
from itertools import cycle, islice

import pytest
import redis
import structlog
from hypothesis import HealthCheck, settings

from shared.runtime import listener
from shared.runtime.listener import free_port, listening
from tests.waiting import until

pytest_plugins = ["tests.integration.servers.fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "KLEEFLEET_")):
        del os.environ[name]

# Apart from the product's spare ports, which the fleets of `demo`, `run` and `drill` take. Chromium refuses 10080.
TEST_PORTS = range(11_000, listener.SPARE_PORTS.start)


def pytest_configure():
    """A port is found free seconds before its server binds it, so each runner has ports that no other is given."""
    runner = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    own = TEST_PORTS[runner :: int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))]
    listener._spare_ports = islice(cycle(own), secrets.randbelow(len(own)), None)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture(autouse=True)
def _environment_is_restored():
    """Loading a `.env` writes to the environment."""
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(autouse=True)
def _logs_are_restored():
    """A command that runs in this process binds the logs to its own output, which is then closed."""
    root = logging.getLogger()
    config, level = structlog.get_config(), root.level
    yield
    structlog.configure(**config)
    root.setLevel(level)
    for handler in root.handlers[:]:
        if isinstance(handler.formatter, structlog.stdlib.ProcessorFormatter):
            root.removeHandler(handler)


@pytest.fixture(scope="session")
def need():
    return lambda program: shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="session")
def _redis_server(need, tmp_path_factory):
    port = free_port()
    argv = [need("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(argv, cwd=tmp_path_factory.mktemp("redis"), stdout=subprocess.DEVNULL) as server:
        until(lambda: listening(port))
        yield f"redis://127.0.0.1:{port}/0"
        server.terminate()


@pytest.fixture
def redis_url(_redis_server):
    with redis.Redis.from_url(_redis_server) as client:
        client.flushall()
    return _redis_server
