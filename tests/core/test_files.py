import os
import sys

import pytest

from quarterturn.files import atomic_write

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes, links or named pipes")


def write(path, content, then=lambda: None):
    with atomic_write(path) as file:
        file.write(content)
        then()


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    write(tmp_path / "kept", b"old")
    with pytest.raises(ZeroDivisionError):
        write(tmp_path / "kept", b"new", then=lambda: 1 / 0)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"kept": b"old"}


@pytest.mark.parametrize("name", ["missing/file", "."])
def test_an_error_names_the_file_that_was_asked_for(tmp_path, name):
    with pytest.raises((FileNotFoundError, IsADirectoryError, PermissionError)) as caught:
        write(tmp_path / name, b"")
    assert caught.value.filename == str(tmp_path / name)


@posix_only
def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    write(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(tmp_path / "pipe", b"new")
        assert reader.read() == b"new"
