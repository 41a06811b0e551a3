"""The guide's flow as a DBOS workflow, with a step for each request. It has no queue, no poll and no judgement."""

from collections.abc import Callable
from typing import Any

from dbos import DBOS

from benchmarks.baselines.guide_flow import GuideFlow


class DurableFlow(GuideFlow):
    def call(self, op: str, case: int | None = None, body: dict[str, Any] | None = None, **query: Any) -> Any:
        return DBOS.run_step({"name": op}, super().call, op, case, body, **query)


def launch(flow: DurableFlow, database: str) -> Callable[[int, str], None]:
    """The workflow that works one case."""

    @DBOS.workflow()
    def work(case: int, kind: str) -> None:
        flow.open(case)
        flow.finish(case, kind)

    DBOS(config={"name": "baseline", "system_database_url": database, "log_level": "WARNING"})
    DBOS.launch()
    return work
