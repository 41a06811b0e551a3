import threading
from unittest import mock

import pytest

from shared.runtime.shutdown import stopping
from shared.store.cases.runs import TaskMessage
from workers.relay import Relay

CLAIM, ANALYSE = TaskMessage("claim", 1, 10, "2026-000001"), TaskMessage("analyse", 1, 11, "2026-000001")


def fates(during_claim):
    """The messages that the thread worked on, and those that went to the broker."""
    done, brokered = [], []
    relay = Relay(brokered.append)
    for message in relay.starting_with(CLAIM):
        done.append(message)
        if message is CLAIM:
            during_claim(relay.send)
    return done, brokered


def test_the_next_stage_stays_with_its_thread():
    assert fates(lambda send: send(ANALYSE)) == ([CLAIM, ANALYSE], [])


@pytest.mark.parametrize("change", [{"case_id": 2}, {"countdown": 3}, {"task": "heartbeat"}])
def test_another_case_a_wait_and_a_heartbeat_go_to_the_broker(change):
    message = ANALYSE._replace(**change)

    assert fates(lambda send: send(message)) == ([CLAIM], [message])


def test_a_stopping_worker_leaves_the_next_stage_to_another():
    with mock.patch.object(stopping, "is_set", return_value=True):
        assert fates(lambda send: send(ANALYSE)) == ([CLAIM], [ANALYSE])


def test_what_another_thread_sends_is_not_kept():
    def from_another_thread(send):
        thread = threading.Thread(target=send, args=[ANALYSE])
        thread.start()
        thread.join()

    assert fates(from_another_thread) == ([CLAIM], [ANALYSE])
