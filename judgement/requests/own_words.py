"""The requester's own words: those that open the case, and each later comment with the moment it was written."""

from typing import NamedTuple

from judgement.mail.messages import Sorted, sort
from judgement.requests.text.forms import FormReader
from judgement.requests.text.tokens import tokenize
from judgement.requests.text.vocabulary import Tag
from shared.case import Case


class Utterance(NamedTuple):
    text: str
    written_at: float | None
    answers_fleet: bool
    """The fleet had written before it."""


def opening(case: Case, parts: Sorted, forms: FormReader) -> tuple[str, str]:
    """The subject, and the description with the labelled fields of the desk's own form."""
    subject, description, *_ = parts.messages
    body = "\n".join((description.text, *_taken_for_a_signature(case, parts, forms)))
    # Some desks make the subject from the first characters of the text, which may cut a name in two.
    is_repeated = " ".join(case.description.split()).startswith(" ".join(subject.text.split()).rstrip(".… "))
    fields = [line for line in case.other_text.splitlines() if forms.is_field(line)]
    return "" if is_repeated else subject.text, "\n".join((body, *fields)).strip()


def _taken_for_a_signature(case: Case, parts: Sorted, forms: FormReader) -> list[str]:
    """A list of names, or a form's rows, looks like a signature. It is none if no farewell stands above it."""
    own = parts.messages[1].text
    signed = {each.text for each in parts.asides if each.kind == "signature"}
    lines = [line.strip() for line in case.description.splitlines() if line.strip()]
    last = own.rpartition("\n")[2]
    if not signed or last not in lines or not (last.endswith(":") or forms.is_field(last)):
        return []
    below = lines[lines.index(last) + 1 :]
    end = next((at for at, line in enumerate(below) if line not in signed or _is_a_farewell(line)), len(below))
    return below[:end]


def _is_a_farewell(line: str) -> bool:
    return any(each.has(Tag.CHAT) for each in tokenize(line)[0][:1])


def remarks(case: Case) -> list[Utterance]:
    """Oldest first. One that only repeats an earlier one is left out."""
    if not case.comments:
        return []
    said = sort(case).messages[2:]
    found: dict[str, Utterance] = {}
    at, answers_fleet = 0, False
    for message in (each for each in said if each.text):
        first_words = message.text.split()[:3]
        while at < len(case.comments) - 1:
            comment = case.comments[at]
            if comment.by in ("requester", "other") and all(word in comment.text for word in first_words):
                break
            at, answers_fleet = at + 1, answers_fleet or comment.by == "fleet"
        found.pop(message.text, None)
        found[message.text] = Utterance(message.text, case.comments[at].written_at, answers_fleet)
        at = min(at + 1, len(case.comments) - 1)
    return list(found.values())
