"""A tool's run as a DBOS workflow of one step, named by the idempotency key. Arguments: port, database URL."""

import asyncio
import sys

from dbos import DBOS, SetWorkflowID

from benchmarks.baselines.endpoint import run_tool, server

step = DBOS.step()(run_tool)


@DBOS.workflow()
def workflow() -> str:
    return step()


def run_once(key: str) -> str:
    with SetWorkflowID(key):
        return workflow()


if __name__ == "__main__":
    DBOS(config={"name": "baseline", "system_database_url": sys.argv[2], "log_level": "WARNING"})
    DBOS.launch()
    server(int(sys.argv[1]), lambda key: asyncio.to_thread(run_once, key)).run()
