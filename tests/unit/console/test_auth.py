from types import SimpleNamespace

import pytest
from fastapi import HTTPException, Response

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


def test_a_cookie_of_any_length_is_read_back():
    authenticator = auth.Authenticator(Settings(operator={"token": "short-token"}))
    request = SimpleNamespace(url=SimpleNamespace(scheme="http"), headers={})

    for notice in ({"lines": ["x" * length]} for length in range(48)):
        authenticator.leave_notice(request, response := Response(), notice)
        request.cookies = {auth.NOTICE: response.headers["set-cookie"].partition(";")[0].partition("=")[2]}

        assert authenticator.notice(request) == notice
