"""The chart on a real API server. There is no node, so pods are created and admitted but never run."""

import base64
import json
import os
import secrets
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from uuid import uuid4

import pytest
import yaml

from practice import sample
from shared.gateway.schemas import Clearance, RepairRequest
from shared.runtime.listener import free_port
from shared.runtime.subprocesses import ProcessGroup
from tests.deployment.chart import CHART, EXAMPLES, LEAST, helm, project_values, template
from tests.integration.gateway.conftest import rig  # noqa: F401
from tests.integration.tools.packs import fill_in
from tests.waiting import until

# The operators' own schemas are not at hand, so these kinds are only made known to the server.
CUSTOM_KINDS = [
    ("monitoring.coreos.com", "v1", "ServiceMonitor"),
    ("monitoring.coreos.com", "v1", "PrometheusRule"),
    ("keda.sh", "v1alpha1", "ScaledObject"),
]


class Cluster(ProcessGroup):
    def boot(self):
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        port, token = free_port(), secrets.token_hex(16)
        self.port = port
        url, self.kubeconfig = f"https://127.0.0.1:{port}", self.folder / "kubeconfig"
        subprocess.run(["openssl", "genrsa", "-out", self.folder / "accounts.key", "2048"], check=True)
        (self.folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": "certs/apiserver.crt"}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "fleet"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(config))
        self._start(
            f"etcd --data-dir etcd --listen-client-urls {client} --advertise-client-urls {client}"
            f" --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        )
        self._start(
            f"kube-apiserver --etcd-servers {client} --bind-address 127.0.0.1 --advertise-address 127.0.0.1"
            f" --secure-port {port} --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens.csv"
            f" --authorization-mode RBAC --service-account-issuer {url} --service-account-key-file accounts.key"
            " --service-account-signing-key-file accounts.key --service-cluster-ip-range 10.96.0.0/24"
        )
        self.await_start(
            "kube-apiserver", lambda: time.sleep(0.3) or self.ask("get", "--raw", "/readyz").stdout == "ok"
        )
        self._start(
            "kube-controller-manager --kubeconfig kubeconfig --secure-port 0 --leader-elect=false"
            " --controllers deployment,replicaset,statefulset,serviceaccount"
        )
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "fleet", "labels": labels}}
        self.kubectl("create", "-f", "-", text=yaml.safe_dump_all([namespace, *map(definition, CUSTOM_KINDS)]))
        # `wait` fails at once on a definition that has no conditions yet.
        until(lambda: self.ask("wait", "--for=condition=Established", "crd", "--all").returncode == 0)

    def _start(self, command):
        self.start(command.split()[0], command.split(), {"PATH": os.environ["PATH"]})

    def ask(self, *args, text=""):
        argv = ["kubectl", "--kubeconfig", self.kubeconfig, "--cache-dir", self.folder / "cache", *args]
        return subprocess.run(argv, input=text, capture_output=True, text=True)

    def kubectl(self, *args, text=""):
        done = self.ask(*args, text=text)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "-o", "json"))

    def gate(self, manifests):
        strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
        return self.ask("apply", *strictly, "-f", "-", text=manifests)

    def helm(self, *args, values=None):
        done = helm(*args, values=values, kubeconfig=self.kubeconfig)
        assert done.returncode == 0, done.stderr
        return done.stdout


def definition(custom):
    group, version, kind = custom
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def cluster(need, tmp_path_factory):
    for program in ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm", "openssl"):
        need(program)
    folder = tmp_path_factory.mktemp("cluster")
    cluster = Cluster(folder, folder / "logs")
    try:
        cluster.boot()
        yield cluster
    finally:
        cluster.close()


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_passes_strict_validation_and_restricted_pod_security(cluster, example):
    done = cluster.gate(template("-n", "fleet", "--values", CHART / "ci" / example, release="gate"))

    assert done.returncode == 0, done.stderr


def test_the_longest_release_name_gives_valid_names(cluster):
    done = cluster.gate(template("-n", "fleet", values=LEAST, release="a.b-" + "c" * 49))

    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [("livenessProbe", "livelinessProbe", "unknown field"), ("runAsNonRoot: true", "", "PodSecurity")],
)
def test_the_gate_catches_a_planted_fault(cluster, right, wrong, complaint):
    done = cluster.gate(template("-n", "fleet", values=LEAST, release="gate").replace(right, wrong))

    assert done.returncode != 0
    assert complaint in done.stderr


def test_a_release_installs_upgrades_and_rolls_back_with_its_tokens_and_volumes(cluster, tmp_path):
    def admitted():
        return sorted(pod["metadata"]["labels"]["app.kubernetes.io/component"] for pod in cluster.get("pods")["items"])

    def tokens():
        return cluster.get("secret", "kleefleet-secrets")["data"]

    def shadow():
        (worker,) = cluster.get("deployment", "kleefleet-worker")["spec"]["template"]["spec"]["containers"]
        return next(each["value"] for each in worker["env"] if each["name"] == "KLEEFLEET_SHADOW")

    values = LEAST | json.loads(project_values(sample.HERE / "project").stdout)
    notes = cluster.helm("install", "kleefleet", CHART, values=values)
    everyone = ["console", "flower", "gateway", "redis", "scheduler", "worker", "worker"]
    cluster.await_start("kube-controller-manager", lambda: admitted() == everyone)
    generated = tokens()
    assert "SHADOW MODE" in notes
    assert len(set(generated.values())) == 5
    command = next(line for line in notes.splitlines() if "operator-token" in line)
    printed = cluster.kubectl(*shlex.split(command)[1:])
    assert printed == base64.b64decode(generated["operator-token"]).decode()

    newer = shutil.copytree(CHART, tmp_path / "chart")
    about = yaml.safe_load((CHART / "Chart.yaml").read_text()) | {"version": "99.0.0", "appVersion": "99.0.0"}
    (newer / "Chart.yaml").write_text(yaml.safe_dump(about))
    live = "shadow=false,fallbackGroup=1,worker.autoscaling.kind=hpa,monitoring.rules=true"
    assert "LIVE" in cluster.helm("upgrade", "kleefleet", newer, "--reuse-values", "--set", live)
    assert (tokens(), shadow()) == (generated, "false")

    cluster.helm("rollback", "kleefleet", 1)
    assert (tokens(), shadow()) == (generated, "true")

    cluster.helm("uninstall", "kleefleet")
    assert len(cluster.get("persistentvolumeclaims")["items"]) == 2


def test_the_kubernetes_pack_restarts_one_deployment_as_its_service_account(cluster, rig):  # noqa: F811
    account = Path("account").absolute()
    names = {
        "CHANGE-ME-NAMESPACE": "default",
        "CHANGE-ME-DEPLOYMENT": "payroll",
        "namespace: kleefleet": "namespace: fleet",
    }
    fill_in("kubernetes", names | {"[kubernetes]": f'[kubernetes]\nservice_account = "{account}"'})
    cluster.kubectl("apply", "-f", "tools/deployment_rights.yaml")
    cluster.kubectl("create", "deployment", "payroll", "--image", "none", "-n", "default")
    cluster.kubectl("wait", "--for=condition=Available=False", "deployment/payroll", "-n", "default")
    rig.write(account / "token", cluster.kubectl("create", "token", "kleefleet-repairs"))
    rig.write(account / "ca.crt", (cluster.folder / "certs/apiserver.crt").read_text())
    os.environ.update(KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=str(cluster.port))
    request = RepairRequest(runbook="kubernetes", params={}, case="1", first_seen=time.time())

    key = uuid4()
    rig.start().client.start(key, Clearance(ticket=rig.ticket(key, request), seconds=60))
    # There is no kubelet, so the test reports for one that the restarted pod is ready.
    pod = until(lambda: next(filter(was_restarted, cluster.get("pods", "-n", "default")["items"]), None))
    ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    cluster.kubectl(
        "patch", "pod", pod["metadata"]["name"], "-n", "default", "--subresource=status", "-p", json.dumps(ready)
    )

    assert rig.finish(key, request).outcome == "proved"


def was_restarted(pod):
    return "kleefleet/restarted-by" in pod["metadata"].get("annotations", {})
