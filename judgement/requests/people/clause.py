"""The people of one clause, told from the approvers, teams and systems that it also names."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from judgement.requests.changes import Change
from judgement.requests.people.names import NameRun, groups_and_dates, is_ordinary, is_whole, runs_in
from judgement.requests.people.objects import has_unread_object
from judgement.requests.roles import ordinary_words
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import Token, TokenShape
from judgement.requests.text.vocabulary import VERBS, Language, Tag

_INFINITIVE = ("ar", "er", "ir", "ing", "arme", "arlo", "arla", "erlo", "irme")
_OF_AN_ACCOUNT = (Change.UNLOCK, Change.RESET, Change.DISABLE, Change.CREATE)
_LEADS_TO_A_PERSON = (Tag.ACCOUNT, Tag.PASSWORD, Tag.ACCESS, Tag.LEAVER, Tag.JOINER, Tag.ROLE, *VERBS)


@dataclass
class People:
    named: list[str] = field(default_factory=list)
    writer: bool = False
    """The writer says that it is for them, as in "agréguenme" or "mi cuenta"."""
    unnamed: bool = False
    """It speaks of somebody whom it does not name."""
    places: list[str] = field(default_factory=list)
    """What the access is to, where no word such as "carpeta" says what that is: "acceso a Jira"."""
    foreign: bool = False
    """The account or the password is another system's: "mi clave de Navision"."""
    are_scattered: bool = False
    """The names are no list, so they may have different parts in the story: "Luis Vega ayuda a Eva Gil"."""
    is_one_of_several: bool = False
    """The story names several people, and does not say which is meant."""


def people_in(clause: TokenClause, change: Change | None) -> People:
    """The people of a clause that asks for `change`."""
    found = People(writer=_speaks_of_self(clause, change))
    runs = [run for run in runs_in(clause) if not _is_bystander(run)]
    places: list[NameRun] = []
    if change in (Change.GRANT, Change.REMOVE, Change.OTHER, None) and not clause.groups:
        places = _places(runs, clause, writer=found.writer)
        found.places = [run.words for run in places]
        runs = [run for run in runs if run not in places]
    teams = teams_joined(clause)
    runs = [run for run in runs if run not in teams]
    previous: NameRun | None = None
    for run in runs:
        if change in _OF_AN_ACCOUNT and _names_a_system(run, change):
            found.foreign = True
        elif previous and is_whole(previous.words) and _is_a_stray_word(run):
            continue
        elif _is_person(run, previous):
            found.named.append(run.words)
            found.are_scattered = found.are_scattered or (previous is not None and not _is_listed_after(run))
            previous = run
        elif previous is None and _may_be_somebody(run, clause.language):
            found.unnamed = True
    if found.are_scattered and (whole := [each for each in found.named if is_whole(each)]):
        # Beside a full name, a stray word that merely stands where a name could is none.
        found.named, found.are_scattered = whole, len(whole) > 1
    if found.named:
        found.writer = _joins_the_writer(clause)
        found.unnamed = _has_unnamed_company(clause, runs)
    else:
        # The "me" of "¿me hacen el favor de darle acceso?" says who asks.
        found.writer = found.writer and not any(
            each.has(*VERBS) and each.plain.endswith(("le", "les")) for each in clause.tokens
        )
        found.unnamed = (found.unnamed and not (clause.has(Tag.ME) or _owns_it(clause))) or points_to_another(clause)
    if clause.has(*VERBS, Tag.WANT, Tag.ACCESS, Tag.LOCKED, Tag.FORGOT, Tag.FOR):
        read = list(runs_in(clause)) if found.named else places
        explained = groups_and_dates(clause) | {token for run in read for token in run.tokens}
        found.unnamed = found.unnamed or has_unread_object(clause, explained)
    return found


def teams_joined(clause: TokenClause) -> list[NameRun]:
    """The "Finanzas" of "entra Camila Rojas a Finanzas", and the "Finance" of "Emma Clarke joins Finance"."""
    if not clause.has(Tag.JOINS):
        return []
    names = [run for run in runs_in(clause) if run.tokens[0].is_capitalised]
    teams = []
    for joiner, run in itertools.pairwise(names):
        lead = [each for each in run.before if each.has(Tag.TO) or not each.has(Tag.DET)]
        is_led_to = len(lead) > 1 and lead[0].has(Tag.TO) and (lead[1].has(Tag.JOINS) or lead[1] in joiner.tokens)
        is_object = bool(lead) and lead[0].has(Tag.JOINS) and "join" in lead[0].plain
        if joiner.is_full_name and (is_led_to or is_object) and not _is_listed_after(run):
            teams.append(run)
    return teams


def points_to_another(clause: TokenClause) -> bool:
    """Whether it has a "le", a "her" or a "mi compañero". In "les pido" the desk is meant."""
    tokens = clause.tokens
    for at, token in enumerate(tokens):
        following = tokens[at + 1] if at + 1 < len(tokens) else token
        is_modal = following.plain.startswith(("pued", "pod"))  # "¿Le pueden dar acceso?"
        is_to_the_desk = following.has(Tag.WANT, Tag.PLEASE, Tag.CHAT) and not (is_modal or token.has(Tag.WANT))
        is_impersonal = token.has(Tag.WANT) and at > 0 and tokens[at - 1].plain == "se"
        is_the_group = (
            token.plain in ("ella", "ele", "ela")
            and at > 0
            and tokens[at - 1].has(Tag.OF, Tag.IN)
            and clause.has(Tag.ME)
        )
        is_an_idiom = token.plain == "le" and following.text.endswith(("é", "quise"))  # "Le erré a la clave".
        if token.has(Tag.THEM) and not (
            is_an_idiom or is_the_group or is_to_the_desk or is_impersonal or _is_the_thing(token, clause)
        ):
            return True
        in_passing = any(each.has(Tag.WITH, Tag.JOB, Tag.INTRO, Tag.LIKE) for each in tokens[max(0, at - 3) : at])
        in_passing = in_passing or (at > 0 and tokens[at - 1].has(Tag.IN))  # "En mi equipo" is a computer.
        is_asked_to_act = at == 0 and clause.has(Tag.ME) and clause.is_question  # "¿Alguien me desbloquea?"
        if token.has(Tag.ROLE, Tag.BOSS) and not (in_passing or is_asked_to_act or clause.has(Tag.APPROVAL)):
            return True
    return False


def _is_the_thing(token: Token, clause: TokenClause) -> bool:
    """In "¿me pueden ayudar a restablecerla?" the "la" is the password."""
    return token.has(Tag.RESET, Tag.CHANGE, Tag.UNLOCK) and not token.plain.endswith(("le", "les", "selo", "sela"))


def _speaks_of_self(clause: TokenClause, change: Change | None) -> bool:
    if _owns_it(clause) or any(
        one.has(Tag.MY) and other.has(Tag.DIRECTORY) for one, other in itertools.pairwise(clause.tokens)
    ):
        return True
    # "Necesito que quiten el acceso" says who asks, and not whose access it is.
    asks_another_to_act = clause.has(*VERBS) and change is not Change.GRANT
    return _has_me_as_object(clause) or (clause.has(Tag.I) and not asks_another_to_act)


def _owns_it(clause: TokenClause) -> bool:
    owned = (Tag.ACCOUNT, Tag.PASSWORD, Tag.ACCESS, Tag.LICENCE)
    return any(one.has(Tag.MY) and other.has(*owned) for one, other in itertools.pairwise(clause.tokens))


def _has_me_as_object(clause: TokenClause) -> bool:
    """The "me" of "¿me ayudan con la baja?" says who is helped, and not whose account it is."""
    tokens = [each for each in clause.tokens if each.has(Tag.HELP, Tag.ME) or not each.has(Tag.PLEASE)]
    for at, token in enumerate(tokens):
        is_helped = token.plain == "me" and any(each.has(Tag.HELP) for each in tokens[max(0, at - 1) : at + 2])
        if token.has(Tag.ME) and not is_helped and not (at and tokens[at - 1].has(Tag.EXCEPT)):
            return True
    return False


def _joins_the_writer(clause: TokenClause) -> bool:
    """As in "para Luis y para mí" and "add me and Ana", and unlike "¿me pueden agregar a Luis?"."""
    tokens = [each for each in clause.tokens if not each.has(Tag.TO, Tag.FOR) or each.has(Tag.ME)]
    for one, other, following in zip(tokens, tokens[1:], [*tokens[2:], None], strict=False):
        if (one.has(Tag.ME) or one.plain == "mi") and other.has(Tag.AND):
            return True
        # The "me" of "y me avisan" belongs to the verb after it.
        starts_a_clause = other.plain == "me" and following is not None and not following.has(Tag.DET, Tag.IN)
        if one.has(Tag.AND) and (other.has(Tag.ME) or other.plain == "mi") and not starts_a_clause:
            return True
    return False


def _has_unnamed_company(clause: TokenClause, runs: Sequence[NameRun]) -> bool:
    """As in "Luis Vega y su asistente", or "Luis o Ana"."""
    tokens = clause.tokens
    for at, token in enumerate(tokens):
        company = [each for each in tokens[at + 1 : at + 5] if not each.has(Tag.TO, Tag.FOR, Tag.DET, Tag.MY, Tag.THEM)]
        if token.has(Tag.AND) and company and company[0].has(Tag.ROLE, Tag.BOSS):
            return not any(company[0] in run.before[:2] for run in runs)
    return any(run.follows(Tag.OR) for run in runs)


def _lead(run: NameRun) -> tuple[Token, ...]:
    """What stands before a run, past punctuation such as the colon of "para: Luis"."""
    return tuple(each for each in run.before if each.text not in ":(")


def _is_bystander(run: NameRun) -> bool:
    """An approver, a manager, a model for the access, or the writer's own name."""
    if run.tokens[-1].plain.endswith("'s") and run.after is not None and run.after.has(Tag.ROLE, Tag.BOSS):
        return True  # "Joe Kim's assistant".
    lead = [each for each in _lead(run) if not each.has(Tag.LINK, Tag.DET)][:2]
    if len(lead) == 2 and lead[0].has(Tag.THEM) and lead[1].has(Tag.BOSS):
        return True  # "O gestor dela é o Caio Souza".
    if lead and lead[0].has(Tag.BOSS) and " " in lead[0].plain:
        return True  # "Reporta a Laura Campos".
    if lead and lead[0].has(Tag.BOSS):
        before = itertools.takewhile(lambda each: each.shape is not TokenShape.MARK, run.before[1:3])
        return not any(each.has(Tag.FOR, Tag.TO, Tag.OF, *VERBS) for each in before)
    if lead and lead[0].has(Tag.WITH, Tag.APPROVAL, Tag.INTRO, Tag.EXCEPT, Tag.NOT, Tag.JOB, Tag.DEPARTMENT):
        return True
    is_of = len(lead) == 2 and lead[0].has(Tag.OF) and lead[1].has(Tag.APPROVAL, Tag.DEPARTMENT, Tag.JOB)
    is_greeted = (
        bool(lead)
        and lead[0].has(Tag.CHAT)
        and run.follows(Tag.CHAT)
        and run.after is not None
        and run.after.text in ",:"
    )
    return is_of or is_greeted


def _places(runs: Sequence[NameRun], clause: TokenClause, *, writer: bool) -> list[NameRun]:
    """The runs that say what the access is to."""
    for run in reversed(runs):
        lead = [each for each in _lead(run) if not each.has(Tag.DET) or each.has(Tag.TO)]
        is_last_of_a_list = bool(lead) and (lead[0].has(Tag.AND) or lead[0].text == ",")
        if not lead or is_last_of_a_list or not lead[0].has(Tag.TO, Tag.IN, Tag.OF):
            continue
        if len(lead) > 1 and lead[1].has(Tag.NOT):  # "En Cartera y no en Bancos".
            continue
        if len(lead) > 1 and lead[0].has(Tag.OF) and not clause.has(Tag.TAKE, Tag.DELETE, Tag.DISABLE):
            continue
        has_somebody = (writer and not points_to_another(clause)) or run is not runs[0] or run.follows(Tag.DET)
        is_a_person = run.is_account or run.is_full_name
        if is_a_person and run is not runs[0] and not (runs[0].is_account or runs[0].is_full_name):
            continue
        is_verbs_object = len(lead) > 1 and lead[1].has(*VERBS) and not lead[1].has(Tag.ME, Tag.THEM)
        if has_somebody or not (is_a_person or is_verbs_object):
            later = runs[runs.index(run) + 1 :]
            return [run, *(each for each in later if _is_listed_after(each))]
    return []


def _is_listed_after(run: NameRun) -> bool:
    lead = [each for each in run.before[:3] if not each.has(Tag.TO, Tag.FOR, Tag.DET, Tag.OF)]
    return bool(lead) and (lead[0].has(Tag.AND, Tag.OR) or lead[0].text == ",")


def _names_a_system(run: NameRun, change: Change) -> bool:
    """One word after "mi clave de" or before "password" is a system. It takes a full name to make it a person."""
    is_a_person = run.is_account or run.is_full_name or run.tokens[-1].plain.endswith("'s")
    if is_a_person or len(run.tokens) > 2 or run.tokens[0].shape is TokenShape.MASK:
        return False
    if is_ordinary(run.tokens[0]) or run.tokens[0].plain in ordinary_words():
        return False
    lead = [each for each in run.before if not each.has(Tag.DET)]
    if run.follows(Tag.ENTER) or (len(lead) > 1 and lead[0].has(Tag.TO, Tag.IN) and lead[1].has(Tag.ENTER)):
        return run.tokens[0].is_capitalised
    is_of_it = (
        len(lead) > 1
        and " " not in lead[0].plain
        and lead[0].has(Tag.OF, Tag.IN)
        and lead[1].has(Tag.ACCOUNT, Tag.PASSWORD, Tag.LOCKED)
    )
    if is_of_it:
        is_lower_case_name = len(run.tokens) == 2 and run.follows(Tag.OF)
        return not is_lower_case_name and (
            change is not Change.DISABLE or not run.tokens[0].text.istitle() or lead[0].has(Tag.IN)
        )
    is_of_the_login = any(each.has(Tag.ACCOUNT, Tag.PASSWORD, Tag.LOCKED, *VERBS) for each in run.before)
    is_in_it = run.follows(Tag.IN) and is_of_the_login and not run.tokens[0].text.islower()
    if change is Change.CREATE:
        return is_in_it and any(each.has(Tag.CREATE) for each in run.before)
    qualifies_it = (
        run.after is not None and run.after.has(Tag.ACCOUNT, Tag.PASSWORD) and not run.follows(Tag.AND, *VERBS)
    )
    is_a_product = run.tokens[0].is_capitalised or run.follows(Tag.MY)
    return (
        is_in_it
        or (qualifies_it and bool(run.before) and is_a_product)
        or (run.follows(*VERBS) and _is_before_password(run))
    )


def _is_before_password(run: NameRun) -> bool:
    return run.after is not None and run.after.has(Tag.PASSWORD)


def _is_person(run: NameRun, previous: NameRun | None) -> bool:
    lead, first = _lead(run), run.tokens[0]
    if is_ordinary(first):
        return False
    if not lead and first.plain in ordinary_words() and not run.is_full_name:
        return False
    if previous and lead and lead[0].has(Tag.OF, Tag.IN) and previous.tokens[-1] in lead[1:3]:
        return False  # The "Ventas" of "Luis Vega, de Ventas".
    if _is_in_brackets(run) and (previous or not run.is_account):
        return False
    if first.shape is TokenShape.CODE and first.text.isupper():
        return False  # A ticket's number.
    if previous and first.text.isupper() and not previous.words.isupper() and first.shape is TokenShape.WORD:
        return False  # A department's initials.
    if previous and run.follows(Tag.LEAVER):
        return False  # The company that is left.
    if run.is_account or first.plain.endswith("'s"):
        return True
    if (
        previous
        and _is_listed_after(run)
        and (run.is_full_name or not is_whole(previous.words) or run.follows(Tag.AND))
    ):
        return first.text.islower() == previous.tokens[0].text.islower()
    if not lead:
        is_subject = run.after is not None and run.after.has(Tag.THEM, Tag.LINK, Tag.LOCKED, Tag.LEAVER)
        is_a_verb = run.after is not None and run.after.plain == "que"  # "Ruego que..."
        is_a_name = not (is_a_verb or first.text.islower() or first.plain in ordinary_words())
        return run.is_full_name or (is_subject and is_a_name)
    # In Portuguese an "a" after "para" is an article, which a name in lower case would not have.
    is_a_noun = first.text.islower() and len(lead) > 1 and lead[1].has(Tag.FOR)
    has_an_article = lead[0].has(Tag.DET) and (is_a_noun or not lead[0].has(Tag.TO))
    if lead[0].has(Tag.IN) or (has_an_article and not run.is_full_name):
        return False
    if lead[0].has(Tag.PURPOSE) or (lead[0].has(Tag.OF) and len(lead) > 1 and lead[1].has(Tag.PURPOSE, Tag.ROLE)):
        return False
    is_placed = lead[0].has(Tag.TO, Tag.FOR, *_LEADS_TO_A_PERSON) or (
        lead[0].has(Tag.OF) and len(lead) > 1 and lead[1].has(*_LEADS_TO_A_PERSON)
    )
    if lead[0].plain in ("al", "del") and not run.is_full_name:
        return False  # A name takes no article.
    if not first.text.islower():
        return is_placed or run.is_full_name
    is_a_verb = first.plain.endswith(_INFINITIVE) and lead[0].has(Tag.TO, Tag.FOR)
    is_bare = lead[0].has(Tag.ACCESS, Tag.PASSWORD, Tag.ROLE) or lead[0].has(Tag.ME, Tag.THEM)
    return is_placed and not is_a_verb and not is_bare and len(run.tokens) <= 3


def _is_a_stray_word(run: NameRun) -> bool:
    """A word in lower case after a full name, as the "embarques" of "Luis Vega, va para embarques"."""
    return run.words.islower() and not run.is_account


def _is_in_brackets(run: NameRun) -> bool:
    return next((each.text == "(" for each in run.before if each.text in ("(", ")")), False)


def _may_be_somebody(run: NameRun, language: Language) -> bool:
    """As in "para la contadora". No list has every job, but most end alike, and "para un trámite" does not."""
    lead = _lead(run)
    is_led_to = any(each.has(Tag.FOR, Tag.TO) for each in lead[1:3])
    if is_led_to and run.follows(Tag.MY):
        return True
    if run.words.islower() and not any(each.plain.endswith(language.job_endings) for each in run.tokens):
        return False
    is_for = is_led_to and lead[0].has(Tag.DET, Tag.NEW)
    return is_for or run.follows(Tag.MY) or (bool(lead) and lead[0].plain in ("al", "del"))
