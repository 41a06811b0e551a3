"""What the credential's scopes, the desk's transitions and a case's `policy` zone let the fleet do."""

from typing import NamedTuple

from shared.case import State
from shared.desk.capabilities import Capabilities, states_in
from shared.desk.parsing.field_map import MappedObject

SCOPE_OF = {
    "claim": "cases:claim",
    "comment": "comments:write",
    "diagnosis": "solutions:write",
    "solution": "solutions:write",
    "changeStatus": "status:write",
    "escalate": "cases:escalate",
}
# Without comments:write internal notes cannot be read either, and one may say "do not restart it".
TO_RESOLVE = frozenset({"comments:write", "solutions:write", "status:write"})
TO_WAIT = frozenset({"comments:write", "status:write"})
WITHOUT = {
    "comments:write": "sees no internal note, so it repairs nothing, asks nothing and hands every case over",
    "solutions:write": "records no diagnosis, and hands over what it would repair",
    "status:write": "hands over what it would repair or ask about",
    "cases:escalate": "hands a case over by releasing it in its present group",
}


class Endings(NamedTuple):
    resolve: bool
    wait: bool


def has_scope(capabilities: Capabilities, operation: str) -> bool:
    return operation not in SCOPE_OF or SCOPE_OF[operation] in capabilities.scopes


def shortfalls(capabilities: Capabilities) -> list[str]:
    """What a live fleet cannot do here, though it runs."""
    found = [
        f"The credential lacks the scope {scope}: the fleet {effect}."
        for scope, effect in WITHOUT.items()
        if scope not in capabilities.scopes
    ]
    if capabilities.next_states is not None:
        barred = (state for state in ("resolved", "waiting") if state not in capabilities.next_states)
        found += [f"The desk's transitions do not lead to {state}: such cases are handed over." for state in barred]
    return found


def allowed_endings(policy: MappedObject, state: State | None, capabilities: Capabilities, *, shadow: bool) -> Endings:
    """Whether the fleet may resolve this case, and whether it may leave it waiting.

    What the desk leaves unsaid is allowed. Shadow mode writes nothing, so scopes do not narrow it.
    """
    reachable: set[State] = {"resolved", "waiting"}
    for listed in (capabilities.next_states, _next_states(policy, state, capabilities)):
        if listed is not None:
            reachable &= listed
    if policy.flag("may_change_state") is False:
        reachable.clear()
    # A "no" that comes with what is still to be recorded means "not yet".
    if policy.flag("may_resolve") is False and not policy.items("missing_to_resolve"):
        reachable.discard("resolved")
    return Endings(
        resolve="resolved" in reachable and (shadow or TO_RESOLVE.issubset(capabilities.scopes)),
        wait="waiting" in reachable and (shadow or TO_WAIT.issubset(capabilities.scopes)),
    )


def _next_states(policy: MappedObject, state: State | None, capabilities: Capabilities) -> frozenset[State] | None:
    """Where the policy lets the case go once it is in progress, if it says."""
    if (table := capabilities.transitions_from_working(policy)) is not None:
        return table
    listed = policy.items("next_states")
    found = None if listed is None else states_in(listed, capabilities, policy.fields)
    # From another state, a way into progress says nothing of what follows it.
    return None if found and state != "working" and "working" in found else found
