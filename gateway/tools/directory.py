"""Directory tools: the `[directory]` section of a manifest, and running its one operation."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from pydantic import model_validator

from gateway.directory.entries import AccountState, Change, Membership, NewAccount
from gateway.directory.errors import AnswerLostError, DirectoryDownError, DirectoryRefusedError
from gateway.directory.names import name_key
from gateway.directory.passwords import new_password
from gateway.errors import InvalidCallError
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.manifest import Manifest
from gateway.tools.outputs import ToolResult
from shared.toml_file import StrictConfig

if TYPE_CHECKING:
    from gateway.directory.connector import Directory

Reading = Literal["membership", "account_state", "account_created", "password_state"]
Operation = Literal[Reading, Change]


class Signature(NamedTuple):
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    changes: bool = True


SIGNATURES: dict[Operation, Signature] = {
    "membership": Signature(("person", "group"), changes=False),
    "account_state": Signature(("person",), changes=False),
    "account_created": Signature(("account", "reference"), changes=False),
    "password_state": Signature(("person", "reference"), changes=False),
    "add_member": Signature(("person", "group")),
    "remove_member": Signature(("person", "group")),
    "create_account": Signature(("account", "given_name", "surname", "reference"), ("manager", "department", "title")),
    "disable_account": Signature(("person",)),
    "unlock_account": Signature(("person",)),
    "reset_password": Signature(("person", "reference")),
}


class DirectorySection(StrictConfig):
    operation: Operation


@dataclass(frozen=True)
class DirectoryAction:
    operation: Operation
    secrets: tuple[str, ...] = ()

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        return {"directory_operation": self.operation}

    def summary(self, hidden: Sequence[str]) -> str:
        return self.operation


class DirectoryManifest(Manifest):
    directory: DirectorySection

    @property
    def changes_directory(self) -> bool:
        return SIGNATURES[self.directory.operation].changes

    @property
    def settled_by_probe(self) -> bool:
        return True

    @model_validator(mode="after")
    def _fits_its_operation(self) -> Self:
        operation = self.directory.operation
        required, optional, changes = SIGNATURES[operation]
        if absent := [name for name in required if name not in self.args]:
            raise ValueError(f"args: {operation} needs {', '.join(absent)}")
        if unused := [name for name in self.args if name not in required + optional]:
            raise ValueError(f"args: {operation} does not take {', '.join(unused)}")
        if changes and self.tool.read_only:
            raise ValueError(f"tool.read_only: {operation} changes the directory")
        return self

    def action(self, values: Mapping[str, str]) -> DirectoryAction:
        for name in SIGNATURES[self.directory.operation].required:
            if not values[name].strip():
                raise InvalidCallError(f"{name} is required")
        return DirectoryAction(self.directory.operation)


def membership_text(membership: Membership) -> str:
    nested = [f"nested through {', '.join(membership.through)}"] if membership.through else []
    return " and ".join(["direct", *nested] if membership.direct else nested) or "none"


def state_text(state: AccountState) -> str:
    facts = {"enabled": state.enabled, "locked": state.locked, "must_change": state.must_change}
    return " ".join(f"{name}={'yes' if holds else 'no'}" for name, holds in facts.items())


def reset_text(state: AccountState, version_before: str | None) -> str:
    """An account may have had to change its password already, so a reset shows only in the password's version."""
    if version_before in (None, state.password_version):
        return "pending"
    return "reset" if state.must_change else "changed"


class DirectoryExecutor:
    def __init__(self, context: ExecutorContext) -> None:
        self._directory, self._db, self._keep_password = context.directory, context.db, context.keep_password

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        assert isinstance(call.manifest, DirectoryManifest)
        operation, changes = call.manifest.directory.operation, call.manifest.changes_directory
        if not self._directory:
            return ToolResult(problem="directory.url is not set in the gateway", ran=False)
        if changes and not call.changes:
            return ToolResult(problem=f"{operation} changes the directory, so it cannot be a probe", ran=False)
        try:
            async with asyncio.timeout(seconds):
                if not changes:
                    return ToolResult(await self._read(self._directory, operation, call.args), code=0)
                await self._change(self._directory, operation, call.args, time.monotonic() + seconds)
                return ToolResult("done", code=0)
        except DirectoryDownError as error:
            return ToolResult(problem=str(error), ran=False, unavailable=True)
        except InvalidCallError as error:
            return ToolResult(problem=str(error), ran=False)
        except DirectoryRefusedError as error:
            return ToolResult(problem=str(error), code=1)
        except AnswerLostError as error:
            return ToolResult(problem=f"the answer was lost: {error}")
        except TimeoutError:
            return ToolResult(problem=f"no answer in {seconds:g} s", ran=changes, unavailable=not changes)

    async def _read(self, directory: "Directory", operation: Operation, args: Mapping[str, str]) -> str:
        if operation == "membership":
            return membership_text(await asyncio.to_thread(directory.membership, args["person"], args["group"]))
        if operation == "account_created":
            return await asyncio.to_thread(directory.creation, args["account"], args["reference"])
        state = await asyncio.to_thread(directory.account_state, args["person"])
        if operation == "password_state":
            return reset_text(state, self._db.fact(_version_fact(args)))
        return state_text(state)

    async def _change(
        self, directory: "Directory", operation: Operation, args: Mapping[str, str], until: float
    ) -> None:
        match operation:
            case "add_member":
                await asyncio.to_thread(directory.add_member, args["person"], args["group"], until)
            case "remove_member":
                await asyncio.to_thread(directory.remove_member, args["person"], args["group"], until)
            case "disable_account":
                await asyncio.to_thread(directory.disable_account, args["person"], until)
            case "unlock_account":
                await asyncio.to_thread(directory.unlock_account, args["person"], until)
            case "create_account":
                password = await self._kept_password(args["account"])
                await asyncio.to_thread(directory.create_account, NewAccount(**args), password, until)
            case "reset_password":
                await self._reset_password(directory, args, until)

    async def _reset_password(self, directory: "Directory", args: Mapping[str, str], until: float) -> None:
        person = await asyncio.to_thread(directory.person, args["person"])
        if not person:
            raise DirectoryRefusedError(f"{args['person']} is not an account in the directory")
        before = await asyncio.to_thread(directory.account_state, args["person"])
        password = await self._kept_password(person.account)
        fact = _version_fact(args)
        self._db.set_fact(fact, before.password_version)
        await self._db.sync()
        try:
            await asyncio.to_thread(directory.reset_password, args["person"], password, until)
        except (DirectoryDownError, DirectoryRefusedError):
            # Otherwise a later reset by somebody else would pass for this one.
            self._db.run("DELETE FROM facts WHERE name = ?", fact)
            raise

    async def _kept_password(self, account: str) -> str:
        """A new password, kept before it is written so that no crash leaves an account whose password nobody has."""
        if not self._keep_password:
            raise InvalidCallError("this gateway has no way to deliver a password")
        password = new_password()
        await self._keep_password(account, password)
        return password


def _version_fact(args: Mapping[str, str]) -> str:
    """The name under which the database keeps the password's version from before this request's reset."""
    return f"password version:{args['reference']}:{','.join(name_key(args['person']))}"
