import hmac
import json
import time
from urllib.parse import urlencode

import pytest

from practice.model import HANG, REFUSAL, call, fail
from tests.integration.gateway.rig import bearer
from tests.waiting import until

SENDERS = "\n".join(
    f'[gateway.callers.{name}]\nsender = "{name}"\n{credential} = "{name}-key"\nagents = ["helper"]'
    for name, credential in (("github", "secret"), ("slack", "secret"), ("stripe", "secret"), ("alertmanager", "token"))
)
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def mac(secret, text):
    return hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()


def signed(sender, body, *, age=0, id="1"):
    now = str(int(time.time() - age))
    return {
        "github": {"X-Hub-Signature-256": f"sha256={mac('github-key', body)}", "X-GitHub-Delivery": id},
        "slack": {"X-Slack-Signature": f"v0={mac('slack-key', f'v0:{now}:{body}')}", "X-Slack-Request-Timestamp": now},
        "stripe": {"Stripe-Signature": f"t={now},v1={'0' * 64},v1={mac('stripe-key', f'{now}.{body}')},v0=old"},
        "alertmanager": bearer("alertmanager-key"),
    }[sender]


def event(id, retry=0):
    alerts = [{"fingerprint": name, "startsAt": id, "status": "firing"} for name in ("ab", "ba")[retry]]
    return json.dumps({"id": id, "event_id": id, "alerts": alerts, "pending_webhooks": retry})


@pytest.fixture
def deliver(rig, model):
    rig.configure(more=SENDERS)
    rig.start()
    return lambda body, headers: rig.http.post(f"{rig.url}/webhook/helper", content=body, headers=headers)


@pytest.mark.parametrize("sender", ["github", "slack", "stripe", "alertmanager"])
def test_a_delivery_is_accepted_and_run_once_however_often_it_is_sent(deliver, model, sender):
    bodies = [("1", event("1")), ("1", event("1", retry=1)), ("2", event("2"))]

    replies = [deliver(body, signed(sender, body, id=id)) for id, body in bodies]

    assert [(each.status_code, each.json()["replayed"]) for each in replies] == [
        (202, False),
        (202, True),
        (202, False),
    ]
    assert len({each.json()["invocation_id"] for each in replies}) == 2
    assert until(lambda: len(model.requests) == 2)


def test_a_wrong_missing_or_old_signature_and_an_altered_body_are_refused(deliver, model):
    body = event("1")
    replies = [deliver(body + " ", signed(sender, body)) for sender in ("github", "slack", "stripe")]
    replies += [deliver(body, signed(sender, body, age=age)) for sender in ("slack", "stripe") for age in (400, -400)]
    replies += [deliver(body, {}), deliver(body, {"X-Hub-Signature-256": f"sha256={mac('slack-key', body)}"})]
    replies += [deliver(body, {"Stripe-Signature": b"t=\xb2,v1=\xff"})]

    assert ({reply.status_code for reply in replies}, model.requests) == ({401}, [])


def test_handshakes_are_answered_without_a_run_and_forms_are_read(deliver, model):
    challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert deliver(challenge, signed("slack", challenge)).json() == {"challenge": "abc"}
    assert deliver("{}", signed("github", "{}") | {"X-GitHub-Event": "ping"}).status_code == 200
    assert deliver("{}", signed("stripe", "{}")).status_code == 400
    assert not model.requests

    command, push = urlencode({"trigger_id": "t", "text": "reinicia año"}), urlencode({"payload": '{"ref": "main"}'})
    answer = deliver(command, signed("slack", command) | FORM)
    assert (answer.status_code, answer.text) == (200, "")
    assert deliver(push, signed("github", push) | FORM).status_code == 202

    until(lambda: len(model.requests) == 2)
    seen = "".join(request.text for request in model.requests)
    assert "reinicia año" in seen and "main" in seen


def test_an_alert_that_resolves_is_a_new_delivery(deliver):
    firing, headers = event("1"), signed("alertmanager", "")

    assert not any(deliver(body, headers).json()["replayed"] for body in (firing, firing.replace("firing", "resolved")))


def test_a_secret_beside_a_token_is_a_second_check(rig, model):
    rig.configure(more='secret = "both"')
    rig.start()
    signatures = [{"x-SIGNATURE": prefix + mac("both", "{}")} for prefix in ("", "sha256=")]

    assert [rig.post({}, headers=each).status_code for each in (*signatures, {})] == [200, 200, 401]
    assert rig.post({}, headers=signatures[0], token=None).status_code == 401


def test_a_delivery_waits_out_an_outage_of_the_model(deliver, model, rig, alerts):
    model.script += [fail(429, retry_after=1), call("restart", {"name": "IMP-1"})]

    assert deliver(event("1"), signed("github", event("1"))).status_code == 202

    assert (len(until(lambda: rig.restarts("IMP-1"))), alerts) == (1, [])


def test_a_delivery_that_fails_is_reported_and_one_that_the_rules_pass_over_is_not(rig, model, alerts):
    rig.agent(body='policy p { allow: use("llm") if body.id == "wanted" }')
    rig.configure(more=SENDERS)
    rig.start()
    model.default = REFUSAL

    def deliver(id):
        headers = signed("stripe", event(id))
        return rig.http.post(f"{rig.url}/webhook", content=event(id), headers=headers).json()["invocation_id"]

    _, wanted = deliver("other"), deliver("wanted")
    until(lambda: alerts)
    rig.stop()

    assert [(kind, wanted in message) for kind, message in alerts] == [("delivery_failed", True)]


def test_a_delivery_that_has_changed_nothing_outlives_a_shutdown(deliver, model, rig, alerts):
    rig.configure("shutdown_seconds = 0", SENDERS)
    rig.start()
    model.script += [HANG, call("restart", {"name": "IMP-1"})]
    deliver(event("1"), signed("github", event("1")))
    until(lambda: model.requests)

    rig.start()

    assert (len(until(lambda: rig.restarts("IMP-1"))), alerts) == (1, [])
