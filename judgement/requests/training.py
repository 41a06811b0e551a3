"""Makes the shipped weights from examples/: `python -m judgement.requests.training`. No worker imports this."""

import itertools
from random import Random

from judgement.requests.roles import WEIGHTS, Role, examples, features
from judgement.requests.text.tokens import tokenize
from judgement.sentences.training import Example, fit, variants
from shared.text.normalize import fold

STRICTNESS = 0.6
_LONGEST_CHATTER = 8
_SCRAP = 4
_STRIDE = 37
"""A step through the context lines, so that the wordings of one line do not all meet those of one other."""


def role_examples() -> list[Example]:
    """Each wording as it is, and again beside idle words, which must not change its role. Some lose their accents."""
    labelled = [(text, role) for line, role in examples() for text in variants(line, Random(line))]
    idle = [tokenize(text)[0] for text, role in labelled if role is Role.CONTEXT]
    chatter = itertools.islice(
        itertools.cycle(each for each in idle if len(each) <= _LONGEST_CHATTER), 0, None, _STRIDE
    )
    made: list[Example] = []
    for at, (text, role) in enumerate(labelled):
        tokens = tokenize(text)[0]
        hasty = tokenize(fold(text))[0] if at % 3 == 0 else tokens
        joined = [*hasty, *next(chatter)] if at % 2 else [*next(chatter), *hasty]
        made += [(features(tokens), role.value), (features(joined), role.value)]
        if role is Role.CONTEXT and len(tokens) > _SCRAP:
            # Commas and "and"s leave scraps of sentences, and a scrap says nothing unless its words do.
            start = at % (len(tokens) - _SCRAP + 1)
            made.append((features(tokens[start : start + _SCRAP - at % 2]), role.value))
    return made


if __name__ == "__main__":
    fit(role_examples(), strictness=STRICTNESS).save(WEIGHTS)
