import errno
import os

import pytest

from robocsl.errors import InputError
from robocsl.io.text import read_text, write_text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_endings(tmp_path, encoding):
    (tmp_path / "f").write_bytes("né,5 €\r\nb\rc\n".encode(encoding))
    assert read_text(tmp_path / "f", 100) == "né,5 €\nb\nc\n"


def test_a_missing_file_a_folder_and_a_file_past_the_limit(tmp_path):
    (tmp_path / "big").write_bytes(b"x" * (2 << 20))
    for name, message in (("gone", "cannot read"), (".", "cannot read"), ("big", "limit of 1 MiB")):
        with pytest.raises(InputError, match=message):
            read_text(tmp_path / name, 1 << 20)


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fill(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_text(tmp_path / "f", "old")
    monkeypatch.setattr(os, "fsync", fill)
    with pytest.raises(InputError, match="No space left"):
        write_text(tmp_path / "f", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"f": "old"}


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_text(link, "new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")
    assert target.stat().st_mode & 0o777 == 0o600
