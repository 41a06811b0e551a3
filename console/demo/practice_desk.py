"""`kleefleet practice`: the practice desk and its services alone, for a fleet that somebody else starts."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from console.local.supervisor import stop_on_signals
from practice import sample
from practice.drill import outcomes
from practice.habits import AWKWARD
from practice.server import serve
from practice.site import Site
from shared.errors import SetupError
from shared.settings import variable
from shared.toml_file import host_and_port

HABITS = {"english": {}, "spanish": AWKWARD, "odd": {"shape": "odd"}}


def serve_practice_desk(*, listen: str, shape: str, per_minute: int, project: Path | None, host: str | None) -> None:
    try:
        bind, port = host_and_port(listen)
    except ValueError as error:
        raise SetupError(f"--listen: {error}") from None
    stop_on_signals()
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="kleefleet-site-") as scratch,
        serve(None, listen, **HABITS[shape], per_minute=per_minute) as desk,
        Site(Path(scratch), f"{bind}:{port + 1 if port else 0}") as site,
    ):
        desk_url, site_url = (_reached_at(url, host) for url in (desk.url, site.url))
        lines = f"{variable('desk.url')}={desk_url}\n{variable('desk.token')}={desk.habits.token}\n"
        if project:
            _write_project(project, site_url, lines)
        closed, queue = sample.file_history(desk), sample.file_queue(desk, site)
        print(f"# A practice desk with {len(queue)} open and {closed} closed cases. Its services are at {site_url}")
        print(lines, end="", flush=True)
        unanswered = {case.id: story.answer for story, case in queue if story.answer}
        while True:
            time.sleep(1)
            for case in [desk.cases[each] for each in unanswered if outcomes.ending(desk.cases[each]) == "waiting"]:
                desk.reply(case, unanswered.pop(case.id))
            del desk.ledger[:-10_000]


def _reached_at(url: str, host: str | None) -> str:
    return f"http://{host}:{url.rpartition(':')[2]}" if host else url


def _write_project(folder: Path, site_url: str, variables: str) -> None:
    """Write the sample project. It may replace an earlier copy of the sample, but nothing else."""
    marker = folder / ".practice"
    if not marker.exists():
        sample.empty_folder(folder)
    marker.touch()
    sample.write_project(folder, site_url)
    (folder / ".env").write_text(variables, encoding="utf-8")
