import pytest

from shared.settings import Settings
from tests.deployment.chart import CHART, LEAST, by_role, helm, pods, render

SECRETS = {"networkCa": "ca", "clientCertificate": "client", "proxyUrl": "http://proxy:3128", "sentinelPassword": "p"}
COMPANY = LEAST | {
    "network": {"noProxy": [".example.org", "fd00::/8"], "ipv6": True},
    "redis": {"enabled": False, "sentinels": ["sentinel-1", "[fd00::2]:26380"]},
    "secrets": LEAST["secrets"]
    | {name: {"value": value} for name, value in (SECRETS | {"redisUrl": "rediss://mymaster/0"}).items()},
}


@pytest.fixture(autouse=True)
def _helm(need):
    need("helm")


def variables(pod):
    return {each["name"]: each.get("value") for each in pod["spec"]["containers"][0]["env"]}


def test_every_process_reads_the_companys_network_from_the_chart(monkeypatch):
    found = pods(render(values=COMPANY))

    for pod in found.values():
        given, [container] = variables(pod), pod["spec"]["containers"]
        secrets = {each["name"]: each["secret"]["items"][0] for each in pod["spec"]["volumes"] if "secret" in each}
        files = {
            f"{each['mountPath']}/{item['path']}": item["key"]
            for each in container["volumeMounts"]
            if (item := secrets.get(each["name"]))
        }
        assert files[given["KLEEFLEET_NETWORK_CA_FILE"]] == "network-ca"
        assert files[given["KLEEFLEET_NETWORK_CERT_FILE"]] == "client-certificate"
        assert {value.rpartition(":")[0] for name, value in given.items() if name.endswith("_LISTEN")} == {"[::]"}
    assert {role for role, pod in found.items() if "KLEEFLEET_NETWORK_PROXY" not in variables(pod)} == {"flower"}
    assert not any("SENTINEL" in name for name in variables(found["gateway"]))
    for name, value in variables(found["worker"]).items():
        monkeypatch.setenv(name, value or "")
    assert Settings().redis.sentinels == COMPANY["redis"]["sentinels"]
    assert Settings().network.no_proxy == COMPANY["network"]["noProxy"]


def test_sentinels_beside_the_bundled_redis_are_refused():
    done = helm("template", "fleet", CHART, values=LEAST | {"redis": {"sentinels": ["sentinel-1"]}})

    assert "redis.sentinels needs redis.enabled=false" in done.stderr


def test_on_openshift_no_pod_has_a_fixed_user_and_each_reaches_dns():
    values = LEAST | {"networkPolicy": {"dnsPorts": [5353]}, "network": {"ipv6": True}}
    objects = render("--set", "common.user=null", values=values)

    assert [role for role, pod in pods(objects).items() if "runAsUser" in pod["spec"]["securityContext"]] == []
    assert pods(objects)["redis"]["spec"]["containers"][0]["args"][:3] == ["--bind", "0.0.0.0", "::"]
    flower = by_role(objects, "NetworkPolicy")["flower"]["spec"]["egress"]
    assert {"port": 5353, "protocol": "UDP"} in [port for rule in flower for port in rule["ports"]]


def test_values_from_before_networks_still_render():
    absent = ("network", "redis.sentinels", "networkPolicy.dnsPorts", *(f"secrets.{name}" for name in SECRETS))

    objects = render("--set", ",".join(f"{key}=null" for key in absent), values=LEAST)

    assert variables(pods(objects)["worker"]) == variables(pods(render(values=LEAST))["worker"])
