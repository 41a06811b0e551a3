"""The compose files as Compose itself resolves them, and their services as local processes."""

import json
import os
import re
import shutil
import subprocess

import httpx
import pytest

from practice import sample
from practice.mail import links
from practice.mail.server import LINK
from practice.server import serve
from practice.site import Site
from tests.deployment.containers import IMAGE, REPO, Containers

SECRETS = {
    "KLEEFLEET_DESK_TOKEN": "desk-secret",
    "KLEEFLEET_GATEWAY_TOKEN": "gateway-secret-of-some-length",
    "KLEEFLEET_OPERATOR_TOKEN": "operator-secret-of-some-length",
    "KLEEFLEET_FLOWER_PASSWORD": "flower-secret",
}


@pytest.fixture
def compose(need, tmp_path):
    """Resolves the files in a folder of their own, with .env.example filled in as `.env` if any value is given."""
    for path in REPO.glob("docker-compose*.yml"):
        shutil.copy(path, tmp_path)

    def resolve(**filled):
        text = (REPO / ".env.example").read_text()
        for name, value in filled.items():
            text, count = re.subn(rf"(?m)^{name}=.*$", "" if value is None else f"{name}={value}", text)
            assert count == 1, name
        if filled:
            (tmp_path / ".env").write_text(text)
        argv = [need("docker-compose"), "config", "--format", "json"]
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)
        return json.loads(done.stdout) if done.returncode == 0 else done.stderr

    return resolve


def network_owner(name, service):
    mode = service.get("network_mode", "")
    return mode.removeprefix("service:") if mode.startswith("service:") else name


class Engine(Containers):
    def __init__(self, folder, services):
        super().__init__(folder, services)
        self.services = services
        # One that shares another's network can be reached only by a name that the other has there.
        for name, service in services.items():
            if (owner := network_owner(name, service)) != name:
                self.address[name] = self.address[owner]
                del self.hosts[name]
        for name, service in services.items():
            for network in filter(None, service.get("networks", {}).values()):
                self.hosts |= dict.fromkeys(network.get("aliases", []), self.address[name])

    def up(self):
        def start_what_can():
            for name, service in self.services.items():
                needs = service.get("depends_on", {}).items()
                if name not in self.named and all(self.meets(other, need["condition"]) for other, need in needs):
                    self._start(name, service)
            return len(self.named) == len(self.services)

        self.until(start_what_can)
        for name, service in self.services.items():
            if "test" in service.get("healthcheck", {}):
                self.until(lambda name=name: self.meets(name, "service_healthy"))

    def meets(self, name, condition):
        if name not in self.named:
            return False
        if condition == "service_completed_successfully":
            return self.named[name].process.poll() == 0
        kind, *test = self.services[name]["healthcheck"]["test"]
        return self.execute(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *test).returncode == 0

    def _start(self, name, service):
        mounts = [(self.volume(f"{name}-tmp"), target, False) for target in service.get("tmpfs", [])]
        for each in service.get("volumes", []):
            source = each["source"] if each["type"] == "bind" else self.volume(each.get("source", f"{name}-tmpfs"))
            mounts.append((source, each["target"], each.get("read_only")))
        entrypoint = service.get("entrypoint") or (IMAGE.entrypoint if "build" in service else [])
        ports = [6379, 8000, 8001, 8002, *map(int, IMAGE.last("EXPOSE").split())]
        self.run(
            name,
            entrypoint + service["command"],
            IMAGE.env | {key: value for key, value in service.get("environment", {}).items() if value is not None},
            mounts,
            user=service.get("user", IMAGE.last("USER")).partition(":")[0],
            workdir=IMAGE.last("WORKDIR"),
            ports=ports if network_owner(name, service) == name else [],
        )


@pytest.mark.parametrize("filled", [{}, SECRETS], ids=["demo", "real"])
def test_every_service_is_confined_and_published_on_loopback_alone(compose, filled):
    services = compose(**filled)["services"]

    assert all(each["read_only"] and each["cap_drop"] == ["ALL"] for each in services.values())
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    assert (
        not services[network_owner("gateway", services["gateway"])]["networks"].keys()
        & services["redis"]["networks"].keys()
    )
    # Either would stop `--scale worker=N`.
    assert not {"ports", "container_name"} & services["worker"].keys()


def test_each_service_gets_only_the_secrets_that_it_needs(compose):
    requests = {
        "KLEEFLEET_DIRECTORY_PASSWORD": "directory-secret",
        "DIRECTORY_CA_FILE": "./authority-secret.pem",
        "KLEEFLEET_MAIL_URL": "smtps://mesa:mail-secret@example.org",
        "KLEEFLEET_MAIL_PASSWORD": "smtp-secret",
        "COMPOSE_PROFILES": "links",
    }
    services = compose(**SECRETS, **requests, ANTHROPIC_API_KEY="model-secret")["services"]

    assert {name: set(re.findall(r"(\w+)-secret", json.dumps(each))) for name, each in services.items()} == {
        "worker": {"desk", "gateway", "model"},
        "scheduler": {"desk", "gateway"},
        "gateway": {"gateway", "operator", "model", "directory", "authority", "mail", "smtp"},
        "links": set(),
        "console": {"desk", "operator"},
        "flower": {"flower"},
        "redis": set(),
        "project": set(),
    }


def test_the_gateway_finds_the_directorys_authority_and_the_address_for_links(compose, tmp_path):
    plain = compose(**SECRETS)["services"]["gateway"]["environment"]
    gateway = compose(DIRECTORY_CA_FILE="./ca.pem", KLEEFLEET_CONSOLE_URL="https://a.example.org")["services"][
        "gateway"
    ]

    sources = {each["target"]: each["source"] for each in gateway["volumes"]}
    assert sources[gateway["environment"]["KLEEFLEET_DIRECTORY_CA_FILE"]] == str(tmp_path / "ca.pem")
    assert gateway["environment"]["KLEEFLEET_CONSOLE_URL"] == "https://a.example.org"
    assert (plain["KLEEFLEET_DIRECTORY_CA_FILE"], plain["KLEEFLEET_CONSOLE_URL"]) == ("", "http://127.0.0.1:8080")


def test_a_real_desk_starts_in_shadow_and_shares_nothing_with_the_demo(compose):
    demo, real = compose(), compose(KLEEFLEET_DESK_URL="https://mesa.example.org", KLEEFLEET_SHADOW=None)

    assert real["services"]["worker"]["environment"]["KLEEFLEET_SHADOW"] == "true"
    assert real["services"]["gateway"]["environment"]["KLEEFLEET_SHADOW"] == "true"
    assert compose(KLEEFLEET_SHADOW="false")["services"]["gateway"]["environment"]["KLEEFLEET_SHADOW"] == "false"
    assert real["name"] != demo["name"]
    assert "demo" not in json.dumps([each.get("environment") for each in real["services"].values()])


def test_a_real_desk_is_never_silently_replaced_by_the_demo(compose):
    assert "a real desk needs COMPOSE_FILE" in compose(KLEEFLEET_DESK_URL="https://a.example.org", COMPOSE_FILE=None)


def mailed_link(engine):
    page = httpx.get(f"http://{engine.address['practice']}:8002/mail/1", trust_env=False, timeout=30).text
    return (found := LINK.search(page.replace('"', " "))) and found[0]


@pytest.mark.usefixtures("can_confine")
def test_the_demo_resolves_cases_and_takes_an_approval_with_no_set_up(compose, tmp_path):
    with Engine(tmp_path, compose()["services"]) as engine:
        engine.up()

        engine.until(lambda: '"ending": "resolved"' in engine.log("worker"))
        login = ("operator", "demo-operator-token")
        assert engine.until(lambda: engine.status("flower", 5555, "/tasks", auth=login)) == 200

        link = engine.until(lambda: mailed_link(engine))
        assert links.decide(link.replace("127.0.0.1", engine.address["console"]), approve=True)
        engine.until(lambda: links.look(link.replace("127.0.0.1", engine.address["console"])) == "spent")


@pytest.mark.usefixtures("can_confine")
def test_two_workers_work_a_real_desk_with_only_a_dot_env(compose, tmp_path):
    with serve() as desk, Site(tmp_path / "site") as site:
        sample.write_project(tmp_path / "my-project", site.url)
        (tmp_path / "my-project" / ".env").write_text("KLEEFLEET_OPERATOR_TOKEN=for-nobody\n")
        mine = {"KLEEFLEET_DESK_URL": desk.url, "KLEEFLEET_DESK_TOKEN": desk.habits.token, "KLEEFLEET_SHADOW": "false"}
        services = compose(**SECRETS | mine, PROJECT_DIR="./my-project")["services"]
        # The demo's test starts these two.
        del services["console"], services["flower"]
        with Engine(tmp_path, services | {"worker-2": services["worker"]}) as engine:
            engine.up()
            site.printers.stop("IMP-0101")
            case = desk.add("No imprime", "La impresora IMP-0101 no imprime")

            engine.until(lambda: case.state == "resolved" and not desk.claimed())
            assert sum(site.repairs.values()) == 1
            assert not (engine.volume("project") / ".env").exists()
            assert (engine.volume("gateway") / "gateway").is_dir()


def test_what_calls_outside_finds_the_companys_files_and_the_rest_has_no_key(compose, tmp_path):
    services = compose(**SECRETS, NETWORK_CA_FILE="./ca.pem", NETWORK_CERT_FILE="./client.pem")["services"]

    for name in ("worker", "scheduler", "gateway", "console"):
        sources = {each["target"]: each["source"] for each in services[name]["volumes"]}
        given = services[name]["environment"]
        assert sources[given["KLEEFLEET_NETWORK_CA_FILE"]] == str(tmp_path / "ca.pem")
        assert sources[given["KLEEFLEET_NETWORK_CERT_FILE"]] == str(tmp_path / "client.pem")
    assert "client.pem" not in json.dumps(services["flower"])
