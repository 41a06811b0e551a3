"""A company whose fleet has much on its books: `size` cases worked, and a tenth as many of all that waits."""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.fleet.company import Company
from benchmarks.fleet.harness import file_cases, finished, without_holds
from benchmarks.learning import Writer
from practice.records import DeskCase
from practice.sample import DOMAIN

REPORTS_OF_AN_OUTAGE = 4
MCP_SERVER = """
from mcp.server.mcpserver import MCPServer

def look(name: str) -> str:
    "Says whether a service runs."
    return name

server = MCPServer("many")
for n in range({tools}):
    server.add_tool(look, name=f"look_{{n}}")
server.run()
"""


@dataclass
class Crowd:
    """What an operator can act on. Each act takes its own from a list."""

    questions: list[DeskCase]
    offers: list[DeskCase]
    unclear: list[DeskCase]
    links: list[str]
    holds: list[str]
    operators: list[str]
    picked_words: list[str]
    incident: str


def write_inputs(firm: Company, size: int) -> None:
    """Closed cases to learn from, a file of tickets, an MCP server, and repairs that need not hold."""
    writer, folder = Writer(groups=6), firm.rig.folder
    closed = [writer.case(n) for n in range(size)]
    for case in closed:
        facts = {"group": (case.group or 0) + 1, "solution": case.outcome, "age": 600 * (size - case.id)}
        firm.rig.desk.add_closed(case.subject, case.description, **facts)
    tickets = (json.dumps({"subject": case.subject, "body": case.description}) for case in closed)
    _write(folder / "tickets.jsonl", "\n".join(tickets))
    _write(folder / "many.py", MCP_SERVER.format(tools=size // 10))
    _write(folder / "mcp-config.toml", f'[servers.many]\ncommand = "{sys.executable}"\nargs = ["{folder}/many.py"]')
    without_holds(firm.rig)


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")


def work_in_shadow(firm: Company, size: int) -> None:
    rig = firm.rig
    file_cases(rig.desk, size, firm.site)
    rig.up("scheduler", "worker", shadow=True).until(lambda: rig.log("worker").count("run_ended") >= size, 600)


def work_live(firm: Company, size: int) -> Crowd:
    rig, desk, tenth = firm.rig, firm.rig.desk, size // 10
    rig.up("scheduler", "worker").until(lambda: len(finished(desk)) == size, 600)
    questions = [case for case in desk.cases.values() if case.state == "waiting"]
    with desk.lock:
        offers = file_cases(desk, tenth, firm.site, ["repair"])
        for case in offers:
            desk.note(case, "Lo reviso por la tarde.")
    text = "Por favor den acceso a la VPN a María Gómez."
    unclear = [desk.add("VPN para María", text, requester=f"jorge.medina{DOMAIN}") for _ in range(tenth)]
    text = "Solicito acceso de lectura a la carpeta S:\\Archivo{}."
    folders = [desk.add("Acceso a carpeta", text.format(n), requester=f"tomas.vega{DOMAIN}") for n in range(tenth)]
    outages = [case for _ in range(tenth // 2) for case in _outage(firm)]
    links = firm.links(firm.file_grants(tenth))
    rig.until(lambda: all(case.events and not case.lease for case in (*offers, *unclear, *folders, *outages)), 300)
    with firm.gateway() as gateway:
        order = {"until": time.time() + 3600, "reason": "Mantenimiento"}
        holds = [gateway.post("holds", json=order | {"target": f"PC-{n}"}).json()["id"] for n in range(tenth)]
        operators = [f"operator{n}" for n in range(tenth)]
        for name in operators:
            gateway.post("operators", json={"name": name, "role": "technician"}).raise_for_status()
        picked = [each for each in gateway.get("unclear").json() if each["type"] == "group"]
        for each in picked:
            pick = {"case": each["case"], "words": each["words"], "entry": "Nominas-Lectura"}
            gateway.post("picks", json=pick).raise_for_status()
        incident = gateway.get("incidents").json()[0]["id"]
    return Crowd(questions, offers, unclear, links, holds, operators, [each["words"] for each in picked], incident)


def _outage(firm: Company) -> list[DeskCase]:
    desk = firm.rig.desk
    with desk.lock:
        (first,) = file_cases(desk, 1, firm.site, ["repair"])
        others = (f"colega{n}{DOMAIN}" for n in range(1, REPORTS_OF_AN_OUTAGE))
        return [first, *(desk.add(first.subject, first.description, requester=each) for each in others)]
