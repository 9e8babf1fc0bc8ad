"""The manifest of a set: a row for each maze."""

from hashlib import sha256
from typing import Final

from mass.defaults import MAZE_TYPES
from mass.generation.feasibility import density
from mass.generation.filling import Made
from mass.generation.recipes import FORMAT_VERSION, Recipe
from mass.maze.cells import cells_text
from mass.maze.world import world_of
from mass.measures.expected_steps import exact_expected_steps
from mass.utils.escaping import for_csv

COLUMNS: Final = (
    *("file", "name", "width", "height", "toroidal", "moves", "sensor"),
    *("food", "empty_cells", "density"),
    *("phi", "max_steps", "aliasing_type", "aliasing_number", "max_valency", "phi_prime"),
    *("method", "sha256", "recipe", "seed", "format_version"),
)
_RULES: Final = ("starts", "corners")  # only in a set that chooses either
_MEMORY: Final = ("memory_bits", "phi_star", "memory_gap")  # only in a set ordered by them
_PHI_PRIME_EFFORT: Final = 0.1  # so that one open room does not hold up a set


def columns(recipe: Recipe) -> tuple[str, ...]:
    rules = _RULES if _has_rules(recipe) else ()
    return *COLUMNS, *rules, *(_MEMORY if _has_memory(recipe) else ())


def _has_memory(recipe: Recipe) -> bool:
    return any(order.is_by_memory for order in recipe.orders)


def _has_rules(recipe: Recipe) -> bool:
    return any(order.starts or order.cues or order.corners != "cut" for order in recipe.orders)


def row(made: Made, data: bytes, recipe: Recipe) -> tuple[object, ...]:
    """A maze's row, with φ′ left blank unless it is exact. `data` is the maze's file."""
    maze, order, measures, method, memory = made
    figures = (memory.bits, memory.phi_star, memory.gap) if memory else (None,) * len(_MEMORY)
    return (
        f"{maze.name}.txt",
        maze.name,
        *order.size,
        order.toroidal,
        order.moves,
        maze.sensor or order.moves,
        order.food,
        measures.open - order.food,
        density(order, measures.open),
        measures.phi,
        measures.max_steps,
        MAZE_TYPES[measures.type],
        measures.aliased,
        measures.valency,
        exact_expected_steps(world_of(maze), _PHI_PRIME_EFFORT),
        method,
        sha256(data).hexdigest(),
        for_csv(recipe.name),
        recipe.seed,
        FORMAT_VERSION,
        *((cells_text(order.starts), maze.corners) if _has_rules(recipe) else ()),
        *(figures if _has_memory(recipe) else ()),
    )
