"""A real gateway, killed at each step from a request to its password, with a real directory and mail server."""

import shutil
import time
from importlib.resources import files
from itertools import count
from pathlib import Path
from uuid import uuid4

import httpx
import pytest

from shared.errors import FleetError
from shared.gateway.client import Gateway
from shared.gateway.schemas import Clearance, RepairRequest, RequestContext
from shared.settings import Settings
from tests.integration.consent.mail_server import token_in
from tests.integration.consent.processes import gateway_and_console
from tests.integration.gateway.rig import FLEET, OPERATOR
from tests.waiting import until

NUMBERS = count(1)


class Office:
    """A person who has forgotten their password, their manager, and the gateway between them."""

    def __init__(self, folder, smtp, directory):
        number = next(NUMBERS)
        self.account, self.manager = f"forgetful{number}", f"chief{number}"
        manager = directory.add_person(self.manager, f"Chief Number{number}")
        self.dn = directory.add_person(self.account, f"Forgetful Number{number}", manager)
        shutil.copytree(str(files("console.packs") / "directory"), folder, dirs_exist_ok=True)
        self.gateway, _ = gateway_and_console(folder, smtp, "")
        self.gateway.environment |= directory.environment() | {"KLEEFLEET_SHADOW": "false"}
        self.client = Gateway(Settings(gateway={"url": self.gateway.url, "token": FLEET}, operator={"token": OPERATOR}))
        self._first_seen = time.time()

    def ask(self, case="2026-000500"):
        """Asks as a worker does, and clears the fix if one is ready."""
        address, key = f"{self.account}@acme.test", uuid4()
        context = RequestContext(requester=address, subject="Olvidé mi contraseña")
        request = RepairRequest(
            runbook="reset-password",
            params={"person": address},
            case=case,
            first_seen=self._first_seen,
            context=context,
        )

        def result():
            progress = self.client.repair(key, request, now=time.time())
            if progress.ticket:
                self.client.start(key, Clearance(ticket=progress.ticket, seconds=60))
            return progress.result

        return until(result)

    def post(self, mail, **answer):
        return httpx.post(f"{self.gateway.url}/api/v1/links/{token_in(mail)}", json=answer, trust_env=False).json()

    def has_logged(self, words):
        return words in self.gateway.log.read_text()


@pytest.fixture
def office(tmp_path, smtp, slapd):
    office = Office(tmp_path, smtp, slapd)
    office.gateway.start()
    yield office
    office.gateway.kill()


def test_a_kill_after_every_step_loses_nothing_and_repeats_nothing(office, smtp, slapd, tmp_path):
    smtp.stall_at = "recipient"
    waiting = office.ask()
    assert (waiting.outcome, waiting.approvers[0].account) == ("needs_approval", office.manager)
    until(lambda: smtp.stalls)
    office.gateway.kill()
    smtp.stall_at = None

    office.gateway.start()
    until(lambda: office.has_logged("mail_sent"))
    with pytest.raises(FleetError, match="cannot approve it in their place"):
        office.client.approve(waiting.approval)
    office.gateway.start()
    assert office.ask().outcome == "needs_approval"
    assert office.post(smtp.mails[0], decision="approve")["result"] == "approved"

    office.gateway.start()
    assert (slapd.log_in(office.dn), office.post(smtp.mails[0], decision="deny")["state"]) == ("ok", "used")
    smtp.stop()
    proved = office.ask()
    assert proved.is_proof
    assert office.manager in Path(proved.audit.path).read_text()
    office.gateway.kill()
    before_it_is_shown = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    smtp.start()
    office.gateway.start()
    until(lambda: office.gateway.log.read_text().count("mail_sent") == 2)
    office.gateway.start()
    password = office.post(smtp.mails[1])["secret"]
    assert slapd.log_in(office.dn, password) == "must change"

    office.gateway.start()
    assert office.post(smtp.mails[1])["secret"] is None
    assert len(smtp.to(office.manager)) == len(smtp.mails) == 2
    kept = before_it_is_shown + b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert [each for each in (password, *map(token_in, smtp.mails)) if each.encode() in kept] == []
    assert password not in proved.model_dump_json() + "".join(mail.get_content() for mail in smtp.mails)


def test_a_gateway_that_keeps_dying_in_mid_send_sends_one_duplicate_and_then_alerts(office, smtp):
    smtp.stall_at = "content"
    office.ask()
    for sent in (1, 2):
        until(lambda sent=sent: smtp.stalls == sent)
        office.gateway.start()

    until(lambda: office.has_logged("mail_undelivered"))
    assert len(smtp.mails) == 2
    assert [office.post(mail, decision="approve")["result"] for mail in smtp.mails] == ["approved", None]


def test_a_second_case_for_the_same_password_rests_on_the_first_and_mails_no_second_one(office, smtp):
    cases = ("2026-000500", "2026-000501")
    for case in cases:
        office.ask(case)
    until(lambda: len(smtp.mails) == 2)
    office.post(smtp.mails[0], decision="approve")

    assert [office.ask(case).outcome for case in cases] == ["proved", "proved"]
    until(lambda: len(smtp.mails) == 3)
    assert office.post(smtp.mails[1], decision="approve")["result"] is None
    assert office.post(smtp.mails[2])["secret"]
