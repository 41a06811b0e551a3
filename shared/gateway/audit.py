"""What the audit log holds, and how it is searched."""

from typing import Literal

from pydantic import Field

from shared.frozen_model import FrozenModel

MOST_RECORDS = 1000

Via = Literal[
    "operator_token", "token", "sign_on", "link", "fleet", "caller", "gateway", "desk", "desk_note", "unchecked"
]
"""How the gateway knows the person. It checked neither `desk`, `desk_note` nor `unchecked`: others told it those."""


class AuditEntry(FrozenModel):
    """Something that was asked, decided or run."""

    action: str
    """An operator's act, or `ask`, `run`, `outcome` and the like."""
    person: str = ""
    via: Via = "gateway"
    role: str = ""
    case: str | None = None
    runbook: str = ""
    accounts: tuple[str, ...] = ()
    """The accounts and other targets that it is about."""
    detail: str = ""
    journal: str = ""
    """The name of the run's journal, which has the rest."""


class AuditRecord(AuditEntry):
    number: int
    at: str
    """RFC 3339, by the gateway's clock."""


class AuditQuery(FrozenModel):
    """Each condition that is set must hold."""

    case: str = Field("", max_length=100)
    person: str = Field("", max_length=300)
    account: str = Field("", max_length=300)
    since: float | None = Field(None, allow_inf_nan=False)
    until: float | None = Field(None, allow_inf_nan=False)
    before: int | None = Field(None, ge=1, le=2**62)
    """Only records with a lower number: the next page."""
    limit: int = Field(100, ge=1, le=MOST_RECORDS)
