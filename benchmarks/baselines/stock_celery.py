"""The baseline of fleet_memory: the guide's flow as one task on stock Celery."""

import os
from functools import cache

import anthropic
from celery import Celery

from benchmarks.baselines.guide_flow import GuideFlow

app = Celery("baseline", broker=os.environ.get("KLEEFLEET_REDIS_URL"))


@cache
def clients() -> tuple[GuideFlow, anthropic.Anthropic]:
    return GuideFlow(os.environ["KLEEFLEET_DESK_URL"], os.environ["KLEEFLEET_DESK_TOKEN"]), anthropic.Anthropic()


@app.task(name="work")
def work(case: int, kind: str) -> None:
    flow, model = clients()
    text = str(flow.open(case)["user_content"])
    model.messages.create(model="scripted", max_tokens=1024, messages=[{"role": "user", "content": text}])
    flow.finish(case, kind)
