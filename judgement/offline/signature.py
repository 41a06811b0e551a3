"""Whether a line that is shaped like a signature's says something. Capitals make "Traer Escalera" look like a name."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from judgement.mail.signatures import segments
from judgement.offline.inputs import WEIGHTS, word_inputs
from judgement.offline.network import Input, Network
from judgement.sentences.holds import forbids
from judgement.sentences.spelling import spelt

SIGNATURE_WEIGHTS = WEIGHTS / "signatures.npz"
ORDINARY, REMARK = range(2)
MOST_CHANCE = 0.4
"""Of being a remark, for a part of a line that is taken for a name, a job, a place or a slogan."""


def hides_a_remark(line: str) -> bool:
    return bool(forbids(line)) or any(_chance_of_remark(each) > MOST_CHANCE for each in segments(line))


def segment_input(words: Sequence[str]) -> Input:
    return Input(*word_inputs(tuple(words)), facts=np.array([1, len(words) == 1, len(words) / 8], dtype=np.float32))


@lru_cache(maxsize=1024)
def _chance_of_remark(segment: str) -> float:
    words = spelt(segment)
    return float(_network().chances([segment_input(words)])[0, REMARK]) if words else 0


@cache
def _network() -> Network:
    return Network.load(SIGNATURE_WEIGHTS)
