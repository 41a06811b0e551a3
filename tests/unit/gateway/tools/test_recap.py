import pytest

from gateway.tools.ansible.recap import Recap


def printed(tasks="", **counts):
    counts = dict.fromkeys(["ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored"], 0) | counts
    figures = "    ".join(f"{name}={count}" for name, count in counts.items())
    return f"{tasks}\nPLAY RECAP ****\nweb-1      : {figures}   \n\n"


@pytest.mark.parametrize(
    ("output", "code", "problem"),
    [
        (printed(ok=2), 0, ""),
        (printed(ok=2, changed=1, ignored=1), 0, ""),
        (printed(ok=2, ignored=1), 0, "a task failed in check mode, so the state is not known"),
        (printed(skipped=3), 0, "no task ran on any host"),
        ("\nPLAY RECAP ****\n\n", 0, "no task ran on any host"),
        (printed(ok=1, failed=1), 2, "a task failed"),
        (printed(unreachable=1), 4, "a host could not be reached"),
        ("", 4, "exit code 4"),
    ],
)
def test_check_mode_shows_a_state_only_if_its_tasks_ran(output, code, problem):
    assert Recap.of(output).problem(code, is_check=True) == problem


def test_a_host_lost_midway_leaves_the_outcome_open():
    assert Recap.of(printed(ok=1, unreachable=1)).is_interrupted
    assert not Recap.of(printed(unreachable=1)).is_interrupted


def test_a_task_cannot_forge_the_recap():
    recap = Recap.of(printed(printed(ok=5), ok=1, changed=1))

    assert recap.verdict(is_check=True) == "would change: web-1"
