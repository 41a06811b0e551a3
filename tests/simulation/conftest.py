from contextlib import ExitStack

import pytest

from practice.habits import AWKWARD
from tests.simulation.fleet import simulated


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield lambda habits=None, **settings: stack.enter_context(simulated(habits, **settings))


@pytest.fixture(params=[{}, AWKWARD], ids=["kind", "awkward"])
def habits(request):
    return request.param


@pytest.fixture
def fleet(make, habits):
    return make(habits)
