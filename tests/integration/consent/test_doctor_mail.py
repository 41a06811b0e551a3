"""`doctor` tries the mail server and the links' address, and sends nothing."""

import threading
from pathlib import Path
from urllib.parse import quote

import pytest
import trustme
import uvicorn

from console.doctor import mail
from console.doctor.report import DoctorReport
from console.web.links.app import LinkPages
from gateway.project import load_project
from shared.runtime.listener import open_listener
from shared.settings import load_settings
from tests.integration.consent.mail_server import LOGIN
from tests.integration.gateway.rig import Rig
from tests.waiting import until

PASSWORD = LOGIN[1].decode()


@pytest.fixture(autouse=True)
def pages(tmp_path, monkeypatch, smtp):
    """A mail server that wants TLS and a login, the approvers' pages, and the right settings for both."""
    monkeypatch.chdir(tmp_path)
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    smtp.stop()
    smtp.start(authority.issue_cert("127.0.0.1"), login=True)
    listener, url = open_listener("127.0.0.1:0", "the approvers' pages")
    monkeypatch.setenv("KLEEFLEET_MAIL_URL", f"smtp://{quote(LOGIN[0])}@127.0.0.1:{smtp.port}")
    monkeypatch.setenv("KLEEFLEET_MAIL_PASSWORD", PASSWORD)
    monkeypatch.setenv("KLEEFLEET_MAIL_CA_FILE", str(Path("ca.pem").resolve()))
    monkeypatch.setenv("KLEEFLEET_MAIL_SENDER", "mesa@example.org")
    monkeypatch.setenv("KLEEFLEET_CONSOLE_URL", url)
    server = uvicorn.Server(uvicorn.Config(LinkPages(load_settings(), print), lifespan="off", log_config=None))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    until(lambda: server.started)
    yield url
    server.should_exit = True
    thread.join()


def findings(*, gateway_is_here=True):
    settings, report = load_settings(), DoctorReport()
    mail.check(settings, load_project(settings), report, gateway_is_here=gateway_is_here)
    return [(check.grade, check.found) for check in report.checks]


def test_good_settings_pass_and_nothing_is_sent(smtp):
    (server, links) = findings()

    assert server[0] == links[0] == "ok" and "over TLS, and accepts the login" in server[1]
    assert smtp.mails == []


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("MAIL_PASSWORD", "not-the-password", "refuses the login"),
        ("MAIL_CA_FILE", None, "certificate is not trusted"),
        ("MAIL_SENDER", None, "no address to come from"),
        ("CONSOLE_URL", None, "no address to start with"),
    ],
)
def test_a_wrong_setting_fails_with_its_cause(monkeypatch, name, value, why):
    monkeypatch.delenv(f"KLEEFLEET_{name}")
    if value:
        monkeypatch.setenv(f"KLEEFLEET_{name}", value)

    (failure,) = (found for grade, found in findings() if grade == "fail")

    assert why in failure and PASSWORD not in failure and "not-the-password" not in failure


def test_a_project_with_no_approvers_and_no_mail_hears_nothing_of_it(monkeypatch):
    monkeypatch.delenv("KLEEFLEET_MAIL_URL")

    assert findings() == []


def test_a_gateway_elsewhere_makes_the_checks_with_its_own_settings(monkeypatch, smtp):
    rig = Rig().start()
    try:
        monkeypatch.delenv("KLEEFLEET_MAIL_PASSWORD")
        assert [grade for grade, _ in findings(gateway_is_here=False)] == ["ok", "ok"]
        smtp.stop()
        assert [grade for grade, _ in findings(gateway_is_here=False)] == ["fail", "ok"]

        monkeypatch.setenv("KLEEFLEET_MAIL_PASSWORD", PASSWORD)
        monkeypatch.setenv("KLEEFLEET_CONSOLE_URL", rig.url)
        grade, found = findings()[1]
        assert grade == "warn" and "not with the approvers' pages" in found
    finally:
        rig.stop()
    assert "cannot be opened from here" in findings()[1][1]
