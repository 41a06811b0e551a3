"""Each client under `[network]`, and what the doctor says when the way is barred."""

import asyncio
import json
import os
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from console.doctor.checks import run_checks
from gateway.directory.checks import check_directory
from gateway.directory.connector import Directory
from gateway.mail.smtp import Conversation, MailServer, MailServerDownError
from gateway.tools.call import ToolCall
from gateway.tools.http import HttpExecutor, HttpManifest
from practice.model import ScriptedModel, verdict
from practice.server import serve
from shared.errors import UnavailableError
from shared.gateway.id_tokens import discover
from shared.runtime.alerts import Alerts
from shared.runtime.listener import free_port
from shared.settings import load_settings, variable
from tests.integration.consent import mail_server
from tests.integration.network.company import TlsFront
from tests.integration.network.redis_servers import LEAST_ACL, server
from tests.waiting import until


def configured(**settings):
    os.environ.update({variable(key): str(value) for key, value in settings.items()})
    return load_settings()


def said(topic, **settings):
    os.environ.update({variable(key): str(value) for key, value in settings.items()})
    checks = run_checks(call_model=True).checks
    return "\n".join(f"{each.grade}: {each.found} {each.remedy}" for each in checks if each.topic == topic)


@pytest.fixture
def service(company):
    """A web service behind the company's certificate. It keeps what is posted, and describes itself as a provider."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            named = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(dict.fromkeys(named, front.url)).encode())

        def do_POST(self):
            front.posted.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as plain:
        threading.Thread(target=plain.serve_forever, args=(0.02,), daemon=True).start()
        with TlsFront(company.server_context(mutual=False), f"http://127.0.0.1:{plain.server_port}") as front:
            front.posted = []
            yield front
        plain.shutdown()


@pytest.mark.parametrize("topic", ["desk", "model"])
def test_the_doctor_names_each_missing_setting_in_turn(topic, company, proxy):
    with (
        serve() if topic == "desk" else ScriptedModel(default=verdict()) as backend,
        TlsFront(company.server_context(mutual=True), backend.url) as front,
    ):
        where = {"model_provider": "local", "model_url": front.url}
        if topic == "desk":
            where = {"desk_url": front.url, "desk_token": backend.habits.token, "desk_per_minute": 6000}

        assert "wants a Basic login" in said(topic, **where, network_proxy=f"127.0.0.1:{proxy.port}")
        assert "in network.ca_file" in said(topic, network_proxy=proxy.url)
        assert "Set network.cert_file" in said(topic, network_ca_file=company.ca_file)
        assert "fail" not in said(topic, network_cert_file=company.cert_file)
        about_the_network = said("network")

    assert f"through the proxy at 127.0.0.1:{proxy.port}." in about_the_network
    assert "CN=fleet" in about_the_network
    assert "p%40ss" not in about_the_network


def test_a_certificate_for_another_name_is_refused_though_its_authority_is_trusted(company):
    context = company.server_context(mutual=False, certificate=company.authority.issue_cert("other.example.org"))
    with serve() as desk, TlsFront(context, desk.url) as front:
        found = said("desk", desk_url=front.url, desk_token=desk.habits.token, network_ca_file=company.ca_file)

    assert "Use the name that the server's certificate bears" in found
    assert desk.ledger == []


@pytest.mark.parametrize(("days", "grade"), [(-1, "fail"), (10, "warn")])
def test_the_doctor_tells_of_a_client_certificate_near_its_end(company, tmp_path, days, grade):
    ending = company.authority.issue_cert("fleet.example.org", not_after=datetime.now(UTC) + timedelta(days=days))
    ending.private_key_and_cert_chain_pem.write_to_path(tmp_path / "client.pem")

    assert f"{grade}: network.cert_file expire" in said("network", network_cert_file="client.pem")


def test_an_alert_goes_through_the_proxy_to_a_server_of_the_companys(company, proxy, service):
    urls = f"jsons://127.0.0.1:{service.port}/"
    Alerts(configured(alert_urls=urls, network_ca_file=company.ca_file, network_proxy=proxy.url)).send("test", "Hello")

    until(lambda: service.posted)
    assert "Hello" in service.posted[0]
    assert proxy.tunnels == {service.port}


def test_the_sign_on_provider_is_trusted_only_with_the_companys_authority(company, proxy, service):
    sign_on = configured(oidc_issuer=service.url, oidc_client_id="fleet", oidc_admins="it").oidc
    with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
        discover(sign_on)

    configured(network_ca_file=company.ca_file, network_proxy=proxy.url)

    assert discover(sign_on).issuer == service.url
    assert proxy.tunnels == {service.port}


def test_an_http_tool_takes_the_settings_proxy_and_never_the_environments(company, proxy, service):
    about = {"name": "site", "description": "Reads the site."}
    manifest = HttpManifest.model_validate({"tool": about, "http": {"url": service.url}})
    call = ToolCall(manifest, {}, changes=False, scan_id="1", action=manifest.action({}))

    def run(**settings):
        configured(**settings)
        return asyncio.run(HttpExecutor(None).run(call, 30, sandbox=False))

    os.environ["HTTPS_PROXY"] = proxy.url

    assert not run().ran
    assert (run(network_ca_file=company.ca_file).code, proxy.tunnels) == (200, set())
    assert (run(network_proxy=proxy.url).code, proxy.tunnels) == (200, {service.port})


def test_mail_trusts_the_companys_authority_unless_it_has_a_file_of_its_own(company, tmp_path):
    def greets(**settings):
        conversation = Conversation(MailServer.of(configured(**settings).mail))
        try:
            return conversation.greet()
        finally:
            conversation.close()

    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    smtp = mail_server.MailServer().start(company.server, at_once=True)
    try:
        with pytest.raises(MailServerDownError, match="not trusted"):
            greets(mail_url=f"smtps://127.0.0.1:{smtp.port}")
        assert greets(network_ca_file=company.ca_file)
        with pytest.raises(MailServerDownError, match="not trusted"):
            greets(mail_ca_file="other.pem")
    finally:
        smtp.stop()


def test_the_directory_is_reached_over_ipv6_with_the_client_certificate(company, slapd):
    def findings():
        with closing(Directory(slapd.settings(url=f"ldaps://[::1]:{front.port}", ca_file=None), ())) as directory:
            return [(each.grade, each.found) for each in check_directory(directory)]

    with TlsFront(company.server_context(mutual=True), slapd.url, host="::1", onward=slapd.ca_file) as front:
        configured(network_ca_file=company.ca_file)
        assert findings()[0][0] == "fail"
        configured(network_cert_file=company.cert_file)
        assert [each for each in findings() if each[0] == "fail"] == []


@pytest.mark.parametrize(
    ("rules", "is_enough"), [("~* +@all resetchannels", False), ("~kf:* &* +@all", False), (LEAST_ACL, True)]
)
def test_the_doctor_fails_an_acl_that_would_stop_celery(need, tmp_path, rules, is_enough):
    with server(need("redis-server"), tmp_path, f"user fleet on >secret {rules}") as redis:
        found = said("redis", redis_url=f"redis://fleet:secret@127.0.0.1:{redis.port}/0")

    assert ("fail: Its ACL stops Celery" not in found) == is_enough
    assert "ok: Redis" in found


def test_the_doctor_says_why_no_sentinel_names_a_primary_and_shows_no_password(need, tmp_path):
    watching = (f"sentinel monitor fleet 127.0.0.1 {free_port()} 1", "requirepass right-secret")
    with server(need("redis-server"), tmp_path, *watching, is_sentinel=True) as sentinel:
        settings = {"redis_url": "redis://:url-secret@other/0", "redis_sentinels": f"127.0.0.1:{sentinel.port}"}
        refused = said("redis", **settings, redis_sentinel_password="wrong-secret")
        unknown = said("redis", redis_sentinel_password="right-secret")

    assert f": 127.0.0.1:{sentinel.port} - " in refused
    assert "invalid username-password pair" in refused
    assert "No master found for 'other'" in unknown
    assert "-secret" not in refused + unknown
