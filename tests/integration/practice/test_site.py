import httpx
import pytest

from practice import sample
from practice.desk import PracticeDesk
from practice.drill import outcomes
from practice.site import Site
from shared.project.runbook import load_runbooks
from tests.waiting import until

RUNBOOKS = load_runbooks(sample.HERE / "project" / "runbooks")


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.mark.parametrize(
    ("runbook", "service", "after"),
    [
        ("impresora", "impresion?target=IMP-0412", "healthy"),
        ("impresora", "impresion?target=IMP-0555", "faulty"),
        ("intranet", "intranet", "healthy"),
        ("carpeta", "carpeta", "healthy"),
        ("cuenta", "cuentas?target=andres.luna@example.org", "healthy"),
    ],
)
def test_each_sample_probe_sees_its_fault_and_what_the_repair_did(site, runbook, service, after):
    sample.file_queue(PracticeDesk(), site)
    with httpx.Client(base_url=site.url, trust_env=False) as http:
        assert RUNBOOKS[runbook].probe.reads(http.get(f"status/{service}").text) == "faulty"
        http.post(f"repair/{service}")
        assert RUNBOOKS[runbook].probe.reads(http.get(f"status/{service}").text) == after
    assert site.repairs.total() == 1


def test_a_case_resolved_while_its_service_is_broken_is_noticed(site):
    for story, case in sample.file_queue(PracticeDesk(), site):
        case.state = "resolved"
        assert outcomes.faults_left(story, case, site), story.subject


def test_a_wrong_ending_a_wrong_group_and_a_missing_citation_are_each_noticed(site):
    story, case = next(each for each in sample.file_queue(PracticeDesk(), site) if each[0].cites)
    case.group = 6
    assert len(outcomes.mistakes(story, case, site, offline=True)) == 3


def test_a_relapsing_printer_dies_by_itself_after_its_restart(site):
    site.printers.relapse("IMP-0001", seconds=0.01)
    site.printers.install("IMP-0001")
    until(lambda: site.printers.status("IMP-0001").startswith("detenida"), seconds=30)


def test_a_flapping_printer_passes_its_first_probe_and_never_two_in_a_row(site):
    site.printers.stop("IMP-0001")
    site.printers.flap("IMP-0001")
    with httpx.Client(base_url=site.url, params={"target": "IMP-0001"}, trust_env=False) as http:
        http.get("status/impresion")
        http.post("repair/impresion")
        for _ in range(4):
            http.get("status/impresion")
    assert [visit.kind for visit in site.visits] == ["faulty", "repair", "healthy", "faulty", "healthy", "faulty"]
