"""The authorities that a process trusts, and the certificate that it shows."""

import atexit
import codecs
import os
import re
import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from shared.errors import SetupError
from shared.network.settings import NetworkSettings

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")


@dataclass
class Certificates:
    authorities: str = ""
    """The company's own, as PEM."""
    cert_file: Path | None = None
    key_file: Path | None = None
    _bundle: tuple[Path, bytes] | None = None

    @classmethod
    def load(cls, settings: NetworkSettings) -> "Certificates":
        found = cls(
            read_authorities(settings.ca_file, "network.ca_file") if settings.ca_file else "",
            settings.cert_file.absolute() if settings.cert_file else None,
            settings.key_file.absolute() if settings.key_file else None,
        )
        if found.cert_file:
            found._identify(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        return found

    def context(self, only: Path | None = None) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=only or _substitute_for_the_systems())
        if self.authorities and not only:
            context.load_verify_locations(cadata=self.authorities)
        # People are often given the issuing authority's certificate, and not the root's.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        self._identify(context)
        return context

    def variables(self) -> dict[str, str]:
        """The variables that name the trusted authorities. Each replaces a library's own list, so it names them all."""
        if self.authorities:
            return dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(self._bundle_file()))
        systems = os.environ.get("REQUESTS_CA_BUNDLE") or ssl.get_default_verify_paths().cafile
        return {"REQUESTS_CA_BUNDLE": systems} if systems else {}

    def _bundle_file(self) -> Path:
        """A private file of the system's authorities and the company's. It is made again if it has gone."""
        if self._bundle and self._bundle[0].exists():
            return self._bundle[0]
        content = self._bundle[1] if self._bundle else b"\n".join([_the_systems(), self.authorities.encode()])
        with tempfile.NamedTemporaryFile(prefix="kleefleet-ca-", suffix=".pem", delete=False) as file:
            file.write(content)
        self._bundle = Path(file.name), content
        atexit.register(self._bundle[0].unlink, missing_ok=True)
        return self._bundle[0]

    def _identify(self, context: ssl.SSLContext) -> None:
        if not self.cert_file:
            return
        _read(self.cert_file, "network.cert_file")
        _read(self.key_file or self.cert_file, "network.key_file")
        try:
            context.load_cert_chain(self.cert_file, self.key_file, password=_refuse_to_ask)
        except ssl.SSLError as error:
            if error.reason == "KEY_VALUES_MISMATCH":
                raise SetupError("network.key_file: is not the key of network.cert_file") from None
            raise SetupError(
                "network.cert_file: must be a PEM certificate, with its key in the same file or in network.key_file."
                " Convert a .pfx or .p12 with `openssl pkcs12 -in FILE -nodes -out client.pem`."
            ) from None


def read_authorities(path: Path, key: str) -> str:
    """The certificates of a file as PEM, whether it is PEM, DER or PKCS #7, as Windows exports them."""
    raw = _read(path, key)
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if is_utf16 else "ascii", errors="ignore")
    found = "".join(f"{each}\n" for each in _PEM.findall(text) or _unpacked(raw))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=found)
    except (ssl.SSLError, ValueError):
        raise SetupError(f"{key}: {path} holds no whole certificate in PEM, DER or PKCS #7") from None
    return found


def _unpacked(raw: bytes) -> list[str]:
    from cryptography import x509  # Slow to import, and PEM needs none of it.
    from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

    for load in (pkcs7.load_der_pkcs7_certificates, pkcs7.load_pem_pkcs7_certificates):
        with suppress(ValueError):
            return [each.public_bytes(Encoding.PEM).decode() for each in load(raw)]
    with suppress(ValueError):
        return [x509.load_der_x509_certificate(raw).public_bytes(Encoding.PEM).decode()]
    return []


def _read(path: Path, key: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SetupError(f"{key}: {path}: {error.strerror}") from None


def _refuse_to_ask() -> NoReturn:
    raise SetupError("network.key_file: has a passphrase. Remove it with `openssl pkey -in FILE -out client.key`.")


def _substitute_for_the_systems() -> str | None:
    """Some builds of Python know of no authorities of the system's. Mozilla's then stand in."""
    if ssl.get_default_verify_paths().cafile or "SSL_CERT_DIR" in os.environ:
        return None
    import certifi

    return certifi.where()


def _the_systems() -> bytes:
    file = ssl.get_default_verify_paths().cafile or _substitute_for_the_systems()
    return Path(file).read_bytes() if file else b""
