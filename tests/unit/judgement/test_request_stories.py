"""Requests that are spread over a story. None of these is among the examples."""

import pytest

from shared.verdict import Offer, Question, Referral, Repair
from tests.unit.judgement.test_requests import ME, PACK, verdict

STORY = "Hola, buen día, espero que hayan empezado bien el año."


@pytest.mark.parametrize(
    ("body", "runbook", "params"),
    [
        (
            "Tengo que revisar unas facturas que están en Pagos Norte y no me abre. ¿Me dan permiso?",
            "grant-access",
            {"person": [ME], "groups": ["Pagos Norte"]},
        ),
        (
            "Por favor agreguen a Eva Gil en Cartera y en Bancos.",
            "grant-access",
            {"person": ["Eva Gil"], "groups": ["Cartera", "Bancos"]},
        ),
        (
            "Me siguen llegando los correos de turnos-bodega y ya no trabajo con ellos. Sáquenme de la lista porfa.",
            "remove-access",
            {"person": [ME], "groups": ["turnos-bodega"]},
        ),
        (
            "Eva Gil y yo necesitamos acceso a la carpeta Compras.",
            "grant-access",
            {"person": [ME, "Eva Gil"], "groups": ["carpeta Compras"]},
        ),
        (
            "Eva Gil volvió a su puesto. Quítenle el rol Aprobador, por favor.",
            "remove-access",
            {"person": ["Eva Gil"], "groups": ["rol Aprobador"]},
        ),
        (
            "Tenemos a Camila Rojas con nosotros desde el 18 de enero. Háganle su usuario, por favor.",
            "create-account",
            {"given_name": "Camila", "surname": "Rojas", "on": "2027-01-18"},
        ),
        (
            "Me equivoqué al teclear por culpa del acordeón del vecino y se bloqueó mi cuenta. ¿Me la desbloquean?",
            "unlock-account",
            {"person": ME},
        ),
    ],
)
def test_a_request_is_gathered_from_its_story(body, runbook, params):
    found = verdict(f"{STORY} {body}")

    assert (found.kind, found.runbook, found.params, found.asks_more) == ("repair", runbook, params, "")


@pytest.mark.parametrize(
    ("body", "runbook", "param"),
    [
        ("Una vendedora renunció ayer. Desactívenlo por favor, cualquier cosa me llaman.", "disable-account", "person"),
        ("Eva Gil autoriza las compras. Hace falta el rol Aprobador.", "grant-access", "person"),
        ("Favor resetear la clave de cajera, que la olvidó.", "reset-password", "person"),
        ("Esta semana estoy en Lima. Necesito acceso a la carpeta.", "grant-access", "groups"),
    ],
)
def test_what_a_story_leaves_open_is_asked_for(body, runbook, param):
    assert verdict(f"{STORY} {body}") == Question(runbook=runbook, text=PACK[runbook].params[param].ask)


@pytest.mark.parametrize(
    "remark", ["Pero esperen a que firme su jefa.", "Al final no hace falta.", "Que ella no se entere."]
)
def test_a_plain_story_does_not_drown_what_speaks_against_it(remark):
    body = f"{STORY} Eva Gil nos va a apoyar con el cierre. Agréguenla a la carpeta Compras, por favor."

    assert isinstance(verdict(body), Repair)
    assert isinstance(verdict(f"{body} {remark}"), Offer | Referral)


def test_a_story_about_something_else_is_offered_no_runbook():
    assert isinstance(verdict(f"{STORY} El proyector de la sala se apaga solo, ¿lo pueden mirar?"), Referral)
