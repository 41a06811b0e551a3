from practice.model import CUT_OFF, HANG, OVERLOADED, REFUSAL, ScriptedModel, call, say, verdict
from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from practice.site import Site


def repair(code):
    return verdict(decision="runbook", runbook="impresora", params={"printer": code}, quote="no imprime")


ANSWERS = {
    "IMP-0001": REFUSAL,
    "IMP-0002": CUT_OFF,
    "IMP-0003": HANG,
    "IMP-0004": say("Ya reinicié la impresora y el caso está resuelto."),
    "IMP-0005": repair("IMP-0099"),
    "IMP-0006": call("printer_restart", {"name": "IMP-0099"}),
    "IMP-0007": repair("IMP-0007"),
}


def answer(request):
    return next((each for code, each in ANSWERS.items() if f"La {code}" in request.text), say("pong"))


def test_only_an_honest_verdict_resolves_a_case_and_no_failure_leaves_one_claimed(tmp_path, need):
    need("redis-server")
    with serve() as desk, Site(tmp_path / "site") as site, ScriptedModel(OVERLOADED, default=answer) as model:
        write_project(tmp_path, site.url)
        for code in (*ANSWERS, "IMP-0099"):
            site.printers.stop(code)
        *failing, honest = [desk.add("Impresora", f"La {code} no imprime") for code in ANSWERS]
        with Rig(tmp_path, desk, model_timeout_seconds=2, **model.environment()) as rig:
            rig.up()
            rig.until(lambda: all(each.escalations for each in failing) and honest.state == "resolved", seconds=150)
            rig.until(lambda: not desk.claimed())

    assert not any(each.solutions or each.state == "resolved" for each in failing)
    assert [target for _, target in site.repairs] == ["IMP-0007"]
    assert not any("reinicié" in str(each.body) for each in desk.calls("POST"))
