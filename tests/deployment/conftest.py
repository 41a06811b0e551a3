import subprocess

import pytest

from tests.deployment.containers import confined
from tests.deployment.watched_fleet import watched_fleet


@pytest.fixture(scope="session")
def can_confine(need):
    for program in ("bwrap", "tini", "redis-server"):
        need(program)
    trial = subprocess.run([*confined([], user=10001, workdir="/"), "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"bubblewrap does not work here: {trial.stderr}")


@pytest.fixture(scope="module")
def fleet(need, tmp_path_factory):
    for program in ("redis-server", "prometheus"):
        need(program)
    with watched_fleet(tmp_path_factory.mktemp("fleet")) as fleet:
        yield fleet
