"""`python -m benchmarks [NAME...]` runs every benchmark, or those named, one after another."""

import ast
import os
import platform
import subprocess
import sys
import time
from pathlib import Path


def runnable(path: Path) -> bool:
    """The other modules here are the benchmarks' shared parts."""
    tests = (ast.unparse(node.test) for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.If))
    return path.stem != "__main__" and "__name__ == '__main__'" in tests


def modules() -> dict[str, str]:
    """Each benchmark's module, by its name. `fleet/budget.py` is named `fleet_budget`."""
    here = Path(__file__).parent
    paths = sorted([*here.glob("*.py"), *here.glob("fleet/*.py")])
    places = (path.relative_to(here).with_suffix("").parts for path in paths if runnable(path))
    return {"_".join(place): ".".join(("benchmarks", *place)) for place in places}


def main(wanted: list[str]) -> None:
    names = modules()
    if set(wanted) - set(names):
        sys.exit(f"usage: python -m benchmarks [NAME...], with names among: {', '.join(names)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = []
    # These need a file of labelled tickets.
    for name in wanted or [name for name in names if name not in ("request_wording", "requests", "routing")]:
        print(f"\n== {name} (load average {os.getloadavg()[0]:.1f})", flush=True)
        began = time.monotonic()
        if subprocess.run([sys.executable, "-m", names[name]]).returncode:
            failed.append(name)
        print(f"   took {time.monotonic() - began:.0f} s")
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
