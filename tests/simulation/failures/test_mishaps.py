"""Where offers and messages to requesters meet crashes, a lost Redis, and people who do not go by the book."""

import pytest

from shared.verdict import Briefing
from tests.simulation.fleet import OFFERED
from tests.simulation.test_attachments import attach, reading
from tests.simulation.test_offers import DoubtingJudge, answer, offered, on_offer, settle
from tests.simulation.test_requester import allowing, public

SHORT_LEASE = {"max_lease_minutes": 2}


def start_afresh(fleet):
    fleet.lose_redis()
    fleet.start()
    fleet.run(300, every=30)


@pytest.mark.parametrize(("choice", "state"), [("run", "resolved"), ("run_and_leave_open", "open")])
def test_an_answer_that_is_on_the_case_outlives_its_worker_and_redis_together(make, choice, state):
    fleet = make(SHORT_LEASE)
    case, printer = offered(fleet)
    fleet.kill_after("comment")
    answer(fleet, case, choice)
    start_afresh(fleet)

    assert (case.state, fleet.workshop.fixes) == (state, {printer: 1})
    assert "Reparado y verificado" in case.diagnoses[-1]["diagnosis"]


@pytest.mark.parametrize(("text", "internal"), [("#ejecutar porfa", True), ("#Run\n--\nMarta", True), ("#run", False)])
def test_a_note_that_almost_accepts_runs_nothing_and_is_reported_once(make, text, internal):
    fleet = make()
    case, _ = offered(fleet)
    fleet.desk.note(case, text, internal=internal)
    settle(fleet)
    settle(fleet)

    assert ([kind for kind, _ in fleet.alerts], fleet.workshop.fixes) == (["offer_not_run"], {})
    assert (fleet.desk.effects(case), on_offer(fleet)) == (OFFERED, [case.id])


def test_a_file_that_is_attached_after_the_offer_can_stop_it(make):
    fleet = reading(make)
    case, _ = offered(fleet)
    fleet.desk.note(case, "#run")
    attach(case, {"aviso.txt": "Sale humo de la impresora y huele a quemado."})
    settle(fleet)

    assert (fleet.workshop.fixes, "danger" in dict(fleet.alerts)) == ({}, True)


def test_a_case_that_comes_back_to_people_stays_in_the_group_that_they_moved_it_to(make):
    class RoutingJudge(DoubtingJudge):
        def brief(self, case, verdict, spent, *, investigate):
            return Briefing(group=3), spent

    fleet = make()
    fleet.judge_type = RoutingJudge
    fleet.start()
    case, printer = fleet.outage()
    fleet.run(6)
    assert case.group == 3

    fleet.workshop.incurable.add(printer)
    fleet.desk.change_group(case, 2)
    fleet.desk.note(case, "#run")
    settle(fleet)

    assert (len(case.escalations), case.group) == (2, 2)


@pytest.mark.parametrize(("habits", "reply"), [({}, "Muchas gracias."), ({"field_limit": 200}, "")])
def test_a_message_that_was_answered_or_cut_is_not_sent_again_when_redis_is_lost(make, habits, reply):
    fleet = allowing(make, SHORT_LEASE | habits)
    case, _ = fleet.outage()
    fleet.kill_at("changeStatus")
    fleet.run(10, until=lambda: public(case))
    if reply:
        fleet.desk.reply(case, reply)
    start_afresh(fleet)

    assert (case.state, len(public(case))) == ("resolved", 1)


@pytest.mark.parametrize("relapses", [False, True])
def test_the_requester_is_not_told_that_it_works_on_an_old_proof(make, relapses):
    fleet = allowing(make)
    case, printer = fleet.outage()
    fleet.kill_after("solution")
    fleet.run(10, until=lambda: case.solutions)
    if relapses:
        fleet.workshop.relapse(printer)
    fleet.sleep(60)
    fleet.run(40)

    assert (case.state, len(public(case))) == (("open", 0) if relapses else ("resolved", 1))


@pytest.mark.parametrize(("reply", "counts"), [("Muchas gracias.", False), ("Sigue sin imprimir.", True), ("", True)])
def test_thanks_that_reopen_a_case_do_not_count_against_its_runbook(make, reply, counts):
    fleet = allowing(make)
    case, _ = fleet.outage()
    fleet.run(8)
    fleet.desk.reopen(case, reply)
    fleet.run(10)

    assert (bool(fleet.workshop.reopened), len(case.escalations)) == (counts, 1)
