"""Whether a request that names nobody is for its writer."""

from judgement.mail.messages import Sorted
from judgement.requests.doubts.doubt import PLAIN
from judgement.requests.intents import Intent
from judgement.requests.message import ReadMessage
from judgement.requests.people.clause import People, points_to_another
from judgement.requests.people.names import runs_in
from judgement.requests.roles import Role, ordinary_words
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import TokenShape
from judgement.requests.text.vocabulary import Tag
from judgement.screens.behalf import about, is_signed_by_another
from shared.case import Case


def doubt_the_writer(people: People, case: Case, parts: Sorted, *, is_doubtful: bool) -> None:
    """A quoted mail, or a field of the desk's that shows an account, may say who is really meant."""
    if people.named or people.writer:
        return
    fields = [each.text for each in parts.asides if each.kind == "field"]
    names_another = any(" " not in each and "." in each and each not in case.requester for each in fields)
    people.unnamed = people.unnamed or is_doubtful or bool(parts.messages[1].quoted) or names_another


def may_be_anothers(message: ReadMessage, case: Case, parts: Sorted) -> bool:
    """A boss or a customer who is only part of the story, as in "tengo un cliente esperando", is left out."""
    signature = "\n".join(each.text for each in parts.asides if each.kind == "signature")
    if is_signed_by_another(signature, case.requester):
        return True
    if any(each.chance(Role.BEHALF) >= PLAIN for each in message.intents):
        return True
    telling = [each.clause for each in message.intents if not _is_mere_talk(each)]
    speaks_of_self = any(each.clause.has(Tag.ME, Tag.I, Tag.MY) for each in message.intents)
    is_passed_on = bool(parts.messages[1].quoted)
    if speaks_of_self and not (is_passed_on or message.fields or any(map(_may_name_another, telling))):
        return False
    lines = (*(each.text for each in telling), *(f"{label}: {value}" for label, value in message.fields))
    whose = about("\n".join(lines), case.requester)
    return whose == "somebody else" or (whose == "nobody named" and is_passed_on)


def _may_name_another(clause: TokenClause) -> bool:
    names = [run for run in runs_in(clause) if run.is_account or run.tokens[0].is_capitalised]
    return points_to_another(clause) or any(run.before or run.tokens[0].plain not in ordinary_words() for run in names)


def _is_mere_talk(intent: Intent) -> bool:
    gives_an_account = any(each.shape in (TokenShape.ADDRESS, TokenShape.CODE) for each in intent.clause.tokens)
    return intent.change is None and intent.odds[Role.CONTEXT] >= PLAIN and not gives_an_account
