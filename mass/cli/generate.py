"""`mass generate`."""

from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from mass.cli.console import announcing_compilation
from mass.cli.flags import Force, as_wrong_call, with_flags
from mass.generation.options import ORDERING
from mass.problem.conditions import MAZE_RULES, Conditions
from mass.utils.options import ORDER_EFFORT, Keywords, Parallel, Seeded
from mass.utils.progress import with_progress

_SEED = Seeded.declared()["seed"]._replace(default="the recipe's, or 0")


@with_flags(
    {"effort": ORDER_EFFORT, "seed": _SEED}, Parallel, ORDERING, Conditions.only(*MAZE_RULES)
)
def generate(
    options: Keywords,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    count: Annotated[int | None, Option(metavar="N", min=1, help="How many mazes.")] = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="alias-10x10, non-aliased, large, ladder, memory-ladder, t-mazes, hardness, or a "
            "TOML file.",
        ),
    ] = None,
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Make no maze that is in this set. May be repeated."),
    ] = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help="What the files are called. [default: maze]")
    ] = None,
    force: Force = False,
) -> None:
    """Make a set of new mazes with the properties that you ask for.

    A range A:B includes both ends, and either may be left out. By default a maze is flat, with 8
    moves, a straightness of 0.5 and, where the order allows, a third to a half of its cells open.
    The folder also gets a manifest.csv with the measures of each maze.

    \b
    Example:
      mass generate --size 10x10 --count 3 --type II -o set
    """
    settings = {"count": count, "name": name, **options}
    seed, jobs = settings.pop("seed", None), settings.pop("jobs", 1)
    is_sized = recipe is not None or "cues" in options or "length" in options
    if not is_sized and ("size" not in options or count is None):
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
