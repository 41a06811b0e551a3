"""The store and the broker against a real Redis over TLS."""

import subprocess
import time

import pytest
from kombu.exceptions import OperationalError
from redis import RedisError

from shared.errors import SetupError
from shared.runtime.listener import free_port, listening
from shared.settings import Settings
from shared.store import broker
from shared.store import connection as redis_link


@pytest.fixture(scope="module")
def server(need, tmp_path_factory):
    """Its port, and its self-signed certificate for `localhost`."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([need("openssl"), *request.split(), *names], cwd=folder, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file cert.pem --tls-key-file key.pem"
    argv = [need("redis-server"), *options.split(), "--tls-auth-clients", "no", "--requirepass", "p@ss", "--save", ""]
    with subprocess.Popen(argv, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not listening(port):
            time.sleep(0.05)
        yield port, folder / "cert.pem"
        process.terminate()


def settings(server, host, query):
    port, certificate = server
    return Settings(redis={"url": f"rediss://:p%40ss@{host}:{port}{query.format(ca=certificate)}"})


def publish(settings):
    app = broker.make_app(settings)
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        app.send_task("claim", connection=connection)


@pytest.mark.parametrize(
    ("host", "query"),
    [("localhost", "/0"), ("localhost", "/0?ssl_min_version=771"), ("127.0.0.1", "?ssl_ca_certs={ca}")],
)
def test_neither_talks_to_a_server_with_an_unknown_certificate_or_another_name(server, host, query):
    with pytest.raises(RedisError, match="CERTIFICATE_VERIFY_FAILED"):
        redis_link.connect(settings(server, host, query)).ping()
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        publish(settings(server, host, query))


@pytest.mark.parametrize(
    "query",
    [
        "/1?ssl_ca_certs={ca}",
        "/2?ssl_ca_certs={ca}&ssl_cert_reqs=CERT_REQUIRED",
        "?db=3&ssl_ca_certs={ca}&ssl_cert_reqs=required",
        "/4?ssl_cert_reqs=CERT_NONE",
    ],
)
def test_both_reach_the_same_database_whatever_celerys_variables_say(server, query, monkeypatch):
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"):
        monkeypatch.setenv(name, "memory://")
    chosen = settings(server, "localhost", query)
    publish(chosen)

    assert redis_link.connect(chosen).llen(broker.STAGES) == 1


def test_a_misspelt_check_is_named(server):
    with pytest.raises(SetupError, match="ssl_cert_reqs must be one of"):
        redis_link.connect(settings(server, "localhost", "?ssl_cert_reqs=yes"))
