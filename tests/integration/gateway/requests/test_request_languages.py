"""What the gateway says about a request is in its reader's language."""


def test_refusals_are_in_the_desks_language(office, rig):
    office.add_person("solo", None)
    rig.start()
    namesake = {"given_name": "Ana", "surname": office.tag.title()}
    for runbook, params, why in [
        ("grant-access", {"groups": office.dn["staff"]}, "aprueban solicitudes"),
        ("create-account", namesake, "ya tiene este nombre"),
        ("create-account", {"given_name": "Diego"}, "surname no se ajusta"),
        ("reset-password", {}, "no indica un jefe"),
    ]:
        result = office.ask(runbook, params, by="solo", case=why, language="es")

        assert result.outcome == "refused" and why in result.detail
