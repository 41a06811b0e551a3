from types import SimpleNamespace

import pytest

from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from practice.site import Site
from tests.integration.console.runs import await_end


@pytest.fixture(scope="module")
def world(tmp_path_factory, need):
    """A whole fleet with its console. The tests of one module share it, each with cases of its own."""
    need("redis-server")
    folder = tmp_path_factory.mktemp("project")
    with serve() as desk, Site(folder / "site") as site:
        write_project(folder, site.url)
        for runbook in (folder / "runbooks").glob("*.toml"):  # No test here is about how long health must hold.
            runbook.write_text(runbook.read_text("utf-8").replace("[probe]", "[probe]\nhold_seconds = 0.5"), "utf-8")
        with Rig(folder, desk, console_wake_token="only-wakes") as rig:
            rig.up("redis", "gateway", "scheduler", "worker", "console")

            def handed_over(subject="Silla rota", text="Necesito una silla nueva"):
                case = desk.add(subject, text)
                rig.until(lambda: case.escalations)
                await_end(rig, case)
                return case

            def awaiting_approval():
                site.disk.fill()
                case = desk.add("Carpeta llena", "La carpeta compartida está llena")
                rig.until(lambda: case.number in str(rig.report("status")["waiting"]["approval"]))
                return case

            yield SimpleNamespace(
                desk=desk, site=site, rig=rig, handed_over=handed_over, awaiting_approval=awaiting_approval
            )
