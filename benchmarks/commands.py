"""The time of each command, console page and endpoint, on a small input and a tenfold one.

A command is a whole process, timed once. So is an act, since it changes things. A read is the median of three.
"""

import statistics
import sys
import time
from collections.abc import Iterable

import httpx
from selectolax.lexbor import LexborHTMLParser

from benchmarks.fleet import crowd as crowding
from benchmarks.fleet.company import Company, company
from benchmarks.fleet.crowd import Crowd
from benchmarks.fleet.harness import UNLIMITED, timed
from benchmarks.fleet.operator import console

SIZES = (100, 1_000)
UNCLEAR = {"words": "María Gómez", "name": "maria.gomez2"}
PAGES = (
    *("/", "/cases", "/waiting", "/actions", "/runbooks", "/runbooks/impresora", "/traits", "/login"),
    *("/audit", "/audit.csv", "/report", "/report.html", "/api/v1/status", "/api/v1/audit", "/api/v1/report"),
)
GATEWAY_READS = (
    *(
        "state",
        "approvals",
        "approvals/waits?open_within=86400",
        "holds",
        "incidents",
        "incidents/repaired",
        "scheduled",
        "unclear",
    ),
    *("picks", "me", "audit", "operators", "directory/findings", "mail/findings"),
)


class Timings(dict[str, float]):
    """Milliseconds by name. `{}` in a name stands for what the call is about, which differs between runs."""

    def __init__(self, firm: Company) -> None:
        self._rig = firm.rig

    def command(self, line: str, about: object = "") -> None:
        def run() -> None:
            done = self._rig.cli(*line.format(about).split())
            if done.returncode:
                sys.exit(f"`kleefleet {line}` failed:\n{done.stdout}{done.stderr}")

        self[f"kleefleet {line}"] = timed(run)

    def commands(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.command(line)

    def read(self, client: httpx.Client, path: str, about: object = "", *, at: str = "console") -> None:
        times = (timed(lambda: client.get(path.format(about)).raise_for_status()) for _ in range(3))
        self[f"{at} GET {path}"] = statistics.median(times)

    def act(self, client: httpx.Client, path: str, about: object = "", *, at: str = "console", **sent: object) -> None:
        began = time.perf_counter()
        answer = client.post(path.format(about), **sent)
        self[f"{at} POST {path}"] = (time.perf_counter() - began) * 1000
        if answer.is_error:
            sys.exit(f"POST {path} failed: {answer.text}")


def time_reading(times: Timings, firm: Company, web: httpx.Client, crowd: Crowd) -> None:
    times.commands(("status", "holds", "incidents", "picks", "traits", "report", "doctor"))
    times.commands(("operator list", "operator whoami", "audit log", "audit verify", "approval list"))
    times.command("incident {}", crowd.incident)
    times.command("case {}", crowd.offers[0].number)
    for page in PAGES:
        times.read(web, page)
    for page in ("/cases/{}", "/api/v1/cases/{}/offer"):
        times.read(web, page, crowd.offers[0].number)
    times.read(web, "/link/{}", _token(crowd.links[0]))
    with firm.gateway() as gateway:
        for path in GATEWAY_READS:
            times.read(gateway, path, at="gateway")
    with firm.gateway("gateway_token") as gateway:
        times.read(gateway, "runbooks", at="gateway")


def time_acts_in_a_shell(times: Timings, crowd: Crowd) -> None:
    times.command("approve {} --yes", crowd.offers.pop().number)
    times.command("deny {} --yes", crowd.offers.pop().number)
    times.command("pick {} maria.gomez2", crowd.unclear.pop().number)
    times.command("hold IMP-9999 --for 1h --reason Firmware")
    times.command("lift {}", crowd.holds.pop())
    times.command("operator add newcomer --role viewer")
    times.command("operator confirm {}", crowd.operators[0])
    times.command("operator remove {}", crowd.operators.pop())


def time_acts_on_the_web(times: Timings, web: httpx.Client, crowd: Crowd) -> None:
    csrf = LexborHTMLParser(web.get("/waiting").text).css_first("[name=csrf]").attributes["value"]

    def form(path: str, **fields: str) -> None:
        times.act(web, path, data=fields | {"csrf": csrf})

    offered = crowd.offers.pop().number
    form("/offer", case=offered, offer=web.get(f"/api/v1/cases/{offered}/offer").json()["id"], choice="run")
    form("/pick", case=crowd.unclear.pop().number, **UNCLEAR)
    form("/sent", case=crowd.questions.pop().number)
    form("/holds", until="1h", reason="Firmware", target="IMP-9998")
    form("/holds/lift", hold=crowd.holds.pop())
    form("/traits/clear")
    times.act(web, "/api/v1/cases/{}/offer/run", crowd.offers.pop().number)
    times.act(web, "/api/v1/cases/{}/pick", crowd.unclear.pop().number, params=UNCLEAR)
    times.act(web, "/api/v1/cases/{}/sent", crowd.questions.pop().number)
    times.act(web, "/link/{}", _token(crowd.links.pop()), data={"decision": "approve"})
    form("/picks/forget", words=crowd.picked_words.pop())


def _token(link: str) -> str:
    return link.rpartition("/")[2]


def measure(size: int) -> Timings:
    with company({"per_minute": UNLIMITED}, poll_seconds=1, mail_per_hour=size) as firm, console(firm.rig) as web:
        rig, times = firm.rig, Timings(firm)
        crowding.write_inputs(firm, size)
        rig.up("redis", "gateway", "console")
        times.commands(("learn", "replay", "runbook test --file tickets.jsonl"))
        crowding.work_in_shadow(firm, size)
        times.command("report --shadow")
        crowd = crowding.work_live(firm, size)
        web.post("/login", data={"token": str(rig.settings["operator_token"])})
        time_reading(times, firm, web, crowd)
        time_acts_in_a_shell(times, crowd)
        time_acts_on_the_web(times, web, crowd)
        times.commands(("wording", "wording --clear", "backup saved.tar.gz"))
        rig.terminate("gateway")
        times.commands(("restore saved.tar.gz", "tool draft many --all", "tool review", "pack list", "pack add cups"))
        return times


if __name__ == "__main__":
    small, large = map(measure, SIZES)
    print(f"{'Milliseconds, with this many cases':56}", *(f"{size:>7,}" for size in SIZES), f"{'Growth':>7}")
    for name in small:
        print(f"{name.replace('{}', 'X'):56} {small[name]:7.0f} {large[name]:7.0f} {large[name] / small[name]:6.1f}x")
