"""A gateway and a console that serves only links, as processes that a test can kill and start again."""

import os
import subprocess
import sys
from pathlib import Path

from shared.runtime.listener import free_port
from tests.integration.gateway.rig import FLEET, OPERATOR
from tests.waiting import until


class Process:
    def __init__(self, command, folder, **settings):
        self._command, self._folder, self._process = command, folder, None
        self.log = folder / f"{command}.log"
        self.log.touch()
        self.url = f"http://127.0.0.1:{free_port()}"
        settings |= {f"{command}_listen": self.url.removeprefix("http://"), "log_level": "debug"}
        self.environment = {f"KLEEFLEET_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self):
        self.kill()
        starts = self._starts()
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "console", self._command],
                cwd=self._folder,
                env=os.environ | self.environment,
                stdout=log,
                stderr=log,
            )
        until(lambda: self._starts() > starts or self._process.poll() is not None)
        assert self._process.poll() is None, self.log.read_text()
        return self

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _starts(self):
        return self.log.read_text().count(f"{self._command}_listening")


def gateway_and_console(folder: Path, smtp, redis_url):
    """Neither is started. The console is given no token of any kind."""
    mail = {"mail_url": f"smtp://127.0.0.1:{smtp.port}", "mail_sender": "mesa@example.org"}
    gateway = Process("gateway", folder, gateway_token=FLEET, operator_token=OPERATOR, state_dir="state", **mail)
    console = Process("console", folder, console_links_only="true", gateway_url=gateway.url, redis_url=redis_url)
    gateway.environment["KLEEFLEET_CONSOLE_URL"] = console.url
    return gateway, console
