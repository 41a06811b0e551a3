"""The least that a Python server can do for a run, to show what no tuning can remove. Arguments: port, mode.

`bare` only starts the command. `guarded` starts it under `prlimit`, and syncs a line of one file before and after it.
Neither reads the request, looks for its key, checks a policy, signs, captures output or keeps a time limit.
"""

import asyncio
import os
import shutil
import sys
import tempfile

import uvicorn

TRUE = [shutil.which("true")]
LIMITED = [shutil.which("prlimit"), "--core=0", "--cpu=60", f"--data={2**30}", "--", *TRUE]
ANSWER = b'{"output":""}'


async def run(argv: list[str]) -> None:
    loop, exited = asyncio.get_running_loop(), asyncio.Event()
    pid = os.posix_spawn(argv[0], argv, {"LANG": "C.UTF-8"})
    handle = os.pidfd_open(pid)
    loop.add_reader(handle, exited.set)
    await exited.wait()
    loop.remove_reader(handle)
    os.close(handle)
    if status := os.waitpid(pid, 0)[1]:
        raise RuntimeError(f"{argv} ended with status {status}")


async def guarded_run(record: int) -> None:
    await note(record, b"claimed\n")
    await run(LIMITED)
    await note(record, b"done\n")


async def note(record: int, line: bytes) -> None:
    os.write(record, line)
    await asyncio.get_running_loop().run_in_executor(None, os.fdatasync, record)


def serve(port: int, mode: str, record: int) -> None:
    async def app(_scope, _receive, send) -> None:
        await (guarded_run(record) if mode == "guarded" else run(TRUE))
        await send(
            {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(ANSWER))]}
        )
        await send({"type": "http.response.body", "body": ANSWER})

    uvicorn.run(app, port=port, lifespan="off", access_log=False, log_level="warning")


if __name__ == "__main__":
    with tempfile.TemporaryFile() as file:
        serve(int(sys.argv[1]), sys.argv[2], file.fileno())
