"""What Cassandra's format has no place for, which MASS writes in a comment on the first line."""

import re
from hashlib import sha256
from typing import Final

import msgspec

from mass.errors import MazeError
from mass.pomdp.tables import Goal, Sampling

_LINE: Final = re.compile(r"^\W*MASS model 1: (\{.*\})", re.MULTILINE)
_OPENING: Final = 4000  # characters


class Extras(msgspec.Struct, omit_defaults=True):
    statements: str  # their digest, since these facts may not hold of any others
    first_look: bool = False
    free_step: bool = False  # whether the last state only stands in for that
    horizon: int | None = None
    goal: Goal | None = None
    sampling: Sampling | None = None

    def line(self) -> str:
        return f"# MASS model 1: {msgspec.json.encode(self).decode()}"


def digest_of(text: str) -> str:
    """It ignores comments, blanks and letter case."""
    statements = re.sub(r"#[^\r\n]*|[\s\ufeff\x1a]+", "", text).lower()
    return sha256(statements.encode(errors="replace")).hexdigest()[:16]


def extras_in(text: str) -> Extras | None:
    if not (found := _LINE.search(text[:_OPENING])):
        return None
    try:
        extras = msgspec.json.decode(found[1], type=Extras)
    except msgspec.DecodeError as error:
        raise MazeError(f"its comment 'MASS model' cannot be read: {error}") from None
    if extras.statements != digest_of(text):
        raise MazeError(
            "it has been edited since MASS wrote it, so its comment 'MASS model' may be untrue; "
            "delete that line to read it as other programs do"
        )
    return extras
