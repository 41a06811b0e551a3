"""Command tools: the `[command]` section of a manifest, and running its program with a scrubbed environment."""

import math
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gateway.errors import InvalidCallError
from gateway.secrecy import hide
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.manifest import Manifest, ResourceLimits, Template, named_secrets
from gateway.tools.outputs import ToolResult
from gateway.tools.process import Launch, NotStartedError, Processes
from gateway.tools.sandbox import sandboxed
from shared.project.placeholders import fill, placeholders
from shared.project.runbook import Text
from shared.toml_file import StrictConfig

INTERPRETERS = re.compile(r"((ba|da|z|k|c|tc|fi|a|pw)?sh|python|pypy|perl|ruby|node|php|lua|[gm]?awk|env|xargs)[0-9.]*")
CLAUSE = re.compile(r"""\s*(\w+)\s*(==|!=)\s*(?:'([^']*)'|"([^"]*)"|([\w.-]+))\s*""")

# A string is split here, before any value goes in, so that no value is ever split.
Argv = Annotated[list[Text], BeforeValidator(lambda words: shlex.split(words) if isinstance(words, str) else words)]


class Conditional(StrictConfig):
    when: str
    template: Argv

    @cached_property
    def clauses(self) -> list[tuple[str, bool, str]]:
        """Each argument's name, whether it must be equal, and to what."""
        found = [CLAUSE.fullmatch(clause) for clause in self.when.split(" and ")]
        if not all(found):
            raise ValueError("a conditional's when must be like `mode == 'fast' and port != ''`")
        return [(each[1], each[2] == "==", each[3] or each[4] or each[5] or "") for each in found if each]


class CommandSection(StrictConfig):
    exec: list[Text] = []
    template: Argv = []
    defaults: dict[str, Text] = {}
    mappings: dict[str, dict[str, Argv]] = {}
    conditionals: dict[str, Conditional] = {}
    end_of_options: Literal["--"] | None = None
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Text] = {}
    success_codes: list[int] = [0]

    @property
    def argv(self) -> list[str]:
        return self.exec or self.template

    @cached_property
    def groups(self) -> set[str]:
        """The entries that stand for any number of words."""
        return {f"{{_{name}_flags}}" for name in self.mappings} | {f"{{_{name}}}" for name in self.conditionals}

    def words(self) -> Iterator[str]:
        yield from (word for word in self.argv if word not in self.groups)
        yield from (word for table in self.mappings.values() for words in table.values() for word in words)
        yield from (word for each in self.conditionals.values() for word in each.template)


@dataclass(frozen=True, repr=False)
class CommandAction:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    secrets: tuple[str, ...]

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        return {"argv": [hide(word, hidden) for word in self.argv]}

    def summary(self, hidden: Sequence[str]) -> str:
        return shlex.join(hide(word, hidden) for word in self.argv)


class CommandManifest(Manifest):
    command: CommandSection

    @model_validator(mode="after")
    def _runs_a_fixed_program(self) -> Self:
        if bool(self.command.exec) == bool(self.command.template):
            raise ValueError("command: needs exactly one of exec and template")
        program = self.command.argv[0]
        if placeholders(program) or self.tool.binary not in (program, PurePath(program).name):
            raise ValueError("tool.binary: must be the first word of the command, written out")
        if INTERPRETERS.fullmatch(PurePath(program).name):
            self._check_interpreter()
        return self

    def _check_interpreter(self) -> None:
        if not self.tool.allow_interpreter:
            raise ValueError(f"tool.binary: {self.tool.binary} runs code; set allow_interpreter = true if it is meant")
        for flag, script in zip(self.command.argv, self.command.argv[1:], strict=False):
            if re.fullmatch("-[a-z]*[ce]", flag) and not self.args.keys().isdisjoint(placeholders(script)):
                raise ValueError(
                    "command: an argument inside the script would be run as code; pass it after the script"
                )

    @model_validator(mode="after")
    def _chooses_by_its_arguments(self) -> Self:
        for name, table in self.command.mappings.items():
            values = self._possible_values(name)
            if not values or not table.keys() >= set(values):
                raise ValueError(f"command.mappings.{name}: must map every value of an enum or boolean argument")
        for name, conditional in self.command.conditionals.items():
            if not self.args.keys() >= {clause[0] for clause in conditional.clauses}:
                raise ValueError(f"command.conditionals.{name}.when: names something that is no argument")
        return self

    def _possible_values(self, name: str) -> list[str]:
        if name not in self.args:
            return []
        return ["true", "false"] if self.args[name].type == "boolean" else self.args[name].allowed

    @property
    def defaults(self) -> Mapping[str, str]:
        return self.command.defaults

    def templates(self) -> Iterator[Template]:
        for word in self.command.words():
            yield Template("command", word, may_hold_secrets=False)
        for name, value in self.command.env.items():
            yield Template(f"command.env.{name}", value, may_hold_secrets=True)

    def warnings(self) -> Iterator[str]:
        if not shutil.which(self.command.argv[0]):
            yield f"tool.binary: {self.command.argv[0]} is not installed here, or is not executable"

    def action(self, values: Mapping[str, str]) -> CommandAction:
        env = {name: fill(template, values.__getitem__) for name, template in self.command.env.items()}
        return CommandAction(_argv(self, self.command, values), env, named_secrets(self.command.env, env))


def _argv(manifest: Manifest, command: CommandSection, values: Mapping[str, str]) -> tuple[str, ...]:
    groups = {f"{{_{name}_flags}}": table.get(values[name], []) for name, table in command.mappings.items()}
    for name, conditional in command.conditionals.items():
        holds = all((values[arg] == other) == equal for arg, equal, other in conditional.clauses)
        groups[f"{{_{name}}}"] = conditional.template if holds else []
    words = [word for entry in command.argv for word in groups.get(entry, [entry])]
    if command.end_of_options and "--" not in words:
        operands = {f"{{{name}}}" for name in manifest.args}
        words.insert(1 + max(place for place, word in enumerate(words) if word not in operands), "--")
    argv = tuple(fill(word, values.__getitem__) for word in words)
    options_end = words.index("--") if "--" in words else len(words)
    for word, filled in zip(words[:options_end], argv, strict=False):
        # Many programs read `@name` as "the contents of this file".
        if word.startswith("{") and filled.startswith(("-", "@")):
            _refuse_as_option(manifest, word)
    return argv


def _refuse_as_option(manifest: Manifest, word: str) -> None:
    for name in placeholders(word):
        arg = manifest.args.get(name)
        if arg and not (arg.allow_leading_dash or arg.allowed or arg.type in ("integer", "number")):
            raise InvalidCallError(f"{name} would be read as an option")


class CommandExecutor:
    def __init__(self, context: ExecutorContext) -> None:
        self._processes = Processes(context.db)
        self._memory_bytes = context.settings.gateway.tool_memory_mb * 2**20
        self._env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": os.environ.get("HOME", "/"), "LANG": "C.UTF-8"}

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        manifest, action = call.manifest, call.action
        assert isinstance(manifest, CommandManifest) and isinstance(action, CommandAction)
        try:
            launch = self._launch(manifest, action, seconds, sandbox=sandbox)
            ended = await self._processes.run(launch, seconds, max_bytes=manifest.output.max_bytes)
        except NotStartedError as error:
            return ToolResult(problem=f"{action.argv[0]} could not be started: {error}", ran=False)
        code = ended.code
        if code is None:
            problem = f"timed out after {seconds:.3g} s"
        elif code < 0 or (sandbox and code > 128):  # Bubblewrap reports a signal as a shell does.
            problem = f"ended by signal {abs(code) % 128}"
            code = None
        else:
            problem = "" if code in manifest.command.success_codes else f"exit code {code}"
        return ToolResult(ended.output, ended.stderr, code, problem, truncated=ended.truncated)

    def _launch(self, manifest: CommandManifest, action: CommandAction, seconds: float, *, sandbox: bool) -> Launch:
        if not (program := shutil.which(action.argv[0])):
            raise NotStartedError("no such program")
        argv = [str(Path(program).absolute()), *action.argv[1:]]
        if sandbox:
            argv = sandboxed(argv, network=manifest.tool.network_egress)
        return Launch(argv, {**self._env, **action.env}, self._limits(manifest.tool.limits, seconds))

    def _limits(self, asked: ResourceLimits, seconds: float) -> dict[str, int]:
        limits = {
            "core": 0,
            "cpu": asked.cpu_seconds or math.ceil(seconds) * (os.cpu_count() or 1),
            # Not the address space by default, of which Go and Java reserve far more than they use.
            "data": self._memory_bytes,
            "as": asked.address_space_bytes,
            "nofile": asked.nofile,
            "nproc": asked.nproc,
            "fsize": asked.fsize_bytes,
        }
        return {name: value for name, value in limits.items() if value is not None}
