"""One call of a read-only tool, for a model that is investigating a case."""

from typing import Any

from gateway.errors import InvalidCallError
from gateway.gate import DeniedError, Gate
from gateway.invocations import Reason, Run
from gateway.policy.cedar import Principal
from gateway.project import Project
from gateway.services import Services
from gateway.storage.canonical import cut
from gateway.tools.call import prepare
from gateway.tools.manifest import Manifest
from gateway.tools.secrecy import without_named_secrets
from shared.project.runbook import as_text

OUTPUT_BYTES = 8000


def read_only_tools(project: Project) -> dict[str, Manifest]:
    return {name: each for name, each in project.tools.items() if each.tool.read_only and not each.tool.needs_approval}


async def run_check(services: Services, tool: str, args: dict[str, Any], seconds: float, run: Run) -> Reason:
    gate = Gate(services, run, Principal("Fleet", "investigation"))
    shown = {name[:64]: str(as_text(value))[:256] for name, value in args.items()}
    try:
        if not (manifest := read_only_tools(services.project).get(tool)):
            raise InvalidCallError("there is no read-only tool of that name")
        call = prepare(manifest, args, services.project.scope)
        shown = {name: value for name, value in call.args.items() if value}
        async with services.effects.slots:
            output = (await gate.dispatch(gate.grant(call, "check"), seconds=seconds)).summary
    except InvalidCallError as mistake:
        output = f"[Policy denied] {gate.denial(tool, 'check', str(mistake))}"
    except DeniedError as denial:
        output = f"[Policy denied] {denial}"
    run.result["check"] = {"tool": tool, "args": without_named_secrets(shown), "output": cut(output, OUTPUT_BYTES)}
    return "Completed"
