"""Command tools: the `[command]` section of a manifest, and running its program with a scrubbed environment."""

import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gateway.errors import InvalidCallError
from gateway.secrecy import hide
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.manifest import Manifest, Template, VariableName, is_unset, named_secrets
from gateway.tools.outputs import ToolResult
from gateway.tools.programs import Programs
from gateway.tools.system.process import NotStartedError
from gateway.tools.system.scratch import OUTPUT_FILE, scratch_folder, scratch_path, written_output
from shared.project.placeholders import fill, placeholders
from shared.project.runbook import Text
from shared.toml_file import StrictConfig

INTERPRETERS = re.compile(r"((ba|da|z|k|c|tc|fi|a|pw)?sh|python|pypy|perl|ruby|node|php|lua|[gm]?awk|env|xargs)[0-9.]*")
FOLDER_PLACEHOLDERS = ("_output_file", "_evidence_dir")
OTHER_CONDITIONALS = "{_conditional_flags}"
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
    executor: str = Field("", exclude_if=is_unset)
    defaults: dict[str, Text] = {}
    mappings: dict[str, dict[str, Argv]] = {}
    conditionals: dict[str, Conditional] = {}
    end_of_options: Literal["--"] | None = None
    env: dict[VariableName, Text] = {}
    success_codes: list[int] = [0]

    @property
    def argv(self) -> list[str]:
        return [self.executor] if self.executor else self.exec or self.template

    @cached_property
    def mapped(self) -> dict[str, str]:
        """The argument behind each mapping's entry. ToolClad also calls the main mapping `{_scan_flags}`."""
        entries = {f"{{_{name}_flags}}": name for name in self.mappings}
        main = list(self.mappings) if len(self.mappings) == 1 else [n for n in self.mappings if n == "scan_type"]
        return {"{_scan_flags}": main[0]} | entries if main else entries

    @cached_property
    def entries(self) -> list[str]:
        """`argv`, with an entry for every conditional. One that has no place of its own follows the other options."""
        unplaced = [f"{{_{name}}}" for name in self.conditionals if f"{{_{name}}}" not in self.argv]
        argv = self.argv
        if OTHER_CONDITIONALS in argv and "conditional_flags" not in self.conditionals:
            place = argv.index(OTHER_CONDITIONALS)
            return [*argv[:place], *unplaced, *argv[place + 1 :]]
        place = argv.index("--") if "--" in argv else len(argv)
        while self.end_of_options and "--" not in argv and re.fullmatch(r"\{[A-Za-z]\w*\}", argv[place - 1]):
            place -= 1
        return [*argv[:place], *unplaced, *argv[place:]]

    @cached_property
    def groups(self) -> set[str]:
        """The entries that stand for any number of words."""
        return set(self.mapped) | {f"{{_{name}}}" for name in self.conditionals}

    def words(self) -> Iterator[str]:
        yield from (word for word in self.entries if word not in self.groups)
        yield from (word for table in self.mappings.values() for words in table.values() for word in words)
        yield from (word for each in self.conditionals.values() for word in each.template)


@dataclass(frozen=True, repr=False)
class CommandAction:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    secrets: tuple[str, ...]
    folder: Path | None = None
    """The call's private folder, if the manifest uses one."""

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        return {"argv": [hide(word, hidden) for word in self.argv]}

    def summary(self, hidden: Sequence[str]) -> str:
        return shlex.join(hide(word, hidden) for word in self.argv)


class CommandManifest(Manifest):
    command: CommandSection

    @model_validator(mode="after")
    def _runs_a_fixed_program(self) -> Self:
        if bool(self.command.executor) == bool(self.command.exec or self.command.template):
            raise ValueError("command: needs exec or template, or else executor")
        program = self.command.argv[0]
        # An executor is a wrapper, so `binary` names the program that it goes on to run.
        is_named = self.command.executor or self.tool.binary in (program, PurePath(program).name)
        if placeholders(program) or not is_named:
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

    @property
    def built_in_placeholders(self) -> tuple[str, ...]:
        return (*super().built_in_placeholders, *FOLDER_PLACEHOLDERS)

    @cached_property
    def _used_placeholders(self) -> set[str]:
        return {name for template in self.templates() for name in placeholders(template.text)}

    def templates(self) -> Iterator[Template]:
        for word in self.command.words():
            yield Template("command", word, may_hold_secrets=False)
        for name, value in self.command.env.items():
            yield Template(f"command.env.{name}", value, may_hold_secrets=True)

    def warnings(self) -> Iterator[str]:
        if not shutil.which(self.command.argv[0]):
            yield f"tool.binary: {self.command.argv[0]} is not installed here, or is not executable"
        placed = {name for entry, name in self.command.mapped.items() if entry in self.command.argv}
        for name in sorted(self.command.mappings.keys() - placed):
            yield f"command.mappings.{name}: has no effect, since the command has no {{_{name}_flags}}"
        if "_evidence_dir" in self._used_placeholders:
            yield "command: {_evidence_dir} is removed after the call; what is to be kept belongs in {_output_file}"

    def action(self, values: Mapping[str, str]) -> CommandAction:
        folder = None
        if self.command.executor or not self._used_placeholders.isdisjoint(FOLDER_PLACEHOLDERS):
            folder = scratch_path(values["_scan_id"])
            values = {"_evidence_dir": str(folder), "_output_file": str(folder / OUTPUT_FILE), **values}
        env = {name: fill(template, values.__getitem__) for name, template in self.command.env.items()}
        secrets = named_secrets(self.command.env, env)
        if self.command.executor:
            env |= {f"TOOLCLAD_ARG_{name.upper()}": values[name] for name in self.args}
            env |= dict.fromkeys(("TOOLCLAD_OUTPUT_DIR", "TOOLCLAD_EVIDENCE_DIR"), str(folder))
            env["TOOLCLAD_SCAN_ID"] = values["_scan_id"]
        return CommandAction(_argv(self, self.command, values), env, secrets, folder)


def _argv(manifest: Manifest, command: CommandSection, values: Mapping[str, str]) -> tuple[str, ...]:
    groups = {entry: command.mappings[name].get(values[name], []) for entry, name in command.mapped.items()}
    for name, conditional in command.conditionals.items():
        holds = all((values[arg] == other) == equal for arg, equal, other in conditional.clauses)
        groups[f"{{_{name}}}"] = conditional.template if holds else []
    if not command.exec:
        # In a `template`, an empty default means "nothing here". Any other empty value keeps its place.
        groups |= {f"{{{name}}}": [] for name, arg in manifest.args.items() if arg.default == values[name] == ""}
    parts = [groups.get(entry, [entry]) for entry in command.entries]
    if command.end_of_options and not any("--" in part for part in parts):
        operands = {f"{{{name}}}" for name in manifest.args}
        parts.insert(1 + max(place for place, part in enumerate(parts) if not operands.issuperset(part)), ["--"])
    words = [word for part in parts for word in part]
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
        self._programs = Programs(context)

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        manifest, action = call.manifest, call.action
        assert isinstance(manifest, CommandManifest) and isinstance(action, CommandAction)
        limit = manifest.output.max_bytes
        with ExitStack() as cleanup:
            try:
                folder = action.folder and cleanup.enter_context(scratch_folder(action.folder))
            except OSError as error:
                return ToolResult(problem=f"{action.folder} could not be made: {error.strerror}", ran=False)
            try:
                ended = await self._programs.run(
                    call, action.argv, action.env, seconds, sandbox=sandbox, writable=folder
                )
            except NotStartedError as error:
                return ToolResult(problem=f"{action.argv[0]} could not be started: {error}", ran=False)
            if folder and (written := written_output(folder, limit + 1)):
                ended = replace(ended, output=written[:limit].decode(errors="replace"), truncated=len(written) > limit)
        code = ended.code
        if code is None:
            problem = f"timed out after {seconds:.3g} s"
        elif code < 0 or (sandbox and code > 128):  # Bubblewrap reports a signal as a shell does.
            problem = f"ended by signal {abs(code) % 128}"
            code = None
        else:
            problem = "" if code in manifest.command.success_codes else f"exit code {code}"
        return ToolResult(ended.output, ended.stderr, code, problem, truncated=ended.truncated)
