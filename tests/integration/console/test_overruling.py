"""An operator sees the technicians' notes that an approval would overrule."""

import re

import httpx
import pytest

NOTE = "DENEGADO: no purguen I&D"


@pytest.fixture
def console(world):
    with httpx.Client(base_url=world.rig.url("console"), trust_env=False, timeout=30) as client:
        client.headers["Accept-Language"] = "en"
        yield client


def log_in(world, console):
    """Returns the session's CSRF token."""
    console.post("/login", data={"token": world.rig.settings["operator_token"]})
    return re.search(r'name="csrf" value="([^"]+)"', console.get("/actions").text)[1]


def test_a_case_that_has_gone_to_a_person_is_not_said_to_be_approved(world):
    case = world.awaiting_approval()
    world.desk.take_over(case)

    done = world.rig.cli("approve", case.number)

    assert done.returncode == 1 and "a technician holds it" in done.stderr


@pytest.mark.parametrize("fate", ["take_over", "delete", "close"])
def test_a_request_whose_case_has_gone_leaves_the_waiting_page(world, console, fate):
    rig, case = world.rig, world.awaiting_approval()
    log_in(world, console)
    assert case.number in console.get("/waiting").text

    getattr(world.desk, fate)(case)
    console.post(f"/api/v1/cases/{case.id}/wake", headers={"Authorization": "Bearer only-wakes"})

    rig.until(lambda: case.number not in console.get("/waiting").text)
    assert rig.report("case", case.number)["approval"] is None


def test_a_note_written_after_a_requeue_still_stops_the_repair(world):
    rig, printer = world.rig, "IMP-0103"
    case = world.handed_over("No imprime", f"La impresora {printer} no imprime")  # The probe finds no fault.
    world.site.printers.stop(printer)
    repairs = world.site.repairs.total()

    rig.cli("pause")
    assert rig.cli("requeue", case.number).returncode == 0
    world.desk.note(case, "No reinicien la cola: hay un trabajo de nóminas dentro.")
    rig.cli("resume")

    rig.until(lambda: len(case.escalations) == 2 or case.state == "resolved")
    assert case.state != "resolved" and world.site.repairs.total() == repairs


# Last, since its repair starts the share's cooldown.
def test_the_console_and_the_api_show_the_notes_first_and_the_command_prints_them(world, console):
    rig, case, token = world.rig, world.awaiting_approval(), world.rig.settings["operator_token"]
    world.desk.note(case, NOTE)
    approval = rig.report("case", case.number)["approval"]["id"]
    csrf = log_in(world, console)

    page = console.post("/decide", data={"csrf": csrf, "approval": approval, "verb": "approve"}).text
    assert "no purguen I&amp;D" in page and "Approve anyway" in page

    seen = re.search(r'name="seen" value="(\d+)"', page)[1]
    world.desk.note(case, "Ya respaldé: pueden purgar.")
    url = f"/api/v1/approvals/{approval}/approve?seen={seen}"
    stale = console.post(url, headers={"Authorization": f"Bearer {token}"})
    assert (stale.status_code, len(stale.json()["notes"])) == (409, 2)
    assert rig.report("case", case.number)["approval"]["status"] == "pending"

    done = rig.cli("approve", case.number)
    assert done.returncode == 0 and "no purguen" in done.stdout and "pueden purgar" in done.stdout
    rig.until(lambda: case.state == "resolved")
