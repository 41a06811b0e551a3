"""What the fleet writes on the case of a request. A part is called done only if its steps prove it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from shared.gateway.schemas import PartState, RepairResult, RequestPart, Unclear
from shared.run.reasons import RewordedReason
from shared.verdict import Briefing, Offer, Repair
from workers.notes import approvers
from workers.notes.lines import change_label, one_line
from workers.notes.next_steps import NEXT_STEPS
from workers.notes.render import Notes

TOUCHED: tuple[PartState, ...] = ("done", "extended", "failed", "unknown")
EXPLAINED: tuple[PartState, ...] = ("refused", "inconclusive", "failed", "unknown")


@dataclass(frozen=True)
class RequestNotes(Notes):
    """The texts for one ending of a run whose runbook is a request."""

    def why(self) -> str:
        if self.reason in get_args(RewordedReason):
            return self._translate(f"request.reason.{self.reason}")
        return super().why()

    def diagnosis(self) -> dict[str, Any]:
        was_missing = any(step.saw == "faulty" for step in self._steps)
        cause = self.runbook.cause if self.runbook and was_missing else ""
        confidence = self.run.verdict.confidence if isinstance(self.run.verdict, Repair | Offer) else 0
        lines = [*self._next_step(Briefing()), self._why_with_detail(), *self._account(), *self._for_technician()]
        return {
            "summary": self._heading(),
            "diagnosis": "\n".join(lines),
            "root_cause": one_line(cause, 250) or self._translate("request.no_cause"),
            "actions_performed": self._changes() or [self._translate("request.unchanged")],
            "evidence": self._journals() or self._translate("diagnosis.case_text"),
            "confidence": round(min(max(confidence, 0), 1), 2),
        }

    def solution(self) -> dict[str, Any]:
        decisions = approvers.decision_lines(self.language, self._approvers)
        return {
            "summary": " ".join([f"{self._title()}.", self.why(), *decisions]),
            "applied": True,
            "verification": "\n".join([*self._account(), *self._record()]),
            "actions_performed": self._changes() or [self._translate("request.part.extended")],
            "evidence": self._journals(),
        }

    def approval(self) -> str:
        lines = self._account()
        waiting = [part for part in self._parts if part.state == "waiting"]
        if approvers.awaited(self._approvers):
            lines.append(self._translate("request.awaits_approvers"))
        if not waiting or not all(approvers.awaited(part.approvers) for part in waiting):
            lines.append(self._translate("request.awaits_operator", case=self.case.number))
        return self._note(lines)

    def offer_text(self) -> str:
        lines = [*self._read_first(), self._translate("offer.next_request"), self.why(), *self._doubt()]
        return "\n".join([*lines, *self._account(), *self._for_technician(), self._other_ways()])

    def wait(self) -> str:
        if self.reason == "held":
            return self._note([*self._account(), *self._incident()])
        if self.reason == "scheduled":
            return self._note([*self._account(), self._translate("request.awaits_day")])
        return self._note([*self._account(), self._translate("request.awaits_pick", case=self.case.number)])

    @property
    def _result(self) -> RepairResult | None:
        """The gateway's answer, unless the case has come to ask for something else since."""
        return self.run.repair if self.run.repairs.is_settled else None

    @property
    def _parts(self) -> list[RequestPart]:
        """What is asked for. Of an earlier wording of the case, only what was changed still matters."""
        parts = self.run.repair.parts if self.run.repair else ()
        return [part for part in parts if self._result or part.state in TOUCHED]

    def _note(self, lines: list[str]) -> str:
        return "\n".join([self.why(), *lines, *self._asks_more(), str(self.mark)])

    def _title(self) -> str:
        if self.runbook and self._parts:
            return one_line(f"{self.runbook.title} – {'; '.join(part.what for part in self._parts)}", 180)
        return super()._title()

    def _heading(self) -> str:
        return self._translate("request.heading", title=self._title())

    def _account(self) -> list[str]:
        """What is asked for, how each part stands, and its dates."""
        title = self.runbook.title if self.runbook and self._parts else self._title()
        lines = [self._translate("request.heading", title=title), *map(self._part_line, self._parts)]
        if result := self._result:
            lines += [*map(self._unclear_line, result.unclear), *self._dates(result)]
        return lines

    def _part_line(self, part: RequestPart) -> str:
        is_unproved = part.state in ("done", "extended") and not part.is_proved
        state = "unknown" if is_unproved else part.state
        sentences = [f"- {one_line(part.what, 200)}.", self._translate(f"request.part.{state}")]
        if part.state in EXPLAINED and part.detail:
            sentences.append(f"({one_line(part.detail, 200)})")
        sentences += approvers.decision_lines(self.language, part.approvers)
        if asked := self._asked_sentence(part):
            sentences.append(asked)
        if part.shared_with:
            sentences.append(self._translate("request.shared", case=part.shared_with))
        if part.secret_to and state == "done":
            sentences.append(self._translate("request.secret", person=one_line(part.secret_to.label, 120)))
        return " ".join(sentences)

    def _asked_sentence(self, part: RequestPart) -> str:
        people = approvers.awaited(part.approvers)
        if people and part.state == "waiting":
            return self._translate("approver.asked", people=people)
        if people and part.state == "missing":
            return self._translate("approver.would_ask", people=people)
        return ""

    def _unclear_line(self, unclear: Unclear) -> str:
        words = one_line(unclear.words, 120)
        if unclear.type == "date":
            return self._translate("request.unclear_date", words=words)
        if not unclear.candidates:
            return self._translate("request.not_found", words=words)
        described = (" – ".join(filter(None, (each.label, each.description))) for each in unclear.candidates)
        candidates = "; ".join(one_line(each, 120) for each in described)
        return self._translate("request.candidates", words=words, candidates=candidates)

    def _dates(self, result: RepairResult) -> Iterator[str]:
        if result.on:
            yield self._translate("request.on", day=result.on)
        if result.until and any(part.state in ("waiting", "approved", "missing", *TOUCHED) for part in result.parts):
            yield self._translate("request.until", day=result.until)

    def _for_technician(self) -> list[str]:
        lines = [*self._asks_more(), *self._withdrawal(), *self._incident()]
        return lines + (self._checked(()) if self._changes() else [])

    def _why_with_detail(self) -> str:
        """A part's own line says what stopped it."""
        return self.why() if self._parts else super()._why_with_detail()

    def _next_step(self, briefing: Briefing) -> list[str]:
        if self.reason == "healthy":
            return [self._translate("next.already_so")]
        if NEXT_STEPS.get(self.reason) == "by_hand":
            return [self._translate("next.step.get_approval")]  # A request needs consent, whoever carries it out.
        return super()._next_step(briefing)

    def _changes(self) -> list[str]:
        """The calls that ran, as the journal has them."""
        return [change_label(step.tool, step.args) for step in self._steps if step.role == "fix"]

    def _record(self) -> list[str]:
        """For each part that is proved: when it was seen missing, and when it was last seen there."""
        lines = []
        for part in (each for each in self._parts if each.state == "done" and each.is_proved):
            before, after = (f"{step.at[:10]} {step.at[11:19]}" for step in (part.steps[0], part.steps[-1]))
            lines.append(self._translate("request.proof", what=one_line(part.what, 200), before=before, after=after))
        return lines
