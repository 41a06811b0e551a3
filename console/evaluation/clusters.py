"""The repeated requests that no runbook takes: the likeliest places for a new one to pay."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

from console.evaluation.results import CaseResult, Cluster
from shared.text.terms import OF_ANY_CASE, terms

MAX_CASES = 3000
"""Clustering takes memory by the square of this."""
MIN_CASES = 3
APART = 0.7
"""The mean cosine distance at which two clusters stay two."""


def _term(word: str) -> str:
    return " ".join(terms(word))


def _telling(result: CaseResult) -> list[str]:
    """Its words as written, less those that any case might hold."""
    said = re.findall(r"[^\W\d_]{2,}", f"{result.subject} {result.subject} {result.description[:300]}".lower())
    return [word for word in said if set(terms(word)) - OF_ANY_CASE]


def find_clusters(results: Sequence[CaseResult], limit: int = 8) -> tuple[Cluster, ...]:
    results = [result for result in results if _telling(result)][-MAX_CASES:]
    if len(results) < MIN_CASES:
        return ()
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word in (word for result in results for word in _telling(result)):
        spellings[_term(word)][word] += 1
    weigher = TfidfVectorizer(analyzer=lambda result: map(_term, _telling(result)), sublinear_tf=True, dtype=np.float32)
    matrix = weigher.fit_transform(results)
    names = weigher.get_feature_names_out()
    alike = (matrix @ matrix.T).toarray()
    grouping = AgglomerativeClustering(None, metric="precomputed", linkage="average", distance_threshold=APART)
    labels = grouping.fit_predict((1 - alike).clip(0))
    overall = np.asarray(matrix.mean(0)).ravel()

    def describe(members: np.typing.NDArray[np.intp]) -> Cluster:
        centre = np.asarray(matrix[members].mean(0)).ravel()
        strongest = [n for n in np.argsort(overall / 2 - centre)[:4] if centre[n] > 0]
        typical = members[np.argsort(-alike[np.ix_(members, members)].sum(1), kind="stable")]
        by_subject: dict[str, str] = {}
        for position in typical:
            by_subject.setdefault(results[position].subject, results[position].number)
        return Cluster(
            words=tuple(spellings[names[n]].most_common(1)[0][0] for n in strongest),
            cases=len(members),
            examples=tuple((number, subject) for subject, number in by_subject.items())[:3],
        )

    largest = Counter(labels).most_common(limit)
    return tuple(describe(np.flatnonzero(labels == label)) for label, size in largest if size >= MIN_CASES)
