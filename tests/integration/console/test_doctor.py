import json
import os
from types import SimpleNamespace

import pytest
from redis import Redis

from console.doctor.checks import run_checks
from console.starter.project import write_starter
from practice.habits import AWKWARD, SCOPES
from practice.model import ScriptedModel, fail, verdict
from practice.rig import Rig
from practice.server import serve
from shared.runtime.listener import free_port
from shared.store import keys
from tests.simulation.tampering import edit


@pytest.fixture
def desk(tmp_path, monkeypatch, redis_url):
    monkeypatch.chdir(tmp_path)
    Redis.from_url(redis_url).hset(keys.BUCKET, "limit", 6000)
    with serve() as desk:
        desk.add("Silla", "Necesito una silla")
        configure(desk_url=desk.url, desk_token=desk.habits.token, redis_url=redis_url, shadow=False, fallback_group=1)
        yield desk


def configure(**settings):
    os.environ.update({f"KLEEFLEET_{name.upper()}": str(value) for name, value in settings.items()})


def said(grade):
    checks = run_checks(call_model=True).checks
    return "\n".join(f"{each.topic}: {each.found} {each.remedy}" for each in checks if each.grade == grade)


@pytest.mark.parametrize("habits", [{}, AWKWARD])
def test_a_good_desk_passes_with_no_model_and_no_worker_and_is_only_read(desk, habits, redis_url):
    for name, value in habits.items():
        setattr(desk.habits, name, value)

    report = run_checks(call_model=True)

    assert report.ready and not report.proposal
    assert not desk.calls("POST")
    assert Redis.from_url(redis_url).llen(keys.BUCKET_GRANTS) == len(desk.ledger) <= 11


@pytest.mark.parametrize(
    ("habit", "value", "words"),
    [
        ("token", "another", "CGIPassAuth"),
        ("enabled", False, "switch it on"),
        ("scopes", SCOPES - {"cases:claim"}, "lacks the scope cases:claim"),
        ("scopes", SCOPES - {"cases:read"}, "lacks the scope cases:read"),
        ("missing_states", ("En espera",), "configured_states_missing: En espera"),
    ],
)
def test_a_desk_that_would_stop_the_fleet_fails_with_its_remedy_and_halts_nothing(desk, redis_url, habit, value, words):
    setattr(desk.habits, habit, value)

    assert words in said("fail")
    assert not Redis.from_url(redis_url).exists(keys.HALTS)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fallback_group": 77}, "2 (Redes)"),
        ({"poll_seconds": "soon"}, "KLEEFLEET_POLL_SECONDS"),
        ({"desk_url": ""}, "desk.url: is not set"),
        ({"desk_url": "http://127.0.0.1:{port}"}, "Check the host and port"),
        ({"redis_url": "redis://127.0.0.1:{port}"}, "redis: Redis at"),
        ({"gateway_token": "same-token", "operator_token": "same-token"}, "must differ"),
    ],
)
def test_a_wrong_setting_fails_by_name(desk, settings, words):
    configure(**{name: str(value).format(port=free_port()) for name, value in settings.items()})

    assert words in said("fail")


def test_what_only_going_live_needs_is_a_warning_in_shadow_mode(desk):
    desk.habits.scopes = frozenset({"cases:read"})
    configure(shadow=True, fallback_group="")

    assert not said("fail")
    assert "cases:claim" in (warnings := said("warn")) and "fallback_group" in warnings


def test_the_desk_is_asked_even_though_the_fleet_is_halted(desk, redis_url):
    Redis.from_url(redis_url).hset(keys.HALTS, "disabled", "It was off.")
    Redis.from_url(redis_url).hset(keys.BUCKET, "probe_at", 1e12)

    assert "token: The desk accepts it." in said("ok")


def test_a_broken_runbook_fails_and_the_desk_is_still_checked(desk, tmp_path):
    (tmp_path / "runbooks").mkdir()
    (tmp_path / "runbooks/x.toml").write_text("title = ")

    report = run_checks(call_model=True)

    assert [each.topic for each in report.checks if each.grade == "fail"] == ["project"]
    assert "shapes" in [each.topic for each in report.checks]


def test_a_refused_model_key_fails_and_an_overload_does_not(desk):
    with ScriptedModel(verdict(), fail(529), fail(401)) as model:
        os.environ.update(model.environment())

        assert "model:" in said("ok")
        assert "model:" in said("warn")
        assert "ANTHROPIC_API_KEY" in said("fail")


def test_pasting_the_proposal_makes_the_fleet_work_a_desk_of_another_shape(tmp_path, need):
    need("redis-server")
    write_starter(tmp_path)
    with serve(shape="odd") as desk, Rig(tmp_path, desk, gateway_url=None) as rig:
        free = desk.add("Asunto privado", "Relato confidencial", requester="ana@example.org", group=3)
        desk.reply(free, "Comentario reservado")

        first = rig.cli("doctor", redis_url=None)
        with (tmp_path / "kleefleet.toml").open("a") as settings:
            settings.write(first.stdout[first.stdout.index("\n[desk.fields]") :].rpartition("\n\n")[0])
        held = desk.add("Otro", "Ya lo lleva alguien")
        desk.take_over(held)
        second = rig.cli("doctor", "--json", redis_url=None)
        rig.up("redis", "scheduler", "worker").until(lambda: free.escalations)

        assert first.returncode == 1 and "lote[].radicado" in first.stdout
        values = ("privado", "confidencial", "reservado", "ana@", free.number, desk.habits.token)
        assert not [value for value in values if value in first.stdout + second.stdout]
        assert second.returncode == 0 and not json.loads(second.stdout)["proposal"]
        assert free.group == 3 and not desk.calls("POST", held)


def test_the_gateway_and_its_tokens_are_checked_when_it_runs(world):
    def gateway(**settings):
        checks = json.loads(world.rig.cli("doctor", "--json", **settings).stdout)["checks"]
        return [each["grade"] for each in checks if each["topic"] == "gateway"]

    assert gateway() == ["ok"]
    assert gateway(operator_token="another-token") == ["ok", "warn"]
    assert gateway(gateway_token="another-token") == ["fail"]
    assert gateway(gateway_url=f"http://127.0.0.1:{free_port()}") == ["fail"]


def test_a_scope_that_stops_only_its_operation_is_a_warning_that_says_what_is_lost(desk):
    desk.habits.scopes = SCOPES - {"status:write"}

    assert not said("fail")
    assert "status:write: the fleet hands over what it would repair" in said("warn")


def test_a_total_that_leaves_out_internal_notes_fails_until_it_is_mapped_away(desk, tmp_path):
    def public_only(data):
        data["user_content"] |= {"comments": [], "comments_total": 0}

    desk.note(*desk.cases.values(), "NO reiniciar.")
    assert "lists 1 comment, and `comments` gives 1" in said("ok")

    edit(SimpleNamespace(desk=desk), "case", public_only)
    assert 'comments_total = "`null`"' in said("fail")

    (tmp_path / "kleefleet.toml").write_text('[desk.fields]\ncomments_total = "`null`"')
    assert not said("fail")


def test_what_the_fleet_learned_is_shown_and_can_be_cleared(world):
    rig, limit = world.rig, world.desk.habits.field_limit
    world.desk.habits.field_limit = 150
    case = world.handed_over("Impresora", "La impresora IMP-0077 no imprime.")  # Its note shows the probe, so is long.
    world.desk.habits.field_limit = limit

    assert rig.report("traits")["traits"]["corrections"][0]["remedy"] == "shorten"
    assert all("is cut to" in rig.cli(command).stdout for command in ("status", "doctor"))
    assert "PAYLOAD_TOO_LARGE" in rig.cli("case", case.number).stdout
    assert not rig.report("traits", "--clear")["traits"]["corrections"]
