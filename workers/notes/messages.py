"""What the requester reads: the operator's words and the case's own values. Never a tool, a mark or a model's text."""

from collections.abc import Iterator

from shared.gateway.schemas import Params, RepairResult
from shared.locales import translate
from shared.project.placeholders import fill
from shared.project.runbook import Runbook
from shared.public_messages import public_message
from workers.notes.lines import one_line, values_text


def question(language: str, text: str) -> str:
    return public_message(language, translate(language, "requester.question", question=text))


def advice(language: str, text: str) -> str:
    return public_message(language, translate(language, "note.advice", advice=text))


def fix_done(language: str, runbook: Runbook, params: Params, result: RepairResult, *, rest_remains: bool) -> str:
    lines = [_what_was_done(language, runbook, params, result), *_next_for_request(language, result)]
    if rest_remains:
        lines.append(translate(language, "requester.rest"))
    return public_message(language, "\n".join([*lines, translate(language, "requester.if_not")]))


def _what_was_done(language: str, runbook: Runbook, params: Params, result: RepairResult) -> str:
    if runbook.done:
        return fill(runbook.done, lambda name: one_line(values_text({name: params.get(name, "")}), 200))
    if runbook.kind == "request":
        parts = one_line("; ".join(part.what for part in result.parts), 600)
        return translate(language, "requester.fulfilled", title=f"{runbook.title} – {parts}")
    named = one_line(values_text(params), 200)
    repaired = translate(language, "requester.repaired", title=f"{runbook.title} ({named})" if named else runbook.title)
    return f"{repaired} {runbook.cause}".strip()


def _next_for_request(language: str, result: RepairResult) -> Iterator[str]:
    if result.until:
        yield translate(language, "requester.until", day=result.until)
    for name in dict.fromkeys(part.secret_to.name for part in result.parts if part.secret_to):
        yield translate(language, "requester.secret", person=one_line(name, 120))
