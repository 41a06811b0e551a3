import io
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learning.artifact import decode, encode
from learning.history.closed_case import ClosedCase
from learning.routing import training
from learning.routing.training import NEVER, choose_threshold
from learning.train import train
from shared.errors import FleetError
from tests.unit.learning.made_up import NETWORK, TOPICS, history, text


@pytest.fixture(scope="module")
def learned():
    return decode(encode(train(history(150), 0.95)))


def route(learned, case):
    return learned.router.route(case.subject, case.description)


def test_new_cases_go_to_the_group_that_closed_their_like(learned):
    new = history(60, seed=1)

    assert [route(learned, case)[0] for case in new] == [case.group for case in new]


@pytest.mark.parametrize("said", ["", "hola", "Se rompió la silla de recepción", "打印机坏了", "🙂"])
def test_a_text_unlike_the_history_is_not_routed(learned, said):
    assert learned.router.route(said, said)[0] is None


def test_a_case_that_is_as_much_of_one_group_as_of_another_is_not_routed(learned):
    group, candidates = learned.router.route("vpn factura", "túnel nómina router balance")

    assert group is None
    assert {each for each, _ in candidates[:2]} == {2, 4}


def test_a_history_too_small_to_support_the_target_routes_nothing():
    learned = train(history(18), 0.95)

    assert learned.summary.threshold is None
    assert route(learned, NETWORK)[0] is None
    assert route(learned, NETWORK)[1][0][0] == 2


def test_a_higher_target_needs_a_longer_history():
    assert train(history(60), 0.95).summary.coverage > 0.9
    assert train(history(60), 0.995).summary.coverage == 0


def test_groups_that_the_text_does_not_explain_route_nothing():
    assert train(history(200, mislabelled=1), 0.95).summary.coverage == 0


def test_copies_of_a_text_do_not_pass_for_skill():
    copied = [
        each.model_copy(update={"id": 100 * n + each.id}) for n in range(8) for each in history(24, mislabelled=1)
    ]

    assert train(copied, 0.95).summary.coverage == 0


def test_two_groups_are_enough():
    assert route(train(history(80, groups=(2, 4)), 0.95), NETWORK)[0] == 2


def test_a_group_with_a_handful_of_cases_is_never_chosen_and_its_cases_go_to_no_other():
    rare = [ClosedCase(id=900 + n, number="", subject=f"robo de credencial {n}", group=6) for n in range(4)]

    assert train(history(90) + rare, 0.95).router.route("robo de credencial", "") == (None, ())


def test_past_its_limit_the_router_learns_from_the_newest_cases(monkeypatch):
    monkeypatch.setattr(training, "MAX_VALUES", 40_000)
    moved = [each.model_copy(update={"group": each.group + 10 * (each.id >= 200)}) for each in history(400)]

    assert route(train(moved, 0.95), NETWORK)[0] == 12


@pytest.mark.parametrize(
    "cases",
    [
        [],
        history(1),
        history(40, groups=(2,)),
        [ClosedCase(id=n, number="", subject="", group=n % 2) for n in range(20)],
        [ClosedCase(id=n, number="", subject="igual", group=n % 2) for n in range(20)],
        [ClosedCase(id=n, number="", subject=f"tipo{n % 2}", group=n % 2) for n in range(20)],
        [each.model_copy(update={"group": None}) for each in history(40)],
    ],
)
def test_a_history_with_nothing_to_learn_is_stored_and_routes_nothing(cases):
    learned = decode(encode(train(cases, 0.95)))

    assert (learned.summary.cases, learned.summary.coverage) == (len(cases), 0)


@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30).map(bool)), min_size=1, max_size=200), st.floats(0.5, 0.99)
)
def test_the_trials_over_the_threshold_meet_the_target(trials, target):
    chance, right = map(np.array, zip(*trials, strict=True))

    threshold = choose_threshold(chance, right, target)

    assert threshold == NEVER or right[chance >= threshold].mean() >= target


@settings(max_examples=60)
@given(st.text(), st.text())
def test_any_text_gets_chances_and_scores_between_zero_and_one(learned, subject, description):
    _, candidates = learned.router.route(subject, description + " vpn")

    assert all(group in TOPICS and 0 <= chance <= 1 for group, chance in candidates)
    assert all(0 <= each.score <= 1 for each in learned.index.search(subject, description))


def test_similar_cases_come_with_their_group_and_how_they_ended(learned):
    old = history(150)[7]

    best = learned.index.search(old.subject.upper(), old.description)[0]

    assert (best.number, best.group, best.outcome) == (old.number, old.group, old.outcome)
    assert best.score > 0.98


def test_a_case_is_not_its_own_precedent_and_a_strange_one_has_none(learned):
    old = history(150)[7]

    assert old.number not in [
        each.number for each in learned.index.search(old.subject, old.description, but=old.number)
    ]
    assert learned.index.search("silla rota", "la silla de recepción cojea") == ()


def test_a_long_case_is_routed_by_its_beginning(learned):
    assert learned.router.route("", text(random.Random(1), 3) * 50_000)[0] == 3


def test_stored_objects_are_refused_and_never_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    blob = io.BytesIO()
    np.savez(blob, format=1, summary=np.array([Touch()], object))

    with pytest.raises(FleetError, match="damaged"):
        decode(blob.getvalue())
    assert not (tmp_path / "ran").exists()


def test_another_format_and_a_cut_blob_are_each_named(learned):
    blob = io.BytesIO()
    np.savez(blob, format=99)

    with pytest.raises(FleetError, match="another version"):
        decode(blob.getvalue())
    with pytest.raises(FleetError, match="damaged"):
        decode(encode(learned)[:5000])
