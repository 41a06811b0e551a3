"""A case that kills its worker takes every other case in that process with it."""

import pytest

from tests.simulation.fleet import RESOLVED, Killed


class CrowdedJudge:
    """As in a worker with threads, each task that is due begins while the ones before it are still being judged."""

    def __init__(self, fleet, judge, poisoned):
        self._fleet, self._judge, self._poisoned = fleet, judge, poisoned
        self._in_hand, self._dead = set(), set()

    def __call__(self, case, spent):
        self._in_hand.add(case.id)
        self._begin_what_is_due()
        if self._poisoned.id in self._in_hand:
            self._dead |= self._in_hand
        self._in_hand.remove(case.id)
        if case.id in self._dead:
            self._dead.remove(case.id)
            raise Killed
        return self._judge(case, spent)

    def _begin_what_is_due(self):
        fleet = self._fleet
        while message := next((each for each in fleet.messages if each[0] <= fleet.now), None):
            fleet.messages.remove(message)
            fleet.deliver(message[1])


@pytest.fixture
def fleet(make):
    fleet = make()
    fleet.start(worker_count=1)
    return fleet


@pytest.mark.parametrize("place", [0, 3])
def test_only_the_case_that_kills_workers_is_blamed(fleet, place):
    cases = [fleet.outage()[0] for _ in range(4)]
    poisoned, (worker,) = cases.pop(place), fleet.workers
    worker.judge.judge = CrowdedJudge(fleet, worker.judge.judge, poisoned)
    fleet.run(90)

    assert fleet.desk.effects(poisoned) == ["claim", "escalate"]
    assert "`analyse`" in poisoned.escalations[0]["reason"]
    assert [fleet.desk.effects(case) for case in cases] == [RESOLVED] * 3


def test_a_case_that_waits_its_turn_neither_gains_nor_loses_a_death(fleet):
    case, deaths = fleet.outage()[0], []

    def judge(*_):
        deaths.append(fleet.now)
        raise Killed

    (worker,) = fleet.workers
    worker.judge.judge = judge
    with worker.quarantine:
        fleet.run(60)
    assert (len(deaths), fleet.desk.effects(case)) == (2, ["claim"])

    fleet.run(60)
    assert (len(deaths), fleet.desk.effects(case)) == (4, ["claim", "escalate"])
