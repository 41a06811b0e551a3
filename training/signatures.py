"""Training the network that tells a signature's names, jobs and slogans from a remark among them."""

from collections.abc import Sequence
from pathlib import Path

from numpy.random import Generator

from judgement.offline.network import Network
from judgement.offline.signature import ORDINARY, REMARK, SIGNATURE_WEIGHTS, segment_input
from judgement.sentences.languages import Language
from judgement.sentences.meanings import has_meaning
from judgement.sentences.roles import OBJECTIONS, Role
from judgement.sentences.spelling import spelt
from judgement.sentences.training import labelled_clauses
from training.descent import Example, Shape, fit

SEGMENTS = Path(__file__).with_name("data") / "signatures.txt"
SHAPE = Shape(token=8, signs=48, clause=24, labels=2)
MEMBERS, EPOCHS = 3, 20
Words = Sequence[str]


def written_segments() -> tuple[list[Words], list[Words]]:
    """The ordinary ones, and the remarks."""
    sections = Language(SEGMENTS).sections
    ordinary, remarks = ("; ".join(sections[name]).split("; ") for name in ("ordinary", "remark"))
    return [spelt(each) for each in ordinary], [spelt(each) for each in remarks]


def train(ordinary: Sequence[Words], remarks: Sequence[Words]) -> Network:
    telling = (each.words for each in labelled_clauses() if each.roles[0] in (*OBJECTIONS, Role.FAULT, Role.UNABLE))
    statements = [each for each in telling if 2 <= len(each) <= 6 and all(map(has_meaning, each))]

    def draw(random: Generator) -> list[Example]:
        def some(pool: Sequence[Words], count: int) -> list[Words]:
            return [pool[at] for at in random.integers(len(pool), size=count)]

        # Firms and people have names that no table knows, and one part of a line often runs into the next.
        named = [[*each, _made_up(random)] for each in some([[], *ordinary], 300)]
        joined = [[*one, *other] for one, other in zip(some(ordinary, 200), some(ordinary, 200), strict=True)]
        pairs = zip(some(ordinary, 200), some(ordinary, 200), strict=True)
        joined += [[one[0], "de", *other[-2:]] for one, other in pairs]
        signed = [[*one, *other] for one, other in zip(some(ordinary, 100), some(remarks, 100), strict=True)]
        return [
            *(_example(each, ORDINARY) for each in (*ordinary, *named, *joined)),
            *(_example(each, REMARK) for each in (*list(remarks) * 3, *signed, *some(statements, 400))),
        ]

    return Network([fit(draw, SHAPE, epochs=EPOCHS, seed=seed) for seed in range(MEMBERS)])


def _made_up(random: Generator) -> str:
    return "".join(random.choice(list(letters)) for letters in ("bdfgklmnprst", "aeiou") * 3)


def _example(words: Words, label: int) -> Example:
    return Example(segment_input(words), label)


if __name__ == "__main__":
    train(*written_segments()).save(SIGNATURE_WEIGHTS)
