"""What the stages do about offers: checking that one still stands, and taking up its answer."""

from shared.gateway.people import Reported
from shared.ownership import WORKABLE, owner_of
from shared.run.offers import OFFER_SECONDS, Answer, OpenOffer
from shared.run.record import CaseState
from shared.store.fleet.roster import Roster
from shared.verdict import Offer, Repair, Verdict
from workers.context import RunContext
from workers.decisions import offers
from workers.decisions.offers import PostedOffer
from workers.decisions.outcome import doubt_of
from workers.decisions.situation import Situation
from workers.decisions.thread import begins_with_run
from workers.stages.attachments import judge_case
from workers.stages.hand_over import raise_alarm


def standing_offer(context: RunContext, case_state: CaseState | None) -> OpenOffer | None:
    """The offer on the case that was just read. If the case has changed, or Redis has lost it, it is judged anew."""
    case, posted = context.case, offers.posted_offer(context.case)
    if posted is None or case.state not in WORKABLE or context.clock() > posted.at + OFFER_SECONDS:
        return None
    offer = case_state.offer if case_state and case_state.offer and case_state.offer.id == posted.id else None
    if offer is None or not _is_current(context, offer):
        offer = _judged_again(context, posted, offer)
    if offer is None or offer.standing == "lapsed":
        return offer
    is_held = owner_of(case, context.deps.store.desk_traits.identity()) == "person"
    return offer.model_copy(update={"standing": "held" if is_held else "open"})


def _is_current(context: RunContext, offer: OpenOffer) -> bool:
    is_same_fix = _id_of(context, offer.repair) == offer.id
    return offer.thread == offers.asked_digest(context.case) and (is_same_fix or offer.standing == "lapsed")


def _judged_again(context: RunContext, posted: PostedOffer, known: OpenOffer | None) -> OpenOffer | None:
    case, deps, thread = context.case, context.deps, offers.asked_digest(context.case)
    verdict, _ = judge_case(context)
    raise_alarm(context, verdict)
    if isinstance(verdict, Repair | Offer) and offers.still_fits(case, posted, verdict, deps.runbooks[verdict.runbook]):
        return open_offer(context, verdict, posted.note).model_copy(update={"probe": known.probe if known else ()})
    return known.model_copy(update={"standing": "lapsed", "thread": thread}) if known else None


def open_offer(context: RunContext, verdict: Repair | Offer, note: str) -> OpenOffer:
    case, run = context.case, context.run
    return OpenOffer(
        id=offers.offer_id(case, verdict, context.deps.runbooks[verdict.runbook]),
        repair=verdict.as_repair() if isinstance(verdict, Offer) else verdict,
        doubt=doubt_of(verdict, run.terms),
        unexplained=verdict.unexplained[:300] if isinstance(verdict, Offer) else "",
        probe=run.repair.steps if run.repair and run.repairs.is_settled else (),
        note=note,
        thread=offers.asked_digest(case),
    )


def with_answer(context: RunContext, verdict: Verdict) -> Verdict:
    """The fix that was accepted, if the case still asks for it. Otherwise the acceptance lapses."""
    run, fix = context.run, offers.fix_of(verdict)
    answer = run.terms.answer
    if answer is None or answer.choice == "decline":
        return verdict
    # Once the fix has started, what is said after it is weighed as a dispute of its proof.
    has_started = run.repairs.before_fix is not None
    is_doubted_anew = isinstance(verdict, Offer) and not has_started and offers.is_overtaken(context.case, answer)
    if fix and _id_of(context, fix) == answer.offer and not is_doubted_anew:
        return fix
    run.take_on(run.terms.model_copy(update={"answer": None, "offer_lapsed": True}))
    return verdict


def learn_from(context: RunContext, answer: Answer, fix: Repair) -> None:
    """An acceptance that leaves work to do does not show that the doubted words were harmless."""
    if answer.choice == "decline":
        context.deps.judge.learn(context.case, "declined", fix.runbook)
    elif answer.choice == "run" and not fix.asks_more:
        context.deps.judge.learn(context.case, "accepted", fix.runbook)


def sign_note(context: RunContext, answer: Answer | None) -> None:
    """Have the gateway record that a note accepted the offer. An operator's answer is signed where it is given."""
    if answer is None or answer.by or context.run.shadow:
        return
    number = context.case.number
    decision = Reported(
        key=f"offer {number} {answer.offer} {answer.comments}",
        act="accept",
        case=number,
        detail=f"offer {answer.offer}",
        said_to_be="a technician",
        source="desk_note",
        at=context.clock(),
    )
    Roster(context.deps.store.redis).keep_unsigned(decision)


def report_barred(context: RunContext, facts: Situation) -> None:
    """The fleet can neither run an accepted fix nor say so on a case that a technician holds, or has parked."""
    posted = offers.posted_offer(facts.case)
    if posted is None or context.run.shadow:
        return
    answer = offers.given_answer(facts.case, posted, facts.operators_answer)
    if answer is None or answer.choice == "decline":
        return
    is_new_note = answer.comments > facts.heard and facts.offer is not None
    if facts.held_by == "person" and answer.by:
        _alert(context, "a technician has taken the case since. Unassign it, and accept the offer again")
    elif facts.held_by == "person" and is_new_note:
        _alert(context, "a technician holds the case, and no agent may claim it. Unassign it, and the fix runs")
    elif facts.is_parked_since(answer) and (answer.by or is_new_note):
        _alert(context, "a technician has parked the case, so nothing runs. To run the fix now, accept the offer again")


def report_unheeded(context: RunContext, facts: Situation) -> None:
    """A technician who wrote "#run please", or wrote the word in public, takes the case for done."""
    posted = offers.posted_offer(facts.case)
    if posted is None or context.run.shadow or offers.given_answer(facts.case, posted, facts.operators_answer):
        return
    unheard = facts.case.comments[max(facts.heard, posted.position + 1) :]
    if any(each.by == "technician" and begins_with_run(each) for each in unheard):
        number = facts.case.number
        context.deps.store.alerts.send(
            "offer_not_run",
            f"A note on case {number} seems to accept its offer, and nothing was run: only an internal note by staff"
            f" that says #run or #ejecutar and nothing else does. Write that, or run `kleefleet approve {number}`.",
        )


def report_unrun(context: RunContext) -> None:
    """Whoever accepted an offer takes the case for done, so they must hear if it has come back to people."""
    run, answer = context.run, context.run.terms.answer
    was_accepted = run.terms.offer_lapsed or (answer is not None and answer.choice != "decline")
    is_proved = run.repair is not None and run.repair.is_proof and run.relapse is None
    if was_accepted and run.ending in ("escalated", "released") and not (is_proved or run.shadow):
        _alert(context, "the case has gone back to people with no proved fix. The fleet's last note on it says why")


def _alert(context: RunContext, but: str) -> None:
    message = f"The offer on case {context.case.number} was accepted, but {but}."
    context.deps.store.alerts.send("offer_not_run", message)


def _id_of(context: RunContext, fix: Repair) -> str | None:
    runbook = context.deps.runbooks.get(fix.runbook)
    return offers.offer_id(context.case, fix, runbook) if runbook else None
