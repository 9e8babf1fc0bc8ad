"""A run as a line of `runs.jsonl`: its setting, its measures, and last its long series."""

import json
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, Final

from mass.errors import MazeError, blaming
from mass.experiments.protocol import checkpoint_gap
from mass.experiments.results import Run, Setting
from mass.learners.catalogue import ADDED_SETTINGS
from mass.maze.noise import Noise
from mass.problem.conditions import Conditions
from mass.utils.labels import base_name

FORMAT_VERSION: Final = 2

_RUN, _CURVE = b',"run":', b',"curve":{'
_SETTING: Final = tuple(each.name for each in fields(Setting))
_MEASURES: Final = tuple(
    each.name for each in fields(Run) if each.name not in ("seed", "curve", "exploit_steps")
)


def line_of(setting: Setting, run: Run) -> bytes:
    row = {key: getattr(run, key) for key in _MEASURES}
    row["curve"] = {
        key: [int(value) if value == int(value) else value for value in values]
        for key, values in run.curve.items()
    }
    return head_of(setting) + b"," + _text(row | {"exploit_steps": list(run.exploit_steps)})[1:]


def head_of(setting: Setting) -> bytes:
    """How the lines of a setting begin."""
    row = {key: getattr(setting, key) for key in _SETTING}
    return _text({"format_version": FORMAT_VERSION} | row)[: -len("}\n")]


def split(line: bytes) -> tuple[bytes, bytes, bytes]:
    """The head, the measures and the series of a line, found without parsing it."""
    series = line.rfind(_CURVE)
    measures = line.rfind(_RUN, 0, series)
    if series < 0 or measures < 0:  # Another program has laid it out anew.
        row = json.loads(line)
        last = [key for key in (*_MEASURES, "curve", "exploit_steps") if key in row]
        if not {"run", "curve"} <= row.keys() or not isinstance(row["curve"], dict):
            raise ValueError
        return split(_text({key: row[key] for key in (*(row.keys() - last), *last)}))
    return line[:measures], line[measures:series], line[series:]


def setting_from(head: bytes, experiment: Mapping[str, Any]) -> Setting:
    """`experiment` is the folder's description, which holds a part of each setting in format 1."""
    row = _with_tuples(json.loads(head + b"}"))
    check_version(row)
    if row["format_version"] == 1:
        given = row["task_settings"]
        noise = Noise(**{key: given[key] for key in Noise._fields if key in given})
        usual_gap = checkpoint_gap(row["trials"], row["aliasing_type"] is not None)
        row["conditions"] = Conditions(
            **noise._asdict(), cap=row["walk_cap"]
        ).record()  # The sensor was not recorded.
        row["conditions"]["corners"] = "cut" if row["aliasing_type"] else None
        row["every"] = experiment["every"] or usual_gap
        row["until_converged"] = experiment["until_converged"]
        row["code_hash"] = experiment["agents"][row["agent"]]["code_hash"]
    row.setdefault("task_kind", _kind_of(row))
    for key, value in ADDED_SETTINGS.get(base_name(row["agent"]), {}).items():
        row["settings"].setdefault(key, value)
    return Setting(**{key: row[key] for key in _SETTING if key in row})


def _kind_of(row: Mapping[str, Any]) -> str:
    if "low" in row["task_settings"]:
        return "gymnasium"
    if row["aliasing_type"] is not None:
        return "maze"
    if row.get("discount") is not None:
        return "pomdp"
    return "multiplexer" if row["walk_cap"] is None else "gridworld"


def number_in(measures: bytes) -> int:
    return int(measures[len(_RUN) :].partition(b",")[0])


def was_cut_short(measures: bytes) -> bool:
    """Whether the run's process died or was stopped, as it might not be another time."""
    return b',"error":"its process ' in measures


def run_from(line: bytes, seed: int) -> Run:
    _, measures, series = split(line)
    row, packed = _with_tuples(json.loads(b"{%b}" % measures[1:])), zlib.compress(series, 1)
    known = {key: row[key] for key in _MEASURES if key in row}
    return Run(seed=seed, curve=_Curve(packed), exploit_steps=_Steps(packed), **known)


def check_version(stored: Mapping[str, Any]) -> None:
    if stored["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise MazeError(
            f"format_version {stored['format_version']!r} needs a later release of MASS"
        )


@contextmanager
def reading(place: str) -> Iterator[None]:
    with blaming(place):
        try:
            yield
        except MazeError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise MazeError("is damaged, or was not written by mass evaluate") from None


class _Packed:
    """A run's series, kept compressed and parsed at each use. Most readers never need them."""

    __slots__ = ("_packed",)

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def _series(self, name: str) -> list[Any] | None:
        """One of them, without parsing the rest."""
        pattern = rb'"%b":\s*(\[[^]]*])' % re.escape(name.encode())
        found = re.search(pattern, zlib.decompress(self._packed))
        with reading("a stored curve"):
            return json.loads(found[1]) if found else None


class _Curve(_Packed, Mapping[str, Sequence[float]]):
    __slots__ = ()

    def __getitem__(self, key: str) -> Sequence[float]:
        if key == "exploit_steps" or (values := self._series(key)) is None:
            raise KeyError(key)
        with reading("a stored curve"):
            return array("d", values)

    def __iter__(self) -> Iterator[str]:
        names = re.findall(rb'"(\w+)":\s*\[', zlib.decompress(self._packed))
        return (name.decode() for name in names if name != b"exploit_steps")

    def __len__(self) -> int:
        return len([*iter(self)])

    def __repr__(self) -> str:
        return repr(dict(self))


class _Steps(_Packed, Sequence[int]):
    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        return (self._series("exploit_steps") or [])[index]

    def __iter__(self) -> Iterator[int]:
        yield from self[:]

    def __len__(self) -> int:
        return len(self[:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Iterable) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:])


def _with_tuples(row: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}


def _text(row: Mapping[str, Any]) -> bytes:
    return json.dumps(row, allow_nan=False, separators=(",", ":")).encode() + b"\n"
