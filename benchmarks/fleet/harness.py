"""What the fleet's benchmarks share: a desk with its services and project, a mix of cases, and process figures."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from practice import sample
from practice.desk import PracticeDesk
from practice.records import DeskCase
from practice.rig import Rig
from practice.server import serve
from practice.site import Site

UNLIMITED = 600_000
MIX = ("repair", "referral", "repair", "referral", "question")
ENDS = {"repair": "resolved", "referral": "open", "question": "waiting"}
TEXTS = {
    "repair": ("No puedo imprimir", "La impresora IMP-{n:04d} no imprime."),
    "referral": ("Silla rota", "La silla del puesto {n} perdió una rueda."),
    "question": ("Impresora", "La impresora no imprime."),
}
KINDS = {subject: kind for kind, (subject, _) in TEXTS.items()}


@contextmanager
def bench(habits: dict[str, Any], **settings: object) -> Iterator[tuple[Rig, Site]]:
    with tempfile.TemporaryDirectory() as scratch, serve(**habits) as desk, Site(Path(scratch, "site")) as site:
        sample.write_project(Path(scratch), site.url)
        # Past the default hourly limit, repairs would wait for approval and never finish.
        with Rig(Path(scratch), desk, repairs_per_hour=1_000_000, **settings) as rig:
            yield rig, site


def without_holds(rig: Rig) -> None:
    """A printer's repair is then proved by the first probe that sees health."""
    runbook = rig.folder / "runbooks" / "impresora.toml"
    text = runbook.read_text(encoding="utf-8")
    runbook.write_text(text.replace("[probe]", "[probe]\nhold_seconds = 0"), encoding="utf-8")


def file_cases(
    desk: PracticeDesk, count: int, site: Site | None = None, mix: Sequence[str] = MIX, **facts: Any
) -> list[DeskCase]:
    """Each repair has a stopped printer of its own."""
    cases = []
    with desk.lock:
        for n in range(len(desk.cases), len(desk.cases) + count):
            subject, text = TEXTS[kind := mix[n % len(mix)]]
            if site and kind == "repair":
                site.printers.stop(f"IMP-{n:04d}")
            cases.append(desk.add(subject, text.format(n=n), requester=f"persona{n}@example.org", **facts))
    return cases


def kind_of(subject: str) -> str:
    return KINDS[subject]


def finished(desk: PracticeDesk, start: float = 0, end: float = float("inf")) -> list[DeskCase]:
    """The cases that reached their right ending in this time."""
    ends = (call for call in desk.ledger if call.effect and call.op in ("changeStatus", "escalate"))
    cases = [desk.cases[call.case or 0] for call in ends if start <= call.at < end]
    return [case for case in cases if case.state == ENDS[kind_of(case.subject)]]


def family(rig: Rig, *names: str) -> list[psutil.Process]:
    parents = [psutil.Process(rig.pid(name)) for name in names]
    return [each for parent in parents for each in (parent, *parent.children(recursive=True))]


def cpu_seconds(rig: Rig, *names: str) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in family(rig, *names)))


def mebibytes(rig: Rig, *names: str) -> float:
    """Proportional set size where the system gives it, so that pages shared after a fork count once."""
    total = 0
    for process in family(rig, *names):
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 2**20


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def timed(act: Callable[[], object]) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    act()
    return (time.perf_counter() - began) * 1000
