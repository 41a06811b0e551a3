"""`kleefleet run`: every process on one machine, against a real desk."""

import sys
import time

from console.local.log_relay import LogRelay, for_people
from console.local.plan import FLOWER_USER, LocalPlan, plan, secret_path
from console.local.supervisor import Supervisor, lock_state_dir, stop_on_signals
from shared.errors import SetupError
from shared.settings import Settings, load_settings, missing, variable

GRACE_SECONDS = 35


def run(workers: int) -> None:
    stop_on_signals()
    settings = load_settings(with_generated=False)
    _check_desk(settings)
    with lock_state_dir(settings.state_dir) as lock:
        supervisor = Supervisor(plan(settings, workers=workers), settings.state_dir, lock)
        try:
            _supervise(supervisor, settings)
        except KeyboardInterrupt:
            _say("Stopping: the workers are handing over their cases. Press Ctrl-C again to stop at once.")
        finally:
            supervisor.stop(GRACE_SECONDS)


def _check_desk(settings: Settings) -> None:
    if not settings.desk.url:
        error = missing("desk.url", "`run` works a real desk")
        raise SetupError(f"{error}\n`kleefleet init` starts a project, and `kleefleet demo` needs no desk.")
    if not settings.desk.token and not settings.desk.token_file:
        raise missing("desk.token", "the desk answers only to its credential")


def _supervise(supervisor: Supervisor, settings: Settings) -> None:
    relay = LogRelay([supervisor.log_path(name) for name in supervisor.local_plan.processes])
    _say("Starting " + ", ".join(supervisor.local_plan.processes) + "...")
    supervisor.launch()
    supervisor.await_up()
    _say(_banner(supervisor.local_plan, settings))
    while True:
        for name, line in relay.new_lines():
            if name != "redis":
                print(for_people(name, line) if sys.stdout.isatty() else line, flush=True)
        for line in supervisor.restart_dead():
            _say(line)
        time.sleep(0.25)


def _banner(local_plan: LocalPlan, settings: Settings) -> str:
    # The token is never printed: this output often ends up in a service manager's journal.
    generated = variable("operator.token") in local_plan.variables
    token = f"the token in {secret_path(settings, 'operator')}" if generated else variable("operator.token")
    processes = local_plan.processes
    rows = {
        "Desk": settings.desk.url,
        "Console": f"{processes['console'].url}  (log in with {token})",
        "Flower": f"{processes['flower'].url}  (user {FLOWER_USER}, with flower.password or else that token)",
        "Gateway": processes["gateway"].url if "gateway" in processes else None,
        "Links": _where_links_lead(local_plan, settings) if settings.mail.url else None,
        "Metrics": " ".join(f"{processes[name].url}/metrics" for name in ("scheduler", "worker")),
        "Logs": settings.state_dir / "logs",
    }
    mode = (
        f"SHADOW MODE: cases are read and judged, and nothing is written or repaired.\n"
        f"To go live, set {variable('shadow')}=false, or shadow = false in kleefleet.toml, and start again."
        if settings.shadow
        else "LIVE: the fleet claims cases, writes on them and runs repairs."
    )
    return "\n".join(["The fleet is running.", *(f"  {name:<8} {text}" for name, text in rows.items() if text), mode])


def _where_links_lead(local_plan: LocalPlan, settings: Settings) -> str | None:
    if own := local_plan.variables.get(variable("console.url")):
        return f"{own}  (approvers on other machines need an address that they can reach: set console.url)"
    return settings.console.url


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
