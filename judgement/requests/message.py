"""One message of the requester's, as a form's fields and the intents of its prose."""

from collections.abc import Iterable
from typing import NamedTuple

from judgement.requests.intents import Intent, intents_of
from judgement.requests.text.clauses import clauses_of
from judgement.requests.text.forms import Field, FormReader
from judgement.requests.text.vocabulary import LABELS, Language, Slot

_LONGEST_VALUE = 5
"""In words. A longer value of a folder's field may be a sentence, such as "please create the folder"."""


class ReadMessage(NamedTuple):
    intents: list[Intent]
    fields: list[Field]
    language: Language | None

    @property
    def is_form(self) -> bool:
        return len(self.fields) > 1

    def headed_by_its_labels(self) -> "ReadMessage":
        """Where no sentence says what a form is for, labels such as "Fecha de baja" do."""
        labels = " ".join(each.label for each in self.fields if LABELS.get(each.label) not in (Slot.OTHER, Slot.REMARK))
        heading = [each._replace(in_subject=True) for each in intents_of(clauses_of(labels, self.language))]
        return self._replace(intents=[*heading, *self.intents])


class MessageReader:
    def __init__(self, labels: Iterable[str]) -> None:
        self._own_labels = set(labels)
        self.forms = FormReader(self._own_labels)

    def read_with_subject(self, subject: str, text: str) -> ReadMessage:
        body = self.read(text)
        heading = self.read(subject, body.language)
        intents = [each._replace(in_subject=True) for each in heading.intents]
        return ReadMessage(
            [*intents, *body.intents], [*heading.fields, *body.fields], body.language or heading.language
        )

    def read(self, text: str, usual: Language | None = None) -> ReadMessage:
        fields, prose = self.forms.read(text)
        clauses = clauses_of("\n".join((prose, *(each.value for each in fields if self._is_prose(each)))), usual)
        return ReadMessage(intents_of(clauses), fields, clauses[0].language if clauses else usual)

    def _is_prose(self, field: Field) -> bool:
        slot = LABELS.get(field.label)
        if slot is Slot.GROUP:
            return len(field.value.split()) > _LONGEST_VALUE
        return slot in (Slot.TITLE, Slot.REMARK) and field.label not in self._own_labels
