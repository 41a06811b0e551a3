"""How an operator steps in. The command line and the web console both come through here, and each step is recorded."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal

import structlog

from console.operations.client import Fleet, UnknownCaseError, as_row, redis_trouble
from console.operations.format import as_sentence, command, plural
from console.operations.request_format import question
from console.operations.review import ApprovalReview, review
from console.operations.waiting import undecided
from console.operations.whereabouts import is_being_worked
from shared.case import Row
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.client import Gateway
from shared.gateway.schemas import Approval, RememberedGroup, Unclear
from shared.run.record import Entry
from shared.settings import missing
from shared.store.cases import waivers
from shared.store.cases.audit_log import Action, Verb
from shared.store.connection import StoreError
from shared.store.fleet import mode
from shared.store.fleet.workers import live_workers
from workers.decisions.eligibility import Leave, decide
from workers.decisions.situation import Situation

ApprovalVerb = Literal["approve", "deny"]

log = structlog.get_logger()
SETTLE_SECONDS = 3
REASON_LIMIT = 200
CASES_NAMED = 10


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
    """Carries out and records one operator's actions.

    An outage raises UnavailableError or StoreError, and a wrong setting SetupError.
    """

    def __init__(self, fleet: Fleet, by: str) -> None:
        self._fleet = fleet
        self._store = fleet.store
        self._by = by

    def requeue(self, typed: str) -> Result:
        """Have the case worked again, ahead of the backlog, unless a worker would leave it alone."""
        store = self._store
        try:
            known = self._fleet.known(typed)
            if known and not self._settles(known.id):
                return _refused(known, "the fleet is working it right now")
            case = self._fleet.read(typed)
        except UnknownCaseError as error:
            return Result(status="missing", case=typed[:40], message=f"Not re-queued: {error}.")
        row, now = as_row(case), store.clock()
        if not known and self._being_worked(row.id):
            return _refused(row, "the fleet is working it right now")
        # The worker will ask the same of the same facts.
        decision = decide(
            Situation(
                case,
                Entry(row=row, first_seen=now, requeued=True),
                store.case_states.get(row.id),
                self._fleet.settings,
                now,
                identity=store.desk_traits.identity(),
                anonymous_log=store.desk_traits.traits().anonymous_log,
            )
        )
        if isinstance(decision, Leave):
            return _refused(row, decision.why)
        caveats = self._override_cooldown(row)  # First, or the worker could reach the gateway before it.
        self._record("requeue", row, " ".join(caveats))
        # With its comments, so that a note written from now on is not overruled.
        store.backlog.wake(case.model_copy(update={"subject": row.subject}), requeued=True)
        return self._queued(row, f"{row.number} is re-queued, at the front.", caveats)

    def failed(self) -> list[str]:
        return [str(each.entry.row.id) for each in self._store.case_states.listed("failed")]

    def wake(self, typed: str) -> Result:
        """Have the case read now. It is worked only if a poll would have led to that."""
        row = self._fleet.row(typed)
        self._record("wake", row)
        self._store.backlog.wake(row)
        return self._queued(row, f"{row.number} is read next.")

    def request(self, typed: str) -> Approval:
        """What the case's repair waits to be allowed."""
        gateway, number = self._gateway(), self._fleet.row(typed).number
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
        return undecided(self._fleet, same_repair)

    def review(self, approval: Approval) -> ApprovalReview:
        return review(self._fleet, approval)

    def _shown(self, approval: Approval, seen: int) -> ApprovalReview:
        """Review the case, and raise unless the operator has `seen` that many of its comments."""
        found = self.review(approval)
        if found.notes and seen != found.comments:
            raise UnseenNotesError(approval, found)
        return found

    def decide_by_id(self, id: str, verb: ApprovalVerb, seen: int = 0) -> Result:
        approval = self.request_by_id(id)
        return self.decide(approval, verb, self._shown(approval, seen) if verb == "approve" else None)

    def decide(self, approval: Approval, verb: ApprovalVerb, shown: ApprovalReview | None = None) -> Result:
        """Decide one request, and name those like it that go on waiting."""
        others = [str(each.case) for each in self.alike(approval)]
        result = self.decide_only(approval, verb, shown)
        if not others:
            return result
        named = ", ".join(others[:CASES_NAMED]) + (", ..." if len(others) > CASES_NAMED else "")
        once = " It still runs only once." if verb == "approve" else ""
        reminder = (
            f"Still waiting for the same repair: {named}. {verb.capitalize()} each,"
            f" or all with `kleefleet {verb} {others[0]} --alike`.{once}"
        )
        return result.model_copy(update={"caveats": (*result.caveats, reminder)})

    def decide_only(self, approval: Approval, verb: ApprovalVerb, shown: ApprovalReview | None = None) -> Result:
        """Decide one request by its id, so that exactly what the operator was shown is decided and overruled."""
        shown = shown or ApprovalReview()
        if shown.objection:
            message = f"{approval.case} is not approved: {shown.objection}."
            return Result(status="refused", case=approval.case, message=message)
        gateway, row = self._gateway(), self._fleet.row(approval.case) if approval.case else None
        if shown.comments:  # First, or a worker could act on the approval without it.
            waivers.record(self._fleet.redis, approval, shown.comments)
        if verb == "approve":
            gateway.approve(approval.id)
        else:
            gateway.deny(approval.id)
        self._record(verb, row, _decision_detail(approval, shown))
        if not row:
            word = "approved" if verb == "approve" else "denied"
            return Result(status="done", message=f"The request of agent {approval.agent} is {word}.")
        self._store.backlog.wake(row)
        if verb == "approve":
            message = f"{row.number} is approved. If a fresh probe still sees the fault, it runs once."
            if approval.by_consent:
                message = f"{row.number} has your approval. It goes on once any other approver has decided too."
            unread = f"The desk could not be read ({shown.trouble}), so any technician's note still stops the repair."
            return self._queued(row, message, (unread,) if shown.trouble else ())
        return self._queued(row, f"{row.number} is denied. Nothing runs, and the case goes to a person.")

    def unclear(self, typed: str) -> list[Unclear]:
        """The case's words that wait for a pick."""
        number = self._fleet.row(typed).number
        if found := self._gateway().unclear(number):
            return found
        raise FleetError(f"no name of {number} waits for a pick; `kleefleet status` lists the cases that have one")

    def pick(self, typed: str, words: str, name: str) -> Result:
        """Say which person or group a case's words mean. That approves nothing."""
        gateway, row = self._gateway(), self._fleet.row(typed)
        meant = f'"{words}" is {gateway.pick(row.number, words, name.strip()).label}'
        self._record("pick", row, meant)
        if left := gateway.unclear(row.number):
            return Result(status="done", case=row.number, message=f"{meant}.", caveats=tuple(map(question, left)))
        self._store.backlog.wake(row)
        return self._queued(row, f"{meant}. {row.number} goes on, and its approver is asked as usual.")

    def remembered_groups(self) -> list[RememberedGroup]:
        return self._gateway().remembered_groups()

    def forget_group(self, words: str) -> Result:
        self._gateway().forget_group(words)
        self._record("forget", None, words)
        return Result(status="done", message=f'Forgotten. The next case that says "{words}" is looked up afresh.')

    def pause(self, reason: str = "") -> Result:
        """Pause at the gateway and in Redis. Either stops new repairs, so each is tried even if the other fails."""
        fleet, reason, caveats = self._fleet, reason.strip()[:REASON_LIMIT], []
        at_gateway = False
        try:
            if fleet.gateway:
                fleet.gateway.pause()
                at_gateway = True
        except FleetError as error:
            caveats.append(
                f"The gateway is not paused, so a Redis that loses its data would lose the pause: {as_sentence(error)}"
            )
        try:
            self._store.halts.begin("paused", f"Paused by {self._by}" + (f": {reason.rstrip('.')}." if reason else "."))
            self._record("pause", None, " ".join([reason, *caveats]).strip())
        except StoreError as error:
            if not at_gateway:
                raise
            caveats.append(f"Only the gateway holds the pause. {redis_trouble(fleet.settings, error)}")
        message = "Paused: no case is claimed and no repair starts. Repairs that have started run to their end."
        return Result(status="partly" if caveats else "done", message=message, caveats=tuple(caveats))

    def resume(self) -> Result:
        """Lift every halt in Redis, and the gateway's pause."""
        lifted = list(self._store.halts.current())
        self._store.halts.resume()
        gateway, paused_there = self._fleet.gateway, "paused" in lifted
        caveats: tuple[str, ...] = ()
        try:
            if gateway:
                paused_there = gateway.state().paused
                if paused_there:
                    gateway.resume()
        except FleetError as error:
            stays = "The gateway stays paused" if paused_there else "If the gateway is paused, it stays so"
            caveats = (f"{stays}, and workers claim nothing until it is resumed: {as_sentence(error)}",)
        if paused_there and not caveats and "paused" not in lifted:
            lifted.append("paused")
        self._record("resume", None, " ".join([", ".join(lifted), *caveats]).strip())
        status: Literal["done", "partly"] = "partly" if caveats and paused_there else "done"
        return Result(status=status, message=_lifted_message(lifted), caveats=caveats)

    def clear_traits(self) -> Result:
        """Forget what the fleet has learned about the desk."""
        self._store.desk_traits.clear()
        self._record("clear_traits", None)
        return Result(status="done", message="Cleared. The fleet finds it out again as it works.")

    def _gateway(self) -> Gateway:
        if not self._fleet.gateway:
            raise FleetError("this project has no gateway, so nothing waits for approval or for a pick")
        if not self._fleet.settings.operator.token:
            raise missing("operator.token", "only an operator may approve, deny or pick")
        return self._fleet.gateway

    def _being_worked(self, case_id: int) -> bool:
        """Whether a run has the case. A re-queue can wait behind one that has only been admitted."""
        run = self._store.runs.get(case_id)
        return run is not None and is_being_worked(run)

    def _settles(self, case_id: int) -> bool:
        """Whether the case is out of the fleet's hands, after a short wait for a run that is just ending.

        The desk shows a run's ending a moment before the run is over.
        """
        deadline = time.monotonic() + SETTLE_SECONDS
        while self._being_worked(case_id):
            run = self._store.runs.get(case_id)
            if time.monotonic() > deadline or (run and not run.ending):
                return False
            time.sleep(0.1)
        return True

    def _override_cooldown(self, row: Row) -> tuple[str, ...]:
        try:
            if self._fleet.gateway:
                self._fleet.gateway.override_cooldown(row.number)
        except FleetError as error:
            return (f"A cooldown or a denial of its repair still stands: {as_sentence(error)}",)
        return ()

    def _queued(self, row: Row, message: str, caveats: tuple[str, ...] = ()) -> Result:
        return Result(status="done", case=row.number, message=message, caveats=(*caveats, *self._delays()))

    def _delays(self) -> Iterator[str]:
        """What keeps a queued case from being worked at once."""
        if halts := self._store.halts.current():
            yield f"It waits until the fleet goes on ({', '.join(halts)})."
        if not live_workers(self._fleet.redis):
            yield "It waits for a worker: none is running."
        if mode.current(self._fleet.redis) == "shadow":
            yield "The fleet is in shadow mode, so nothing will be written or repaired."

    def _record(self, verb: Verb, row: Row | None, detail: str = "") -> None:
        number = row.number if row else None
        action = Action(at=self._store.clock(), by=self._by, verb=verb, case=number, detail=detail[:1_000])
        self._fleet.store.audit_log.record(action, row.id if row else None)
        log.info("operator_action", action=verb, by=self._by, case=number)


def _decision_detail(approval: Approval, shown: ApprovalReview) -> str:
    parts = [command(*step) for step in approval.steps]
    if shown.notes:
        parts.append(f"overruling {plural(len(shown.notes), 'note')}")
    return "; ".join(parts)


def _lifted_message(lifted: Sequence[str]) -> str:
    if not lifted:
        return "Nothing had stopped the fleet."
    message = f"Lifted: {', '.join(lifted)}."
    if set(lifted) - {"paused"}:
        message += " A cause that is still there stops the fleet again."
    return message


def _refused(row: Row, why: str) -> Result:
    return Result(status="refused", case=row.number, message=f"{row.number} is not re-queued: {why}.")
