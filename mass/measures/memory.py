"""The memory needed, as the fields of a profile."""

from dataclasses import replace
from typing import Any

from mass.maze.cells import move_names
from mass.maze.maze import Maze
from mass.maze.views import percept_texts
from mass.maze.world import World
from mass.measures.memoryless import Memoryless
from mass.measures.profile import ControllerRule, Profile
from mass.solvers.controllers.bits import bits
from mass.solvers.controllers.controller import ControllerTable
from mass.solvers.controllers.needed import memory_needed
from mass.solvers.exact.safety import is_unsolvable


def with_memory(
    profile: Profile, maze: Maze, world: World, memoryless: Memoryless, effort: float
) -> Profile:
    if profile.solvable is False or (not profile.solvable and is_unsolvable(world, effort)):
        return replace(profile, solvable=False)
    fields: dict[str, Any] = {}
    to_solve, to_be_optimal = memory_needed(world, memoryless, effort)
    for aim, needed in (("to_solve", to_solve), ("to_be_optimal", to_be_optimal)):
        fields[f"memory_states_{aim}"] = needed.lower if needed.lower == needed.upper else None
        fields[f"memory_states_{aim}_bounds"] = needed.lower, needed.upper
        fields[f"controller_{aim}"] = needed.controller and _rules(maze, world, needed.controller)
    lower, upper = to_be_optimal.lower, to_be_optimal.upper
    if upper and bits(lower) == bits(upper):
        fields["memory_bits"] = bits(lower)
    if upper == 1 or (lower > 1 and to_solve.upper):
        fields["wilson_class"] = min(lower, 2)
    return replace(profile, **fields)


def _rules(maze: Maze, world: World, table: ControllerTable) -> tuple[ControllerRule, ...]:
    """A controller's rules, with its internal states numbered without gaps."""
    percepts, moves = percept_texts(maze, world), move_names(maze.moves)
    number = {old: new for new, old in enumerate(sorted({internal for internal, _ in table}))}
    return tuple(
        ControllerRule(
            state=number[internal],
            percept=percepts[state],
            move=moves[move],
            next_state=number.get(then, 0),
        )
        for (internal, state), (move, then) in sorted(table.items())
    )
