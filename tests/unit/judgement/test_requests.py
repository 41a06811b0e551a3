"""Reading service requests with the directory pack as it ships. Every case is filed on Wednesday 6 January 2027."""

from datetime import UTC, datetime

import pytest

from console.evaluation.pack_share import PACKS
from judgement.llm.requests import request_selection
from judgement.llm.verdict_tool import ModelVerdict
from judgement.requests.doubts import remarks
from judgement.requests.reader import RequestReader
from judgement.requests.roles import WEIGHTS
from judgement.requests.training import remark_examples, role_examples
from judgement.sentences.classifier import Classifier
from judgement.sentences.training import digest
from shared.case import Case, Comment
from shared.project.runbook import load_runbooks
from shared.verdict import Question, Referral, Repair

PACK = load_runbooks(PACKS / "directory/runbooks")
READER = RequestReader(PACK)
ME = "ana.ruiz@example.org"
COMPRAS = "Necesito acceso a la carpeta de Compras"
LEAVER = "Dar de baja a Mario Paz el 20 de enero"


def case(body: str, *comments: str, subject: str = "") -> Case:
    asked = [Comment(by="fleet", text="Falta un dato.", internal=True)] if comments else []
    thread = (*asked, *(Comment(by="requester", text=each) for each in comments))
    filed = datetime(2027, 1, 6, 12, tzinfo=UTC).timestamp()
    return Case(id=1, number="1", requester=ME, subject=subject, description=body, comments=thread, created=filed)


def verdict(body: str, *comments: str, subject: str = "", reader: RequestReader = READER):
    reading = reader.read(case(body, *comments, subject=subject))
    return reading.verdict if reading else Referral(reason="no_runbook")


@pytest.mark.parametrize(
    ("body", "runbook", "params"),
    [
        (
            "Agréguenme al grupo VPN-Usuarios. Mi jefa ya lo aprobó.",
            "grant-access",
            {"person": [ME], "groups": ["VPN-Usuarios"]},
        ),
        (
            "dar acceso a luis vega a la carpeta de compras",
            "grant-access",
            {"person": ["luis vega"], "groups": ["carpeta de compras"]},
        ),
        (
            "Luis Vega entró ayer. Denle acceso a las carpetas de Compras y RRHH, solo lectura",
            "grant-access",
            {"person": ["Luis Vega"], "groups": ["carpetas de Compras", "carpetas de RRHH"], "level": "read"},
        ),
        (
            "Necesito acceso a la VPN para Luis Vega y Eva Gil hasta el 30",
            "grant-access",
            {"person": ["Luis Vega", "Eva Gil"], "groups": ["VPN"], "until": "2027-01-30"},
        ),
        (
            "I need a Visio license for two weeks",
            "grant-access",
            {"person": [ME], "groups": ["Visio license"], "until": "2027-01-20"},
        ),
        (
            "Preciso de acesso à pasta Financeiro para a Maria Souza a partir de 10/02",
            "grant-access",
            {"person": ["Maria Souza"], "groups": ["pasta Financeiro"], "on": "2027-02-10"},
        ),
        (
            "Service Request: File Share Access Grant access to file share for the following user: Luis Vega (Lima) "
            "(Username: lvega) Access Type: (RO) Read only File Share: J:/Sales Requestor: Ana Ruiz Comment:",
            "grant-access",
            {"person": ["lvega"], "groups": ["J:/Sales"], "level": "read"},
        ),
        (
            "Please remove me from the Sales list, I no longer need it",
            "remove-access",
            {"person": [ME], "groups": ["Sales list"]},
        ),
        (
            "Dar de baja a Sofía Rey el 31 de enero, no antes.",
            "disable-account",
            {"person": "Sofía Rey", "on": "2027-01-31"},
        ),
        (
            "Baja de Mario Paz, su último día es el viernes",
            "disable-account",
            {"person": "Mario Paz", "on": "2027-01-09"},
        ),
        ("Dar de baja a Mario Paz, su último día fue ayer.", "disable-account", {"person": "Mario Paz"}),
        (
            "Alta de usuario\nNombre\tApellido\tJefe\nDiego\tSalas\tmarta.gil",
            "create-account",
            {"given_name": "Diego", "surname": "Salas", "manager": "marta.gil"},
        ),
        (
            "Necesito acceso a la VPN solo por hoy",
            "grant-access",
            {"person": [ME], "groups": ["VPN"], "until": "2027-01-06"},
        ),
        ("my acount is locked", "unlock-account", {"person": ME}),
        ("Mi cuenta está bloqueada y mañana tengo una presentación", "unlock-account", {"person": ME}),
        ("Se me bloqueó el usuario, me ayudan porfa?", "unlock-account", {"person": ME}),
        ("La cuenta de Luis Vega está bloqueada", "unlock-account", {"person": "Luis Vega"}),
        ("Olvidé mi contraseña de Windows, ¿me la pueden restablecer?", "reset-password", {"person": ME}),
    ],
)
def test_a_request_gives_its_runbook_and_values(body, runbook, params):
    found = verdict(body)

    assert (found.runbook, found.params, found.asks_more) == (runbook, params, "")


@pytest.mark.parametrize(
    "body",
    [
        "No puedo abrir la carpeta de Compras que ya usaba",
        "La VPN está caída",
        "¿Cómo pido acceso a la carpeta de Compras?",
        "Gracias por darme acceso a la carpeta de Compras",
        "Si Mario Paz se va habría que darle de baja",
        "Necesito un portátil nuevo",
        "Quiero cambiar mi contraseña, ¿cómo lo hago?",
        "Necesito crear una carpeta compartida para Ventas y dar acceso a Luis Vega",
        "Olvidé mi contraseña de SAP",
        "Olvidé mi clave de Navision",
        "Hola\n\n> Necesito acceso a la carpeta de Compras",
    ],
)
def test_what_is_not_one_request_for_the_directory_goes_to_a_person(body):
    assert isinstance(verdict(body), Referral)


@pytest.mark.parametrize(
    ("body", "runbook", "unexplained"),
    [
        ("Se me bloqueó la cuenta. Además el monitor parpadea.", "unlock-account", "Además el monitor parpadea"),
        ("Mario Paz ya no trabaja con nosotros", "disable-account", "Mario Paz ya no trabaja con nosotros"),
    ],
)
def test_a_request_in_doubt_is_offered_with_the_words_that_raised_the_doubt(body, runbook, unexplained):
    found = verdict(body)

    assert (found.kind, found.runbook, found.unexplained) == ("offer", runbook, unexplained)


def test_more_than_one_plan_is_offered_with_no_values_that_a_click_could_run():
    found = verdict("Denle a Luis Vega lectura a la carpeta de Compras y escritura a la carpeta de Ventas")

    assert (found.kind, found.params) == ("offer", {})


@pytest.mark.parametrize(("weights", "examples"), [(WEIGHTS, role_examples), (remarks.WEIGHTS, remark_examples)])
def test_the_shipped_weights_are_those_of_the_examples(weights, examples):
    assert Classifier.load(weights).digest == digest(examples()), "run python -m judgement.requests.training"


@pytest.mark.parametrize(
    ("body", "runbook", "param", "answer", "value"),
    [
        (f"{COMPRAS} para mi compañera", "grant-access", "person", "Es para Eva Gil, gracias", ["Eva Gil"]),
        ("Mi compañero tiene la cuenta bloqueada", "unlock-account", "person", "luis.vega", "luis.vega"),
        ("Necesito acceso a una carpeta", "grant-access", "groups", "J:\\Compras", ["J:\\Compras"]),
        ("Dar de baja a Mario Paz cuando termine el proyecto", "disable-account", "on", "El 14 de enero", "2027-01-14"),
        ("Please disable John Smith's account on 03/04", "disable-account", "on", "March 4", "2027-03-04"),
    ],
)
def test_what_is_unclear_is_asked_and_the_answer_completes_it(body, runbook, param, answer, value):
    assert verdict(body) == Question(runbook=runbook, text=PACK[runbook].params[param].ask)
    assert verdict(body, "¿Alguna novedad?") == verdict(body)
    assert verdict(body, answer).params[param] == value


@pytest.mark.parametrize("body", [COMPRAS, LEAVER])
@pytest.mark.parametrize(
    "comment",
    [
        "¿alguna novedad?",
        "Gracias Olga",
        "Mi jefe Pedro Sol ya lo aprobó",
        "Lo necesito hoy",
        "¿Pueden revisar mi caso?",
    ],
)
def test_a_mere_comment_changes_nothing(body, comment):
    assert isinstance(verdict(body), Repair)
    assert verdict(body, comment) == verdict(body)


@pytest.mark.parametrize(
    ("body", "comment", "param", "value"),
    [
        (COMPRAS, "Perdón, es la carpeta de Ventas, no la de Compras", "groups", ["carpeta de Ventas"]),
        (COMPRAS, "También a la carpeta de Ventas", "groups", ["carpeta de Compras", "carpeta de Ventas"]),
        (LEAVER, "Se pospone al 15 de febrero", "on", "2027-02-15"),
    ],
)
def test_a_comment_can_change_the_request(body, comment, param, value):
    assert verdict(body, comment).params[param] == value


@pytest.mark.parametrize(
    "comment", ["ya no hace falta", "Never mind", "No le den de baja", "Ya no lo necesito, gracias", "Cancelen"]
)
def test_a_comment_can_withdraw_the_request(comment):
    assert verdict(LEAVER, comment) == Referral(reason="withdrawn")


@pytest.mark.parametrize("comment", ["Abortar", "No prosigan", "Descártenlo porfa"])
def test_a_curt_comment_that_may_be_a_no_turns_the_request_into_an_offer(comment):
    found = verdict(COMPRAS, comment)

    assert (found.kind, found.doubt, found.unexplained) == ("offer", "withdrawn", comment)


def test_an_end_that_the_runbook_cannot_keep_is_left_to_a_person_in_the_cases_words():
    found = verdict("Nombre: Eva\nApellido: Gil\nFecha de fin: 30/06/2027", subject="Alta de usuario")

    assert (found.runbook, found.asks_more) == ("create-account", "fecha de fin: 30/06/2027")


def test_what_the_runbook_does_not_do_is_kept_for_a_person():
    found = verdict("Necesito acceso a la VPN. También necesito un portátil.")

    assert (found.params["groups"], found.asks_more) == (["VPN"], "También necesito un portátil")


@pytest.mark.parametrize(
    ("subject", "body"), [("Baja por jubilación", LEAVER), ("Solicitud de acceso", "Olvidé mi contraseña")]
)
def test_a_general_subject_asks_for_nothing_more(subject, body):
    assert verdict(body, subject=subject) == verdict(body)


def test_an_operators_own_runbook_is_chosen_for_its_own_topic_alone():
    rota = PACK["grant-access"].model_copy(update={"name": "rota", "symptoms": ["add me to the on-call rota"]})
    alone, beside = RequestReader({"rota": rota}), RequestReader({**PACK, "rota": rota})

    assert verdict("Please add John Smith to the on-call rota", reader=beside).runbook == "rota"
    assert verdict("Please add me to the Sales list", reader=beside).runbook == "grant-access"
    assert isinstance(verdict("Please add me to the Sales list", reader=alone), Referral)


OWN_SYMPTOMS = {
    "a": ["instalar Zoom", "necesito Zoom en mi equipo"],
    "b": ["ampliar el buzón de correo", "necesito más espacio en el correo"],
    "c": ["restablecer la contraseña de SAP", "usuario de SAP bloqueado"],
    "d": ["crear una lista de distribución", "necesito una nueva lista de correo"],
    "e": ["recuperar un archivo borrado"],
}


@pytest.mark.parametrize(
    ("body", "runbook"),
    [
        ("Hola, mañana tengo reunión con un cliente. ¿Me instalan Zoom porfa?", "a"),
        ("Necesito más espacio en mi correo por favor", "b"),
        ("Buenas, se me olvidó la clave de SAP, ¿me la resetean?", "c"),
        ("Por favor creen una lista de distribución", "d"),
        ("Borré sin querer un archivo, ¿me lo pueden recuperar?", "e"),
        ("Olvidé mi contraseña de Windows", "reset-password"),
        ("Agréguenme a la lista de distribución Ventas", "grant-access"),
        ("El Zoom se me corta en todas las reuniones", None),
        ("Desinstalen Zoom de mi equipo", None),
        ("¿Cómo se instala Zoom?", None),
        ("Gracias por ampliar el buzón", None),
    ],
)
def test_work_that_is_not_the_directorys_is_known_by_its_symptoms_alone(body, runbook):
    own = {
        name: PACK["reset-password"].model_copy(update={"name": name, "symptoms": each})
        for name, each in OWN_SYMPTOMS.items()
    }

    found = verdict(body, reader=RequestReader(PACK | own))

    assert (found.runbook if isinstance(found, Repair) else None) == runbook


def test_a_table_whose_tags_the_desk_has_stripped_is_a_form():
    found = verdict("Usuario tomas.vega\nRuta S:\\Ventas\nTipo de acceso Solo lectura", subject="Acceso a carpeta")

    assert (found.kind, found.params) == (
        "repair",
        {"person": ["tomas.vega"], "groups": ["S:\\Ventas"], "level": "read"},
    )


def test_an_operator_maps_the_labels_of_their_form():
    grant = PACK["grant-access"]
    person = grant.params["person"].model_copy(update={"labels": ["Titular"]})
    reader = RequestReader({"grant-access": grant.model_copy(update={"params": grant.params | {"person": person}})})

    found = verdict("Titular: luis.vega\nCarpeta: J:\\Compras", subject="Acceso a carpeta", reader=reader)

    assert found.params == {"person": ["luis.vega"], "groups": ["J:\\Compras"]}


@pytest.mark.parametrize(
    ("body", "runbook", "params", "is_followed"),
    [
        (COMPRAS, "grant-access", {"person": "@requester", "groups": "Compras"}, True),
        (COMPRAS, "grant-access", {"groups": "Domain Admins"}, False),
        (COMPRAS, "remove-access", {"groups": "Compras"}, False),
        (f"{COMPRAS} para Luis Vega", "grant-access", {"person": "@requester"}, False),
        (f"{COMPRAS} para mi compañera", "grant-access", {"person": "@requester"}, False),
        (f"{COMPRAS}, pasada la Semana Santa", "grant-access", {"on": "pasada la Semana Santa"}, False),
    ],
)
def test_a_model_is_followed_only_as_far_as_the_case_bears_it_out(body, runbook, params, is_followed):
    said = ModelVerdict.model_validate(
        {"asked": "", "quote": "Necesito acceso", "decision": "runbook", "reason": "no_runbook", "runbook": runbook}
        | {"params": [{"name": name, "value": value} for name, value in params.items()], "confidence": 0.9}
        | {"likely_cause": "", "reply": "", "sources": [], "worth_checking": False, "group": None}
    )

    assert isinstance(request_selection(said, READER.read(case(body)), body, ME), Repair) == is_followed


@pytest.mark.parametrize(("rest", "kind"), [("¿Dónde queda eso?", "repair"), ("Pero aún no está confirmado.", "offer")])
def test_a_model_may_vouch_for_unexplained_words_unless_they_may_call_the_request_off(rest, kind):
    body = f"{COMPRAS}. {rest}"
    said = ModelVerdict.model_validate(
        {
            "asked": "",
            "quote": "Necesito acceso",
            "decision": "runbook",
            "reason": "no_runbook",
            "runbook": "grant-access",
        }
        | {"params": [], "confidence": 0.9}
        | {"likely_cause": "", "reply": "", "sources": [], "worth_checking": False, "group": None}
    )

    assert verdict(body).kind == "offer"
    assert request_selection(said, READER.read(case(body)), body, ME).kind == kind
