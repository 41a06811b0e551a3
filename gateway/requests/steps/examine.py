"""Step 3 of a request: probe each part, and settle those that need no change."""

from gateway.approvers.panels import decided
from gateway.repairs.steps.decide import strictest_policy
from gateway.repairs.steps.probe import probe_once
from gateway.requests.decisions import Need, PartFacts, need_of
from gateway.requests.job import RequestJob, WantedPart
from shared.gateway.schemas import ApproverAnswer
from shared.locales.explanations import Explanation


async def examine(request: RequestJob, part: WantedPart) -> None:
    job, ledger = part.job, request.services.repairs.ledger
    async with job.services.toolbox.executors.slots:
        saw = await probe_once(job)
    part.last = ledger.last_attempt(job.target)
    if saw == "faulty" and part.last and part.last.state == "sent" and part.last.reading == job.target.reading:
        ledger.forget(part.last.row)  # Its answer was lost, and the probe shows that it was never made.
        part.last = ledger.last_attempt(job.target)
    end = request.services.ends.find(part.subject) if part.change == "add_member" else None
    facts = PartFacts(saw, part.last, job.target.reading, end.last_day if end else None, request.until)
    part.need = need_of(facts, job.facts())
    language = request.request.language
    match part.need:
        case Need.NOTHING | Need.PROOF | Need.EARLIER_PROOF if request.request.probe_only:
            part.need = Need.NOTHING
            part.end("already")
        case Need.NOTHING | Need.EARLIER_PROOF if approvers := _extended_by(request, part):
            part.need, part.approvers = Need.NOTHING, approvers
            part.end("extended")
        case Need.NOTHING:
            part.end("already")
        case Need.RULING if part.last:
            part.end("unknown", Explanation("unknown_end", invocation=part.last.invocation).text(language))
        case Need.CLEAR_READING:
            part.end("inconclusive", Explanation("neither_state", output=job.tool_runs[-1].output[:200]).text(language))
        case Need.FIX | Need.LATER_END:
            fix, policy = strictest_policy(job)
            if policy.verdict == "deny":
                part.end("refused", str(job.gate.denial(fix.name, "fix", policy.why, fix.args)))


def _extended_by(request: RequestJob, part: WantedPart) -> tuple[ApproverAnswer, ...]:
    """Who approved, if this very request has already moved the end of the part's access."""
    asked = request.services.records.asked(request.request.case)
    if asked is None or asked.plan != request.plan or part.key not in asked.extended:
        return ()
    progress = request.services.repairs.consents.progress(asked.approval)
    return tuple(decided(progress, asked.parts.index(part.key))) if progress else ()
