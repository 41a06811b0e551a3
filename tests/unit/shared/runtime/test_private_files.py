import pytest

from shared.runtime.private_files import replacing, write_private


def test_a_file_that_others_could_read_is_replaced_by_a_private_one(tmp_path):
    path = tmp_path / "token"
    path.touch(0o644)

    write_private(path, "año")

    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("año".encode(), 0o600)


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "token"
    write_private(path, b"old")

    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write(b"ne")
        raise OSError("the disk is full")

    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: b"old"}
