"""Model use for an ordinary case.

A scripted model is called through the real SDK. It counts four characters as a token, and a prefix as cached only
when its exact bytes have been sent before. The cases and runbooks are the demo's.
"""

import json
import os
import tomllib
from pathlib import Path

from fakeredis import FakeRedis

import practice
from judgement.judge import Judge
from practice.model import ScriptedModel, verdict
from shared.case import Case
from shared.project.runbook import Runbook, load_runbooks
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.text.plain import readable
from shared.verdict import Usage

PRACTICE = Path(practice.__file__).parent


def demo_cases() -> list[Case]:
    written = tomllib.loads((PRACTICE / "cases.toml").read_text(encoding="utf-8"))["case"]
    return [
        Case(id=at, number=str(at), subject=each["subject"], description=readable(each.get("text", "")))
        for at, each in enumerate(written)
    ]


def usage_by_case(settings: Settings, runbooks: dict[str, Runbook], cases: list[Case]) -> dict[Case, Usage]:
    judge = Judge(settings, FakeRedis(decode_responses=True), runbooks, None, Alerts(settings))
    return {case: judge.brief(case, *judge.judge(case, Usage()), investigate=False)[1] for case in cases}


def main() -> None:
    os.chdir(PRACTICE / "project")  # For its knowledge folder, whose passages go into our prompts.
    settings, runbooks = Settings(model={"provider": "anthropic"}), load_runbooks()
    with ScriptedModel(default=verdict()) as scripted:
        os.environ.update(scripted.environment())
        # Cases that code settles by itself would flatter the average.
        used = {case: usage for case, usage in usage_by_case(settings, runbooks, demo_cases()).items() if usage.calls}
        prefixes = {json.dumps([each.body["tools"], each.body["system"]]) for each in scripted.requests}
    total, count = sum(used.values(), Usage()), len(used)
    print(f"{count} cases; for each: {total.calls / count:.2f} calls")
    print(f"input tokens: {total.input_tokens / count:.0f} uncached, {total.cached_tokens / count:.0f} cached")
    print(f"distinct prefixes: {len(prefixes)} (target: 1)")


if __name__ == "__main__":
    main()
