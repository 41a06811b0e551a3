"""Mistakes in how a runbook uses the directory's tools, found when the project is loaded."""

from collections.abc import Iterator, Mapping

from gateway.gate import directory_change
from gateway.requests.take_back import take_back_runbook
from gateway.tools.manifest import Manifest
from shared.project.placeholders import placeholders
from shared.project.runbook import NEW_ACCOUNT, Runbook


def directory_mistakes(runbook: Runbook, tools: Mapping[str, Manifest]) -> Iterator[str]:
    steps = runbook.steps()
    if not all(step.tool in tools for step in steps.values()):
        return
    changes = {key: directory_change(tools[step.tool]) for key, step in steps.items()}
    for key in (key for key, change in changes.items() if change):
        if runbook.kind != "request":
            yield f'{key}.tool: {steps[key].tool} changes the directory, which needs kind = "request"'
        elif key != "fix.0":
            yield f"{key}.tool: {steps[key].tool} changes the directory, so it must be the first fix, and the only such"
    if runbook.until and (changes["fix.0"] != "add_member" or len(runbook.fix) > 1):
        yield "until: the gateway can only take back access that one add_member fix granted"
    elif runbook.until and not take_back_runbook(tools):
        yield "until: taking access back needs the directory's membership and remove_member tools in tools/"
    used = {name for step in steps.values() for template in step.args.values() for name in placeholders(template)}
    if NEW_ACCOUNT in used and changes["fix.0"] != "create_account":
        yield f"{{{NEW_ACCOUNT}}} is only known to a runbook whose first fix is create_account"
