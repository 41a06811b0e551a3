"""An offer is answered at the command line and through the API, on a real fleet."""

import httpx
import pytest

from tests.integration.console.runs import await_end


@pytest.fixture(scope="module")
def offered(world):
    """Three cases with a fix on offer, each with its printer."""
    filed = []
    for printer in ("IMP-0201", "IMP-0202", "IMP-0203"):
        world.site.printers.stop(printer)
        with world.desk.lock:
            case = world.desk.add("No imprime", f"La impresora {printer} no imprime")
            world.desk.note(case, "Lo reviso por la tarde.")
        filed.append((case, printer))
    world.rig.until(lambda: all(case.escalations for case, _ in filed))
    for case, _ in filed:
        await_end(world.rig, case)
    return filed


def api(world, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(
        base_url=f"{world.rig.url('console')}/api/v1/cases/", headers=headers, trust_env=False, timeout=30
    )


def token_of(world, name, role):
    return world.rig.report("operator", "add", name, "--role", role)["token"]


def test_a_technician_accepts_at_the_command_line_and_is_named(world, offered):
    rig, (case, printer) = world.rig, offered[0]

    done = rig.cli("approve", case.number, operator_token=token_of(world, "marta", "technician"))

    assert done.returncode == 0, done.stderr
    assert all(each in done.stdout for each in (f"printer_restart({printer})", "Lo reviso por la tarde."))
    rig.until(lambda: case.state == "resolved")
    assert world.site.repairs["impresion", printer] == 1
    assert "aceptada por marta" in str(case.notes)
    assert "marta" in str(rig.report("audit", "log", "--case", case.number))


def test_the_api_shows_what_was_written_since_and_runs_a_repeated_answer_once(world, offered):
    case, printer = offered[1]
    world.desk.note(case, "Ya terminó la nómina.")
    accept = f"{case.number}/offer/run_and_leave_open"
    with api(world, token_of(world, "luis", "viewer")) as viewer:
        shown = viewer.get(f"{case.number}/offer").json()
        assert viewer.post(accept, params={"seen": shown["comments"]}).status_code == 403

    with api(world, world.rig.settings["operator_token"]) as admin:
        unseen = admin.post(accept)
        assert (unseen.status_code, unseen.json()["notes"]) == (409, ["Ya terminó la nómina."])
        assert admin.post(accept, params={"seen": shown["comments"], "offer": "another"}).status_code == 409
        exact = {"seen": shown["comments"], "offer": shown["id"]}
        assert [admin.post(accept, params=exact).status_code for _ in range(2)] == [200, 200]
        assert admin.post(f"{case.number}/offer/decline").status_code == 409

    world.rig.until(lambda: len(case.escalations) == 2)
    assert (case.state, world.site.repairs["impresion", printer]) == ("open", 1)


def test_a_declined_offer_cannot_be_accepted(world, offered):
    rig, (case, printer) = world.rig, offered[2]

    assert rig.cli("deny", case.number, "--reason", "Es el tóner").returncode == 0

    rig.until(lambda: "Es el tóner" in str(case.notes) and not case.lease)
    await_end(rig, case)
    assert rig.cli("approve", case.number).returncode == 1
    assert not world.site.repairs["impresion", printer]
