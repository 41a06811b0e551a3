"""Values that the tables of examples share."""

from shared.case import Case, Comment
from shared.gateway.schemas import Audit, RepairResult, ToolRun
from shared.run.record import Entry, Run
from shared.verdict import Question, Repair

NOW = 1_800_000_000.0
REPAIR = Repair(runbook="printer", params={"printer": "IMP-0042"}, confidence=0.9)
QUESTION = Question(runbook="printer", text="¿Cuál es el código?")
ASKED = Comment(by="fleet", text="¿Cuál es el código? [kleefleet:waiting:1]")
ANSWER = Comment(by="requester", text="Es la IMP-0042.")
DISPUTE = Comment(by="requester", text="Sigue sin imprimir.")
THANKS = Comment(by="requester", text="Muchas gracias.")
NOTE = Comment(by="technician", text="No la reinicien.", internal=True)


def case(**facts):
    return Case(**{"id": 7, "number": "7", "state": "open", "description": "No imprime.", "version": 1} | facts)


def run(**parts):
    return Run(id="7-a", entry=Entry(row=case(), first_seen=0), agent_id="w", started=0, subject="Impresora", **parts)


def result(outcome, *story, fix_ok=True):
    """`story` holds what each probe saw, and "fix" for a step of the fix."""
    fix = ToolRun(role="fix", tool="restart", args={}, ok=fix_ok, output="", at="")
    steps = [
        fix if each == "fix" else ToolRun(role="probe", tool="status", args={}, ok=True, output="", saw=each, at="")
        for each in story
    ]
    return RepairResult(outcome=outcome, steps=steps, audit=Audit(run_id="r", path="/j", public_key="k"))


PROOF = result("proved", "faulty", "fix", "healthy", "healthy", "healthy")
