"""Why the fleet is stopped, if it is. The first three reasons silence every request; the rest stop new claims."""

from typing import Literal, cast

from redis import Redis

from shared.runtime.alerts import Alerts

KEY = "kf:halts"
CAPABILITIES, VETTED = CLEARANCES = "kf:capabilities", "kf:vetted"
"""What the desk last said of the credential, and that it was found fit. Deleting them has both asked for again."""
SHORTFALL = "kf:shortfall"
Reason = Literal["unauthorized", "disabled", "unreachable", "paused", "setup", "fields", "release_undoes"]


class Halts:
    def __init__(self, redis: Redis, alerts: Alerts | None = None) -> None:
        self._redis = redis
        self._alerts = alerts

    def begin(self, reason: Reason, message: str, *, token: str = "") -> bool:
        """True, with an alert, if this is news. A refused token silences only those who hold it."""
        news = bool(self._redis.hset(KEY, f"token:{token}" if token else reason, message))
        if news and self._alerts and reason != "paused":
            self._alerts.send(reason, message)
        return news

    def end(self, *reasons: Reason) -> None:
        fields = [field for field in cast(list[str], self._redis.hkeys(KEY)) if _reason(field) in reasons]
        if fields:
            self._redis.hdel(KEY, *fields)

    def supersede(self, token: str) -> None:
        """This token works, so the refusal of any other is history. Whoever still holds one will be refused again."""
        fields = cast(list[str], self._redis.hkeys(KEY))
        if others := [field for field in fields if field.startswith("token:") and field != f"token:{token}"]:
            self._redis.hdel(KEY, *others)

    def resume(self) -> None:
        """The operator has looked. Whatever is still wrong will stop the fleet again."""
        self._redis.delete(KEY, *CLEARANCES)

    def set_shortfalls(self, sentences: list[str]) -> None:
        """What the fleet cannot do, though it runs. There is one alert for each change."""
        text = "\n".join(sentences)
        if self._redis.set(SHORTFALL, text, get=True) != text and text and self._alerts:
            self._alerts.send("setup", " ".join(sentences))

    def shortfalls(self) -> list[str]:
        return cast(str, self._redis.get(SHORTFALL) or "").splitlines()

    def current(self) -> dict[Reason, str]:
        return {_reason(field): text for field, text in cast(dict[str, str], self._redis.hgetall(KEY)).items()}


def _reason(field: str) -> Reason:
    return "unauthorized" if field.startswith("token:") else cast(Reason, field)
