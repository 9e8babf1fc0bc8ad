"""A maze in Cassandra's .POMDP format, as described at pomdp.org/code/pomdp-file-spec.html."""

from collections.abc import Iterator
from typing import Final, TypeVar

import numpy as np

from mass.kernels.arrays import Reals
from mass.maze.cells import SYMBOLS, move_names
from mass.maze.noise import misreadings
from mass.maze.world import World, locate, stuck_cap
from mass.pomdp.cassandra.writer import real
from mass.pomdp.model import Percept, next_states
from mass.problem.problem import MazeProblem

Seen = TypeVar("Seen")

DISCOUNT: Final = 0.95  # unless one is chosen. Many solvers need one below 1.

# Names must be letters and digits, and "#" would begin a comment.
_LETTERS = str.maketrans(SYMBOLS, "owqfge")


def pomdp_lines(problem: MazeProblem, discount: float, first_look: bool) -> Iterator[str]:
    """The file's lines. A maze that it cannot hold is refused here, before any is asked for."""
    world = problem.world
    noise = problem.noise.detector_noise
    percepts, chances = misreadings(problem.maze, world, noise, len(world.successor))
    return _lines(problem, discount, first_look, percepts, chances)


def observed_percepts(problem: MazeProblem) -> list[Percept]:
    """The percept of each of the file's observations. Food and enemies have an empty one."""
    world = problem.world
    noise = problem.noise.detector_noise
    texts, _ = misreadings(problem.maze, world, noise, len(world.successor))
    percepts = [tuple(map(SYMBOLS.index, text)) for text in texts]
    return _with_ends(world, percepts, [(), ()])


def _with_ends(world: World, percepts: list[Seen], ends: list[Seen]) -> list[Seen]:
    """The observations in order: the true percepts, food and any enemy, then the misreadings."""
    states = len(world.percept_key)
    return [*percepts[:states], *ends][: world.observation.max() + 1] + percepts[states:]


def _lines(
    problem: MazeProblem, discount: float, first_look: bool, percepts: list[str], chances: Reals
) -> Iterator[str]:
    maze, world, pomdp = problem.maze, problem.world, problem.pomdp
    empty = pomdp.nonterminal
    moves = move_names(maze.moves)
    cells = [f"r{row}c{column}" for row, column in locate(maze, world, slice(None))]
    percepts = [f"see_{text.translate(_LETTERS)}" for text in percepts]
    seen = _with_ends(world, percepts, ["food", "enemy"])
    start = np.zeros(len(cells))
    start[pomdp.starts] = pomdp.start_probability

    yield f"# The maze {maze.name[:200]!a}, exported by MASS."
    yield "# A state is a cell, by row and column. An observation is the neighbours, clockwise from"
    yield "# north: o open, w and q wall, f and g food, e enemy. A step costs 1."
    yield f"discount: {real(discount)}"
    yield "values: reward"
    yield "states: " + " ".join([*cells, "begin"] if first_look else cells)
    yield "actions: " + " ".join(moves)
    yield "observations: " + " ".join(seen)
    yield "start: " + " ".join(map(real, [*np.zeros_like(start), 1] if first_look else start))

    # A line for each action, since PAYNT misreads * in their place.
    yield ""
    for state, cell in enumerate(cells):
        rows = next_states(pomdp, state) if state < empty else [{state: 1.0}] * len(moves)
        for move, row in zip(moves, rows, strict=True):
            yield from (f"T: {move} : {cell} : {cells[to]} {real(p)}" for to, p in row.items())
    for move in moves if first_look else ():
        yield from (f"T: {move} : begin : {cells[to]} {real(start[to])}" for to in pomdp.starts)

    yield ""
    for cell, state in zip(cells, world.observation.tolist(), strict=True):
        shown = (
            zip(percepts, chances[state], strict=True)
            if state < len(chances)
            else [(seen[state], 1)]
        )
        yield from (f"O: * : {cell} : {name} {real(chance)}" for name, chance in shown if chance)
    if first_look:  # Nothing leads back there, but every state needs an observation.
        yield "O: * : begin : food 1.0"

    yield ""
    into_enemy = (pomdp.successor >= empty) & ~pomdp.is_goal[pomdp.successor]
    penalty = stuck_cap(world)
    for cell, deadly in zip(cells, into_enemy, strict=False):
        if not deadly.any():
            yield f"R: * : {cell} : * : * -1.0"
            continue
        for move, risk in zip(moves, pomdp.slips.probability @ deadly, strict=True):
            yield f"R: {move} : {cell} : * : * {real(-(1 - risk) - risk * penalty)}"
