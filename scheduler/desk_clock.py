"""Which zone the desk's dates are in. A case that changed since the last poll shows what time it is on the desk."""

from collections.abc import Sequence

from shared.store.scheduling.polls import Watermark

ZONE_STEP_SECONDS = 900
FURTHEST_ZONE_SECONDS = 14 * 3600
RECENT_SECONDS = 180
"""Longer than any pause between polls, and well under half a step."""


def clock_offset(watermark: Watermark | None, dates: Sequence[float], now: float) -> int | None:
    """By how many seconds the desk's dates are ahead of `now`. None if this poll does not show it."""
    if not (watermark and dates) or max(dates) <= watermark.top or now - watermark.newest_seen > RECENT_SECONDS:
        return None
    ahead = max(dates) - now
    offset = round(ahead / ZONE_STEP_SECONDS) * ZONE_STEP_SECONDS
    is_a_zone = abs(offset) <= FURTHEST_ZONE_SECONDS and abs(ahead - offset) <= RECENT_SECONDS
    return offset if is_a_zone else None
