"""`mass render`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from mass.cli.console import announcing_compilation, show
from mass.cli.options import Force, Mazes, as_wrong_call, with_flags
from mass.defaults import Map
from mass.measures.options import RENDERING, q_learner_for
from mass.utils.options import Keywords


@with_flags(*RENDERING)
def render(
    options: Keywords,
    mazes: Mazes,
    map: Annotated[
        Map,
        Option(
            "--map",
            case_sensitive=False,
            help="What to show: the plain maze, the steps to food, the look-alike cells "
            "(aliasing), the best moves (policy), a trained Q-learner's values or steps, or the "
            "best policy without memory, deterministic (memoryless) or stochastic.",
        ),
    ] = "maze",
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .png, .svg or .txt file to write."),
    ] = None,
    force: Force = False,
) -> None:
    """Draw a maze, or a map of its distances, look-alikes or moves.

    Without -o it is drawn in the terminal. Several mazes are drawn side by side on one sheet.

    \b
    Examples:
      mass render maze10 --map aliasing
      mass render maze10 e1 --map steps -o steps.svg
    """
    with as_wrong_call():
        q_learner = q_learner_for(map, options)
    from mass.cli.batch import Batch
    from mass.show.maps.drawing import SUFFIXES, Drawing, check_sheet, picture_of
    from mass.utils.files import check_output

    suffix = check_output(output, SUFFIXES) if output else ".txt"
    batch = Batch(mazes, options)
    if suffix != ".txt":
        check_sheet(len(batch.sources))
    with announcing_compilation(needed=map != "maze"):
        pictures = list(batch.map(lambda problem: picture_of(problem, map, q_learner), "Drawing"))
    batch.say_how_read()
    if pictures and output:
        Drawing(pictures).save(output, force=force)
    elif pictures and sys.stdout.isatty():
        show(lambda _: Drawing(pictures))
    elif pictures:
        sys.stdout.write(Drawing(pictures).text())
    batch.finish()
