"""The questions that an operator has sent on by hand. They are kept apart from `CaseState`, which only runs write."""

from collections.abc import Sequence

from redis import Redis

from shared.run.record import CaseState
from shared.store import keys


def record(redis: Redis, state: CaseState) -> None:
    redis.set(keys.SENT_QUESTION.of(state.entry.row.id), state.note, ex=keys.SENT_QUESTION.seconds)


def applied(redis: Redis, states: Sequence[CaseState]) -> list[CaseState]:
    """The same states, with `question_sent` set where that very question was sent."""
    sent = redis.mget([keys.SENT_QUESTION.of(each.entry.row.id) for each in states]) if states else []
    return [
        state.model_copy(update={"question_sent": True}) if question == state.note else state
        for state, question in zip(states, sent, strict=True)
    ]
