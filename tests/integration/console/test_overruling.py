"""An operator sees the technicians' notes that an approval would overrule."""

import re

import httpx
import pytest

NOTE = "DENEGADO: no purguen I&D"


@pytest.fixture
def console(world):
    with httpx.Client(base_url=world.rig.url("console"), trust_env=False, timeout=30) as client:
        yield client


def test_a_case_that_has_gone_to_a_person_is_not_said_to_be_approved(world):
    case = world.awaiting_approval()
    world.desk.take_over(case)

    done = world.rig.cli("approve", case.number)

    assert done.returncode == 1 and "a technician holds it" in done.stderr


# Last, since its repair starts the share's cooldown.
def test_the_console_and_the_api_show_the_notes_first_and_the_command_prints_them(world, console):
    rig, case, token = world.rig, world.awaiting_approval(), world.rig.settings["operator_token"]
    world.desk.note(case, NOTE)
    approval = rig.report("case", case.number)["approval"]["id"]
    console.post("/login", data={"token": token})
    csrf = re.search(r'name="csrf" value="([^"]+)"', console.get("/actions").text)[1]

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
