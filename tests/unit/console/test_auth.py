from types import SimpleNamespace

import pytest
from fastapi import HTTPException

from console.web import auth
from shared.settings import Settings


def test_a_short_token_is_tried_once_a_second_from_a_locked_address(monkeypatch):
    clock, proxy = SimpleNamespace(now=1000), SimpleNamespace(client=SimpleNamespace(host="proxy"))
    monkeypatch.setattr(auth, "time", SimpleNamespace(monotonic=lambda: clock.now))
    authenticator = auth.Authenticator(Settings(operator={"token": "short-token"}))
    assert not any(authenticator.accepts(proxy, "wrong") for _ in range(10))

    for token in ("wrong", "short-token"):
        with pytest.raises(HTTPException, match="429"):
            authenticator.accepts(proxy, token)
    clock.now += 1

    assert authenticator.accepts(proxy, "short-token")
