"""Making the practice desk answer in other ways that its guide allows."""

import json

from practice.api.faults import as_json
from practice.records import LedgerEntry


def edit(fleet, operation, change):
    """`change` is given the `data` of each good answer to `operation`, to alter in place."""
    answer = fleet.desk.answer

    def edited(*request):
        given = answer(*request)
        if fleet.desk.ledger[-1].op != operation or given.status != 200:
            return given
        envelope = json.loads(given.body)
        change(envelope["data"])
        return as_json(200, envelope)

    fleet.desk.answer = edited


def refuse(fleet, when, status=422, code="VALIDATION_ERROR", message="Parámetro inválido.", **details):
    """Refuse each call for which `when` holds. The list that is returned collects them."""
    answer, refused = fleet.desk.answer, []

    def refusing(method, target, authorization, body=b""):
        call: LedgerEntry = fleet.desk._parse(method, target, body)
        if not when(call):
            return answer(method, target, authorization, body)
        call.status, call.at = status, fleet.now
        refused.append(call)
        fleet.desk.ledger.append(call)
        error = {"code": code, "message": message, "details": details}
        return as_json(status, {"success": False, "request_id": None, "data": None, "error": error})

    fleet.desk.answer = refusing
    return refused
