"""What is said beside a request decides whether it goes ahead."""

import pytest

from shared.verdict import Offer, Referral, Repair
from tests.unit.judgement.test_requests import ME, verdict

GRANT = "Agreguen a Luis Vega a la carpeta Compras."
REMOVE = "Quiten a Luis Vega de la carpeta Compras."
LEAVER = "Desactiven la cuenta de Mario Paz."
JOINER = "Por favor creen el usuario de Camila Rojas."
RESET = "Olvidé mi contraseña, ¿me la restablecen?"


@pytest.mark.parametrize(
    ("request_", "remark"),
    [
        (GRANT, "Su jefa todavía lo está pensando."),
        (GRANT, "No a toda, solo a la subcarpeta de órdenes."),
        (GRANT, "Tiene que quedar como propietario."),
        (GRANT, "Si sale muy caro lo vemos."),
        (GRANT, "Luis no, Lucas."),
        (GRANT, "A Jorge habrá que bajarlo de ahí."),
        (REMOVE, "A partir de que entregue el puesto."),
        (LEAVER, "La fecha se puede mover."),
        (JOINER, "Con los mismos permisos que Eva."),
        (RESET, "Es con la que ficho."),
        ("Please add Joe Kim to the Sales group.", "Check with me before going ahead."),
        ("Podem desativar a conta do Rui Costa?", "O RH ainda está avaliando."),
    ],
)
def test_a_remark_that_amends_a_request_leaves_it_to_a_person(request_, remark):
    assert isinstance(verdict(request_), Repair)
    assert isinstance(verdict(f"{request_} {remark}"), Offer | Referral)


def test_a_condition_before_the_request_leaves_it_to_a_person():
    assert isinstance(verdict("Si el comité da el visto bueno, agreguen a Luis Vega al grupo VPN."), Offer | Referral)


@pytest.mark.parametrize(
    "remark",
    [
        "Si necesitan algún dato me avisan.",
        "Su jefa ya lo aprobó.",
        "Va a ver las órdenes con nosotros.",
        "Chairman of the Supervisory Board: Ben Ashby",
    ],
)
def test_a_courtesy_or_a_reason_changes_nothing(remark):
    found = verdict(f"{GRANT} {remark}")

    assert (found.kind, found.params, found.asks_more) == ("repair", verdict(GRANT).params, "")


def test_the_same_remark_backs_a_removal_and_calls_off_a_grant():
    assert isinstance(verdict(f"{REMOVE} Ya no la usa."), Repair)
    assert isinstance(verdict(f"{GRANT} Ya no la usa."), Offer | Referral)


def test_a_joiners_day_is_kept_from_a_sentence_that_also_says_other_things():
    assert verdict(f"{JOINER} Parte el 18 de enero y depende de Raúl Díaz.").params["on"] == "2027-01-18"


@pytest.mark.parametrize(
    "body",
    [
        "Agreguen a Lola Paz como moderadora de la lista Pagos.",
        "Please add Joe Kim to the Sales group as an owner.",
        "Denle acceso a Luis Vega a la carpeta Compras solo los fines de semana.",
        "Suspendan la cuenta de Mario Paz durante sus vacaciones.",
        "Agreguen a Lola Paz al grupo Pagos en lugar de Luis Vega.",
        "Den de baja al hermano de Mario Paz.",
        "Please disable the account of Joe Kim's assistant.",
        "Quítenle la licencia de Project a Olga Prieto y pásensela a Eva Gil.",
        "¿Me dan acceso a la carpeta Compras? Hoy no.",
        "¿Qué hay que hacer para que agreguen a Luis Vega al grupo VPN?",
    ],
)
def test_a_wish_for_another_level_person_or_time_does_not_go_ahead(body):
    assert not isinstance(verdict(body), Repair)


@pytest.mark.parametrize(
    ("body", "same", "other"),
    [
        (LEAVER, "Baja de Mario Paz", "Baja de Luis Vega"),
        (GRANT, "Acceso a carpeta Compras", "Acceso a carpeta Ventas"),
    ],
)
def test_a_subject_that_names_another_than_the_body_is_offered_with_no_values(body, same, other):
    found = verdict(body, subject=other)

    assert isinstance(verdict(body, subject=same), Repair)
    assert (found.kind, found.params) == ("offer", {})


def test_a_purpose_in_portuguese_is_no_person():
    assert verdict("Preciso de acesso à pasta Fiscal. É para a conferência anual.").params["person"] == [ME]


def test_a_folder_is_read_below_a_desks_words_in_another_language():
    assert verdict("New Support Ticket received - Acceso a carpeta Compras").params["groups"] == ["carpeta Compras"]
