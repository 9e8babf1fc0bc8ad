"""A run as a line of `runs.jsonl`: its configuration, its measures, and last its long series.

msgspec checks a whole line, but builds only the fields that are asked for. That is twenty times as
fast as `json`, since most of a line is its series, and most readers never need those.
"""

import json
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, Final, NamedTuple

import msgspec
from msgspec import UNSET, Raw, defstruct
from msgspec.json import Decoder

from mass.errors import MazeError, blaming
from mass.experiments import migrate
from mass.experiments.migrate import FORMAT_VERSION, Record
from mass.experiments.results import Configuration, Run

_CONFIGURATION: Final = tuple(f.name for f in fields(Configuration) if f.name != "maze_text")
_SERIES: Final = ("curve", "exploit_steps")
_MEASURES: Final = tuple(each.name for each in fields(Run) if each.name not in ("seed", *_SERIES))
_SCALARS: Final = tuple(name for name in _MEASURES if name not in ("run", "notes", "lost_starts"))

# Each builds only the fields that it names. One of the type `Raw` is left as JSON.
_HEADING: Final = Decoder(
    defstruct(
        "Heading",
        [
            ("run", int),
            ("error", Any, None),
            *((name, Raw, UNSET) for name in ("format_version", *_CONFIGURATION)),
        ],
    )
)
_RUN: Final = Decoder(
    defstruct(
        "Run",
        [
            ("curve", Raw),
            ("exploit_steps", Raw, Raw(b"[]")),
            ("run", int, 0),
            ("notes", tuple[str, ...], ()),
            ("lost_starts", tuple[tuple[int, int], ...] | None, None),
            *((each.name, Any, each.default) for each in fields(Run) if each.name in _SCALARS),
        ],
    )
)
_UNPARSED: Final = Decoder(dict[str, Raw])


class Heading(NamedTuple):
    """Which run a line holds."""

    configuration: bytes  # as JSON, to be read once for all the lines that share it
    number: int
    failed: bool


def line_of(configuration: Configuration, run: Run) -> bytes:
    row = _fields_of(configuration) | {key: getattr(run, key) for key in _MEASURES}
    row["curve"] = {
        key: [int(value) if value == int(value) else value for value in values]
        for key, values in run.curve.items()
    }
    row["exploit_steps"] = list(run.exploit_steps)
    return _json(row) + b"\n"


def rewritten(lines: Iterable[bytes], configuration: Configuration) -> Iterator[bytes]:
    """The same runs under this configuration, in the present format."""
    head = {key: Raw(_json(value)) for key, value in _fields_of(configuration).items()}
    up_to_date = msgspec.json.encode(head).removesuffix(b"}") + b","
    for line in lines:
        if line.startswith(up_to_date):
            yield line
        else:
            row = head | _decode(_UNPARSED, line) | head  # These fields come first, and prevail.
            yield msgspec.json.encode(row) + b"\n"


def heading_of(line: bytes) -> Heading:
    row = _decode(_HEADING, line)
    number = row.run
    failed = row.error is not None
    row.run = row.error = UNSET
    return Heading(msgspec.json.encode(row), number, failed)


def configuration_from(text: bytes, description: Record) -> Configuration:
    """From that of a `Heading`. `description` is the folder's `experiment.json`."""
    row = migrate.configuration(json.loads(text), description)
    row = {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}
    return Configuration(**{key: row[key] for key in _CONFIGURATION if key in row})


def run_from(line: bytes, seed: int) -> Run:
    row = msgspec.structs.asdict(_decode(_RUN, line))
    curve = _Curve(row.pop("curve"))
    steps = _Steps(row.pop("exploit_steps"))
    return Run(seed=seed, curve=curve, exploit_steps=steps, **row)


@contextmanager
def reading(place: str) -> Iterator[None]:
    with blaming(place):
        try:
            yield
        except MazeError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise MazeError("is damaged, or was not written by mass evaluate") from None


class _Curve(Mapping[str, Sequence[float]]):
    """A stored run's curve. It stays compressed, so that a large folder fits in memory."""

    __slots__ = ("_packed",)

    def __init__(self, text: Raw) -> None:
        self._packed = zlib.compress(text, 1)

    def __getitem__(self, key: str) -> Sequence[float]:
        return _numbers(self._texts()[key], "d")

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts())

    def __len__(self) -> int:
        return len(self._texts())

    def __repr__(self) -> str:
        return repr(dict(self))

    def _texts(self) -> dict[str, Raw]:
        with reading("a stored curve"):
            return _UNPARSED.decode(zlib.decompress(self._packed))


class _Steps(Sequence[int]):
    """Its exploit steps, likewise. They are kept unpacked once they are read one at a time."""

    __slots__ = ("_kept", "_packed")

    def __init__(self, text: Raw) -> None:
        self._packed = zlib.compress(text, 1)
        self._kept: array[int] | None = None

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._all()[index].tolist()
        self._kept = self._all()
        return self._kept[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Iterable) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:])

    def _all(self) -> "array[int]":
        if self._kept is None:
            return _numbers(zlib.decompress(self._packed), "i")
        return self._kept


def _numbers(text: bytes, typecode: str) -> "array[Any]":
    with reading("a stored curve"):
        return array(typecode, msgspec.json.decode(text))


def _decode(decoder: Decoder[Any], line: bytes) -> Any:
    try:
        return decoder.decode(line)
    except msgspec.DecodeError:  # It refuses the lone surrogates of a name that is not UTF-8.
        text = json.dumps(json.loads(line), ensure_ascii=False)
        return decoder.decode(text.encode(errors="replace"))


def _fields_of(configuration: Configuration) -> Record:
    first = {
        "format_version": FORMAT_VERSION,
        "task": configuration.task,
        "agent": configuration.agent,
    }
    return first | {key: getattr(configuration, key) for key in (*_CONFIGURATION, "shortfall")}


def _json(value: object) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()
