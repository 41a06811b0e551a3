import os
import re
from pathlib import Path
from uuid import uuid4

from practice.model import call

DOCS = Path(__file__).parents[3] / "docs"


def test_the_manuals_examples_make_a_project_that_runs(rig, model, alerts):
    text = "".join((DOCS / f"{page}.md").read_text() for page in ("runbooks", "gateway", "webhooks"))
    files = re.findall(r"```\w*\n(?:#|//) (\S+)\n(.*?)```", text, re.DOTALL)
    for path, content in files:
        rig.write(path, content)
    rig.write("bin/lpstat", '#!/bin/sh\necho "printer $2 disabled since today"')
    Path("bin/lpstat").chmod(0o755)
    os.environ.update(MONITOR_TOKEN="m", TOOLCLAD_SECRET_PRINT="p", PATH=f"{Path.cwd()}/bin:{os.environ['PATH']}")
    model.script.append(call("queue_status", {"printer": "IMP-0042"}))
    model.script.append(call("publish", {"topic": "topic://alerts", "message": "IMP-0042 is down"}))

    reply = rig.start().post({"prompt": "IMP-0042 is silent", "severity": "high"}, path="/webhook/triage", token="m")

    assert (len(files), reply.status_code, [run["succeeded"] for run in reply.json()["tool_runs"]]) == (
        6,
        200,
        [True] * 2,
    )
    request = rig.request("1").model_copy(update={"runbook": "print-queue", "params": {"printer": "imp-0001"}})
    assert rig.finish(uuid4(), request).outcome == "needs_approval"
