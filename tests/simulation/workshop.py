"""Stands where the gateway does, on the simulation's clock.

It keeps one result for each key, as the gateway does, but it has no cooldown and no single flight: every fix that
the fleet clears is run and counted. So a test that says "once" says it of the workers.
"""

import time
from collections import Counter
from dataclasses import dataclass

from shared.errors import UnavailableError
from shared.gateway.client import Progress
from shared.gateway.schemas import Approval, Audit, GatewayState, RepairRequest, RepairResult, Ticket, ToolRun

HELD = ("healthy",) * 3


@dataclass
class Invocation:
    request: RepairRequest
    ready: float
    result: RepairResult | None = None
    """None while it waits to be cleared."""


class Workshop:
    def __init__(self):
        self.fixes = Counter()
        self.incurable, self.healthy, self.risky = set(), set(), set()
        self.seconds = self.probe_seconds = 0
        self.down = self.paused = False
        self.runbooks = ("printer",)
        self.meanwhile = self.while_probing = lambda: None
        self.requested, self.reopened, self.recorded, self.probes = [], [], [], []
        self.reported = []
        self.boot = "first"
        self._invocations, self._proofs = {}, {}

    def state(self, patience=None):
        if self.down:
            raise UnavailableError("the gateway does not answer")
        return GatewayState(paused=self.paused, runbooks=self.runbooks)

    def approvals(self, case=None):
        self.state()
        return [each for each in self.requested[::-1] if case in (None, each.case)]

    def scheduled(self, *, now):
        self.state()
        return []

    def incidents(self):
        self.state()
        return []

    def repaired_cases(self):
        self.state()
        return []

    def unclear(self, case=None):
        self.state()
        return []

    def decide(self, status):
        self.requested[-1] = self.requested[-1].model_copy(update={"status": status})

    def report_reopened(self, case):
        self.state()
        self.reopened.append(case)

    def report_recorded(self, case, invocation):
        self.state()
        self.recorded.append(case)

    def report(self, decision):
        self.state()
        self.reported.append(decision)

    def relapse(self, printer):
        del self._proofs[printer]

    def forget_everything(self):
        """Another gateway answers from now on. The printers stay as they are."""
        self.healthy |= {printer for printer, (ready, _, _) in self._proofs.items() if ready <= time.time()}
        self.boot, self._invocations, self._proofs = "second", {}, {}

    def repair(self, key, request, *, now, wait=4):
        if request.runbook not in self.state().runbooks:
            raise UnavailableError("the gateway has no such runbook")
        if key not in self._invocations:
            self._invocations[key] = Invocation(request, time.time() + self.probe_seconds, self._probe(request))
            self.while_probing()
        invocation = self._invocations[key]
        time.sleep(min(max(invocation.ready - time.time(), 0), 0.5))
        if time.time() < invocation.ready:
            return Progress(self.boot)
        if invocation.result:
            return Progress(self.boot, invocation.result)
        ticket = Ticket(boot=self.boot, issued=time.time(), target=request.params["printer"], remember_seconds=3600)
        return Progress(self.boot, ticket=ticket)

    def start(self, key, clearance):
        invocation = self._invocations.get(key)
        if not invocation or invocation.result or time.time() > clearance.ticket.issued + clearance.seconds:
            return False
        request, printer = invocation.request, invocation.request.params["printer"]
        self.fixes[printer] += 1
        invocation.ready = time.time() + self.seconds
        if printer in self.incurable:
            invocation.result = _result(request, "failed", "faulty", "fix", "faulty", fixed_in=str(key))
        else:
            invocation.result = _result(request, "proved", "faulty", "fix", *HELD, fixed_in=str(key))
            self._proofs[printer] = invocation.ready, str(key), request.case
        self.meanwhile()
        return True

    def withdraw(self, key):
        if key in self._invocations and not self._invocations[key].result:
            del self._invocations[key]

    def _probe(self, request):
        """The result, unless a fix is called for."""
        printer = request.params["printer"]
        self.probes.append((time.time(), printer))
        ready, fixed_in, case = self._proofs.get(printer, (None, None, None))
        is_repaired = ready is not None and ready <= time.time()
        if is_repaired and not request.probe_only:
            shared = {"fixed_in": fixed_in, "shared_with": None if case == request.case else case}
            return _result(request, "proved", "faulty", "fix", *HELD, "healthy", **shared)
        if is_repaired or printer in self.healthy:
            return _result(request, "healthy", "healthy")
        if request.probe_only:
            return _result(request, "faulty", "faulty")
        if printer in self.risky and [each.status for each in self.approvals(request.case)][:1] != ["approved"]:
            times = {"created": time.time(), "expires": time.time() + 86_400}
            self.requested.append(
                Approval(id="a1", case=request.case, runbook=request.runbook, steps=(), status="pending", **times)
            )
            return _result(request, "needs_approval", "faulty")
        return None


def _result(request, outcome, *story, **more):
    steps = [
        ToolRun(
            role="fix" if each == "fix" else "probe",
            tool="restart" if each == "fix" else "status",
            args=request.params,
            ok=True,
            output=each,
            saw=None if each == "fix" else each,
            at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time())),
        )
        for each in story
    ]
    return RepairResult(outcome=outcome, steps=steps, audit=Audit(run_id="r1", path="/j/r1", public_key="ab"), **more)
