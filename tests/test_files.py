import errno
import os

import pytest

from mass.errors import MazeError
from mass.utils.files import locked, writing


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")

    def interrupted():
        with writing(path, force=True) as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def fail_flock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_explained(tmp_path, monkeypatch, number):
    fail_flock(monkeypatch, number)
    with pytest.raises(MazeError) as refusal, locked(tmp_path):
        pass
    for part in (os.strerror(number), str(tmp_path / ".lock"), "name a folder on a local disk"):
        assert part in str(refusal.value)


def test_a_lock_left_by_another_host_is_named_and_can_be_deleted(tmp_path, monkeypatch):
    fail_flock(monkeypatch, errno.ENOSYS)
    (tmp_path / ".lock").write_text("4242\nanother-node\n")
    with pytest.raises(MazeError, match="killed on another host") as refusal, locked(tmp_path):
        pass
    assert str(refusal.value).endswith(f"delete {tmp_path / '.lock'}")
    (tmp_path / ".lock").unlink()
    with locked(tmp_path):
        assert (tmp_path / ".lock").exists()
