"""What the fleet writes on the desk. Only the gateway's record says what was done, and what matters comes first."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from shared.answers import own_words
from shared.case import Case
from shared.marks import Mark, without_marks
from shared.redaction import redact
from shared.repair import ToolRun
from shared.run import Run
from shared.runbook import Runbook
from shared.text import shorten
from shared.verdict import Briefing, Confirmed, Manipulation, Question, Repair
from workers.wording import Language, say


def _line(text: str, width: int) -> str:
    """Text from a tool, a case or a model, as one short line that holds no secret and no mark."""
    return shorten(" ".join(without_marks(redact(text[: 20 * width])).split()), width)


def _call(tool: str, args: dict[str, str]) -> str:
    return _line(f"{tool}({', '.join(args.values())})", 100)


@dataclass(frozen=True)
class Notes:
    language: Language
    case: Case
    run: Run
    runbook: Runbook | None
    reason: str
    mark: Mark

    def why(self) -> str:
        return self._say(self.reason)

    def marked(self) -> str:
        """The mark leads, since a desk's log may keep only the start of a reason."""
        return f"{self.mark} {self.why()}"

    def diagnosis(self) -> dict[str, Any]:
        opening = ": ".join(filter(None, (self.case.subject, own_words(self.case.description))))
        run, briefing = self.run, self.run.briefing or Briefing(asked=shorten(opening, 160))
        seen = any(step.saw == "faulty" for step in self._steps)
        cause = self.runbook.cause if self.runbook and seen and self.reason != "failed" else briefing.likely_cause
        confidence = run.verdict.confidence if isinstance(run.verdict, Repair) else briefing.confidence
        return {
            "summary": self._title() if seen else _line(briefing.asked, 180) or self.why(),
            "diagnosis": "\n".join(self._findings(briefing, cause)),
            "root_cause": _line(cause, 250) if seen and self.reason != "failed" else "",
            "actions_performed": self._actions() + [_call(check.tool, check.args) for check in briefing.checks],
            "evidence": self._journals(),
            "confidence": round(min(max(confidence, 0), 1), 2),
        }

    def solution(self) -> dict[str, Any]:
        if isinstance(self.run.verdict, Confirmed):
            verification = self._say("quote", _line(self.run.verdict.quote, 300))
            return {"summary": self.why(), "applied": True, "verification": verification}
        return {
            "summary": f"{self._title()}. {self.why()}",
            "applied": True,
            "verification": "\n".join(self._record()),
            "actions_performed": [_call(step.tool, step.args) for step in self._steps if step.role == "fix"],
            "evidence": self._journals(),
        }

    def question(self) -> str:
        text = self.run.verdict.text if isinstance(self.run.verdict, Question) else ""
        return f"{text if self.case.public_allowed else self._say('question_note', self._title(), text)}\n{self.mark}"

    def advice(self) -> str:
        return f"{self._say('advice_note', self.run.briefing and self.run.briefing.advice)}\n{self.mark}"

    def approval(self) -> str:
        return f"{self._say('approval_note', self._title(), self.case.number)}\n{self.mark}"

    def manipulation(self) -> str:
        where = self.run.verdict.where if isinstance(self.run.verdict, Manipulation) else "description"
        return "\n".join([self._say("manipulation_note", self._say(f"in_{where}")), *self._record(), str(self.mark)])

    @property
    def _steps(self) -> list[ToolRun]:
        """Of the probes that waited for the fix to settle, only the last says anything."""
        steps = self.run.repair.steps if self.run.repair else ()
        waits = [n for n, step in enumerate(steps[1:-1], 1) if step.role == "probe" and step.saw != "healthy"]
        fixed = next((n for n, step in enumerate(steps) if step.role == "fix"), len(steps))
        return [step for n, step in enumerate(steps) if n < fixed or n not in waits]

    def _say(self, key: str, *values: object) -> str:
        return say(self.language, key, *values)

    def _title(self) -> str:
        params = self.run.verdict.params.values() if isinstance(self.run.verdict, Repair) else ()
        title = self.runbook.title if self.runbook else self.case.subject
        return _line(f"{title} ({', '.join(params)})" if params else title, 180)

    def _findings(self, briefing: Briefing, cause: str) -> list[str]:
        escalated = self.mark.ending == "escalated"
        checks = self._record() + [f"{_call(c.tool, c.args)}: {_line(c.output, 160)}" for c in briefing.checks]
        detail = self.run.repair.detail if self.run.repair and self.reason in ("refused", "inconclusive") else ""
        reply = self.run.verdict.text if isinstance(self.run.verdict, Question) else briefing.reply
        lines = [self._say("asked", _line(briefing.asked, 300))] if briefing.asked else []
        lines.append(f"{self._say('why', self.why()) if escalated else self.why()} {_line(detail, 200)}".strip())
        if self.runbook:
            lines.append(self._say("runbook", self._title()))
        if checks:
            lines += [self._say("checked"), *(f"- {check}" for check in checks)]
        if cause:
            lines.append(self._say("cause", _line(cause, 400)))
        if reply and escalated:
            lines.append(self._say("reply", without_marks(redact(reply))[:1500]))
        if briefing.sources:
            lines.append(self._say("sources", _line(", ".join(briefing.sources), 300)))
        if briefing.similar:
            lines.append(self._say("similar"))
            for outcome in dict.fromkeys(each.outcome for each in briefing.similar[:3]):
                alike = [each for each in briefing.similar[:3] if each.outcome == outcome]
                ended = f" → {_line(outcome, 160)}" if outcome else ""
                lines.append(f"- {', '.join(each.number for each in alike)} ({_line(alike[0].subject, 70)}){ended}")
        return lines

    def _record(self) -> list[str]:
        lines = []
        for step in self._steps:
            result = (
                "errored" if not step.ok and not step.saw
                else "ran" if step.role == "fix"
                else f"{step.saw}_seen" if step.saw
                else "unclear"
            )  # fmt: skip
            output = f" «{_line(step.output, 80)}»" if step.output.strip() else ""
            when = f"{step.at[:19].replace('T', ' ')} UTC"
            lines.append(f"{self._say(step.role)} {_call(step.tool, step.args)}: {self._say(result)}{output}, {when}")
        shared = self.run.repair and self.run.repair.shared_with
        return [*lines[:-1], self._say("shared", shared), *lines[-1:]] if shared else lines

    def _actions(self) -> list[str]:
        return [f"{self._say(step.role)} {_call(step.tool, step.args)}" for step in self._steps]

    def _journals(self) -> str:
        repair = self.run.repair
        audits = [each for each in (repair.shared_audit, repair.audit) if each] if repair else []
        keys = dict.fromkeys(self._say("key", each.public_key) for each in audits)
        return "\n".join([*(self._say("journal", PurePosixPath(each.path).name) for each in audits), *keys])
