"""Requests as staff word them, and wordings that only look like one. Each is filed on Wednesday 6 January 2027."""

import pytest

from judgement.requests.reader import RequestReader
from shared.verdict import Question, Referral
from tests.unit.judgement.test_requests import ME, PACK, verdict


@pytest.mark.parametrize(
    "last_day",
    [
        "Último día: 15/01/2027",
        "Last day: 2027-01-15",
        "Último dia: 15/01/2027",
        "Último día laborado: 15/01/2027",
        "Final day: 2027-01-15",
        "Último día - 15/01/2027",
        "Último día\n15/01/2027",
    ],
)
def test_a_leaver_keeps_the_account_through_the_last_day_on_a_form(last_day):
    found = verdict(f"Usuario: Mario Paz\n{last_day}", subject="Baja de usuario")

    assert found.params == {"person": "Mario Paz", "on": "2027-01-16"}


@pytest.mark.parametrize(
    ("label", "day"),
    [("Último día en planta", "2027-01-16"), ("Last day on site", "2027-01-16"), ("Corte", "2027-01-15")],
)
def test_an_operators_own_label_may_mean_the_last_day(label, day):
    leaver = PACK["disable-account"]
    params = leaver.params | {"on": leaver.params["on"].model_copy(update={"labels": [label]})}
    reader = RequestReader({leaver.name: leaver.model_copy(update={"params": params})})

    assert verdict(f"Usuario: Mario Paz\n{label}: 2027-01-15", subject="Baja de usuario", reader=reader).params == {
        "person": "Mario Paz",
        "on": day,
    }


@pytest.mark.parametrize(
    "body",
    [
        "Hola, el lunes 11 entra Camila Rojas a Finanzas, su jefe es Raúl Díaz. ¿Le pueden crear el usuario?",
        "El 11 de enero ingresa Camila Rojas a Finanzas, reporta a Raúl Díaz. Me colaboran con la creación del usuario",
        "El lunes se incorpora Camila Rojas a Finanzas. Su jefe será Raúl Díaz. Habría que darla de alta.",
        "Camila Rojas joins Finanzas on 11 January, reporting to Raúl Díaz. Can you get her a login?",
        "A Camila Rojas começa dia 11 no setor de Finanzas, o gestor dela é o Raúl Díaz. Precisa de login de rede.",
    ],
)
def test_a_joiner_is_told_from_the_team_and_the_manager(body):
    found = verdict(body)

    joiner = {"given_name": "Camila", "surname": "Rojas", "manager": "Raúl Díaz", "department": "Finanzas"}
    assert (found.runbook, found.params, found.asks_more) == ("create-account", joiner | {"on": "2027-01-11"}, "")


@pytest.mark.parametrize(
    ("body", "runbook", "person"),
    [
        ("Voltei de férias e não lembro a senha. Podem resetar?", "reset-password", ME),
        ("O Rui Costa esqueceu-se da palavra-passe. Podem repor?", "reset-password", "Rui Costa"),
        ("Kate Moss has forgotten her password. Can you send her a new one?", "reset-password", "Kate Moss"),
        ("O Rui Costa já não trabalha connosco. Agradeço que desativem a conta.", "disable-account", "Rui Costa"),
        ("Mario Paz se fue ayer. ¿Me ayudan con la baja del usuario?", "disable-account", "Mario Paz"),
        ("Mario Paz renunció, lo reemplaza Eva Gil. ¿Pueden darlo de baja?", "disable-account", "Mario Paz"),
        ("Por favor dar de baja a Domingo Pérez", "disable-account", "Domingo Pérez"),
        ("A Lara Dias mudou de setor. Podem tirar o acesso dela à pasta Fiscal?", "remove-access", ["Lara Dias"]),
        ("Amy Chen moved to Sales. Please take her off the Payroll group.", "remove-access", ["Amy Chen"]),
        ("Quiero darme de baja de la lista Eventos", "remove-access", [ME]),
        ("Por favor, dê acesso à pasta Vendas para o João Lopes", "grant-access", ["João Lopes"]),
        ("Luis Vega reemplaza a Marta Gil. Denle acceso a la carpeta de Compras.", "grant-access", ["Luis Vega"]),
        ("Luis Vega pasó a mi equipo. ¿Le pueden dar acceso a la carpeta de Compras?", "grant-access", ["Luis Vega"]),
        ("Eva Gil se queda en casa. Denle acceso a la VPN.", "grant-access", ["Eva Gil"]),
        ("Estoy migrando los informes. Necesito acceso a la carpeta de Compras", "grant-access", [ME]),
        ("¿Me ayudan con el acceso a la carpeta de Compras?", "grant-access", [ME]),
        ("Acceso a la carpeta de Compras para mi por favor", "grant-access", [ME]),
        ("Any chance I could get added to the HR group?", "grant-access", [ME]),
    ],
)
def test_everyday_wording_gives_the_runbook_and_the_person(body, runbook, person):
    found = verdict(body)

    assert (found.runbook, found.params["person"], found.asks_more) == (runbook, person, "")


@pytest.mark.parametrize(
    ("body", "runbook", "param"),
    [
        ("¿Le pueden dar acceso a la carpeta de Compras?", "grant-access", "person"),
        ("Agreguen a 48213 al grupo VPN.", "grant-access", "person"),
        ("Agreguen a *)(cn=* al grupo VPN.", "grant-access", "person"),
        ("¿Me agregan a E48213 al grupo VPN?", "grant-access", "person"),
        ("Necesito acceso a la VPN para el 48213", "grant-access", "person"),
        ("Please add the accountant to the Sales group", "grant-access", "person"),
        ("Usuario 48213 bloqueado", "unlock-account", "person"),
        ("Restablecer la contraseña de 48213", "reset-password", "person"),
        ("Agreguen a 25 al grupo VPN", "grant-access", "person"),
        ("Agreguen a (cn=x) al grupo VPN", "grant-access", "person"),
        ("Agreguen a todos al grupo VPN", "grant-access", "person"),
        ("Agreguen a 48213 y a Luis Vega al grupo VPN", "grant-access", "person"),
        ("Dar acceso a 12.345.678-9 a la carpeta Compras", "grant-access", "person"),
        ("Dar acceso a la carpeta Compras. Es para 48213", "grant-access", "person"),
        ("Dar acceso a mi contadora a la carpeta de Compras", "grant-access", "person"),
        ("Estoy junto a Marta Gil. Acceso a la carpeta de Compras por favor", "grant-access", "person"),
        ("Luis Vega asesora a Eva Gil. Denle acceso a la carpeta de Compras", "grant-access", "person"),
        ("El lunes entra Camila Rojas. Todavía no le creen el usuario.", "create-account", "on"),
    ],
)
def test_a_person_or_a_day_in_doubt_is_asked_for(body, runbook, param):
    assert verdict(body) == Question(runbook=runbook, text=PACK[runbook].params[param].ask)


@pytest.mark.parametrize(
    "body",
    [
        "Solicito orçamento de cabo de rede",
        "Preciso liberar espaço na pasta Compras",
        "Esqueci a senha do certificado digital",
        "Carla Ruiz ya no trabaja aquí. ¿Pueden recoger su portátil?",
        "Sam Hill is leaving early today. Can you close his ticket?",
        "Dar de baja a Mario Paz. Al final se queda.",
        "Necesito acceso a la VPN. Esto se queda sin efecto.",
        "Desactivar las macros del usuario Luis Vega",
        "Crear un informe de usuarios inactivos",
        "Create a user in Jira for John Smith",
        "John Smith needs credentials in order to log into Navision",
        "Create a Teams team for project Delta",
        "Add a column to the Customers list",
        "Please unlock the document",
        "Necesito acceso al correo de Luis Vega",
        "Please give me access to John Smith's email",
        "I need access to port 8443",
        "Necesito acceso a https://videos.example.org",
    ],
)
def test_what_no_directory_runbook_serves_goes_to_a_person(body):
    assert isinstance(verdict(body), Referral)


def test_a_group_that_is_ruled_out_is_never_the_one_planned():
    found = verdict("Agreguen a Eva Gil en Cartera y no en Bancos, por favor.")

    assert list(found.params["groups"]) == ["Cartera"]
