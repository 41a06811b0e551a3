from gateway.repairs.trust import too_many_reopened


def test_old_successes_do_not_hide_a_recent_run_of_reopened_cases():
    assert too_many_reopened([True] * 3 + [False] * 97) == (3, 10)
    assert too_many_reopened([True] * 9) is None
