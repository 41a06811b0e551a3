"""Deliveries from monitors and forges, in the shapes that their own source gives them."""

import base64
import hmac
import json
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from gateway.http.webhooks import refusals
from shared.errors import SetupError
from shared.runtime.listener import free_port
from tests.integration.gateway.rig import bearer
from tests.integration.gateway.webhooks.test_senders import mac
from tests.waiting import until

KEY = b"0123456789abcdef01234567"
CREDENTIALS = {
    "gitlab": 'secret = "gitlab-key"',
    "standard-webhooks": f'secret = "whsec_{base64.b64encode(KEY).decode()}"',
    "grafana": 'secret = "grafana-key"',
    **{name: f'token = "{name}-key"' for name in ("zabbix", "uptime-kuma", "alertmanager")},
}
CALLERS = "\n".join(
    f'[gateway.callers.{name}]\nsender = "{name}"\n{credential}\nagents = ["helper"]'
    for name, credential in CREDENTIALS.items()
)


def delivery(sender, event, attempt=0):
    """A body and its headers. A second attempt differs in whatever the sender does not hold still."""
    alert = {"fingerprint": "f", "startsAt": "t", "status": ("firing", "resolved")[event], "labels": {"host": "db-7"}}
    body = json.dumps(
        {
            "gitlab": {"object_kind": "push", "ref": "db-7"},
            "standard-webhooks": {"type": "host.down", "data": {"host": "db-7"}},
            "grafana": {"alerts": [alert | {"values": {"A": attempt}}], "title": "[FIRING:1]", "message": "Firing"},
            "zabbix": {"EVENT.ID": "9", "EVENT.VALUE": str(1 - event), "EVENT.UPDATE.STATUS": "0", "age": attempt}
            | {"message": "Problem", "host": "db-7"},
            "uptime-kuma": {"heartbeat": {"monitorID": 1, "time": "t", "status": event}, "msg": "[db-7] Down"},
        }[sender]
    )
    now = int(time.time()) + attempt
    standard = base64.b64encode(hmac.digest(KEY, f"m{event}.{now}.{body}".encode(), "sha256")).decode()
    return body, {
        "gitlab": {"X-Gitlab-Token": "gitlab-key", "Idempotency-Key": str(event), "X-Gitlab-Webhook-UUID": str(now)},
        "standard-webhooks": {"webhook-id": f"m{event}", "webhook-timestamp": str(now)}
        | {"webhook-signature": f"v1,old v1,{standard}"},
        "grafana": {"X-Grafana-Alerting-Signature": mac("grafana-key", f"{now}:{body}")}
        | {"X-Grafana-Alerting-Timestamp": str(now)},
    }.get(sender, bearer(f"{sender}-key"))


@pytest.fixture
def deliver(rig, model):
    rig.configure("max_delivery_bytes = 2000000", CALLERS)
    rig.start()
    return lambda body, headers, path="/webhook": rig.http.post(rig.url + path, content=body, headers=headers)


@pytest.mark.parametrize("sender", ["gitlab", "standard-webhooks", "grafana", "zabbix", "uptime-kuma"])
def test_a_sender_is_known_by_its_own_credential_and_each_event_reaches_the_model_once(deliver, model, sender):
    body, headers = delivery(sender, 0)
    assert deliver(body, {name: f"{value}0" for name, value in headers.items()}).status_code == 401

    replies = [deliver(*delivery(sender, *which)) for which in ((0, 0), (0, 1), (1, 0))]

    assert [each.json()["replayed"] for each in replies] == [False, True, False]
    assert {each.status_code for each in replies} == {200 if sender == "zabbix" else 202}
    until(lambda: len(model.requests) == 2)
    assert all("db-7" in request.text for request in model.requests)


@pytest.mark.parametrize(("sender", "prefix"), [("standard-webhooks", "svix"), ("gitlab", "webhook")])
def test_svixs_headers_and_gitlabs_signing_token_are_standard_webhooks(rig, model, sender, prefix):
    secret = CREDENTIALS["standard-webhooks"]
    rig.configure(more=f'[gateway.callers.it]\nsender = "{sender}"\n{secret}\nagents = ["helper"]')
    body, headers = delivery("standard-webhooks", 0)
    headers = {name.replace("webhook", prefix): value for name, value in headers.items()}

    assert rig.start().http.post(f"{rig.url}/webhook", content=body, headers=headers).status_code == 202


def test_a_secret_that_no_signature_could_match_stops_start_up(rig, model):
    rig.configure(
        more='[gateway.callers.it]\nsender = "standard-webhooks"\nsecret = "not base64!"\nagents = ["helper"]'
    )

    with pytest.raises(SetupError, match=r"callers\.it\.secret: must be base64"):
        rig.start()


def test_refusals_of_a_known_caller_raise_one_alert_for_each_cause_and_a_strangers_raise_none(deliver, alerts):
    monitor = bearer("alertmanager-key")
    replies = [deliver("{}", bearer("stranger")), deliver("{}", {"X-Gitlab-Token": "stranger"}, "/elsewhere")]
    assert ([each.status_code for each in replies], alerts) == ([401, 404], [])

    for _ in range(3):
        deliver("{", monitor), deliver("{}", monitor), deliver("{}", monitor, "/elsewhere")
        with suppress(httpx.TransportError):  # The gateway may hang up before all of it is sent.
            deliver(" " * 2_000_001, monitor)

    causes = ("invalid_json", "invalid_delivery", "not_found", "gateway.max_delivery_bytes")
    assert [(kind, cause in text) for (kind, text), cause in zip(alerts, causes, strict=True)] == [
        ("delivery_refused", True)
    ] * 4


def test_refusals_that_were_only_counted_are_summed_up(deliver, alerts, monkeypatch):
    monkeypatch.setattr(refusals, "QUIET_SECONDS", 0.2)

    def is_summed_up():
        deliver("{", bearer("zabbix-key"))
        return any("more from zabbix were refused (invalid_json)" in text for _, text in alerts)

    assert until(is_summed_up)


def test_a_group_of_500_from_a_real_alertmanager_reaches_the_model_whole(rig, model, alerts, need):
    need("prometheus-alertmanager")
    rig.configure(more=CALLERS)
    rig.start()
    hook = {"url": f"{rig.url}/webhook", "http_config": {"authorization": {"credentials": "alertmanager-key"}}}
    route = {"receiver": "fleet", "group_by": ["alertname"], "group_wait": "500ms", "group_interval": "1s"}
    rig.write("am.yml", json.dumps({"route": route, "receivers": [{"name": "fleet", "webhook_configs": [hook]}]}))
    pods = [f"checkout-7d9f8b6c5d-{number:05}" for number in range(500)]
    group = [
        {
            "labels": {"alertname": "KubePodCrashLooping", "namespace": "shop", "severity": "warning", "pod": pod},
            "annotations": {"description": f"Pod shop/{pod} (app) is in waiting state (reason: CrashLoopBackOff)."},
            "generatorURL": f"http://prometheus.example/graph?g0.expr={'max_over_time' * 20}",
        }
        for pod in pods
    ]
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=am.yml", "--storage.path=am", f"--web.listen-address={address}"]

    def is_fired():
        with suppress(httpx.TransportError):
            return rig.http.post(f"http://{address}/api/v2/alerts", json=group).is_success

    with subprocess.Popen(["prometheus-alertmanager", *options, "--cluster.listen-address="]) as alertmanager:
        try:
            until(is_fired)
            until(lambda: alerts or any(all(pod in each.text for pod in pods) for each in model.requests))
        finally:
            alertmanager.kill()

    assert alerts == []
