"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from mass.errors import MazeError, blaming


def check_writable(path: Path, *, force: bool) -> None:
    """Refuse a path that cannot take a new file, so that no work is spent on it."""
    with blaming(str(path)):
        if path.is_dir():
            raise MazeError("is a folder; name a file")
        if not path.parent.is_dir():
            raise MazeError(f"there is no folder {path.parent}")
        if not os.access(path.parent, os.W_OK):
            raise MazeError(f"the folder {path.parent} cannot be written to")
        if path.exists() and not path.is_file():
            raise MazeError("is not an ordinary file")
        if path.exists() and not force:
            raise MazeError("already exists; --force overwrites it")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` once the block has ended well."""
    with blaming(str(path)):
        target = path.resolve()
        draft = target.with_name(f".{uuid4().hex}.part")
        try:
            with draft.open("xb") as stream:
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
