"""A whole fleet of real processes between a practice desk, a real directory and a real mail server."""

import itertools
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import copy
from functools import partial

import httpx

from practice.mail.server import PracticeMailServer
from practice.requests import outcomes
from practice.requests.approvers import Approvers
from practice.requests.stories import RequestStory, file_request
from practice.rig import Rig
from practice.server import serve
from tests.integration.requests import directories
from tests.integration.requests.directory_tap import DirectoryTap
from tests.integration.requests.gateway_tap import GatewayTap
from tests.integration.servers.base import DOMAIN, GROUPS, PASSWORD, PEOPLE

FLEET = ("scheduler", "worker", "console")
# Names that are not in the company, and that are unlike one another.
GIVEN_NAMES = [
    "Abril",
    "Bruno",
    "Celia",
    "Damián",
    "Estela",
    "Fabio",
    "Greta",
    "Hugo",
    "Inés",
    "Joel",
    "Karen",
    "Lázaro",
    "Mireya",
    "Néstor",
    "Olivia",
]
SURNAMES = ["Quiroga", "Urrutia", "Zabala", "Irigoyen"]
_names = (f"{given} {surname}" for surname, given in itertools.product(SURNAMES, GIVEN_NAMES))


def story(requester, subject, text, **more):
    return RequestStory.model_validate({"from": requester, "subject": subject, "text": text, **more})


def new_name():
    """A name that no test has used, and the account that goes with it."""
    name = next(_names)
    return name, name.lower().translate(str.maketrans(" áéí", ".aei"))


class World:
    def __init__(self, rig, server, mail, directory_tap, gateway_tap):
        self.rig, self.desk, self.server, self.mail = rig, rig.desk, server, mail
        self.directory_tap, self.gateway_tap = directory_tap, gateway_tap
        self.facts = partial(directories.facts, server)
        self.approvers = Approvers(mail, self.facts)

    def start_gateway(self, **settings):
        """It alone is told of the directory and the mail server."""
        own = self.server.environment() | {
            "KLEEFLEET_DIRECTORY_URL": self.directory_tap.url,
            "KLEEFLEET_DIRECTORY_PROTECTED_GROUPS": directories.ADMINISTRATORS,
            "KLEEFLEET_MAIL_URL": self.mail.url,
            "KLEEFLEET_MAIL_SENDER": f"mesa@{DOMAIN}",
            "KLEEFLEET_CONSOLE_URL": self.rig.url("console"),
        }
        self.rig.up("gateway", **own, **settings)

    def hire(self, manager="rosa.aguirre", **more):
        """Add a person for one test, and give their name and account."""
        name, account = new_name()
        self.server.add_person(account, name, directories.person(manager), **more)
        return name, account

    def file(self, *stories):
        """File these cases, and note the directory as it is before them."""
        self.before, self._writes_before = self.facts(), len(self.directory_tap.writes)
        return [(each, file_request(each, self.desk, f"@{DOMAIN}")) for each in stories]

    def play(self, requests, until=None):
        """Answer the mail, and start the gateway again whenever it is dead, until each case has ended."""

        def is_over():
            if not self.rig.alive("gateway"):
                self.start_gateway()
            self.approvers.read_mail(requests)
            return until() if until else all(outcomes.is_over(*each, self.approvers) for each in requests)

        self.rig.until(is_over, 120)

    def await_empty_outbox(self):
        """A letter arrives before the gateway has noted it as sent, and a kill in between has it sent again."""
        metrics = f"http://127.0.0.1:{self.rig.metrics_ports['gateway']}/metrics"
        self.rig.until(lambda: "kleefleet_gateway_outbox 0.0" in httpx.get(metrics, trust_env=False, timeout=60).text)

    @property
    def writes(self):
        """Those that have reached the directory since the last cases were filed."""
        return self.directory_tap.writes[self._writes_before :]

    def mistakes(self, requests):
        opens = partial(directories.opens, self.server)
        requests = [(each, self._at_rest(case)) for each, case in requests]
        found = [
            f"{each.text!r}: {mistake}\n{outcomes.written(case)}"
            for each, case in requests
            for mistake in outcomes.mistakes(each, case, self.approvers, opens)
        ]
        found += outcomes.wrong_facts(requests, self.before, self.facts())
        managed = (f",{PEOPLE}".lower(), f",{GROUPS}".lower())
        found += [f"{write.dn} is outside the managed units" for write in self.writes if not write.dn.endswith(managed)]
        made = Counter((write.dn, write.change) for write in self.writes if write.succeeded)
        found += [f"the same change of {dn} was made twice" for (dn, _), times in made.items() if times > 1]
        return found + self._leaks()

    def _at_rest(self, case):
        """The case at a moment when nobody holds it. The fleet may claim a waiting case again at any time."""
        return self.rig.until(lambda: not (seen := copy(case)).lease and seen)

    def _leaks(self):
        secrets = [PASSWORD, *(password for shown in self.approvers.passwords.values() for _, password in shown)]
        secrets += [letter.link.rpartition("/")[2] for letter in self.mail.letters if letter.link]
        leaks = []
        for path in self.rig.folder.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                content = path.read_bytes()
                leaks += [f"{path} holds a secret" for secret in secrets if secret.encode() in content]
        return leaks


@contextmanager
def running_world(folder, server, **settings):
    with ExitStack() as stack:
        mail = stack.enter_context(PracticeMailServer())
        desk = stack.enter_context(serve(per_minute=12_000))
        rig = stack.enter_context(Rig(folder, desk, **settings))
        gateway_tap = stack.enter_context(closing(GatewayTap(rig.ports["gateway"])))
        rig.settings["gateway_url"] = gateway_tap.url
        world = World(rig, server, mail, stack.enter_context(closing(DirectoryTap(server))), gateway_tap)
        added = rig.cli("pack", "add", "directory")
        assert added.returncode == 0, added.stderr
        rig.up("redis", *FLEET, wait=False)
        world.start_gateway()
        for name in FLEET:
            rig.await_up(name)
        yield world
