"""An OpenID Connect provider in a process of its own, and a browser's way through it."""

import json
import sys
from pathlib import Path

import httpx

from shared.runtime.listener import free_port, listening


class Provider:
    def __init__(self, rig):
        self._rig, self._port = rig, free_port()
        self.url, self.return_url = f"http://127.0.0.1:{self._port}", rig.url("console") + "/login/return"
        server = Path(__file__).with_name("provider_server.py")
        rig.start("provider", [sys.executable, str(server), str(self._port), self.return_url], rig.env())
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=30)

    def await_up(self):
        self._rig.await_start("provider", lambda: listening(self._port))

    def consent(self, authorization_url, subject, **claims):
        """Log in as this person, and give the address that the browser is sent back to."""
        headers = {"Person": subject, "Claims": json.dumps(claims)}
        back = self.http.get(authorization_url, headers=headers).headers["location"]
        assert "code=" in back, back
        return back
