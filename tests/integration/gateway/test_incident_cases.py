"""What becomes of the cases of an outage or a hold: the real stages and the practice desk, with a real gateway."""

import time

import pytest

from judgement.judge import Judge
from practice.records import Remark
from shared.gateway.operator_client import OperatorGateway
from shared.project.runbook import load_runbooks
from shared.verdict import Offer, Question, Referral, Repair
from tests.integration.gateway.test_incidents import ROUTES, alert, deliver, hold, states
from tests.simulation.fleet import ESCALATED, RESOLVED, WAITING, LiveFleet
from tests.waiting import until

OFFERED = ["claim", "comment", "escalate"]


class ToldJudge(Judge):
    """A case's subject is its runbook and target, and its description says how sure the verdict is."""

    def judge(self, case, spent):
        runbook, service = case.subject.split()
        fix = {"runbook": runbook, "params": {"service": service}, "confidence": 0.5}
        if case.description == "sure":
            return Repair(**fix), spent
        if case.description == "unknown":
            return Referral(reason="no_runbook"), spent
        if case.description == "vague":
            return Question(runbook=runbook, text="Which one?"), spent
        if case.description == "faint":
            return Offer(**fix, is_only_faint=True), spent
        return Offer(**fix, doubt="asks_more", unexplained=case.description), spent


class ServedFleet(LiveFleet):
    def __init__(self):
        super().__init__({}, {"language": "en", "poll_seconds": 0.2})
        self.workshop, self.runbooks, self.judge_type = OperatorGateway(self.settings), load_runbooks(), ToldJudge
        self.start()

    def file(self, description="sure", subject="printer IMP-1", **facts):
        case = self.desk.add(subject, description, **facts)
        self.until(lambda: self.desk.effects(case))
        return case


@pytest.fixture
def fleet(rig):
    rig.write("kleefleet.toml", ROUTES)
    rig.service("IMP-1")
    rig.start()
    return ServedFleet()


def test_one_repair_reaches_every_case_of_its_outage(rig, fleet):
    desk = fleet.desk
    faint, more, noted = fleet.file("faint"), fleet.file("and I need toner"), fleet.file("faint")
    desk.note(noted, "I am on my way.")
    more.group, unsigned = 3, fleet.file("faint")
    unsigned.comments.append(Remark(time.time(), "requester", "raul@example.org", "I will see to it.", internal=False))

    sure = fleet.file()
    fleet.until(lambda: faint.state == "resolved" and len(more.escalations) == 2)
    late = fleet.file()

    assert (len(rig.restarts("IMP-1")), desk.effects(sure)) == (1, RESOLVED)
    assert (desk.effects(faint), desk.effects(noted), desk.effects(unsigned)) == (OFFERED + RESOLVED, OFFERED, OFFERED)
    assert (desk.effects(more), more.group, desk.effects(late)) == (OFFERED + ESCALATED, 3, ESCALATED)
    for case in (sure, faint, more, late):
        assert all(each in case.diagnoses[-1]["diagnosis"] for each in ("INC-1", "restart(IMP-1)"))
    assert all(
        case.diagnoses[-1]["diagnosis"].startswith("Check with the requester that it works") for case in (more, late)
    )
    assert "and I need toner" in more.diagnoses[-1]["diagnosis"]


def test_one_approval_resolves_all_the_cases_that_waited_for_it(rig, fleet):
    first, second = (fleet.file(subject="database IMP-1") for _ in range(2))

    rig.client.approve(rig.client.approvals(first.number)[0].id)
    fleet.until(lambda: first.state == second.state == "resolved")

    assert len(rig.restarts("IMP-1")) == 1
    assert [each.status for each in rig.client.approvals()].count("pending") == 0


def test_a_case_joins_the_incident_of_a_monitors_alert(rig, fleet):
    case = fleet.file("faint")

    deliver(rig, alert(printer="IMP-1"))
    fleet.until(lambda: case.state == "resolved")

    assert (states(rig), len(rig.restarts("IMP-1"))) == ({"IMP-1": "repaired"}, 1)
    assert "the monitor's alert PrinterDown" in case.diagnoses[-1]["diagnosis"]


def test_a_case_that_names_an_incidents_target_or_lacks_only_that_is_told_of_it(rig, fleet):
    deliver(rig, alert(printer="IMP-1"))
    until(lambda: states(rig) == {"IMP-1": "repaired"})

    named, vague, other = (
        fleet.file("unknown"),
        fleet.file("vague", "printer ?"),
        fleet.file("unknown", "printer IMP-2"),
    )

    assert ["INC-1" in fleet.written(case) for case in (named, vague, other)] == [True, True, False]
    assert (fleet.desk.effects(named), fleet.desk.effects(vague)) == (ESCALATED, WAITING)


def test_a_held_case_waits_unless_it_cannot_and_goes_on_when_the_hold_is_lifted(rig, fleet):
    desk, held = fleet.desk, hold(rig, target="IMP-1")
    waits, urgent, due = fleet.file(), fleet.file(priority=4), fleet.file(sla_due=time.time() + 600)
    assert (desk.effects(waits), desk.effects(urgent), desk.effects(due)) == (WAITING, ESCALATED, ESCALATED)
    assert all("Firmware update" in fleet.written(case) for case in (waits, urgent, due))

    desk.reply(waits, "Thank you")
    fleet.until(lambda: desk.effects(waits).count("release") == 2)
    assert (len(waits.notes), waits.state, rig.restarts("IMP-1")) == (1, "waiting", [])

    rig.client.lift(held.id)
    fleet.until(lambda: waits.state == urgent.state == due.state == "resolved")
    assert len(rig.restarts("IMP-1")) == 1
