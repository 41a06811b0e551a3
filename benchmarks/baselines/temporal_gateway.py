"""A tool's run as a Temporal workflow, named by the idempotency key. Arguments: port, Temporal's address.

It takes Temporal's shortest path: the worker is in the caller's process, the start is eager, the activity is local,
and the workflow runs with no sandbox.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import uvloop
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from benchmarks.baselines.endpoint import run_tool, server

QUEUE = "tools"


@activity.defn
def tool() -> str:
    return run_tool()


@workflow.defn
class ToolRun:
    @workflow.run
    async def run(self) -> str:
        return await workflow.execute_local_activity(tool, start_to_close_timeout=timedelta(seconds=10))


async def main(port: int, address: str) -> None:
    client = await Client.connect(address)

    async def run_once(key: str) -> str:
        return await client.execute_workflow(ToolRun.run, id=key, task_queue=QUEUE, request_eager_start=True)

    async with Worker(
        client,
        task_queue=QUEUE,
        workflows=[ToolRun],
        activities=[tool],
        activity_executor=ThreadPoolExecutor(100),
        workflow_runner=UnsandboxedWorkflowRunner(),
    ):
        await server(port, run_once).serve()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
