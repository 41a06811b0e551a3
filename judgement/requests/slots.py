"""What each parameter of a runbook holds, going by its type, its name and its labels."""

from judgement.requests.text.tokens import tokenize
from judgement.requests.text.vocabulary import LABELS, Slot, Tag
from shared.project.runbook import LEVEL, Runbook
from shared.text.normalize import fold

_TEXTS = (Slot.GIVEN_NAME, Slot.SURNAME, Slot.DEPARTMENT, Slot.JOB)


class Slots:
    def __init__(self, runbook: Runbook) -> None:
        self.params: dict[Slot, str] = {}
        """The parameters that prose can fill. Any other is filled by its labels, or by its pattern."""
        self.labels = {
            fold(label): name
            for name, param in runbook.params.items()
            for label in (name.replace("_", " "), *param.labels)
            if fold(label) not in ("on", "until")
        }
        for name in runbook.params:
            if slot := self._slot_of(name, runbook):
                self.params.setdefault(slot, name)

    def slot_for(self, label: str) -> Slot | None:
        """What a form's field holds, or None if it is for a parameter of the operator's own kind."""
        listed = LABELS.get(label)
        if label not in self.labels:
            return listed
        slot = next((slot for slot, name in self.params.items() if name == self.labels[label]), None)
        if slot is Slot.START and any(each.tags >= {Tag.LEAVER, Tag.AFTER} for each in tokenize(label)[0]):
            return Slot.LAST_DAY
        is_finer = (slot, listed) in ((Slot.START, Slot.LAST_DAY), (Slot.PERSON, Slot.GIVEN_NAME))
        return listed if is_finer else slot

    def _slot_of(self, name: str, runbook: Runbook) -> Slot | None:
        listed = [LABELS.get(label) for label, param in self.labels.items() if param == name]
        match runbook.params[name].type:
            case "person":
                return Slot.MANAGER if listed[0] is Slot.MANAGER or listed[1:2] == [Slot.MANAGER] else Slot.PERSON
            case "group":
                return Slot.GROUP
            case "date":
                return Slot.END if name == runbook.until else Slot.START
            case "text":
                return next((each for each in listed if each in _TEXTS), None)
        return Slot.LEVEL if name == LEVEL else None
