"""Finds the messages in the source, as xgettext does. None has to be marked, so none can be forgotten.

Every string that reads as prose is a message, unless it stands where the console never shows it.
"""

import ast
import re
from functools import cache
from pathlib import Path

import shared

ROOT = Path(shared.__file__).parent.parent
PACKAGES = ("console", "gateway", "judgement", "scheduler", "shared", "workers")
NEVER_SHOWN = (
    # The command line, and what stops a process as it starts.
    *(f"console/{each}/" for each in ("cli", "demo", "doctor", "drill", "evaluation", "local", "packs", "tools")),
    "console/operations/status.py",
    "console/operations/traits.py",
    "console/operations/waiting.py",
    "console/report/command.py",
    "console/report/sheet.py",
    "gateway/audit_upkeep.py",
    "gateway/backup/archive.py",
    "gateway/checks.py",
    "gateway/consent/checks.py",
    "gateway/directory/checks.py",
    "gateway/main.py",
    "gateway/recovery.py",
    "gateway/storage/audit/checking.py",
    "gateway/storage/reconciliation.py",
    "gateway/storage/verification.py",
    "shared/consumer.py",
    "shared/runtime/listener.py",
    "shared/runtime/redis_server.py",
    "shared/runtime/subprocesses.py",
    "shared/settings/gateway.py",
    "shared/store/report/copies.py",
    # Answers to programs, and alerts.
    "console/web/api.py",
    "console/web/links/",
    "gateway/agents/",
    "gateway/http/requests.py",
    "gateway/http/signatures.py",
    "gateway/http/webhooks/",
    "gateway/mail/",
    "gateway/monitoring/",
    "gateway/repairs/incidents.py",
    "gateway/repairs/known_cases.py",
    "gateway/repairs/trust.py",
    "gateway/tools/publish.py",
    "scheduler/sweep.py",
    "shared/gateway/incidents.py",
    "workers/edits.py",
    "workers/stages/offers.py",
    # Prompts, lists of words and names of things.
    "gateway/directory/search/wording.py",
    "judgement/attachments/screenshots.py",
    "judgement/llm/investigation.py",
    "judgement/llm/prompt.py",
    "judgement/llm/verdict_tool.py",
    "judgement/mail/",
    "judgement/requests/doubts/remarks.py",
    "judgement/requests/people/",
    "judgement/requests/roles.py",
    "judgement/screens/",
    "judgement/sentences/",
    "shared/desk/capabilities.py",
    "shared/desk/parsing/comments.py",
    "shared/desk/parsing/default_fields.py",
    "shared/store/keys.py",
    "shared/text/markup.py",
    "shared/text/terms.py",
    "shared/text/weekdays.py",
    "workers/decisions/waits.py",
)
SILENT_CALL = re.compile(
    r"(log|re|regex)\.\w+|Counter|Gauge|Histogram|Field|LookupError|.*alerts\.send|.*_alert\w*|.*\.(new_call|removeprefix)"
)
PROSE = re.compile(r"(?<![\w=/.-])[A-Za-z][a-z]+[,:]? [\w{`(\"]|[}`\"]:? [a-z]{2,}\b")
CODE = re.compile(r"\\[bsdw]|\(\?|\w\|\w|^(?!HTTP)[A-Z]{4,} |\b(SELECT|WHERE|AND|IN|IS|NULL|DESC|SET)\b|^Bearer ")
JOINT = " .,:;"


def shape(template):
    """A template without the names of its placeholders, or the punctuation that joins it to another."""
    bare = re.sub(r"\{\{|\}\}|\{[^{}]*\}", lambda found: found[0] if found[0] in ("{{", "}}") else "{}", template)
    return bare.strip(JOINT)


@cache
def source_messages():
    """The file of each message, by its template."""
    found = {}
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        if not (name := path.relative_to(ROOT).as_posix()).startswith(NEVER_SHOWN):
            found |= dict.fromkeys(messages_in(path.read_text("utf-8")), name)
    return found


def messages_in(source):
    lines = (line.strip(JOINT) for template in _templates(ast.parse(source)) for line in template.splitlines())
    return [line for line in lines if PROSE.search(shape(line)) and not CODE.search(line)]


def _templates(node):
    match node:
        case ast.Expr(value=ast.Constant()):
            return  # A docstring.
        case ast.Call(func=called) if SILENT_CALL.fullmatch(ast.unparse(called)):
            return
        case ast.Subscript(value=ast.Name(id="Literal")):
            return
        case ast.Constant(value=str()):
            yield _piece(node)
        case ast.JoinedStr(values=pieces):
            yield "".join(map(_piece, pieces))
            for filled in (each.value for each in pieces if isinstance(each, ast.FormattedValue)):
                yield from _templates(filled)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _templates(child)


def _piece(node):
    if isinstance(node, ast.Constant):
        return node.value.replace("{", "{{").replace("}", "}}")
    return f"{{{_name(node.value)}}}"


def _name(node):
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lower().strip("_")
        case ast.Call(args=[inner, *_]) | ast.Subscript(value=inner) | ast.BoolOp(values=[inner, *_]):
            return _name(inner)
    return "value"
