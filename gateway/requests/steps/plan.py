"""Step 2 of a request: make the exact calls for each part, refuse what may not be touched, and find its approvers.

Whose account or access changes is read from the arguments of the directory's fix, and never from a parameter's name,
so that an edited runbook cannot ask one person's approver about another's change.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gateway.approvers.lookup import Lookup, entry_of
from gateway.approvers.panels import approver_of
from gateway.approvers.rules import approvers_of, is_same, password_recipient, stages_for
from gateway.canonical import digest
from gateway.directory.entries import Change, Group, Person
from gateway.gate import directory_change
from gateway.invocations.invocation import Invocation
from gateway.repairs.job import RepairJob
from gateway.requests.decisions import waited_for
from gateway.requests.job import SETS_PASSWORD, RequestJob, RequestServices, WantedPart
from gateway.requests.picks import folded
from gateway.requests.steps.resolve import Resolution, Value
from shared.gateway.schemas import RepairRequest
from shared.locales.explanations import Explanation
from shared.project.runbook import NEW_ACCOUNT, REFERENCE, Runbook


def template_values(values: Mapping[str, Value]) -> dict[str, str]:
    """What each placeholder stands for. An entry is its distinguished name."""
    filled = {}
    for name, value in values.items():
        if isinstance(value, str):
            filled[name] = value
            continue
        entry = entry_of(value)
        filled |= {name: entry.dn, f"{name}:name": entry.name}
        filled |= {f"{name}:account": entry.account, f"{name}:mail": entry.mail}
    return filled


@dataclass(frozen=True)
class Planner:
    services: RequestServices
    lookup: Lookup
    runbook: Runbook
    request: RepairRequest
    invocation: Invocation
    resolution: Resolution

    async def subjects(self) -> list[str]:
        return [await self._subject(values) for values in self.resolution.combinations()]

    async def plan(self) -> RequestJob:
        """Call it while the subjects are held, since the plan depends on what was last done to them."""
        found = self.resolution
        stages = stages_for(self.runbook.approval.by if self.runbook.approval else (), self._change)
        planned = [await self._part(values, stages) for values in found.combinations()]
        parts = list({part.key: part for part in planned}.values())
        return RequestJob(
            *(self.services, self.runbook, self.request, self.invocation, parts),
            stages=stages,
            requester=found.requester,
            on=found.on,
            until=found.until,
            is_own_unlock=self._is_own_unlock(parts),
        )

    @property
    def _change(self) -> Change | None:
        return directory_change(self.services.repairs.toolbox.tools[self.runbook.fix[0].tool])

    async def _subject(self, values: Mapping[str, Value]) -> str:
        args = self.runbook.fix[0].filled(template_values(values))
        if self._change is None:
            return digest([self.runbook.fix[0].tool, args])
        if self._change == "create_account":
            return digest(["joiner", folded(_full_name(args))])
        person, group = await self.lookup.person(args.get("person")), await self.lookup.group(args.get("group"))
        return digest([person and person.account.casefold(), group.dn.casefold() if group else self._change])

    async def _part(self, values: Mapping[str, Value], stages: tuple[str, ...]) -> WantedPart:
        subject = await self._subject(values)
        job = await self._job(values, self.request.case)
        issued = self.services.records.issued(subject)
        if issued and issued.reference != self.request.case and waited_for(issued.case, issued.at, job.facts()):
            # Another case had this password made while this one waited, so the probe looks for that one.
            shared = await self._job(values, issued.reference)
            # A joiner with another manager, department or title may be a namesake, who still has no account.
            if self._change != "create_account" or self.services.repairs.ledger.has_run(shared.target):
                job = shared
        args = job.fixes[0].args
        if self._change:
            person, group = await self.lookup.person(args.get("person")), await self.lookup.group(args.get("group"))
        else:
            person = next((each for each in values.values() if isinstance(each, Person)), None)
            group = next((each for each in values.values() if isinstance(each, Group)), None)
        part = WantedPart(job, subject, _what(job, self._change, person, group), self._change, person, group)
        manager = person.manager if person else self._joiners_manager(args)
        part.relations = await self.lookup.relations(stages, person, manager, group)
        if self._change == "create_account" and self.resolution.requester:
            part.relations = await self.lookup.sponsored(part.relations, self.resolution.requester)
        part.panels = tuple(approvers_of(stage, part.relations) for stage in stages)
        if why := await self._why_refused(part):
            part.end("refused", why)
        elif self._change == "add_member" and group and await self.lookup.owns_groups(group):
            part.relations = replace(part.relations, makes_an_owner=True)
            part.panels = tuple(approvers_of(stage, part.relations) for stage in stages)
        return part

    def _joiners_manager(self, args: Mapping[str, str]) -> str | None:
        return args.get("manager") if self._change == "create_account" else None

    async def _job(self, values: Mapping[str, Value], reference: str) -> RepairJob:
        params = template_values(values) | {REFERENCE: reference}
        if self._change == "create_account":
            args = self.runbook.fix[0].filled(params)
            params[NEW_ACCOUNT] = await self.lookup.free_account(args["given_name"], args["surname"], reference)
        return RepairJob(self.services.repairs, self.runbook, self.request, self.invocation, resolved=params)

    async def _why_refused(self, part: WantedPart) -> str | None:
        args = part.job.fixes[0].args if part.change else {}
        language = self.request.language
        if part.person is None and "person" in args:
            return Explanation("no_person", name=args["person"]).text(language)
        if part.group is None and "group" in args:
            return Explanation("no_group", name=args["group"]).text(language)
        for entry in (part.person, part.group):
            if entry and (why := await self.lookup.why_untouchable(entry, part.change, language)):
                return why
        if part.change == "create_account" and (namesake := await self._namesake(_full_name(args), part.account)):
            return Explanation("namesake", account=namesake.account).text(language)
        if part.change in SETS_PASSWORD:
            recipient = password_recipient(part.relations, (each for panel in part.panels for each in panel))
            return self.services.vault.cannot_reach(approver_of(recipient) if recipient else None, language)
        return None

    async def _namesake(self, name: str, own_account: str) -> Person | None:
        people = await self.lookup.people_like(name)
        others = (each for each in people if each.account.casefold() != own_account.casefold())
        return next((each for each in others if folded(each.name) == folded(name)), None)

    def _is_own_unlock(self, parts: list[WantedPart]) -> bool:
        """The one change that needs no consent. A technician's pick of who is who cannot make it so."""
        if self._change != "unlock_account" or self.runbook.approval or len(self.runbook.fix) > 1 or len(parts) > 1:
            return False
        return is_same(parts[0].person, self.resolution.requester) and not self.resolution.rests_on_picked_person


def _full_name(args: Mapping[str, str]) -> str:
    return f"{args.get('given_name', '')} {args.get('surname', '')}"


def _what(job: RepairJob, change: Change | None, person: Person | None, group: Group | None) -> str:
    args = job.fixes[0].args
    if change == "create_account":
        return f"{_full_name(args)} ({args['account']})"
    return ": ".join(entry_of(each).label for each in (person, group) if each) or job.fix_text
