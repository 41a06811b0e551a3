"""Makes the shipped weights from examples/: `python -m judgement.requests.training`. No worker imports this."""

from bisect import bisect
from collections.abc import Iterator
from random import Random
from zlib import crc32

from judgement.requests import gist, roles
from judgement.requests.changes import Change
from judgement.requests.doubts import remarks
from judgement.requests.doubts.remarks import Remark, Setting, Stance
from judgement.requests.roles import Role
from judgement.requests.text.clauses import clauses_of
from judgement.requests.text.tokens import tags_of, tokenize
from judgement.requests.text.vocabulary import THINGS, VERBS, Tag
from judgement.requests.tickets import tickets
from judgement.sentences.training import Example, fit, variants
from shared.text.normalize import fold

ROLE_STRICTNESS, REMARK_STRICTNESS, GIST_STRICTNESS = 0.6, 2.0, 1.0
_LONGEST_CHATTER = 8
_SCRAP = 4
_TICKET_COPIES = 2
"""A ticket counts for more than a line, whose wordings are made by pattern."""
_WORDINGS = 2
"""How many of a line teach the gist. All of a fault's do, since most of a queue is faults."""
_REASONS = (Role.CONTEXT, Role.SHUT_OUT, Role.JOINS, Role.LEAVES)
_NEWS: dict[str, tuple[Role, tuple[Tag, ...]]] = {
    Role.CREATE: (Role.JOINS, (Tag.JOINS, Tag.JOINER)),
    Role.DISABLE: (Role.LEAVES, (Tag.LEAVER,)),
}
"""In a ticket that asks for this change, a clause with one of these words is the news behind it."""
_AS_REMARKS: dict[Role, tuple[Stance, Setting | None]] = {
    **dict.fromkeys((Role.HOLD, Role.PAST, Role.QUESTION, Role.ALARM), (Stance.AGAINST, None)),
    **dict.fromkeys((Role.CONTEXT, Role.SHUT_OUT, Role.BEHALF), (Stance.HARMLESS, None)),
    **dict.fromkeys((Role.GRANT, Role.CREATE, Role.JOINS), (Stance.HARMLESS, Setting.GIVING)),
    **dict.fromkeys((Role.REMOVE, Role.DISABLE, Role.LEAVES), (Stance.HARMLESS, Setting.TAKING)),
    **dict.fromkeys((Role.UNLOCK, Role.RESET), (Stance.HARMLESS, Setting.LOGIN)),
}


def role_examples() -> list[Example]:
    """A ticket's story has no marks, so a first classifier says which kind of reason each of its clauses is."""
    marked = list(_role_lines())
    for ticket in tickets():
        parts = [*((text, ticket.change) for text in ticket.asking), *ticket.objecting]
        marked += [(roles.features(tokenize(text)[0]), role) for text, role in parts] * _TICKET_COPIES
    first = fit(marked, strictness=ROLE_STRICTNESS)
    story: list[Example] = []
    for ticket in tickets():
        is_idle = not ticket.objecting and tags_of(tokenize(ticket.subject)[0]).isdisjoint(THINGS | VERBS)
        texts = [ticket.subject, *ticket.story] if is_idle else ticket.story
        for clause in (each for text in texts for each in clauses_of(text)):
            found = roles.features(clause.tokens)
            chances = first.chances(found)
            news, tags = _NEWS.get(ticket.change, (Role.CONTEXT, ()))
            chances[news] += clause.has(*tags)
            likely = (role for role in (*_REASONS, ticket.change) if chances[role] > 0.5)
            story.append((found, next(likely, Role.CONTEXT)))
    return marked + story * _TICKET_COPIES


def _role_lines() -> Iterator[Example]:
    """Each wording as it is, and again beside idle words, which must not change its role. Some lose their accents.

    What is done to a wording depends on its checksum, so that a new line leaves the other examples as they were.
    """
    labelled = [(text, role) for line, role in roles.examples() for text in variants(line, Random(line))]
    idle = {_checksum(text): tokenize(text)[0] for text, role in labelled if role is Role.CONTEXT}
    keys = sorted(key for key, tokens in idle.items() if len(tokens) <= _LONGEST_CHATTER)
    for text, role in labelled:
        tokens, number = tokenize(text)[0], _checksum(text)
        chatter = idle[keys[bisect(keys, number) % len(keys)]]
        hasty = tokens if number % 3 else tokenize(fold(text))[0]
        joined = [*hasty, *chatter] if number % 2 else [*chatter, *hasty]
        yield from [(roles.features(tokens), role.value), (roles.features(joined), role.value)]
        if role is Role.CONTEXT and len(tokens) > _SCRAP:
            # Commas and "and"s leave scraps of sentences, and a scrap says nothing unless its words do.
            start = number % (len(tokens) - _SCRAP + 1)
            yield roles.features(tokens[start : start + _SCRAP - number % 2]), role.value


def remark_examples() -> list[Example]:
    """The roles' examples teach it too. One that holds beside any request is put in one setting, by its checksum."""
    borrowed = (Remark(line, *_AS_REMARKS[role]) for line, role in roles.examples() if role in _AS_REMARKS)
    settings = list(Setting)
    made: list[Example] = []
    for line, stance, setting in (*remarks.examples(), *borrowed):
        for text in variants(line, Random(line)):
            beside = setting or settings[_checksum(text) % len(settings)]
            made.append((remarks.features(tokenize(text)[0], beside), stance.value))
    for ticket in tickets():
        beside = remarks.setting_of(Change(Role(ticket.change)))
        story = [] if ticket.objecting else [each.tokens for text in ticket.story for each in clauses_of(text)]
        against = [tokenize(text)[0] for text, role in ticket.objecting if Role(role) in _AS_REMARKS]
        made += [(remarks.features(each, beside), Stance.HARMLESS.value) for each in story]
        made += [(remarks.features(each, beside), Stance.AGAINST.value) for each in against]
    return made


def gist_examples() -> list[Example]:
    """The tickets, and each line of the roles set in some ticket's story, so that a story alone asks for nothing."""
    made: list[Example] = []
    stories: list[str] = []
    for ticket in tickets():
        label = Role.WORK.value if ticket.objecting else ticket.change
        made += [(_features_of(ticket.subject, ticket.body), label)] * _TICKET_COPIES
        stories += ticket.story
    changes = {each.role for each in Change}
    for line, role in roles.examples():
        if role not in (*_REASONS, Role.BEHALF):
            for text in variants(line, Random(line))[: None if role is Role.FAULT else _WORDINGS]:
                story = stories[_checksum(text) % len(stories)]
                made.append((_features_of(story, text), role.value if role in changes else Role.WORK.value))
    return made


def _features_of(*texts: str) -> list[str]:
    return [feature for text in texts for clause in clauses_of(text) for feature in roles.features(clause.tokens)]


def _checksum(text: str) -> int:
    return crc32(text.encode())


if __name__ == "__main__":
    fit(role_examples(), strictness=ROLE_STRICTNESS).save(roles.WEIGHTS)
    fit(remark_examples(), strictness=REMARK_STRICTNESS).save(remarks.WEIGHTS)
    fit(gist_examples(), strictness=GIST_STRICTNESS).save(gist.WEIGHTS)
