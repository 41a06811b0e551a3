"""The gateway's side of requests, on the simulation's clock, with a reader that understands one way of writing them.

Like the workshop it guards against nothing: every change that the fleet clears is made and counted.
"""

import re
import time
from collections import Counter
from pathlib import Path

import console
from judgement.judge import Judge
from shared.errors import UnavailableError
from shared.gateway.client import Progress
from shared.gateway.schemas import (
    Approval,
    ApproverAnswer,
    Audit,
    DirectoryEntry,
    RepairResult,
    RequestPart,
    ScheduledCase,
    Ticket,
    ToolRun,
    Unclear,
)
from shared.project.runbook import load_runbooks
from shared.verdict import Question, Referral, Repair
from tests.simulation.workshop import HELD, Workshop

GRANT = load_runbooks(Path(console.__file__).parent / "packs/directory/runbooks")["grant-access"]
OWNER = ApproverAnswer(name="Olga Prat", account="olga.prat")
NAMESAKES = tuple(DirectoryEntry(dn=f"CN={each}", name="Juan Pérez", account=each) for each in ("jperez", "jperez2"))
AUDIT = Audit(run_id="r1", path="/j/r1", public_key="ab")


class FormJudge(Judge):
    """Reads `Grupos=A,B`, `Para=...`, `Desde=...` and `Además=...` from a request. The last of each counts."""

    def judge(self, case, usage):
        if case.subject != "Acceso":
            return super().judge(case, usage)
        text = "\n".join([case.description, *(each.text for each in case.comments if each.by == "requester")])
        said = dict(re.findall(r"(\w+)=(.+)", text))
        if "Ya no" in text:
            return Referral(reason="no_runbook"), usage
        if "Grupos" not in said:
            return Question(runbook=GRANT.name, text=GRANT.params["groups"].ask), usage
        params = {"groups": said["Grupos"].split(","), "person": [said.get("Para", "ana.ruiz")]}
        params |= {"on": said["Desde"]} if "Desde" in said else {}
        return Repair(runbook=GRANT.name, params=params, confidence=1, asks_more=said.get("Además", "")), usage


def today():
    return time.strftime("%Y-%m-%d", time.gmtime(time.time()))


class RequestOffice(Workshop):
    def __init__(self):
        super().__init__()
        self.runbooks = (*self.runbooks, GRANT.name)
        self.members, self.granted = set(), Counter()
        self.mails, self.contexts = [], []
        self.approver, self.denied, self.directory_down = OWNER, set(), False
        self._plans, self._days, self._unclear, self._picked = {}, {}, {}, {}
        self._results, self._uncleared, self._done = {}, {}, {}

    def state(self, patience=None):
        outages = {GRANT.name: "the directory does not answer"} if self.directory_down else {}
        return super().state().model_copy(update={"unavailable": outages})

    def scheduled(self, *, now):
        self.state()
        days = self._days.items()
        return [ScheduledCase(case=case, runbook=GRANT.name, day=day, is_due=day <= today()) for case, day in days]

    def unclear(self, case=None):
        self.state()
        return [each for each in self._unclear.values() if case in (None, each.case)]

    def pick(self, case, account):
        self._picked[case] = account
        del self._unclear[case]

    def withdraw_case(self, case):
        self.state()
        self._days.pop(case, None)
        self._unclear.pop(case, None)
        self._lapse(case)

    def withdraw(self, key):
        self._uncleared.pop(key, None)
        super().withdraw(key)

    def repair(self, key, request, *, now, wait=4):
        if request.runbook != GRANT.name:
            return super().repair(key, request, now=now)
        if self.state().unavailable:
            raise UnavailableError("the directory does not answer")
        if key not in self._results:
            self._results[key] = self._answer(request)
        if self._results[key]:
            return Progress(self.boot, self._results[key])
        self._uncleared[key] = request
        return Progress(self.boot, ticket=Ticket(boot=self.boot, issued=time.time(), target="t", remember_seconds=60))

    def start(self, key, clearance):
        if not (request := self._uncleared.pop(key, None)):
            return super().start(key, clearance)
        parts = []
        for person, group in self._pairs(request):
            if group in self.denied:
                parts.append(self._part(person, group, "denied", "faulty", decision="denied"))
                continue
            self.members.add((person, group))
            self.granted[person, group] += 1
            parts.append(self._part(person, group, "done", "faulty", "fix", *HELD, decision="approved"))
        outcome = "proved" if all(part.state == "done" for part in parts) else "partial"
        self._results[key] = self._done[request.case] = _result(outcome, parts, fixed_in=str(key))
        self.decide("used")
        return True

    def _answer(self, request):
        """The result, unless a change is called for."""
        case, pairs = request.case, self._pairs(request)
        self.contexts.append(request.context)
        if not request.probe_only:
            self._days.pop(case, None)
            self._unclear.pop(case, None)
            if case in self._done:
                return self._done[case]
        if unclear := self._what_is_unclear(request):
            self._unclear[case] = unclear
            return RepairResult(outcome="unclear", unclear=(unclear,))
        if any(group == "Admins" for _, group in pairs):
            return _result("refused", [RequestPart(what="Admins", state="refused", detail="it is privileged")])
        if set(pairs) <= self.members:
            return _result("healthy", [RequestPart(what=": ".join(pair), state="already") for pair in pairs])
        if request.probe_only:
            return _result("faulty", [self._part(*pair, "missing", "faulty") for pair in pairs])
        return self._once_approved(request)

    def _once_approved(self, request):
        pairs, day = self._pairs(request), request.params.get("on")
        approval = self._approval(request.case, (pairs, day))
        if approval.status == "pending":
            parts = [self._part(*pair, "waiting", "faulty") for pair in pairs]
            return _result("needs_approval", parts, approval=approval.id, on=day)
        if approval.status == "denied":
            return _result("refused", [self._part(*pair, "denied", "faulty", decision="denied") for pair in pairs])
        if day and day > today():
            self._days[request.case] = day
            parts = [self._part(*pair, "approved", "faulty", decision="approved") for pair in pairs]
            return _result("scheduled", parts, on=day)
        return None

    def _what_is_unclear(self, request):
        requester, person = request.context.requester, self._pairs(request)[0][0]
        if requester.endswith("@otra.example"):
            return Unclear(case=request.case, param="requester", type="person", words=requester)
        if person == "Juan Pérez":
            return Unclear(case=request.case, param="person", type="person", words=person, candidates=NAMESAKES)
        return None

    def _approval(self, case, plan):
        latest = next(iter(self.approvals(case)), None)
        if latest and self._plans[case] == plan and latest.status != "expired":
            return latest
        self._lapse(case)
        self._plans[case] = plan
        self.mails.append(case)
        self.requested.append(
            Approval(
                id=f"a{len(self.requested)}",
                case=case,
                runbook=GRANT.name,
                steps=(),
                status="pending",
                created=time.time(),
                expires=time.time() + 86_400,
                by_consent=True,
            )
        )
        return self.requested[-1]

    def _lapse(self, case):
        for position, each in enumerate(self.requested):
            if each.case == case and each.status in ("pending", "approved"):
                self.requested[position] = each.model_copy(update={"status": "expired"})

    def _pairs(self, request):
        person = self._picked.get(request.case, request.params["person"][0])
        return [(person, group) for group in request.params["groups"]]

    def _part(self, person, group, state, *story, decision=None):
        answer = {"decision": decision, "reason": "No es de su área" if decision == "denied" else ""}
        approvers = [self.approver.model_copy(update=answer)] if self.approver else []
        steps = [_step(each, {"person": person, "group": group}) for each in story]
        return RequestPart(what=f"{person}: {group}", state=state, approvers=approvers, steps=steps)


def _step(what, args):
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time()))
    if what == "fix":
        return ToolRun(role="fix", tool="directory_add_member", args=args, ok=True, output="added", at=at)
    return ToolRun(role="probe", tool="directory_membership", args=args, ok=True, output=what, saw=what, at=at)


def _result(outcome, parts, **more):
    steps = [step for part in parts for step in part.steps]
    approvers = list(dict.fromkeys(each for part in parts for each in part.approvers))
    return RepairResult(outcome=outcome, parts=parts, steps=steps, approvers=approvers, audit=AUDIT, **more)
