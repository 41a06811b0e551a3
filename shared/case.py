"""A case in the fleet's own words, whatever keys the desk used. Its text is plain, bounded and free of secrets."""

from typing import Literal, NamedTuple

from shared.frozen_model import FrozenModel

State = Literal["new", "open", "working", "waiting", "resolved", "closed"]
Ending = Literal["resolved", "waiting", "escalated", "approval", "scheduled", "unclear", "released", "retry"]
"""`released` leaves the case to a person who stepped in; `retry` gives it back to be tried again."""
PARKED: tuple[Ending, ...] = ("waiting", "scheduled", "unclear")
"""The endings that leave a case waiting on the desk: for an answer, for its day, or for a technician to pick a name."""
WAITS: tuple[Ending, ...] = (*PARKED, "approval")
"""The endings after which the fleet goes on watching the case."""
LogAction = Literal["claim", "release", "lapse", "escalation", "approval", "solution"]
Unread = Literal["too_large", "too_many", "not_text", "picture", "refused", "not_the_file", "unreadable"]
"""Why an attachment was not read. Each is the key of a phrase under `attachment.unread` in the locale files."""
URGENT = 4


class Row(FrozenModel):
    """What a listing says of a case."""

    id: int
    number: str
    state: State | None = None
    """None for a state of this desk's own, which the fleet never works."""
    priority: int = 2
    """From 1 (Baja) to 4 (Urgente)."""
    group: int | None = None
    category: int | None = None
    type: str | None = None
    assignee: str | None = None
    assignee_is_agent: bool | None = None
    requester: str = ""
    subject: str = ""
    version: int | None = None
    created: float | None = None
    """Dates are the desk's, perhaps in an unknown zone: they order cases, and never time anything."""
    updated: float | None = None
    sla_due: float | None = None


class Comment(FrozenModel):
    by: Literal["requester", "technician", "fleet", "other"]
    """`other` wrote in public, and the desk does not show them to be the requester or staff."""
    text: str
    internal: bool = False
    may_be_requester: bool = False
    """Of an `other`: the desk does not show them to be somebody else either."""
    written_at: float | None = None
    """By the desk's clock. "Tomorrow" in a comment is counted from this."""
    may_be_monitor: bool = False
    """Of a `fleet`: only its role says so, and the desk gives that role to any program, such as a monitor."""
    is_surely_staff: bool = False
    """Of a `technician`: the desk says so or calls the comment internal, and they are not the case's requester."""


class Mark(NamedTuple):
    """A tag that the fleet leaves on the desk to say how one of its runs ended."""

    ending: Ending
    at: float
    """By the fleet's clock. It orders marks, since the order of the desk's log is not promised."""

    def __str__(self) -> str:
        return f"[kleefleet:{self.ending}:{int(self.at * 1000):x}]"


class LogEntry(FrozenModel):
    """One entry of a case's `agent_history`, reduced to what the fleet needs. None of the desk's text is kept."""

    actions: tuple[LogAction, ...] = ()
    """Every action that the entry's name speaks of: `claim_expired` is both a claim and a lapse."""
    names_fleet: bool = False
    """It shows the agent Id of one of the fleet's workers."""
    marks: tuple[Mark, ...] = ()


class File(FrozenModel):
    """An attachment, as the desk lists it."""

    id: str
    name: str
    size: int | None = None


class FileText(FrozenModel):
    """What the fleet made of an attachment. Its text is as untrusted as the case's, and as free of secrets."""

    file: File
    text: str = ""
    errors: tuple[str, ...] = ()
    """Its last few lines that speak of an error."""
    unread: Unread | None = None


class Case(Row):
    """Everything in `subject`, `description`, `other_text`, `logs`, `comments` and `attachments` is untrusted."""

    description: str = ""
    """What the requester wrote. Where the desk has no key for it, all of `user_content` but subject and comments."""
    other_text: str = ""
    """The rest of `user_content`, such as a form's fields. It can object to a repair, and never ask for one."""
    logs: str = ""
    """Lines that programs wrote, from its attachments. Only screens and models read them."""
    assignee_aliases: tuple[str, ...] = ()
    """Every way in which the detail names the assignee, since a row may use another."""
    comments: tuple[Comment, ...] = ()
    """Oldest first."""
    attachments: tuple[str, ...] = ()
    """File names."""
    files: tuple[File, ...] = ()
    """The attachments, if the desk's policy and the fleet's setting both allow downloading them."""
    abridged: bool = False
    """Text was left out to hold the size limits, so nobody can say that the case asks for nothing more."""
    public_allowed: bool = False
    """The desk's policy and the fleet's setting both allow writing to the requester."""
    public_needs_approval: bool = False
    """The fleet's setting allows that, and the desk's policy wants a person to approve each message."""
    waits_until: float | None = None
    """By the fleet's clock, the latest that it may stay parked and still leave a person time within its SLA."""
    may_resolve: bool = True
    """The case's `policy` zone and the credential's scopes let the fleet resolve it."""
    may_wait: bool = True
    """They let the fleet leave it waiting."""
    log: tuple[LogEntry, ...] = ()
    """The entries of `agent_history`, oldest first."""

    def sla_allows_wait(self, until: float) -> bool:
        return self.waits_until is None or until < self.waits_until
