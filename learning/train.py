"""Closed cases in, everything learned out.

As a program it reads the size of what was last learned, that, and then one case a line. It writes the stored form, so
that the scheduler itself never holds scikit-learn, the matrices or an embedding model.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from learning.artifact import Learned, decode, encode
from learning.embeddings.loading import load_encoder
from learning.embeddings.vectors import MAX_CASES, CaseVectors, embed_cases
from learning.history.closed_case import ClosedCase
from learning.routing.features import rarity, search_features
from learning.routing.meaning_training import fit_meaning
from learning.routing.router import RARE
from learning.routing.training import NEVER, fit_router, sparse
from learning.similar import CaseIndex
from shared.errors import FleetError, SetupError
from shared.runtime.subprocesses import SETUP_EXIT
from shared.store import records
from shared.store.fleet.learned import Summary

if TYPE_CHECKING:
    from learning.embeddings.encoder import Encoder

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
    kinds: dict[str, int] = {}
    kind_of_case = [kinds.setdefault(json.dumps([each.type, each.category]), len(kinds)) for each in cases]
    return CaseIndex(
        features=features,
        rarities=rarities,
        starts=postings.indptr,
        cases=postings.indices,
        weights=postings.data,
        cards=np.frombuffer(b"".join(cards), np.uint8),
        card_starts=np.cumsum([0, *map(len, cards)]),
        kinds=np.array(list(kinds)),
        kind_of_case=np.array(kind_of_case, np.int32),
    )


def train(
    cases: Iterable[ClosedCase], target: float, encoder: "Encoder | None" = None, before: CaseVectors | None = None
) -> Learned:
    """`before` holds vectors that need not be made again."""
    newest = sorted(cases, key=lambda case: case.recency, reverse=True)
    labelled = [case for case in newest if case.group is not None]
    facts: dict[str, Any] = {"cases": len(newest), "labelled": len(labelled), "target": target}
    vectors, meaning = None, None
    if encoder:
        vectors = embed_cases(newest, encoder, before)
        facts |= {
            "embeddings": encoder.model.name,
            "embeddings_digest": encoder.model.digest,
            "awaiting_vectors": min(len(newest), MAX_CASES) - len(vectors.keys),
        }
    if fit := fit_router(labelled, target):
        if vectors:
            has_group = np.array([case.group is not None for case in newest[: len(vectors.keys)]], bool)
            meaning = fit_meaning(fit, vectors.rows[has_group], target)
        tuning = (meaning or fit).tuning
        facts |= {
            "groups": int((fit.router.groups != RARE).sum()),
            "threshold": None if tuning.threshold == NEVER else tuning.threshold,
            "coverage": tuning.coverage,
            "precision": tuning.precision,
        }
    router, meaning_router = fit.router if fit else None, meaning.router if meaning else None
    del fit  # Its matrix would add to the memory that the index takes.
    return Learned(Summary(**facts), router, build_index(newest), vectors, meaning_router)


def _last_vectors(blob: bytes) -> CaseVectors | None:
    try:
        return decode(blob).vectors
    except FleetError:  # Absent or damaged, they are made again.
        return None


def main() -> None:
    os.nice(10)
    target, embeddings = float(sys.argv[1]), sys.argv[2]
    before = _last_vectors(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))
    # A scan of Redis may give a case twice.
    cases = {case.id: case for case in (records.parse(ClosedCase, line) for line in sys.stdin.buffer)}
    try:
        learned = train(cases.values(), target, load_encoder(embeddings), before)
    except SetupError as error:
        print(error)
        sys.exit(SETUP_EXIT)
    sys.stdout.buffer.write(learned.summary.model_dump_json().encode() + b"\n" + encode(learned))


if __name__ == "__main__":
    main()
