"""Whether each runbook is selected by its own symptoms. If it is not, nobody who writes that way will reach it."""

from collections.abc import Container, Mapping

from console.doctor.report import DoctorReport
from console.evaluation.runbook_file import outcome_of
from console.evaluation.runbook_test import offline_judge, sample_case
from shared.project.runbook import Runbook

_REMEDY = (
    'Reword or remove the symptom, or the runbook that does the same work. `kleefleet runbook test "TEXT"` says why.'
)


def check_symptoms(runbooks: Mapping[str, Runbook], report: DoctorReport, unfinished: Container[str] = ()) -> None:
    """An `unfinished` runbook repairs nothing yet, so another may take its cases."""
    judge = offline_judge(runbooks)
    for name, runbook in runbooks.items():
        for symptom in runbook.symptoms:
            taken_by = outcome_of(judge, sample_case("", symptom, "requester@example.org")).taken_by
            if taken_by != name and not (taken_by and name in unfinished):
                found = f'runbooks/{name}.toml: its symptom "{symptom}" selects {taken_by or "no runbook"}.'
                report.add("runbooks", "fail", found, _REMEDY)
