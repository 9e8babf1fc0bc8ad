"""Files that appear whole or not at all, and a record of those that MASS wrote."""

import errno
import filecmp
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import BinaryIO, Final
from uuid import uuid4
from warnings import catch_warnings

from mass.errors import MazeError, blaming
from mass.utils.interrupts import if_interrupted

ALREADY_EXISTS = "already exists; --force overwrites it"

LEDGER: Final = ".written"
NOT_OURS: Final = "was not written by MASS, or has been edited; move it, or name another folder"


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


def check_free(path: Path, force: bool, suffixes: Sequence[str] = ()) -> None:
    """The same, and refuse a file that holds something, for work that may take long."""
    check_output(path, suffixes)
    if path.exists() and path.stat().st_size and not force:
        raise MazeError(f"{path}: {ALREADY_EXISTS}")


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


class Ledger:
    """A folder's record: a line with each file's digest and name, as `sha256sum` writes them.

    A file that has been edited since counts as the user's. Lock the folder while using this.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / LEDGER
        self._digests: dict[str, set[str]] = {}
        if self._path.is_file():
            for line in self._path.read_text("utf-8", "replace").splitlines():
                digest, _, name = line.partition("  ")
                self.know(name, digest)

    def know(self, name: str, digest: str) -> None:
        """Count a file as written by MASS, without adding it to the record on disk."""
        if name and not Path(name).is_absolute() and ".." not in Path(name).parts:
            self._digests.setdefault(name, set()).add(digest)

    def adopt(self, names: Iterable[str]) -> None:
        """Record whichever of these files exist. An earlier release wrote them unrecorded."""
        for name in names:
            if name not in self._digests and (digest := self._digest(name)):
                self._record(name, digest)

    def is_in_the_way(self, name: str) -> bool:
        """Whether something of the user's has this name."""
        return (self._folder / name).exists() and not self._owns(name)

    def check_free(self, name: str) -> None:
        if self.is_in_the_way(name):
            raise MazeError(f"{self._folder / name}: {NOT_OURS}")

    def write(self, name: str, content: bytes | str) -> None:
        """Write a file, unless that would replace something of the user's."""
        data = content.encode() if isinstance(content, str) else content
        digest = sha256(data).hexdigest()
        if self._digest(name) != digest:
            self.check_free(name)
        if digest not in self._digests.get(name, ()):
            self._record(name, digest)  # First, so that a kill leaves no file unrecorded.
        write(self._folder / name, data, force=True)

    def remove_all(self) -> None:
        """Remove the recorded files."""
        for name in filter(self._owns, self._digests):
            (self._folder / name).unlink()
        self._digests.clear()
        self.discard()

    def discard(self) -> None:
        """Remove the record itself."""
        self._path.unlink(missing_ok=True)

    def _owns(self, name: str) -> bool:
        return self._digest(name) in self._digests.get(name, ())

    def _digest(self, name: str) -> str | None:
        if not (self._folder / name).is_file():
            return None
        with (self._folder / name).open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()

    def _record(self, name: str, digest: str) -> None:
        self.know(name, digest)
        with blaming(str(self._path)), self._path.open("a", encoding="utf-8") as stream:
            stream.write(f"{digest}  {name}\n")
