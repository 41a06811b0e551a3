from fakeredis import FakeRedis
from hypothesis import example, given
from hypothesis import strategies as st

from console.cli.output import entry, plain
from console.operations import audit_log
from console.operations.audit_log import Action, AuditLog


@given(st.text())
@example("\x1b]0;title\x07\x9b2J\u202eabc\r\nMode live")
def test_no_text_can_steer_the_terminal(text):
    assert plain(text).isprintable()


def test_markup_and_accents_are_printed_as_they_are_and_no_line_passes_for_a_label(capsys):
    entry("Why", "[bold]año[/]\nMode        live\x1b[2J")

    assert capsys.readouterr().out == "Why         [bold]año[/]\n            Mode        live\ufffd[2J\n"


def test_the_audit_log_is_bounded_and_wakes_do_not_push_out_what_people_did():
    book = AuditLog(FakeRedis(decode_responses=True), keep_days=1)
    for at in range(audit_log.MOST + 5):
        book.record(Action(at=at, by="ana", verb="requeue", case="7"), 7)
    book.record(Action(at=9999, by="api", verb="wake", case="7"), 7)

    assert [each.at for each in book.latest(5000)] == list(range(audit_log.MOST + 4, 4, -1))
    assert len(book.latest(case_id=7)) == audit_log.MOST_A_CASE and book.latest(case_id=7)[0].verb == "wake"
