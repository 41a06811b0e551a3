"""`kleefleet practice`: the practice desk and its services alone, for a fleet that somebody else starts."""

import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from console.demo.requests import RequestDemo, serve_requests
from console.local.supervisor import stop_on_signals
from practice import sample
from practice.drill import outcomes
from practice.habits import AWKWARD
from practice.mail.inbox import WebInbox
from practice.server import serve
from practice.site import Site
from shared.errors import SetupError
from shared.settings import variable
from shared.toml_file import host_and_port

HABITS = {"english": {}, "spanish": AWKWARD, "odd": {"shape": "odd"}}
DIRECTORY_PASSWORD = "practice-not-a-secret"
CONSOLE_URL = "http://127.0.0.1:8080"


def serve_practice_desk(
    *, listen: str, shape: str, per_minute: int, project: Path | None, host: str | None, with_requests: bool
) -> None:
    try:
        bind, port = host_and_port(listen)
    except ValueError as error:
        raise SetupError(f"--listen: {error}") from None
    site_port, inbox_port, directory_port, mail_port = (port + n if port else 0 for n in range(1, 5))
    stop_on_signals()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="kleefleet-site-"))
        desk = stack.enter_context(serve(None, listen, **HABITS[shape], per_minute=per_minute))
        site = stack.enter_context(Site(Path(scratch), f"{bind}:{site_port}"))
        desk_url, site_url = (_reached_at(url, host) for url in (desk.url, site.url))
        lines = f"{variable('desk.url')}={desk_url}\n{variable('desk.token')}={desk.habits.token}\n"
        requests = None
        if with_requests:
            requests = stack.enter_context(serve_requests(directory_port, mail_port, DIRECTORY_PASSWORD))
            inbox = stack.enter_context(WebInbox(requests.mail, CONSOLE_URL, f"{bind}:{inbox_port}"))
            lines += f"{requests.dot_env()}{variable('console.url')}={CONSOLE_URL}\n"
            lines += f"# The approvers' mail is at {inbox.url}\n"
        if project:
            _write_project(project, site_url, lines, requests)
        closed = sample.file_history(desk)
        if requests:
            requests.file(desk)
        queue = sample.file_queue(desk, site, beside_requests=with_requests)
        count = len(queue) + (len(requests.queue) if requests else 0)
        print(f"# A practice desk with {count} open and {closed} closed cases. Its services are at {site_url}")
        print(lines, end="", flush=True)
        unanswered = {case.id: story.answer for story, case in queue if story.answer}
        while True:
            time.sleep(1)
            for case in [desk.cases[each] for each in unanswered if outcomes.ending(desk.cases[each]) == "waiting"]:
                desk.reply(case, unanswered.pop(case.id))
            del desk.ledger[:-10_000]


def _reached_at(url: str, host: str | None) -> str:
    return f"http://{host}:{url.rpartition(':')[2]}" if host else url


def _write_project(folder: Path, site_url: str, variables: str, requests: RequestDemo | None) -> None:
    """Write the sample project. It may replace an earlier copy of the sample, but nothing else."""
    marker = folder / ".practice"
    if not marker.exists():
        sample.empty_folder(folder)
    marker.touch()
    sample.write_project(folder, site_url)
    if requests:
        requests.add_runbooks(folder)
    (folder / ".env").write_text(variables, encoding="utf-8")
