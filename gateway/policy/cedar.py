"""The Cedar files in `policies/`. Any error in evaluating them is a denial."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from gateway.tools.call import ToolCall
from shared.errors import SetupError
from shared.project.files import project_files
from shared.toml_file import read_text


class Principal(NamedTuple):
    type: str
    id: str


class Policies:
    def __init__(self, paths: list[Path]) -> None:
        import cedarpy  # A project without policies does not pay for the import.

        self.paths, self._is_authorized = paths, cedarpy.is_authorized
        sources = [read_text(path) for path in paths]
        for path, source in zip(paths, sources, strict=True):
            try:
                cedarpy.PolicySet.from_str(source)
            except ValueError as error:
                raise SetupError(f"{path}: line {_faulty_line(source)}: not valid Cedar: {error}") from None
        self._set = cedarpy.PolicySet.from_str("\n".join(sources))

    def denial_reason(self, principal: Principal, call: ToolCall, context: dict[str, Any]) -> str:
        """Why the call may not run, or an empty text if it may."""
        about = call.manifest.tool
        action = {"type": "Action", "id": f"tool_call::{about.name}"}
        resource = {"type": "Resource", "id": "default"}
        if about.cedar:
            action = {"type": f"{about.cedar.resource}::Action", "id": about.cedar.action}
            resource = {"type": about.cedar.resource, "id": about.name}
        attributes = {
            "tool_name": about.name,
            "version": about.version,
            "risk_tier": about.risk_tier,
            "read_only": about.read_only,
            "contract_hash": call.manifest.contract_hash,
            "call_fingerprint": call.fingerprint,
        }
        return self._denial_reason(principal, action, resource, attributes, context)

    def reply_denial_reason(self, principal: Principal, context: dict[str, Any]) -> str:
        action, resource = {"type": "Action", "id": "respond"}, {"type": "Resource", "id": "default"}
        return self._denial_reason(principal, action, resource, {}, context)

    def _denial_reason(self, principal: Principal, action: Any, resource: Any, attributes: Any, context: Any) -> str:
        request = {"principal": principal._asdict(), "action": action, "resource": resource, "context": context}
        answer = self._is_authorized(request, self._set, [{"uid": resource, "attrs": attributes, "parents": []}])
        # Cedar skips a `forbid` that fails to evaluate, and would answer Allow.
        if answer.diagnostics.errors:
            return f"a Cedar policy could not be evaluated: {answer.diagnostics.errors[0][:200]}"
        if answer.allowed:
            return ""
        return "a Cedar policy forbids it" if answer.diagnostics.reasons else "no Cedar policy permits it"


def _faulty_line(source: str) -> int:
    """Where the first statement that does not parse begins. Cedar's own message has no position."""
    import cedarpy

    bare = re.sub(r'("(?:[^"\\]|\\.)*")|//.*', lambda found: found[1] or "", source)
    for statement in re.finditer(r'(?=\S)(?:"(?:[^"\\]|\\.)*"|[^;])*;?', bare):
        try:
            cedarpy.PolicySet.from_str(statement[0])
        except ValueError:
            return bare.count("\n", 0, statement.start()) + 1
    return 1


def load_policies(folder: Path = Path("policies")) -> Policies | None:
    folders = (folder, folder / "http-input")
    paths = [path for each in folders for path in project_files(each, ".cedar", mistaken=(".policy", ".json")).values()]
    # A policy that is silently left out may be the one that forbids.
    for path in sorted(set(folder.glob("[!.]*/**/*.cedar")) - set(paths)):
        if path.parent not in folders:
            raise SetupError(f"{path}: would not be loaded; policies go in {folders[0]}/ or {folders[1]}/")
    return Policies(paths) if paths else None
