"""`mass generate`."""

from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from mass.cli.console import announcing_compilation
from mass.cli.flags import Force, as_wrong_call, with_flags
from mass.problem.conditions import MAZE_RULES, Conditions
from mass.utils.options import ORDER_EFFORT, Keywords, Parallel, Seeded
from mass.utils.progress import with_progress


def _range(help: str) -> Any:
    return Option(metavar="A:B", help=help)


_SEED = Seeded.declared()["seed"]._replace(default="the recipe's, or 0")


@with_flags({"effort": ORDER_EFFORT, "seed": _SEED}, Parallel, Conditions.only(*MAZE_RULES))
def generate(
    options: Keywords,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    size: Annotated[
        str | None, Option(metavar="WxH", help="Width and height, with the outer wall.")
    ] = None,
    count: Annotated[int | None, Option(metavar="N", min=1, help="How many mazes.")] = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="alias-10x10, non-aliased, large, ladder, memory-ladder, t-mazes, or a TOML file.",
        ),
    ] = None,
    type: Annotated[
        str | None, Option(metavar="none|pseudo|I|II|III", help="The aliasing type.")
    ] = None,
    phi: Annotated[str | None, _range("Mean steps to food. Either end may be left out.")] = None,
    density: Annotated[str | None, _range("The share of cells that are obstacles.")] = None,
    valency: Annotated[str | None, _range("The most cells that look alike.")] = None,
    phi_ratio: Annotated[
        str | None, _range("What aliasing costs: the steps with it, φ′, over those without, φ.")
    ] = None,
    bits: Annotated[str | None, _range("The bits of memory needed to be optimal, proven.")] = None,
    window: Annotated[
        str | None, _range("The latest percepts needed to be optimal, proven.")
    ] = None,
    gap: Annotated[str | None, _range("The best memoryless steps found, over φ*.")] = None,
    cues: Annotated[
        int | None, Option(metavar="N", help="Make T-mazes with so many cues, a bit each.")
    ] = None,
    length: Annotated[str | None, _range("The corridors of T-mazes: one for each length.")] = None,
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Make no maze that is in this set. May be repeated."),
    ] = None,
    empty_cells: Annotated[str | None, _range("The number of empty cells.")] = None,
    open: Annotated[
        str | None, _range("The share of cells opened. [default: 0.33:0.5 where possible]")
    ] = None,
    straightness: Annotated[
        float | None, Option(metavar="X", help="0 for rooms, 0.9 for corridors. [default: 0.5]")
    ] = None,
    food: Annotated[int | None, Option(metavar="N", help="Food cells. [default: 1]")] = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help="What the files are called. [default: maze]")
    ] = None,
    force: Force = False,
) -> None:
    """Make a set of new mazes with the properties that you ask for.

    A range A:B includes both ends, and either may be left out. By default a maze is flat, with 8
    moves. The folder also gets a manifest.csv with the measures of each maze.

    \b
    Example:
      mass generate --size 10x10 --count 3 --type II -o set
    """
    settings = {
        "size": size,
        "count": count,
        "name": name,
        "type": type,
        "phi": phi,
        "density": density,
        "valency": valency,
        "phi_ratio": phi_ratio,
        "open": open,
        "empty_cells": empty_cells,
        "straightness": straightness,
        "food": food,
        "bits": bits,
        "window": window,
        "gap": gap,
        "cues": cues,
        "length": length,
        **options,
    }
    seed, jobs = settings.pop("seed", None), settings.pop("jobs", 1)
    if (recipe, cues, length) == (None, None, None) and (size is None or count is None):
        raise BadParameter("give --size and --count, or --recipe")

    from mass.defaults import MAZE_TYPES
    from mass.generation.filling import check_recipe
    from mass.generation.folder import write_set
    from mass.generation.generate import recipe_for
    from mass.utils.escaping import printable

    # A fault in a recipe's file is bad input; one in the options is a wrong call.
    in_options = any(value is not None for key, value in settings.items() if key != "count")
    with as_wrong_call() if in_options else nullcontext():
        chosen = recipe_for(recipe, seed, settings, exclude)
    check_recipe(chosen)
    with announcing_compilation(), closing(write_set(chosen, output, jobs, force)) as mazes:
        types = Counter(
            made.measures.type for made in with_progress(mazes, chosen.count, "Generating")
        )
    tally = ", ".join(f"{types[code]:,} {MAZE_TYPES[code]}" for code in sorted(types))
    print(f"{printable(str(output))}: {chosen.count:,} made; by aliasing type, {tally}")
