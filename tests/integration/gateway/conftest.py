import os
import sys
from pathlib import Path

import pytest
import structlog
from typer.testing import CliRunner

from console.cli.processes import gateway
from practice.model import ScriptedModel
from shared.runtime.alerts import Alerts
from tests.integration.gateway.rig import Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # By default a line goes to the stdout of the moment, which may be that of a command that the test is reading.
    usual_logger = structlog.get_config()["logger_factory"]
    structlog.configure(logger_factory=structlog.WriteLoggerFactory(sys.stderr))
    rig = Rig()
    yield rig
    for mark in (*Path("site").glob("*.hold"), *Path("site").glob("*.slow")):
        mark.unlink()
    rig.stop()
    rig.http.close()
    structlog.configure(logger_factory=usual_logger)


@pytest.fixture
def model(rig):
    """The rig also gets the agent `helper`, and a caller who may reach it."""
    rig.agent()
    rig.configure()
    with ScriptedModel() as model:
        os.environ.update(model.environment())
        yield model


@pytest.fixture
def alerts(monkeypatch):
    sent = []
    monkeypatch.setattr(Alerts, "send", lambda _self, kind, message: sent.append((kind, message)))
    return sent


@pytest.fixture
def cli():
    return lambda *words: CliRunner().invoke(gateway.app, list(map(str, words)), catch_exceptions=False)
