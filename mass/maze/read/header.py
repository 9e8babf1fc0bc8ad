"""The `; key: value` lines that carry what a grid cannot show."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypedDict, cast

from mass.errors import MazeError, blaming
from mass.maze.cells import Cell, as_cells, cells_text
from mass.maze.maze import Maze
from mass.maze.sensors import sensor_named

# A spreadsheet that splits the line at its ";" may save it with a comma or quotes there.
_ENTRY = re.compile(r"[\s;#,\"]*+([a-z]++)\s*+([:=]?)(.*)", re.IGNORECASE)
_COMPOUND = re.compile(r"[\s;#,\"]*+([a-z]++[ _-][a-z]++)\s*+[:=](.*)", re.IGNORECASE)
_KEYS = ("name", "source", "geometry", "moves", "corners", "sensor", "start", "starts")
_PADDING = ',;"\t '
_BURIED = re.compile(
    r"[;,]\s*(geometry|moves|corners|starts)\s*[:=]\s*(?:flat|tor|[48]|cut|blocked|marked|\(?\d+,)",
    re.IGNORECASE,
)
_CELLS = re.compile(r"[(\d][\d\s(),;]*")
_SENSOR = re.compile(r"[48]|walls|radius.*|[NESW, ]+", re.IGNORECASE)
_SYNONYMS = dict.fromkeys(("toroidal", "torus", "flat", "wrap", "wraps", "topology"), "geometry")
_SYNONYMS |= dict.fromkeys(("actions", "directions", "diagonals"), "moves")
_ANSWERS = ("", "true", "false", "yes", "no", "flat", "toroidal", "torus", "0", "1", "4", "8")
_YES_OR_NO = ("true", "false", "yes", "no", "on", "off", "0", "1", "none", "allowed", "uncut")
_CHOICES: dict[str, dict[str, object]] = {
    "geometry": {"flat": False, "toroidal": True, "torus": True},
    "moves": {"4": 4, "8": 8, "four": 4, "eight": 8},
    "corners": {"cut": "cut", "blocked": "blocked"},
}


class Header(TypedDict, total=False):
    name: str
    source: str
    geometry: bool  # toroidal
    moves: int
    sensor: str
    start: Cell
    starts: tuple[Cell, ...] | str  # or "marked"
    corners: str


def is_entry(text: str) -> bool:
    """Whether a line is a header entry although it lacks the leading ";"."""
    if not (match := _ENTRY.match(text)) or match[2] != ":":
        return False
    key = match[1].lower()
    value = match[3].strip(_PADDING).lower()
    if key == "starts":
        return _is_cells(value)
    return key in ("name", "source", "sensor") or value in _CHOICES.get(key, ())


def read_header(lines: Iterable[tuple[int, str]]) -> Header:
    """The entries among numbered lines. Other lines are passed over."""
    header: dict[str, Any] = {}
    lines = list(lines)
    for number, text in lines:
        if compound := _COMPOUND.match(text):
            _check_spelling(number, compound[1].lower(), compound[2].strip(_PADDING))
        if not (match := _ENTRY.match(text)):
            continue
        key = match[1].lower()
        mark = match[2]
        value = match[3].strip()
        if key not in ("name", "source"):
            value = value.strip(_PADDING)
        elif '"' in text[: match.start(1)]:
            value = value.removesuffix('"')
        if key not in _KEYS:
            _check_spelling(number, key, value)
            continue
        is_starts = key == "starts" and _is_cells(value)
        if not (mark or is_starts or value.lower() in _CHOICES.get(key, ())):
            continue  # A sentence that begins with the word.
        if key in ("starts", "corners") and _is_remark(key, value):
            continue
        with blaming(f"line {number}"):
            parsed = _parse(key, value)
        # Of two names the first will do; two geometries would be two different mazes.
        if header.setdefault(key, parsed) != parsed and key not in ("name", "source"):
            raise MazeError(f"line {number}: {key} is given twice, with different values")
    for number, text in lines:
        if (buried := _BURIED.search(text)) and buried[1].lower() not in header:
            raise MazeError(f"line {number}: {buried[1]} needs a line of its own")
    return cast(Header, header)


def header_text(maze: Maze, *, with_start: bool = True) -> str:
    entries = {
        "name": maze.name,
        "source": maze.source,
        "geometry": "toroidal" if maze.toroidal else "flat",
        "moves": maze.moves,
        "corners": maze.corners if maze.corners != "cut" else "",
        "sensor": maze.sensor,
        "start": cells_text([maze.start]) if maze.start and with_start else "",
        "starts": cells_text(maze.starts or ()),
    }
    return "".join(f"; {key}: {value}\n" for key, value in entries.items() if value)


def _is_cells(value: str) -> bool:
    return value.lower() == "marked" or bool(_CELLS.fullmatch(value))


def _is_remark(key: str, value: str) -> bool:
    """Whether a comment such as "starts: anywhere" merely begins with the word."""
    if key == "starts":
        has_numbers = re.match(r"[(\[\s]*-?\d+\s*[,; ]\s*-?\d", value)
        return not (has_numbers or get_close_matches(value.lower(), ["marked"], cutoff=0.75))
    return value.lower() not in _YES_OR_NO and not get_close_matches(value.lower(), _CHOICES[key])


def _parse(key: str, value: str) -> object:
    if key == "starts":
        return "marked" if value.lower() == "marked" else tuple(as_cells(value, "a start"))
    if key == "start":
        if not (match := re.fullmatch(r"\(?\s*(\d{1,9})[\s,;]+(\d{1,9})\s*\)?", value)):
            raise MazeError(f"start must be ROW,COL, not {value[:40]!r}")
        return int(match[1]), int(match[2])
    if key == "sensor":
        return sensor_named(value)
    if key not in _CHOICES:
        return value
    if value.lower() not in _CHOICES[key]:
        raise MazeError(f"{key} must be {_usual_values(key)}, not {value[:40]!r}")
    return _CHOICES[key][value.lower()]


def _check_spelling(number: int, key: str, value: str) -> None:
    """Refuse a misspelt key, which would pass for a comment and change how the maze is read."""
    answer = value.lower()
    meant = _SYNONYMS.get(key) if answer in _ANSWERS else None
    for each, choices in _CHOICES.items():
        if answer in choices and get_close_matches(key, [each], cutoff=0.7):
            meant = each
    if "corner" in key and answer in (*_CHOICES["corners"], *_YES_OR_NO):
        meant = "corners"
    if "diag" in key and answer in _CHOICES["corners"]:
        meant = "corners"
    like_starts = get_close_matches(key, ["starts"], cutoff=0.7) or key.startswith("start")
    if (like_starts or key == "begin") and _is_cells(value) and not value.isdigit():
        meant = "starts"
    elif get_close_matches(key, ["sensor"], cutoff=0.8) and _SENSOR.fullmatch(value):
        meant = "sensor"
    if meant:
        values = f": {_usual_values(meant)}" if meant in _CHOICES else ""
        raise MazeError(f"line {number}: unknown key {key!r}; did you mean {meant}{values}?")


def _usual_values(key: str) -> str:
    return " or ".join(list(_CHOICES[key])[:2])
