"""What `[network]` does in this process, and the remedy for a failure of TLS or of a proxy, whichever check met it."""

import re
from datetime import UTC, datetime, timedelta

from cryptography import x509

from console.doctor.report import DoctorReport
from console.operations.format import plural
from shared import network
from shared.llm import providers
from shared.network import proxies
from shared.settings import Settings

TOPIC = "network"
EXPIRY_WARNING = timedelta(days=30)
REMEDIES = {
    r"(Hostname|IP address) mismatch": "Use the name that the server's certificate bears.",
    r"certificate (has expired|is not yet valid)": "Have the certificate renewed, or set this machine's clock.",
    r"self.signed certificate|unable to get (local )?issuer": (
        "Name the authority that signed it in network.ca_file. A proxy that inspects TLS signs with its own."
        " Where directory.ca_file or mail.ca_file is set, that server's authority must be there."
    ),
    r"ALERT_CERTIFICATE_REQUIRED": "The server wants a client certificate. Set network.cert_file and network.key_file.",
    r"ALERT_(UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_(EXPIRED|UNKNOWN|REVOKED))": (
        "The server refuses network.cert_file. Check its issuer and dates, and that the file holds its whole chain."
    ),
    r"ProxyError: 407|HTTP 407": "The proxy wants a Basic login. Set network.proxy to http://USER:PASSWORD@HOST:PORT.",
    r"ProxyError": "The proxy will not connect there. Ask its administrator, or put the host in network.no_proxy.",
}


def check(settings: Settings, report: DoctorReport) -> None:
    if authorities := network.certificates().authorities:
        found = x509.load_pem_x509_certificates(authorities.encode())
        trusted = f"{plural(len(found), 'certificate')} of {settings.network.ca_file}"
        report.add(TOPIC, "ok", f"Trusts {trusted}, beside the system's authorities.")
        _check_expiry(max(found, key=lambda each: each.not_valid_after_utc), "network.ca_file", report)
    if settings.network.cert_file:
        [own, *_] = x509.load_pem_x509_certificates(settings.network.cert_file.read_bytes())
        report.add(TOPIC, "ok", f"Shows the certificate {own.subject.rfc4514_string()} to a server that asks.")
        _check_expiry(own, "network.cert_file", report)
    _check_proxies(settings, report)


def add_remedies(report: DoctorReport) -> None:
    """A check knows its own setting, and not that the cause lies on the way there."""
    for at, result in enumerate(report.checks):
        remedy = next((remedy for cause, remedy in REMEDIES.items() if re.search(cause, result.found)), None)
        if remedy and result.grade != "ok":
            report.checks[at] = result.model_copy(update={"remedy": remedy})


def _check_expiry(certificate: x509.Certificate, key: str, report: DoctorReport) -> None:
    end, now = certificate.not_valid_after_utc, datetime.now(UTC)
    remedy = "Renew it, and restart every process."
    if end < now:
        report.add(TOPIC, "fail", f"{key} expired on {end:%Y-%m-%d}.", remedy)
    elif end < now + EXPIRY_WARNING:
        report.add(TOPIC, "warn", f"{key} expires on {end:%Y-%m-%d}.", remedy)


def _check_proxies(settings: Settings, report: DoctorReport) -> None:
    model = providers.endpoint(settings.model)
    urls = {"The desk": settings.desk.url, "The model": model and model.url, "Sign-on": settings.oidc.issuer}
    for name, url in urls.items():
        if url and (proxy := network.proxy_for(url)):
            report.add(TOPIC, "note", f"{name} is reached through the proxy at {proxies.shown(proxy)}.")
