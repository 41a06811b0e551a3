"""Many cases against the runbooks: a file of them, the runbooks' own symptoms, and a desk's history."""

from pathlib import Path

import pytest

from console.doctor.report import DoctorReport
from console.doctor.symptoms import check_symptoms
from console.evaluation.pack_share import PACKS, pack_counts
from console.evaluation.runbook_file import read_lines, summary, try_lines
from console.evaluation.runbook_test import sample_case
from console.packs.install import all_packs
from shared.errors import SetupError
from shared.project.runbook import load_runbooks

ROOT = Path(__file__).parents[4]
PACK = load_runbooks(PACKS / "directory/runbooks")


def test_each_line_gets_an_action_and_the_expected_ones_a_summary(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text(
        '{"subject": "VPN", "body": "Necesito acceso a la VPN", "runbook": "grant-access"}\n\n'
        '{"subject": "Baja de usuario", "runbook": null}\n'
        '{"body": "Necesito un portátil"}\n',
        encoding="utf-8-sig",
    )

    lines = read_lines(path)
    outcomes = try_lines(lines, "ana@example.org", PACK)

    assert [(each.runbook, each.action) for each in outcomes] == [
        ("grant-access", "act"),
        ("disable-account", "ask"),
        (None, "none"),
    ]
    assert "Of 2 cases with an expected result: right runbook: 1 (50.0%), wrong runbook: 1" in summary(lines, outcomes)


@pytest.mark.parametrize(
    ("line", "cause"), [("hola", "not JSON"), ("[]", "must be an object"), ('{"text": "a"}', "has neither")]
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    path = tmp_path / "cases.jsonl"
    path.write_text(f'{{"body": "hola"}}\n{line}\n')

    with pytest.raises(SetupError, match=f"cases.jsonl:2: {cause}"):
        read_lines(path)


@pytest.mark.parametrize("folder", [*(f"console/packs/{name}" for name in all_packs()), "practice/project"])
def test_every_shipped_runbook_is_selected_by_its_own_symptoms(folder):
    runbooks, report = load_runbooks(ROOT / folder / "runbooks"), DoctorReport()

    check_symptoms(runbooks, report)

    assert runbooks
    assert [each.found for each in report.checks] == []


def test_the_doctor_fails_a_symptom_that_does_not_select_its_runbook():
    grant, report = PACK["grant-access"], DoctorReport()
    grant = grant.model_copy(update={"symptoms": [*grant.symptoms, "¿cómo pido una carpeta?"]})

    check_symptoms({"grant-access": grant}, report)

    assert [(each.grade, "¿cómo pido" in each.found) for each in report.checks] == [("fail", True)]


def test_the_history_is_counted_by_pack_runbook_before_the_pack_is_added():
    texts = ["Necesito acceso a la VPN", "Olvidé mi contraseña", "La impresora no imprime", "I need VPN access"]

    counts = pack_counts([sample_case("", each, "ana@example.org") for each in texts], {})

    assert {name: count for name, count in counts.items() if count} == {"grant-access": 2, "reset-password": 1}
