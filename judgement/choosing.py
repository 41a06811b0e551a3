"""One verdict from what the repairs' engine and the requests' reader each make of a case."""

from collections.abc import Mapping

from judgement.engine import EngineVerdict
from judgement.requests.changes import Change
from judgement.requests.reader import Reading
from shared.project.runbook import Runbook
from shared.verdict import Manipulation, Offer, Question, Referral, Repair

_ALSO_A_FAULT = (Change.UNLOCK, Change.RESET)
"""A locked account is both a fault and a request, and either runbook does the same work. The directory's is taken."""


def combined(
    repair: EngineVerdict, request: Reading, runbooks: Mapping[str, Runbook], *, fault_reported: bool
) -> EngineVerdict:
    """`fault_reported` says that the case reports a repair runbook's fault, whether or not that runbook was chosen."""
    asked = request.verdict
    if isinstance(repair, Manipulation):
        return repair
    if isinstance(repair, Repair | Question):
        return _beside_a_plain_report(repair, request, runbooks[repair.runbook])
    if isinstance(asked, Referral):
        return repair if fault_reported or (isinstance(repair, Offer) and asked.reason == "no_runbook") else asked
    # Each is doubted or held back, and the request may be only another way to say the same fault.
    return repair if fault_reported and isinstance(asked, Offer) else asked


def _beside_a_plain_report(repair: Repair | Question, request: Reading, runbook: Runbook) -> EngineVerdict:
    asked = request.verdict
    if request.change in _ALSO_A_FAULT:
        is_of_an_account = all(each.bind for each in runbook.params.values())
        return asked if is_of_an_account and isinstance(asked, Repair | Question) else repair
    is_faint = isinstance(asked, Offer) and asked.doubt == "ambiguous"
    if is_faint or request.objection == "no_runbook":
        return repair
    params = repair.params if isinstance(repair, Repair) else {}
    return Offer(runbook=repair.runbook, params=params, confidence=request.score, doubt="asks_more")
