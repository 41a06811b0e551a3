"""A request obeys a hold on its person, and keeps its consent meanwhile."""

import time

from shared.gateway.holds import HoldOrder


def test_an_approved_request_waits_for_a_hold_on_its_person(office, rig):
    rig.start()
    hold = rig.client.hold(HoldOrder(target=office.account("ana"), until=time.time() + 3600, reason="Under review"))
    assert office.grant("vpn").outcome == "needs_approval"
    office.approve("olga")

    held = office.grant("vpn")
    assert (held.outcome, held.held.hold, office.has("ana", "vpn")) == ("scheduled", hold, False)
    assert [(each.case, each.is_due) for each in rig.client.scheduled(now=time.time())] == [("C-1", False)]

    rig.client.lift(hold.id)
    assert (office.grant("vpn").is_proof, office.has("ana", "vpn"), len(office.links("olga"))) == (True, True, 1)
    assert rig.client.scheduled(now=time.time()) == []
