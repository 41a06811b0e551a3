"""One verdict from what the repairs' engine and the requests' reader each make of a case."""

from judgement.engine import EngineVerdict
from judgement.requests.changes import Change
from judgement.requests.reader import Reading
from shared.verdict import Question, Referral, Repair

_ALSO_A_FAULT = (Change.UNLOCK, Change.RESET)
"""A locked account is both a fault and a request, and either runbook does the same work. The directory's is taken."""


def combined(repair: EngineVerdict, request: Reading | None, *, fault_reported: bool) -> EngineVerdict:
    """`fault_reported` says that the case reports a repair runbook's fault, whether or not that runbook was chosen."""
    if request is None or not isinstance(repair, Repair | Question | Referral):
        return repair
    if isinstance(repair, Repair | Question):
        if request.change in _ALSO_A_FAULT:
            return repair if request.objection else request.verdict
        return repair if request.objection == "no_runbook" else Referral(reason="ambiguous")
    verdict = request.verdict
    if not fault_reported or isinstance(verdict, Referral):
        return repair if fault_reported else verdict
    # The repair was held back for a reason, and the request may be only another way to say the same fault.
    return verdict if request.asks_more or request.change is not Change.GRANT else repair
