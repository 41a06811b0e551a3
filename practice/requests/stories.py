"""The company and its requests, as their files describe them."""

from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from practice.desk import PracticeDesk
from practice.records import DeskCase
from practice.sample import DOMAIN
from shared.toml_file import StrictConfig, load

HERE = Path(__file__).parent
MONTHS = (
    *("enero", "febrero", "marzo", "abril", "mayo", "junio"),
    *("julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre"),
)


class Employee(StrictConfig):
    name: str
    manager: str | None = None
    """An account that the file has listed before."""
    locked: bool = False


class AccessGroup(StrictConfig):
    description: str
    owner: str
    members: tuple[str, ...] = ()
    privileged: bool = False


class Company(StrictConfig):
    staff_approvers: tuple[str, ...]
    people: dict[str, Employee]
    groups: dict[str, AccessGroup]


class NewPassword(StrictConfig):
    of: str
    to: str


class RequestStory(StrictConfig):
    """A request of queue.toml, which says what each key means."""

    requester: str = Field(alias="from")
    subject: str
    text: str
    priority: int = 2
    asks: tuple[str, ...] = ()
    denial: str | None = None
    gains: frozenset[str] = frozenset()
    loses: frozenset[str] = frozenset()
    password: NewPassword | None = None
    ends: Literal["resolved", "escalated", "waiting", "scheduled"] = "resolved"


class _Queue(StrictConfig):
    request: list[RequestStory]


Requests = list[tuple[RequestStory, DeskCase]]


def company() -> Company:
    return load(Company, HERE / "company.toml")


def stories() -> list[RequestStory]:
    return load(_Queue, HERE / "queue.toml").request


@cache
def later_day() -> date:
    """Chosen once, so that a case that is filed before midnight is still known by its day after it."""
    return datetime.now().astimezone().date() + timedelta(weeks=3)


def in_words(day: date) -> str:
    return f"{day.day} de {MONTHS[day.month - 1]}"


def file_request(story: RequestStory, desk: PracticeDesk, domain: str = DOMAIN) -> DeskCase:
    text = story.text.replace("{later}", in_words(later_day()))
    requester = story.requester if "@" in story.requester else story.requester + domain
    return desk.add(story.subject, text, requester=requester, type="Requerimiento", priority=story.priority)
