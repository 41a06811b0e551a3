"""Running a playbook."""

from gateway.tools.ansible.manifest import PROGRAM, AnsibleAction, AnsibleManifest, file_digest
from gateway.tools.ansible.recap import Recap
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.outputs import ToolResult
from gateway.tools.programs import Programs
from gateway.tools.system.process import Exit, NotStartedError
from gateway.tools.system.scratch import scratch_folder, scratch_path

# These outrank any ansible.cfg, so that the recap is printed in the form that is read.
PLAIN_OUTPUT = {
    "ANSIBLE_STDOUT_CALLBACK": "default",
    "ANSIBLE_FORCE_COLOR": "0",
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_NOCOWS": "1",
}


class AnsibleExecutor:
    def __init__(self, context: ExecutorContext) -> None:
        self._programs = Programs(context)

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        manifest, action = call.manifest, call.action
        assert isinstance(manifest, AnsibleManifest) and isinstance(action, AnsibleAction)
        if file_digest(manifest.ansible.playbook) != manifest.playbook_digest:
            return ToolResult(problem=f"{manifest.ansible.playbook} was edited after this call was allowed", ran=False)
        with scratch_folder(scratch_path(call.scan_id)) as folder:
            variables = folder / "variables.yml"
            variables.write_text(action.variables, encoding="utf-8")
            argv = [*action.argv, f"--extra-vars=@{variables}"]
            env = {"ANSIBLE_LOCAL_TEMP": str(folder), **action.env, **PLAIN_OUTPUT}
            try:
                ended = await self._programs.run(call, argv, env, seconds, sandbox=sandbox, writable=folder)
            except NotStartedError as error:
                return ToolResult(problem=f"{PROGRAM} could not be started: {error}", ran=False)
        return _result(ended, seconds, is_check=manifest.ansible.check)


def _result(ended: Exit, seconds: float, *, is_check: bool) -> ToolResult:
    recap = Recap.of(ended.output)
    events = "\n".join(recap.events)
    if ended.code is None:
        return ToolResult(events, ended.stderr, problem=f"timed out after {seconds:.3g} s")
    if ended.code < 0 or ended.truncated:
        return ToolResult(events, ended.stderr, problem="its recap was lost", truncated=ended.truncated)
    if problem := recap.problem(ended.code, is_check=is_check):
        return ToolResult(events, ended.stderr, None if recap.is_interrupted else ended.code, problem)
    return ToolResult(f"{recap.verdict(is_check=is_check)}\n{events}".strip(), ended.stderr, ended.code)
