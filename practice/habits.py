"""Every reading that the desk's guide leaves open, as a switch. The defaults are the kindest reading."""

from dataclasses import dataclass
from typing import Any, Literal

SCOPES = frozenset(
    {
        "cases:read",
        "cases:claim",
        "comments:write",
        "solutions:write",
        "status:write",
        "cases:escalate",
        "attachments:read",
    }
)


@dataclass(slots=True)
class Habits:
    """Any of these may be changed while the desk runs."""

    shape: Literal["english", "spanish", "odd"] = "english"

    # The credential
    token: str = "kma_practice_not-a-secret"
    scopes: frozenset[str] = SCOPES
    high_risk_mode: Literal["deny", "approval", "allow"] = "deny"
    enabled: bool = True
    missing_states: tuple[str, ...] = ()
    """Names, such as "En espera"."""

    # The rate limit
    per_minute: int = 6000
    real_per_minute: int | None = None
    """The limit enforced, when it is not the one advertised."""
    window: Literal["sliding", "fixed"] = "sliding"
    retry_after: Literal["seconds", "date", "absent"] = "seconds"

    # Leases
    max_lease_minutes: int = 30
    refuses_long_lease: bool = False
    minute_seconds: float = 60
    """How long a minute of a lease really lasts."""
    claim_leaves_waiting: bool = False
    expiry_keeps_assignee: bool = False
    expiry_reopens: bool = False
    release_keeps_assignee: bool = False
    release_undoes_state: bool = False

    # Versions
    own_writes_count: bool = True
    """Notes, diagnoses and solutions raise the version. A claim or a change of state always does."""
    heartbeats_count: bool = False
    replies_count: bool = True
    versions_in_answers: bool = True

    # What reads show
    lists_resolved_as_pending: bool = False
    comments_in_detail: int | None = 50
    """How many of the newest comments the detail shows. With None it has no such key."""
    records_as_comments: bool = False
    """A diagnosis or a solution also appears as an internal comment."""
    shows_authors_role: bool = True
    shows_totals: bool = True
    shows_groups: bool = True
    shows_sla: bool = True
    downloads: Literal["file", "base64"] = "file"
    """Whether `attachmentDownload` answers with the file itself, or with an envelope that holds it."""
    utc_offset_hours: int = -5
    latency_seconds: float = 0

    # What writes accept
    field_limit: int = 20_000
    approvable: frozenset[str] | None = None
    """The operation names that `requestApproval` knows. With None it takes any."""
    replays_errors: bool = False
    refuses_changed_replay: bool = False
    refuses_emoji: bool = False


# The unkind reading of each point that a fleet can work with and needs no setting for.
AWKWARD: dict[str, Any] = {
    "shape": "spanish",
    "window": "fixed",
    "retry_after": "date",
    "refuses_long_lease": True,
    "max_lease_minutes": 10,
    "claim_leaves_waiting": True,
    "expiry_keeps_assignee": True,
    "heartbeats_count": True,
    "versions_in_answers": False,
    "lists_resolved_as_pending": True,
    "comments_in_detail": None,
    "shows_sla": False,
    "downloads": "base64",
    "field_limit": 2000,
    "approvable": frozenset({"close", "public_comment", "attachment_download"}),
    "replays_errors": True,
    "refuses_changed_replay": True,
    "refuses_emoji": True,
}
