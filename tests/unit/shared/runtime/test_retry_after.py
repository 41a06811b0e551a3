import httpx
import pytest

from shared.runtime.retry_after import retry_after


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("30", 30),
        (" 1.5 ", 1.5),
        ("Wed, 21 Oct 2015 07:29:00 GMT", 61),
        ("", None),
        ("-5", None),
        ("inf", None),
        ("nan", None),
        ("soon", None),
    ],
)
def test_the_wait_is_seconds_or_a_date_by_the_servers_own_clock(value, seconds):
    assert retry_after(httpx.Headers({"Retry-After": value, "Date": "Wed, 21 Oct 2015 07:28:00 GMT"})) == seconds
