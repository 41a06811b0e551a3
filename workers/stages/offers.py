"""What the stages do about offers: checking that one still stands, and taking up its answer."""

from shared.ownership import WORKABLE, owner_of
from shared.run.offers import OFFER_SECONDS, OpenOffer
from shared.run.record import CaseState
from shared.verdict import Offer, Repair, Verdict
from workers.context import RunContext
from workers.decisions import offers
from workers.decisions.offers import PostedOffer
from workers.decisions.outcome import doubt_of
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
    verdict, _ = deps.judge.judge(case, context.run.usage)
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


def _id_of(context: RunContext, fix: Repair) -> str | None:
    runbook = context.deps.runbooks.get(fix.runbook)
    return offers.offer_id(context.case, fix, runbook) if runbook else None
