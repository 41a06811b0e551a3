"""Each role against each act, by every way in. The expected answers all come from the one table."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from console.cli.main import app
from console.operations.client import Fleet
from console.web.access import OPEN, POSTS
from console.web.app import make_app
from shared.gateway.people import LEAST_ROLE, ROLES, NotAllowedError, Person
from shared.settings import load_settings


class Ways(NamedTuple):
    """How to try an act. Each names something that is not there, so one that is allowed changes little."""

    gateway: tuple[str, dict] | None
    command: str | None
    form: tuple[str, dict] | None = None
    api: str | None = None


def elsewhere(act):
    return ("decisions", {"key": "roles", "act": act})


WAYS = {
    "wake": Ways(None, None, api="cases/999/wake"),
    "requeue": Ways(("overrides", {"case": "999"}), "requeue 999", ("/requeue", {"case": "999"}), "cases/999/requeue"),
    "accept": Ways(elsewhere("accept"), None, ("/offer", {"case": "999", "choice": "run"}), "cases/999/offer/run"),
    "decline": Ways(elsewhere("decline"), None, api="cases/999/offer/decline"),
    "mark_sent": Ways(elsewhere("mark_sent"), None, ("/sent", {"case": "999"}), "cases/999/sent"),
    "dismiss": Ways(elsewhere("dismiss"), None, ("/dismiss", {"case": "999"}), "cases/999/dismiss"),
    "pick": Ways(
        ("picks", {"case": "999", "words": "a", "entry": "b"}),
        "pick 999 b",
        ("/pick", {"case": "999", "words": "a", "name": "b"}),
        "cases/999/pick?words=a&name=b",
    ),
    "forget": Ways(("picks/forget", {"words": "a"}), "picks --forget a", ("/picks/forget", {"words": "a"})),
    "pause": Ways(("pause", {}), "pause", ("/pause", {"reason": "a"}), "pause"),
    "resume": Ways(("resume", {}), "resume", ("/resume", {}), "resume"),
    "approve": Ways(
        ("approvals/x/approve", {}),
        "approval grant x",
        ("/decide", {"approval": "x", "verb": "approve"}),
        "approvals/x/approve",
    ),
    "deny": Ways(
        ("approvals/x/deny", {}), "approval deny x", ("/decide", {"approval": "x", "verb": "deny"}), "approvals/x/deny"
    ),
    "trust": Ways(("trust", {"runbook": "x"}), "trust x", ("/trust", {"runbook": "x"})),
    "hold": Ways(("holds", {}), "hold x --until never --reason a", ("/holds", {"until": "never", "reason": "a"})),
    "release": Ways(("holds/x/lift", {}), "lift x", ("/holds/lift", {"hold": "x"})),
    "reconcile": Ways(None, "invocation reconcile x --outcome failed --rationale a"),
    "clear_traits": Ways(elsewhere("clear_traits"), "traits --clear", ("/traits/clear", {})),
    "operators": Ways(("operators/remove", {"name": "x"}), "operator remove x"),
}

COMMANDS_THAT_DECIDE = {
    *("requeue", "approve", "deny", "pick", "picks", "pause", "resume", "hold", "lift", "trust", "traits"),
    *("wording", "approval grant", "approval deny", "invocation reconcile"),
    *("operator add", "operator list", "operator remove", "operator confirm"),
}
COMMANDS_THAT_READ = {
    *("status", "case", "holds", "incidents", "incident", "report", "audit log", "operator whoami"),
    *("approval list", "invocation list"),
}
COMMANDS_OF_THE_MACHINE = {
    *("demo", "run", "drill", "practice", "scheduler", "worker", "gateway", "console", "flower"),
    *("init", "doctor", "learn", "replay", "runbook test", "pack list", "pack add", "tool draft", "tool review"),
    *("backup", "restore", "audit verify", "audit key", "invocation inspect"),
}
"""These need the project's files or the fleet's own secrets, which no role gives."""


@pytest.mark.parametrize("role", ROLES)
def test_a_role_is_refused_just_what_the_table_denies_it(office, role):
    token = office.tokens[role]
    gateway, api, browser = office.caller("gateway", token), office.caller("console", token), office.logged_in(token)
    csrf, refused = office.csrf(browser), {}

    for act, ways in WAYS.items():
        if ways.gateway:
            refused[act, "gateway"] = (
                gateway.post(f"/api/v1/{ways.gateway[0]}", json=ways.gateway[1]).status_code == 403
            )
        if ways.command:
            refused[act, "cli"] = isinstance(office.cli(token, *ways.command.split()).exception, NotAllowedError)
        if ways.form:
            refused[act, "form"] = browser.post(ways.form[0], data=ways.form[1] | {"csrf": csrf}).status_code == 403
        if ways.api:
            refused[act, "api"] = api.post(f"/api/v1/{ways.api}").status_code == 403
    office.cli(office.admin, "resume")

    assert refused == {(act, way): not Person(name="a", role=role).may(act) for act, way in refused}
    seen = (browser.get("/"), api.get("/api/v1/status"), gateway.get("/api/v1/audit"))
    assert [each.status_code for each in seen] == [200] * 3


def test_every_act_is_tried_and_the_manual_gives_its_role():
    manual = (Path(__file__).parents[3] / "docs/people.md").read_text().splitlines()

    assert {"view", *WAYS} == set(LEAST_ROLE)
    for act, role in LEAST_ROLE.items():
        assert any(line.startswith(f"| `{role}` |") and f"`{act}`" in line for line in manual), act


@pytest.fixture
def console_app(office):
    with office.shell(office.admin):
        yield make_app(Fleet(load_settings()))


def test_every_route_of_the_console_refuses_a_stranger_and_every_post_a_viewer(office, console_app):
    routes = [(method, each.path) for each in iter_route_contexts(console_app.routes) for method in each.methods or ()]
    stranger, viewer = office.caller("console"), office.logged_in(office.tokens["viewer"])
    viewer.headers["Authorization"] = f"Bearer {office.tokens['viewer']}"
    form = {"csrf": office.csrf(viewer)}

    for method, path in (each for each in routes if each[1] not in (*OPEN, "/logout")):
        url = re.sub("{.*?}", "approve", path)
        refusal = stranger.request(method, url)
        assert refusal.status_code in (401, 403) or refusal.headers["location"].startswith("/login"), path
        if method != "GET":
            assert path in POSTS, f"give {path} its act in console/web/access.py"
            assert "has the role viewer" in viewer.request(method, url, data=form).text, path

    assert len(routes) > 30


def test_a_route_that_nobody_listed_needs_a_login_to_read_and_an_admin_to_post(office, console_app):
    console_app.api_route("/api/v1/new", methods=["GET", "POST"])(lambda: "done")
    client = TestClient(console_app)

    def status(method, role):
        headers = {"Authorization": f"Bearer {office.tokens.get(role, 'nobody')}"}
        return client.request(method, "/api/v1/new", headers=headers).status_code

    assert [status("GET", role) for role in (None, *ROLES)] == [401, 200, 200, 200, 200]
    assert [status("POST", role) for role in (None, *ROLES)] == [401, 403, 403, 403, 200]


def commands_of(group, path=()):
    for name, command in group.commands.items():
        yield from commands_of(command, (*path, name)) if hasattr(command, "commands") else [" ".join((*path, name))]


def test_every_command_is_known_to_decide_or_not_and_a_viewer_is_refused_the_rest(office):
    known = COMMANDS_THAT_DECIDE | COMMANDS_THAT_READ | COMMANDS_OF_THE_MACHINE
    case = office.desk.add_closed("Silla rota", "Necesito otra", group=1, age=1).id
    not_in_ways = (
        f"approve {case}",
        f"deny {case}",
        "operator add x --role admin",
        "operator list",
        "operator confirm x",
        "wording --clear",
    )
    tried = [*not_in_ways, *(ways.command for ways in WAYS.values() if ways.command)]

    assert set(commands_of(typer.main.get_command(app))) == known
    assert all(any(f"{line} ".startswith(f"{name} ") for line in tried) for name in COMMANDS_THAT_DECIDE)
    for line in not_in_ways:
        assert isinstance(office.cli(office.tokens["viewer"], *line.split()).exception, NotAllowedError), line
