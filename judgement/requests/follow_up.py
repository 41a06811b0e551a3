"""What a later comment does to a request: it answers a question, changes something, or changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from judgement.requests.changes import Change
from judgement.requests.details import Days, Details, core, details_of
from judgement.requests.intents import Intent, Mood
from judgement.requests.message import ReadMessage
from judgement.requests.people.clause import People, people_in
from judgement.requests.people.names import distinct, runs_in
from judgement.requests.slots import Slots
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.tokens import TokenShape
from judgement.requests.text.vocabulary import Slot, Tag
from judgement.requests.timing import Day

_BARE = (
    *(
        Tag.DET,
        Tag.TO,
        Tag.FOR,
        Tag.OF,
        Tag.LINK,
        Tag.AND,
        Tag.PLEASE,
        Tag.CHAT,
        Tag.ACCOUNT,
        Tag.ROLE,
        Tag.MY,
        Tag.THEM,
    ),
    *(Tag.INSTEAD, Tag.ALSO, Tag.NOT, Tag.READ, Tag.WRITE, Tag.ME, Tag.I, Tag.EXCEPT, Tag.RESOURCE, Tag.LICENCE),
    *(Tag.QUALIFIER, Tag.SERVICE, Tag.BUT),
)
_NAME_PARTS = (Slot.GIVEN_NAME, Slot.SURNAME)


class FollowUp:
    """One comment, read against the request as it stands."""

    def __init__(
        self, message: ReadMessage, asking: Sequence[Intent], change: Change, slots: Slots, days: Days
    ) -> None:
        self._message, self._change, self._today = message, change, days.written or days.filed
        # A clause that is nothing but values, as an answer is, stands in for the request.
        self._bare = [each for each in message.intents if each not in asking and _is_bare(each.clause)]
        self._asking = [each for each in asking if each.mood is Mood.ASKS or not each.clause.is_question]
        self._said = details_of(message, self._asking, change, slots, days)
        self._corrects = any(each.clause.has(Tag.INSTEAD, Tag.EXCEPT) for each in message.intents) or any(
            each.clause.has(Tag.NOT) and (each.clause.groups or _names_in(each.clause)) for each in self._bare
        )
        self._adds = any(each.clause.has(Tag.ALSO) for each in message.intents)

    def applied_to(self, details: Details, gaps: Sequence[Slot], *, was_asked: bool) -> Details:
        """`gaps` are what the request still lacks, and `was_asked` says that the fleet has written since."""
        said, changed = self._said, replace(details, texts=dict(details.texts))
        changed.is_tangled = details.is_tangled or said.is_tangled
        people, groups = self._values(gaps, was_asked=was_asked)
        if groups:
            changed.groups = self._merged(details.groups, groups, changed, may_replace=was_asked and bool(self._bare))
        if Slot.SURNAME in gaps and Slot.GIVEN_NAME not in gaps and len(people.named) == 1 and not said.texts:
            changed.texts[Slot.SURNAME] = _without(people.named[0], details)
        elif people.named or people.writer or people.unnamed:
            changed.people = self._merged_people(details, people, changed, gaps, was_asked=was_asked)
        if said.level and (self._corrects or self._adds or self._asking or self._bare):
            changed.level = said.level
        changed.texts |= said.texts
        changed.labelled = details.labelled | said.labelled
        changed.start = self._merged_day(details.start, said.start, Slot.START in gaps)
        changed.end = self._merged_day(details.end, said.end, Slot.END in gaps)
        if self._has(Tag.OPEN_ENDED):
            changed.end = Day()
        if self._has(Tag.NOW, Tag.TODAY) and not said.start.is_stated and (Slot.START in gaps or self._corrects):
            changed.start = Day()
        return changed

    def _has(self, *tags: Tag) -> bool:
        return any(each.clause.has(*tags) for each in self._message.intents)

    def _values(self, gaps: Sequence[Slot], *, was_asked: bool) -> tuple[People, list[str]]:
        """Whom and what the comment names. Outside a request or an answer, a name is only talk."""
        is_explicit = bool(self._asking or self._message.fields)
        people = self._said.people if is_explicit else People()
        groups = (
            self._said.groups if is_explicit or self._bare or self._corrects or self._adds or Slot.GROUP in gaps else []
        )
        wants_person = any(each in gaps for each in (Slot.PERSON, *_NAME_PARTS))
        for clause in (each.clause for each in self._bare):
            found = people_in(clause, Change.CREATE)
            loose = [
                name for name in _names_in(clause) if name not in found.named and (was_asked or not name.islower())
            ]
            is_for = clause.has(Tag.FOR, Tag.ACCOUNT, Tag.ROLE)
            if Slot.GROUP in gaps and not groups and not is_for and not (wants_person and found.named):
                groups = [*found.named, *loose]
            elif wants_person:
                named = found.named or loose
                says_self = clause.has(Tag.ME, Tag.I, Tag.MY) and not clause.has(Tag.NOT, Tag.ROLE) and not named
                people = People(
                    distinct([*people.named, *named]), writer=people.writer or says_self or bool(named and found.writer)
                )
            elif found.named and (is_for or self._corrects or self._adds or was_asked):
                people = found
            elif is_for and found.unnamed and clause.has(Tag.ROLE):
                people = People(unnamed=True)
            elif self._corrects and not groups:
                groups = [name for name in loose if not name.islower()]
        return people, groups

    def _merged(self, old: list[str], new: list[str], changed: Details, *, may_replace: bool) -> list[str]:
        """A new name replaces or joins the others, as the comment says. If it does not say, nobody knows."""
        fresh = [name for name in new if not any(core(name) <= core(each) for each in old)]
        if not old:
            return new
        if self._corrects and not self._adds:
            changed.is_tangled = changed.is_tangled or (len(old) > 1 and bool(fresh) and len(new) < len(old))
            return new if fresh or len(new) < len(old) else old
        if not fresh:
            return old
        if self._adds:
            return [*old, *fresh]
        if may_replace and len(old) == 1:
            return fresh
        changed.is_tangled = True
        return old

    def _merged_people(
        self, details: Details, said: People, changed: Details, gaps: Sequence[Slot], *, was_asked: bool
    ) -> People:
        old = details.people
        if any(each in gaps for each in (Slot.PERSON, *_NAME_PARTS)):
            kept = [] if self._corrects or Slot.PERSON not in gaps else old.named
            return replace(said, named=distinct([*kept, *said.named])) if said.named or said.writer else old
        if not said.named:
            is_news = said.unnamed and not old.named and (self._corrects or self._adds or not self._asking)
            if is_news:
                return People(unnamed=True)
            if said.writer and old.named and (self._adds or self._corrects):
                return People(old.named if self._adds else [], writer=True)
            return old
        if not old.named:
            return replace(said, writer=said.writer or self._adds)
        named = self._merged(old.named, said.named, changed, may_replace=was_asked and bool(self._bare))
        return replace(old, named=named)

    def _merged_day(self, old: Day, said: Day, is_gap: bool) -> Day:
        """ "Lo necesito hoy" is impatience, and moves no date."""
        if is_gap or self._corrects:
            return said if said.is_stated else old
        is_later = said.unclear or (said.value is not None and (self._today is None or said.value > self._today))
        is_impatience = not self._change.takes_away and all(
            each.clause.has(Tag.WANT, Tag.CHAT) or each.clause.is_question for each in self._message.intents
        )
        has_cue = any(each.clause.has(Tag.START, Tag.UNTIL, Tag.LASTING) for each in self._message.intents)
        return said if is_later and (has_cue or not is_impatience) else old


def _is_bare(clause: TokenClause) -> bool:
    """Whether it holds values and little else, as "Es para Luis Vega, gracias" does."""
    if clause.is_question or not all(each.has(*_BARE) or not each.tags for each in clause.tokens):
        return False
    free = [each for each in clause.tokens if not any(each in group.tokens for group in clause.groups)]
    loose = [each for each in free if each.is_unlisted and each.shape is TokenShape.WORD and each.text.islower()]
    is_thanks = free and free[0].has(Tag.CHAT) and not clause.groups and not clause.has(Tag.FOR, Tag.LINK, Tag.INSTEAD)
    return len(loose) <= 3 and not (is_thanks and "," not in clause.text) and not (loose and clause.has(Tag.I))


def _names_in(clause: TokenClause) -> list[str]:
    return [run.words for run in runs_in(clause) if not any(each.has(Tag.NOT, Tag.EXCEPT) for each in run.before[:3])]


def _without(name: str, details: Details) -> str:
    """An answer of "Diego Salas", to a question for Diego's surname."""
    known = details.texts.get(Slot.GIVEN_NAME) or " ".join(details.people.named)
    return name.removeprefix(known).strip() or name
