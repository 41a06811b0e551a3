"""Why the fleet is stopped, if it is. The first three reasons silence every request; the rest stop new claims."""

import math
from typing import Literal, cast

from redis import Redis

from shared.gateway.holds import Hold, time_text
from shared.runtime.alerts import Alerts
from shared.store import keys, records

Reason = Literal["unauthorized", "disabled", "unreachable", "paused", "setup", "fields", "release_undoes"]
TOKEN = "token:"


def token_field(fingerprint: str) -> str:
    """The field under which the desk's refusal of one token is kept."""
    return TOKEN + fingerprint


class Halts:
    def __init__(self, redis: Redis, alerts: Alerts | None = None) -> None:
        self._redis = redis
        self._alerts = alerts

    def begin(self, reason: Reason, message: str, *, token: str = "") -> bool:
        """True, with an alert, if this is news. A refused token silences only those who hold it."""
        news = bool(self._redis.hset(keys.HALTS, token_field(token) if token else reason, message))
        if news and self._alerts and reason != "paused":
            self._alerts.send(reason, message)
        return news

    def end(self, *reasons: Reason) -> None:
        fields = [field for field in cast(list[str], self._redis.hkeys(keys.HALTS)) if _reason(field) in reasons]
        if fields:
            self._redis.hdel(keys.HALTS, *fields)

    def supersede(self, token: str) -> None:
        """This token works, so the refusal of any other is history. Whoever still holds one will be refused again."""
        fields = cast(list[str], self._redis.hkeys(keys.HALTS))
        if others := [field for field in fields if field.startswith(TOKEN) and field != token_field(token)]:
            self._redis.hdel(keys.HALTS, *others)

    def resume(self) -> None:
        """The operator has looked. Whatever is still wrong will stop the fleet again."""
        self._redis.delete(keys.HALTS, keys.HOLD, keys.CAPABILITIES, keys.PREFLIGHT)

    def set_shortfalls(self, sentences: list[str]) -> None:
        """What the fleet cannot do, though it runs. There is one alert for each change."""
        text = "\n".join(sentences)
        if self._redis.set(keys.SHORTFALL, text, get=True) != text and text and self._alerts:
            self._alerts.send("setup", " ".join(sentences))

    def shortfalls(self) -> list[str]:
        return cast(str, self._redis.get(keys.SHORTFALL) or "").splitlines()

    def begin_hold(self, hold: Hold) -> None:
        """A pause that ends by itself, for a fleet that has no gateway to keep holds."""
        self._redis.set(keys.HOLD, records.write(hold), ex=math.ceil(hold.until - hold.since))

    def hold(self) -> Hold | None:
        return records.read(self._redis, Hold, self._redis.get(keys.HOLD))

    def lift_hold(self) -> None:
        self._redis.delete(keys.HOLD)

    def current(self) -> dict[Reason, str]:
        with self._redis.pipeline(transaction=False) as batch:
            batch.hgetall(keys.HALTS)
            batch.get(keys.HOLD)
            stored, stored_hold = batch.execute()
        halts = {_reason(field): text for field, text in cast(dict[str, str], stored).items()}
        if hold := records.read(self._redis, Hold, stored_hold):
            halts.setdefault("paused", f"Held by {hold.by} until {time_text(hold.until, None)}: {hold.reason}")
        return halts


def _reason(field: str) -> Reason:
    return "unauthorized" if field.startswith(TOKEN) else cast(Reason, field)
