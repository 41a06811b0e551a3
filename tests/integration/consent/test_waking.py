from console.operations.client import Fleet
from console.web.links.app import wake_case
from shared.case import Row
from shared.run.record import Entry, Run
from shared.settings import Settings
from shared.store.cases import archive


def test_a_console_with_no_token_wakes_a_case_that_the_fleet_has_worked(redis_url):
    fleet = Fleet(Settings(redis={"url": redis_url}))
    entry = Entry(row=Row(id=240, number="2026-000240"), first_seen=1)
    for command in archive.record(Run(id="240-a", entry=entry, agent_id="worker", started=1)):
        fleet.redis.execute_command(*command)

    wake_case(fleet, "2026-000999")
    assert len(fleet.store.backlog) == 0
    wake_case(fleet, "2026-000240")
    assert len(fleet.store.backlog) == 1
