"""Whole fleets of real processes, on the networks and the servers that companies have."""

import json
from contextlib import ExitStack

import httpx
import pytest

from console.local.plan import FLOWER_USER
from practice.model import ScriptedModel, verdict
from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from practice.site import Site
from shared.runtime.listener import free_port, listening
from tests.integration.network.company import TlsFront
from tests.integration.network.redis_servers import FLEET_USER, PASSWORD, QUOTED_PASSWORD, server
from tests.simulation.fleet import ESCALATED, RESOLVED


@pytest.fixture
def using():
    with ExitStack() as stack:
        yield stack.enter_context


def failures(rig):
    return [each for each in rig.report("doctor")["checks"] if each["grade"] == "fail"]


def ask_flower(rig, path):
    login = (FLOWER_USER, rig.settings["operator_token"])
    return httpx.get(f"{rig.url('flower')}/api/{path}", auth=login, timeout=30).json()


def workers_in_flower(rig):
    return [each for each in ask_flower(rig, "workers?refresh=1").values() if "stats" in each]


def stages_in_flower(rig, case):
    tasks = ask_flower(rig, "tasks").values()
    return {each["name"] for each in tasks if (each["args"], each["state"]) == (case.number, "SUCCESS")}


def handed_over(rig):
    case = rig.desk.add("Silla", "Necesito una silla nueva.")
    rig.until(lambda: rig.desk.effects(case) == ESCALATED, 90)
    return case


def test_a_fleet_behind_a_proxy_and_mutual_tls_goes_on_after_a_sentinel_failover(using, company, proxy, need, tmp_path):
    def start(*lines, **more):
        return using(server(need("redis-server"), tmp_path, *lines, company=company, **more))

    primary = start(FLEET_USER, "repl-diskless-sync-delay 0")
    replica = start(FLEET_USER, f"replicaof 127.0.0.1 {primary.port}")
    desk, model = using(serve()), using(ScriptedModel(default=verdict()))
    fronts = [using(TlsFront(company.server_context(mutual=True), each.url)) for each in (desk, model)]
    rig = using(Rig(tmp_path, desk, gateway_url=None))
    rig.until(lambda: replica.admin.info()["master_link_status"] == "up")
    sentinel = start(
        f"sentinel monitor Fleet-1 127.0.0.1 {primary.port} 1",
        "sentinel failover-timeout Fleet-1 3000",
        "user watcher on >watching +sentinel|masters +@connection",
        is_sentinel=True,
    )
    rig.settings |= {
        "desk_url": fronts[0].url,
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": fronts[1].url,
        "network_ca_file": company.ca_file,
        "network_cert_file": company.cert_file,
        "network_proxy": proxy.url,
        "redis_url": f"rediss://fleet:{QUOTED_PASSWORD}@Fleet-1/0",
        "redis_sentinels": f"127.0.0.1:{sentinel.port} localhost:{sentinel.port}",
        "redis_sentinel_user": "watcher",
        "redis_sentinel_password": "watching",
    }

    rig.up("scheduler", "worker", "flower")
    rig.until(lambda: ask_flower(rig, "workers?status=1"))  # It has heard an event, so it misses none from here on.
    case = handed_over(rig)
    rig.until(lambda: stages_in_flower(rig, case) >= {"claim", "analyse", "diagnose", "escalate"})
    assert primary.refusals() == []
    shown_by_flower = json.dumps(rig.until(lambda: workers_in_flower(rig)))
    assert "sentinel_kwargs" in shown_by_flower
    assert "watching" not in shown_by_flower
    assert PASSWORD not in shown_by_flower
    # Only now, or a primary that was merely slow for a second would have been replaced already.
    sentinel.admin.sentinel_set("Fleet-1", "down-after-milliseconds", 1000)
    primary.process.kill()
    handed_over(rig)

    assert replica.admin.info()["role"] == "master"
    assert failures(rig) == []
    assert replica.refusals() == sentinel.refusals() == []
    assert proxy.tunnels == {each.port for each in fronts}
    assert len(model.requests) >= 3


def test_a_fleet_repairs_over_ipv6_on_valkey_with_the_least_acl(using, company, need, tmp_path):
    valkey = using(server(need("valkey-server"), tmp_path, FLEET_USER, host="::1"))
    desk, site = using(serve()), using(Site(tmp_path / "site"))
    write_project(tmp_path, site.url)
    front = using(TlsFront(company.server_context(mutual=False), desk.url, host="::1"))
    rig = using(Rig(tmp_path, desk, desk_url=front.url, network_ca_file=company.ca_file))
    rig.settings |= {
        "redis_url": f"redis://fleet:{QUOTED_PASSWORD}@[::1]:{valkey.port}/0",
        "gateway_url": f"http://[::1]:{rig.ports['gateway']}",
        **{f"{name}_listen": f"[::]:{rig.ports[name]}" for name in ("gateway", "flower")},
        "NO_PROXY": "fd00::/8",
    }
    metrics = free_port("::1")
    site.printers.stop("IMP-0001")
    case = desk.add("No imprime", "La impresora IMP-0001 no imprime.")

    rig.up("worker", wait=False, metrics_listen=f"[::1]:{metrics}").up("gateway", "scheduler", "flower")
    rig.until(lambda: desk.effects(case) == RESOLVED, 90)

    assert httpx.get(f"http://[::1]:{metrics}/readyz", trust_env=False, timeout=30).status_code == 200
    assert listening(rig.ports["flower"], "::1")
    rig.until(lambda: workers_in_flower(rig))
    assert "Valkey" in str(rig.report("doctor")["checks"])
    assert valkey.refusals() == []
