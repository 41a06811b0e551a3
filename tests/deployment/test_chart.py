import tomllib

import pytest
import yaml

from shared.settings import Settings
from tests.deployment.chart import CHART, EXAMPLES, LEAST, by_role, helm, pods, project_values, render
from tests.deployment.containers import REPO
from tests.deployment.test_manual import variables

REQUESTS = LEAST | {
    "directory": {"url": "ldaps://dc1.example.org"},
    "console": {"url": "https://kleefleet.example.org"},
    "secrets": LEAST["secrets"] | {"directoryPassword": {"value": "a"}, "mailUrl": {"value": "smtps://example.org"}},
}
PRODUCTION = ("--values", CHART / "ci" / "production-values.yaml")


@pytest.fixture(autouse=True)
def _helm(need):
    need("helm")


def secret_keys(pod):
    (container,) = pod["spec"]["containers"]
    keys = {each["valueFrom"]["secretKeyRef"]["key"] for each in container["env"] if "valueFrom" in each}
    return keys | {item["key"] for each in pod["spec"]["volumes"] for item in each.get("secret", {}).get("items", [])}


def env(pod):
    return {each["name"]: each.get("value") for each in pod["spec"]["containers"][0]["env"]}


def rolled(before, after):
    return {role for role, pod in pods(after).items() if pod != pods(before)[role]}


def test_the_chart_has_the_version_of_the_package():
    version = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]["version"]

    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_each_pod_gets_only_the_secrets_that_it_needs():
    found = pods(render(*PRODUCTION))
    del found["redis"]

    assert {role: secret_keys(pod) - {"alert-urls"} for role, pod in found.items()} == {
        "worker": {"desk-token", "redis-password", "gateway-token", "api-key"},
        "scheduler": {"desk-token", "redis-password", "gateway-token"},
        "gateway": {"gateway-token", "operator-token", "api-key", "directory-password", "directory-ca", "mail-url"},
        "links": {"redis-password"},
        "console": {"desk-token", "redis-password", "operator-token"},
        "flower": {"redis-password", "flower-password"},
    }
    assert [role for role, pod in found.items() if "envFrom" in pod["spec"]["containers"][0]] == ["gateway"]
    assert [role for role, pod in found.items() if pod["spec"]["automountServiceAccountToken"]] == ["gateway"]


def test_sign_on_reaches_the_console_and_the_gateway_and_its_secret_only_the_console():
    oidc = {"issuer": "https://login.example.org", "clientId": "fleet", "approvers": ["CN=Jefes, TI", "Guardia"]}
    secrets = LEAST["secrets"] | {"oidcClientSecret": {"value": "a"}}
    objects = render(values=LEAST | {"oidc": oidc, "secrets": secrets, "common": {"egress": []}})
    found = pods(objects)
    del found["redis"]

    assert {role for role, pod in found.items() if "KLEEFLEET_OIDC_ISSUER" in env(pod)} == {"console", "gateway"}
    assert {role for role, pod in found.items() if "oidc-client-secret" in secret_keys(pod)} == {"console"}
    given = {name.removeprefix("KLEEFLEET_OIDC_").lower(): value for name, value in env(found["gateway"]).items()}
    told = Settings(oidc={name: given[name] for name in ("issuer", "client_id", "approvers")})
    assert told.oidc.approvers == oidc["approvers"]
    policies = by_role(objects, "NetworkPolicy").items()
    reach_it = {role for role, each in policies if {"ports": [{"port": 443}]} in each["spec"]["egress"]}
    assert reach_it == {"console", "gateway"}


def test_only_the_gateway_is_told_of_the_directory_and_the_mail_server():
    found = pods(render(*PRODUCTION))

    told = {role for role, pod in found.items() for name in env(pod) if "_DIRECTORY_" in name or "_MAIL_" in name}

    assert told == {"gateway"}
    assert env(found["gateway"])["KLEEFLEET_DIRECTORY_STAFF_APPROVERS"].startswith("CN=Personal,")
    assert set(env(found["gateway"])) <= {*variables(), "ANTHROPIC_API_KEY"}
    mounts = {each["name"]: each["mountPath"] for each in found["gateway"]["spec"]["containers"][0]["volumeMounts"]}
    assert env(found["gateway"])["KLEEFLEET_DIRECTORY_CA_FILE"] == mounts["directory-ca"] + "/ca.pem"


def test_with_egress_closed_only_the_gateway_reaches_the_directory_and_the_mail_server():
    def outside_ports(values):
        policies = by_role(render(values=values | {"common": {"egress": []}}), "NetworkPolicy")
        return {
            (role, each["port"])
            for role, policy in policies.items()
            for rule in policy["spec"]["egress"]
            for each in rule["ports"]
            if "to" not in rule and each["port"] != 53
        }

    assert outside_ports(LEAST) == set()
    assert outside_ports(REQUESTS) == {("gateway", port) for port in (389, 636, 25, 465, 587)}


def test_the_approvers_pages_are_published_without_the_console():
    ingress = {"enabled": True, "allowFrom": [{"podSelector": {}}], "ingress": {"host": "approve.example.org"}}
    objects = render(values=REQUESTS | {"console": {}, "links": ingress})

    (published,) = by_role(objects, "Ingress").values()
    (path,) = published["spec"]["rules"][0]["http"]["paths"]
    policies = by_role(objects, "NetworkPolicy")
    assert path["backend"]["service"]["name"] == by_role(objects, "Service")["links"]["metadata"]["name"]
    assert env(pods(objects)["gateway"])["KLEEFLEET_CONSOLE_URL"] == "https://approve.example.org"
    assert all({"port": 8080} not in rule["ports"] for rule in policies["console"]["spec"]["ingress"])
    assert {} not in policies["links"]["spec"]["egress"]


def test_values_from_before_requests_still_render():
    """`helm upgrade --reuse-values` leaves out every default that the earlier chart did not have."""
    absent = ("directory", "mail", "links", "console.url", "secrets.mailUrl", "secrets.directoryCa")

    objects = render("--set", ",".join(f"{key}=null" for key in absent), values=LEAST)

    assert pods(objects).keys() == pods(render(values=LEAST)).keys()


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_pod_is_confined_bounded_and_probed(example):
    for pod in pods(render("--values", CHART / "ci" / example)).values():
        (container,) = pod["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["limits"]["memory"] and container["resources"]["requests"]["cpu"]
        assert container["livenessProbe"] and container["readinessProbe"]
        assert pod["spec"]["enableServiceLinks"] is False
        assert pod["spec"]["terminationGracePeriodSeconds"] > Settings().gateway.shutdown_seconds


def test_a_new_release_is_in_shadow_mode():
    assert env(pods(render(values=LEAST))["worker"])["KLEEFLEET_SHADOW"] == "true"


def test_the_gateway_goes_live_with_the_fleet():
    shadows = [
        env(pods(objects)["gateway"])["KLEEFLEET_SHADOW"] for objects in (render(values=LEAST), render(*PRODUCTION))
    ]

    assert shadows == ["true", "false"]


def test_only_the_fleet_reaches_redis_and_the_gateway():
    policies = by_role(render(values=LEAST), "NetworkPolicy")

    def callers(role, port):
        rules = [rule for rule in policies[role]["spec"]["ingress"] if {"port": port} in rule["ports"]]
        assert all(rule["from"] for rule in rules)
        return {peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"] for r in rules for peer in r["from"]}

    assert callers("redis", 6379) == {"worker", "scheduler", "console", "flower"}
    assert callers("gateway", 8081) == {"worker", "scheduler", "console"}
    assert callers("console", 8080) == callers("flower", 5555) == set()
    assert policies["redis"]["spec"]["egress"] == []
    assert {} not in policies["flower"]["spec"]["egress"]


def test_a_change_restarts_only_the_pods_that_read_it():
    before = render(values=LEAST)

    def after(setting):
        return rolled(before, render("--set", setting, values=LEAST))

    assert after("secrets.deskToken.value=rotated") == set()
    assert after("secrets.operatorToken.value=rotated") == {"gateway", "console"}
    assert after("project.files.knowledge/a\\.md=text") == {"worker", "scheduler", "gateway", "console"}
    assert after("image.tag=next") == set(pods(before)) - {"redis"}


def test_an_edited_runbook_restarts_no_pod():
    before, after = (render("--set", f"project.files.runbooks/a\\.toml={text}", values=LEAST) for text in "ab")

    assert rolled(before, after) == set()


def test_an_autoscaler_alone_sets_the_number_of_workers():
    objects = render("--set", "worker.autoscaling.kind=hpa", values=LEAST)
    worker = by_role(objects, "Deployment")["worker"]

    assert "replicas" not in worker["spec"]
    target = by_role(objects, "HorizontalPodAutoscaler")["worker"]["spec"]["scaleTargetRef"]
    assert target["name"] == worker["metadata"]["name"]
    assert set(by_role(objects, "PodDisruptionBudget")) == {"worker"}


def test_a_sections_variables_win_and_reach_the_process_as_the_settings_read_them():
    common = {"env": {"KLEEFLEET_KEEP_DAYS": 1, "KLEEFLEET_LOG_LEVEL": "debug", "KLEEFLEET_PUBLIC_COMMENTS": True}}
    own = {"KLEEFLEET_KEEP_DAYS": 30_000_000, "KLEEFLEET_SCOPE_GROUPS": [1, 2], "KLEEFLEET_PUBLIC_COMMENTS": False}

    found = pods(render(values=LEAST | {"common": common, "worker": {"env": own}}))

    assert [env(found["worker"])[name] for name in (*own, "KLEEFLEET_LOG_LEVEL")] == [
        *("30000000", "[1,2]", "false", "debug")
    ]
    assert env(found["scheduler"])["KLEEFLEET_KEEP_DAYS"] == "1"


def test_a_project_folder_arrives_unchanged_and_without_its_secrets(tmp_path):
    files = {
        "kleefleet.toml": "  # {{ .Values.shadow }}\n\n",
        "knowledge/guía de señales: uno.md": '# Año 🖨\n\tyes: "no" \\n $(HOME) \xa0\x85\x93\u2028',
        "knowledge/a/b.md": "1",
        "knowledge/a_b.md": "2",
        "tools/restart.sh": "#!/bin/sh\n",
    }
    for name, text in (files | {".env": "secret", "tools/.env": "secret", ".kleefleet/a.token": "secret"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "knowledge" / "picture.png").write_bytes(b"\x89PNG")
    (tmp_path / "project.json").write_text(project_values(tmp_path).stdout, encoding="utf-8")

    objects = render("--values", tmp_path / "project.json", values=LEAST)

    data = by_role(objects, "ConfigMap")["project"]["data"]
    (items,) = [
        each["configMap"]["items"] for each in pods(objects)["worker"]["spec"]["volumes"] if "configMap" in each
    ]
    assert {item["path"]: data[item["key"]] for item in items} == files
    assert [item["path"] for item in items if item["mode"] & 0o100] == ["tools/restart.sh"]


def test_a_folder_that_is_no_project_or_holds_a_binary_file_is_refused(tmp_path):
    assert "not a project folder" in project_values(tmp_path).stderr

    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "program").write_bytes(b"\x7fELF\xff")

    assert "program: not UTF-8 text" in project_values(tmp_path).stderr


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"desk": {"url": ""}}, "desk.url is required"),
        ({"desk": {"url": "mesa.example.org"}}, "desk/url"),
        ({"secrets": {}}, "secrets.deskToken is required"),
        ({"secrets": {"deskToken": {"value": "a", "existingSecret": "b"}}}, "keep one"),
        ({"secrets": LEAST["secrets"] | {"redisPassword": {"value": "a/b"}}}, "redisPassword"),
        ({"redis": {"enabled": False}}, "secrets.redisUrl is required"),
        ({"shadow": "no"}, "shadow"),
        ({"worker": {"replica": 3}}, "replica"),
        ({"gateway": {"replicas": 2}}, "replicas"),
        ({"worker": {"autoscaling": {"kind": "keda"}}}, "prometheusUrl is required"),
        ({"worker": {"autoscaling": {"kind": "hpa", "minReplicas": 9}}}, "above maxReplicas"),
        ({"console": {"ingress": {"host": "a.example.org"}}}, "console.allowFrom"),
        ({"directory": REQUESTS["directory"]}, "secrets.directoryPassword"),
        (REQUESTS | {"console": {}}, "set console.url"),
        (REQUESTS | {"console": {"enabled": False}}, "nothing would serve the mailed links"),
        (REQUESTS | {"gateway": {"enabled": False}}, "need gateway.enabled"),
        ({"links": {"ingress": {"host": "a.example.org"}}}, "links.enabled"),
        ({"project": {"files": {".env": "A=b"}}}, ".env"),
        ({"project": {"files": {"knowledge/big.md": "a" * 1_000_001}}}, "project.volume"),
        ({"project": {"files": {"runbooks/a.toml": ""}}, "gateway": {"enabled": False}}, "gateway.enabled"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_values_are_refused_with_their_cause(values, cause):
    done = helm("template", "fleet", CHART, values=LEAST | values)

    assert done.returncode != 0
    assert cause in done.stderr
