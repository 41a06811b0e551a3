"""Admission, routing and claims, as a client of the HTTP Input protocol sees them."""

import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from gateway.agents import loop
from gateway.http import requests
from practice.model import HANG, call, say
from shared.runtime import connections
from tests.integration.gateway.rig import CALLER, FLEET, OPERATOR, RESTART, bearer, events
from tests.waiting import until

JWT_CALLER = """[gateway.callers.idp]
jwt_public_key_path = "idp.key"\njwt_issuer = "https://id.example"\njwt_audience = "gateway"\nagents = ["helper"]\n"""


def status(reply):
    return reply.status_code, reply.json()["status"]


def raw_post(rig, key, *, length=2):
    connection = socket.create_connection(("127.0.0.1", int(rig.url.rpartition(":")[2])))
    head = f"POST /webhook HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {CALLER}\r\nIdempotency-Key: {key}\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n{{}}".encode())
    return connection


def test_a_first_call_runs_and_the_same_call_replays_after_a_restart(rig, model):
    key = uuid4()
    first = rig.start().post({"prompt": "hello", "a": 1}, key=key)
    again = rig.start().post(content='{ "a": 1, "prompt": "hello" }', key=str(key).upper())

    body = first.json()
    assert (status(first), body["response"], body["termination_reason"]) == ((200, "completed"), "ok", "Completed")
    assert (body["invocation_id"], body["iterations"], body["provider"]) == (str(key), 1, "anthropic")
    assert body["budget"]["available_tokens"] == 100_000 - body["total_usage"]["total_tokens"] < 100_000
    assert body.keys() >= {"agent_id", "tool_runs", "audit", "model", "latency_ms", "timestamp"}
    assert (first.headers["Idempotency-Key"], first.headers["Cache-Control"]) == (str(key), "no-store")
    assert [each.headers["Idempotency-Replayed"] for each in (first, again)] == ["false", "true"]
    assert (again.json(), len(model.requests)) == (body | {"replayed": True}, 1)


def test_what_admission_refuses_makes_no_claim_and_no_model_call(rig, model):
    rig.start()
    key, url = uuid4(), f"{rig.url}/webhook"
    twice = [*bearer(CALLER).items(), ("Idempotency-Key", str(key)), ("Idempotency-Key", str(key))]

    assert [rig.post(key=key, token=token).status_code for token in ("wrong", None)] == [401, 401]
    assert rig.post("x" * 65_536, key=key).status_code == 413
    assert rig.post(content=iter([b" " * 40_000] * 2), key=key).status_code == 413
    for bad in ("{", "", "[" * 65 + "]" * 65, "[" * 30_000, "NaN", "1e999", '"\\ud800"', b'"\xff"'):
        assert status(rig.post(content=bad, key=key)) == (400, "invalid_json"), bad
    for headers in (bearer(CALLER), twice, bearer(CALLER) | {"Idempotency-Key": key.hex}):
        assert status(rig.http.post(url, headers=headers, json={})) == (400, "invalid_invocation_id")
    assert rig.http.get(url).status_code == 405
    assert not model.requests
    assert rig.post(content="[" * 64 + "]" * 64, key=key).json()["replayed"] is False


def test_a_body_that_never_arrives_is_given_up_on(rig, model, monkeypatch):
    monkeypatch.setattr(requests, "BODY_SECONDS", 0.1)
    with raw_post(rig.start(), uuid4(), length=100) as connection:
        assert b" 408 " in connection.recv(100)


def test_headers_that_never_end_are_cut_off_by_size_and_by_time(rig, monkeypatch):
    address = ("127.0.0.1", int(rig.start().url.rpartition(":")[2]))
    opening = b"POST /webhook HTTP/1.1\r\nX-Long: "

    with socket.create_connection(address, 60) as connection:
        connection.sendall(opening.ljust(connections.HEAD_BYTES + 1, b"x"))
        assert b" 400 " in connection.recv(100)
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.5)
    with socket.create_connection(address, 60) as connection:
        assert connection.recv(100) == b""


def test_with_no_credential_configured_everyone_is_refused_but_health_answers(rig):
    for path in Path("runbooks").iterdir():
        path.unlink()
    del os.environ["KLEEFLEET_GATEWAY_TOKEN"], os.environ["KLEEFLEET_OPERATOR_TOKEN"]

    assert rig.start().post(token=None, headers={"Authorization": "Bearer"}).status_code == 401
    assert rig.http.get(f"{rig.url}/api/v1/health").json() == {"status": "ok"}


def test_a_key_is_bound_to_its_caller_uri_body_and_agent_source(rig, model):
    rig.configure(more='[gateway.callers.other]\ntoken = "other-token"\nagents = ["helper"]')
    key = uuid4()
    rig.start().post(key=key)
    replies = [
        rig.post({"prompt": "bye"}, key=key),
        rig.post(key=key, path="/webhook/helper?x=1"),
        rig.post(key=key, token="other-token"),
    ]
    assert rig.post(key=key, token="unknown").status_code == 401
    rig.configure(token="rotated")
    replies.append(rig.start().post(key=key, token="rotated"))
    rig.configure()
    rig.agent(body="// edited")
    replies.append(rig.start().post(key=key))

    assert [status(reply) for reply in replies] == [(409, "conflict")] * 5
    assert all(reply.json().keys() == {"status", "error", "invocation_id", "replayed"} for reply in replies)
    assert len(model.requests) == 1


def test_duplicates_during_a_run_are_in_progress_and_cause_one_effect(rig, model):
    rig.tool("restart", RESTART, about="timeout_seconds = 600")  # It is held until the duplicates are answered.
    rig.start().service("IMP-1", "stopped", "hold")
    model.script.append(call("restart", {"name": "IMP-1"}))
    key = uuid4()

    with ThreadPoolExecutor(200) as pool:
        # httpx may close a kept connection that another thread has just taken.
        sent = [pool.submit(rig.post, key=key, headers={"Connection": "close"}) for _ in range(200)]
        until(lambda: sum(each.done() for each in sent) == 199)
        Path("site/IMP-1.hold").unlink()

    replies = [each.result() for each in sent]
    assert sorted(map(status, replies)) == [(200, "completed")] + [(409, "in_progress")] * 199
    assert sum("audit" in reply.json() for reply in replies) == len(rig.restarts("IMP-1")) == 1


def test_runs_up_to_the_limit_go_on_side_by_side_and_one_more_gets_429_with_no_claim(rig, model):
    rig.configure("concurrency = 3\nbacklog = 1")
    rig.start().service("IMP-1", "stopped", "hold")
    model.default = lambda request: say("ok") if "tool_result" in request.text else call("restart", {"name": "IMP-1"})
    key = uuid4()

    with ThreadPoolExecutor(3) as pool:
        running = [pool.submit(rig.post) for _ in range(3)]
        until(lambda: len(rig.restarts("IMP-1")) == 3)
        refused = rig.post(key=key).status_code
        stored = [rig.post(headers={"Prefer": "respond-async"}).status_code for _ in range(2)]
        Path("site/IMP-1.hold").unlink()

    assert (refused, stored, [each.result().status_code for each in running]) == (429, [202, 429], [200] * 3)
    assert rig.post(key=key).json()["replayed"] is False


def test_hanging_up_cancels_the_run_signs_its_end_and_keeps_the_claim(rig, model):
    model.script.append(HANG)
    key = uuid4()
    with raw_post(rig.start(), key):
        until(lambda: model.requests)

    reply = until(lambda: (found := rig.post({}, key=key, path="/webhook")).status_code != 409 and found)

    assert (status(reply), len(model.requests)) == ((422, "failed"), 1)
    name, facts = events(reply.json()["audit"])[-1]
    assert (name, facts["reason"]) == ("Terminated", {"Error": {"message": "cancelled: the caller hung up"}})


def test_hanging_up_during_an_effect_leaves_the_claim_unresolved(rig, model, alerts):
    model.script.append(call("restart", {"name": "IMP-1"}))
    rig.start().service("IMP-1", "stopped", "hold")
    key = uuid4()
    with raw_post(rig, key):
        until(lambda: rig.restarts("IMP-1"))

    until(lambda: alerts)

    assert status(rig.post({}, key=key, path="/webhook")) == (409, "unresolved")


def test_without_a_provider_the_answer_is_an_error_and_the_key_is_not_spent(rig, model):
    key, provider = uuid4(), os.environ.pop("ANTHROPIC_API_KEY")
    assert status(rig.start().post(key=key)) == (503, "unavailable")

    os.environ["ANTHROPIC_API_KEY"] = provider

    assert status(rig.start().post(key=key)) == (200, "completed")


def test_jwts_need_the_right_key_issuer_audience_subject_and_time(rig, model, monkeypatch):
    now = int(time.time())

    class StoppedClock(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.fromtimestamp(now, tz)

    monkeypatch.setattr("jwt.api_jwt.datetime", StoppedClock)
    signer, key = Ed25519PrivateKey.generate(), uuid4()
    Path("idp.key").write_bytes(signer.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
    rig.configure(more=JWT_CALLER)
    rig.start()

    def post(secret=None, algorithm="EdDSA", **changes):
        claims = {"iss": "https://id.example", "aud": ["x", "gateway"], "sub": "ana", "exp": now + 600}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        return rig.post(key=key, token=jwt.encode(claims, secret or signer, algorithm))

    wrong = [{name: None} for name in ("iss", "aud", "sub", "exp")]
    wrong += [{"sub": ""}, {"sub": "é" * 257}, {"aud": "other"}, {"iss": "https://id"}, {"exp": now - 6}]
    wrong += [{"secret": Ed25519PrivateKey.generate()}, {"exp": "soon"}]
    wrong += [{"secret": signer.public_key().public_bytes_raw().hex(), "algorithm": "HS256"}]
    assert [post(**each).status_code for each in wrong] == [401] * len(wrong)
    assert post(exp=now - 4).status_code == 200
    assert post(exp=now + 900).json()["replayed"] is True
    assert post(iat=now + 60).status_code == 200
    assert status(post(sub="luis")) == (409, "conflict")

    signer = Ed25519PrivateKey.generate()
    Path("idp.key").write_bytes(signer.public_key().public_bytes_raw())
    rig.configure(more=f'{JWT_CALLER}jwt_subjects = ["ana"]')
    rig.start()
    assert (status(post()), post(sub="luis").status_code) == ((409, "conflict"), 401)


def test_the_first_matching_route_wins_and_a_caller_reaches_only_its_own_agents(rig, model):
    names = ("helper", "by_path", "by_header", "by_field")
    for name in (*names, "private"):
        rig.agent(name, "")
    routes = """agent = "helper"\nroutes = [{ path_prefix = "/api/github", agent = "by_path" },
        { header = "X-Source", equals = "slack", agent = "by_header" },
        { json_field = "source", equals = "1", agent = "by_field" },
        { json_field = "source", equals = "secret", agent = "private" }]"""
    rig.configure(routes, agents=names)
    rig.start()

    def reached(path="/webhook", **request):
        reply = rig.post(path=path, **request)
        return (
            events(reply.json()["audit"])[0][1]["execution_context"]["name"] if reply.is_success else reply.status_code
        )

    assert reached("/api/github/push", headers={"x-source": "slack"}) == "by_path"
    assert reached(headers={"x-source": "slack"}, body={"source": "1"}) == "by_header"
    assert reached(headers={"x-source": "Slack"}, body={"source": "1"}) == "by_field"
    assert reached(body={"source": 1, "agent": "private"}) == "helper"
    assert reached("/webhook/by_field") == "by_field"
    assert {reached(path) for path in ("/webhook/helpr", "/api/github2", "/webhooks", "/webhook/printer")} == {404}
    assert {reached("/webhook/private"), reached(body={"source": "secret"})} == {403}
    assert {reached(token=FLEET), reached(token=OPERATOR)} == {403}


def test_cors_is_off_until_origins_are_listed(rig, model):
    def allowed(origin, path="/webhook", headers="idempotency-key"):
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": headers}
        reply = rig.http.options(rig.url + path, headers={"Origin": origin, **asking})
        return reply.is_success and reply.headers.get("Access-Control-Allow-Origin") == origin

    rig.start()
    assert not allowed("https://example.com")
    route = 'routes = [{ header = "X-Source", equals = "a", agent = "helper" }]'
    rig.configure(f'cors_origins = ["https://example.com"]\nforward_headers = ["X-Request-ID"]\n{route}')
    exposed = rig.start().post(headers={"Origin": "https://example.com"}).headers["Access-Control-Expose-Headers"]

    assert (allowed("https://example.com"), exposed) == (True, "Idempotency-Key, Idempotency-Replayed")
    assert allowed("https://example.com", headers="x-source, x-request-id")
    assert not allowed("https://example.com", headers="x-other")
    assert not allowed("https://example.org")
    assert not allowed("https://example.com", "/api/v1/resume")


def test_response_control_shapes_success_and_unclassified_errors_and_nothing_else(rig, model, monkeypatch):
    rig.configure("default_status = 201\nagent_output_to_json = false\nerror_status = 502\necho_input_on_error = true")
    key = uuid4()

    reply = rig.start().post(key=key)

    assert (reply.status_code, reply.text, reply.headers["Idempotency-Replayed"]) == (201, "OK", "false")
    assert status(rig.post({"other": 1}, key=key)) == (409, "conflict")
    monkeypatch.setattr(loop, "offered_tools", lambda *_: 1 / 0)
    broken = rig.post({"n": 1})
    assert (broken.status_code, broken.json()["error"], broken.json()["input"]) == (502, "internal error", {"n": 1})


def test_only_listed_headers_reach_the_model_the_rules_and_the_journal(rig, model):
    rig.agent(body='policy p { deny: use("llm") if headers.x_request_id == "blocked" }')
    rig.configure('forward_headers = ["X-Request-ID"]')

    reply = rig.start().post(headers={"X-Request-ID": "r-17", "X-Other": "unlisted"})

    assert "r-17" in model.requests[0].text
    assert all(word not in json.dumps(model.requests[0].body) for word in ("unlisted", CALLER))
    assert dict(events(reply.json()["audit"]))["RequestAdmitted"]["headers"] == {"x-request-id": "r-17"}
    assert rig.post(headers={"X-Request-ID": "blocked"}).status_code == 422


@pytest.mark.parametrize("damage", ["edit", "delete"])
def test_a_result_whose_journal_was_touched_is_not_replayed_or_run_again(rig, model, damage):
    key = uuid4()
    journal = Path(rig.start().post(key=key).json()["audit"]["path"])

    journal.unlink() if damage == "delete" else journal.write_text(journal.read_text().replace("end_turn", "end_tvrn"))

    assert (status(rig.post(key=key)), len(model.requests)) == ((503, "unavailable"), 1)


def test_the_body_of_a_refused_request_cannot_hold_its_connection(rig, model, monkeypatch):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 2)
    with raw_post(rig.start(), uuid4(), length=10**9) as connection:
        connection.settimeout(60)
        reply = connection.makefile("rb")
        assert b" 413 " in reply.readline()
        connection.sendall(b"more")
        assert b"too_large" in reply.read()
