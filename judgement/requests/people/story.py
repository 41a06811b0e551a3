"""Whom a request is for, where only the clauses around it say so."""

from collections.abc import Sequence

from judgement.requests.changes import Change
from judgement.requests.intents import Intent
from judgement.requests.people.clause import People, people_in, points_to_another
from judgement.requests.people.names import distinct, is_whole
from judgement.requests.roles import Role
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import TokenShape
from judgement.requests.text.vocabulary import Tag

_NEWS = {Change.CREATE: Role.JOINS, Change.DISABLE: Role.LEAVES}
"""The news whose subject a change is for."""
_LIKELY = 0.4


def find_in_story(people: People, story: Sequence[Intent], requests: Sequence[Intent], change: Change) -> None:
    """Completes `people`, which the clauses that ask have left without a name."""
    about = [each for each in story if not each.clause.has(Tag.INTRO) and not _is_about_an_approver(each)]
    beneficiaries = [each for each in about if _says_for_whom(each.clause)]
    # Whoever writes has an account already, so the "me" of "me crean el usuario" is not the joiner.
    is_for_writer = people.writer and not people.unnamed and change is not Change.CREATE
    if is_for_writer and not beneficiaries and not any(each.chance(Role.BEHALF) >= _LIKELY for each in about):
        return
    sources = beneficiaries or [each for each in about if not _is_a_sign_off(each, story, requests)]
    # Outside the request, the name after "a" is a person and not what the access is to.
    found = [(each, people_in(each.clause, Change.CREATE if change.is_of_a_group else change)) for each in sources]
    if naming := _most_telling([each for each in found if each[1].named], change):
        is_plain = people.unnamed or bool(beneficiaries) or change in _NEWS or change.takes_away
        _take_names(people, naming, is_for_another=is_plain)
    elif any(_points_away(each, whom, says_for_whom=bool(beneficiaries)) for each, whom in found):
        people.unnamed = True
    else:
        people.writer = people.writer or any(whom.writer for _, whom in found)


def _most_telling(naming: list[tuple[Intent, People]], change: Change) -> list[tuple[Intent, People]]:
    """A full name or an account comes before a single word, and the news of a joiner or leaver before other talk."""
    whole = [each for each in naming if any(map(is_whole, each[1].named))] or naming
    return [each for each in whole if change in _NEWS and each[0].chance(_NEWS[change]) >= _LIKELY] or whole


def _take_names(people: People, naming: Sequence[tuple[Intent, People]], *, is_for_another: bool) -> None:
    named = distinct(name for _, whom in naming for name in whom.named)
    is_one_list = len(naming) == 1 and not naming[0][1].are_scattered
    if not is_one_list:
        named = list(filter(is_whole, named)) or named  # A single word may be the team that somebody has moved to.
    # After "estoy cubriendo a Marta Gil", a request that says no "le" may be for either of them.
    may_be_the_writer = not is_for_another and any(_has_the_writer_too(each, whom) for each, whom in naming)
    if (len(named) == 1 or is_one_list) and not may_be_the_writer:
        people.named, people.unnamed = named, False
        people.writer = any(whom.writer for _, whom in naming)
    else:
        people.unnamed = people.is_one_of_several = True


def _has_the_writer_too(intent: Intent, whom: People) -> bool:
    opens_with_the_name = intent.clause.text.startswith(whom.named[0])
    return intent.clause.has(Tag.I, Tag.ME) and intent.chance(Role.BEHALF) < _LIKELY and not opens_with_the_name


def _points_away(intent: Intent, whom: People, *, says_for_whom: bool) -> bool:
    if says_for_whom:
        return whom.unnamed or points_to_another(intent.clause)
    # The "su" of "agradezco su ayuda" is the desk's, and "mi jefa me pidió el informe" is only a reason.
    is_mere_talk = intent.odds[Role.CONTEXT] >= _LIKELY and (whom.writer or intent.clause.has(Tag.CHAT, Tag.PLEASE))
    return intent.chance(Role.BEHALF) >= _LIKELY or (points_to_another(intent.clause) and not is_mere_talk)


def _is_about_an_approver(intent: Intent) -> bool:
    is_news = intent.chance(Role.JOINS, Role.LEAVES, Role.BEHALF) >= _LIKELY
    return intent.clause.has(Tag.APPROVAL, Tag.LIKE) and not is_news


def _says_for_whom(clause: TokenClause) -> bool:
    """As "es para Luis" and "no es para mí" do."""
    tokens = [
        each for each in clause.tokens if not each.has(Tag.LINK, Tag.BUT, Tag.INSTEAD, Tag.CHAT) and each.text != ","
    ]
    if len(tokens) > 1 and tokens[0].has(Tag.NOT) and tokens[1].has(Tag.ME) and tokens[1].plain != "me":
        return True
    if len(tokens) < 2 or not tokens[0].has(Tag.FOR) or clause.has(Tag.PURPOSE):
        return False
    found = people_in(clause, Change.CREATE)
    return bool(found.named) or (found.unnamed and not tokens[1].plain.endswith("r"))


def _is_a_sign_off(intent: Intent, story: Sequence[Intent], requests: Sequence[Intent]) -> bool:
    """A bare name after "Saludos" is the writer's."""
    clause, at = intent.clause, story.index(intent)
    is_bare = all(each.is_unlisted or each.shape is TokenShape.MARK or each.has(Tag.CHAT) for each in clause.tokens)
    is_last = bool(requests) and clause.sentence > max(each.clause.sentence for each in requests)
    follows_a_farewell = is_last and at > 0 and story[at - 1].clause.tags == {Tag.CHAT}
    is_only_a_name = not any(each.is_unlisted and each.text.islower() for each in clause.tokens)
    return is_bare and ((clause.has(Tag.CHAT) and (is_last or is_only_a_name)) or follows_a_farewell)
