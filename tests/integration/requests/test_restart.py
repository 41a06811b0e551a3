"""Redis is emptied and every process is killed, while an approval, a secret and two dates wait."""

import time
from datetime import timedelta

import pytest

from practice.requests.outcomes import ending
from tests.integration.requests.world import FLEET, running_world, story
from tests.integration.upgrade import faked_clock

# Setting up a domain and a fleet has deadlines of its own.
pytestmark = pytest.mark.timeout(180, func_only=True)


@pytest.fixture
def world(company_in_slapd, tmp_path):
    if not faked_clock.library():
        pytest.skip("libfaketime is not installed")
    with running_world(tmp_path, company_in_slapd) as world:
        yield world


def start_afresh(world, later=timedelta()):
    """Kill everything, and start it with an empty Redis, on a date that is this much later."""
    rig, seconds = world.rig, int(later.total_seconds())
    for name in (*FLEET, "gateway"):
        rig.kill(name)
    if seconds:
        rig.settings |= faked_clock.environment(seconds, rig.folder / "clock")
        world.desk.clock = lambda: time.time() + seconds
    rig.wipe_redis()
    rig.up(*FLEET, wait=False)
    world.start_gateway()


def test_an_approval_a_secret_and_dates_outlive_every_process_and_redis(world):
    (_, asker), (_, forgetful), (leaver_name, leaver), (_, guest) = (world.hire() for _ in range(4))
    password = {"gains": [f"{forgetful} must change"], "password": {"of": forgetful, "to": "rosa.aguirre"}}
    requests = unanswered, secret, leaving, visiting = world.file(
        story(asker, "VPN", "Solicito acceso a la VPN.", asks=["emilio.casas"], gains=[f"{asker} in VPN"]),
        story(forgetful, "Contraseña", "Olvidé mi contraseña de Windows.", asks=["rosa.aguirre"], **password),
        story(
            "rosa.aguirre", "Baja", f"Dar de baja a {leaver_name} el {{later}}.", asks=["marina.cruz"], ends="scheduled"
        ),
        story(
            guest, "VPN", "Solicito acceso a la VPN hasta el {later}.", asks=["emilio.casas"], gains=[f"{guest} in VPN"]
        ),
    )
    world.play([secret], until=lambda: secret[1].id in world.approvers.asked)
    world.play([leaving, visiting])
    world.rig.until(lambda: ending(secret[1]) == "resolved" and len(world.mail.about(secret[1].number)) == 2)
    world.rig.until(lambda: ending(unanswered[1]) == "approval" and world.mail.about(unanswered[1].number))
    assert not world.approvers.passwords
    world.await_empty_outbox()
    letters = len(world.mail.letters)

    start_afresh(world)
    world.play(requests)

    assert world.mistakes(requests) == []
    assert len(world.mail.letters) == letters

    on_the_day = (world.facts() | {f"{leaver} disabled"}) - {f"{guest} in VPN"}
    start_afresh(world, later=timedelta(weeks=3, days=2))
    world.rig.until(lambda: ending(leaving[1]) == "resolved" and world.facts() == on_the_day)

    assert "marina.cruz" in str(leaving[1].solutions)
    assert len(world.mail.letters) == letters
    assert len({write.change for write in world.writes}) == len(world.writes)
