"""Who must approve a change, as pure functions of what the directory says."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gateway.directory.entries import Person

USUAL_STAGE = {
    "add_member": "owner",
    "remove_member": "owner",
    "create_account": "staff",
    "disable_account": "staff",
    "unlock_account": "manager",
    "reset_password": "manager",
}
OPERATOR = "operator"
"""The stage of a request that names no approver and has no usual one."""


@dataclass(frozen=True)
class Relations:
    """The people around one change."""

    person: Person | None = None
    """Whose access, account or password it is. A joiner has no entry yet."""
    managers: tuple[Person, ...] = ()
    """The person's manager, that manager's own, and so on."""
    members: Mapping[str, Sequence[Person]] = field(default_factory=dict)
    """The people that each other stage stands for, such as `owner` or `group:DN`."""
    makes_an_owner: bool = False
    """The change would let the person approve other people's access."""
    sponsor: Person | None = None
    """Who asked for a joiner's account. They may be the one who ends up holding it."""
    sponsors_managers: tuple[Person, ...] = ()


def stages_for(written: Sequence[str], operation: str | None) -> tuple[str, ...]:
    """The runbook's stages, or else the usual one. There always is one, so no edit lets a change go unapproved."""
    stages = tuple(written) or (USUAL_STAGE.get(operation or "", OPERATOR),)
    if operation == "create_account" and set(stages) <= {"manager", "owner"}:
        return (*stages, "staff")  # A joiner's manager is whoever the case says, which anybody could write.
    return stages


def approvers_of(stage: str, relations: Relations) -> tuple[Person, ...]:
    """The people of whom one must approve at this stage. With none, an operator decides."""
    usual = _usual_approvers(stage, relations)
    others = _able(usual, relations.sponsor)
    if usual and not others:
        return _able(relations.sponsors_managers, relations.sponsor)[:1]
    return others


def _usual_approvers(stage: str, relations: Relations) -> tuple[Person, ...]:
    members = relations.members.get(stage, ())
    if able := _able(members, relations.person):
        return able
    if stage == "owner" and relations.makes_an_owner:
        return ()  # A manager answers for the person's own access, and not for that of everybody they would let in.
    is_their_own = any(_is_them(each, relations.person) for each in members)
    if stage in ("owner", "manager") or is_their_own:
        return _able(relations.managers, relations.person)[:1]
    return ()


def password_recipient(
    relations: Relations, approvers: Iterable[Person], refused_addresses: Collection[str] = ()
) -> Person | None:
    """Who is shown a new password: the nearest manager who can be mailed, or else somebody who approves it."""
    able = _able([*relations.managers, *approvers], relations.person)
    return next((each for each in able if each.mail not in refused_addresses), None)


def _able(people: Iterable[Person], beneficiary: Person | None) -> tuple[Person, ...]:
    return tuple(each for each in people if each.enabled and each.mail and not _is_them(each, beneficiary))


def _is_them(person: Person, beneficiary: Person | None) -> bool:
    """A link goes to a mailbox, so a second account with the beneficiary's address is the beneficiary too."""
    if beneficiary and beneficiary.mail and person.mail and beneficiary.mail.casefold() == person.mail.casefold():
        return True
    return is_same(person, beneficiary)


def is_same(one: Person | None, other: Person | None) -> bool:
    return one is not None and other is not None and one.dn.casefold() == other.dn.casefold()
