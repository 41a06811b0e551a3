"""How a call ended, and its output in the format that the manifest declares."""

import csv
import io
import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from gateway.calls import Call
from gateway.canonical import sha256, timestamp


@dataclass(frozen=True)
class Outcome:
    output: str = ""
    stderr: str = ""
    code: int | None = None
    """The exit code or HTTP status, if the tool came to its own end."""
    problem: str = ""
    ran: bool = True
    truncated: bool = False
    seconds: float = 0

    @property
    def ok(self) -> bool:
        return not self.problem

    @property
    def cut_short(self) -> bool:
        """It started and never reported, so it may have done all of its work, a part, or none."""
        return self.ran and self.code is None

    @property
    def summary(self) -> str:
        if self.ok:
            return self.output.strip()
        return "\n".join(filter(None, (f"[Failed] {self.problem}", self.output.strip(), self.stderr.strip())))


def _xml(text: str) -> dict[str, Any]:
    from defusedxml.ElementTree import fromstring

    def plain(node: Element) -> dict[str, Any]:
        parts = {"attributes": node.attrib, "text": (node.text or "").strip(), "children": list(map(plain, node))}
        return {"tag": node.tag} | {key: value for key, value in parts.items() if value}

    return plain(fromstring(text))


PARSERS: dict[str, Callable[[str], Any]] = {
    "text": lambda text: {"raw_output": text},
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.split("\n") if line.strip()],
    "csv": lambda text: list(csv.DictReader(io.StringIO(text, newline=""), restkey="_extra")),
    "xml": _xml,
}


def _results(call: Call, text: str) -> tuple[Any, str]:
    """The parsed output, and what is wrong with it."""
    output = call.manifest.output
    try:
        results = PARSERS[output.format](text)
    except (ValueError, SyntaxError, csv.Error, RecursionError):
        return {"raw_output": text}, f"the output is not valid {output.format}"
    if not output.json_schema:
        return results, ""
    import jsonschema
    import referencing.exceptions

    # An empty registry, or a `$ref` would be fetched from the network.
    validator = jsonschema.Draft202012Validator(output.json_schema, registry=referencing.Registry())
    try:
        mistake = next(validator.iter_errors(results), None)
    except (referencing.exceptions.Unresolvable, RecursionError):
        return {"raw_output": text}, "the manifest's schema cannot be applied to the output"
    return results, f"the output breaks its schema at {mistake.json_path}" if mistake else ""


def observation(call: Call, outcome: Outcome) -> tuple[str, bool]:
    """What a model is told of a call, and whether the call succeeded."""
    results, mistake = _results(call, outcome.output)
    succeeded = outcome.ok and not mistake
    if succeeded and not call.manifest.output.envelope:
        return json.dumps(results, ensure_ascii=False), True
    # The outcome comes first, since previews are cut from the end.
    envelope = {
        "status": "success" if succeeded else "schema_error" if outcome.ok else "error",
        **({} if succeeded else {"error": outcome.problem or mistake}),
        "exit_code": outcome.code,
        "output_truncated": outcome.truncated,
        "results": results,
        "stderr": outcome.stderr,
        "tool": call.name,
        "command": call.url or shlex.join(call.argv),
        "scan_id": call.scan_id,
        "duration_ms": round(outcome.seconds * 1000),
        "timestamp": timestamp(),
        "output_hash": f"sha256:{sha256(outcome.output.encode())}",
    }
    return json.dumps(envelope, ensure_ascii=False), succeeded
