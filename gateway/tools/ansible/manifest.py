"""The `[ansible]` section of a manifest. One manifest gives two tools: the playbook, and its check mode."""

import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import field_validator, model_validator

from gateway.canonical import sha256
from gateway.errors import InvalidCallError
from gateway.tools.arguments import Arg
from gateway.tools.command import CommandAction
from gateway.tools.manifest import Manifest, Template, VariableName, named_secrets
from shared.project.placeholders import fill, placeholders
from shared.project.runbook import Text
from shared.toml_file import StrictConfig

PROGRAM = "ansible-playbook"
CHECK_SUFFIX = "_check"
PLAIN_HOST = re.compile(r"(?!(all|ungrouped)$)\w[\w.-]*", re.ASCII)


class AnsibleSection(StrictConfig):
    playbook: str
    inventory: str = ""
    limit: str = ""
    tags: list[str] = []
    env: dict[VariableName, Text] = {}
    check: bool = False

    @field_validator("playbook")
    @classmethod
    def _lies_among_the_tools(cls, playbook: str) -> str:
        parts = PurePosixPath(playbook).parts
        if parts[:1] != ("tools",) or ".." in parts or not playbook.endswith((".yml", ".yaml")):
            raise ValueError("must be a YAML file under tools/; that one may use import_playbook for any other")
        if not Path(playbook).is_file():
            raise ValueError(f"{playbook} is not a file")
        return playbook


@dataclass(frozen=True, repr=False)
class AnsibleAction(CommandAction):
    variables: str = ""
    """A YAML file of the arguments."""


class AnsibleManifest(Manifest):
    ansible: AnsibleSection

    @model_validator(mode="after")
    def _keeps_arguments_in_their_place(self) -> Self:
        if reserved := [name for name in self.args if name.startswith("ansible_")]:
            raise ValueError(f"args.{reserved[0]}: would change how Ansible connects; set it in the inventory")
        for name in placeholders(self.ansible.limit):
            if name in self.args and not (self.args[name].pattern or self.args[name].allowed):
                raise ValueError(f"args.{name}: chooses hosts, so it needs pattern or allowed")
        if len(self.tool.name + CHECK_SUFFIX) > 64 and not self.ansible.check:
            raise ValueError(f"tool.name: is too long to take {CHECK_SUFFIX} after it")
        if self.tool.read_only and not self.ansible.check:
            raise ValueError("tool.read_only: a playbook is read-only only with ansible.check = true")
        return self

    @cached_property
    def playbook_digest(self) -> str:
        """Of the playbook as it was when the manifest was loaded."""
        return file_digest(self.ansible.playbook)

    def attachments(self) -> dict[str, Any]:
        return {"playbook": self.playbook_digest}

    def companions(self) -> Iterator[Manifest]:
        if self.ansible.check:
            return
        about = {
            "name": self.tool.name + CHECK_SUFFIX,
            "description": f"Says whether {self.tool.name} would change anything.",
            "risk_tier": "info",
            "human_approval": False,
        }
        tool, section = self.tool.model_copy(update=about), self.ansible.model_copy(update={"check": True})
        yield AnsibleManifest(tool=tool, args=self.args, output=self.output, ansible=section)

    def templates(self) -> Iterator[Template]:
        yield Template("ansible.limit", self.ansible.limit, may_hold_secrets=False)
        for name, value in self.ansible.env.items():
            yield Template(f"ansible.env.{name}", value, may_hold_secrets=True)

    def warnings(self) -> Iterator[str]:
        if not shutil.which(PROGRAM):
            yield f"ansible: {PROGRAM} is not installed here"

    def action(self, values: Mapping[str, str]) -> AnsibleAction:
        section = self.ansible
        for name in placeholders(section.limit):
            # An empty limit, or one with a wildcard or a comma, would reach hosts that nobody named.
            if not PLAIN_HOST.fullmatch(values[name]):
                raise InvalidCallError(f"{name} must be one plain name of the inventory")
        options = {
            "inventory": section.inventory,
            "limit": fill(section.limit, values.__getitem__),
            "tags": ",".join(section.tags),
        }
        argv = [PROGRAM, section.playbook, *(f"--{name}={value}" for name, value in options.items() if value)]
        argv += ["--check"] if section.check else []
        env = {name: fill(template, values.__getitem__) for name, template in section.env.items()}
        lines = [f'"{name}": {_yaml(arg, values[name])}\n' for name, arg in self.args.items() if values[name]]
        return AnsibleAction(tuple(argv), env, named_secrets(section.env, env), variables="".join(lines) or "{}\n")


def _yaml(arg: Arg, value: str) -> str:
    """Ansible takes any text as a Jinja template, which can run commands, unless it is tagged as unsafe."""
    if arg.type in ("integer", "number", "port", "boolean"):
        return value
    escaped = re.sub(r"[^A-Za-z0-9 ]", lambda character: f"\\U{ord(character[0]):08x}", value)
    return f'!unsafe "{escaped}"'


def file_digest(path: str) -> str:
    try:
        return sha256(Path(path).read_bytes())
    except OSError:
        return ""
