"""Reading a whole case as a request: its subject and description, then each later comment, then what was set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from judgement.mail.messages import Aside, Sorted, sort
from judgement.parameters import question
from judgement.requests import extras
from judgement.requests.changes import Change
from judgement.requests.choice import Choice, Profile, choose
from judgement.requests.details import Days, Details, details_of
from judgement.requests.follow_up import FollowUp
from judgement.requests.intents import Intent, Mood
from judgement.requests.message import MessageReader, ReadMessage
from judgement.requests.own_words import Utterance, opening, remarks
from judgement.requests.params import Facts, Filled, Value, fill
from judgement.requests.slots import Slots
from judgement.requests.text.vocabulary import Slot, Tag
from judgement.screens.behalf import about, is_signed_by_another
from shared.case import Case
from shared.project.runbook import Runbook
from shared.verdict import Question, Reason, Referral, Repair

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

    @property
    def verdict(self) -> Repair | Question | Referral:
        if self.objection:
            return Referral(reason=self.objection)
        if self.missing:
            return question(self.runbook, self.missing)
        return Repair(runbook=self.runbook.name, params=self.params, confidence=self.score, asks_more=self.asks_more)


class _StoppedError(Exception):
    def __init__(self, reason: Reason, why: str) -> None:
        super().__init__(why)
        self.reason, self.why = reason, why


class RequestReader:
    """Chooses among request runbooks and fills their parameters. It is called from many threads."""

    def __init__(self, runbooks: Mapping[str, Runbook]) -> None:
        self._profiles = [Profile(each) for each in runbooks.values() if each.kind == "request"]
        self._slots = {each.runbook.name: Slots(each.runbook) for each in self._profiles}
        self._messages = MessageReader(label for each in self._slots.values() for label in each.labels)

    def read(self, case: Case) -> Reading | None:
        """None if the requester's own words ask for no request runbook."""
        if not self._profiles:
            return None
        parts = sort(case)
        subject, body = opening(case, parts, self._messages.forms)
        text = f"{subject}\n{body}"
        if len(text) > MOST_CHARACTERS:
            return None
        message = self._messages.read_with_subject(subject, body)
        choices = [choice for intent in message.intents if (choice := choose(intent, self._profiles))]
        if not choices:
            return None
        best = min(choices, key=_precedence)
        runbook, change, score = best.profile.runbook, best.profile.change, round(best.score, 2)
        try:
            filled, more = self._request(case, parts, text, message, best)
        except _StoppedError as stopped:
            return Reading(runbook, change, score, stopped.why, objection=stopped.reason)
        why = "; ".join(
            (f'"{best.intent.clause.text}" asks for it', *(f"{each} is missing" for each in filled.missing))
        )
        return Reading(runbook, change, score, why, filled.params, filled.missing, more)

    def _request(self, case: Case, parts: Sorted, text: str, message: ReadMessage, best: Choice) -> tuple[Filled, str]:
        profile = best.profile
        runbook, change, slots = profile.runbook, profile.change, self._slots[profile.runbook.name]
        filed = day_of(case.created)
        asking = self._asking(message, profile)
        _check_opening(case, message, asking, best)
        details = details_of(message, asking, change, slots, Days(filed, filed))
        if details.people.foreign and profile.is_general:
            raise _StoppedError("no_runbook", "it may be about another system's account")
        # With no approver to look at the plan, whose account it is must be as plain as for a repair.
        is_doubtful = runbook.approval is None and _may_be_anothers(text, case, parts)
        _doubt_the_writer(details, case, parts, is_doubtful=is_doubtful)
        if _names_only_access(message, asking, details, change):
            raise _StoppedError("no_runbook", "it speaks of access, but of nothing that a group gives")
        more = extras.beyond(message, asking, change)
        facts = Facts(case.requester, filed, "\n".join((text, *(each.text for each in parts.messages[2:]))))
        if more and not message.is_form and fill(runbook, slots, change, details, facts).missing:
            raise _StoppedError("asks_more", "it wants other work, and leaves open what this runbook needs")
        for remark in remarks(case):
            comment = self._messages.read(remark.text[:MOST_CHARACTERS], message.language)
            again = self._asking(comment, profile)
            _check_not_withdrawn(comment, again, change)
            details = self._followed(details, comment, again, remark, profile, facts)
            more = more or extras.beyond(comment, again, change)
        self._check_asides(parts.asides, message)
        filled = fill(runbook, slots, change, details, facts)
        if filled.doubt:
            raise _StoppedError("ambiguous", filled.doubt)
        if details.end.is_stated and Slot.END not in slots.params:
            more = more or "it has an end date"
        if is_doubtful and not filled.missing and not details.people.named:
            raise _StoppedError("ambiguous", "it may be somebody else's account, and nobody would be asked")
        return filled, more

    def _asking(self, message: ReadMessage, profile: Profile) -> list[Intent]:
        choices = (choose(intent, self._profiles) for intent in message.intents)
        return [each.intent for each in choices if each and each.profile is profile]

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
                clause = intent.clause
                is_a_no = intent.mood is Mood.WITHDRAWS and not clause.has(Tag.IF, Tag.NOTICE)
                is_by_a_person = aside.kind in ("other", "staff", "faint")
                if is_a_no and (is_by_a_person or clause.has(Tag.WITHDRAWN, Tag.NEEDLESS)):
                    raise _StoppedError("ambiguous", f'"{clause.text}" speaks against it')


def day_of(moment: float | None) -> date | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).date()


def _precedence(choice: Choice) -> tuple[bool, int, float]:
    """What is asked outright comes first, then the change that includes the others, then the closest wording."""
    is_a_side_note = choice.intent.mood is not Mood.ASKS and choice.profile.change in (Change.GRANT, Change.UNLOCK)
    is_a_side_note = is_a_side_note or (choice.intent.in_subject and choice.profile.change is not Change.CREATE)
    return is_a_side_note, choice.profile.change.value, -choice.score


def _check_opening(case: Case, message: ReadMessage, asking: Sequence[Intent], best: Choice) -> None:
    change = best.profile.change
    _check_not_withdrawn(message, asking, change)
    if why := extras.objection(message, asking, change):
        raise _StoppedError("no_runbook", why)
    if best.is_tied:
        raise _StoppedError("ambiguous", "another runbook fits as well")
    if case.abridged:
        raise _StoppedError("unreadable", "part of the case was left out for its size")


def _names_only_access(message: ReadMessage, asking: Sequence[Intent], details: Details, change: Change) -> bool:
    """As "Permisos" and "liberar acceso" do, which may be about anything. "Necesito acceso" is worth a question."""
    if change not in (Change.GRANT, Change.REMOVE) or details.groups or message.is_form:
        return False
    return not any(each.clause.has(Tag.RESOURCE, Tag.LICENCE, Tag.SERVICE, Tag.WANT) for each in asking)


def _check_not_withdrawn(message: ReadMessage, asking: Sequence[Intent], change: Change) -> None:
    for intent in message.intents:
        if extras.withdraws(intent, change, beside_request=bool(asking)):
            raise _StoppedError("withdrawn", f'"{intent.clause.text}" takes it back')


def _doubt_the_writer(details: Details, case: Case, parts: Sorted, *, is_doubtful: bool) -> None:
    """A quoted mail, or a field of the desk's that shows an account, may say who is really meant."""
    people = details.people
    if people.named or people.writer:
        return
    fields = [each.text for each in parts.asides if each.kind == "field"]
    names_another = any(" " not in each and "." in each and each not in case.requester for each in fields)
    people.unnamed = people.unnamed or is_doubtful or bool(parts.messages[1].quoted) or names_another


def _is_plain_answer(comment: ReadMessage) -> bool:
    clauses = [each.clause for each in comment.intents]
    return len(clauses) == 1 and not clauses[0].is_question and not clauses[0].has(Tag.CHAT, Tag.NOT)


def _may_be_anothers(text: str, case: Case, parts: Sorted) -> bool:
    whose = about(text, case.requester)
    signature = "\n".join(each.text for each in parts.asides if each.kind == "signature")
    is_passed_on = whose == "nobody named" and bool(parts.messages[1].quoted)
    return whose == "somebody else" or is_passed_on or is_signed_by_another(signature, case.requester)
