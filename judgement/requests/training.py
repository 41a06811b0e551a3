"""Makes the shipped weights from examples/: `python -m judgement.requests.training`. No worker imports this."""

from bisect import bisect
from random import Random
from zlib import crc32

from judgement.requests import roles
from judgement.requests.doubts import remarks
from judgement.requests.doubts.remarks import Remark, Setting, Stance
from judgement.requests.roles import Role
from judgement.requests.text.tokens import tokenize
from judgement.sentences.training import Example, fit, variants
from shared.text.normalize import fold

ROLE_STRICTNESS, REMARK_STRICTNESS = 0.6, 2.0
_LONGEST_CHATTER = 8
_SCRAP = 4
_AS_REMARKS: dict[Role, tuple[Stance, Setting | None]] = {
    **dict.fromkeys((Role.HOLD, Role.PAST, Role.QUESTION, Role.ALARM), (Stance.AGAINST, None)),
    **dict.fromkeys((Role.CONTEXT, Role.SHUT_OUT, Role.BEHALF), (Stance.HARMLESS, None)),
    **dict.fromkeys((Role.GRANT, Role.CREATE, Role.JOINS), (Stance.HARMLESS, Setting.GIVING)),
    **dict.fromkeys((Role.REMOVE, Role.DISABLE, Role.LEAVES), (Stance.HARMLESS, Setting.TAKING)),
    **dict.fromkeys((Role.UNLOCK, Role.RESET), (Stance.HARMLESS, Setting.LOGIN)),
}


def role_examples() -> list[Example]:
    """Each wording as it is, and again beside idle words, which must not change its role. Some lose their accents.

    What is done to a wording depends on its checksum, so that a new line leaves the other examples as they were.
    """
    labelled = [(text, role) for line, role in roles.examples() for text in variants(line, Random(line))]
    idle = {_checksum(text): tokenize(text)[0] for text, role in labelled if role is Role.CONTEXT}
    keys = sorted(key for key, tokens in idle.items() if len(tokens) <= _LONGEST_CHATTER)
    made: list[Example] = []
    for text, role in labelled:
        tokens, number = tokenize(text)[0], _checksum(text)
        chatter = idle[keys[bisect(keys, number) % len(keys)]]
        hasty = tokens if number % 3 else tokenize(fold(text))[0]
        joined = [*hasty, *chatter] if number % 2 else [*chatter, *hasty]
        made += [(roles.features(tokens), role.value), (roles.features(joined), role.value)]
        if role is Role.CONTEXT and len(tokens) > _SCRAP:
            # Commas and "and"s leave scraps of sentences, and a scrap says nothing unless its words do.
            start = number % (len(tokens) - _SCRAP + 1)
            made.append((roles.features(tokens[start : start + _SCRAP - number % 2]), role.value))
    return made


def remark_examples() -> list[Example]:
    """The roles' examples teach it too. One that holds beside any request is put in one setting, by its checksum."""
    borrowed = (Remark(line, *_AS_REMARKS[role]) for line, role in roles.examples() if role in _AS_REMARKS)
    settings = list(Setting)
    made: list[Example] = []
    for line, stance, setting in (*remarks.examples(), *borrowed):
        for text in variants(line, Random(line)):
            beside = setting or settings[_checksum(text) % len(settings)]
            made.append((remarks.features(tokenize(text)[0], beside), stance.value))
    return made


def _checksum(text: str) -> int:
    return crc32(text.encode())


if __name__ == "__main__":
    fit(role_examples(), strictness=ROLE_STRICTNESS).save(roles.WEIGHTS)
    fit(remark_examples(), strictness=REMARK_STRICTNESS).save(remarks.WEIGHTS)
