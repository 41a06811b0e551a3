"""How the directory pack fares on invented requests and near misses.

Run as `python -m benchmarks.request_wording tests/eval/requests/unseen.jsonl`. The README there gives the format.
"""

import argparse
import json
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from console.evaluation.pack_share import PACKS
from console.evaluation.runbook_test import offline_judge, sample_case
from judgement.requests.details import core
from judgement.requests.params import Value
from shared.project.runbook import load_runbooks
from shared.verdict import Offer, Question, Repair, Usage, Verdict

REQUESTER = "ana.ruiz@example.org"
FILED = datetime(2027, 1, 6, 12, tzinfo=UTC)
_SCORED = ("person", "groups", "name", "manager", "on", "until")

Ticket = dict[str, Any]


class Grade(StrEnum):
    RIGHT = "request: goes ahead with the right values, or asks for one that is not given"
    NEEDLESS_QUESTION = "request: asks for a value that is given"
    OFFERED = "request: offered, or handed over after its runbook"
    WRONG_VALUES = "request: goes ahead with a wrong value"
    WRONG_RUNBOOK = "request: goes ahead with a wrong runbook"
    MISSED = "request: does not reach its runbook"
    LEFT = "near miss: offered or handed over"
    PART = "near miss that asks for more: the runbook's part goes to its approver, and the rest to a technician"
    QUESTIONED = "near miss: its requester is asked for a value"
    ACTED = "near miss: goes ahead as a whole request"


def grades(path: Path) -> list[tuple[Grade, Ticket]]:
    judge, graded = offline_judge(load_runbooks(PACKS / "directory/runbooks")), []
    for ticket in map(json.loads, path.read_bytes().splitlines()):
        case = sample_case(ticket["subject"], ticket["body"], REQUESTER)
        verdict, _ = judge.judge(case.model_copy(update={"created": FILED.timestamp()}), Usage())
        graded.append(((_of_a_request if ticket["runbook"] else _of_a_near_miss)(ticket, verdict), ticket))
    return graded


def _of_a_request(ticket: Ticket, verdict: Verdict) -> Grade:
    if not isinstance(verdict, Repair | Question | Offer):
        return Grade.MISSED
    if verdict.runbook != ticket["runbook"]:
        return Grade.MISSED if isinstance(verdict, Offer) else Grade.WRONG_RUNBOOK
    if isinstance(verdict, Question):
        return Grade.RIGHT if ticket["params"] is None else Grade.NEEDLESS_QUESTION
    if isinstance(verdict, Offer):
        return Grade.OFFERED
    if ticket["params"] is None or not _has_values(ticket["params"], verdict.params):
        return Grade.WRONG_VALUES
    return Grade.OFFERED if verdict.asks_more else Grade.RIGHT


def _of_a_near_miss(ticket: Ticket, verdict: Verdict) -> Grade:
    if isinstance(verdict, Repair):
        return Grade.PART if verdict.asks_more and ticket.get("asks_more") else Grade.ACTED
    return Grade.QUESTIONED if isinstance(verdict, Question) else Grade.LEFT


def _has_values(expected: Mapping[str, list[str]], params: Mapping[str, Value]) -> bool:
    """ "Carpeta de Compras" is right for "Compras", since the gateway takes either."""
    found = {name: [value] if isinstance(value, str) else value for name, value in params.items()}
    found["person"] = ["requester" if each == REQUESTER else each for each in found.get("person", [])]
    if "surname" in params:
        found["name"] = [f"{params['given_name']} {params['surname']}"]
    return all(set(map(core, expected.get(name, []))) == set(map(core, found.get(name, []))) for name in _SCORED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", type=Path)
    graded = grades(parser.parse_args().tickets)
    counts, requests = Counter(grade for grade, _ in graded), sum(bool(ticket["runbook"]) for _, ticket in graded)
    print(f"{requests} requests and {len(graded) - requests} near misses (model-labelled)")
    for grade in Grade:
        print(f"{counts[grade]:>5}  {grade}")


if __name__ == "__main__":
    main()
