"""Routing on labelled tickets, beside an untuned TF-IDF SVM.

Each line of the file is a JSON object with `text` and `label`. With a `part` of `train` or `test` on each line, the
test part is scored, and `--folds` leaves it alone and cross-validates the rest. Without parts, it cross-validates.
"""

import argparse
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from learning.embeddings.vectors import CaseVectors, embed_cases
from learning.history.closed_case import ClosedCase
from learning.knowledge.search import Knowledge
from learning.retrieval import load_matcher, recall
from learning.train import train
from shared.settings import Settings

if TYPE_CHECKING:
    from learning.embeddings.matcher import Matcher

Ticket = dict[str, str]
Routings = dict[str, list[str | None]]
TARGET = 0.95


def _case(number: int, ticket: Ticket, group: int | None = None) -> ClosedCase:
    """Tickets have no subject, so the start of the text stands in, as on many forms."""
    text = ticket["text"]
    return ClosedCase(id=number, number=str(number), subject=text[:60], description=text, group=group, closed=-number)


def ours(seen: list[Ticket], unseen: list[Ticket], matcher: "Matcher | None", known: CaseVectors | None) -> Routings:
    """What a worker would choose, by words alone and with the model if there is one."""
    labels = sorted({each["label"] for each in seen})
    cases = [_case(n, each, labels.index(each["label"])) for n, each in enumerate(seen, 1)]
    learned = train(cases, TARGET, matcher.encoder if matcher else None, known)

    def choices(matcher: "Matcher | None") -> list[str | None]:
        groups = (recall(learned, Knowledge(()), _case(0, each).as_it_arrived(), matcher).group for each in unseen)
        return [None if group is None else labels[group] for group in groups]

    return {"kleefleet": choices(None)} | ({"kleefleet with embeddings": choices(matcher)} if matcher else {})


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
    pool = [each for each in tickets if each.get("part") != "test"]
    if not folds and len(pool) < len(tickets):
        return [(pool, [each for each in tickets if each.get("part") == "test"])]
    made = StratifiedKFold(folds or 5, shuffle=True, random_state=0).split(pool, [each["label"] for each in pool])
    return [([pool[n] for n in seen], [pool[n] for n in unseen]) for seen, unseen in made]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", type=Path)
    parser.add_argument("--folds", type=int)
    parser.add_argument("--embeddings", help="A model's name or folder, as in `learning.embeddings`.")
    given = parser.parse_args()
    with given.tickets.open(encoding="utf-8") as lines:
        parts = splits([json.loads(line) for line in lines if line.strip()], given.folds)
    matcher, known = load_matcher(Settings(learning={"embeddings": given.embeddings})), None
    if matcher:  # Once for all the folds. A vector depends on no other ticket and on no label.
        tickets = {each["text"]: each for seen, _ in parts for each in seen}.values()
        known = embed_cases([_case(0, each) for each in tickets], matcher.encoder, None, math.inf)
    routed = [
        ours(seen, unseen, matcher, known) | {"untuned TF-IDF SVM": baseline(seen, unseen)} for seen, unseen in parts
    ]
    scored = [ticket for _, unseen in parts for ticket in unseen]
    for name in routed[0]:
        pairs = list(zip((chosen for fold in routed for chosen in fold[name]), scored, strict=True))
        right = [chosen == ticket["label"] for chosen, ticket in pairs if chosen is not None]
        share, precision = len(right) / len(pairs), sum(right) / max(len(right), 1)
        print(f"{name}: {share:.1%} of {len(pairs)} tickets routed, {precision:.1%} of those rightly")


if __name__ == "__main__":
    main()
