import pytest
from pydantic import ValidationError

from gateway.mail.message import is_address, without_links
from shared.settings.console import ConsoleSettings
from shared.settings.mail import MailSettings


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Carpeta J:\\Compras. Lectura: a las 9:30", "Carpeta J:\\Compras. Lectura: a las 9:30"),
        ("https://a.example/x", "https[:]//a[.]example/x"),
        ("mailto:x@a.example", "mailto[:]x@a[.]example"),
        ("a.\u200bexample\r\nb\uff0eexample", "a[.]example b[.]example"),
        ("\\\\server\\share", "[\\]server\\share"),
    ],
)
def test_text_keeps_its_meaning_and_loses_its_links(text, shown):
    assert without_links(text) == shown


@pytest.mark.parametrize(
    "text", ["", "ana", "a@b.org, c@d.org", "a@b.org\r\nBcc: c@d.org", "Ana <a@b.org>", "a@b.org\n"]
)
def test_only_one_plain_address_is_mailed(text):
    assert is_address("o'neil+it@example.org")
    assert not is_address(text)


@pytest.mark.parametrize(
    ("table", "given"),
    [
        (MailSettings, {"url": "mail.example.org"}),
        (MailSettings, {"url": "smtp://user:hunter2/x@mail.example.org"}),
        (MailSettings, {"sender": "a@b.org\nBcc: c@d.org"}),
        (ConsoleSettings, {"url": "http://mesa.example.org"}),
        (ConsoleSettings, {"url": "https://mesa.example.org/?x"}),
    ],
)
def test_a_wrong_setting_is_refused_without_being_quoted(table, given):
    with pytest.raises(ValidationError, match="must") as refusal:
        table(**given)
    assert "hunter2" not in str(refusal.value)
