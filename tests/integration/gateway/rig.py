"""A project folder with small real tools, and a gateway on it: in a thread, or as a process that can be killed."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import httpx
import psutil

from gateway.main import GatewayServer
from shared.errors import UnavailableError
from shared.gateway.client import Gateway
from shared.gateway.schemas import Clearance, RepairRequest
from shared.settings import load_settings
from tests.waiting import until

FLEET, OPERATOR, CALLER = "fleet-token-0123456789", "operator-token-0123456789", "caller-token-0123456789"

# A service is a file in site/. Beside it, NAME.hold keeps a restart going, and NAME.broken makes it useless.
STATUS = 'while [ -e "site/$1.slow" ]; do touch "site/$1.probing"; sleep 0.02; done; cat "site/$1"'
RESTART = """echo $$ >> "site/$1.restarts"
while [ -e "site/$1.hold" ]; do sleep 0.02; done
[ -e "site/$1.broken" ] || echo running > "site/$1"
[ ! -e "site/$1.errors" ]"""
NAME = '[args.name]\ntype = "string"\nrequired = true\npattern = "[A-Z]+-[0-9]+"\n'


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def whole_lines(path):
    """Leaves out a line that is still being written."""
    return Path(path).read_bytes().split(b"\n")[:-1]


def events(audit):
    return [next(iter(json.loads(line)["payload"]["entry"]["event"].items())) for line in whole_lines(audit["path"])]


class PatientGateway(Gateway):
    """The fleet asks again after a slow answer, and a test cannot."""

    def _send(self, method, path, role, patience=None, **request):
        return super()._send(method, path, role, 120, **request)


class Rig:
    def __init__(self):
        self.server = self.process = self.url = None
        self.http = httpx.Client(verify=False, trust_env=False, timeout=60, limits=httpx.Limits(max_connections=None))
        os.environ.update(
            KLEEFLEET_GATEWAY_TOKEN=FLEET, KLEEFLEET_OPERATOR_TOKEN=OPERATOR, KLEEFLEET_GATEWAY_LISTEN="127.0.0.1:0"
        )
        Path("site").mkdir()
        self.tool("status", STATUS, about="read_only = true")
        self.tool("restart", RESTART)
        self.tool("failover", RESTART, about='risk_tier = "high"')
        self.runbook("printer")
        self.runbook("database", fix="failover")

    def write(self, path, text):
        """In one step, so that neither a probe nor the gateway reads the file while it is empty."""
        draft = Path(path).with_name(f".{uuid4()}")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text)
        draft.replace(path)

    def tool(self, name, script, *, about="", args=NAME, more=""):
        self.write(f"tools/{name}.sh", script)
        argv = ["sh", f"tools/{name}.sh", *(["{name}"] if args else [])]
        head = f'[tool]\nname = "{name}"\nbinary = "sh"\nallow_interpreter = true\n{about}\n'
        self.write(f"tools/{name}.clad.toml", f"{head}{args}\n[command]\nexec = {json.dumps(argv)}\n{more}")

    def runbook(self, name, *, fix="restart", probe="status", faulty="^stopped", settle=0, hold=0, top=""):
        self.write(
            f"runbooks/{name}.toml",
            f"""title = "{name}"\nsymptoms = ["it is down"]\n{top}
            [params.service]\npattern = "[A-Z]+-[0-9]+"\nask = "Which one?"
            [probe]\ntool = "{probe}"\nargs = {{ name = "{{service}}" }}
            faulty = "{faulty}"\nhealthy = "^running"\nsettle_seconds = {settle}\nhold_seconds = {hold}
            [[fix]]\ntool = "{fix}"\nargs = {{ name = "{{service}}" }}\n""",
        )

    def agent(self, name="helper", body='policy p { allow: ["status", "restart", "failover"] }'):
        self.write(f"agents/{name}.symbi", f"agent {name}(body: JSON) -> Text {{\n{body}\n}}\n")

    def configure(self, top="", more="", *, agents=("helper",), token=CALLER):
        caller = f'[gateway.callers.ci]\ntoken = "{token}"\nagents = {json.dumps(list(agents))}'
        self.write("kleefleet.toml", f"[gateway]\n{top}\n{caller}\n{more}")

    def service(self, name, state="stopped", *marks):
        self.write(f"site/{name}", state)
        for mark in marks:
            Path(f"site/{name}.{mark}").touch()

    def restarts(self, name):
        path = Path(f"site/{name}.restarts")
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def start(self):
        self.stop()
        failures = []

        def serve():
            try:
                self.server = GatewayServer(load_settings())
            except Exception as error:
                failures.append(error)
                return
            self.server.run([self.server.listener])
            self.server.services.db.close()

        self._thread = threading.Thread(target=serve, daemon=True)
        self._thread.start()
        until(lambda: failures or (self.server and self.server.started))
        if failures:
            raise failures[0]
        return self._connect(self.server.url)

    def spawn(self):
        self.stop()
        with Path("gateway.log").open("w") as log:
            self.process = subprocess.Popen([sys.executable, "-m", "console", "gateway"], stderr=log)
        until(lambda: self.logged("gateway_listening") or self.process.poll() is not None)
        assert self.process.poll() is None, Path("gateway.log").read_text()
        return self._connect(self.logged("gateway_listening")[0]["url"])

    def logged(self, event):
        return [json.loads(line) for line in whole_lines("gateway.log") if f'"event": "{event}"'.encode() in line]

    def _connect(self, url):
        self.url = os.environ["KLEEFLEET_GATEWAY_URL"] = url
        self.client = PatientGateway(load_settings())
        return self

    def stop(self):
        if self.server:
            self.server.should_exit = True
            self._thread.join()
        if self.process:
            self.process.kill()
            self.process.wait()
        self.server = self.process = None

    def request(self, case, service="IMP-1", runbook="printer", *, first_seen=None, **more):
        seen = first_seen or time.time()
        return RepairRequest(runbook=runbook, params={"service": service}, case=case, first_seen=seen, **more)

    def ask(self, key, request, *, now=None, wait=4):
        """The result, if there is one yet. A fix that is ready is cleared at once."""
        progress = self.client.repair(key, request, now=now or time.time(), wait=wait)
        if progress.ticket:
            self.client.start(key, Clearance(ticket=progress.ticket, seconds=60))
        return progress.result

    def finish(self, key, request):
        return until(lambda: self.ask(key, request))

    def ticket(self, key, request):
        return until(lambda: self.client.repair(key, request, now=time.time()).ticket)

    def repair(self, *args, **more):
        return self.finish(uuid4(), self.request(*args, **more))

    def open(self, *args, **more):
        """Begins a repair whose fix nobody clears yet."""
        key, request = uuid4(), self.request(*args, **more)
        assert self.client.repair(key, request, now=time.time(), wait=0).result is None
        return key, request

    def begin(self, *args, **more):
        """Begins a repair, and clears its fix whenever that is ready."""
        key, request = self.open(*args, **more)
        client = self.client

        def clear():
            with suppress(UnavailableError):
                while not (progress := client.repair(key, request, now=time.time())).result:
                    if progress.ticket and client.start(key, Clearance(ticket=progress.ticket, seconds=60)):
                        return

        threading.Thread(target=clear, daemon=True).start()
        return key, request

    def post(self, body=None, *, key=None, path="/webhook/helper", token=CALLER, headers=None, **more):
        sent = {"Idempotency-Key": str(key or uuid4()), **(bearer(token) if token else {}), **(headers or {})}
        more.setdefault("content", json.dumps({"prompt": "hello"} if body is None else body))
        return self.http.post(self.url + path, headers=sent, **more)
