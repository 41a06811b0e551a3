import socket
import ssl
import subprocess
import threading

import pytest

from shared.desk.transport import Transport
from shared.settings import DeskSettings

ANSWER = b'HTTP/1.1 200 OK\r\nContent-Length: 26\r\n\r\n{"success":true,"data":7 }'


@pytest.mark.parametrize("way", ["http", "https", "proxy"])
def test_a_write_leaves_in_one_piece_so_that_a_kill_cannot_part_its_head_from_its_body(
    way, need, tmp_path, monkeypatch
):
    scheme = "https" if way == "https" else "http"
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=desk",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run([need("openssl"), *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    pieces = []

    def desk(listener):
        plain, _ = listener.accept()
        with tls.wrap_socket(plain, server_side=True) if scheme == "https" else plain as connection:
            for _ in range(2):
                pieces.append(connection.recv(65_536))
                connection.sendall(ANSWER)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=desk, args=(listener,), daemon=True).start()
        url = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
        if way == "proxy":
            monkeypatch.setenv("http_proxy", url)
            url = "http://desk.test"
        settings = DeskSettings(url=url, token="kma_token")
        wire = Transport(settings, read_only=False, transport=None)
        answers = [wire.exchange("kma_token", "claim", {}, {"agent_id": "a"}).data for _ in range(2)]

    assert answers == [7, 7]
    assert [piece.endswith(b'"a"}') for piece in pieces] == [True, True]
