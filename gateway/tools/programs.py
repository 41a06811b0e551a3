"""Running a manifest's programs: a scrubbed environment, the manifest's limits, and the agent's confinement."""

import math
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.outputs import ToolResult
from gateway.tools.system.process import Exit, Launch, NotStartedError, Processes
from gateway.tools.system.sandbox import sandboxed
from gateway.tools.system.scratch import OUTPUT_FILE, scratch_folder, scratch_path

PARSER_SECONDS = 30
CORES = os.cpu_count() or 1
IN_CLUSTER = ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT")
"""By these kubectl and helm find the API server, and know to use the pod's service account."""


def base_environment() -> dict[str, str]:
    """All that a program gets of the gateway's environment."""
    env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": os.environ.get("HOME", "/"), "LANG": "C.UTF-8"}
    return env | {name: os.environ[name] for name in IN_CLUSTER if name in os.environ}


class Programs:
    def __init__(self, context: ExecutorContext) -> None:
        self._processes = Processes(context.db)
        self._memory_mb = context.settings.gateway.tool_memory_mb
        self._env = base_environment()
        self._places: dict[str, str] = {}

    async def run(
        self,
        call: ToolCall,
        argv: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        *,
        sandbox: bool,
        writable: Path | None = None,
    ) -> Exit:
        """Raises NotStartedError if the program could not be started. A sandbox lets it write in `writable`."""
        launch = self.launch(call, argv, env, seconds, sandbox=sandbox, writable=writable)
        return await self._processes.run(launch, seconds, max_bytes=call.manifest.output.max_bytes)

    def launch(
        self,
        call: ToolCall,
        argv: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        *,
        sandbox: bool,
        writable: Path | None = None,
    ) -> Launch:
        """How the program is to be started. Raises NotStartedError if there is none of that name."""
        words = [self._locate(argv[0]), *argv[1:]]
        if sandbox:
            words = sandboxed(words, network=call.manifest.tool.network_egress, writable=writable)
        return Launch(words, {**self._env, **env}, self._limits(call, seconds))

    async def parse(self, call: ToolCall, result: ToolResult, *, sandbox: bool) -> ToolResult:
        """Adds what the manifest's parsing program makes of the output. That is empty if the program fails."""
        try:
            with scratch_folder(scratch_path(call.scan_id)) as folder:
                (folder / OUTPUT_FILE).write_text(result.hidden_output, encoding="utf-8")
                argv = [call.manifest.output.parser, str(folder / OUTPUT_FILE)]
                ended = await self.run(call, argv, {}, PARSER_SECONDS, sandbox=sandbox, writable=folder)
        except (NotStartedError, OSError):
            return replace(result, parsed="")
        return replace(result, parsed=ended.output if ended.code == 0 else "")

    def _locate(self, name: str) -> str:
        """As a shell does, it searches PATH again only once the program is no longer where it was found."""
        if name not in self._places or not os.access(self._places[name], os.X_OK):
            if not (program := shutil.which(name)):
                raise NotStartedError("no such program")
            self._places[name] = str(Path(program).absolute())
        return self._places[name]

    def _limits(self, call: ToolCall, seconds: float) -> dict[str, int]:
        asked, ceiling = call.manifest.tool.limits, call.ceiling
        cpu_seconds = asked.cpu_seconds or math.ceil(seconds) * CORES
        if ceiling.cpu_cores:
            cpu_seconds = min(cpu_seconds, math.ceil(seconds * ceiling.cpu_cores))
        limits = {
            "core": 0,
            "cpu": cpu_seconds,
            # Not the address space by default, of which Go and Java reserve far more than they use.
            "data": min(self._memory_mb, ceiling.memory_mb or self._memory_mb) * 2**20,
            "as": asked.address_space_bytes,
            "nofile": asked.nofile,
            "nproc": asked.nproc,
            "fsize": asked.fsize_bytes,
        }
        return {name: value for name, value in limits.items() if value is not None}
