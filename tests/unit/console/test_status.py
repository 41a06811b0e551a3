from typing import get_args

import pytest

from console.operations.health import GatewayReport, Health
from console.words import ENGLISH
from shared.gateway.schemas import RepairOutcome

HEALTHY = {
    "has_scheduler": True,
    "workers": {"w": 1},
    "shortfalls": [],
    "gateway": GatewayReport("up"),
    "silent_for": 0,
}


def warnings(**facts):
    return tuple(f"{each.text} {each.cause}" for each in Health(**facts).warnings())


@pytest.mark.parametrize("health", ["none", "up", "paused"])
def test_a_fleet_with_all_its_parts_has_no_warning(health):
    assert warnings(**HEALTHY | {"gateway": GatewayReport(health)}) == ()


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"has_scheduler": False}, "No scheduler is running"),
        ({"workers": {}}, "No worker is running"),
        ({"shortfalls": ["It lacks cases:comment."]}, "It lacks cases:comment."),
        ({"gateway": GatewayReport("down", trouble="no answer")}, "wait for the gateway, and the others go on"),
        ({"gateway": GatewayReport("up", distrusted=("cola",))}, "kleefleet trust cola"),
        ({"polls_missing_for": 600}, "not been polled for 10 min"),
        ({"silent_for": 29.6}, "silent for 30 s more"),
    ],
)
def test_each_trouble_gives_one_warning(trouble, words):
    (warning,) = warnings(**HEALTHY | trouble)

    assert words in warning
    assert Health(**HEALTHY | trouble).headline != "working"


def test_every_outcome_of_a_repair_has_plain_words():
    assert ENGLISH.table("repair").keys() == set(get_args(RepairOutcome))
