"""Fitting a write to what this desk accepts, and choosing what to change after a refusal. No effects here."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from shared.case import State
from shared.desk.capabilities import Capabilities, spelling
from shared.desk.errors import PayloadTooLargeError, RefusedError, TransitionNotAllowedError
from shared.desk.parsing.field_map import FieldMap, whole_number
from shared.markers import TAG
from shared.run.writes import WireWrite, Write
from shared.text.normalize import fold_name
from shared.traits import Correction, Remedy

SHORTEST, LONGEST = 100, 60_000
VARCHAR = 255
DISPENSABLE = ("confidence", "from_status", "lease_minutes", "payload")
# A technician reads these, and a desk that refuses one may object only to what this case put in it.
CONTENT = ("actions_performed", "evidence", "root_cause")
TOO_LONG = re.compile(r"\b(larg[oa]|longitud|long|length|exced|exceed|caracteres|characters|bytes|max|m[aá]xim)", re.I)
# MySQL's `utf8` cuts a text at its first four-byte character, and control characters upset some PHP filters.
UNSTORABLE = re.compile("[\U00010000-\U0010ffff\ud800-\udfff\x00-\x08\x0b-\x1f]")


def size(value: Any) -> int:
    return len(("\n".join(value) if isinstance(value, list) else str(value)).encode())


def shortened(text: str, limit: int) -> str:
    """Notes put what matters first. The mark always stays."""
    if size(text) <= limit:
        return text
    tail = " ".join(["…", *TAG.findall(text)])
    return TAG.sub("", text).strip().encode()[: max(limit - size(tail), 1)].decode(errors="ignore") + tail


def remedies(corrections: Iterable[Correction], remedy: Remedy, operation: str) -> dict[str, int | str]:
    """What each correction of this kind is about, and its value. The later of two wins."""
    return {each.about: each.value for each in corrections if (each.remedy, each.operation) == (remedy, operation)}


def fitted(write: Write | WireWrite, corrections: Sequence[Correction]) -> dict[str, Any]:
    limits, omitted = (remedies(corrections, remedy, write.operation) for remedy in ("shorten", "omit"))
    fields = {}
    for name, value in write.fields.items():
        limit = int(limits.get(name, LONGEST))
        if isinstance(value, str):
            value = shortened(UNSTORABLE.sub("", value), limit)
        elif isinstance(value, list):
            value = [shortened(UNSTORABLE.sub("", each), limit // len(value) - 1) for each in value]
        if value not in ("", [], None) and name not in omitted:
            fields[name] = value
    return fields


def confirmed(write: Write, corrections: Sequence[Correction]) -> list[Correction]:
    """Which of a run's corrections hold for the fleet, now that the desk has accepted `write` with them."""
    latest = {each.topic: each for each in corrections if each.operation == write.operation}
    body = fitted(write, corrections)

    def was_used(correction: Correction) -> bool:
        if correction.remedy == "shorten":
            return correction.about in body and size(write.fields[correction.about]) > int(correction.value)
        return correction.about in (write.fields if correction.remedy == "omit" else write.fields.values())

    return [each for each in latest.values() if each.general and was_used(each)]


class Refused(NamedTuple):
    """A write that the desk refused, as it was sent."""

    operation: str
    body: dict[str, Any]
    error: RefusedError
    fields: FieldMap
    capabilities: Capabilities

    @property
    def stated_field(self) -> str:
        return self.fields.of(self.error.details).text("refused_field")

    @property
    def named(self) -> str:
        """The field that the desk objects to, if it says."""
        # With no key for it, the field's name may stand anywhere in the details, as in {"errors": {"summary": …}}.
        anywhere = (name for name in self.body if f'"{name}"' in json.dumps(self.error.details))
        return self.stated_field or next(anywhere, "")

    @property
    def sizes(self) -> dict[str, int]:
        texts = {name: value for name, value in self.body.items() if isinstance(value, str | list)}
        return {name: size(value) for name, value in texts.items() if name not in ("agent_id", "request_id")}

    @property
    def stated_limit(self) -> int | None:
        return self.fields.of(self.error.details).number("size_limit")

    def remedy(self, remedy: Remedy, about: object, value: int | str = "", *, general: bool = False) -> Correction:
        return Correction(
            remedy=remedy,
            operation=self.operation,
            about=str(about),
            value=value,
            general=general,
            refusal=str(self.error),
        )


def correct(refused: Refused) -> list[Correction]:
    """What to do differently in the next try. Nothing, when the fleet has no more to offer."""
    if isinstance(refused.error, PayloadTooLargeError):
        return _shorter(refused)
    if isinstance(refused.error, TransitionNotAllowedError):
        return _allowed_spelling(refused)
    found = _for_field(refused, refused.named)
    return found if found or refused.stated_field else _guess(refused)


def _shorter(refused: Refused) -> list[Correction]:
    """Each step takes off a third at least, so what the desk accepts in the end is near its limit."""
    sizes, named, stated = refused.sizes, refused.named, refused.stated_limit
    name = named if named in sizes else max(sizes, key=sizes.__getitem__, default="")
    if sizes.get(name, 0) <= SHORTEST:
        return []
    limit = stated if stated and stated < sizes[name] else min(sizes[name] * 2 // 3, 4_000)
    return [refused.remedy("shorten", name, max(limit, SHORTEST), general=name == named)]


def _for_field(refused: Refused, field: str) -> list[Correction]:
    operation, body = refused.operation, refused.body
    if operation == "requestApproval" and field == "operation":
        return [refused.remedy("note_instead", body["operation"], general=True)]
    if "group_id" in body and field in ("group_id", "assignee_id"):
        return [refused.remedy("avoid_group", body["group_id"])]
    if operation == "changeStatus" and field in ("to_status", "status"):
        return _by_name(refused, general=True)
    return _for_content(refused, field)


def _for_content(refused: Refused, field: str) -> list[Correction]:
    length = refused.sizes.get(field, 0)
    if length > SHORTEST and (refused.stated_limit or TOO_LONG.search(refused.error.said)):
        return _shorter(refused)
    if length > VARCHAR:
        return [refused.remedy("shorten", field, VARCHAR)]  # Many validators call an over-long text only invalid.
    if field in refused.body and field in DISPENSABLE + CONTENT:
        return [refused.remedy("omit", field, general=field in DISPENSABLE)]
    return []


def _guess(refused: Refused) -> list[Correction]:
    """The likeliest causes of a 422 that names nothing, each tried once."""
    operation, body = refused.operation, refused.body
    if operation == "requestApproval":
        return [refused.remedy("note_instead", body["operation"])]
    if operation == "changeStatus" and (respelt := _by_name(refused, general=False)):
        return [*respelt, refused.remedy("omit", "from_status")]
    other_group = [refused.remedy("avoid_group", body["group_id"])] if "group_id" in body else []
    if other_group and body["group_id"] not in refused.capabilities.groups:
        return other_group
    if "lease_minutes" in body:
        return [refused.remedy("omit", "lease_minutes")]
    too_long = [name for name, length in refused.sizes.items() if length > VARCHAR]
    return [refused.remedy("shorten", name, VARCHAR) for name in too_long] or other_group


def _target(refused: Refused) -> State | None:
    return refused.capabilities.state_of(str(refused.body.get("to_status", "")))


def _by_name(refused: Refused, *, general: bool) -> list[Correction]:
    sent = refused.body["to_status"]
    name = refused.capabilities.state_names.get(sent)
    return [refused.remedy("spell_state", _target(refused), name, general=general)] if name else []


def _allowed_spelling(refused: Refused) -> list[Correction]:
    """If `destinos_permitidos` holds the very state that was asked for, the desk objects to how it was asked."""
    target = _target(refused)
    listed = refused.fields.of(refused.error.details).items("allowed_states") or []
    spellings = (spelling(each, refused.fields) for each in listed)
    theirs = next((each for each in spellings if target and refused.capabilities.state_of(each) == target), None)
    if theirs is None:
        return []
    if fold_name(theirs) != fold_name(str(refused.body["to_status"])):
        return [refused.remedy("spell_state", target, whole_number(theirs) or theirs, general=True)]
    return [refused.remedy("omit", "from_status")] if "from_status" in refused.body else []
