"""Rendering the chart, and reading what it rendered."""

import json
import os
import subprocess
import sys

import yaml

from tests.deployment.containers import REPO

CHART = REPO / "helm" / "kleefleet"
EXAMPLES = sorted(path.name for path in (CHART / "ci").iterdir())
LEAST = {"desk": {"url": "https://mesa.example.org"}, "secrets": {"deskToken": {"value": "desk-token"}}}


def helm(*args, values=None, kubeconfig=os.devnull):
    """Never with the developer's own cluster."""
    argv = ["helm", *map(str, args), *(["--values", "-"] if values else [])]
    env = {"PATH": os.environ["PATH"], "KUBECONFIG": str(kubeconfig), "KUBECACHEDIR": f"{kubeconfig}.cache"}
    return subprocess.run(argv, input=json.dumps(values, ensure_ascii=False), env=env, capture_output=True, text=True)


def template(*args, values=None, release="fleet"):
    done = helm("template", release, CHART, *args, values=values)
    assert done.returncode == 0, done.stderr
    return done.stdout


def render(*args, **options):
    return [each for each in yaml.safe_load_all(template(*args, **options)) if each]


def by_role(objects, *kinds):
    return {e["metadata"]["labels"]["app.kubernetes.io/component"]: e for e in objects if e["kind"] in kinds}


def pods(objects):
    return {role: each["spec"]["template"] for role, each in by_role(objects, "Deployment", "StatefulSet").items()}


def project_values(folder):
    return subprocess.run([sys.executable, REPO / "helm" / "project_values.py", folder], capture_output=True, text=True)
