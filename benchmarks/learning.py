"""Training time and memory, and a worker's time for a case, on a large made-up history.

The text is random, so this measures cost and says nothing of accuracy.
"""

import argparse
import random
import resource
import statistics
import time
from itertools import accumulate

from learning.artifact import decode
from learning.history.closed_case import ClosedCase
from learning.knowledge.articles import Article, Section
from learning.knowledge.search import Knowledge
from learning.refresh import train_apart
from learning.retrieval import recall
from shared.case import Case

SYLLABLES = [first + second for first in "bcdfgjlmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "es", "or")]


class Writer:
    """Words follow Zipf's law, and one in seven comes from a topic. A tenth of the cases are in the wrong group."""

    def __init__(self, groups: int) -> None:
        self.dice, self.groups = random.Random(0), groups
        self.words = ["".join(self.dice.choices(SYLLABLES, k=1 + min(3, n.bit_length() // 4))) for n in range(60_000)]
        self.ranks = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.topics = [self.dice.sample(self.words[100:5000], 30) for _ in range(groups * 8)]

    def text(self, topic: int, length: int) -> str:
        common = self.dice.choices(self.words, cum_weights=self.ranks, k=length)
        return " ".join(self.dice.choice(self.topics[topic]) if self.dice.random() < 1 / 7 else w for w in common)

    def case(self, n: int) -> ClosedCase:
        topic = self.dice.randrange(len(self.topics))
        return ClosedCase(
            id=n,
            number=f"2026-{n:06}",
            subject=self.text(topic, self.dice.randint(3, 9)),
            description=self.text(topic, int(self.dice.lognormvariate(3.8, 0.7)))[:1000],
            group=topic % self.groups if self.dice.random() > 0.1 else self.dice.randrange(self.groups),
            outcome=self.text(topic, 25)[:240],
            closed=n,
        )

    def article(self, n: int) -> Article:
        topic = n % len(self.topics)
        sections = tuple(Section(self.text(topic, 4), self.text(topic, 120)) for _ in range(4))
        return Article(f"{n}.md", self.text(topic, 5), sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50_000)
    parser.add_argument("--groups", type=int, default=20)
    given = parser.parse_args()
    writer = Writer(given.groups)
    lines = [writer.case(n).model_dump_json(exclude_defaults=True) for n in range(given.cases)]

    started = time.perf_counter()
    summary, blob = train_apart(lines, 0.85)
    seconds, child = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    learned = decode(blob)
    assert learned.router
    print(f"{summary.cases} cases in {summary.groups} groups; the router used {learned.router.vocabulary.cases}")
    print(f"training: {seconds:.0f} s, {child.ru_utime + child.ru_stime:.0f} s of it on the CPU (goal: under 120 s)")
    print(f"training's peak memory: {child.ru_maxrss / 1024:.0f} MiB (goal: under 1024)")
    print(f"stored: {len(blob) / 1e6:.0f} MB learned, {sum(map(len, lines)) / 1e6:.0f} MB of history")

    knowledge = Knowledge([writer.article(n) for n in range(500)])
    times = []
    for new in map(writer.case, range(1000)):
        case = Case(id=0, number="new", subject=new.subject, description=new.description)
        started = time.perf_counter()
        recall(learned, knowledge, case)
        times.append(1000 * (time.perf_counter() - started))
    median, slow = statistics.median(times), statistics.quantiles(times, n=100)[98]
    print(f"routing, similar cases and 500 articles: {median:.1f} ms a case, p99 {slow:.1f} ms (goal: under 20 ms)")


if __name__ == "__main__":
    main()
