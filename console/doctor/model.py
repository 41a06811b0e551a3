"""Trying the model as a worker would: the project's own prompt and tool, about a made-up case."""

import time
from contextlib import suppress

from console.doctor.report import DoctorReport
from judgement.llm.prompt import case_message, system_prompt
from judgement.llm.verdict_tool import VERDICT_TOOL, read_verdict
from shared.case import Case
from shared.errors import SetupError
from shared.llm import providers
from shared.llm.model import Model, ModelDownError, ModelError, Reply
from shared.project.runbook import Runbook, load_runbooks
from shared.settings import Settings, variable
from shared.verdict import Evidence

TOPIC = "model"
TRIAL_CASE = Case(id=0, number="", subject="Chair", description="Hello. Who do I ask for a new office chair? Thanks.")
NO_VERDICT = {
    "max_tokens": "Raise model.max_tokens, or lower model.effort: thinking counts towards the limit.",
    "end_turn": "Use a model that calls tools. A local server may need a chat template that passes them on.",
}


def check(settings: Settings, report: DoctorReport, *, call: bool) -> None:
    if not (model := providers.connect(settings.model)):
        return report.add(TOPIC, "note", "None, so the offline engine judges. For Claude, set ANTHROPIC_API_KEY.")
    name = f"{model.name} ({model.provider})"
    if not call:
        return report.add(TOPIC, "note", f"{name} is set, and was not called.")
    began = time.monotonic()
    try:
        reply = _trial(model, settings)
    except ModelError as error:
        is_passing = isinstance(error, ModelDownError) and error.status is not None and not error.needs_operator
        return report.add(TOPIC, "warn" if is_passing else "fail", f"{error.in_full}.", _remedy(error, settings))
    if read_verdict(reply) is None:
        found = f"{name} answers, but with no valid verdict ({reply.stop_reason}). Such a case goes to a person."
        return report.add(TOPIC, "warn", found, NO_VERDICT.get(reply.stop_reason, "Try again, or use another model."))
    cost = f"{time.monotonic() - began:.1f} s, {reply.usage.usd:.4f} USD"
    return report.add(TOPIC, "ok", f"{name} answers the fleet's own prompt with a valid verdict ({cost}).")


def _trial(model: Model, settings: Settings) -> Reply:
    runbooks: dict[str, Runbook] = {}
    with suppress(SetupError):  # The project's own check reports it.
        runbooks = load_runbooks()
    return model.complete(
        system=system_prompt(runbooks, settings.language),
        messages=[{"role": "user", "content": case_message(TRIAL_CASE, Evidence())[0]}],
        tools=[VERDICT_TOOL],
        seconds=settings.model.timeout_seconds,
        max_tokens=settings.model.max_tokens,
    )


def _remedy(error: ModelError, settings: Settings) -> str:
    if isinstance(error, ModelDownError) and error.is_out_of_credit:
        return "Raise the limit or add credit. Until then the offline engine judges."
    if "workspace" in error.said.lower():
        return f"Set {variable('model.workspace')} to the workspace's Id, or use a key that belongs to one workspace."
    if "effort" in error.said.lower():
        return "Set model.effort to a level that this model takes, or leave it out."
    wait = f"Cases would wait {settings.model.outage_minutes:g} minutes for it, and then go to the offline engine."
    return f'{wait} To do without a model, set model.provider = "offline".'
