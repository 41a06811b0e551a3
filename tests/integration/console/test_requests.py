"""Requests as an operator meets them: a whole fleet on a real directory and mail server, from a browser and the CLI."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from console.packs.install import add_pack
from practice.mail import links
from practice.mail.server import PracticeMailServer
from practice.rig import Rig
from practice.server import serve
from tests.integration.console.runs import await_end
from tests.integration.console.test_browser import browser, not_refreshing, page, tab  # noqa: F401
from tests.integration.servers.base import DOMAIN
from tests.integration.servers.fixtures import running
from tests.integration.servers.slapd import Slapd

ANA = f"ana.ruiz@{DOMAIN}"


def fill(directory):
    boss = directory.add_person("olga.prat", "Olga Prat")
    people = {"ana.ruiz": "Ana Ruiz", "jperez": "Juan Pérez", "jperez2": "Juan Pérez"}
    dn = {account: directory.add_person(account, name, boss) for account, name in people.items()}
    groups = ("VPN-Usuarios", "LIC-Visio", "LIC-Project", "DL-Ventas", "FS-017")
    return dn | {name: directory.add_group(name, "", boss) for name in groups}


@pytest.fixture(scope="module")
def world(tmp_path_factory, need):
    need("redis-server")
    folder = tmp_path_factory.mktemp("project")
    add_pack("directory", folder)
    with running(Slapd) as directory, PracticeMailServer() as mail, serve() as desk:
        dn = fill(directory)
        with Rig(folder, desk, mail_url=mail.url, mail_sender=f"desk@{DOMAIN}", **directory.environment()) as rig:
            rig.settings["console_url"] = rig.url("console")
            rig.up("redis", "gateway", "scheduler", "worker", "console")

            def ask(text):
                case = desk.add("Solicitud de acceso", text, requester=ANA)
                rig.until(lambda: {"release", "escalate"} & set(desk.effects(case)))
                await_end(rig, case)
                return case

            yield SimpleNamespace(
                desk=desk,
                rig=rig,
                mail=mail,
                ask=ask,
                link=lambda case: rig.until(lambda: mail.about(case.number))[0].link,
                has=lambda person, group: directory.is_member(dn[person], dn[group]),
            )


def written(world, case):
    return " ".join(str(call.body) for call in world.desk.calls("POST", case))


def test_an_operator_picks_a_namesake_and_the_owner_is_then_asked(world, page):  # noqa: F811
    case = world.ask("Por favor agreguen a Juan Pérez al grupo VPN-Usuarios.")
    assert (case.state, world.mail.about(case.number)) == ("waiting", [])

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/waiting")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    late = not_refreshing(tab(page, "/waiting"))
    page.get_by_role("button", name="Pick Juan Pérez (jperez2)").click()
    expect(page.get_by_role("status")).to_contain_text("is Juan Pérez (jperez2)")
    late.get_by_role("button", name="Pick Juan Pérez (jperez)").click()
    expect(late.get_by_role("status")).to_contain_text("Already done, and not changed")
    expect(late.get_by_role("status")).to_contain_text("is Juan Pérez (jperez2)")

    assert links.decide(world.link(case), approve=True)
    world.rig.until(lambda: case.state == "resolved")
    assert (world.has("jperez", "VPN-Usuarios"), world.has("jperez2", "VPN-Usuarios")) == (False, True)
    page.goto(f"/cases/{case.number}")
    expect(page.locator(".part").first).to_contain_text("Done. Approved by Olga Prat (olga.prat).")


def test_a_picked_folder_is_remembered_until_it_is_forgotten(world):
    case, cli = world.ask("Necesito acceso a la carpeta K:\\Obras"), world.rig.cli
    assert 'Which group is "K:\\Obras"?' in cli("pick", case.number).stdout
    wrong = cli("pick", case.number, "FS-999")
    assert (wrong.returncode, "FS-999" in wrong.stderr) == (1, True)

    assert cli("pick", case.number, "FS-017").returncode == 0
    assert world.link(case)
    assert [(each["words"], each["case"]) for each in world.rig.report("picks")] == [("k:\\obras", case.number)]
    assert cli("picks", "--forget", "K:\\Obras").returncode == 0
    assert world.rig.report("picks") == []


def test_an_operator_sees_who_is_asked_and_can_deny_but_not_approve(world, page):  # noqa: F811
    case = world.ask("Agréguenme al grupo DL-Ventas, por favor.")

    page.goto(f"/cases/{case.number}")
    expect(page.locator(".ask")).to_contain_text("Asked by mail: Olga Prat (olga.prat).")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    refused = world.rig.cli("approve", case.number)
    assert (refused.returncode, "only Olga Prat (olga.prat) can approve" in refused.stderr) == (1, True)

    found = tab(page, "/cases?q=(ana.ruiz):+DL-Ventas")  # As the directory names them, which the case does not.
    expect(found.locator("tbody .number")).to_have_text([case.number])

    page.get_by_role("button", name="Deny").click()
    world.rig.until(lambda: case.escalations)
    assert not world.has("ana.ruiz", "DL-Ventas")


def test_a_link_outlives_a_comment_and_dies_with_its_request(world):
    case = world.ask("Agréguenme al grupo LIC-Visio, por favor.")
    link = world.link(case)

    world.desk.reply(case, "Gracias, quedo atenta.")
    world.rig.until(lambda: world.desk.effects(case).count("release") == 2)
    assert (links.look(link), len(world.mail.about(case.number)), len(case.diagnoses)) == ("approval", 1, 1)

    world.desk.reply(case, "Ya no lo necesito, cancelen la solicitud.")
    world.rig.until(lambda: case.escalations and links.look(link) == "spent")


def test_a_scheduled_request_shows_its_day_even_after_redis_is_emptied(world):
    day = datetime.now(UTC).date() + timedelta(days=20)
    case = world.ask(f"Agréguenme al grupo LIC-Project a partir del {day}.")
    assert links.decide(world.link(case), approve=True)
    world.rig.until(lambda: case.state == "waiting" and not case.lease)
    assert f"Fecha en que se aplica: {day}" in written(world, case)

    world.rig.wipe_redis()
    world.rig.until(lambda: f"It runs on {day}." in world.rig.cli("status").stdout)
    assert (case.state, world.has("ana.ruiz", "LIC-Project")) == ("waiting", False)
