"""A fleet that has worked three cases in sight of Flower and Prometheus, with a canary in each secret and text."""

import json
import os
from contextlib import contextmanager

import httpx
import redis

from practice import sample
from practice.model import ScriptedModel, verdict
from practice.rig import Rig
from practice.server import serve
from practice.site import Site
from shared.runtime.listener import free_port
from tests.deployment.chart import CHART

CANARY = "canary"
PROCESSES = ("gateway", "scheduler", "worker", "console", "flower")
FLEET = "default/fleet"


def judge(request):
    if "IMP-0101" in json.dumps(request.body["messages"]):
        return verdict(decision="runbook", runbook="impresora", params={"printer": "IMP-0101"}, quote="no imprime")
    return verdict()


class WatchedFleet(Rig):
    def boot(self):
        self.up("redis")
        with redis.Redis.from_url(self.redis_url) as client:
            client.config_set("requirepass", f"{CANARY}-redis")
        self.settings["redis_url"] = self.redis_url.replace("//", f"//:{CANARY}-redis@")
        self.up(*PROCESSES)
        self.ports["prometheus"] = free_port()
        targets = [f"127.0.0.1:{self.metrics_ports[name]}" for name in PROCESSES]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(CHART / "files" / "alerts.yaml")],
            "scrape_configs": [{"job_name": "k", "static_configs": [{"targets": targets, "labels": {"fleet": FLEET}}]}],
        }
        (self.folder / "prometheus.yml").write_text(json.dumps(config))
        argv = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        listen = f"--web.listen-address=127.0.0.1:{self.ports['prometheus']}"
        self.start("prometheus", [*argv, listen], {"PATH": os.environ["PATH"]})
        self.await_up("prometheus")
        self.until(lambda: "worker-" in self.flower("/workers?json=1").text)
        self.until(self._is_inspected)

    def _is_inspected(self):
        """Flower gives the worker and the scheduler a second for each question, and keeps their last answers."""
        nodes = self.flower("/api/workers?refresh=1").json().values()
        return [{"stats", "conf"} <= node.keys() for node in nodes] == [True, True]

    def flower(self, path, method="GET", **options):
        login = ("operator", self.settings["operator_token"])
        return httpx.request(
            method, self.url("flower") + path, **{"auth": login, **options}, trust_env=False, timeout=30
        )

    def prometheus(self, path, **params):
        url = f"{self.url('prometheus')}/api/v1/{path}"
        with httpx.Client(params=params, trust_env=False, timeout=30) as client:
            answer = self.until(lambda: (got := client.get(url)).status_code != 503 and got)
        assert answer.status_code == 200, answer.text
        return answer.json()["data"]

    def query(self, expression):
        """Each value by its labels' values, in the order of the labels' names."""
        results = self.prometheus("query", query=expression)["result"]
        return {tuple(value for _, value in sorted(r["metric"].items())): float(r["value"][1]) for r in results}


@contextmanager
def watched_fleet(folder):
    with (
        serve(token=f"kma_{CANARY}") as desk,
        Site(folder / "site") as site,
        ScriptedModel(default=judge) as model,
        WatchedFleet(
            folder,
            desk,
            gateway_token=f"{CANARY}-of-the-gateway-token",
            operator_token=f"{CANARY}-of-the-operator-token",
            log_level="debug",
            **model.environment() | {"ANTHROPIC_API_KEY": f"{CANARY}-model"},
        ) as fleet,
    ):
        sample.write_project(folder, site.url)
        fleet.boot()
        site.printers.stop("IMP-0101")
        desk.inject("500", "case")
        texts = ("La impresora IMP-0101 no imprime.", "Necesito una silla.", "Mi pantalla parpadea.")
        fleet.cases = [desk.add(f"Ayuda {CANARY}", f"{each} {CANARY}", requester=f"{CANARY}@a.org") for each in texts]
        fleet.until(lambda: fleet.log("worker").count('"run_ended"') == 3)
        fleet.until(lambda: "resolve" in {task["name"] for task in fleet.flower("/api/tasks").json().values()})
        # A refused token silences the fleet, so that the desk's figures and the scraped ones stand still.
        desk.habits.token = "another"
        fleet.until(lambda: fleet.query('kleefleet_halted{reason="unauthorized"} == 1'))
        yield fleet
