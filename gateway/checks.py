"""One call of a read-only tool, for a model that is investigating a case."""

from typing import Any

from gateway.canonical import cut
from gateway.errors import InvalidCallError
from gateway.gate import DeniedError, Gate, Toolbox
from gateway.invocations.invocation import Invocation
from gateway.invocations.results import Stop, Termination
from gateway.policy.cedar import Principal
from gateway.secrecy import without_named_secrets
from gateway.tools.call import prepare
from gateway.tools.manifest import Manifest
from shared.project.runbook import as_text

OUTPUT_BYTES = 8000


def read_only_tools(toolbox: Toolbox) -> dict[str, Manifest]:
    return {name: each for name, each in toolbox.tools.items() if each.tool.read_only and not each.tool.needs_approval}


async def run_check(
    toolbox: Toolbox, tool: str, args: dict[str, Any], seconds: float, invocation: Invocation
) -> Termination:
    gate = Gate(toolbox, invocation, Principal("Fleet", "investigation"))
    shown = {name[:64]: str(as_text(value))[:256] for name, value in args.items()}
    try:
        if not (manifest := read_only_tools(toolbox).get(tool)):
            raise InvalidCallError("there is no read-only tool of that name")
        call = prepare(manifest, args, toolbox.scope)
        shown = {name: value for name, value in call.args.items() if value}
        async with toolbox.executors.slots:
            output = (await gate.dispatch(gate.grant(call, "check"), seconds=seconds)).summary
    except InvalidCallError as mistake:
        output = f"[Policy denied] {gate.denial(tool, 'check', str(mistake))}"
    except DeniedError as denial:
        output = f"[Policy denied] {denial}"
    invocation.report["check"] = {
        "tool": tool,
        "args": without_named_secrets(shown),
        "output": cut(output, OUTPUT_BYTES),
    }
    return Stop.COMPLETED
