import threading

import pytest

from shared.runtime.threads import call_in_background


def test_the_call_runs_on_a_thread_that_the_exit_does_not_wait_for():
    assert call_in_background(threading.current_thread, "probe").result(30).daemon


def test_an_error_reaches_whoever_asks_for_the_result():
    with pytest.raises(ZeroDivisionError):
        call_in_background(lambda: 1 / 0, "probe").result(30)
