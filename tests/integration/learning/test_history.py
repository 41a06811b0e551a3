"""Reading the practice desk through the real client, into a real Redis."""

import pytest

from learning import refresh as learning
from learning.backup import Backup
from learning.history import harvest
from learning.history.harvest import Reader
from learning.history.progress import History
from learning.refresh import is_stale, refresh, retrain, train_apart
from learning.retrieval import Retriever
from practice.desk import PracticeDesk
from practice.habits import AWKWARD
from practice.records import SERVICE
from practice.server import transport
from shared.case import Mark
from shared.desk.client import Desk
from shared.errors import FleetError, UnavailableError
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store import connection, keys
from shared.store.fleet import learned
from shared.store.fleet.desk_traits import LearnedTraits
from shared.store.fleet.learned import Summary
from tests.unit.learning.made_up import NETWORK, file_history


class Fleet:
    def __init__(self, redis_url, habits, url="http://desk.test/", **learning):
        self.desk = PracticeDesk(**{"per_minute": 600_000, **habits})
        self.settings = Settings(
            desk={"url": url, "token": self.desk.habits.token}, redis={"url": redis_url}, learning=learning
        )
        self.redis = connection.connect(self.settings)
        self.client = Desk(self.settings, self.redis, Alerts(self.settings), transport(self.desk))
        self.history = History(self.redis, self.settings.learning.max_cases)
        self.backup = Backup(self.settings, self.redis, self.history)

    def read(self):
        self.desk.ledger.clear()
        Reader(self.settings, self.redis, self.client, self.history).read()
        return {case.id: case for case in self.history.cases()}

    def learn(self):
        self.read()
        retrain(self.settings, self.redis, self.history)
        self.backup.save()

    def refresh(self, seconds=60):
        self.desk.ledger.clear()
        refresh(self.settings, self.redis, self.client, seconds=seconds)

    def routes(self):
        return Retriever(self.settings, self.redis).evidence(NETWORK).group


@pytest.fixture
def make(redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(harvest, "PAGE", 10)
    monkeypatch.setattr("shared.desk.retry.BACKOFF_SECONDS", 0.001)
    return lambda habits={}, **learning: Fleet(redis_url, habits, **learning)


@pytest.mark.parametrize("habits", [{}, AWKWARD], ids=["english", "awkward"])
def test_each_finished_case_is_read_once_and_nothing_is_written(make, habits):
    fleet = make(habits)
    filed = file_history(fleet.desk, 25)
    fleet.desk.edit(filed[3], state="resolved")
    fleet.desk.add("abierto", "aún no se cierra")

    kept = fleet.read()

    assert {n: (case.subject, case.group, case.outcome) for n, case in kept.items()} == {
        case.id: (case.subject, case.group, case.comments[0].text) for case in filed
    }
    assert (len(fleet.desk.calls("case")), fleet.desk.calls("POST")) == (25, [])


def test_only_the_newest_cases_are_worth_a_request_for_their_comments(make):
    fleet = make(AWKWARD, comments_for_newest=4)
    filed = file_history(fleet.desk, 25)

    kept = fleet.read()

    assert {n for n, case in kept.items() if case.outcome} == {case.id for case in filed[-4:]}
    assert len(fleet.desk.calls("comments")) == 4


def test_a_later_pass_reads_only_what_changed_and_stops_listing_early(make):
    fleet = make()
    filed = file_history(fleet.desk, 60)
    fleet.read()
    fleet.desk.change_group(filed[0], 6)
    new = fleet.desk.add_closed("nuevo", "texto", group=2, age=10)

    kept = fleet.read()

    assert {call.case for call in fleet.desk.calls("case")} == {filed[0].id, new.id}
    assert len(fleet.desk.calls("cases")) == 2
    assert kept[filed[0].id].group == 6


def test_an_interrupted_pass_goes_on_from_its_page_and_misses_nothing(make):
    fleet = make()
    filed = file_history(fleet.desk, 45)
    fleet.desk.inject("503", "case", filed[12])
    with pytest.raises(UnavailableError):
        fleet.read()
    already = {case.id for case in fleet.history.cases()}
    filed += [fleet.desk.add_closed("mientras tanto", "texto", group=2, age=n) for n in range(13)]
    fleet.redis.delete("kf:halts")

    kept = fleet.read()

    assert len(already) >= 30
    assert set(kept) == {case.id for case in filed}
    assert not already & {call.case for call in fleet.desk.calls("case")}


def test_the_history_keeps_the_newest_cases_and_reads_no_more(make):
    fleet = make(max_cases=20)
    filed = file_history(fleet.desk, 50)

    assert set(fleet.read()) == {case.id for case in filed[-20:]}
    assert len(fleet.desk.calls("case")) == 20

    filed.append(fleet.desk.add_closed("nuevo", "texto", group=2, age=10))
    assert set(fleet.read()) == {case.id for case in filed[-20:]}
    assert len(fleet.desk.calls("case")) == 1


def test_a_case_that_the_desk_fails_to_show_holds_up_no_other_and_is_tried_again(make):
    fleet = make()
    filed = file_history(fleet.desk, 35)
    broken = fleet.desk.inject("500", "case", filed[1], times=None)
    fleet.desk.before("case", lambda: fleet.desk.delete(filed[0]), filed[0])

    assert set(fleet.read()) == {case.id for case in filed[2:]}

    broken.stop()
    assert set(fleet.read()) == {case.id for case in filed[1:]}


def test_a_desk_that_shows_no_case_at_all_is_an_error(make):
    fleet = make()
    file_history(fleet.desk, 30)
    fleet.desk.inject("500", "case", times=None)

    with pytest.raises(FleetError, match="does not show them"):
        fleet.read()


@pytest.mark.parametrize("habits", [{}, AWKWARD], ids=["english", "awkward"])
@pytest.mark.parametrize(
    ("ending", "then", "group"),
    [
        ("escalated", lambda desk, case: desk.take_over(case), 4),
        ("escalated", lambda desk, case: desk.note(case, "Cambié el cable"), 4),
        ("escalated", lambda desk, case: None, None),
        ("escalated", lambda desk, case: desk.reply(case, "Ya no hace falta"), None),
        ("escalated", lambda desk, case: desk.edit(case, assignee=SERVICE), None),
        ("resolved", lambda desk, case: desk.take_over(case), None),
    ],
    ids=["taken", "noted", "untouched", "withdrawn", "still the fleet's", "resolved by the fleet"],
)
def test_a_case_that_the_fleet_worked_teaches_a_group_only_if_a_person_then_did(make, habits, ending, then, group):
    fleet = make(habits, comments_for_newest=0)
    LearnedTraits(fleet.redis).learn_identity(SERVICE)
    case = fleet.desk.add("factura", "no se contabiliza", group=4)
    fleet.desk.record(case, "agent", "release", f"Terminado. {Mark(ending, 1000)}")
    then(fleet.desk, case)
    fleet.desk.close(case)

    assert fleet.read()[case.id].group == group


def test_refresh_sends_nothing_until_learn_has_run(make):
    fleet = make()
    file_history(fleet.desk, 20)

    fleet.refresh()

    assert fleet.desk.ledger == []


def test_refresh_learns_from_newly_closed_cases_and_then_rests(make):
    fleet = make()
    fleet.learn()
    file_history(fleet.desk, 60)

    fleet.refresh(seconds=0)
    assert (fleet.desk.calls("case"), fleet.routes()) == ([], None)

    fleet.refresh()
    assert fleet.routes() == 2

    fleet.refresh()
    assert fleet.desk.ledger == []


def test_an_emptied_redis_is_filled_again_without_the_desk_but_not_for_another_desk(make):
    fleet = make()
    file_history(fleet.desk, 60)
    fleet.learn()
    trained = learned.digest(fleet.redis)
    fleet.redis.flushall()

    make(url="http://other.test/").refresh()
    assert fleet.routes() is None

    fleet.refresh()
    assert (fleet.routes(), len(fleet.history), fleet.desk.calls("case")) == (2, 60, [])
    assert learned.digest(fleet.redis) == trained
    assert all(path.stat().st_mode & 0o077 == 0 for path in fleet.backup.folder.iterdir())

    fleet.history.forget()
    fleet.backup.restore()
    assert len(fleet.history) == 0


def test_a_damaged_copy_of_what_was_learned_is_trained_again(make):
    fleet = make()
    file_history(fleet.desk, 60)
    fleet.learn()
    next(fleet.backup.folder.glob("*.npz")).write_bytes(b"cut")
    fleet.redis.flushall()

    fleet.refresh()

    assert fleet.routes() == 2


def test_a_training_that_dies_is_an_error_with_its_remedy():
    with pytest.raises(FleetError, match="max_cases"):
        train_apart(["not a case"], 0.95)


def test_a_refresh_that_fails_leaves_the_scheduler_running_and_waits_its_turn(make, monkeypatch):
    fleet = make()
    fleet.learn()
    file_history(fleet.desk, 5)
    monkeypatch.setattr(learning, "TRAINING_SECONDS", 0)

    fleet.refresh()

    assert fleet.redis.ttl(keys.REFRESH_LOCK) > 600
    assert Summary.model_validate_json(fleet.history.notes()["summary"]).cases == 0


@pytest.mark.parametrize(
    ("new", "hours", "target", "stale"),
    [(0, 99, 0.95, False), (5, 1, 0.95, False), (5, 25, 0.95, True), (11, 1, 0.95, True), (0, 1, 0.9, True)],
)
def test_training_waits_for_enough_new_cases_or_a_day_or_a_new_target(new, hours, target, stale):
    summary = Summary(cases=1000, labelled=1000, target=0.95).model_dump_json()
    notes = {"summary": summary, "changes": str(1000 + new), "trained_changes": "1000", "trained_at": "0"}

    assert is_stale(notes, target, 3600 * hours) is stale


def test_garbage_in_the_history_is_read_again_and_stops_no_training(make):
    fleet = make()
    file_history(fleet.desk, 60)
    fleet.learn()
    redis = fleet.redis
    fleet.backup.forget()  # Or the copy on disk would mend everything.
    damaged = redis.hkeys(keys.HISTORY_CASES)[0]
    redis.hset(keys.HISTORY_CASES, damaged, "{")
    redis.hset(keys.HISTORY_NOTES, mapping=dict.fromkeys(redis.hkeys(keys.HISTORY_NOTES), "{"))
    redis.hset(keys.HISTORY_UNREAD, "{", "{")

    for expected in (59, 60):
        redis.delete(keys.REFRESH_LOCK)
        refresh(fleet.settings, redis, fleet.client, seconds=30)
        assert len(fleet.history.cases()) == expected
    assert fleet.routes() == 2
