from types import SimpleNamespace

import pytest
import redis

from judgement.judge import Judge
from practice.model import ScriptedModel, verdict
from shared.settings import Settings
from shared.verdict import Evidence
from tests.eval.labelled import FixedEvidence, runbooks


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel(default=verdict()) as scripted:
        for name, value in scripted.environment().items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture
def store(redis_url):
    with redis.Redis.from_url(redis_url, decode_responses=True) as client:
        yield client


@pytest.fixture
def alerts():
    sent = []
    return SimpleNamespace(sent=sent, send=lambda kind, message: sent.append((kind, message)))


@pytest.fixture
def new_judge(model, store, alerts):
    """Each call is another worker of one fleet."""

    def make(*, evidence=None, gateway=None, language="es", **model_settings):
        settings = Settings(model=model_settings, language=language)
        return Judge(
            settings, store, runbooks("office"), gateway, alerts, retriever=FixedEvidence(evidence or Evidence())
        )

    return make
