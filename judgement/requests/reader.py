"""Reading a whole case as a request: its subject and description, then each later comment, then what was set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import chain

from judgement.mail.messages import Aside, Sorted, sort
from judgement.parameters import question
from judgement.requests.changes import Change
from judgement.requests.choice import CLEAR, Catalogue, Choice, Profile, main_choice
from judgement.requests.details import Days, Details, details_of
from judgement.requests.doubts.accounting import Firmness, doubts
from judgement.requests.doubts.doubt import LONGEST_EXCERPT, Doubt, StoppedError
from judgement.requests.doubts.opening import doubts_of_opening
from judgement.requests.doubts.withdrawals import curt_refusals, refuses_from_aside, taking_back
from judgement.requests.doubts.writer import doubt_the_writer, may_be_anothers
from judgement.requests.follow_up import FollowUp
from judgement.requests.intents import Intent, Mood
from judgement.requests.message import MessageReader, ReadMessage
from judgement.requests.own_words import Utterance, opening, remarks
from judgement.requests.params import Facts, Filled, Value, fill
from judgement.requests.roles import Role
from judgement.requests.slots import Slots
from judgement.requests.text.vocabulary import MEMBERSHIPS, Slot, Tag
from shared.case import Case
from shared.project.runbook import Runbook
from shared.text.plain import shorten
from shared.verdict import Offer, Question, Reason, Referral, Repair

MOST_CHARACTERS = 12_000
_CAN_STOP = ("signature", "quote", "earlier_mail", "other", "staff", "field", "faint")


@dataclass(frozen=True)
class Reading:
    """What a case asks of one request runbook."""

    runbook: Runbook
    change: Change
    score: float
    why: str
    params: dict[str, Value] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    asks_more: str = ""
    objection: Reason | None = None
    """Why it goes to a person all the same."""
    doubt: Reason | None = None
    """Why it is only offered."""
    unexplained: str = ""

    @property
    def verdict(self) -> Repair | Offer | Question | Referral:
        if self.objection:
            return Referral(reason=self.objection)
        if self.doubt:
            return Offer(
                runbook=self.runbook.name,
                params=self.params,
                confidence=self.score,
                doubt=self.doubt,
                unexplained=self.unexplained,
            )
        if self.missing:
            return question(self.runbook, self.missing)
        return Repair(runbook=self.runbook.name, params=self.params, confidence=self.score, asks_more=self.asks_more)


class RequestReader:
    """Chooses among request runbooks and fills their parameters. It is called from many threads."""

    def __init__(self, runbooks: Mapping[str, Runbook]) -> None:
        self._catalogue = Catalogue(each for each in runbooks.values() if each.kind == "request")
        self._slots = {each.runbook.name: Slots(each.runbook) for each in self._catalogue.profiles}
        self._messages = MessageReader(label for each in self._slots.values() for label in each.labels)

    def read(self, case: Case) -> Reading | None:
        """None if the requester's own words ask for no request runbook."""
        if not self._slots:
            return None
        parts = sort(case)
        subject, body = opening(case, parts, self._messages.forms)
        text = f"{subject}\n{body}"
        if len(text) > MOST_CHARACTERS:
            return None
        message = self._messages.read_with_subject(subject, body)
        choices = self._catalogue.choices(message.intents)
        if message.is_form and not any(each.is_sure for each in choices):
            message = message.headed_by_its_labels()
            choices = list(map(_borne_out_by_a_form, self._catalogue.choices(message.intents)))
        if not choices:
            return None
        best = main_choice(choices)
        found = Reading(best.profile.runbook, best.profile.change, round(best.score, 2), why="")
        try:
            filled, against = self._request(case, parts, text, message, choices, best)
        except StoppedError as stopped:
            return replace(found, why=stopped.why, objection=stopped.reason)
        found = replace(found, params=filled.params, missing=filled.missing)
        if filled.doubt:
            return replace(found, why=filled.doubt, doubt="ambiguous")
        return _weighed(found, best, against, is_form=message.is_form)

    def _request(
        self, case: Case, parts: Sorted, text: str, message: ReadMessage, choices: Sequence[Choice], best: Choice
    ) -> tuple[Filled, list[Doubt]]:
        profile = best.profile
        runbook, change, slots = profile.runbook, profile.change, self._slots[profile.runbook.name]
        if case.abridged:
            raise StoppedError("unreadable", "part of the case was left out for its size")
        filed = day_of(case.created)
        chosen = [each for each in choices if each.profile is profile]
        asking = [each.intent for each in chosen]
        against = doubts_of_opening(message, chosen, best)
        details = details_of(message, asking, change, slots, Days(filed, filed))
        # With no approver to look at the plan, whose account it is must be as plain as for a repair.
        is_doubtful = runbook.approval is None and may_be_anothers(message, case, parts)
        doubt_the_writer(details.people, case, parts, is_doubtful=is_doubtful)
        if profile.is_general and _names_only_access(message, asking, details, change):
            raise StoppedError("no_runbook", "it speaks of access, but of nothing that a group gives")
        if profile.is_general and details.people.foreign and not change.is_of_a_group:
            raise StoppedError("no_runbook", "the account or the password is another system's")
        if profile.is_general and any(place.islower() for place in details.people.places):
            # As with "acceso a la bodega", where no word says that a group gives it.
            against.append(Doubt(best.intent.clause.text, Role.SHUT_OUT, is_plain=False))
        facts = Facts(case.requester, filed, "\n".join((text, *(each.text for each in parts.messages[2:]))))
        for remark in remarks(case):
            comment = self._messages.read(remark.text[:MOST_CHARACTERS], message.language)
            again = [each.intent for each in self._catalogue.choices(comment.intents) if each.profile is profile]
            if taken_back := taking_back(comment.intents, change, beside_request=bool(again)):
                raise StoppedError("withdrawn", f'"{taken_back[0].clause.text}" takes it back')
            earlier, details = details, self._followed(details, comment, again, remark, profile, facts)
            if details == earlier:
                against += curt_refusals(comment.intents)
            against += filter(
                _counts_in_a_comment, doubts(comment.intents, again, change, Firmness.OUTRIGHT, is_own=best.is_own)
            )
        self._check_asides(parts.asides, message)
        filled = fill(runbook, slots, change, details, facts)
        if filled.doubt:
            # The values are left out, so that no click can run a plan which the case does not bear out.
            return Filled({}, filled.missing, filled.doubt), against
        if Slot.END not in slots.params and (details.end.value or (details.end.unclear and not best.is_own)):
            against.append(Doubt(_words_of_the_end(message, slots, best), Role.WORK, is_plain=True))
        if is_doubtful and not filled.missing and not details.people.named:
            return filled._replace(doubt="it may be somebody else's account, and nobody would be asked"), against
        return filled, against

    def _followed(
        self,
        details: Details,
        comment: ReadMessage,
        asking: list[Intent],
        remark: Utterance,
        profile: Profile,
        facts: Facts,
    ) -> Details:
        slots = self._slots[profile.runbook.name]
        missing = fill(profile.runbook, slots, profile.change, details, facts).missing
        gaps = [slot for slot, name in slots.params.items() if name in missing]
        follow_up = FollowUp(comment, asking, profile.change, slots, Days(day_of(remark.written_at), facts.filed))
        changed = follow_up.applied_to(details, gaps, was_asked=remark.answers_fleet)
        if len(missing) == 1 and not gaps and remark.answers_fleet and _is_plain_answer(comment):
            changed.labelled.setdefault(missing[0], remark.text.strip(" ."))
        return changed

    def _check_asides(self, asides: Sequence[Aside], message: ReadMessage) -> None:
        for aside in (each for each in asides if each.kind in _CAN_STOP):
            for intent in self._messages.read(aside.text[:MOST_CHARACTERS], message.language).intents:
                if refuses_from_aside(intent, aside):
                    raise StoppedError("ambiguous", f'"{intent.clause.text}" speaks against it')


def day_of(moment: float | None) -> date | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).date()


def _borne_out_by_a_form(choice: Choice) -> Choice:
    """ "Petición de alta" does not say of what, but the fields below it do."""
    intent = choice.intent
    is_clear = intent.mood in (Mood.ASKS, Mood.MENTIONS) and intent.chance(choice.profile.change.role) >= CLEAR
    return choice._replace(is_sure=choice.is_sure or is_clear)


def _weighed(reading: Reading, best: Choice, against: Sequence[Doubt], *, is_form: bool) -> Reading:
    """It goes ahead if it is surely asked for and nothing is unexplained but, at most, plainly separate work."""
    asked = best.intent.clause.text
    if not best.is_sure:
        return replace(reading, why=f'"{asked}" may ask for it', doubt="ambiguous", unexplained=asked)
    if best.is_tied:
        return replace(reading, why="another runbook fits as well", objection="ambiguous")
    # A form says what is wanted, so what else its comments say is more for a technician to read, unless it is a no.
    if unclear := next((each for each in against if each.is_a_stop or not (is_form or each.is_more_work)), None):
        doubt: Reason = "withdrawn" if unclear.role is Role.HOLD else "ambiguous"
        return replace(reading, why=f'"{unclear.words}" is unexplained', doubt=doubt, unexplained=unclear.words)
    why = "; ".join((f'"{asked}" asks for it', *(f"{each} is missing" for each in reading.missing)))
    if not against:
        return replace(reading, why=why)
    more = max(against, key=lambda each: each.is_plain)
    # An approver reads the whole case before the runbook's part is done. With none, a technician has to.
    is_apart = more.is_plain and not reading.missing and not (more.words == asked and _has_several_people(reading))
    if reading.runbook.approval is not None and (is_form or is_apart):
        return replace(reading, why=why, asks_more=more.words)
    return replace(reading, why=f'"{more.words}" may want other work', doubt="asks_more", unexplained=more.words)


def _has_several_people(reading: Reading) -> bool:
    """Then one may belong to the other work, as in "sacar a Ana Soto y poner en su lugar a Leo Paz"."""
    name = Slots(reading.runbook).params.get(Slot.PERSON, "")
    people = reading.params.get(name, "")
    return not isinstance(people, str) and len(people) > 1


def _counts_in_a_comment(doubt: Doubt) -> bool:
    """Asking after a request that waits, or answering the fleet in a few words, must not undo its approval."""
    return doubt.role is Role.HOLD or (doubt.is_plain and doubt.role not in (Role.QUESTION, Role.SHUT_OUT))


def _words_of_the_end(message: ReadMessage, slots: Slots, best: Choice) -> str:
    """Where the case gives an end that the runbook cannot keep, for the technician who must."""
    fields = (f"{label}: {value}" for label, value in message.fields if slots.slot_for(label) is Slot.END)
    clauses = (each.clause.text for each in message.intents if each.clause.has(Tag.UNTIL, Tag.TEMPORARY, Tag.LASTING))
    return shorten(next(chain(fields, clauses), best.intent.clause.text), LONGEST_EXCERPT)


def _names_only_access(message: ReadMessage, asking: Sequence[Intent], details: Details, change: Change) -> bool:
    """As "Permisos" and "liberar acceso" do, which may be about anything. "Necesito acceso" is worth a question."""
    if not change.is_of_a_group or details.groups or message.is_form:
        return False
    names_a_kind = any(each.clause.has(*MEMBERSHIPS) for each in message.intents)
    return not names_a_kind and not any(each.clause.has(Tag.WANT) for each in asking)


def _is_plain_answer(comment: ReadMessage) -> bool:
    clauses = [each.clause for each in comment.intents]
    return len(clauses) == 1 and not clauses[0].is_question and not clauses[0].has(Tag.CHAT, Tag.NOT)
