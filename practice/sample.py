"""The sample project, and the desk's queue and history that go with it."""

import itertools
import random
import shutil
from pathlib import Path
from typing import Literal

from pydantic import Field

from practice.desk import PracticeDesk
from practice.records import DeskCase
from practice.site import Site
from shared.errors import SetupError
from shared.toml_file import StrictConfig, load, read_toml

HERE = Path(__file__).parent
SITE_URL = "http://127.0.0.1:8001/"
"""As the tools' manifests spell it."""
DOMAIN = "@example.org"


class Story(StrictConfig):
    """A case of cases.toml, which says what each key means."""

    requester: str = Field(alias="from")
    subject: str
    text: str
    type: str = "Incidente"
    priority: int = 2
    attachments: tuple[str, ...] = ()
    stops: str | None = None
    jams: str | None = None
    installs: str | None = None
    locks: bool = False
    answer: str | None = None
    approve: bool = False
    beside_requests: bool = False
    ends: Literal["resolved", "escalated", "waiting", "noted"]
    group: int | None = None
    cites: str | None = None


class Stories(StrictConfig):
    case: list[Story]


def empty_folder(folder: Path) -> Path:
    """The sample project is never written over somebody's own."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise SetupError(f"{folder}: is not empty; name a new folder")
    except OSError as error:
        raise SetupError(f"{folder}: {error.strerror}") from None
    return folder.absolute()


def write_project(folder: Path, site_url: str = SITE_URL) -> None:
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for manifest in (HERE / "project" / "tools").iterdir():
        text = manifest.read_text(encoding="utf-8").replace(SITE_URL, site_url.rstrip("/") + "/")
        (folder / "tools" / manifest.name).write_text(text, encoding="utf-8")


def file_history(desk: PracticeDesk) -> int:
    closed = [
        (subject, text, topic)
        for topic in read_toml(HERE / "history.toml")["topic"]
        for subject, text in itertools.product(topic["subjects"], topic["texts"])
    ]
    random.Random(0).shuffle(closed)
    for n, (subject, text, topic) in enumerate(closed):
        desk.add_closed(
            subject,
            text,
            group=topic["group"],
            type=topic.get("type", "Incidente"),
            solution=topic["solution"],
            age=(len(closed) - n) * 43_200,
            requester=f"persona{n % 60}{DOMAIN}",
        )
    return len(closed)


def file_queue(desk: PracticeDesk, site: Site, *, beside_requests: bool = False) -> list[tuple[Story, DeskCase]]:
    """Break the services, and file the cases about them all at once: all, or the few that go beside requests."""
    stories = [each for each in load(Stories, HERE / "cases.toml").case if each.beside_requests or not beside_requests]
    site.intranet.stop()
    site.disk.fill()
    with desk.lock:
        return [(story, file_story(story, desk, site)) for story in stories]


def file_story(story: Story, desk: PracticeDesk, site: Site) -> DeskCase:
    printers, requester = site.printers, story.requester + DOMAIN
    for name, act in ((story.stops, printers.stop), (story.jams, printers.jam), (story.installs, printers.install)):
        if name:
            act(name)
    if story.locks:
        site.accounts.lock(requester)
    facts = story.model_dump(include={"type", "priority", "attachments"})
    return desk.add(story.subject, story.text, requester=requester, **facts)
