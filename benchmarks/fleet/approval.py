"""From an approver's click to the resolved case, beside the same decision left for the scheduler to find."""

import statistics
import time
from collections.abc import Callable

from benchmarks.fleet.company import Company, company
from benchmarks.fleet.harness import p95
from practice.mail import links
from shared.project.runbook import load_runbooks
from shared.settings import Settings

LIMIT = 1200
SAMPLES = 20
SECONDS_APART = 0.6


def measure(name: str, firm: Company, approve: Callable[[str], object]) -> None:
    desk = firm.rig.desk
    cases, clicked = firm.file_grants(SAMPLES), []
    for link in firm.links(cases):
        clicked.append(time.time())
        approve(link)
        time.sleep(SECONDS_APART)
    firm.rig.until(lambda: all(case.state == "resolved" for case in cases))
    hold = load_runbooks(firm.rig.folder / "runbooks")["grant-access"].probe.hold_seconds
    waits, requests = [], []
    for case, at in zip(cases, clicked, strict=True):
        resolved = desk.calls("changeStatus", case)[-1].at
        waits.append(resolved - at - hold)
        requests.append(sum(call.case == case.id and at <= call.at <= resolved for call in desk.ledger))
    print(
        f"  {name}: median {statistics.median(waits):.2f} s, p95 {p95(waits):.2f} s, beside the hold of {hold:g} s;",
        f"{statistics.median(requests):g} desk requests",
    )


def main() -> None:
    poll_seconds = Settings.model_fields["poll_seconds"].default
    with company({"per_minute": LIMIT}, poll_seconds=poll_seconds) as firm, firm.gateway() as gateway:

        def at_the_gateway(link: str) -> None:
            gateway.post(f"links/{link.rpartition('/')[2]}", json={"decision": "approve"}).raise_for_status()

        firm.rig.up("redis", "gateway", "scheduler", "worker", "console")
        print(f"{SAMPLES} requests for access, from the decision until resolved, under a limit of {LIMIT} a minute:")
        measure("on the link's page, which is opened first", firm, lambda link: links.decide(link, approve=True))
        measure("at the gateway, with nothing to wake the case", firm, at_the_gateway)


if __name__ == "__main__":
    main()
