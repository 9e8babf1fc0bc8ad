"""Models of a function and of Minigrid's tasks, beside the plain ways to list their states."""

import os
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from tempfile import TemporaryDirectory

import gymnasium
import networkx as nx

from benchmarks.measuring import Result, command, seconds
from mass import MazeError, POMDPModel

_SIDE = 317  # A square of it has just over 100,000 cells.
_MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))
_MEMORY = "minigrid:MiniGrid-MemoryS13-v0"
_TOO_LARGE = ("MultiRoom-N6", "DoorKey-8x8", "SimpleCrossingS9N2", "Dynamic-Obstacles-6x6")


def _step(cell: tuple[int, int], action: int) -> Iterator[tuple]:
    """In an open square, where a move may slip to either side."""
    for turn, chance in ((0, 0.8), (1, 0.1), (-1, 0.1)):
        down, right = _MOVES[(action + turn) % 4]
        there = min(max(cell[0] + down, 0), _SIDE - 1), min(max(cell[1] + right, 0), _SIDE - 1)
        yield chance, there, -1, there == (_SIDE - 1, _SIDE - 1)


def _into_networkx() -> None:
    graph = nx.MultiDiGraph()
    waiting = [(0, 0)]
    for cell in waiting:
        for action in range(4):
            for chance, there, reward, ends in _step(cell, action):
                if there not in graph and not ends:
                    waiting.append(there)
                graph.add_edge(cell, there, action=action, chance=chance, reward=reward)


def _by_deep_copies(id: str) -> None:
    """The states alone, from 1,500 resets, with no check."""
    env = gymnasium.make(id)
    found = {}
    for seed in range(1500):
        env.reset(seed=seed)
        if (key := env.unwrapped.hash()) not in found:
            found[key] = deepcopy(env)
    waiting = [*found.values()]
    for env in waiting:
        for action in range(env.action_space.n):
            after = deepcopy(env)
            if (
                not after.step(action)[2]
                and found.setdefault(after.unwrapped.hash(), after) is after
            ):
                waiting.append(after)


def _refuse(make: object, *arguments: object) -> None:
    with suppress(MazeError):
        raise AssertionError(f"{make(*arguments)} was not refused")


def run() -> Iterator[Result]:
    square = {(0, 0): 1}, _step, lambda cell: (cell[0] == 0, cell[1] == 0), 4
    own = seconds(lambda: POMDPModel.from_function(*square))
    yield Result(f"a function with {_SIDE**2:,} states", own, "s", at_most=10)
    yield Result("  the same transitions into networkx", seconds(_into_networkx), "s")
    endless = {0: 1}, lambda state, action: [(1, state + action + 1, -1, False)], bool, 2
    own = seconds(lambda: _refuse(POMDPModel.from_function, *endless))
    yield Result("refusing a function without end", own, "s", at_most=10)

    with TemporaryDirectory() as cache:
        empty = os.environ | {"NUMBA_CACHE_DIR": cache}
        own, memory = command("analyze", _MEMORY, repeats=1, env=empty)
    yield Result(f"the first mass analyze of MemoryS13 ({memory:.0f} MB)", own, "s", at_most=10)
    own = seconds(lambda: POMDPModel.from_gymnasium(_MEMORY), 3)
    yield Result("  its model, with the check", own, "s")
    yield Result("  its states by deep copies", seconds(lambda: _by_deep_copies(_MEMORY)), "s")
    for name in _TOO_LARGE:
        id = f"minigrid:MiniGrid-{name}-v0"
        own = seconds(lambda id=id: _refuse(POMDPModel.from_gymnasium, id))
        yield Result(f"refusing {name}", own, "s", at_most=10)
