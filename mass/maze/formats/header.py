"""The `; key: value` lines that carry what a grid cannot show."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypedDict, cast

from mass.errors import MazeError
from mass.maze.cells import Cell
from mass.maze.maze import Maze

_ENTRY = re.compile(r"\s*[;#]*\s*([a-z]+)\s*[:=](.*)", re.IGNORECASE)
_KEYS = ("name", "source", "geometry", "moves", "start")
_CHOICES: dict[str, dict[str, object]] = {
    "geometry": {"flat": False, "toroidal": True, "torus": True},
    "moves": {"4": 4, "8": 8, "four": 4, "eight": 8},
}


class Header(TypedDict, total=False):
    name: str
    source: str
    geometry: bool  # toroidal
    moves: int
    start: Cell


def is_entry(text: str) -> bool:
    match = _ENTRY.match(text)
    return match is not None and match[1].lower() in _KEYS


def read_header(lines: Iterable[tuple[int, str]]) -> Header:
    """The entries among numbered lines. Other lines are passed over."""
    header: dict[str, Any] = {}
    for number, text in lines:
        if not (match := _ENTRY.match(text)):
            continue
        key, value = match[1].lower(), match[2].strip()
        if key not in _KEYS:
            _check_spelling(number, key, value)
            continue
        if key not in ("name", "source"):
            value = value.strip(',;"\t ')
        parsed = _parse(number, key, value)
        # Of two names the first will do; two geometries would be two different mazes.
        if header.setdefault(key, parsed) != parsed and key not in ("name", "source"):
            raise MazeError(f"line {number}: {key} is given twice, with different values")
    return cast(Header, header)


def header_text(maze: Maze, *, with_start: bool = True) -> str:
    entries = {
        "name": maze.name,
        "source": maze.source,
        "geometry": "toroidal" if maze.toroidal else "flat",
        "moves": maze.moves,
        "start": "{},{}".format(*maze.start) if maze.start and with_start else "",
    }
    return "".join(f"; {key}: {value}\n" for key, value in entries.items() if value)


def _parse(number: int, key: str, value: str) -> object:
    if key == "start":
        if not (match := re.fullmatch(r"\(?\s*(\d{1,9})[\s,;]+(\d{1,9})\s*\)?", value)):
            raise MazeError(f"line {number}: start must be ROW,COL, not {value[:40]!r}")
        return int(match[1]), int(match[2])
    if key not in _CHOICES:
        return value
    if value.lower() not in _CHOICES[key]:
        first, second, *_ = _CHOICES[key]
        raise MazeError(f"line {number}: {key} must be {first} or {second}, not {value[:40]!r}")
    return _CHOICES[key][value.lower()]


def _check_spelling(number: int, key: str, value: str) -> None:
    """A misspelt key would pass for a comment, and the maze would be read another way."""
    for meant, choices in _CHOICES.items():
        if value.lower() in choices and get_close_matches(key, [meant], cutoff=0.7):
            raise MazeError(f"line {number}: unknown key {key!r}; did you mean {meant}?")
