"""What a run makes of a case that has changed, as a table of examples."""

import pytest

from shared.case import Comment
from shared.markers import read_log_entry
from tests.unit.workers.examples import DISPUTE, NOTE, case
from workers.decisions.changes import another_agent_acted, change

DIAGNOSIS = "La cola de impresión se detuvo y fue reiniciada."
EXAMPLES = {
    "nothing": ({}, "none"),
    "only its version": ({"version": 9}, "none"),
    "the fleet's name": ({"assignee": "Agente"}, "none"),
    "the fleet's note": ({"comments": [Comment(by="fleet", text="Hola", internal=True)]}, "none"),
    "an echo of the diagnosis": ({"comments": [NOTE.model_copy(update={"text": f"Nota: {DIAGNOSIS}"})]}, "none"),
    "a reply": ({"comments": [DISPUTE]}, "judge_again"),
    "an edit": ({"description": "Ya imprime."}, "judge_again"),
    "an attachment": ({"attachments": ["a.png"]}, "judge_again"),
    "its priority": ({"priority": 4}, "judge_again"),
    "a technician's note": ({"comments": [NOTE]}, "stand_back"),
    "a technician's name": ({"assignee": "Marta"}, "stand_back"),
    "its state": ({"state": "closed"}, "stand_back"),
}


@pytest.mark.parametrize(("facts", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_change(facts, expected):
    assert change(case(), case(**facts), {"open"}, "Agente", [DIAGNOSIS]) == expected


@pytest.mark.parametrize(
    ("logged", "own", "acted"),
    [("claim", [], False), ("escalate", [], True), ("solution", ["solution"], False), ("solution", ["claim"], True)],
)
def test_another_agent_acted(logged, own, acted):
    assert another_agent_acted(case(), case(log=[read_log_entry(logged)]), own) == acted
