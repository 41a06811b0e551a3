"""Who is asked, what their links can do, and what is recorded."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from gateway.consent.views import LinkAnswer
from gateway.errors import RequestRefusedError, StorageDownError
from gateway.policy.approvals import case_holder
from gateway.storage.verification import verify
from tests.integration.consent.bench import CASE, FOLDER, HOURS, LICENCE, MARTA, OLGA, PEDRO, SUMMARY, anyone

TWO_THINGS = SUMMARY.model_copy(update={"changes": (FOLDER, LICENCE)})


def test_each_approver_gets_one_link_and_the_first_decision_kills_the_others(bench, smtp):
    bench.ask(anyone(OLGA, PEDRO))
    bench.ask(anyone(OLGA, PEDRO))

    assert [mail["To"] for mail in smtp.mails] == [OLGA.address, PEDRO.address]
    assert [bench.open(OLGA).state, bench.open(OLGA).state, bench.status] == ["open", "open", "pending"]
    assert bench.post(OLGA, "approve").is_final
    assert [bench.post(each, "deny").state for each in (OLGA, PEDRO)] == ["used", "settled"]
    assert (bench.status, bench.progress.granted) == ("approved", (0,))
    assert bench.open(OLGA).summary is None


def test_of_two_answers_at_one_moment_only_one_counts(bench):
    bench.ask(anyone(OLGA, PEDRO))

    async def together():
        answers = [(OLGA, "deny"), (PEDRO, "approve"), (OLGA, "approve")]
        return await asyncio.gather(
            *(bench.links.post(bench.token(who), LinkAnswer(decision=it)) for who, it in answers)
        )

    assert [view.result for view in asyncio.run(together())] == ["denied", None, None]
    assert (bench.status, len(bench.progress.decisions)) == ("denied", 1)


def test_a_decision_is_in_a_signed_journal_with_its_person_and_without_the_link(bench):
    bench.ask(anyone(OLGA))
    bench.post(OLGA, "deny", f"No es de\r\nCompras \x1b\u202e/link/{bench.token(OLGA)}")

    (decision,) = bench.progress.decisions
    checked = verify(Path(decision.journal), bench.journals.public_key)
    recorded = checked.entries[1]["event"]["ApprovalDecided"]
    assert checked.status == "complete"
    assert (recorded["by"]["account"], recorded["approved"], recorded["id"]) == ("olga.prat", False, bench.id)
    assert recorded["reason"] == decision.reason == "No es de Compras /link/…"
    assert bench.token(OLGA).encode() not in bench.stored() + repr(bench.alerts).encode()


def test_a_decision_that_cannot_be_journalled_is_not_made(bench):
    bench.ask(anyone(OLGA))
    bench.journals.folder.chmod(0o777)
    with pytest.raises(StorageDownError):
        bench.post(OLGA, "approve")
    assert (bench.status, bench.open(OLGA).state) == ("pending", "open")


def test_the_next_stage_is_asked_only_after_the_first_and_has_its_own_time(bench, smtp):
    bench.start(reminders=0).ask(anyone(OLGA), anyone(MARTA))
    bench.work(hours=HOURS - 1)
    assert not smtp.to("marta.gil")

    assert not bench.post(OLGA, "approve").is_final
    bench.start().work(hours=HOURS - 1)

    assert bench.open(MARTA).approved_by == (OLGA.label,)
    assert bench.post(MARTA, "approve").is_final
    assert [each.by for each in bench.progress.decisions] == [OLGA, MARTA]


def test_each_owner_sees_and_decides_only_their_part_of_a_list(bench):
    bench.ask((anyone(OLGA, covers=(0,)), anyone(PEDRO, covers=(1,))), anyone(MARTA), summary=TWO_THINGS)

    assert bench.open(PEDRO).summary.changes == (LICENCE,)
    bench.post(OLGA, "deny")
    assert bench.status == "pending"
    bench.post(PEDRO, "approve")
    assert bench.post(MARTA, "approve").summary.changes == (LICENCE,)
    assert (bench.status, bench.progress.granted, bench.progress.denied) == ("approved", (1,), (0,))


def test_the_owner_of_two_things_gets_one_mail(bench, smtp):
    bench.ask((anyone(OLGA, covers=(0,)), anyone(OLGA, covers=(1,))), summary=TWO_THINGS)
    bench.post(OLGA, "approve")
    assert (len(smtp.mails), bench.progress.granted) == (1, (0, 1))


@pytest.mark.parametrize(
    "change",
    [
        lambda bench: bench.ask(anyone(OLGA), plan="another"),
        lambda bench: bench.ask(anyone(PEDRO)),
        lambda bench: bench.ask(anyone(OLGA.model_copy(update={"address": "new@example.org"}))),
        lambda bench: bench.approvals.withdraw(case_holder(CASE)),
    ],
    ids=["plan", "owner", "address", "withdrawn"],
)
def test_a_link_dies_with_what_it_was_for(bench, change):
    bench.ask(anyone(OLGA))
    change(bench)
    view = bench.post(OLGA, "approve", number=0)
    assert (view.state, view.result, bench.progress.decisions) == ("withdrawn", None, ())
    assert not bench.alerted("approval_expired")


def test_reminders_are_bounded_and_leave_the_first_link_working(bench, smtp):
    bench.ask(anyone(OLGA))
    for _ in range(HOURS - 1):
        bench.work(hours=1)

    assert [mail["Subject"].startswith("Recordatorio") for mail in smtp.mails] == [False, True, True]
    assert bench.post(OLGA, "approve", number=0).result == "approved"
    assert bench.open(OLGA, 2).state == "used"


def test_an_expired_link_decides_nothing_and_is_alerted_once(bench):
    bench.ask(anyone(OLGA))
    bench.clock.skipped = HOURS * 3600 + 1

    assert bench.post(OLGA, "approve").state == "expired"
    bench.start().work()
    (alert,) = bench.alerted("approval_expired")
    assert (bench.status, OLGA.label in alert) == ("expired", True)


def test_an_approval_for_a_later_day_lasts_until_that_day(bench):
    bench.ask(
        anyone(OLGA), summary=SUMMARY.model_copy(update={"starts": datetime.now(UTC).date() + timedelta(days=20)})
    )
    bench.post(OLGA, "approve")
    bench.work(hours=21 * 24)
    assert bench.status == "approved"
    bench.work(hours=5 * 24)
    assert bench.status == "expired"


def test_an_operator_cannot_approve_for_a_named_person_but_can_deny(bench):
    bench.ask(anyone(OLGA))
    with pytest.raises(RequestRefusedError, match=r"waits for Olga Prat"):
        bench.as_operator(approve=True)

    bench.as_operator(approve=False)
    assert (bench.status, bench.post(OLGA, "approve").state) == ("denied", "settled")


def test_an_operator_can_deny_what_is_approved_and_not_yet_done(bench):
    bench.ask(anyone(OLGA))
    bench.post(OLGA, "approve")
    bench.as_operator(approve=False)
    assert (bench.status, bench.progress.granted) == ("denied", ())


@pytest.mark.parametrize(
    ("panel", "mail", "why"),
    [
        (anyone(), {}, "names nobody"),
        (anyone(OLGA.model_copy(update={"address": "a@example.org, b@example.org"})), {}, "no mail can reach Olga"),
        (anyone(OLGA), {"url": None}, "mail.url is not set"),
    ],
)
def test_with_nobody_to_ask_an_operator_is_told_once_and_decides(bench, smtp, panel, mail, why):
    bench.start(**mail).ask(panel)
    bench.ask(panel)
    (alert,) = bench.alerted("approval_needed")
    assert why in alert
    assert bench.progress.needs_operator

    bench.as_operator(approve=True)
    assert (bench.status, bench.progress.decisions[0].by, smtp.mails) == ("approved", None, [])


def test_an_operator_stands_in_only_for_the_part_that_has_nobody(bench):
    bench.ask((anyone(covers=(0,)), anyone(PEDRO, covers=(1,))), summary=TWO_THINGS)
    bench.as_operator(approve=True)
    assert (bench.status, bench.progress.waiting_for) == ("pending", (PEDRO,))


def test_old_records_are_pruned_with_their_links(bench):
    bench.ask(anyone(OLGA))
    bench.post(OLGA, "approve")
    bench.db.run("DELETE FROM approvals")
    bench.start().work()

    assert [bench.db.one(f"SELECT 1 FROM {table}") for table in ("consents", "invitations", "links")] == [None] * 3
