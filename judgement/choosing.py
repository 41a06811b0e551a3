"""One verdict from what the repairs' engine and the requests' reader each make of a case."""

from judgement.engine import EngineVerdict
from judgement.requests.intents import Change
from judgement.requests.reader import Reading
from shared.verdict import Question, Referral, Repair

_ALSO_A_FAULT = (Change.UNLOCK, Change.RESET)
"""A locked account is both a fault and a request, so a repair runbook for it does the same work."""


def combined(repair: EngineVerdict, request: Reading | None, *, fault_reported: bool) -> EngineVerdict:
    """`fault_reported` says that the case reports a repair runbook's fault, whether or not that runbook was chosen."""
    if request is None or not isinstance(repair, Repair | Question | Referral):
        return repair
    if isinstance(repair, Repair | Question):
        is_same_work = request.change in _ALSO_A_FAULT or request.objection == "no_runbook"
        return repair if is_same_work else Referral(reason="ambiguous")
    verdict = request.verdict
    if not fault_reported or isinstance(verdict, Referral):
        return repair if fault_reported else verdict
    # The repair was held back for a reason, and the request may be only another way to say the same fault.
    is_separate = bool(request.asks_more) or request.change not in (Change.GRANT, Change.UNLOCK)
    is_anothers = request.change is Change.UNLOCK and request.is_for_another
    return verdict if is_separate or is_anothers else repair
