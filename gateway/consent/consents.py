"""Approvals that named people give: asking them stage by stage, and recording what each decides."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import structlog

from gateway.canonical import timestamp
from gateway.consent.invitations import Invitation, Invitations
from gateway.consent.journals import journalled
from gateway.consent.tally import OpenDecision, Tally, is_same, tally
from gateway.consent.terms import Approver, ConsentProgress, Decision, PlanSummary, Stage
from gateway.consent.views import InvitationState, LinkResult, LinkView
from gateway.errors import RequestRefusedError
from gateway.mail.message import without_links
from gateway.policy.approvals import Approvals
from gateway.storage.clock import SteadyClock
from gateway.storage.journal import Journal, JournalFolder
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Approval
from shared.runtime.alerts import Alerts

log = structlog.get_logger()


class Consent(FrozenModel):
    """The `record` of a row of the table `consents`."""

    approval: str
    summary: PlanSummary
    stages: tuple[Stage, ...]
    decisions: tuple[Decision, ...] = ()
    alerted_stage: int | None = None
    """The stage of which operators were told that they must decide."""


class Consents:
    def __init__(
        self,
        journals: JournalFolder,
        clock: SteadyClock,
        approvals: Approvals,
        invitations: Invitations,
        alerts: Alerts,
    ) -> None:
        self._journals, self._db, self._clock = journals, journals.db, clock
        self._approvals, self._invitations, self._alerts = approvals, invitations, alerts

    def ask(self, approval: Approval, stages: Sequence[Stage], summary: PlanSummary) -> ConsentProgress:
        """Has the approvers of the present stage mailed, unless they were. Asking again with others replaces them."""
        if not summary.changes:
            raise ValueError("an approver must be shown at least one change")
        consent = Consent(approval=approval.id, summary=summary, stages=tuple(stages))
        if known := self._find(approval.id):
            # The summary stays, since decisions point into it, and it is what approvers have been shown.
            consent = known.model_copy(update={"stages": consent.stages})
        if self._approvals.get(approval.id).status == "pending":
            with self._db.transaction():
                self._advance(consent, "withdrawn")
        return self.progress(approval.id) or ConsentProgress()

    def progress(self, approval: str) -> ConsentProgress | None:
        """None if no named person was ever to be asked for this approval."""
        if not (consent := self._find(approval)):
            return None
        count = self._tally(consent)
        is_pending = self._approvals.get(approval).status == "pending"
        return ConsentProgress(
            waiting_for=count.waiting_for if is_pending else (),
            needs_operator=is_pending and bool(count.for_operator),
            decisions=consent.decisions,
            granted=count.granted,
            denied=count.denied,
        )

    def is_enough_for(self, approval: str, stages: Sequence[Stage]) -> bool:
        """Whether the decisions that were made would also settle these stages, whose people may be others."""
        consent = self._find(approval)
        return consent is not None and not self._tally(consent.model_copy(update={"stages": tuple(stages)})).questions

    def refused_addresses(self, approval: str) -> set[str]:
        """Those that the mail server refused for good when this approval was asked for."""
        return {each.person.address for each in self._invitations.about(approval, "undeliverable")}

    def view(self, invitation: Invitation) -> LinkView:
        """What the invitation's link shows now."""
        consent, state = self._get(invitation.about), self._state_of(invitation)
        summary, person = consent.summary, invitation.person
        bare = LinkView(
            kind="approval", state=state, case=summary.case, language=person.language, desk_language=summary.language
        )
        if state != "open":
            return bare
        covers = self._open_to(consent, invitation)
        agreed = (each for each in consent.decisions if each.approved and set(each.covers) >= set(covers))
        shown = {
            "person": person.name,
            "summary": summary.model_copy(update={"changes": tuple(summary.changes[each] for each in covers)}),
            "approved_by": tuple(dict.fromkeys(each.by.label for each in agreed if each.by)),
            "expires": self._invitations.local_time(self._approvals.get(consent.approval).expires),
        }
        return bare.model_copy(update=shown)

    async def decide(self, invitation: Invitation, *, approve: bool, reason: str) -> LinkView:
        """Records the decision if the link is still good. Nothing is awaited between that check and the record."""
        view = self.view(invitation)
        if view.state != "open":
            return view
        consent = self._get(invitation.about)
        covers = self._open_to(consent, invitation)
        decision = Decision(
            stage=invitation.stage, by=invitation.person, approved=approve, covers=covers, reason=reason, at=timestamp()
        )
        journal = self._record(consent, decision, used=invitation)
        is_final = self._approvals.get(consent.approval).status != "pending"
        await journal.sync()
        result: LinkResult = "approved" if approve else "denied"
        return view.model_copy(update={"state": "used", "result": result, "is_final": is_final})

    def decide_as_operator(self, id: str, name: str, *, approve: bool, reason: str = "") -> list[Journal]:
        """An operator may deny anything, and approve only what no named person can be asked for.

        It gives the journals that it wrote, for the caller to sync.
        """
        if not (consent := self._find(id)):
            self._approvals.decide(id, approve=approve)
            return []
        self._approvals.require_decidable(id, approve=approve)
        count = self._tally(consent)
        if approve and not count.for_operator:
            raise RequestRefusedError(
                409,
                "needs_named_approver",
                f"case {consent.summary.case} waits for {_names(count.waiting_for)}, who can decide by the link in"
                " their mail; an operator can deny it, but cannot approve it in their place",
            )
        decisions = _operator_approvals(count.for_operator) if approve else [_operator_denial(consent, count)]
        named = {"operator": name, "reason": reason}
        return [self._record(self._get(id), decision.model_copy(update=named)) for decision in decisions]

    def restart_time(self, invitation: Invitation) -> None:
        """Gives the person their whole time, however long their mail had to wait."""
        self._approvals.extend(invitation.about, self._invitations.seconds)

    def resume(self) -> None:
        """Asks whoever can be asked now, since the mail settings may have changed while the gateway was stopped."""
        for (id,) in self._db.run("SELECT approval FROM consents WHERE is_open").fetchall():
            if self._approvals.get(id).status == "pending":
                with self._db.transaction():
                    self._advance(self._get(id), "withdrawn")

    def note_undeliverable(self, invitation: Invitation) -> None:
        """A refused reminder ends nothing, since the first mail's link still works."""
        if self._state_of(invitation) == "open" and not invitation.reminders:
            self._invitations.close(invitation.id, "undeliverable")
            self._advance(self._get(invitation.about), "withdrawn")

    def close_ended(self) -> None:
        """Closes the invitations of approvals that were withdrawn or have expired, and alerts about the expired."""
        ended = self._db.run(
            "SELECT approval FROM consents JOIN approvals ON id = approval"
            " WHERE is_open AND (status != 'pending' OR expires <= ?)",
            self._clock.now(),
        )
        for (id,) in ended.fetchall():
            consent, ending = self._get(id), self._ending(id) or "expired"
            if ending == "expired":
                awaited = _names(self._tally(consent).waiting_for) or "an operator"
                case = consent.summary.case
                message = f"Case {case} waited for {awaited}, and nobody decided in time. Nothing was changed."
                self._alerts.send("approval_expired", f"{message} `kleefleet requeue {case}` asks again.")
            with self._db.transaction():
                self._invitations.close_all(id, ending)
                self._db.run("UPDATE consents SET is_open = 0 WHERE approval = ?", id)

    def prune(self) -> None:
        self._db.run("DELETE FROM consents WHERE approval NOT IN (SELECT id FROM approvals)")

    def _record(self, consent: Consent, decision: Decision, used: Invitation | None = None) -> Journal:
        summary = consent.summary
        facts = decision.model_dump(exclude={"journal", "covers"}) | {
            "id": consent.approval,
            "changes": [summary.changes[each].model_dump() for each in decision.covers],
            "steps": self._approvals.get(consent.approval).steps,
            "dates": summary.model_dump(mode="json", include={"starts", "ends"}),
        }
        with journalled(self._journals, summary.case, "ApprovalDecided", **facts) as journal:
            if used:
                self._invitations.close(used.id, "used")
            recorded = decision.model_copy(update={"journal": str(journal.path)})
            self._advance(consent.model_copy(update={"decisions": (*consent.decisions, recorded)}), "settled")
        by = decision.by.account if decision.by else decision.operator
        log.info("approval_decided", case=summary.case, id=consent.approval, by=by, approved=decision.approved)
        return journal

    def _advance(self, consent: Consent, dropped: InvitationState) -> None:
        """Saves the record, and brings the invitations and the approval into line with it."""
        count = self._tally(consent)
        invited = self._match_invitations(consent, count, dropped)
        if not count.questions:
            valid = self._invitations.seconds + _seconds_until_start(consent.summary)
            self._approvals.settle(consent.approval, approved=bool(count.granted), valid_seconds=valid)
        elif invited:
            self._approvals.extend(consent.approval, self._invitations.seconds)
            self._alerts.send("approval_asked", f"{_about(consent.summary)} waits for {_names(invited)}, by mail.")
        if count.for_operator and consent.alerted_stage != count.for_operator[0].stage:
            consent = consent.model_copy(update={"alerted_stage": count.for_operator[0].stage})
            self._alert_operators(consent.summary, count.for_operator)
        statement = "INSERT OR REPLACE INTO consents VALUES (?, ?, ?)"
        self._db.run(statement, consent.approval, consent.model_dump_json(), bool(count.questions))

    def _match_invitations(self, consent: Consent, count: Tally, dropped: InvitationState) -> list[Approver]:
        """Leaves one open invitation for each person who is awaited, and gives those who are newly invited."""
        stage = count.questions[0].stage if count.questions else 0
        have = []
        for invitation in self._invitations.about(consent.approval, "open"):
            asked = count.asked_of(invitation.person)
            if asked and invitation.stage == stage and set(asked) <= set(invitation.covers):
                have.append(invitation.person)
            else:
                self._invitations.close(invitation.id, dropped)
        new = [person for person in count.waiting_for if not any(is_same(person, other) for other in have)]
        for person in new:
            self._invitations.invite("approval", consent.approval, person, stage, count.asked_of(person))
        return new

    def _alert_operators(self, summary: PlanSummary, questions: Sequence[OpenDecision]) -> None:
        named = tuple(dict.fromkeys(person for question in questions for person in question.panel.approvers))
        if not named:
            why = "the directory names nobody to ask"
        elif self._invitations.has_mail:
            why = f"no mail can reach {_names(named)}"
        else:
            why = f"mail.url is not set, so {_names(named)} cannot be asked"
        advice = f"See `kleefleet approve {summary.case}`, or deny it."
        self._alerts.send("approval_needed", f"{_about(summary)} waits for an operator, because {why}. {advice}")

    def _state_of(self, invitation: Invitation) -> InvitationState:
        """It asks the approval itself, so that a link dies in the instant that its plan does."""
        if invitation.state != "open":
            return invitation.state
        if ending := self._ending(invitation.about):
            return ending
        return "open" if self._open_to(self._get(invitation.about), invitation) else "withdrawn"

    def _ending(self, id: str) -> InvitationState | None:
        approval = self._approvals.get(id)
        if approval.status == "pending":
            return None
        if approval.status != "expired":
            return "settled"
        return "expired" if approval.expires <= self._clock.now() else "withdrawn"

    def _open_to(self, consent: Consent, invitation: Invitation) -> tuple[int, ...]:
        return tuple(each for each in self._tally(consent).asked_of(invitation.person) if each in invitation.covers)

    def _tally(self, consent: Consent) -> Tally:
        return tally(consent.stages, len(consent.summary.changes), consent.decisions, self._can_ask(consent))

    def _can_ask(self, consent: Consent) -> Callable[[Approver], bool]:
        refused = self.refused_addresses(consent.approval)
        return lambda person: self._invitations.can_mail(person) and person.address not in refused

    def _find(self, approval: str) -> Consent | None:
        row = self._db.one("SELECT record FROM consents WHERE approval = ?", approval)
        return Consent.model_validate_json(row[0]) if row else None

    def _get(self, approval: str) -> Consent:
        if not (consent := self._find(approval)):
            raise RequestRefusedError(404, "not_found", "there is no approval with that id")
        return consent


def _operator_approvals(questions: Sequence[OpenDecision]) -> list[Decision]:
    """One decision in the place of each panel."""
    panels: dict[tuple[str, ...], list[int]] = {}
    for question in questions:
        panels.setdefault(question.panel.accounts, []).append(question.change)
    stage = questions[0].stage
    return [
        Decision(stage=stage, by=None, approved=True, covers=tuple(covers), instead_of=accounts, at=timestamp())
        for accounts, covers in panels.items()
    ]


def _operator_denial(consent: Consent, count: Tally) -> Decision:
    stage = count.questions[0].stage if count.questions else len(consent.stages)
    covers = tuple(each for each in range(len(consent.summary.changes)) if each not in count.denied)
    return Decision(stage=stage, by=None, approved=False, covers=covers, at=timestamp())


def _seconds_until_start(summary: PlanSummary) -> float:
    """Until the first day is over in every time zone."""
    if not summary.starts:
        return 0
    midnight = datetime.combine(summary.starts, datetime.min.time(), UTC)
    return max(0, midnight.timestamp() + timedelta(hours=36).total_seconds() - time.time())


def _about(summary: PlanSummary) -> str:
    return f"Case {summary.case} ({without_links(summary.title)})"


def _names(people: Sequence[Approver]) -> str:
    return ", ".join(person.label for person in people)
