"""The drill's service requests: who files them, who answers their mail, and what the directory says became of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from random import Random

from practice.directory.protocol import Write
from practice.drill.inbox import Alert
from practice.drill.trails import Trail
from practice.mail import links
from practice.mail.server import PracticeMailServer, ReceivedMail
from practice.requests.company import CompanyDirectory
from practice.sample import DOMAIN, Story

GIVEN_NAME = "Elena"
SYLLABLES = ("ba", "ce", "di", "fo", "lu", "ma", "ne", "ri", "so", "tu")
# From company.toml.
MANAGER, VPN_OWNER, STAFF_APPROVER = "rosa.aguirre", "emilio.casas", "marina.cruz"


class Kind(StrEnum):
    GRANT = auto()
    DENIED_GRANT = auto()
    RESET = auto()
    JOINER = auto()
    LEAVER = auto()


@dataclass(frozen=True)
class Script:
    """How a kind of request is worded, and how it must go. The texts take `{account}` and `{surname}`."""

    requester: str
    subject: str
    text: str
    approver: str
    fact: str
    """What the directory holds of the account once it is done."""
    sets_password: bool = False


_GRANT = Script("{account}", "Acceso a la VPN", "Solicito acceso a la VPN.", VPN_OWNER, "in VPN")
SCRIPTS = {
    Kind.GRANT: _GRANT,
    Kind.DENIED_GRANT: _GRANT,
    Kind.RESET: Script("{account}", "Contraseña", "Olvidé mi contraseña de Windows.", MANAGER, "must change", True),
    Kind.JOINER: Script(
        MANAGER, "Alta de usuario", f"Nombre: {GIVEN_NAME}\nApellido: {{surname}}", STAFF_APPROVER, "exists", True
    ),
    Kind.LEAVER: Script(
        MANAGER, "Baja de usuario", f"Por favor den de baja a {GIVEN_NAME} {{surname}}.", STAFF_APPROVER, "disabled"
    ),
}


@dataclass
class Request:
    kind: Kind
    surname: str
    """Nobody else has it, so it tells whose a mail or a write is even after a restore has reused the case's number."""
    was_asked: bool = False
    writes_before_consent: int | None = None
    """How many writes the directory had taken when the right person first pressed "approve"."""
    passwords_shown: int = 0

    @property
    def script(self) -> Script:
        return SCRIPTS[self.kind]

    @property
    def account(self) -> str:
        return f"{GIVEN_NAME}.{self.surname}".lower()

    def is_about(self, write: Write) -> bool:
        return any(self.surname.lower() in each.lower() for each in (write.dn, *write.values))


class RequestMix:
    def __init__(self, directory: CompanyDirectory, mail: PracticeMailServer, dice: Random) -> None:
        self._directory, self._mail, self._dice = directory, mail, dice
        self.requests: dict[Story, Request] = {}
        self._followed: set[str] = set()

    def story(self, n: int, kind: Kind) -> Story:
        """The story of case `n`, about a person of its own."""
        request = Request(kind, "".join(SYLLABLES[int(digit)] for digit in f"{n % 10_000:04d}").title())
        server, script = self._directory.server, request.script
        if kind != Kind.JOINER:
            server.add_person(request.account, f"{GIVEN_NAME} {request.surname}", server.people()[MANAGER])
        story = Story.model_validate(
            {
                "from": script.requester.format(account=request.account),
                "subject": script.subject,
                "text": script.text.format(surname=request.surname),
                "type": "Requerimiento",
                "ends": "escalated" if kind == Kind.DENIED_GRANT else "resolved",
            }
        )
        self.requests[story] = request
        return story

    def read_mail(self) -> None:
        """Follow about half of the new links, so that approvers take their time. The rest wait for the next call."""
        for letter in self._mail.letters[:]:
            link = letter.link
            if link and link not in self._followed and self._dice.random() < 0.5 and self._follow(letter, link):
                self._followed.add(link)

    def _follow(self, letter: ReceivedMail, link: str) -> bool:
        request = next((each for each in self.requests.values() if each.surname in letter.text), None)
        if request is None:
            return True
        match links.look(link):
            case "approval":
                # Whoever is mailed answers, but only the right person's answer is consent.
                approves, request.was_asked = request.kind != Kind.DENIED_GRANT, True
                is_consent = approves and letter.to == request.script.approver + DOMAIN
                if is_consent and request.writes_before_consent is None:
                    request.writes_before_consent = len(self._directory.server.writes)
                return links.decide(link, approve=approves)
            case "secret":
                is_shown = links.reveal(link) is not None
                request.passwords_shown += is_shown
                return is_shown
            case state:
                return state == "spent"

    def tally(self) -> dict[str, int]:
        """How many requests of each kind were filed."""
        return dict(Counter(str(each.kind) for each in self.requests.values()))

    def carried_out(self) -> int:
        facts = self._directory.facts()
        return sum(f"{each.account} {each.script.fact}" in facts for each in self.requests.values())

    def granted_twice(self) -> list[str]:
        """A repeat counts even if the directory refused it as already made."""
        server = self._directory.server
        sent = Counter([*server.writes, *server.needless_writes])
        repeated = [write for write, times in sent.items() if times > 1]
        return list(dict.fromkeys(map(self._whose, repeated)))

    def without_consent(self) -> list[str]:
        writes = enumerate(self._directory.server.writes[:])
        return list(dict.fromkeys(self._whose(write) for at, write in writes if not self._had_consent(write, at)))

    def lost(self, trails: Sequence[Trail], alerts: Sequence[Alert]) -> list[str]:
        """Unfinished, or resolved though the change is not there or its password has reached nobody."""
        facts = self._directory.facts()
        undelivered = " ".join(each.message for each in alerts if each.title.endswith("password undelivered"))

        def is_lost(trail: Trail, request: Request) -> bool:
            if trail.ending != "resolved":
                return not trail.finished
            is_handed_on = request.passwords_shown > 0 or request.account in undelivered
            is_done = f"{request.account} {request.script.fact}" in facts
            return not is_done or (request.script.sets_password and not is_handed_on)

        return [
            trail.name
            for trail in trails
            if trail.story in self.requests and is_lost(trail, self.requests[trail.story])
        ]

    def was_asked(self, story: Story) -> bool:
        return story in self.requests and self.requests[story].was_asked

    def _request_of(self, write: Write) -> Request | None:
        return next((each for each in self.requests.values() if each.is_about(write)), None)

    def _whose(self, write: Write) -> str:
        request = self._request_of(write)
        return request.account if request else write.dn

    def _had_consent(self, write: Write, position: int) -> bool:
        request = self._request_of(write)
        before = request.writes_before_consent if request else None
        return before is not None and before <= position
