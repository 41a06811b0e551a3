"""Notes that a desk's shape could hide: one left out of a total, and one that another program wrote."""

import pytest

from tests.simulation.fleet import RESOLVED, simulated
from tests.simulation.tampering import edit

NOTE = "NO reiniciar: hay un cambio en curso."


@pytest.fixture
def fleet():
    with simulated() as made:
        yield made


def count_only_public(data):
    content = data["user_content"]
    content["comments"] = [each for each in content["comments"] if not each["is_internal"]]
    content["comments_total"] = len(content["comments"])


def test_a_total_of_public_comments_hides_no_note(fleet):
    edit(fleet, "case", count_only_public)
    (noted, printer), (plain, _) = fleet.outage(), fleet.outage()
    fleet.desk.note(noted, NOTE)
    fleet.run()

    assert not fleet.workshop.fixes[printer]
    assert fleet.desk.effects(plain) == RESOLVED


def test_once_a_detail_has_shown_a_note_an_edited_case_costs_one_read(fleet):
    noted, edited = fleet.request(), fleet.request()
    fleet.desk.note(noted, NOTE)
    fleet.desk.reply(edited, "Gracias.")
    fleet.client.case(noted.id)
    fleet.client.case(edited.id)

    assert not fleet.desk.calls("comments")


@pytest.mark.parametrize(
    ("text", "internal", "fixes"),
    [
        (NOTE, True, 0),
        (NOTE, False, 0),
        ("Equipo en mantenimiento programado", True, 0),
        ("Regla aplicada: asignado a Soporte", True, 1),
        ("Estamos revisando su solicitud. No responda a este mensaje.", False, 1),
    ],
)
def test_another_programs_comment_stops_a_repair_only_if_it_objects(fleet, text, internal, fixes):
    def add_comment(data):
        comment = {"author": "Monitor", "author_type": "bot", "is_internal": internal, "message": text}
        data["user_content"]["comments"].insert(0, comment)
        data["user_content"]["comments_total"] += 1

    edit(fleet, "case", add_comment)
    _, printer = fleet.outage()
    fleet.run()

    assert fleet.workshop.fixes[printer] == fixes
