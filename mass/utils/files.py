"""Files that appear whole or not at all."""

import errno
import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4
from warnings import catch_warnings

from mass.errors import MazeError, blaming
from mass.utils.interrupts import if_interrupted

ALREADY_EXISTS = "already exists; --force overwrites it"


def check_output(path: Path, suffixes: Sequence[str] = ()) -> str:
    """Refuse a path that cannot take the file, before work is spent on it. Gives its extension."""
    suffix = path.suffix.lower()
    with blaming(str(path)):
        if path.is_dir():
            raise MazeError("is a folder; name a file")
        if suffixes and suffix not in suffixes:
            cause = f"unknown extension {suffix}" if suffix else "no extension"
            raise MazeError(f"{cause}; use {' or '.join(suffixes)}")
        if not path.parent.is_dir():
            raise MazeError(f"there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise MazeError("is not an ordinary file")
        if path.exists() and not os.access(path, os.W_OK):
            raise MazeError("is read-only")
        probe = _draft_beside(path)
        try:
            probe.touch()
        except OSError as error:
            raise MazeError(f"cannot write in the folder {path.parent}: {error.strerror}") from None
        probe.unlink()
    return suffix


@contextmanager
def writing(path: Path, *, force: bool) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` if the block ends without an error.

    Without `force`, an existing file is replaced only if it is empty or has the same bytes.
    """
    with blaming(str(path)):
        draft = _draft_beside(path)
        discard = partial(draft.unlink, missing_ok=True)
        try:
            with if_interrupted(discard), draft.open("xb") as stream:
                yield stream
            at_stake = not force and path.exists() and path.stat().st_size
            if at_stake and not filecmp.cmp(draft, path, shallow=False):
                raise MazeError(ALREADY_EXISTS)
            draft.replace(path.resolve())
        finally:
            discard()


def write(path: Path, data: bytes | str, *, force: bool) -> None:
    with writing(path, force=force) as stream:
        stream.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other processes from writing to it."""
    from filelock import FileLock, Timeout, UnixFileLock

    path = folder / ".lock"
    lock = FileLock(path)
    # filelock warns where there is no flock, and goes on with a lock of another kind.
    with blaming(str(folder)), catch_warnings(action="ignore", category=UserWarning):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise MazeError(_why_held(path)) from None
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            raise MazeError(
                f"its file system cannot lock {path} ({error.strerror}); name a folder on a "
                "local disk, or have this one mounted with locks"
            ) from None
    try:
        yield
    finally:
        # Removed while it is held. filelock notices if a rival has opened the removed file.
        if isinstance(lock, UnixFileLock):
            path.unlink(missing_ok=True)
        lock.release()


def _why_held(lock_file: Path) -> str:
    """Where there is no flock, the file itself is the lock, and names its holder. A holder that
    is killed on another host leaves it for good.
    """
    with suppress(OSError):
        if lock_file.stat().st_size:
            return (
                "another process is writing here, or was killed on another host and left its "
                f"lock; if none is running, delete {lock_file}"
            )
    return "another process is writing here"


def check_folder(folder: Path, marker: str, force: bool) -> None:
    """Refuse a folder that holds files, unless `marker` is among them."""
    with blaming(str(folder)):
        if folder.exists() and not folder.is_dir():
            raise MazeError("is a file; name a folder")
        if not (force or (folder / marker).is_file()) and any(folder.glob("[!.]*")):
            raise MazeError("holds other files; name an empty folder, or give --force")


def remove_drafts(folder: Path) -> None:
    """Remove what `writing` leaves behind when its process is killed."""
    for path in folder.glob(".*.part"):
        if re.fullmatch(r"\.[0-9a-f]{32}\.part", path.name):
            path.unlink()


def _draft_beside(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid4().hex}.part")
