"""What the fleet may do with nobody's word is bounded: by the hour for a runbook, and by the week for a target."""

import os
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shared.gateway.schemas import Clearance, ClearedFix


def age(rig, seconds):
    rig.stop()
    with sqlite3.connect(".kleefleet/gateway/gateway.sqlite") as db:
        db.execute("UPDATE repairs SET started = started - ?1, ended = ended - ?1", [seconds])
    return rig.start()


def outage(rig, n, runbook="printer"):
    rig.service(f"IMP-{n}")
    return rig.repair(str(n), f"IMP-{n}", runbook).outcome


def test_forty_targets_at_once_get_thirty_fixes_one_alert_and_ten_approvals(rig, alerts):
    rig.start()

    with ThreadPoolExecutor(40) as pool:
        outcomes = list(pool.map(lambda n: outage(rig, n), range(40)))

    assert Counter(outcomes) == {"proved": 30, "needs_approval": 10}
    assert sum(len(rig.restarts(f"IMP-{n}")) for n in range(40)) == 30
    assert [kind for kind, _ in alerts] == ["repair_limit"]


def test_the_limit_outlives_the_gateway_spares_approved_fixes_and_ends_with_the_hour(rig, alerts):
    os.environ["KLEEFLEET_REPAIRS_PER_HOUR"] = "1"
    rig.runbook("spooler", top="repairs_per_hour = 2")
    assert [outage(rig.start(), 1), outage(age(rig, 3000), 2)] == ["proved", "needs_approval"]

    rig.client.approve(rig.client.approvals("2")[0].id)

    assert [outage(rig, 2), outage(rig, 3)] == ["proved", "needs_approval"]
    assert [outage(rig, n, "spooler") for n in (4, 5, 6)] == ["proved", "proved", "needs_approval"]
    assert outage(age(rig, 700), 7) == "proved"


def test_a_third_repair_in_a_week_goes_to_a_person_who_may_allow_it(rig):
    rig.start()
    outcomes = []
    for _ in range(3):
        outcomes.append(outage(rig, 1))
        age(rig, 2 * 86_400)

    assert (outcomes, len(rig.restarts("IMP-1"))) == (["proved", "proved", "recurring"], 2)
    rig.client.override_cooldown("1")
    assert outage(rig, 1) == "proved"
    assert outage(age(rig, 4 * 86_400), 1) == "proved"


def test_the_cases_of_one_outage_that_need_approval_send_one_alert(rig, alerts):
    rig.start().service("BD-1")

    for case in "112":
        rig.repair(case, "BD-1", "database")

    ((kind, message),) = alerts
    assert (kind, "failover(BD-1)" in message) == ("approval_needed", True)


def test_a_fix_that_could_not_be_started_counts_towards_no_limit(rig):
    rig.runbook("printer", top="cooldown_minutes = 0\nrepairs_per_hour = 1\nrepairs_per_target_week = 1")
    manifest = Path("tools/restart.clad.toml")
    working = manifest.read_text()
    manifest.write_text(working.replace('"sh"', '"not-installed"'))
    assert outage(rig.start(), 1) == "failed"

    manifest.write_text(working)

    assert [outage(rig.start(), 1), outage(rig, 1)] == ["proved", "recurring"]


def test_a_fix_that_only_another_gateway_was_cleared_for_counts_towards_no_limit(rig, alerts):
    rig.runbook("printer", top="repairs_per_hour = 1")
    rig.start().service("IMP-1")
    asked = rig.open("1")
    earlier = [ClearedFix(invocation="lost", boot="another", age=0)]
    rig.client.start(asked[0], Clearance(ticket=rig.ticket(*asked), seconds=60, earlier=earlier))

    assert [rig.finish(*asked).outcome, outage(rig, 2), outage(rig, 3)] == ["unknown", "proved", "needs_approval"]
