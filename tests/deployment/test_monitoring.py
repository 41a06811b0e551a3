import json
import re
import subprocess
from collections import Counter

import httpx
import yaml

from tests.deployment.chart import CHART, LEAST, by_role, render
from tests.deployment.containers import REPO
from tests.deployment.watched_fleet import CANARY, FLEET, PROCESSES

RULE_TESTS = REPO / "tests" / "deployment" / "alerts.test.yaml"
(GROUP,) = yaml.safe_load((CHART / "files" / "alerts.yaml").read_text())["groups"]
PANELS = json.loads((CHART / "files" / "dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel.get("targets", [])]


def scraped(fleet, name):
    return httpx.get(f"http://127.0.0.1:{fleet.metrics_ports[name]}/metrics", trust_env=False, timeout=30).text


def exported(fleet):
    """The names of every series, including those of a metric with labels that has counted nothing yet."""
    families = re.findall(r"# TYPE (\w+) (\w+)", "".join(scraped(fleet, name) for name in PROCESSES))
    suffixes = {"histogram": ("_bucket", "_count", "_sum")}
    return {name + suffix for name, kind in families for suffix in suffixes.get(kind, ("",))}


def test_every_alert_rule_passes_its_promtool_test(need):
    done = subprocess.run([need("promtool"), "test", "rules", RULE_TESTS], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert set(re.findall(r'alertname="(\w+)"', RULE_TESTS.read_text())) == {rule["alert"] for rule in GROUP["rules"]}


def test_the_scraped_counters_equal_the_desks_own(fleet):
    def at_the_desk():
        return dict(Counter((str(call.status), call.op) for call in fleet.desk.calls()))

    fleet.until(lambda: fleet.query("sum by (code, operation) (kleefleet_desk_requests_total)") == at_the_desk())

    assert at_the_desk()["500", "case"] == 1
    assert [case.state == "resolved" for case in fleet.cases] == [True, False, False]
    endings = {("resolved",): 1, ("escalated",): sum(len(case.escalations) for case in fleet.cases)}
    fleet.until(lambda: fleet.query("sum by (ending) (kleefleet_cases_total)") == endings)
    fleet.until(lambda: fleet.query('sum(kleefleet_gateway_repairs_total{outcome="proved"})') == {(): 1})


def test_a_refused_token_trips_its_rule_in_a_real_prometheus(fleet):
    def tripped():
        return {alert["labels"]["alertname"] for alert in fleet.prometheus("alerts")["alerts"]}

    fleet.until(lambda: "KleefleetHalted" in tripped())

    assert {rule["health"] for rule in fleet.prometheus("rules")["groups"][0]["rules"]} == {"ok"}


def test_every_query_names_metrics_that_the_fleet_exports(fleet):
    expressions = " ".join([*QUERIES, *(rule["expr"] for rule in GROUP["rules"])])

    assert set(re.findall(r"\b(?:kleefleet|process)_\w+", expressions)) <= exported(fleet)


def test_every_dashboard_query_has_data_under_the_labels_of_its_legend(fleet):
    variables = {"$fleet": FLEET, "$__rate_interval": "10m", "$__range": "10m"}
    for target in (target for panel in PANELS for target in panel.get("targets", [])):
        query = re.sub(r"\$\w+", lambda match: variables[match[0]], target["expr"])

        first, *_ = fleet.until(lambda query=query: fleet.prometheus("query", query=query)["result"], 20)

        assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= first["metric"].keys(), query


def test_the_query_that_keda_scales_on_gives_one_number(fleet, need):
    need("helm")
    values = LEAST | {"worker": {"autoscaling": {"kind": "keda", "prometheusUrl": fleet.url("prometheus")}}}
    (trigger,) = by_role(render(values=values), "ScaledObject")["worker"]["spec"]["triggers"]

    assert list(fleet.query(trigger["metadata"]["query"])) == [()]


def test_metrics_pass_promtools_lint_and_name_no_case(fleet, need):
    for name in PROCESSES:
        text = scraped(fleet, name)
        own = "".join(line for line in text.splitlines(keepends=True) if "kleefleet_" in line)
        done = subprocess.run([need("promtool"), "check", "metrics"], input=own, capture_output=True, text=True)

        assert done.returncode == 0, done.stderr
        assert not any(word in text for word in (CANARY, *(case.number for case in fleet.cases)))


def test_logs_are_json_with_ids_and_no_case_text_or_secret_even_at_debug(fleet):
    logs = {name: [json.loads(line) for line in fleet.log(name).splitlines()] for name in PROCESSES}

    assert [line for name in PROCESSES for line in fleet.log(name).splitlines() if CANARY in line] == []
    assert all(line["process"] == name for name, lines in logs.items() for line in lines)
    ended = {line["case"]: line for line in logs["worker"] if line["event"] == "run_ended"}
    for case in fleet.cases:
        writes = fleet.desk.calls("POST", case)
        assert ended[case.number]["run"]
        assert ended[case.number]["agent_id"] == writes[0].body["agent_id"]
        assert ended[case.number]["request_ids"] == [call.body["request_id"] for call in writes]


def test_the_manual_lists_every_metric(fleet):
    names = {re.sub("_(bucket|count|sum)$", "", name) for name in exported(fleet) if not name.endswith("_created")}
    manual = (REPO / "docs" / "operations.md").read_text()

    assert {name for name in names if name.startswith("kleefleet_")} == set(re.findall(r"\| `(kleefleet_\w+)`", manual))
