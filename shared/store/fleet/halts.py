"""Why the fleet is stopped, if it is. The first three reasons silence every request; the rest stop new claims."""

from typing import Literal, cast

from redis import Redis

from shared.runtime.alerts import Alerts
from shared.store import keys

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
        self._redis.delete(keys.HALTS, keys.CAPABILITIES, keys.PREFLIGHT)

    def set_shortfalls(self, sentences: list[str]) -> None:
        """What the fleet cannot do, though it runs. There is one alert for each change."""
        text = "\n".join(sentences)
        if self._redis.set(keys.SHORTFALL, text, get=True) != text and text and self._alerts:
            self._alerts.send("setup", " ".join(sentences))

    def shortfalls(self) -> list[str]:
        return cast(str, self._redis.get(keys.SHORTFALL) or "").splitlines()

    def current(self) -> dict[Reason, str]:
        return {_reason(field): text for field, text in cast(dict[str, str], self._redis.hgetall(keys.HALTS)).items()}


def _reason(field: str) -> Reason:
    return "unauthorized" if field.startswith(TOKEN) else cast(Reason, field)
