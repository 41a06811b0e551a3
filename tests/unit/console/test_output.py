from hypothesis import example, given
from hypothesis import strategies as st

from console.cli.output import entry, plain


@given(st.text())
@example("\x1b]0;title\x07\x9b2J\u202eabc\r\nMode live")
def test_no_text_can_steer_the_terminal(text):
    assert plain(text).isprintable()


def test_markup_and_accents_are_printed_as_they_are_and_no_line_passes_for_a_label(capsys):
    entry("Why", "[bold]año[/]\nMode        live\x1b[2J")

    assert capsys.readouterr().out == "Why         [bold]año[/]\n            Mode        live\ufffd[2J\n"
