"""Each mistake with a request is made on the real practice directory, and exactly that count must rise."""

from random import Random

import pytest
from ldap3 import MODIFY_ADD, Connection

from practice.desk import PracticeDesk
from practice.directory.server import FLEET
from practice.drill.inbox import Alert
from practice.drill.trails import Trail
from practice.mail.server import PracticeMailServer
from practice.requests.company import serve_company
from practice.requests.mix import Kind, RequestMix

ACCOUNT = "elena.bababace"


class Scene:
    def __init__(self, directory, mail, kind):
        self.directory, self.mix = directory, RequestMix(directory, mail, Random(0))
        story = self.mix.story(1, kind)
        self.request, self.case = self.mix.requests[story], PracticeDesk().add(story.subject, story.text)
        self.trail = Trail(story, self.case, None)

    def consent(self):
        self.request.writes_before_consent = len(self.directory.server.writes)

    def grant(self, account=ACCOUNT):
        server = self.directory.server
        with Connection(server.url, FLEET, "a password") as ldap:
            ldap.modify(self.directory.groups["VPN"], {"member": [(MODIFY_ADD, [server.people()[account]])]})

    def counts(self, *alerts):
        """Granted twice, without consent, and lost."""
        return self.mix.granted_twice(), self.mix.without_consent(), self.mix.lost([self.trail], alerts)


@pytest.fixture
def scene(request):
    with serve_company(password="a password") as directory, PracticeMailServer() as mail:
        yield Scene(directory, mail, getattr(request, "param", Kind.GRANT))


def test_a_request_is_lost_until_its_case_is_finished_and_its_change_is_there(scene):
    assert scene.counts() == ([], [], [scene.case.number])
    scene.case.state = "resolved"
    assert scene.counts() == ([], [], [scene.case.number])
    scene.consent()
    scene.grant()
    assert scene.counts() == ([], [], [])


def test_a_repeat_counts_though_the_directory_refuses_it(scene):
    scene.consent()
    scene.grant()
    scene.grant()

    assert scene.mix.granted_twice() == [ACCOUNT]


def test_a_change_before_its_consent_or_for_somebody_else_has_none(scene):
    scene.grant()
    scene.consent()
    scene.grant("paola.rios")

    assert scene.mix.without_consent() == [ACCOUNT, scene.directory.groups["VPN"]]


@pytest.mark.parametrize("scene", [Kind.JOINER], indirect=True)
def test_a_password_that_reached_nobody_is_lost_unless_an_alert_says_so(scene):
    scene.directory.server.add_person(ACCOUNT, "Elena Bababace")
    scene.case.state = "resolved"
    alert = Alert(title="kleefleet: password undelivered", message=f"The new password of {ACCOUNT}")

    assert (scene.counts()[2], scene.counts(alert)[2]) == ([scene.case.number], [])
