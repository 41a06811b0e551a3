"""How a call ended, and its output in the format that the manifest declares."""

import csv
import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from gateway.canonical import sha256, timestamp
from gateway.secrecy import HIDDEN, excerpt, hide, without_named_secrets
from gateway.tools.call import ToolCall
from shared.text.redaction import REDACTED

SUMMARY_BYTES = 8000


@dataclass(frozen=True)
class ToolResult:
    """How one call ended.

    `output` and `stderr` are as the tool wrote them, for a probe to be judged on. Never store or return them.
    """

    output: str = field(default="", repr=False)
    stderr: str = field(default="", repr=False)
    code: int | None = None
    """The exit code or HTTP status, if the tool came to its own end."""
    problem: str = ""
    ran: bool = True
    unavailable: bool = False
    """What the tool works on is down. Nothing was done, and the same call may succeed later."""
    truncated: bool = False
    seconds: float = 0
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Those that the tool was given."""
    is_secret: bool = False
    """The manifest says that the whole output is one."""
    parsed: str | None = field(default=None, repr=False)
    """What the manifest's parsing program wrote, if it has one."""

    @property
    def ok(self) -> bool:
        return not self.problem

    @property
    def cut_short(self) -> bool:
        """It started and never reported, so it may have done all of its work, a part, or none."""
        return self.ran and self.code is None

    @cached_property
    def hidden_output(self) -> str:
        """The output without the secrets that are known. It may still hold others, which only redaction finds."""
        return self._hidden(self.output, is_cut=self.truncated or self.cut_short)

    @cached_property
    def hidden_stderr(self) -> str:
        return self._hidden(self.stderr, is_cut=True)

    @cached_property
    def summary(self) -> str:
        """The start of what the tool wrote, redacted."""
        texts = [self.hidden_output] if self.ok else [self.hidden_output, self.hidden_stderr]
        lines = [excerpt(text.strip(), SUMMARY_BYTES) for text in texts]
        return "\n".join(filter(None, lines if self.ok else [f"[Failed] {self.problem}", *lines]))

    @cached_property
    def digest(self) -> str:
        """Of the output. Of the summary if that had a secret taken out, which a hash would let anyone guess at."""
        is_clean = self.hidden_output == self.output and REDACTED not in self.summary
        return f"sha256:{sha256((self.output if is_clean else self.summary).encode())}"

    def _hidden(self, text: str, *, is_cut: bool) -> str:
        return HIDDEN if self.is_secret and text else hide(text, self.secrets, is_cut=is_cut)


def selected(result: ToolResult, expression: str) -> ToolResult:
    """The result with only that part of its JSON output which the JMESPath picks. Text loses its quotes."""
    import jmespath

    try:
        part = jmespath.search(expression, json.loads(result.output))
    except (ValueError, RecursionError):
        # The call itself succeeded. With no output, no probe can take it for health or for a fault.
        return replace(result, output="", stderr="output.select: cannot be applied to this output")
    return replace(result, output=part if isinstance(part, str) else json.dumps(part, ensure_ascii=False))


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


def _results(call: ToolCall, text: str, parsed: str | None) -> tuple[Any, str]:
    """The parsed output, and what is wrong with it."""
    output = call.manifest.output
    try:
        results = PARSERS[output.format](text) if parsed is None else json.loads(parsed)
    except (ValueError, SyntaxError, csv.Error, RecursionError):
        if parsed is not None:
            return {"raw_output": text}, f"{output.parser} failed, or wrote no JSON"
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


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _map_texts(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [_map_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def observation(call: ToolCall, outcome: ToolResult, size: int, *, redacted: bool = True) -> tuple[str, bool]:
    """What a model is told of a call, of which it reads `size` bytes, and whether the call succeeded."""
    results, mistake = _results(call, outcome.output, outcome.parsed)
    if outcome.hidden_output != outcome.output:
        results, _ = _results(call, outcome.hidden_output, outcome.parsed)
    stderr = outcome.hidden_stderr
    if redacted:
        # Each text by itself, since JSON's escapes would disguise the line breaks and quotes around a secret.
        results = _map_texts(without_named_secrets(results), lambda text: excerpt(text, size))
        stderr = excerpt(stderr, size)
    succeeded = outcome.ok and not mistake
    if succeeded and not call.manifest.output.envelope:
        return json.dumps(results, ensure_ascii=False), True
    # The outcome comes first, since previews are cut from the end.
    envelope: dict[str, Any] = {"status": "success"}
    if not outcome.ok:
        envelope = {"status": "error", "error": outcome.problem}
    elif mistake:
        envelope = {"status": "schema_error", "error": mistake}
    envelope |= {
        "exit_code": outcome.code,
        "output_truncated": outcome.truncated,
        "results": results,
        "stderr": stderr,
        "tool": call.name,
        "command": call.action.summary(call.secrets),
        "scan_id": call.scan_id,
        "duration_ms": round(outcome.seconds * 1000),
        "timestamp": timestamp(),
        "output_hash": outcome.digest,
    }
    return json.dumps(envelope, ensure_ascii=False), succeeded
