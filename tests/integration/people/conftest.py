import json
import os
import re
from contextlib import chdir, contextmanager
from unittest.mock import patch

import httpx
import pytest
from typer.testing import CliRunner

from console.cli.main import app
from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from practice.site import Site
from shared.gateway.people import ROLES
from tests.integration.people.provider import Provider


class Office:
    """A whole fleet with its console, a sign-on provider, and an operator of each role."""

    def __init__(self, rig, site):
        self.rig, self.desk, self.site = rig, rig.desk, site
        rig.up("redis", "scheduler", "worker", wait=False)
        self.provider = Provider(rig)
        groups = {f"oidc_{role}s": f"Mesa, {role}" for role in ROLES}
        rig.settings |= {"oidc_issuer": self.provider.url, "oidc_client_id": "console", **groups}
        rig.up("gateway", wait=False).up("console", oidc_client_secret="console-secret").await_up("gateway")
        self.provider.await_up()
        self.admin = rig.settings["operator_token"]
        self.tokens = {role: self.add(f"a.{role}", role) for role in ROLES}

    @contextmanager
    def shell(self, token):
        environment = patch.dict(os.environ, self.rig.env(operator_token=token), clear=True)
        # Logs would be bound to the runner's output, which is closed after each command.
        with chdir(self.rig.folder), environment, patch("shared.runtime.telemetry.configure_logs"):
            yield

    def cli(self, token, *words):
        """A command, in this process since starting one takes a second. What it raises is in `exception`."""
        with self.shell(token):
            return CliRunner().invoke(app, list(words))

    def report(self, *words):
        done = self.cli(self.admin, *words, "--json")
        assert done.exit_code == 0, done.exception
        return json.loads(done.stdout)

    def add(self, name, role):
        return self.report("operator", "add", name, "--role", role)["token"]

    def caller(self, process, token=None):
        headers = {"Accept-Language": "en"} | ({"Authorization": f"Bearer {token}"} if token else {})
        return httpx.Client(base_url=self.rig.url(process), headers=headers, trust_env=False, verify=False, timeout=30)

    def logged_in(self, token):
        browser = self.caller("console")
        assert browser.post("/login", data={"token": token}).status_code == 303
        return browser

    def csrf(self, browser):
        return re.search(r'name="csrf" value="([^"]+)"', browser.get("/audit").text)[1]

    def awaiting_approval(self):
        self.site.disk.fill()
        case = self.desk.add("Carpeta llena", "La carpeta compartida está llena", requester="luis.vega@example.org")
        # The gateway lists an approval before it has logged the outcome that asks for it.
        self.rig.until(lambda: "release" in self.desk.effects(case))
        with self.caller("gateway", self.admin) as gateway:
            (approval,) = gateway.get("/api/v1/approvals", params={"case": case.number}).json()
        return case, approval["id"]


@pytest.fixture(scope="package")
def office(tmp_path_factory, need):
    need("redis-server")
    folder = tmp_path_factory.mktemp("project")
    with serve() as desk, Site(folder / "site") as site:
        write_project(folder, site.url)
        for runbook in (folder / "runbooks").glob("*.toml"):  # Several tests fill the same disk, and none needs a hold.
            quick = runbook.read_text().replace("[probe]\n", "[probe]\nhold_seconds = 0\n")
            runbook.write_text(f"cooldown_minutes = 0\n{quick}")
        with Rig(folder, desk) as rig:
            yield Office(rig, site)
