import pytest

from shared.case import Case, Comment, Mark
from shared.markers import has_open_claim, marks, read_log_entry, was_worked, without_marks

ASKED, RESOLVED, ESCALATED = Mark("waiting", 10), Mark("resolved", 20), Mark("escalated", 30)


def case(*log, comments=()):
    """Each entry of the log is its action, and then its words."""
    entries = [read_log_entry(*line.split(" ", 1)) for line in log]
    return Case(id=1, number="1", log=entries, comments=comments)


def note(mark, by="fleet", internal=True):
    return Comment(by=by, text=f"Hola\n{mark}", internal=internal)


@pytest.mark.parametrize(
    ("name", "actions"),
    [
        ("claim", ("claim",)),
        ("casoreclamado", ("claim",)),
        ("claimexpired", ("claim", "lapse")),
        ("liberacion", ("release",)),
        ("requestApproval", ("approval",)),
        ("escalamiento", ("escalation",)),
        ("solucion", ("solution",)),
        ("heartbeat", ()),
    ],
)
def test_an_entry_is_known_by_its_name_in_either_language(name, actions):
    assert read_log_entry(name).actions == actions


def test_a_mark_that_the_log_quotes_from_the_case_does_not_count():
    entry = read_log_entry("release", f"{ASKED} {RESOLVED}", case_text=f"Dice {RESOLVED}")
    assert entry.marks == (ASKED,)


def test_a_repeated_text_bears_no_mark():
    assert read_log_entry("release", without_marks(str(RESOLVED))).marks == ()


@pytest.mark.parametrize(
    ("shown", "found"),
    [
        (case(), []),
        (case(f"release {RESOLVED}", f"release {ASKED}"), [ASKED, RESOLVED]),
        (case(f"release {ASKED}", comments=[note(ASKED)]), [ASKED]),
        (case(comments=[note(ESCALATED)]), [ESCALATED]),
        (case("claim", comments=[note(ESCALATED, by="requester")]), []),
        (case("claim", comments=[note(ASKED, internal=False)]), [ASKED]),
        (case(comments=[note(ASKED, internal=False)]), []),
        (case("claim", comments=[note(ESCALATED, internal=False)]), []),
        (case("claim", "escalate"), [Mark("escalated", 0)]),
        (case("claim", "approval", comments=[note(ASKED)]), [ASKED, Mark("approval", ASKED.at)]),
        (case("claim", "escalate", "claim"), []),
    ],
)
def test_the_fleets_marks_oldest_first(shown, found):
    assert marks(shown) == found


@pytest.mark.parametrize(
    ("log", "is_open"),
    [
        ([], False),
        (["claim"], True),
        (["claim", "claimexpired"], True),
        (["claim", "release"], False),
        (["claim", "claimreleased"], False),
        (["claim", "escalate"], False),
        (["claim", f"changestatus {RESOLVED}"], False),
        (["claim", "release", "claim"], True),
    ],
)
def test_a_claim_is_open_until_an_agent_ends_it(log, is_open):
    assert has_open_claim(case(*log)) is is_open


@pytest.mark.parametrize(
    ("entry", "worked"), [("claim kleefleet-host-1", True), (f"release {ASKED}", True), ("claim other-bot", False)]
)
def test_only_the_fleets_name_or_mark_shows_its_work(entry, worked):
    assert was_worked(case(entry)) is worked


def test_a_log_is_stored_and_read_back_whole():
    worked = case("claim kleefleet-host-1", f"release {ASKED}")
    assert marks(Case.model_validate_json(worked.model_dump_json())) == [ASKED]
