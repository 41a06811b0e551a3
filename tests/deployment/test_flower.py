import socket

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from practice.rig import Rig
from practice.server import serve
from shared.settings.flower import FlowerSettings
from tests.deployment.watched_fleet import CANARY


@pytest.fixture
def rig(tmp_path):
    """With no Redis running."""
    with serve() as desk, Rig(tmp_path, desk) as rig:
        yield rig


@pytest.mark.parametrize("path", ["/", "/tasks", "/api/tasks", "/metrics", "/static/js/flower.js", "/nowhere"])
@pytest.mark.parametrize("login", [None, ("operator", ""), ("operator", "wrong"), ("josé", "contraseña")])
def test_nothing_is_shown_without_the_login(fleet, path, login):
    answer = fleet.flower(path, auth=login)

    assert answer.status_code == 401
    assert answer.headers["WWW-Authenticate"].startswith("Basic")


def test_the_login_changes_nothing(fleet):
    worker = next(iter(fleet.flower("/api/workers?refresh=1").json()))

    for path in (f"/api/worker/shutdown/{worker}", "/api/task/send-task/claim", "/api/task/revoke/1"):
        assert fleet.flower(path, "POST").status_code == 403


def test_no_page_holds_case_text_or_a_secret(fleet):
    workers, tasks = fleet.flower("/api/workers?refresh=1").json(), fleet.flower("/api/tasks").json()
    paths = ["/", "/tasks", "/broker", "/metrics", "/api/workers", "/api/tasks", "/api/queues/length"]
    paths += [*(f"/worker/{name}" for name in workers), *(f"/task/{uuid}" for uuid in tasks)]

    pages = {path: fleet.flower(path).raise_for_status().text for path in paths}

    assert [path for path, text in pages.items() if CANARY in text] == []
    # The places where they would have been.
    assert "redis://" in pages["/broker"] and "broker_url" in pages["/api/workers"] and tasks


def test_a_search_for_a_case_number_shows_its_stages(fleet, need):
    number = fleet.cases[0].number
    login = {"username": "operator", "password": fleet.settings["operator_token"]}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need("chromium")).new_page(http_credentials=login)
        page.goto(fleet.url("flower") + "/tasks")
        page.locator("input[type=search]").fill(number)
        rows = page.locator("#tasks-table tbody tr")

        expect(rows.filter(has_not_text=number)).to_have_count(0, timeout=30_000)
        for stage in ("claim", "analyse", "diagnose", "resolve"):
            expect(rows.filter(has_text=stage).first).to_contain_text(number, timeout=30_000)


def test_its_own_password_replaces_the_operator_token_and_it_needs_no_redis_to_start_or_stop(rig):
    rig.up("flower", flower_password="for, watchers: only")

    def status(password):
        return httpx.get(rig.url("flower"), auth=("operator", password), trust_env=False, timeout=30).status_code

    assert (status("for, watchers: only"), status(rig.settings["operator_token"])) == (200, 401)
    assert rig.terminate("flower") == [0]


def test_it_does_not_start_without_a_login(rig):
    done = rig.cli("flower", operator_token=None)

    assert done.returncode == 2
    assert "KLEEFLEET_FLOWER_PASSWORD" in done.stderr


def test_a_busy_port_is_named(rig):
    with socket.create_server(("127.0.0.1", rig.ports["flower"])):
        done = rig.cli("flower")

    assert done.returncode == 2
    assert "flower.listen: cannot listen" in done.stderr


def test_it_listens_on_loopback_by_default():
    assert FlowerSettings().listen.startswith("127.0.0.1:")
