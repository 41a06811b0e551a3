"""A run's next stage is done by the thread that did its last, since a trip through the broker costs more than most.

The message is the same, and is still only a hint: if this process dies with it, the sweep sends it again.
"""

import threading
from collections.abc import Generator

from shared.runtime.shutdown import stopping
from shared.store.cases.runs import Send, TaskMessage


class _InHand(threading.local):
    case_id: int | None = None
    following: TaskMessage | None = None


class Relay:
    def __init__(self, to_broker: Send) -> None:
        self._to_broker = to_broker
        self._in_hand = _InHand()

    def send(self, message: TaskMessage) -> None:
        """Keep the message for this thread if it goes on with the thread's run. A stopping worker keeps none."""
        goes_on = message.case_id == self._in_hand.case_id and message.task != "heartbeat" and not message.countdown
        if goes_on and self._in_hand.following is None and not stopping.is_set():
            self._in_hand.following = message
        else:
            self._to_broker(message)

    def starting_with(self, first: TaskMessage) -> Generator[TaskMessage]:
        """That message, and then each one that was kept while the caller worked on the last."""
        in_hand = self._in_hand
        in_hand.case_id, in_hand.following = first.case_id, first
        try:
            while message := in_hand.following:
                in_hand.following = None
                yield message
        finally:
            in_hand.case_id = None
