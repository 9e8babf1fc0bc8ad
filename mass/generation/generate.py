"""`mass.generate`."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from mass.errors import MazeError
from mass.generation.filling import check_recipe, make
from mass.generation.folder import write_set
from mass.generation.order import check_keys, order_from
from mass.generation.recipes import Recipe, load_recipe, paths_to_exclude
from mass.maze.maze import Maze
from mass.maze.sources import Source, load


def generate(
    size: str | tuple[int, int] | None = None,
    count: int | None = None,
    *,
    recipe: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    exclude: Source | Sequence[Source] = (),
    seed: int | None = None,
    jobs: int = 1,
    force: bool = False,
    **conditions: Any,
) -> Iterator[Maze]:
    """New mazes, one at a time, no two alike.

    Args:
        size: "WxH" or (width, height), with the wall around a flat maze.
        count: How many. With a recipe, it replaces the count of each of its orders.
        recipe: A built-in recipe's name or a TOML file, in place of the size and conditions.
        output: A folder. The whole set is written to it before this call returns.
        exclude: Sets or maze files. None of their mazes is made, however it is turned.
        seed: By default the recipe's, or 0.
        jobs: Threads to use. The mazes do not depend on it.
        force: Replace another set in the folder.
        **conditions: The other keys of a recipe, such as `type`, `toroidal` or `phi=(3, 5)`.

    Raises:
        MazeError: If the order cannot be filled, after the mazes that were found.

    >>> [maze.name for maze in generate("10x10", 2, type="II")]
    ['maze-0001', 'maze-0002']
    """
    if jobs < 1:
        raise MazeError(f"jobs must be at least 1, not {jobs}")
    chosen = recipe_for(recipe, seed, {"size": size, "count": count, **conditions}, exclude)
    check_recipe(chosen)
    if output is None:
        return (made.maze for made in make(chosen, jobs))
    folder = Path(output)
    deque(write_set(chosen, folder, jobs, force), maxlen=0)
    return (
        load(folder / f"{order.maze_name(number)}.txt")
        for order in chosen.orders
        for number in range(1, order.count + 1)
    )


def recipe_for(
    source: Source | None, seed: int | None, settings: Mapping[str, Any], exclude: object = ()
) -> Recipe:
    """A recipe with its seed and counts replaced as asked, or one made of the settings."""
    check_keys(settings)
    excluded = paths_to_exclude(exclude or ())
    if source is None:
        return Recipe("custom", seed or 0, (order_from(settings),), excluded)
    given = {key: value for key, value in settings.items() if value is not None}
    if extra := sorted(given.keys() - {"count"}):
        raise MazeError(f"a recipe sets its own {extra[0]}; only the count and seed can be changed")
    recipe = load_recipe(source)
    orders = tuple(order_from(order.settings() | given) for order in recipe.orders)
    excluded = tuple(dict.fromkeys(recipe.exclude + excluded))
    return Recipe(recipe.name, recipe.seed if seed is None else seed, orders, excluded)
