"""The chart's pods as local processes, with their rendered commands, variables, mounts and probes."""

import base64
import json
import re

import httpx
import pytest

from practice import sample
from practice.server import serve
from practice.site import Site
from tests.deployment.chart import by_role, pods, project_values, render
from tests.deployment.containers import IMAGE, Containers


class Node(Containers):
    def __init__(self, folder, objects):
        self.pods = pods(objects)
        super().__init__(folder, self.pods)
        self.data = {(each["kind"], each["metadata"]["name"]): each.get("data") for each in objects}
        for role, service in by_role(objects, "Service").items():
            if role in self.pods:
                (port,) = service["spec"]["ports"]
                assert service["spec"]["selector"].items() <= self.pods[role]["metadata"]["labels"].items()
                assert port["port"] == self.ports(role)[port["targetPort"]]
                self.hosts[service["metadata"]["name"]] = self.address[role]

    def container(self, role):
        return self.pods[role]["spec"]["containers"][0]

    def ports(self, role):
        return {each["name"]: each["containerPort"] for each in self.container(role)["ports"]}

    def secret(self, name, key):
        return base64.b64decode(self.data["Secret", name][key]).decode()

    def start_pod(self, role):
        spec, container, env = self.pods[role]["spec"], self.container(role), {}

        def expanded(text):
            return re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], text)

        for each in container["env"]:
            env[each["name"]] = (
                expanded(each["value"]) if "value" in each else self.secret(**each["valueFrom"]["secretKeyRef"])
            )
        for volume in spec.get("volumes", []):
            self._fill(self.volume(f"{role}-{volume['name']}"), volume)
        self.run(
            role,
            [expanded(word) for word in container.get("command", IMAGE.entrypoint) + container["args"]],
            IMAGE.env | env,
            [
                (self.volume(f"{role}-{each['name']}"), each["mountPath"], each.get("readOnly"))
                for each in container["volumeMounts"]
            ],
            user=spec["securityContext"]["runAsUser"],
            workdir=container.get("workingDir", "/"),
            ports=self.ports(role).values(),
        )

    def _fill(self, folder, volume):
        """As the kubelet lays it out: the files are in a hidden folder, behind symbolic links."""
        source = volume.get("configMap") or volume.get("secret") or {}
        for item in source.get("items", []):
            path = folder / "..2000_01_01" / item["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            if "secretName" in source:
                path.write_text(self.secret(source["secretName"], item["key"]))
            else:
                path.write_text(self.data["ConfigMap", source["name"]][item["key"]])
        for path in folder.glob("..2000_01_01/*"):
            if not (folder / path.name).exists():
                (folder / path.name).symlink_to(path.relative_to(folder))

    def passes(self, role, kind):
        probe = self.container(role)[kind]
        if "exec" in probe:
            return self.execute(role, *probe["exec"]["command"]).returncode == 0
        return self.status(role, self.ports(role)[probe["httpGet"]["port"]], probe["httpGet"]["path"]) == 200


@pytest.mark.usefixtures("can_confine")
def test_the_rendered_pods_work_cases_take_a_new_token_and_outlive_redis(need, tmp_path):
    need("helm")
    with serve() as desk, Site(tmp_path / "site") as site:
        sample.write_project(tmp_path / "project", site.url)
        values = json.loads(project_values(tmp_path / "project").stdout) | {
            "desk": {"url": desk.url},
            "shadow": False,
            "links": {"enabled": True},
            "secrets": {"deskToken": {"value": desk.habits.token}},
        }

        def report(printer):
            site.printers.stop(printer)
            return desk.add("No imprime", f"La impresora {printer} no imprime")

        with Node(tmp_path, render(values=values)) as node:
            for role in node.pods:
                node.start_pod(role)
            for role in node.pods:
                node.until(lambda role=role: node.passes(role, "readinessProbe"))

            first = report("IMP-0101")
            node.until(lambda: first.state == "resolved" and not desk.claimed())
            login = ("operator", node.secret("fleet-kleefleet-secrets", "flower-password"))
            assert node.status("flower", 5555, "/", auth=login) == 200
            assert node.status("console", 8080, "/login") == 200
            assert node.status("links", 8080, "/login") == 404
            unknown = httpx.get(f"http://{node.address['links']}:8080/link/{'a' * 43}", trust_env=False, timeout=30)
            assert "no es válido" in unknown.text
            # The commands that NOTES.txt and the manual give, each in the pod that they name.
            for role, *command in (("worker", "doctor"), ("console", "case", first.number)):
                done = node.execute(role, "kleefleet", *command)
                assert done.returncode == 0, done.stdout + done.stderr

            desk.habits.token = "kma_rotated"
            for role in ("worker", "scheduler"):
                (node.volume(f"{role}-desk-token") / "token").write_text(desk.habits.token)
            second = report("IMP-0102")
            node.until(lambda: second.state == "resolved" and not desk.claimed())

            node.execute("redis", "redis-cli", "-h", "127.0.0.1", "shutdown")
            node.until(lambda: not node.passes("worker", "readinessProbe"))
            assert all(node.passes(role, "livenessProbe") for role in node.pods if role != "redis")
            assert list(node.volume("redis-state").glob("appendonly*"))
            assert sum(site.repairs.values()) == 2
