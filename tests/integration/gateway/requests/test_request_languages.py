"""What the gateway says about a request is in its reader's language."""

from pathlib import Path

from console.web.links.pages import link_page
from gateway.consent.terms import PlannedChange
from gateway.consent.views import LinkView

OPERATORS_FIX = '\n[[fix]]\ntool = "restart"\nargs = { name = "IMP-1" }\n'


def test_refusals_are_in_the_desks_language(office, rig):
    office.add_person("solo", None)
    rig.start()
    namesake = {"given_name": "Ana", "surname": office.tag.title()}
    for runbook, params, why in [
        ("grant-access", {"groups": office.dn["staff"]}, "aprueban solicitudes"),
        ("create-account", namesake, "ya tiene este nombre"),
        ("grant-access", {"groups": list("abcde"), "person": list("fghij")}, "pide 25 cambios"),
        ("reset-password", {}, "no indica un jefe"),
    ]:
        result = office.ask(runbook, params, by="solo", case=why, language="es")

        assert result.outcome == "refused" and why in result.detail


def test_a_joiners_details_are_in_the_approvers_language(office, rig):
    rig.write("runbooks/create-account.toml", Path("runbooks/create-account.toml").read_text() + OPERATORS_FIX)
    rig.start()
    joiner = {"given_name": "Diego", "surname": office.tag, "manager": office.account("marta"), "title": "Analista"}
    office.ask("create-account", joiner, language="es")

    page = link_page(LinkView.model_validate(office.open("rosa")), "pt-BR", was_posted=False).body.decode()

    assert "Cargo: Analista, Gestor: Marta" in page and "restart(" in page and "IMP-1" in page
    assert "given_name" not in page and "Departamento" not in page
    (letter,) = (each for each in office.mail.letters if each.to == office.address("rosa"))
    assert "Puesto: Analista, Responsable: Marta" in letter.text


def test_a_detail_with_no_phrase_keeps_its_name():
    assert PlannedChange(action="create", details=(("sede", "Quito"),)).particulars("pt") == "sede: Quito"
