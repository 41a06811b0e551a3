import re
import runpy
from typing import get_args

import yaml
from pydantic import BaseModel

from shared.settings import Settings, variable
from shared.store.fleet.halts import Reason
from tests.deployment.chart import CHART
from tests.deployment.containers import REPO

PACKAGES = ("console", "gateway", "judgement", "learning", "scheduler", "shared", "workers")


def variables(model=Settings, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from variables(field.annotation, f"{name}.")
        else:
            yield variable(prefix + name)


def explained(heading):
    """The first column of the table under this heading of the operations page."""
    section = (REPO / "docs" / "operations.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return set(re.findall(r"(?m)^\| `(\w+)`", section))


def test_the_configuration_page_is_what_the_settings_give():
    script = runpy.run_path(str(REPO / "scripts" / "settings_page.py"))
    page = script["PAGE"].read_text(encoding="utf-8")

    assert page == script["page"](), "run: .venv/bin/python scripts/settings_page.py"
    assert set(re.findall(r"`(KLEEFLEET_\w+)`", page)) == set(variables())


def test_every_variable_in_the_deployment_files_is_a_setting():
    files = [*CHART.rglob("*.*"), *REPO.glob("docker-compose*"), REPO / "Dockerfile", REPO / ".env.example"]

    named = {name for path in files for name in re.findall(r"KLEEFLEET_[A-Z_]+", path.read_text())}

    assert named and named <= set(variables())


def test_no_variable_has_a_name_that_kubernetes_sets():
    assert [name for name in variables() if name.endswith(("_PORT", "_SERVICE_HOST"))] == []


def test_every_halt_is_explained():
    assert explained("Halts") == set(get_args(Reason))


def test_every_alert_is_explained():
    code = "".join(path.read_text() for package in PACKAGES for path in (REPO / package).rglob("*.py"))

    assert explained("Alerts that the fleet sends") == set(re.findall(r'alerts\.send\(\s*"(\w+)"', code))


def test_every_prometheus_rule_is_explained():
    (group,) = yaml.safe_load((CHART / "files" / "alerts.yaml").read_text())["groups"]

    assert explained("Prometheus rules") == {rule["alert"] for rule in group["rules"]}
