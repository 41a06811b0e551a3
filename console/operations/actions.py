"""How an operator steps in. The command line and the web console both come through here, and each step is recorded."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import structlog

from console.operations.client import Fleet, UnknownCaseError, as_row
from console.operations.format import as_sentence, command, plural
from console.operations.request_format import question
from console.operations.review import ApprovalReview, review
from console.operations.waiting import undecided
from console.operations.whereabouts import is_being_worked
from console.people.actor import Actor
from console.words import ENGLISH, Words
from shared.case import Case, Row
from shared.errors import FleetError, SetupError
from shared.frozen_model import FrozenModel
from shared.gateway.client import Gateway
from shared.gateway.people import Act
from shared.gateway.schemas import Approval, RememberedGroup, Unclear
from shared.run.record import Entry
from shared.settings import missing
from shared.store.cases import sent_questions, waivers
from shared.store.cases.audit_log import Action, Verb
from shared.store.cases.turns import turn
from shared.store.fleet import mode
from shared.store.fleet.workers import live_workers
from workers.decisions.eligibility import Leave, decide
from workers.decisions.situation import Situation

ApprovalVerb = Literal["approve", "deny"]

log = structlog.get_logger()
SETTLE_SECONDS = 3
REASON_LIMIT = 200
CASES_NAMED = 10
DECIDED: dict[ApprovalVerb, tuple[str, ...]] = {"approve": ("approved", "used"), "deny": ("denied",)}


class Result(FrozenModel):
    status: Literal["done", "partly", "refused", "missing"]
    message: str
    case: str | None = None
    caveats: tuple[str, ...] = ()
    """What did not happen, or will not happen yet."""


class UnseenNotesError(FleetError):
    """Approving would overrule notes that the operator has not been shown. Show them, and ask again."""

    def __init__(self, approval: Approval, found: ApprovalReview) -> None:
        super().__init__(f"technicians have written on {approval.case}; read their notes before approving")
        self.approval, self.review = approval, found


class Operator:
    """Carries out and records one person's actions. One that is repeated does nothing more, and says so.

    An outage raises UnavailableError or StoreError, a wrong setting SetupError, and too low a role NotAllowedError.
    """

    def __init__(self, fleet: Fleet, actor: Actor, say: Words = ENGLISH) -> None:
        self.fleet, self.actor, self.say = fleet, actor, say
        self._store = fleet.store

    def requeue(self, typed: str, shown_at: float = math.inf) -> Result:
        """Have the case worked again, ahead of the backlog, unless a worker would leave it alone.

        `shown_at` is when the operator's page was made. A re-queue since then is the one that they are asking for.
        """
        self.actor.require("requeue")
        try:
            row = self.fleet.row(typed)
            with turn(self.fleet.redis, row.id):
                if earlier := self._earlier_requeue(row, shown_at):
                    return self._already("requeue", row.number, earlier)
                if not self._settles(row.id):
                    return self._not_requeued(row, self.say("result.in_hand"))
                return self._requeue(self.fleet.read(typed))
        except UnknownCaseError as error:
            return Result(
                status="missing", case=typed[:40], message=self.say("result.no_case", why=self.say.reason(error))
            )

    def _requeue(self, case: Case) -> Result:
        store, row, now = self._store, as_row(case), self._store.clock()
        # The worker will ask the same of the same facts.
        decision = decide(
            Situation(
                case,
                Entry(row=row, first_seen=now, requeued=True),
                store.case_states.get(row.id),
                self.fleet.settings,
                now,
                identity=store.desk_traits.identity(),
                anonymous_log=store.desk_traits.traits().anonymous_log,
            )
        )
        if isinstance(decision, Leave):
            return self._not_requeued(row, self.say.reason(decision.why))
        caveats = self._override_cooldown(row)  # First, or the worker could reach the gateway before it.
        self.record("requeue", row, " ".join(caveats))
        # With its comments, so that a note written from now on is not overruled.
        store.backlog.wake(case.model_copy(update={"subject": row.subject}), requeued=True)
        return self.queued(row, self.say("result.requeued", case=row.number), caveats)

    def failed(self) -> list[str]:
        return [str(each.entry.row.id) for each in self._store.case_states.listed("failed")]

    def wake(self, typed: str) -> Result:
        """Have the case read now. It is worked only if a poll would have led to that."""
        self.actor.require("wake")
        row = self.fleet.row(typed)
        self.record("wake", row)
        self._store.backlog.wake(row)
        return self.queued(row, self.say("result.woken", case=row.number))

    def mark_sent(self, typed: str) -> Result:
        """Say that the requester has been sent the fleet's question. The wait for an answer goes on as before."""
        self.actor.require("mark_sent")
        redis, row = self.fleet.redis, self.fleet.row(typed)
        with turn(redis, row.id):
            state = self._store.case_states.get(row.id)
            if not state or state.status != "waiting":
                return Result(
                    status="refused", case=row.number, message=self.say("result.no_question", case=row.number)
                )
            if sent_questions.applied(redis, [state])[0].question_sent:
                return self._already("mark_sent", row.number)
            self.actor.sign("mark_sent", row.number)
            sent_questions.record(redis, state)
            self.record("mark_sent", row)
        return Result(status="done", case=row.number, message=self.say("result.sent", case=row.number))

    def dismiss(self, typed: str) -> Result:
        """Take a failed case off the list. If it fails again, it is back."""
        self.actor.require("dismiss")
        row = self.fleet.row(typed)
        with turn(self.fleet.redis, row.id):
            if not self._store.case_states.is_listed("failed", row.id):
                return self._already("dismiss", row.number)
            self.actor.sign("dismiss", row.number)
            self._store.case_states.unlist("failed", row.id)
            self.record("dismiss", row)
        return Result(status="done", case=row.number, message=self.say("result.dismissed", case=row.number))

    def request(self, typed: str) -> Approval:
        """What the case's repair waits to be allowed."""
        gateway, number = self._gateway(), self.fleet.row(typed).number
        latest = next(iter(gateway.approvals(number)), None)
        if not latest:
            raise FleetError(f"{number} has asked for no approval; `kleefleet status` lists the cases that have")
        if latest.status not in ("pending", "approved"):
            again = f"`kleefleet requeue {number}` has it worked again"
            raise FleetError(f"nothing of {number} waits for approval: its last request is {latest.status}; {again}")
        return latest

    def request_by_id(self, id: str) -> Approval:
        if found := next((each for each in self._gateway().approvals() if each.id == id), None):
            return found
        raise UnknownCaseError("the gateway has no such request for approval")

    def alike(self, approval: Approval) -> list[Approval]:
        """Other cases' requests for the very same repair, as one outage makes. The oldest is first."""
        same_repair = (
            each
            for each in reversed(self._gateway().approvals())
            if each.case not in (None, approval.case)
            and not each.by_consent  # Each case has approvers of its own.
            and (each.runbook, each.steps) == (approval.runbook, approval.steps)
        )
        return undecided(self.fleet, same_repair)

    def review(self, approval: Approval) -> ApprovalReview:
        return review(self.fleet, approval)

    def decide_by_id(self, id: str, verb: ApprovalVerb, seen: int = 0, reason: str = "") -> Result:
        """Raises UnseenNotesError unless the operator has `seen` as many comments as the case has."""
        self.actor.require(verb)
        approval = self.request_by_id(id)
        if approval.status in DECIDED[verb]:
            return self._already(verb, approval.case or str(approval.agent))
        shown = self.review(approval) if verb == "approve" else ApprovalReview()
        if shown.notes and seen != shown.comments:
            raise UnseenNotesError(approval, shown)
        return self.decide(approval, verb, shown, reason)

    def decide(
        self, approval: Approval, verb: ApprovalVerb, shown: ApprovalReview | None = None, reason: str = ""
    ) -> Result:
        """Decide one request, and name those like it that go on waiting."""
        others = [str(each.case) for each in self.alike(approval)]
        result = self.decide_only(approval, verb, shown, reason)
        if not others:
            return result
        named = ", ".join(others[:CASES_NAMED]) + (", ..." if len(others) > CASES_NAMED else "")
        reminder = self.say(f"result.alike_{verb}", cases=named, first=others[0])
        return result.model_copy(update={"caveats": (*result.caveats, reminder)})

    def decide_only(
        self, approval: Approval, verb: ApprovalVerb, shown: ApprovalReview | None = None, reason: str = ""
    ) -> Result:
        """Decide one request by its id, so that exactly what the operator was shown is decided and overruled."""
        self.actor.require(verb)
        redis, gateway, say = self.fleet.redis, self._gateway(), self.say
        shown, reason = shown or ApprovalReview(), reason.strip()[:REASON_LIMIT]
        with turn(redis, approval.id):
            overrules_more = bool(shown.notes) and shown.comments > waivers.comments_seen(redis, approval)
            if self.request_by_id(approval.id).status in DECIDED[verb] and not overrules_more:
                return self._already(verb, approval.case or str(approval.agent))
            if shown.objection:
                message = say("result.not_approved", case=approval.case, why=say.reason(shown.objection))
                return Result(status="refused", case=approval.case, message=message)
            row = self.fleet.row(approval.case) if approval.case else None
            if shown.comments:  # First, or a worker could act on the approval without it.
                waivers.record(redis, approval, shown.comments)
            if verb == "approve":
                gateway.approve(approval.id)
            else:
                gateway.deny(approval.id, reason)
            self.record(verb, row, _decision_detail(approval, shown, reason))
        if not row:
            return Result(status="done", message=say(f"result.agent_{verb}", name=approval.agent))
        self._store.backlog.wake(row)
        outcome = "consented" if verb == "approve" and approval.by_consent else verb
        unread = (say("result.desk_unread", why=shown.trouble),) if shown.trouble else ()
        return self.queued(row, say(f"result.{outcome}", case=row.number), unread)

    def unclear(self, typed: str) -> list[Unclear]:
        """The case's words that wait for a pick."""
        number = self.fleet.row(typed).number
        if found := self._gateway().unclear(number):
            return found
        raise FleetError(f"no name of {number} waits for a pick; `kleefleet status` lists the cases that have one")

    def pick(self, typed: str, words: str, name: str) -> Result:
        """Say which person or group a case's words mean. That approves nothing."""
        self.actor.require("pick")
        gateway, row, say = self._gateway(), self.fleet.row(typed), self.say
        with turn(self.fleet.redis, row.id):
            if earlier := self._earlier_pick(row, words):
                return self._already("pick", row.number, earlier)
            label = gateway.pick(row.number, words, name.strip()).label
            self.record("pick", row, ENGLISH("result.meant", words=words, name=label))
        meant = say("result.meant", words=words, name=label)
        if left := gateway.unclear(row.number):
            questions = tuple(question(each, say) for each in left)
            return Result(status="done", case=row.number, message=f"{meant}.", caveats=questions)
        self._store.backlog.wake(row)
        return self.queued(row, say("result.picked", meant=meant, case=row.number))

    def remembered_groups(self) -> list[RememberedGroup]:
        return self._gateway().remembered_groups()

    def forget_group(self, words: str) -> Result:
        self.actor.require("forget")
        self._gateway().forget_group(words)
        self.record("forget", None, words)
        return Result(status="done", message=self.say("result.forgotten", words=words))

    def trust(self, runbook: str) -> Result:
        self.actor.require("trust")
        self._gateway().trust(runbook)
        self.record("trust", None, runbook)
        return Result(status="done", message=self.say("result.trusted", runbook=runbook))

    def clear_traits(self) -> Result:
        """Forget what the fleet has learned about the desk."""
        self.actor.require("clear_traits")
        self.sign("clear_traits")
        self._store.desk_traits.clear()
        self.record("clear_traits", None)
        return Result(status="done", message=self.say("result.cleared"))

    def queued(self, row: Row, message: str, caveats: tuple[str, ...] = ()) -> Result:
        """The result of an action that a worker has yet to carry out."""
        return Result(status="done", case=row.number, message=message, caveats=(*caveats, *self._delays()))

    def record(self, verb: Verb, row: Row | None, detail: str = "") -> None:
        number, name = row.number if row else None, self.actor.name
        action = Action(at=self._store.clock(), by=name, verb=verb, case=number, detail=detail[:1_000])
        self._store.audit_log.record(action, row.id if row else None)
        log.info("operator_action", action=verb, by=name, case=number)

    def sign(self, act: Act, case: str | None = None, detail: str = "") -> None:
        """For what is done even if the gateway's token is wrong or missing."""
        with suppress(SetupError):
            self.actor.sign(act, case, detail)

    def _gateway(self) -> Gateway:
        if not self.actor.gateway:
            raise FleetError("this project has no gateway, so nothing waits for approval or for a pick")
        if not self.fleet.settings.operator.token:
            raise missing("operator.token", "only an operator may approve, deny or pick")
        return self.actor.gateway

    def _earlier_requeue(self, row: Row, shown_at: float) -> Action | None:
        """The re-queue that this one would only repeat: made since the page was, or not yet carried out."""
        store = self._store
        last = next((each for each in store.audit_log.latest(case_id=row.id) if each.verb == "requeue"), None)
        if last is None or last.at >= shown_at:
            return last
        state = store.case_states.get(row.id)
        is_queued = store.backlog.position(row.id) is not None or store.backlog.is_in_flight(row.id)
        is_unworked = state is None or state.checked < last.at
        run = store.runs.get(row.id)
        return last if is_queued and is_unworked and not (run and run.ending) else None

    def _earlier_pick(self, row: Row, words: str) -> Action | None:
        """The pick that settled these words, unless they are unclear again."""
        if any(each.words == words for each in self._gateway().unclear(row.number)):
            return None
        opening = ENGLISH("result.meant", words=words, name="")
        picks = (each for each in self._store.audit_log.latest(case_id=row.id) if each.verb == "pick")
        return next((each for each in picks if each.detail.startswith(opening)), None)

    def _already(self, verb: Verb, name: str, earlier: Action | None = None) -> Result:
        message = self.say(f"already.{verb}", case=name, detail=self.say.reason(earlier.detail) if earlier else "")
        if earlier:
            message += " " + self.say("already.by", name=earlier.by, ago=self.say.ago(self._store.clock() - earlier.at))
        return Result(status="done", case=name, message=message)

    def _not_requeued(self, row: Row, why: str) -> Result:
        message = self.say("result.not_requeued", case=row.number, why=why)
        return Result(status="refused", case=row.number, message=message)

    def _settles(self, case_id: int) -> bool:
        """Whether the case is out of the fleet's hands, after a short wait for a run that is just ending.

        The desk shows a run's ending a moment before the run is over. A re-queue can wait behind one that has only
        been admitted.
        """
        deadline = time.monotonic() + SETTLE_SECONDS
        while (run := self._store.runs.get(case_id)) and is_being_worked(run):
            if time.monotonic() > deadline or not run.ending:
                return False
            time.sleep(0.1)
        return True

    def _override_cooldown(self, row: Row) -> tuple[str, ...]:
        try:
            if self.actor.gateway:
                self.actor.gateway.override_cooldown(row.number)
        except FleetError as error:
            self.sign("requeue", row.number)
            return (self.say("result.cooldown_stands", why=as_sentence(self.say.reason(error))),)
        return ()

    def _delays(self) -> Iterator[str]:
        """What keeps a queued case from being worked at once."""
        if halts := self._store.halts.current():
            yield self.say("result.awaits_fleet", halts=self.say.reason(", ".join(halts)))
        if not live_workers(self.fleet.redis):
            yield self.say("result.awaits_worker")
        if mode.current(self.fleet.redis) == "shadow":
            yield self.say("result.shadow")


def _decision_detail(approval: Approval, shown: ApprovalReview, reason: str) -> str:
    parts = [command(*step) for step in approval.steps]
    if shown.notes:
        parts.append(f"overruling {plural(len(shown.notes), 'note')}")
    return "; ".join(filter(None, (*parts, reason)))
