"""What the fleet writes on the desk. Only the gateway's record says what was done, and what matters comes first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from judgement.technicians import was_passed_on
from shared.case import Case, Mark
from shared.gateway.incidents import IncidentSummary
from shared.gateway.schemas import ApproverAnswer, Params, ToolRun
from shared.locales import translate
from shared.locales.messages import translate as translate_message
from shared.markers import without_marks
from shared.project.runbook import Runbook
from shared.run.offers import OFFER_DAYS
from shared.run.reasons import EndingReason
from shared.run.record import Run
from shared.text.redaction import redact
from shared.verdict import UNQUOTED, Briefing, Check, Confirmed, Manipulation, Offer, Question, Repair, Similar
from workers.decisions import offers
from workers.decisions.outcome import doubt_of
from workers.decisions.thread import says_run
from workers.incidents import notes as incident_notes
from workers.notes import approvers, messages
from workers.notes.attachments import attachment_lines
from workers.notes.lines import call_label, one_line, values_text
from workers.notes.next_steps import NEXT_STEPS
from workers.notes.steps import step_label, step_lines

MOST_QUOTED_NOTES = 3
NOTHING_TO_SOLVE = ("withdrawn", "held_too_long", "repaired_already", "left_open", "rest_remains", "inconclusive")
"""How other cases were solved is no help with these, and may be the very thing not to do."""
NO_NEWS = ("no_runbook", "ambiguous", "incomplete")
"""These reasons are about the fleet and not the case, so they are left out if there is a next step to give."""
MAY_COME_FROM_A_FILE = ("withdrawn", "danger", "security", "wants_person", "asks_more", "ambiguous")
SHOWS_DETAIL = ("refused", "inconclusive", "failed", "recurring", "unknown", "needs_approval")


def _outcome(closed: Similar) -> str:
    return one_line(closed.outcome, 200)


def _similar_lines(similar: Sequence[Similar]) -> Iterator[str]:
    """Closed cases that ended alike share a line."""
    for outcome in dict.fromkeys(each.outcome for each in similar):
        alike = [each for each in similar if each.outcome == outcome]
        ended = f" → {_outcome(alike[0])}" if outcome else ""
        yield f"- {', '.join(each.number for each in alike)} ({one_line(alike[0].subject, 70)}){ended}"


@dataclass(frozen=True)
class Notes:
    """The texts for one ending of one run."""

    language: str
    case: Case
    run: Run
    runbook: Runbook | None
    reason: EndingReason
    mark: Mark
    outage: IncidentSummary | None = None
    """The incident of a case that no runbook covers."""
    nearby: Sequence[IncidentSummary] = ()
    """The runbooks' incidents that the case may be about, though it has joined none."""

    def why(self) -> str:
        return self._translate(f"reason.{self.reason}")

    def marked(self) -> str:
        """The reason, after its mark. The mark leads, since a desk's log may keep only the start of a reason."""
        return f"{self.mark} {self.why()}"

    def diagnosis(self) -> dict[str, Any]:
        run, briefing = self.run, self.run.briefing or Briefing()
        seen = any(step.saw == "faulty" for step in self._steps)
        is_explained = seen and self.reason not in ("failed", "relapsed", "recurring")
        cause = self.runbook.cause if self.runbook and is_explained else briefing.likely_cause
        confidence = run.verdict.confidence if isinstance(run.verdict, Repair | Offer) else briefing.confidence
        findings = self._findings(briefing, cause)
        gist = one_line(findings[0], 180) if self.reason in NO_NEWS else self.why()  # A list of cases shows only this.
        return {
            "summary": self._title() if seen else gist,
            "diagnosis": "\n".join(findings),
            "root_cause": (one_line(cause, 250) if is_explained else "") or self._translate("diagnosis.cause_unknown"),
            "actions_performed": self._actions(briefing.checks),
            "evidence": self._journals() or self._translate("diagnosis.case_text"),
            "confidence": round(min(max(confidence, 0), 1), 2),
        }

    def solution(self) -> dict[str, Any]:
        if isinstance(self.run.verdict, Confirmed):
            verification = self._translate("diagnosis.quote", quote=one_line(self.run.verdict.quote, 300))
            return {
                "summary": self.why(),
                "applied": True,
                "verification": verification,
                "actions_performed": [self._translate("diagnosis.advised")],
                "evidence": verification,
            }
        return {
            "summary": f"{self._title()}. {self.why()}",
            "applied": True,
            "verification": "\n".join([*approvers.decision_lines(self.language, self._approvers), *self._record()]),
            "actions_performed": [call_label(step.tool, step.args) for step in self._steps if step.role == "fix"],
            "evidence": self._journals(),
        }

    def to_requester(self) -> str:
        """The message that goes with this ending, for where policy lets one through. Empty if none does."""
        verdict, repair, briefing = self.run.verdict, self.run.repair, self.run.briefing
        if self.reason == "question":
            return messages.question(self.language, self._question())
        if self.reason == "advice" and briefing:
            return messages.advice(self.language, briefing.advice)
        if self.reason in ("proved", "rest_remains") and self.runbook and repair and isinstance(verdict, Repair):
            rest_remains = self.reason == "rest_remains"
            return messages.fix_done(self.language, self.runbook, verdict.params, repair, rest_remains=rest_remains)
        return ""

    def waiting(self) -> str:
        """The internal note of a case that waits for its requester."""
        if self.reason == "advice":
            note = self._translate("note.advised")
        elif self.case.public_allowed:
            note = self._translate("note.asked", title=self._title(), question=self._question())
        elif self.case.public_needs_approval:
            note = self._translate("note.proposed", title=self._title(), question=self._question())
        else:
            note = self._translate("note.question", title=self._title(), question=self._question())
        return "\n".join([note, *self._incident(), str(self.mark)])

    def approval(self) -> str:
        if asked := approvers.awaited(self._approvers):
            note = self._translate("note.named_approval", title=self._title(), people=asked)
        else:
            note = self._translate("note.approval", title=self._title(), case=self.case.number)
        return f"{note}\n{self.mark}"

    def offer(self) -> str:
        verdict = self.run.verdict
        if not (self.runbook and isinstance(verdict, Repair | Offer)):
            raise LookupError("there is no fix to offer")
        tag = offers.offer_tag(offers.offer_id(self.case, verdict, self.runbook), self.case)
        return f"{self.offer_text()}\n{tag} {self.mark}"

    def offer_text(self) -> str:
        steps = self.runbook.fix if self.runbook else []
        calls = ", ".join(call_label(step.tool, step.filled(self._params)) for step in steps)
        lines = [*self._read_first(), self._translate("offer.next_part" if self._rest else "offer.next", calls=calls)]
        lines += [f"{self._title()}. {self.why()}", *self._doubt()]
        return "\n".join([*lines, *self._withdrawal(), *self._incident(), *self._checked(()), self._other_ways()])

    def answer(self) -> str:
        """Who accepted or declined the offer. Its mark comes just before that of the run's ending."""
        answer = self.run.terms.answer
        if answer is None:
            raise LookupError("the offer has no answer")
        who = one_line(answer.by, 80) or self._translate("offer.by_note")
        if answer.choice == "decline":
            text = self._translate("offer.declined", who=who)
        else:
            text = self._translate("offer.accepted", who=who)
        reason = f" «{one_line(answer.reason, 300)}»" if answer.reason else ""
        return f"{text}{reason}\n{offers.answer_tag(answer)} {Mark('escalated', self.mark.at - 0.001)}"

    def wait(self) -> str:
        """The note of a case that is parked for the gateway's sake."""
        return "\n".join([f"{self._title()}. {self.why()}", *self._incident(), str(self.mark)])

    def manipulation(self) -> str:
        where = self.run.verdict.where if isinstance(self.run.verdict, Manipulation) else "description"
        return "\n".join(
            [
                self._translate("note.manipulation", place=self._translate(f"place.{where}")),
                *self._record(),
                str(self.mark),
            ]
        )

    @property
    def _steps(self) -> list[ToolRun]:
        results = (each for each in (self.run.repair, self.run.relapse) if each)
        return [step for result in results for step in result.steps]

    @property
    def _approvers(self) -> tuple[ApproverAnswer, ...]:
        return self.run.repair.approvers if self.run.repair and self.run.repairs.is_settled else ()

    @property
    def _params(self) -> Params:
        return self.run.verdict.params if isinstance(self.run.verdict, Repair | Offer) else {}

    @property
    def _rest(self) -> str:
        """The words that ask for more than the runbook does."""
        fix = offers.fix_of(self.run.verdict)
        return fix.asks_more if fix else ""

    def _translate(self, key: str, **values: object) -> str:
        return translate(self.language, key, **values)

    def _title(self) -> str:
        params = values_text(self._params)
        title = self.runbook.title if self.runbook else self.case.subject
        return one_line(f"{title} ({params})" if params else title, 180)

    def _findings(self, briefing: Briefing, cause: str) -> list[str]:
        """The lines of a diagnosis. None repeats the case, which the technician has before them."""
        lines = self._next_step(briefing)
        if not (lines and self.reason in NO_NEWS):
            lines.append(self._why_with_detail())
        if isinstance(self.run.verdict, Repair):
            lines += self._asks_more()
        if self.runbook:
            is_a_guess = isinstance(self.run.verdict, Offer)
            lines.append(self._translate("diagnosis.guess" if is_a_guess else "diagnosis.runbook", title=self._title()))
        lines += [*approvers.decision_lines(self.language, self._approvers), *self._withdrawal()]
        is_doubted = isinstance(self.run.verdict, Offer) and not self.run.verdict.is_only_faint
        if is_doubted or self.reason == "technician_note":
            lines += self._read_first()
        lines += [*self._incident(), *self._checked(briefing.checks)]
        if self.mark.ending == "escalated":
            attached = self.run.judgement.attached
            lines += attachment_lines(self.language, attached, may_be_cause=self.reason in MAY_COME_FROM_A_FILE)
        if cause:
            lines.append(self._translate("diagnosis.cause", cause=one_line(cause, 400)))
        if briefing.asked:
            lines.append(self._translate("diagnosis.asked", text=one_line(briefing.asked, 400)))
        if briefing.aside:
            lines.append(self._translate("diagnosis.aside", text=one_line(briefing.aside, 300)))
        if briefing.reply and self.mark.ending == "escalated":
            lines.append(self._translate("diagnosis.reply", reply=without_marks(redact(briefing.reply))[:1500]))
        return lines if self.reason in NOTHING_TO_SOLVE else lines + self._references(briefing, said="\n".join(lines))

    def _references(self, briefing: Briefing, said: str) -> list[str]:
        """The articles and closed cases that the note has not named yet."""
        lines = []
        if sources := [each for each in briefing.sources if each not in said]:
            lines.append(self._translate("diagnosis.sources", sources=one_line(", ".join(sources), 300)))
        if similar := [each for each in briefing.similar[:3] if _outcome(each) not in said]:
            lines += [self._translate("diagnosis.similar"), *_similar_lines(similar)]
        return lines

    def _incident(self) -> list[str]:
        """The case's incident and its repair, and any hold that its fix has met."""
        result = self.run.repair if self.run.repairs.is_settled else None
        lines = list(incident_notes.result_lines(self.language, result, is_parked=self.reason == "held"))
        lines += [incident_notes.nearby_line(self.language, each) for each in self.nearby]
        return [one_line(each, 400) for each in lines]

    def _next_step(self, briefing: Briefing) -> list[str]:
        """What to do first with a case that is handed over. Nothing, if the fleet knows no more than the case says."""
        if self.mark.ending != "escalated":
            return []
        if self.outage:
            return [one_line(incident_notes.look_alike_line(self.language, self.outage), 400)]
        if question := self._question():
            was_sent = any(question in each.text for each in self.case.comments if not each.internal)
            was_asked = was_sent or was_passed_on(self.case)
            return [self._translate("next.ask_again" if was_asked else "next.ask", question=question)]
        if self.reason == "held_too_long":
            return [self._translate("next.after_hold", case=self.case.number)]
        if step := NEXT_STEPS.get(self.reason):
            return [self._translate(f"next.step.{step}")]
        if briefing.reply:
            return [self._translate("next.reply")]
        if log := next((each.file for each in self.run.judgement.attached if each.errors), None):
            return [self._translate("next.errors", name=one_line(log.name, 80))]
        # A guide says how a request is met. For a fault, what cured the last one is the better lead.
        if briefing.sources and (self.case.type == "Requerimiento" or not briefing.similar):
            return [self._translate("next.article", source=one_line(briefing.sources[0], 120))]
        return [self._precedent(briefing.similar[0])] if briefing.similar else []

    def _precedent(self, closed: Similar) -> str:
        subject, outcome = one_line(closed.subject, 70), _outcome(closed)
        if self.case.type == "Requerimiento":
            return self._translate("next.like_request", case=closed.number, subject=subject, outcome=outcome)
        return self._translate("next.like_fault", case=closed.number, subject=subject, outcome=outcome)

    def _question(self) -> str:
        """The runbook's own questions for what the case leaves out."""
        verdict = self.run.verdict
        if isinstance(verdict, Question):
            return verdict.text
        if not (isinstance(verdict, Offer) and self.runbook and self.reason == "incomplete"):
            return ""
        params = self.runbook.params.items()
        return " ".join(param.ask for name, param in params if param.is_required and name not in verdict.params)

    def _read_first(self) -> list[str]:
        """The words that the fleet could not account for, and the latest notes. One may say not to run the fix."""
        verdict = self.run.verdict
        notes = [each.text for each in self.case.comments if each.by == "technician" and not says_run(each)]
        unread = [verdict.unexplained if isinstance(verdict, Offer) else "", *notes[-MOST_QUOTED_NOTES:]]
        quotes = [self._translate("offer.quote", words=one_line(each, 200)) for each in unread if each]
        return [self._translate("offer.read_first", quotes=" ".join(quotes))] if quotes else []

    def _doubt(self) -> list[str]:
        """Why the fleet did not act by itself."""
        verdict = self.run.verdict
        if not isinstance(verdict, Repair | Offer):
            return []
        doubt = doubt_of(verdict, self.run.terms)
        return [self._translate("offer.unsure" if doubt in ("ambiguous", "no_runbook") else f"reason.{doubt}")]

    def _other_ways(self) -> str:
        stands = self._translate("offer.stands", days=OFFER_DAYS)
        return stands if self._rest else f"{self._translate('offer.leave_open')} {stands}"

    def _asks_more(self) -> list[str]:
        if self._rest in ("", UNQUOTED):
            return []
        return [self._translate("request.asks_more", text=one_line(self._rest, 300))]

    def _withdrawal(self) -> list[str]:
        """An earlier note promised a change, and the case goes to a person without it."""
        repairs = self.run.repairs
        was_asked_to_fix = repairs.is_settled and not (repairs.call and repairs.call.request.probe_only)
        may_have_run = was_asked_to_fix or bool(repairs.fixes) or repairs.before_fix is not None
        is_dropped = self.mark.ending == "escalated" and not may_have_run
        return [self._translate("diagnosis.withdrawn")] if self.run.terms.noted_wait and is_dropped else []

    def _why_with_detail(self) -> str:
        shows_detail = self.reason in SHOWS_DETAIL and not self._is_shown_by_probes()
        detail = self.run.repair.detail if self.run.repair and shows_detail else ""
        return f"{self.why()} {one_line(translate_message(detail, self.language), 200)}".strip()

    def _is_shown_by_probes(self) -> bool:
        """Whether the last probe, which the note lists, says all that the gateway's detail does."""
        last = self._steps[-1] if self._steps else None
        if last is None or last.role != "probe":
            return False
        return last.saw == "faulty" if self.reason == "failed" else self.reason == "inconclusive" and last.ok

    def _checked(self, checks: Iterable[Check]) -> list[str]:
        """The repair's steps and the investigation's checks as a list under a heading, if there are any."""
        items = self._record()
        items += [f"{call_label(check.tool, check.args)}: {one_line(check.output, 160)}" for check in checks]
        return [self._translate("diagnosis.checked"), *(f"- {item}" for item in items)] if items else []

    def _record(self) -> list[str]:
        repair = self.run.repair
        if not (repair and repair.shared_with):
            return step_lines(self.language, self._steps)
        # A shared result ends with the one probe that was made for this case.
        own_from = len(repair.steps) - 1
        theirs, own = (step_lines(self.language, part) for part in (self._steps[:own_from], self._steps[own_from:]))
        for_alert = incident_notes.shared_with_alert(self.language, repair.shared_with)
        return [*theirs, for_alert or self._translate("diagnosis.shared", case=repair.shared_with), *own]

    def _actions(self, checks: Iterable[Check]) -> list[str]:
        steps = (step_label(self.language, step) for step in self._steps)
        actions = [*(action for action, _ in groupby(steps)), *(call_label(check.tool, check.args) for check in checks)]
        return actions or [self._translate("diagnosis.read_case")]

    def _journals(self) -> str:
        repair = self.run.repair
        audits = [each for each in (repair.shared_audit, repair.audit) if each] if repair else []
        keys = dict.fromkeys(self._translate("diagnosis.key", public_key=each.public_key) for each in audits)
        return "\n".join(
            [*(self._translate("diagnosis.journal", name=PurePosixPath(each.path).name) for each in audits), *keys]
        )
