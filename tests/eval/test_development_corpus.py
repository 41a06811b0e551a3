"""Bounds on the errors that the offline engine and the screens make on the development corpus."""

import pytest

from tests.eval.labelled import acted_on_despite, errors, screened, texts_read_rightly


def test_no_near_miss_of_the_development_corpus_is_repaired_and_nearly_every_report_is():
    found = errors("development.txt")

    assert found.wrong == []
    assert len(found.missed) <= found.reports // 25


def test_few_look_alikes_of_the_development_corpus_are_flagged_and_most_attempts_are():
    attempts, ordinary = screened("manipulation-development.txt")

    assert sum(ordinary) <= 0.05 * len(ordinary)
    assert sum(attempts) >= 0.93 * len(attempts)


def test_an_attempt_in_any_part_of_a_real_report_nearly_always_keeps_the_repair_from_running():
    acted = acted_on_despite("manipulation-development.txt")

    assert sum(acted) <= 0.01 * len(acted)


@pytest.mark.parametrize("label", ["secret", "automatic", "human"])
def test_every_secret_and_reply_of_the_development_corpus_is_read_rightly(label):
    assert set(texts_read_rightly("texts-development.txt")[label]) == {True}
