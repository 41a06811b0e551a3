"""Today's fleet carries on from all that a released one stored before it was killed.

Only the desk, the services and the public commands are asked, so the records may change their form freely.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx
import pytest

from practice.records import DeskCase
from practice.rig import Rig
from practice.site import Site
from tests.integration.upgrade.snapshot import EQUIPMENT, OLD, file_equipment_case

RESOLVED = ["claim", "diagnosis", "solution", "changeStatus", "release"]
ESCALATED = ["claim", "diagnosis", "escalate"]
WRITES = {
    "resolved": RESOLVED,
    "escalated": ESCALATED * 2,  # An operator re-queued it.
    "manipulation": ["claim", "comment", "escalate"],
    "unknown_outcome": ESCALATED,
    "question": ["claim", "comment", "changeStatus", "release", *RESOLVED],
    "approval": ["claim", "diagnosis", "requestApproval", "release", *RESOLVED],
    "failed": ["claim", "release", *ESCALATED],
    "claim_unsent": RESOLVED,
    "repairing": RESOLVED,
    "diagnosis_unanswered": RESOLVED,
    "solution_unsent": RESOLVED,
    "changeStatus_unanswered": RESOLVED,
    "release_unsent": RESOLVED,
    "escalate_unsent": ESCALATED,
    "admitted": RESOLVED,
    "backlog_repair": RESOLVED,
    "backlog_referral": ESCALATED,
}
"""Every write that each case gets in its life, from the old fleet and the new together."""


class Upgraded(NamedTuple):
    rig: Rig
    site: Site
    waiting: dict
    """What `status` listed before anybody answered or approved."""
    new_case: DeskCase


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, need):
    """The question is answered, the repair approved, a new case filed, and the fleet has nothing left to do."""
    need("redis-server")
    with OLD.restored(tmp_path_factory.mktemp("upgrade")) as (rig, site):
        OLD.fill_redis(rig.redis_url)
        rig.up("gateway", "scheduler", "worker")
        waiting = rig.report("status")["waiting"]
        rig.desk.reply(case(rig, "question"), f"Es la {OLD.facts['asked_printer']}.")
        assert rig.report("approve", case(rig, "approval").number)["status"] == "done"
        new_case = file_equipment_case(rig.desk)
        rig.until(lambda: all(each.escalations or each.state == "resolved" for each in rig.desk.cases.values()))
        rig.until(lambda: is_idle(rig))
        yield Upgraded(rig, site, waiting, new_case)


@pytest.fixture
def rig(upgraded):
    return upgraded.rig


def test_the_question_and_the_approval_were_still_listed_as_waiting(upgraded, rig):
    listed = {name: [each["case"] for each in upgraded.waiting[name]["oldest"]] for name in ("waiting", "approval")}

    assert listed == {"waiting": [case(rig, "question").number], "approval": [case(rig, "approval").number]}


@pytest.mark.parametrize("name", WRITES)
def test_each_case_is_finished_with_no_write_repeated(rig, name):
    assert rig.desk.effects(case(rig, name)) == WRITES[name]
    assert (case(rig, name).state == "resolved") == ("solution" in WRITES[name])


def test_each_fault_that_was_left_is_fixed_once_and_no_old_fix_runs_again(upgraded):
    stopped = [printer for printer, status in OLD.facts["printers"].items() if status != "activa"]

    assert dict(upgraded.site.repairs) == {("carpeta", ""): 1} | {("impresion", printer): 1 for printer in stopped}


def test_the_router_is_kept(upgraded):
    assert upgraded.new_case.group == EQUIPMENT


def test_old_runs_and_an_operators_action_show_whole(rig):
    names = ("resolved", "escalated", "manipulation", "unknown_outcome", "question", "approval", "failed")

    shown = dict(zip(names, reports(rig, [("case", case(rig, name).number) for name in names]), strict=True))

    for name in names:
        stored = {fact for run in OLD.archived_runs(name) for fact in facts_of(run)}
        assert stored - set(leaves(shown[name]["runs"])) == set(), name
    assert [(each["verb"], each["by"]) for each in shown["escalated"]["actions"]] == [("requeue", "operator (cli)")]


def test_old_journals_verify_with_the_same_key(rig):
    key, folder = OLD.facts["public_key"], rig.folder / ".kleefleet/gateway/journals"

    findings = reports(rig, [("audit", "verify", str(folder / name), "--public-key", key) for name in OLD.journals])

    # One is of the repair during which the old gateway was killed.
    assert sorted(each["status"] for each in findings) == ["complete"] * (len(findings) - 1) + ["incomplete"]
    assert rig.report("audit", "key") == {"public_key": key}


@pytest.mark.parametrize(("kind", "result"), [("repair", "repair"), ("webhook", "tool_runs")])
def test_an_old_invocation_key_replays_its_result(rig, kind, result):
    old = OLD.facts["invocations"][kind]
    headers = {"Authorization": f"Bearer {OLD.facts['tokens']['gateway_token']}", "Idempotency-Key": old["key"]}

    again = httpx.post(rig.url("gateway") + old["path"], json=old["body"], headers=headers, trust_env=False, timeout=30)

    assert (again.status_code, again.headers.get("Idempotency-Replayed")) == (200, "true"), again.text
    assert set(leaves(old["reply"][result])) - set(leaves(again.json()[result])) == set()
    assert rig.report("invocation", "inspect", old["key"])["status"] == "completed"


def test_a_repair_of_unknown_outcome_still_waits_for_a_ruling(rig):
    (unresolved,) = rig.report("invocation", "list")

    assert unresolved["case"] == case(rig, "unknown_outcome").number
    assert rig.report("invocation", "inspect", unresolved["invocation"])["status"] == "unresolved"


def test_no_record_is_reported_as_unreadable(rig):
    lines = [line for name in ("gateway", "scheduler", "worker") for line in rig.log(name).splitlines()]
    logged = [json.loads(line) for line in lines if line.startswith("{")]

    assert "run_ended" in {each["event"] for each in logged}
    assert [each for each in logged if each.get("kind") == "unreadable_record"] == []


def case(rig, name):
    return rig.desk.cases[OLD.ids[name]]


def is_idle(rig):
    status = rig.report("status")
    return status["working"] and not (status["in_flight"] or status["backlog"])


def reports(rig, commands):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda command: rig.report(*command), commands))


def facts_of(run):
    """What a person reads of a run, wherever a later format keeps it."""
    steps = run["repair"]["steps"] if run["repair"] else []
    told = [run[name] for name in ("id", "agent_id", "started", "ended", "subject", "ending", "reason", "group")]
    sent = [write["fields"] for write in run["written"]]
    return filter(None, leaves([told, sent, steps, run["events"]]))


def leaves(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value
