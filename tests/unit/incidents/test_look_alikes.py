"""Which cases with no runbook are taken for one outage."""

from types import SimpleNamespace

import fakeredis
import pytest

from shared.case import Case
from shared.settings.incidents import IncidentSettings
from shared.store.cases import look_alikes
from workers.incidents.look_alikes import join

SAP = [
    ("SAP no abre", "Desde las nueve no abre, se queda cargando."),
    ("No puedo entrar a SAP", "Buenos días, intento entrar y me saca."),
    ("Ayuda urgente", "Estoy facturando y SAP me da error de conexión."),
    ("sap caído?", "A nadie de compras le carga."),
    ("SAP is down", "We cannot post invoices."),
    ("Sistema fora do ar", "Não consigo abrir o SAP."),
]


class Desk:
    def __init__(self):
        self.alerts, self.count = [], 0
        send = SimpleNamespace(send=lambda kind, message: self.alerts.append(message))
        self.store = SimpleNamespace(redis=fakeredis.FakeRedis(decode_responses=True), clock=lambda: 1e9, alerts=send)

    def case(self, subject, description, *, apart=60, **facts):
        self.count += 1
        facts = {"requester": f"user{self.count}@example.org", "created": 1e9 + self.count * apart} | facts
        return Case(id=self.count, number=str(self.count), subject=subject, description=description, **facts)

    def join(self, case):
        incident = join(self.store, IncidentSettings(), case)
        return incident and incident.id

    def file(self, texts, **facts):
        return [self.join(self.case(*text, **facts)) for text in texts]


def test_reports_of_one_thing_in_any_words_are_one_incident_with_one_alert():
    desk = Desk()
    others = [("Outlook no abre", "Me da error al abrir."), ("Silla nueva", "Para quien usa SAP en recepción.")]

    assert desk.file([*SAP[:3], *others, *SAP[3:]]) == [None] * 5 + ["INC-1"] * 3
    (incident,) = look_alikes.incidents(desk.store.redis, 1e9)
    assert [each.case for each in incident.reports] == ["1", "2", "3", "6", "7", "8"]
    assert len(desk.alerts) == 1


def test_a_run_that_is_repeated_counts_once():
    desk = Desk()
    desk.file(SAP[:3])
    fourth = desk.case(*SAP[3])

    assert [desk.join(fourth), desk.join(fourth)] == ["INC-1", "INC-1"]
    assert ([each.count for each in look_alikes.incidents(desk.store.redis, 1e9)], len(desk.alerts)) == ([4], 1)


@pytest.mark.parametrize(
    ("texts", "facts"),
    [
        ([("No puedo entrar a SAP", "Olvidé mi contraseña, ¿me la restablecen?")] * 20, {}),
        ([("Instalar Visio", "Necesito Visio para un proyecto.")] * 20, {}),
        ([("Atasco de papel", f"La IMP-{n:04} falla, se atasca el papel.") for n in range(20)], {}),
        ([("La impresora falla", "Se atasca el papel.")] * 20, {}),
        ([(f"{thing} no abre", "Soy de contabilidad.") for thing in ("Excel", "Teams", "SAP", "Zoom", "Siigo")], {}),
        (SAP, {"requester": "ana@example.org"}),
        (SAP, {"apart": 3600}),
        (SAP, {"type": "Requerimiento"}),
    ],
    ids=["passwords", "installs", "printers", "unnamed printers", "a word in passing", "one person", "a day", "typed"],
)
def test_cases_that_only_look_alike_are_no_incident(texts, facts):
    desk = Desk()

    assert (set(desk.file(texts, **facts)), desk.alerts) == ({None}, [])


def test_two_printers_are_two_incidents():
    texts = [("La impresora falla", f"La {code} saca hojas negras.") for code in ("IMP-0001", "imp0002")] * 5

    assert Desk().file(texts)[-4:] == ["INC-1", "INC-2"] * 2
