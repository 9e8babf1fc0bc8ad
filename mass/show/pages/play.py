"""The part of a maze's page in which the reader walks the maze, seeing only the percept."""

from contextlib import suppress
from typing import Final

from mass.errors import MazeError
from mass.kernels.interpreting import interpreted_if_small
from mass.maze.cells import SYMBOLS
from mass.maze.maze import Maze
from mass.maze.world import World
from mass.measures.options import Measuring
from mass.measures.profile import Profile
from mass.problem.conditions import NOISES, Conditions
from mass.problem.problem import MazeProblem
from mass.show.maps.layout import figure
from mass.show.maps.picture import plain_picture
from mass.show.maps.scene import svg_text
from mass.solvers.advice import Advice, advice_of
from mass.solvers.expert import expert_of
from mass.utils.seeding import Use, stream

MOST_CELLS: Final = 10_000  # empty ones
_MAP_ROOM: Final = 560


def play_content(maze: Maze, profile: Profile, measuring: Measuring) -> dict[str, object]:
    """The map, and the model that the page's script simulates. A walk there has no cap."""
    noise = {name: getattr(profile, name) for name in NOISES}
    problem = MazeProblem(maze, Conditions(reachable_only=True, **noise))
    pomdp = problem.pomdp
    world = problem.world
    drawn = figure(plain_picture(maze), _MAP_ROOM)
    model = {
        "position": world.position.tolist(),
        "successor": world.successor.tolist(),
        "isFood": pomdp.is_goal[pomdp.nonterminal :].tolist(),
        "starts": pomdp.starts.tolist(),
        "slips": pomdp.slips.probability.tolist(),
        "misreading": pomdp.detector_noise,
        "symbols": [SYMBOLS[each] for each in pomdp.symbols],
        "isNoisy": profile.is_noisy,
        "advice": [] if measuring.quick else _advice(world, problem, measuring),
    }
    return {
        "map": svg_text(drawn.scene, "the maze"),
        "at": drawn,
        "model": model,
        "has_cap": bool(profile.cap),
    }


@interpreted_if_small
def _advice(world: World, problem: MazeProblem, measuring: Measuring) -> list[Advice]:
    """Nothing if no plan is safe, or the `world` is too large to plan in. The page then guesses."""
    expert = None
    with suppress(MazeError):
        expert = expert_of(problem, measuring.effort)
    return advice_of(expert, problem.pomdp, stream(measuring.seed, Use.WORLD)) if expert else []
