from contextlib import closing

from shared.runtime.subprocesses import ProcessGroup


def test_half_a_line_is_left_out_of_the_log_and_kept_in_the_last_words(tmp_path):
    with closing(ProcessGroup(tmp_path, tmp_path)) as group:
        group.log_path("worker").write_text("whole\nhal")

        assert (group.log("worker"), group.last_words("worker")) == ("whole\n", "whole\nhal")
