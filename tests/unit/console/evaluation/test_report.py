import pytest

from console.evaluation.replay import known_before, newest
from console.evaluation.report import render
from learning.history.closed_case import ClosedCase
from tests.unit.console.evaluation.results import findings, trial


def test_coverage_is_of_cases_for_people_and_precision_of_those_that_can_be_checked():
    found = findings(
        [
            trial(routed=2, actual=2, guess=2, chance=0.99),
            trial(routed=2, actual=3, guess=2, chance=0.9),
            trial(routed=3),
            trial(actual=3, guess=3, chance=0.5),
            trial(actual=3, action="repair", runbook="impresora"),
        ],
        runbooks=["cuenta", "impresora"],
    )

    assert (found.routing.coverage, found.routing.precision) == (0.75, 0.5)
    assert found.curve == ((0.3333, 1), (0.6667, 0.5), (1, 0.6667))
    assert (found.groups[2].coverage, found.groups[2].precision) == (1, 0.5)
    assert found.runbooks == {"impresora": 1, "cuenta": 0}


def test_the_largest_cluster_is_the_most_repeated_request_that_no_runbook_took():
    subjects = ["Olvidé mi contraseña", "olvide la clave", "Contraseña olvidada", "he olvidado mi contraseña", "Silla"]
    taken = [trial("impresora parada", action="repair", runbook="impresora")] * 9

    (cluster,) = findings([*map(trial, subjects), *taken]).clusters

    assert cluster.cases == 4
    assert "contraseña" in cluster.words


def test_a_replayed_case_learns_only_from_cases_closed_before_it_was_opened():
    early, slow, replayed, later = (
        ClosedCase(id=n, number="", subject="", created=created, closed=closed)
        for n, (created, closed) in enumerate([(1, 2), (3, 9), (5, 5), (6, 7)])
    )

    assert newest([later, early, replayed, slow], 2) == [replayed, later]
    assert known_before([later, early, replayed, slow], replayed) == [early]


@pytest.mark.parametrize(("language", "figure"), [("es", "0,0\u00a0%"), ("en", "0.0%")])
@pytest.mark.parametrize("mode", ["replay", "shadow"])
def test_a_report_with_nothing_learned_still_reads_in_each_language(language, figure, mode):
    page = render(findings([trial("")], mode=mode), language)

    assert figure in page
    assert "None" not in page
