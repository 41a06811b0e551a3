"""Closed cases in, everything learned out.

As a program it reads one case a line and writes the stored form, so that the scheduler itself never holds
scikit-learn or the matrices.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence

import numpy as np

from learning.artifact import Learned, encode
from learning.history.closed_case import ClosedCase
from learning.routing.features import rarity, search_features
from learning.routing.router import RARE
from learning.routing.training import NEVER, fit_router, sparse
from learning.similar import CaseIndex
from shared.store import records
from shared.store.fleet.learned import Summary

TERMS_A_CASE = 40


def build_index(cases: Sequence[ClosedCase]) -> CaseIndex | None:
    counted = [search_features(case.subject, case.description) for case in cases]
    if not any(len(found) for found, _ in counted):
        return None
    features, cases_with = np.unique(np.concatenate([found for found, _ in counted]), return_counts=True)
    rarities = rarity(cases_with, len(cases))
    rows = []
    for found, counts in counted:
        columns = np.searchsorted(features, found).astype(np.int32)
        values = (1 + np.log(counts)) * rarities[columns]
        strongest = np.argsort(-values, kind="stable")[:TERMS_A_CASE]
        rows.append((columns[strongest], np.rint(255 * values[strongest] / np.linalg.norm(values)).astype(np.uint8)))
    postings = sparse(rows, len(features)).tocsc()
    cards = [
        json.dumps([each.number, each.subject[:100], each.group, each.outcome], ensure_ascii=False).encode()
        for each in cases
    ]
    return CaseIndex(
        features=features,
        rarities=rarities,
        starts=postings.indptr,
        cases=postings.indices,
        weights=postings.data,
        cards=np.frombuffer(b"".join(cards), np.uint8),
        card_starts=np.cumsum([0, *map(len, cards)]),
    )


def train(cases: Iterable[ClosedCase], target: float) -> Learned:
    newest = sorted(cases, key=lambda case: case.recency, reverse=True)
    labelled = [case for case in newest if case.group is not None]
    summary = Summary(cases=len(newest), labelled=len(labelled), target=target)
    if fit := fit_router(labelled, target):
        found = {
            "groups": int((fit.router.groups != RARE).sum()),
            "threshold": None if fit.router.threshold == NEVER else fit.router.threshold,
            "coverage": fit.coverage,
            "precision": fit.precision,
        }
        summary = summary.model_copy(update=found)
    return Learned(summary, fit.router if fit else None, build_index(newest))


def main() -> None:
    os.nice(10)
    # A scan of Redis may give a case twice.
    cases = {case.id: case for case in (records.parse(ClosedCase, line) for line in sys.stdin.buffer)}
    learned = train(cases.values(), float(sys.argv[1]))
    sys.stdout.buffer.write(learned.summary.model_dump_json().encode() + b"\n" + encode(learned))


if __name__ == "__main__":
    main()
