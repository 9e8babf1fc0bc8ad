"""The memory needed, as the fields of a profile."""

from dataclasses import replace

from mass.maze.cells import move_names
from mass.maze.maze import Maze
from mass.maze.views import percept_texts
from mass.maze.world import World
from mass.measures.memoryless import Memoryless
from mass.measures.profile import ControllerRule, Profile
from mass.solvers.controllers.needed import bits, memory_needed
from mass.solvers.controllers.table import ControllerTable
from mass.solvers.exact.safety import is_unsolvable


def with_memory(
    profile: Profile, maze: Maze, world: World, memoryless: Memoryless, effort: float
) -> Profile:
    if profile.solvable is False or (not profile.solvable and is_unsolvable(world, effort)):
        return replace(profile, solvable=False)
    to_solve, to_be_optimal = memory_needed(world, memoryless.policy, effort)
    lower, upper = to_be_optimal.lower, to_be_optimal.upper
    is_class_known = upper == 1 or (lower > 1 and to_solve.upper is not None)
    return replace(
        profile,
        memory_states_to_solve=to_solve.exact,
        memory_states_to_solve_bounds=(to_solve.lower, to_solve.upper),
        memory_states_to_be_optimal=to_be_optimal.exact,
        memory_states_to_be_optimal_bounds=(lower, upper),
        memory_bits=bits(lower) if upper and bits(lower) == bits(upper) else None,
        wilson_class=min(lower, 2) if is_class_known else None,
        controller_to_solve=_rules(maze, world, to_solve.controller),
        controller_to_be_optimal=_rules(maze, world, to_be_optimal.controller),
    )


def _rules(
    maze: Maze, world: World, table: ControllerTable | None
) -> tuple[ControllerRule, ...] | None:
    """A controller's rules, with its internal states numbered without gaps."""
    if table is None:
        return None
    percepts = percept_texts(maze, world)
    moves = move_names(maze.moves)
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
