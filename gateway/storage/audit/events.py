"""Which events of a run's journal belong in the audit log, and how each reads there. No storage in here.

Every request, tool call and mailed decision passes through a journal, so none can run and miss the log.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gateway.canonical import digest
from shared.gateway.audit import AuditEntry
from shared.gateway.schemas import call_text

Facts = Mapping[str, Any]
MOST_ACCOUNTS, LONGEST_ACCOUNT = 100, 300
QUIET_OUTCOMES = ("paused", "unclear")


class Finding(NamedTuple):
    entry: AuditEntry
    once: str
    """A case is asked about again each time that it is woken, and its story must not repeat."""


class JournalReader:
    """Follows one journal, event by event."""

    def __init__(self, journal: str) -> None:
        self._journal = journal
        self._case: str | None = None
        self._filed: float | None = None
        self._runbook = self._caller = ""
        self._probe_only = False
        self._granted: dict[str, Facts] = {}
        self._changes: set[str] = set()

    def read(self, event: str, facts: Facts) -> Iterator[Finding]:
        match event:
            case "Started":
                context = facts.get("execution_context", {})
                self._case, self._runbook = facts.get("case"), context.get("name", "")
            case "RequestAdmitted":
                self._caller = facts["caller"]
            case "RepairRequested":
                yield from self._requested(facts)
            case "PolicyEvaluated":
                self._granted |= {call["call_id"]: call for call in facts["approved_calls"]}
            case "ToolDispatchStarted" if facts["changes"]:
                yield self._run(facts)
            case "ToolDispatchFinished" if facts["dispatch_id"] in self._changes and facts["is_error"]:
                detail = f"{facts['tool_name']}: {facts['output_preview']}"
                yield self._found("run_failed", [self._journal, facts["dispatch_id"]], detail=detail)
            case "RepairConcluded" if not self._probe_only and facts["outcome"] not in QUIET_OUTCOMES:
                yield self._outcome(facts)
            case "ApprovalDecided" if facts["by"]:  # An operator's is signed by the route that knows who they are.
                yield self._mailed_decision(facts)
            case "PasswordShown":
                who = {"person": facts["to"]["account"], "via": "link", "accounts": (facts["account"],)}
                yield self._found("see_password", [self._journal], **who)
            case "AccessEndReached":
                what = {"detail": facts["what"], "accounts": (facts["account"],)}
                yield self._found("access_end", [facts["subject"], facts["last_day"]], **what)

    def _requested(self, facts: Facts) -> Iterator[Finding]:
        self._case, self._filed, self._runbook = facts["case"], facts.get("filed"), facts["runbook"]
        self._probe_only = facts["probe_only"]
        if self._probe_only:
            return
        params = {name: value if isinstance(value, list) else [value] for name, value in facts["params"].items()}
        requester = (facts.get("context") or {}).get("requester") or facts.get("requester") or ""
        yield self._found(
            "ask",
            [params, requester],
            person=requester,
            via="desk" if requester else "gateway",
            accounts=accounts_among(each for values in params.values() for each in values),
            detail="; ".join(f"{name}: {', '.join(values)}" for name, values in params.items()),
        )

    def _run(self, facts: Facts) -> Finding:
        call = self._granted.get(facts["call_id"], {})
        arguments = {name: str(value) for name, value in call.get("arguments", {}).items()}
        approval = f", on approval {call['approval']}" if call.get("approval") else ""
        self._changes.add(facts["dispatch_id"])
        return self._found(
            "run",
            [self._journal, facts["dispatch_id"]],
            person=self._caller,
            via="caller" if self._caller else "gateway",
            accounts=accounts_among(arguments.values()),
            detail=call_text(facts["tool_name"], arguments) + approval,
        )

    def _outcome(self, facts: Facts) -> Finding:
        parts = facts.get("parts", ())
        said = [facts["outcome"], facts["detail"], *(f"{part['what']}: {part['state']}" for part in parts)]
        if facts["shared_with"]:
            said.append(f"on the fix of case {facts['shared_with']}")
        entries = [part[kind] for part in parts for kind in ("person", "group") if part[kind]]
        states = [part["state"] for part in parts]
        return self._found(
            "outcome",
            [facts["outcome"], facts.get("approval"), facts.get("fixed_in"), states, sorted(self._changes)],
            accounts=accounts_among(entry[name] for entry in entries for name in ("account", "mail", "name")),
            detail="; ".join(filter(None, said)),
        )

    def _mailed_decision(self, facts: Facts) -> Finding:
        by = facts["by"]
        changes = (
            " ".join(filter(None, (each["action"], each["person"], each["target"]))) for each in facts["changes"]
        )
        said = [f"{by['name']} <{by['address']}>", *changes, facts["reason"], f"approval {facts['id']}"]
        action = "approve" if facts["approved"] else "deny"
        return self._found(
            action, [self._journal], person=by["account"], via="link", detail="; ".join(filter(None, said))
        )

    def _found(self, action: str, key: list[Any], **fields: Any) -> Finding:
        entry = AuditEntry(action=action, case=self._case, runbook=self._runbook, journal=self._journal, **fields)
        return Finding(entry, digest([action, self._case, self._filed, self._runbook, *key]))


def accounts_among(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if 0 < len(name) <= LONGEST_ACCOUNT))[:MOST_ACCOUNTS]
