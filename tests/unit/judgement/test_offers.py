"""Where the line runs between an offer and a hand-over. All cases are model-labelled."""

import pytest

from shared.verdict import Usage
from tests.eval.labelled import case, judge_of

FORWARD = "---------- Mensaje reenviado ---------\nDe: Saúl <saul@example.org>\nFecha: lun, 4 ene 2027\nPara: Nora\n\n"


def verdict_on(text, subject="Ayuda"):
    return judge_of("office").judge(case(subject, text), Usage())[0]


def test_two_targets_are_offered_as_more_than_one_repair():
    found = verdict_on("No imprimen ni la IMP-0008 ni la IMP-0009")

    assert (found.kind, found.runbook) == ("offer", "print")
    assert "IMP-0008, IMP-0009" in found.unexplained


def test_a_forwarded_report_is_offered_unless_the_fix_would_act_on_who_forwarded_it():
    assert verdict_on(FORWARD + "La IMP-0042 no imprime.", "RV: ayuda").params == {"code": "IMP-0042"}
    assert verdict_on(FORWARD + "Mi cuenta está bloqueada.", "RV: ayuda").kind == "referral"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("SAP caído, no entra nadie", "no_runbook"),
        ("Escribo por mi jefe, tiene la cuenta bloqueada", "ambiguous"),
        ("Ayer la IMP-0016 no imprimía, hoy ya anda. Pueden cerrar.", "withdrawn"),
        ("Ya no hace falta, la IMP-0012 ya imprime", "withdrawn"),
    ],
)
def test_nothing_is_offered_where_a_click_could_only_do_harm(text, reason):
    assert verdict_on(text).reason == reason
