import time

import pytest

from gateway.http.signatures import is_signed


def test_githubs_documented_example_verifies():
    headers = {"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}

    assert is_signed("github", b"It's a Secret to Everybody", headers, b"Hello, World!")


def test_slacks_documented_example_verifies_at_its_time(monkeypatch):
    body = (
        b"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V"
        b"&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text="
        b"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN"
        b"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
    )
    headers = {
        "x-slack-request-timestamp": "1531420618",
        "x-slack-signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
    }
    monkeypatch.setattr(time, "time", lambda: 1531420618)

    assert is_signed("slack", b"8f742231b10e8888abcd99yyyzzz85a5", headers, body)


def test_a_header_made_by_stripes_own_library_verifies(monkeypatch):
    """From `WebhookSignature.generate_signature_header` of stripe 17.2.0."""
    headers = {"stripe-signature": "t=1700000000,v1=409a03f6e70e411a35b790a8b67e44f2a9d68731e9cc49e516daadacf328169a"}
    monkeypatch.setattr(time, "time", lambda: 1700000000)

    assert is_signed("stripe", b"whsec_example", headers, '{"id": "evt_1", "object": "event", "note": "año"}'.encode())


@pytest.mark.parametrize(
    ("sender", "brand"), [("standard-webhooks", "webhook"), ("standard-webhooks", "svix"), ("gitlab", "webhook")]
)
def test_the_published_example_of_standard_webhooks_verifies_at_its_time(monkeypatch, sender, brand):
    secret, body = b"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    headers = {
        f"{brand}-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        f"{brand}-timestamp": "1614265330",
        f"{brand}-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    assert not is_signed(sender, secret, headers, body)

    monkeypatch.setattr(time, "time", lambda: 1614265330)
    assert is_signed(sender, secret, headers, body)
    assert not is_signed(sender, secret, headers, body + b" ")
