from fakeredis import FakeRedis, FakeServer

from shared.gateway.people import Credential, Person
from shared.store.fleet.roster import Roster

ANA, RITA = (Credential(digest=name, person=Person(name=name, role="admin"), added=0) for name in ("ana", "rita"))


def test_a_list_that_was_read_before_a_removal_does_not_bring_the_operator_back():
    roster = Roster(FakeRedis(server=FakeServer(), decode_responses=True))
    roster.replace(lambda: [ANA, RITA])

    def read_and_be_overtaken():
        roster.remove(RITA.digest)
        return [ANA, RITA]

    roster.replace(read_and_be_overtaken)

    assert roster.credentials() == [ANA]
