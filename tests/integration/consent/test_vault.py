"""A new password: kept, offered, shown once, erased."""

import asyncio

import pytest

from gateway.consent.views import LinkAnswer
from gateway.errors import InvalidCallError
from tests.integration.consent.bench import CASE, HOURS, MARTA, RESET

PASSWORD = "Tq7-vN4&<kR2-xW9"


def keys(bench):
    return list((bench.db.folder / "secrets").iterdir())


def test_it_is_offered_after_the_proof_and_shown_once_across_restarts(bench, smtp):
    bench.keep(PASSWORD)
    bench.start().work()
    assert smtp.mails == []

    assert [bench.offer(), bench.start().offer()] == [MARTA, MARTA]
    (mail,) = smtp.mails
    assert CASE in mail.get_content()
    assert bench.open(MARTA).secret is None
    assert PASSWORD.encode() not in bench.stored() + mail.get_content().encode()

    assert bench.start().post(MARTA).secret == PASSWORD
    again = bench.start().post(MARTA)
    assert (again.state, again.secret, keys(bench)) == ("used", None, [])
    assert PASSWORD.encode() not in bench.stored()
    assert (bench.offer(), len(smtp.mails)) == (MARTA, 1)


def test_of_two_posts_at_one_moment_only_one_shows_it(bench):
    bench.keep(PASSWORD)
    bench.offer()

    async def together():
        return await asyncio.gather(*(bench.links.post(bench.token(MARTA), LinkAnswer()) for _ in range(2)))

    assert [view.secret for view in asyncio.run(together())] == [PASSWORD, None]


def test_no_password_is_taken_that_nobody_would_receive(bench):
    with pytest.raises(InvalidCallError, match="nobody is named"):
        asyncio.run(bench.vault.keep("ana.ruiz", PASSWORD))
    assert bench.offer() is None
    assert bench.vault.cannot_reach(MARTA) is None
    assert "no manager" in bench.vault.cannot_reach(None)
    assert "no mail address" in bench.vault.cannot_reach(MARTA.model_copy(update={"address": ""}))
    assert "mail.url" in bench.start(url=None).vault.cannot_reach(MARTA)


def test_one_that_nobody_fetches_is_reminded_of_then_erased_and_alerted(bench, smtp):
    bench.keep(PASSWORD)
    bench.offer()
    for _ in range(HOURS + 2):
        bench.work(hours=1)

    view = bench.post(MARTA)
    assert (len(smtp.mails), view.state, view.secret, keys(bench)) == (3, "expired", None, [])
    assert len(bench.alerted("password_undelivered")) == 1
    assert bench.offer() is None


def test_one_whose_mail_is_refused_is_alerted_and_no_longer_counts_as_offered(bench, smtp):
    smtp.replies[MARTA.address] = "550 No such user"
    bench.keep(PASSWORD)
    bench.offer()
    assert "no mail can reach Marta Gil" in bench.alerted("password_undelivered")[0]
    assert bench.offer() is None


def test_a_newer_password_replaces_the_older_only_once_it_is_proved(bench):
    bench.keep(PASSWORD)
    bench.offer()
    bench.keep("newer", RESET.model_copy(update={"case": "2026-000241"}))
    bench.offer()
    assert bench.open(MARTA).state == "open"

    bench.offer("2026-000241")
    assert (bench.post(MARTA, number=0).state, bench.post(MARTA).secret) == ("withdrawn", "newer")


def test_a_fix_that_was_run_again_offers_its_last_password(bench):
    bench.keep("never written")
    bench.start().keep(PASSWORD)
    bench.offer()
    assert (bench.post(MARTA).secret, keys(bench)) == (PASSWORD, [])


def test_a_database_that_was_restored_without_the_key_says_so(bench):
    bench.keep(PASSWORD)
    bench.offer()
    keys(bench)[0].unlink()
    assert bench.post(MARTA).state == "expired"
    assert "key is missing" in bench.alerted("password_undelivered")[0]


def test_it_outlasts_any_outage_of_the_mail_server(bench, smtp):
    smtp.stop()
    bench.keep(PASSWORD)
    bench.offer()
    for _ in range(3):
        bench.work(hours=HOURS + 1)
    smtp.start()
    bench.start().work()
    assert bench.post(MARTA).secret == PASSWORD
