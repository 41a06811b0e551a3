"""Text that is the same in every case. The desk wrote it, whatever its key and wording, so it is not read."""

import hashlib
from collections.abc import Callable
from typing import cast

from redis import Redis

from shared.desk.parsing.user_content import Text
from shared.store.fleet.desk_traits import BOILERPLATE, NOT_BOILERPLATE

SAMPLED = "sampled"
"""A member of BOILERPLATE, so that the set exists when a sample had nothing in common."""
OTHER_CASES = 3
FEWEST_OTHERS = 2
HOUR, MONTH = 3_600, 30 * 86_400


def _name(found: Text) -> str:
    digest = hashlib.sha256(found.text.encode(errors="replace")).hexdigest()[:16]
    return f"{found.key[:80].encode(errors='replace').decode()}={digest}"


class Boilerplate:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def within(self, texts: list[Text], sample: Callable[[], list[list[Text]]]) -> set[Text]:
        """Which of one case's texts are the desk's. `sample` reads those of a few other cases, about once an hour."""
        if not texts:
            return set()
        names = {_name(each): each for each in texts}
        same = cast(set[str], self._redis.smembers(BOILERPLATE)) or self._compare(set(names), sample())
        if lacking := same - names.keys() - {SAMPLED}:
            # The sample agreed by chance, as a form's default answer would.
            with self._redis.pipeline() as batch:
                batch.srem(BOILERPLATE, *lacking)
                batch.sadd(NOT_BOILERPLATE, *lacking)
                batch.expire(NOT_BOILERPLATE, MONTH)
                batch.execute()
        return {names[name] for name in same & names.keys()}

    def _compare(self, names: set[str], others: list[list[Text]]) -> set[str]:
        enough = len(others) >= FEWEST_OTHERS
        same = names.intersection(*(map(_name, texts) for texts in others)) if enough else set()
        same -= cast(set[str], self._redis.smembers(NOT_BOILERPLATE))
        with self._redis.pipeline() as batch:
            batch.sadd(BOILERPLATE, SAMPLED, *same)
            batch.expire(BOILERPLATE, HOUR if enough else 30)
            batch.execute()
        return same
