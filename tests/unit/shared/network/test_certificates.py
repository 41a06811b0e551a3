import ssl
from pathlib import Path

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from shared.errors import SetupError
from shared.network.certificates import Certificates
from shared.network.settings import NetworkSettings

AUTHORITY = trustme.CA()
PEM = AUTHORITY.cert_pem.bytes()
PARSED = x509.load_pem_x509_certificate(PEM)
CLIENT = AUTHORITY.issue_cert("fleet.example.org")
CERTIFICATE, KEY = CLIENT.cert_chain_pems[0].bytes(), CLIENT.private_key_pem.bytes()
LOCKED_KEY = serialization.load_pem_private_key(KEY, None).private_bytes(
    Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"secret")
)
SAVED = {
    "pem": PEM,
    "notepad": b"\xef\xbb\xbf" + PEM.replace(b"\n", b"\r\n").rstrip(),
    "powershell": PEM.decode().encode("utf-16"),
    "commented": "# Autoridad raíz\n".encode() + PEM,
    "der": PARSED.public_bytes(Encoding.DER),
    "p7b": pkcs7.serialize_certificates([PARSED], Encoding.DER),
    "p7b as text": pkcs7.serialize_certificates([PARSED], Encoding.PEM),
}


def loaded(folder, **files):
    for name, content in files.items():
        if content is not None:
            (folder / name).write_bytes(content)
    return Certificates.load(NetworkSettings(**{name: folder / name for name in files}))


@pytest.mark.parametrize("saved", SAVED)
def test_an_authority_is_added_to_the_systems_however_it_was_saved(tmp_path, saved):
    before = set(Certificates().context().get_ca_certs(binary_form=True))

    after = set(loaded(tmp_path, ca_file=SAVED[saved]).context().get_ca_certs(binary_form=True))

    assert before
    assert after == before | {SAVED["der"]}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"ca_file": None}, "network.ca_file: .* No such file"),
        ({"ca_file": b""}, "holds no whole certificate"),
        ({"ca_file": PEM[:200]}, "holds no whole certificate"),
        ({"ca_file": PEM[:100] + PEM[164:]}, "holds no whole certificate"),
        ({"ca_file": KEY}, "holds no whole certificate"),
        ({"cert_file": CERTIFICATE}, "with its key"),
        ({"cert_file": CERTIFICATE, "key_file": None}, "network.key_file: .* No such file"),
        ({"cert_file": CERTIFICATE, "key_file": AUTHORITY.private_key_pem.bytes()}, "is not the key"),
        ({"cert_file": CERTIFICATE, "key_file": LOCKED_KEY}, "has a passphrase"),
    ],
)
def test_a_file_that_cannot_be_used_stops_the_start_with_its_cause(tmp_path, files, said):
    with pytest.raises(SetupError, match=said):
        loaded(tmp_path, **files)


def test_the_bundle_for_libraries_has_the_systems_authorities_too_and_outlives_a_cleaner(tmp_path, monkeypatch):
    certificates = loaded(tmp_path, ca_file=PEM)
    first = certificates.variables()["SSL_CERT_FILE"]
    monkeypatch.setenv("SSL_CERT_FILE", first)
    Path(first).unlink()

    trusted = ssl.create_default_context(cafile=certificates.variables()["REQUESTS_CA_BUNDLE"])

    assert SAVED["der"] in trusted.get_ca_certs(binary_form=True)
    assert len(trusted.get_ca_certs()) > 10
