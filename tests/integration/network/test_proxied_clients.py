"""The clients that make their own connections, through a proxy that speaks plain HTTP and one that speaks TLS."""

import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import SecretStr

from gateway.tools.mcp.servers import Connection
from gateway.tools.mcp.session import SessionError, open_session
from practice.model import ScriptedModel, verdict
from practice.server import serve
from shared.errors import SetupError
from shared.settings.secrets import reveal
from tests.integration.network.company import TlsFront
from tests.integration.network.test_clients import configured, said
from tests.integration.tools.test_mcp import http_server  # noqa: F401


@pytest.fixture(params=["http", "https"])
def proxy_url(request, company, proxy):
    with TlsFront(company.server_context(mutual=False), proxy.url) as front:
        yield proxy.url if request.param == "http" else f"https://fleet:p%40ss@127.0.0.1:{front.port}"


@pytest.fixture
def vault(company):
    """Answers any path as Vault's KV engine does, and wants a client certificate."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps({"data": {"data": {"token": "s3cret"}}}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as plain:
        threading.Thread(target=plain.serve_forever, args=(0.02,), daemon=True).start()
        with TlsFront(company.server_context(mutual=True), f"http://127.0.0.1:{plain.server_port}") as front:
            os.environ.update(VAULT_ADDR=front.url, VAULT_TOKEN="vault-token")
            yield front
        plain.shutdown()


@pytest.mark.parametrize("topic", ["desk", "model"])
def test_the_desk_and_the_model_are_reached_through_a_proxy_that_speaks_tls(topic, company, proxy):
    with (
        serve() if topic == "desk" else ScriptedModel(default=verdict()) as backend,
        TlsFront(company.server_context(mutual=True), backend.url) as front,
        TlsFront(company.server_context(mutual=False), proxy.url) as proxys_front,
    ):
        where = {"model_provider": "local", "model_url": front.url}
        if topic == "desk":
            where = {"desk_url": front.url, "desk_token": backend.habits.token, "desk_per_minute": 6000}
        secure_proxy = f"https://fleet:p%40ss@127.0.0.1:{proxys_front.port}"

        assert "in network.ca_file" in said(topic, **where, network_proxy=secure_proxy)
        assert "fail" not in said(topic, network_ca_file=company.ca_file, network_cert_file=company.cert_file)

    assert proxy.tunnels == {front.port}


def test_vault_is_read_through_the_proxy_and_each_failure_says_why(company, proxy, proxy_url, vault):
    def read(**settings):
        configured(**settings)
        return reveal(SecretStr("vault://hooks/token"), "gateway.token")

    with pytest.raises(SetupError, match="CERTIFICATE_VERIFY_FAILED") as untrusted:
        read(network_proxy=proxy_url)
    with pytest.raises(SetupError, match="ALERT_CERTIFICATE_REQUIRED"):
        read(network_ca_file=company.ca_file)

    assert read(network_cert_file=company.cert_file) == "s3cret"
    assert proxy.tunnels == {vault.port}
    assert "p%40ss" not in str(untrusted.value)


def test_an_mcp_server_is_reached_through_the_proxy_with_the_client_certificate(company, proxy, proxy_url, http_server):  # noqa: F811
    async def tools(**settings):
        configured(**settings)
        server = Connection(argv=(), env={}, url=front.url, headers={"Authorization": "Bearer mcp-secret"}, secrets=())
        async with open_session(server, 60) as session:
            return await session.definitions()

    with TlsFront(company.server_context(mutual=True), http_server[0]) as front:
        with pytest.raises(SessionError, match="CERTIFICATE_VERIFY_FAILED"):
            asyncio.run(tools(network_proxy=proxy_url))
        found = asyncio.run(tools(network_ca_file=company.ca_file, network_cert_file=company.cert_file))

    assert "restart" in found
    assert proxy.tunnels == {front.port}
