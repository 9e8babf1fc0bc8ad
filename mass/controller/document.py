"""A controller as JSON. The manual's page on policies describes the format."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Final, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct

from mass.controller.controller import ANY, Controller
from mass.controller.machine import OTHER, Machine, machine_of
from mass.errors import MazeError, blaming, brief
from mass.pomdp.model import Distributions, sparse_rows
from mass.utils.escaping import printable

FORMAT: Final = "mass-controller"
VERSION: Final = 1

_OPENING: Final = 2**16  # bytes in which a file must name its format
_ROUNDING: Final = 1e-6  # in the sum of a mixture

Part = TypeVar("Part")
_Number = Annotated[int, Meta(ge=0, lt=OTHER)]
_Rules = Annotated[dict[str, tuple[str, _Number]], Meta(min_length=1)]


class _Label(Struct):
    """What every version begins with."""

    format: str
    version: int


class _Document(_Label, kw_only=True, forbid_unknown_fields=True):
    problem: str
    conditions: dict[str, Any] = {}
    steps: float | None = None
    value: float | None = None
    estimated: bool = False
    actions: Annotated[tuple[str, ...], Meta(min_length=1)]
    observations: dict[str, Annotated[tuple[tuple[_Number, ...], ...], Meta(min_length=1)]]
    mixtures: dict[str, dict[str, Annotated[float, Meta(ge=0)]]] = {}
    states: Annotated[list[Raw], Meta(min_length=1)]  # Decoded in turn, they take little memory.


def json_lines(controller: Controller) -> Iterator[str]:
    """The file's text, with a line for each observation, mixture and state."""
    machine = controller.machine
    names = dict(enumerate(controller.actions))
    mixed = np.unique(machine.choice[machine.choice >= len(names)]).tolist()
    names |= {choice: f"mixture {number}" for number, choice in enumerate(mixed, 1)}
    head = {"format": FORMAT, "version": VERSION}
    for key in (
        "problem",
        "conditions",
        "steps",
        "value",
        *["estimated"] * controller.estimated,
        "actions",
    ):
        head[key] = getattr(controller, key)
    yield "{"
    yield from (f"{_text(key)}: {_text(value)}," for key, value in head.items())
    yield _table("observations", controller.observations)
    yield _table("mixtures", {names[choice]: controller.mixture(choice) for choice in mixed})
    yield '"states": ['
    seen = {number: _text(name) for number, name in controller.names.items()}
    chosen = {number: _text(name) for number, name in names.items()}
    for low, high in pairwise(machine.first.tolist()):
        columns = (each[low:high] for each in (machine.seen, machine.choice, machine.following))
        rules = zip(*(each.tolist() for each in columns), strict=True)
        text = ",".join([f"{seen[on]}:[{chosen[choice]},{to}]" for on, choice, to in rules])
        yield f" {{{text}}}" + "," * (high < len(machine.seen))
    yield "]}"


def _table(key: str, rows: Mapping[str, object]) -> str:
    lines = ",".join(f"\n {_text(name)}: {_text(row)}" for name, row in rows.items())
    return f'"{key}": {{{lines}}},'


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def holds_controller(path: Path) -> bool:
    """Whether it is a file that says that it is one."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        opening = stream.read(_OPENING).removeprefix(BOM_UTF8)
    return opening.lstrip().startswith(b"{") and FORMAT.encode() in opening


def read_controller(path: Path) -> Controller:
    with blaming(str(path)):
        data = path.read_bytes().removeprefix(BOM_UTF8)
        if FORMAT.encode() not in data:
            raise MazeError("is not a controller; mass export writes one, as .json")
        label = _decoded(data, _Label)
        if (label.format, label.version) != (FORMAT, VERSION):
            raise MazeError(
                f"is in format {brief(label.format)}, version {brief(label.version)}, and this "
                f"release reads {FORMAT!r}, version {VERSION}"
            )
        return _controller(_decoded(data, _Document))


def _decoded(data: bytes | Raw, kind: type[Part], place: str = "") -> Part:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _damaged(place + printable(str(error)[:200])) from None


def _damaged(cause: str) -> MazeError:
    return MazeError(f"is a damaged controller: {cause}")


def _controller(document: _Document) -> Controller:
    observations = dict(sorted(document.observations.items(), key=lambda item: item[0] == ANY))
    percepts = [each for listed in observations.values() for each in listed]
    if len(set(percepts)) < len(percepts) or len(set(map(len, percepts))) > 1:
        raise _damaged("its percepts must all differ, and be of one length")
    seen = {name: number for number, name in enumerate(observations)} | {ANY: OTHER}
    return Controller(
        problem=document.problem,
        conditions=document.conditions,
        steps=document.steps,
        value=document.value,
        estimated=document.estimated,
        actions=document.actions,
        observations=observations,
        machine=_machine(document, seen),
    )


def _machine(document: _Document, observations: Mapping[str, int]) -> Machine:
    names = [*document.actions, *document.mixtures]
    choices = {name: number for number, name in enumerate(names)}
    if len(choices) < len(names):
        raise _damaged("two of its actions or mixtures have the same name")
    columns = array("i")
    for state, text in enumerate(document.states):
        rules: _Rules = _decoded(text, _Rules, f"state {state}: ")
        for seen, (choice, following) in rules.items():
            if seen not in observations:
                raise _damaged(f"state {state}: no observation is called {brief(seen)}")
            if choice not in choices:
                raise _damaged(f"state {state}: no action or mixture is called {brief(choice)}")
            if following >= len(document.states):
                raise _damaged(f"state {state}: there is no state {following}")
            columns.extend((state, observations[seen], choices[choice], following))
    source, on, chosen, to = np.asarray(columns).reshape(-1, 4).T
    return machine_of(source, on, chosen, to, _choices(document))


def _choices(document: _Document) -> Distributions:
    actions = {name: number for number, name in enumerate(document.actions)}
    listed = [(action, action, 1.0) for action in actions.values()]
    for row, (name, mixture) in enumerate(document.mixtures.items(), len(actions)):
        total = sum(mixture.values())
        if not mixture.keys() <= actions.keys() or abs(total - 1) > _ROUNDING:
            raise _damaged(f"{brief(name)} must give its actions chances that sum to 1")
        listed += [(row, actions[action], chance / total) for action, chance in mixture.items()]
    rows, outcomes, chances = map(np.array, zip(*listed, strict=True))
    return sparse_rows(rows, outcomes, chances, len(actions) + len(document.mixtures))
