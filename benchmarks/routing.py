"""Routing on labelled tickets, beside an untuned TF-IDF SVM.

Each line of the file is a JSON object with `text` and `label`. With a `part` of `train` or `test` on each line, the
test part is scored, and `--folds` leaves it alone and cross-validates the rest. Without parts, it cross-validates.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from learning.history.closed_case import ClosedCase
from learning.routing.training import fit_router

Ticket = dict[str, str]
TARGET = 0.95


def ours(seen: list[Ticket], unseen: list[Ticket]) -> list[str | None]:
    labels = sorted({each["label"] for each in seen})
    cases = [
        ClosedCase(
            id=n, number="", subject=each["text"][:60], description=each["text"], group=labels.index(each["label"])
        )
        for n, each in enumerate(seen)
    ]
    fit = fit_router(cases, TARGET)
    groups = (fit.router.route(each["text"][:60], each["text"])[0] if fit else None for each in unseen)
    return [None if group is None else labels[group] for group in groups]


def baseline(seen: list[Ticket], unseen: list[Ticket]) -> list[str | None]:
    """Words and letter runs into a linear SVM, with a threshold on its margin from 5-fold cross-validation."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    svm = make_pipeline(features, LinearSVC(random_state=0))
    texts, labels = [each["text"] for each in seen], np.array([each["label"] for each in seen])

    def choices(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return np.unique(labels)[scores.argmax(1)], np.diff(np.sort(scores)[:, -2:]).ravel()

    chosen, margin = choices(cross_val_predict(svm, texts, labels, cv=5, method="decision_function"))
    order = np.argsort(-margin)
    precise = np.cumsum((chosen == labels)[order]) / np.arange(1, len(order) + 1) >= TARGET
    threshold = margin[order][precise].min(initial=np.inf)
    chosen, margin = choices(svm.fit(texts, labels).decision_function([each["text"] for each in unseen]))
    return [label if lead >= threshold else None for label, lead in zip(chosen, margin, strict=True)]


def splits(tickets: list[Ticket], folds: int | None) -> list[tuple[list[Ticket], list[Ticket]]]:
    train = [each for each in tickets if each.get("part") != "test"]
    if not folds and len(train) < len(tickets):
        return [(train, [each for each in tickets if each.get("part") == "test"])]
    made = StratifiedKFold(folds or 5, shuffle=True, random_state=0).split(train, [each["label"] for each in train])
    return [([train[n] for n in seen], [train[n] for n in unseen]) for seen, unseen in made]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", type=Path)
    parser.add_argument("--folds", type=int)
    given = parser.parse_args()
    with given.tickets.open(encoding="utf-8") as lines:
        parts = splits([json.loads(line) for line in lines if line.strip()], given.folds)
    for name, route in (("kleefleet", ours), ("untuned TF-IDF SVM", baseline)):
        pairs = [pair for seen, unseen in parts for pair in zip(route(seen, unseen), unseen, strict=True)]
        right = [chosen == ticket["label"] for chosen, ticket in pairs if chosen is not None]
        share, precision = len(right) / len(pairs), sum(right) / max(len(right), 1)
        print(f"{name}: {share:.1%} of {len(pairs)} tickets routed, {precision:.1%} of those rightly")


if __name__ == "__main__":
    main()
