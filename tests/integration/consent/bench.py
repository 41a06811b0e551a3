"""The gateway's consent service on a real database and mail server, with a clock that a test moves on."""

import asyncio
from datetime import date
from types import SimpleNamespace

from gateway.consent.service import ConsentService
from gateway.consent.terms import Approver, Panel, PlannedChange, PlanSummary
from gateway.consent.views import LinkAnswer
from gateway.policy.approvals import Approvals, case_holder
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from shared.settings import Settings
from tests.integration.consent.mail_server import token_in

CASE = "2026-000240"
HOURS = 72


def person(name, language=None):
    account = name.lower().replace(" ", ".")
    return Approver(account=account, name=name, address=f"{account}@example.org", language=language)


OLGA, PEDRO, MARTA = person("Olga Prat"), person("Pedro Sol", "pt-BR"), person("Marta Gil", "en")
FOLDER = PlannedChange(
    action="grant", person="Ana Ruiz (ana.ruiz)", target="FS-Compras-RW (Carpeta J:\\Compras, escritura)"
)
LICENCE = PlannedChange(action="grant", person="Ana Ruiz (ana.ruiz)", target="LIC-Visio (Licencia de Microsoft Visio)")
SUMMARY = PlanSummary(
    case=CASE,
    title="Acceso a una carpeta",
    changes=(FOLDER,),
    requester="Ana Ruiz (ana.ruiz)",
    subject="Carpeta de compras",
    text="Hola, necesito acceso a la carpeta de Compras para el cierre.\n\nGracias,\nAna",
    ends=date(2031, 1, 31),
)
RESET = SUMMARY.model_copy(
    update={"changes": (PlannedChange(action="reset", person="Ana Ruiz (ana.ruiz)"),), "ends": None}
)


def anyone(*people, covers=None):
    return Panel(approvers=people, covers=covers)


class MovableClock(SteadyClock):
    skipped = 0

    def now(self):
        return super().now() + self.skipped


class Bench:
    def __init__(self, folder, smtp):
        self.folder, self.smtp, self.alerts, self.db = folder, smtp, [], None
        self.mail = {"url": f"smtp://127.0.0.1:{smtp.port}", "sender": "Mesa de ayuda <mesa@example.org>"}
        self.console = {"url": "https://mesa.example.org"}

    def start(self, **mail):
        """Starts, or starts again from the folder alone."""
        if self.db:
            self.clock.save()
            self.db.close()
        self.mail |= mail
        self.db = Database(self.folder)
        self.journals, self.clock = JournalFolder(self.db), MovableClock(self.db)
        self.approvals = Approvals(self.db, self.clock, HOURS)
        alerts = SimpleNamespace(send=lambda kind, message: self.alerts.append((kind, message)))
        settings = Settings(mail=self.mail, console=self.console, timezone="America/Lima")
        self.service = ConsentService(settings, self.journals, self.clock, self.approvals, alerts)
        self.consents, self.vault, self.links = self.service.consents, self.service.vault, self.service.links
        return self

    def work(self, *, hours=0):
        """Moves the clock on, and does all the background work that is then due."""

        async def until_idle():
            while await self.service.work_once():
                pass

        self.clock.skipped += hours * 3600
        asyncio.run(until_idle())

    def ask(self, *stages, summary=SUMMARY, plan="one"):
        """A stage is a panel, or a tuple of them."""
        holder = case_holder(summary.case)
        approval = self.approvals.current(holder, [], plan) or self.approvals.ask(holder, [], plan, case=summary.case)
        self.id = approval.id
        self.consents.ask(approval, [each if isinstance(each, tuple) else (each,) for each in stages], summary)
        self.work()

    @property
    def status(self):
        return self.approvals.get(self.id).status

    @property
    def progress(self):
        return self.consents.progress(self.id)

    def token(self, who, number=-1):
        return token_in(self.smtp.to(who.account)[number])

    def open(self, who, number=-1):
        return self.links.open(self.token(who, number))

    def post(self, who, decision=None, reason="", number=-1):
        view = asyncio.run(self.links.post(self.token(who, number), LinkAnswer(decision=decision, reason=reason)))
        self.work()
        return view

    def as_operator(self, *, approve):
        self.consents.decide_as_operator(self.id, "admin", approve=approve)
        self.work()

    def keep(self, password, summary=RESET):
        self.vault.expect("ana.ruiz", MARTA, summary)
        asyncio.run(self.vault.keep("Ana.Ruiz", password))

    def offer(self, case=CASE):
        recipient = asyncio.run(self.vault.offer("ana.ruiz", case))
        self.work()
        return recipient

    def alerted(self, kind):
        return [message for each, message in self.alerts if each == kind]

    def stored(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
