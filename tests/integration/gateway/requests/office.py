"""A few people and groups in a real directory, the directory pack, a real mail server, and a gateway on them."""

import os
import secrets
import string
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4
from zoneinfo import ZoneInfo

from console.packs.install import add_pack
from shared.gateway.schemas import RepairRequest, RequestContext
from tests.integration.servers.base import DOMAIN, GROUPS
from tests.waiting import until

MANAGERS = {"pedro": None, "marta": "pedro", "olga": "pedro", "rosa": "pedro", "ana": "marta", "luis": "marta"}
# A zone where it is about noon, so that no midnight falls within a test.
ZONE = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


class Office:
    """Tests share the directory, so every name here ends in this office's own `tag`."""

    def __init__(self, rig, server, mail):
        self.rig, self.server, self.mail = rig, server, mail
        self.tag = "".join(secrets.choice(string.ascii_lowercase) for _ in range(8))
        self.dn, self.ahead, self._first_seen = {}, 0, {}
        for name, manager in MANAGERS.items():
            self.add_person(name, manager)
        staff = server.add_group(f"Staff-{self.tag}", members=[self.dn["rosa"]], unit=GROUPS)
        self.dn["staff"] = staff
        self.add_group("vpn", "olga")
        self.add_group("visio", "pedro")
        add_pack("directory", Path())
        for path in Path("runbooks").glob("*.toml"):
            path.write_text(path.read_text().replace("hold_seconds = 1", "hold_seconds = 0\nsettle_seconds = 1"))
        os.environ.update(
            server.environment(),
            KLEEFLEET_DIRECTORY_STAFF_APPROVERS=staff,
            KLEEFLEET_MAIL_URL=mail.url,
            KLEEFLEET_MAIL_SENDER=f"desk@{DOMAIN}",
            KLEEFLEET_CONSOLE_URL="http://127.0.0.1:1",
            KLEEFLEET_SHADOW="false",
            KLEEFLEET_TIMEZONE=ZONE,
        )

    def add_person(self, name, manager, shown=None):
        shown = shown or f"{name.title()} {self.tag.title()}"
        self.dn[name] = self.server.add_person(self.account(name), shown, self.dn.get(manager, ""))

    def add_group(self, name, owner=None, members=()):
        inside = [self.dn[each] for each in members]
        self.dn[name] = self.server.add_group(self.group(name), "", self.dn.get(owner, ""), inside)

    def account(self, name):
        return f"{name}.{self.tag}"

    def address(self, name):
        return f"{self.account(name)}@{DOMAIN}"

    def group(self, name):
        return f"{name}-{self.tag}"

    def has(self, person, group):
        return self.server.is_member(self.dn[person], self.dn[group])

    def edit(self, runbook, old, new):
        path = Path(f"runbooks/{runbook}.toml")
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def request(self, runbook, params, *, case="C-1", by="ana", text="", language="en", **more):
        context = RequestContext(requester=self.address(by), subject="Solicitud", excerpt=text, language=language)
        seen = self._first_seen.setdefault(case, time.time()) + self.ahead
        return RepairRequest(runbook=runbook, params=params, case=case, first_seen=seen, context=context, **more)

    def ask(self, *args, **more):
        key, request = uuid4(), self.request(*args, **more)
        return until(lambda: self.rig.ask(key, request, now=time.time() + self.ahead))

    def grant(self, *groups, params=None, **more):
        return self.ask("grant-access", {"groups": [self.group(each) for each in groups]} | (params or {}), **more)

    def links(self, name):
        return [each.link for each in self.mail.letters if each.to == self.address(name) and each.link]

    def open(self, name, nth=0):
        return self.rig.http.get(self._route(name, nth)).json()

    def post(self, name, nth=0, **answer):
        return self.rig.http.post(self._route(name, nth), json=answer).json()

    def approve(self, name, nth=0):
        assert self.post(name, nth, decision="approve")["result"] == "approved"

    def _route(self, name, nth):
        link = until(lambda: self.links(name)[nth:])[0]
        return f"{self.rig.url}/api/v1/links/{link.rpartition('/')[2]}"


def day(ahead):
    return (datetime.now(ZoneInfo(ZONE)).date() + timedelta(days=ahead)).isoformat()


def asked(result):
    """The first names of those who are awaited."""
    return sorted(each.account.partition(".")[0] for each in result.approvers if each.decision is None)


def states(result):
    return [part.state for part in result.parts]
