"""A whole fleet with a directory, a mail server and a console, for the benchmarks that need service requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

import httpx

from benchmarks.fleet.harness import bench
from console.demo.requests import RequestDemo, serve_requests
from practice import sample
from practice.records import DeskCase
from practice.requests.mix import Kind, RequestMix
from practice.rig import Rig
from practice.site import Site


@dataclass
class Company:
    rig: Rig
    site: Site
    requests: RequestDemo

    def file_grants(self, count: int) -> list[DeskCase]:
        """Each is from a new person, who asks for the VPN."""
        mix, desk = RequestMix(self.requests.directory, self.requests.mail, Random(0)), self.rig.desk
        return [sample.file_story(mix.story(len(desk.cases), Kind.GRANT), desk, self.site) for _ in range(count)]

    def links(self, cases: list[DeskCase]) -> list[str]:
        """The link that each case's approver is mailed, once it is sent and no case is claimed."""
        mail = self.requests.mail
        self.rig.until(lambda: all(mail.about(case.number) for case in cases) and not self.rig.desk.claimed(), 300)
        return [str(mail.about(case.number)[0].link) for case in cases]

    def gateway(self, token: str = "operator_token") -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.rig.settings[token]}"}
        return httpx.Client(base_url=f"{self.rig.url('gateway')}/api/v1/", headers=headers, trust_env=False, timeout=60)


@contextmanager
def company(habits: dict[str, Any], **settings: object) -> Iterator[Company]:
    """No process is started."""
    with serve_requests(password="a password") as requests, bench(habits, **settings) as (rig, site):
        requests.write_project(rig.folder)
        rig.settings["console_url"] = rig.url("console")
        yield Company(rig, site, requests)
