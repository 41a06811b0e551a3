"""The commands whose time depends on their input, on a small one and a tenfold one."""

import json

from benchmarks.fleet.harness import UNLIMITED, bench, file_cases, timed
from benchmarks.learning import Writer

SIZES = (300, 3_000)


def measure(size: int) -> dict[str, float]:
    writer = Writer(groups=6)
    with bench({"per_minute": UNLIMITED}, shadow=True) as (rig, site):

        def command(*args: str) -> float:
            return timed(lambda: rig.cli(*args).check_returncode()) / 1000

        for case in map(writer.case, range(size)):
            facts = {"group": (case.group or 0) + 1, "solution": case.outcome, "age": 600 * (size - case.id)}
            rig.desk.add_closed(case.subject, case.description, **facts)
        rig.up("redis", "gateway")
        seconds = {"init": command("init", "new"), "learn": command("learn"), "learn again": command("learn")}
        seconds["replay"] = command("replay")
        seconds["runbook test"] = command("runbook", "test", writer.text(0, size // 10))
        file_cases(rig.desk, size, site)
        rig.up("scheduler", "worker").until(lambda: rig.log("worker").count("run_ended") >= size, 300)
        seconds["report"] = command("report")
        seconds["invocation list"] = command("invocation", "list")
        seconds["approval list"] = command("approval", "list")
        key = json.loads(rig.cli("audit", "key", "--json").stdout)["public_key"]
        journal = next((rig.folder / ".kleefleet").rglob("*.*.jsonl"))
        seconds["audit verify"] = command("audit", "verify", str(journal), "--public-key", key)
        return seconds


if __name__ == "__main__":
    columns = [measure(size) for size in SIZES]
    print(f"{'Seconds, with this many cases':30}", *(f"{size:>8,}" for size in SIZES))
    for name in columns[0]:
        print(f"{name:30}", *(f"{column[name]:8.2f}" for column in columns))
