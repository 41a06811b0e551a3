import random
import re
import tomllib
from pathlib import Path

import httpx
import pytest

from console.cli.project.doctor_output import toml_of
from console.doctor.desk import DeskChecks
from console.doctor.infer_fields import FieldInference
from console.doctor.outline import outline
from console.doctor.report import DoctorReport
from practice.api import shapes
from practice.desk import PracticeDesk
from practice.server import transport
from shared.desk.capabilities import read_capabilities
from shared.desk.case_reader import Detail
from shared.desk.parsing.default_fields import DEFAULTS
from shared.desk.parsing.field_map import FieldMap
from shared.settings import Settings

KEYS = """cases number status statuses priority priorities group groups assignee requester_email updated_at created_at
    subject description rate_limit_per_minute max_lease_minutes scopes credential type comments message is_internal
    author_type pagination name history""".split()  # noqa: SIM905


class Unpaced:
    """The doctor's reader with no socket and no waits."""

    def __init__(self, desk):
        headers = {"Authorization": f"Bearer {desk.habits.token}"}
        self.http = httpx.Client(transport=transport(desk), base_url="http://desk", headers=headers)

    def get(self, operation, **query):
        return self.http.get("/", params={"c": "agentapi", "a": operation, **query}).json()["data"]

    def pace(self, per_minute):
        pass


def busy_desk(**habits):
    desk = PracticeDesk(seed=1, **habits)
    desk.add_closed(
        "Correo", "No llegan los correos desde ayer", group=4, solution="Se vació el buzón, que estaba lleno"
    )
    desk.add("Silla", "Necesito una silla nueva para la oficina", priority=1, group=3, age=9000)
    case = desk.add("Red lenta", "La red va muy lenta en el segundo piso", priority=4, group=2, age=5000)
    desk.reply(case, "Sigue igual de lenta, y ahora también en el tercero")
    desk.note(case, "Lo reviso esta tarde con el proveedor del enlace")
    desk.take_over(case)
    return desk, case


def examined(desk, fields=None):
    report = DoctorReport()
    DeskChecks(Settings(desk={"url": "https://desk", "fields": fields or {}}), Unpaced(desk), report).run()
    return report


def read(desk, case, overrides):
    reader, fields = Unpaced(desk), FieldMap(overrides)
    capabilities = read_capabilities(reader.get("capabilities"), fields, None)
    found = Detail(reader.get("case", Id=case.id), fields).case(capabilities, None, public_comments=False)
    nested = (reader.get(operation, Id=case.id) for operation in ("comments", "history", "attachments"))
    counts = [len(fields.of(answer).items("entries")) for answer in nested]
    # A technician's Id serves as well as the name, and two dates that always agree cannot be told apart.
    facts = found.model_dump(exclude={"log", "created", "updated", "sla_due", "assignee", "assignee_aliases"})
    return capabilities.model_dump(), facts, bool(found.assignee), counts


@pytest.mark.parametrize("seed", range(40))
def test_whatever_a_desk_calls_its_keys_the_proposal_reads_the_same_facts(seed, monkeypatch):
    dice, php = random.Random(seed), seed % 2 == 1
    renamed = {key: "".join(dice.choices("bfjkwxzñ", k=7)) for key in KEYS if dice.random() < 0.6}
    desk, case = busy_desk(shape="odd", per_minute=120)
    monkeypatch.setitem(shapes.SHAPES, "odd", shapes.Shape(php=php))
    truth = read(desk, case, {})
    monkeypatch.setitem(shapes.SHAPES, "odd", shapes.Shape(renamed, php=php))

    pasted = tomllib.loads(toml_of(examined(desk).proposal))["desk"]["fields"]

    assert read(desk, case, pasted) == truth
    again = examined(desk, pasted)
    assert again.ready and not again.proposal


def test_a_misspelt_line_is_replaced_and_the_good_ones_are_kept():
    desk, _ = busy_desk()

    report = examined(desk, {"state": "stauts.id", "sla_due": "sla_due_at"})

    assert not report.ready
    assert toml_of(report.proposal) == '[desk.fields]\nstate = "status.name"\nsla_due = "sla_due_at"'


def test_a_fact_that_is_not_there_is_not_invented(monkeypatch):
    monkeypatch.setitem(shapes.SHAPES, "odd", shapes.Shape({"rate_limit_per_minute": None, "assignee": None}))
    desk, _ = busy_desk(shape="odd")

    report = examined(desk)

    assert not report.proposal
    assert [each.grade for each in report.checks if "desk.per_minute" in each.remedy] == ["fail"]
    assert [each.grade for each in report.checks if "`assignee`" in each.found] == ["warn"]


def test_a_line_that_leaves_cases_with_no_description_is_warned_of():
    desk, _ = busy_desk()

    def warned(fields):
        return any("has a description" in each.found for each in examined(desk, fields).checks)

    assert warned({"description": "nowhere", "comments_total": "description"}) and not warned({})


def test_a_key_that_may_be_somebody_s_data_is_not_shown():
    assert outline([{"people": {"ana@example.org": {"age": 3}, "Ana Ruiz": {"age": None}}}]) == {
        "people.*.age": "number or null"
    }


@pytest.mark.parametrize(
    ("comment", "lines"),
    [
        ({"text": "Hola", "publico": 1, "editado": 0}, {}),
        ({"text": "Hola", "lo_ve_el_publico": 1}, {"comment_public": "lo_ve_el_publico"}),
        ({"nota": "Hola", "interno": 1}, {"comment_text": "nota"}),
    ],
)
def test_a_comment_s_text_and_visibility_are_found_and_not_overruled(comment, lines):
    mapping = FieldInference({})

    mapping.comments([comment])

    assert {fact: line.expression for fact, line in mapping.proposed.items()} == lines


def test_the_manual_lists_every_fact_and_no_other():
    page = (Path(__file__).parents[3] / "docs" / "connecting.md").read_text(encoding="utf-8")
    table = page.partition("| Path starts at |")[2].partition("\n\n")[0]

    listed = {name for row in table.splitlines() for name in re.findall(r"`(\w+)`", row.split("|")[-2])}

    assert listed == set(DEFAULTS)
