"""What is sent, and what happens when the mail server does not take it."""

import re
from urllib.parse import quote

import pytest
import trustme

from gateway.consent.terms import PlannedChange
from shared.errors import SetupError
from tests.integration.consent.bench import CASE, HOURS, MARTA, OLGA, PEDRO, SUMMARY, anyone
from tests.integration.consent.mail_server import LOGIN, link_in

USER, PASSWORD = (quote(each, safe="") for each in LOGIN)


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority


def test_each_mail_is_in_its_readers_language_with_the_number_and_one_link(bench, smtp):
    bench.ask(anyone(OLGA, PEDRO, MARTA))

    assert [mail["Content-Language"] for mail in smtp.mails] == ["es", "pt", "en"]
    for mail, day in zip(smtp.mails, ("31 de enero", "31 de janeiro", "31 January"), strict=True):
        assert CASE in mail["Subject"]
        assert all(each in mail.get_content() for each in (CASE, "Ana Ruiz", "J:\\Compras", day, "(UTC-05:00)"))
        assert re.fullmatch(r"https://mesa\.example\.org/link/\w{48}", link_in(mail))
        assert mail["Auto-Submitted"] == "auto-generated"


def test_words_from_a_case_add_no_header_line_or_link(bench, smtp):
    words = "Ana\r\nBcc: x@other.example\r\n.\r\nhttps://mesa.example.org/link/1 www.other.example =?utf-8?q?x?="
    change = PlannedChange(action="create", person=words, target=words)
    bench.ask(
        anyone(OLGA), summary=SUMMARY.model_copy(update={"changes": (change,), "requester": words, "title": words})
    )

    (mail,) = smtp.mails
    rest = mail["Subject"] + mail.get_content().replace(link_in(mail), "")
    assert (mail["Bcc"], re.findall(r"://|\w\.\w|\nBcc", rest)) == (None, [])


def test_a_server_that_is_down_loses_nothing_and_is_alerted_once(bench, smtp):
    smtp.stop()
    bench.ask(anyone(OLGA, PEDRO))
    bench.start().work(hours=50)
    assert len(bench.alerted("mail_down")) == 1

    smtp.start()
    bench.start().work()
    assert [mail["Subject"].split()[0] for mail in smtp.mails] == ["El", "O"]


def test_nothing_is_sent_about_what_ended_during_the_outage(bench, smtp):
    smtp.stop()
    bench.ask(anyone(OLGA))
    bench.as_operator(approve=False)
    smtp.start()
    bench.start().work()
    assert smtp.mails == []


def test_one_deferred_recipient_holds_up_nobody_and_is_tried_again(bench, smtp):
    smtp.replies[OLGA.address] = "450 Greylisted"
    bench.ask(anyone(OLGA, PEDRO))
    assert [mail["To"] for mail in smtp.mails] == [PEDRO.address]
    for _ in range(8):
        bench.work(hours=1)
    assert len(bench.alerted("mail_undelivered")) == 1

    smtp.replies.clear()
    bench.work(hours=1)
    assert bench.post(OLGA, "approve").result == "approved"


def test_a_permanent_refusal_reaches_an_operator_who_may_then_decide(bench, smtp):
    smtp.replies[OLGA.address] = "550 No such user"
    bench.ask(anyone(OLGA))

    assert "550 No such user" in bench.alerted("mail_undelivered")[0]
    bench.as_operator(approve=True)
    assert bench.progress.decisions[0].instead_of == ("olga.prat",)


def test_one_refused_approver_leaves_the_decision_with_the_others(bench, smtp):
    smtp.replies[OLGA.address] = "550 No such user"
    bench.ask(anyone(OLGA, PEDRO))
    assert (bench.progress.waiting_for, bench.progress.needs_operator) == ((PEDRO,), False)


def test_a_filter_that_quotes_the_link_does_not_put_it_in_an_alert(bench, smtp):
    smtp.content_reply = "554 Blocked {link}"
    bench.ask(anyone(OLGA))
    assert "554" in bench.alerted("mail_undelivered")[0]
    assert "/link/" not in repr(bench.alerts)


def test_each_recipient_has_an_hourly_share_that_a_restart_does_not_renew(bench, smtp):
    bench.start(per_hour=3)
    for number in range(5):
        bench.start().ask(anyone(OLGA), summary=SUMMARY.model_copy(update={"case": f"2026-{number}"}))
    bench.ask(anyone(PEDRO))
    assert (len(smtp.to("olga.prat")), len(smtp.to("pedro.sol"))) == (3, 1)

    bench.work(hours=1)
    assert len(smtp.to("olga.prat")) == 5


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_mail_goes_over_verified_tls_with_a_login(bench, smtp, authority, tmp_path, scheme):
    smtp.stop()
    smtp.start(authority.issue_cert("127.0.0.1"), at_once=scheme == "smtps", login=True)
    bench.start(url=f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{smtp.port}", ca_file=tmp_path / "ca.pem")
    bench.ask(anyone(OLGA))
    assert len(smtp.mails) == 1


@pytest.mark.parametrize(
    ("name", "is_trusted", "login", "why"),
    [
        ("127.0.0.1", False, f"{USER}:{PASSWORD}@", "certificate is not trusted"),
        ("other.example", True, f"{USER}:{PASSWORD}@", "certificate is not trusted"),
        ("127.0.0.1", True, f"{USER}:wrong-word@", "refuses the login"),
        ("127.0.0.1", True, "", "Authentication required"),
    ],
)
def test_a_wrong_certificate_or_login_holds_the_mail(bench, smtp, authority, tmp_path, name, is_trusted, login, why):
    smtp.stop()
    smtp.start(authority.issue_cert(name), login=True)
    bench.start(url=f"smtp://{login}127.0.0.1:{smtp.port}", ca_file=tmp_path / "ca.pem" if is_trusted else None)
    bench.ask(anyone(OLGA))

    (alert,) = bench.alerted("mail_down")
    assert why in alert
    assert "word" not in alert
    assert (smtp.mails, bench.progress.waiting_for) == ([], (OLGA,))


def test_a_server_elsewhere_that_offers_no_tls_is_given_nothing(bench, smtp, monkeypatch):
    monkeypatch.setattr("gateway.mail.smtp.is_loopback", lambda _host: False)
    bench.ask(anyone(OLGA))
    assert "does not offer STARTTLS" in bench.alerted("mail_down")[0]
    assert smtp.mails == []


def test_mail_without_its_sender_or_the_consoles_address_is_an_error(bench):
    bench.console = {}
    with pytest.raises(SetupError, match="KLEEFLEET_CONSOLE_URL"):
        bench.start()
    with pytest.raises(SetupError, match="KLEEFLEET_MAIL_SENDER"):
        bench.start(sender=None)


def test_an_approver_has_their_whole_time_from_when_the_mail_leaves(bench, smtp):
    smtp.stop()
    bench.ask(anyone(OLGA))
    bench.work(hours=HOURS - 1)
    smtp.start()
    bench.start().work()
    bench.work(hours=HOURS - 1)
    assert bench.post(OLGA, "approve", number=0).result == "approved"


def test_who_could_not_be_asked_is_mailed_once_mail_is_configured(bench, smtp):
    url = bench.mail["url"]
    bench.start(url=None).ask(anyone(OLGA))
    bench.start(url=url).work()
    assert (len(smtp.mails), bench.progress.needs_operator) == (1, False)
