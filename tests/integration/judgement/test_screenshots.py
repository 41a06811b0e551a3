"""A screenshot reaches a model only if the operator opts in, in the form that each provider's API takes."""

import base64
import os

import pytest

from practice.model import ScriptedModel, fail, say, verdict
from tests.simulation.fleet import ESCALATED, LiveFleet
from tests.simulation.test_attachments import SECRET, attach

PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(200))
SHOWN = base64.b64encode(PICTURE).decode()


def hand_over(model, provider, **attachments):
    os.environ.update(model.environment(provider))
    fleet = LiveFleet({"high_risk_mode": "allow"}, {"attachments": {"read": True, **attachments}})
    fleet.start()
    case = attach(fleet.desk.add("No abre la nómina", "Sale esto."), {"pantalla.png": PICTURE})
    fleet.until(lambda: case.escalations)
    assert fleet.desk.effects(case) == ESCALATED
    return fleet.written(case)


def seeing(transcript):
    return ScriptedModel(default=lambda request: transcript if SHOWN in request.text else verdict(decision="person"))


@pytest.mark.parametrize(
    ("provider", "form"), [("anthropic", '"media_type": "image/png"'), ("openai", "data:image/png")]
)
def test_a_screenshots_words_are_redacted_and_reach_the_verdict_and_the_note(provider, form):
    with seeing(say(f"Error ORA-01017\npassword={SECRET}")) as model:
        written = hand_over(model, provider, screenshots=True)

    shown, judged = model.requests
    assert (form in shown.text, shown.tools) == (True, [])
    assert "ORA-01017" in judged.text and "ORA-01017" in written
    assert SECRET not in judged.text + written


def test_without_the_opt_in_no_picture_leaves():
    with seeing(say("Error")) as model:
        written = hand_over(model, "anthropic")

    assert not any(SHOWN in each.text for each in model.requests)
    assert "Sin leer, por ser una imagen: pantalla.png" in written


def test_a_model_that_takes_no_pictures_still_judges_the_case():
    with seeing(fail(400)) as model:
        assert "no se pudo extraer texto: pantalla.png" in hand_over(model, "anthropic", screenshots=True)
