"""The commands that measure, draw and convert mazes."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mass.cli.console import announcing_compilation, complain, note, say_how_read, show
from mass.cli.flags import LOADING, Force, FormatOption, Mazes, OneMaze, as_wrong_call, with_flags
from mass.defaults import Export, Map
from mass.exporting.options import EXPORTING, checked_for
from mass.measures.options import ANALYSING, RENDERING, Measuring, rendering_for
from mass.problem.reading import DIALECT_NAMES, Reading, known_dialect
from mass.utils.escaping import printable
from mass.utils.options import Keywords, Parallel


@with_flags(Parallel, *ANALYSING)
def analyze(
    options: Keywords,
    mazes: Mazes,
    format: FormatOption = "table",
    locations: Annotated[
        bool | None,
        Option(
            "--locations/--no-locations",
            help="Say where each look-alike cell is. By default, if there are at most 10,000.",
        ),
    ] = None,
) -> None:
    """Measure how hard mazes and POMDPs are.

    It finds the cells that look alike (aliasing), and the fewest steps to food with memory and
    without. One maze is drawn and explained, and several give a table. In place of a file, name a
    Gymnasium environment such as minigrid:MiniGrid-MemoryS7-v0, or your own model as module:name.

    \b
    Examples:
      mass analyze woods101
      mass analyze woods102 --memory
      mass analyze maze7 maze10 --quick --format csv
    """
    with as_wrong_call():
        measuring = Measuring.among(options)
    import mass
    from mass.cli.batch import Batch
    from mass.measures.analysis import profile_of
    from mass.problem.problem import MazeProblem, Problem

    batch = Batch(mazes, options)
    in_full = format == "table" and len(batch.sources) == 1
    listed = locations if in_full or format == "json" else False

    def measure(problem: Problem) -> tuple[mass.Maze | None, Any]:
        drawn = problem.maze if in_full and isinstance(problem, MazeProblem) else None
        return drawn, profile_of(problem, measuring, listed)

    threads = measuring.useful_threads(Parallel.among(options).jobs)
    with announcing_compilation():
        results = list(batch.map(measure, "Analysing", threads))
    if results and in_full:
        from mass.show.terminal import pomdp_view, profile_view

        [(maze, profile)] = results
        show(partial(profile_view, maze, profile) if maze else lambda _: pomdp_view(profile))
    elif results:
        sys.stdout.write(mass.tabulate([profile for _, profile in results], format))
    batch.finish()


def list_mazes(format: FormatOption = "table") -> None:
    """List the built-in mazes, with their classes and sources.

    \b
    Example:
      mass list
    """
    import mass
    from mass.maze.sources import load_builtin
    from mass.show.tables.profiles import catalogue

    mazes = (load_builtin(name, {}) for name in mass.builtin_names())
    with announcing_compilation():
        profiles = [mass.analyze(maze, quick=True, locations=False) for maze in mazes]
    sys.stdout.write(catalogue(profiles, format))


@with_flags(*LOADING)
def convert(
    options: Keywords,
    maze: OneMaze,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The file to write, or - to print it.")
    ],
    to: Annotated[
        str | None,
        Option(
            metavar="DIALECT",
            help=f"One of {DIALECT_NAMES}. By default native, or as the extension implies.",
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Rewrite a maze in another program's format, or as a bitmap.

    \b
    Examples:
      mass convert maze4 --to xcsf -o maze4.txt
      mass convert woods2 -o woods2.png
    """
    import mass
    from mass.maze.sources import label, load
    from mass.maze.write import encode

    with as_wrong_call("--to"):
        to = to and known_dialect("to", to)
    read = load(maze, **options)
    if str(output) == "-":
        data, notes = encode(read, to, "")
        if sys.stdout.isatty():  # A name could hold escape codes. A file or a pipe keeps them.
            data = "\n".join(map(printable, data.decode().split("\n"))).encode()
        sys.stdout.buffer.write(data)
    else:
        notes = mass.save(read, output, to, force=force)
    say_how_read(label(maze), read)
    note(str(output), notes)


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
            "(aliasing), the best moves (policy), a trained Q-learner's values or steps, the "
            "best policy without memory, deterministic (memoryless) or stochastic, or the smallest "
            "optimal controller, which a POMDP has too.",
        ),
    ] = "maze",
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .png, .svg or .txt file to write."),
    ] = None,
    force: Force = False,
) -> None:
    """Draw a maze, or a map of its distances, look-alikes or moves, or its controller.

    Without -o it is drawn in the terminal. Several mazes are drawn side by side on one sheet.

    \b
    Examples:
      mass render maze10 --map aliasing
      mass render maze10 e1 --map steps -o steps.svg
      mass render woods101 --map controller -o controller.png
    """
    with as_wrong_call():
        rendering = rendering_for(map, options)
    from mass.cli.batch import Batch
    from mass.show.maps.drawing import SUFFIXES, Drawing, check_sheet, picture_of
    from mass.utils.files import check_output

    suffix = check_output(output, SUFFIXES) if output else ".txt"
    batch = Batch(mazes, options)
    if suffix != ".txt":
        check_sheet(len(batch.sources))
    with announcing_compilation(needed=map != "maze"):
        pictures = list(batch.map(lambda problem: picture_of(problem, map, rendering), "Drawing"))
    batch.say_how_read()
    if pictures and output:
        Drawing(pictures).save(output, force=force)
    elif pictures and sys.stdout.isatty():
        show(lambda _: Drawing(pictures))
    elif pictures:
        sys.stdout.write(Drawing(pictures).text())
    batch.finish()


@with_flags(Parallel, *ANALYSING)
def report(
    options: Keywords,
    mazes: Mazes,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .html to write.")],
    force: Force = False,
) -> None:
    """Write a web page about mazes, a POMDP or stored results.

    The page is one file, and works offline.

    \b
    Example:
      mass report woods102 -o woods102.html
    """
    with as_wrong_call():
        measuring = Measuring.among(options)
    from mass.cli.batch import Batch
    from mass.show.pages.report import check_report_path, check_unmeasured, entry_of, write_report
    from mass.show.pages.results import results_among, write_results

    check_report_path(output, force)
    if results := results_among(mazes):
        with as_wrong_call():
            check_unmeasured(options)
        write_results(results, output, force)
        return
    batch = Batch(mazes, options)
    threads = measuring.useful_threads(Parallel.among(options).jobs)
    with announcing_compilation():
        entries = list(
            batch.map(lambda problem: entry_of(problem, measuring), "Analysing", threads)
        )
        paths = (source for source in batch.sources if source not in batch.refusals)
        entries = [entry._replace(path=path) for entry, path in zip(entries, paths, strict=True)]
        if entries:
            write_report(entries, output, force, list(batch.refusals.values()))
    batch.finish()


@with_flags(*EXPORTING)
def export(
    options: Keywords,
    maze: OneMaze,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The file to write: .csv or .npz for transitions, .graphml, .POMDP, or for a "
            "controller .json, .dot, .gv or .pg.",
        ),
    ],
    to: Annotated[
        Export | None,
        Option(case_sensitive=False, help="What to write. By default, as the extension implies."),
    ] = None,
    force: Force = False,
) -> None:
    """Write a maze or a model for another tool, or the best plan for it.

    A maze becomes a transition matrix, a graph or a POMDP. That POMDP's --discount is 0.95 by
    default, and --first-look begins it with a free step that shows the first percept. Any
    other model, such as a Gymnasium environment's, becomes a POMDP.

    A controller is the plan behind the optimum that analyze reports, or with --memory the smallest
    that is optimal: as JSON, as a Graphviz diagram or as pomdp-solve's policy graph.

    \b
    Examples:
      mass export maze10 -o maze10.POMDP
      mass export maze10 --by cell -o maze10.csv
      mass export maze10 --to controller -o plan.json
    """
    import mass
    from mass.exporting.export import choose_format, save_model
    from mass.maze.sources import label
    from mass.problem.sources import modelled, problem_of

    to, _ = choose_format(output, to)
    with as_wrong_call():
        checked_for(to, options)
    read: Any = modelled(maze, options)
    rest = {name: value for name, value in options.items() if name not in Reading.declared()}
    if to == "pomdp" and isinstance(read, mass.POMDPModel):
        written = save_model(read, output, rest, force)
        note(label(maze), read.notes)
        note(str(output), written)
        return
    with announcing_compilation():
        controller = mass.export(read, output, to, force=force, **rest)
    if isinstance(read, mass.Maze):
        say_how_read(label(maze), read)
    elif isinstance(read, mass.POMDPModel):
        note(label(maze), problem_of(read, rest).notes)
    if controller:
        complain(f"{output}: a controller for {controller.summary}")
        note(str(output), controller.notes)
