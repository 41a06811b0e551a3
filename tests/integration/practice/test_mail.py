import smtplib
from email.message import EmailMessage
from urllib.parse import urlsplit

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

from practice.mail.inbox import WebInbox
from practice.mail.server import PracticeMailServer

CONSOLE = "http://127.0.0.1:8080"
MARKUP = "<script>alert(1)</script><a href='/x'>¿señal?</a>"


@pytest.fixture
def mail():
    with PracticeMailServer() as server:
        yield server


def send(mail, subject, text):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "mesa@example.org", "ana@example.org", subject
    message.set_content(text)
    with smtplib.SMTP("127.0.0.1", urlsplit(mail.url).port, "localhost") as client:
        client.send_message(message)


def page(url):
    return LexborHTMLParser(httpx.get(url, trust_env=False).text)


def test_a_letter_is_shown_as_text_and_only_the_consoles_link_can_be_clicked(mail):
    send(mail, MARKUP, f"{MARKUP}\n{CONSOLE}/link/abc-DEF_1\n")
    send(mail, "Other", "https://elsewhere.example/link/abc\n")

    with WebInbox(mail, CONSOLE) as inbox:
        listing, first, second = (page(inbox.url + path) for path in ("", "mail/1", "mail/2"))
        assert httpx.get(inbox.url + "mail/3", trust_env=False).status_code == 404

    assert [each.text() for each in listing.css(".subject")] == ["Other", MARKUP]
    assert first.css_first("pre").text().startswith(MARKUP)
    assert [each.attributes["href"] for each in first.css("pre a")] == [f"{CONSOLE}/link/abc-DEF_1"]
    assert not second.css("pre a") and not first.css("script") and not listing.css("script")
    assert {urlsplit(url).hostname for url in (inbox.url, mail.url)} == {"127.0.0.1"}


def test_a_refused_letter_is_not_kept(mail):
    mail.accepts = lambda letter: False

    with pytest.raises(smtplib.SMTPDataError, match="451"):
        send(mail, "Subject", "2026-000101")

    assert mail.about("2026-000101") == []
