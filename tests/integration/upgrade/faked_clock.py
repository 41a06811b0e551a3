"""Running a process at another date, with libfaketime."""

from pathlib import Path

# libfaketime breaks the system call behind Python's own sleep.
SITECUSTOMIZE = "import select, time\ntime.sleep = lambda seconds: select.select([], [], [], seconds)\n"


def library() -> Path | None:
    return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


def environment(offset: int, scratch: Path) -> dict[str, str]:
    """The variables of a process whose clock is `offset` seconds ahead of the machine's."""
    scratch.mkdir(parents=True, exist_ok=True)
    (scratch / "sitecustomize.py").write_text(SITECUSTOMIZE)
    return {
        # With libc's allocator: the one that Redis comes with reads the clock before libfaketime is ready.
        "LD_PRELOAD": f"{library()} libc.so.6",
        "FAKETIME": f"{offset:+d}",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_DISABLE_SHM": "1",
        "PYTHONPATH": str(scratch),
    }
