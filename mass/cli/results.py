"""The commands that read stored results: `mass tabulate`, `plot`, `compare` and `explain`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from mass.cli.console import announcing_compilation, complain, note
from mass.cli.flags import Force, FormatOption, as_wrong_call, with_flags
from mass.defaults import CHART_SUFFIXES, MOVING_WINDOW, Chart, Format, Scale, check_width
from mass.measures.options import Measuring
from mass.problem.reading import Reading
from mass.utils.options import Keywords, Parallel, Seeded

if TYPE_CHECKING:
    from mass.experiments.results import Result

Folders = Annotated[
    list[Path], Argument(metavar="DIR...", help="Folders that mass evaluate -o wrote.")
]
Renames = Annotated[
    list[str] | None,
    Option(
        "--rename", metavar="OLD=NEW", help="Show an agent or task by a new name. May be repeated."
    ),
]
RawLatex = Annotated[
    bool, Option("--raw-latex", help="Pass the new names of --rename to LaTeX as they are.")
]
Width = Annotated[
    float | None, Option(metavar="INCHES", help="The figure's width in print, from 3 to 30.")
]
AxisScale = Annotated[
    Scale | None,
    Option(case_sensitive=False, help="The axis's scale. By default, the chart chooses."),
]


def _stored(
    folders: list[Path], renames: list[str] | None
) -> tuple[list["Result"], dict[str, str]]:
    """The results, and the new names, which have been checked against them."""
    from mass.experiments.store import gather, labelled_results, unfinished_notes

    results = gather(folders)
    names: dict[str, str] = {}
    for text in renames or ():
        # The old name may have settings in brackets, with their own equals signs.
        if not (match := re.fullmatch(r"([^=\[]*\[.*?\]|[^=]*)\s*=\s*(\S.*)", text, re.DOTALL)):
            raise typer.BadParameter("is not OLD=NEW", param_hint=f"--rename {text}")
        old, new = map(str.strip, match.groups())
        if names.setdefault(old, new) != new:
            raise typer.BadParameter(f"{old} is renamed twice", param_hint="--rename")
    if names:
        with as_wrong_call():
            labelled_results(results, names)
    for text in unfinished_notes(folders):
        complain(f"note: {text}")
    return results, names


def _check_raw_latex(raw_latex: bool, renames: list[str] | None, format: Format) -> None:
    if raw_latex and not (renames and format == "latex"):
        raise typer.BadParameter("--raw-latex does nothing without --rename and --format latex")


def tabulate(
    folders: Folders,
    metric: Annotated[
        str | None,
        Option(
            metavar="M", help="Show one measure, such as correctness, with a column for each agent."
        ),
    ] = None,
    sweep: Annotated[
        bool, Option("--sweep", help="Show that measure for each value of the settings that vary.")
    ] = False,
    renames: Renames = None,
    raw_latex: RawLatex = False,
    format: FormatOption = "table",
) -> None:
    """Print stored results as a table.

    \b
    Example:
      mass tabulate runs --metric correctness --format latex
    """
    import mass
    from mass.experiments.metrics import checked_metrics

    with as_wrong_call():
        checked_metrics([] if metric is None else [metric])
    _check_raw_latex(raw_latex, renames, format)
    results, names = _stored(folders, renames)
    sys.stdout.write(
        mass.tabulate(
            results, format, metric=metric, sweep=sweep, rename=names, raw_latex=raw_latex
        )
    )


def plot(
    folders: Folders,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .png, .svg or .pdf file to write, or a .csv for the chart's data.",
        ),
    ],
    kind: Annotated[
        Chart,
        Option(
            case_sensitive=False,
            help="Which chart: learning curves, box plots by aliasing type (types), how well the "
            "world was modelled (latent), a radar of the measures, the steps of recent "
            "exploit trials, or a measure over a sweep.",
        ),
    ] = "curves",
    width: Width = None,
    window: Annotated[
        int, Option(min=1, metavar="N", help="Trials in the moving average of exploit-steps.")
    ] = MOVING_WINDOW,
    metric: Annotated[
        str | None, Option(metavar="M", help="The measure to draw, with --kind sweep.")
    ] = None,
    x: Annotated[
        str | None,
        Option(
            "--x",
            metavar="[trials|steps]",
            help="What curves and latent are drawn against: trials, or environment steps.",
        ),
    ] = None,
    x_scale: AxisScale = None,
    y_scale: AxisScale = None,
    tasks: Annotated[
        list[str] | None,
        Option("--task", metavar="NAME", help="Draw only this maze or task. May be repeated."),
    ] = None,
    renames: Renames = None,
    force: Force = False,
) -> None:
    """Draw stored results, as learning curves or another chart.

    \b
    Example:
      mass plot runs --width 3.4 -o curves.pdf
    """
    from mass.show.charts.common import save_chart
    from mass.show.charts.plot import check_options, plot
    from mass.utils.files import check_output

    options: dict[str, Any] = {"width": width, "window": window, "metric": metric}
    options |= {"x": x, "x_scale": x_scale, "y_scale": y_scale}
    with as_wrong_call():
        check_options(kind, **options)
    check_output(output, (*CHART_SUFFIXES, ".csv"))
    results, names = _stored(folders, renames)
    figure = plot(results, kind, rename=names, tasks=tasks or (), **options)
    save_chart(figure, output, force=force)


@with_flags(Seeded)
def compare(
    options: Keywords,
    folders: Folders,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric",
            metavar="M",
            help="A measure to compare, such as correctness. May be repeated.",
        ),
    ] = None,
    rope: Annotated[
        float | None,
        Option(
            metavar="X",
            help="Count differences up to X as none (the region of practical equivalence). By "
            "default, a tenth of the standard deviation.",
        ),
    ] = None,
    across_tasks: Annotated[
        bool, Option("--across-tasks", help="Rank the agents over all tasks, with Friedman's test.")
    ] = False,
    aggregate: Annotated[
        bool,
        Option("--aggregate", help="Give each agent's interquartile mean of c/φ* over all tasks."),
    ] = False,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Draw the radar plot, the critical-difference diagram or the performance "
            "profiles: .png, .svg or .pdf.",
        ),
    ] = None,
    width: Width = None,
    renames: Renames = None,
    raw_latex: RawLatex = False,
    format: FormatOption = "table",
    force: Force = False,
) -> None:
    """Say which agent is better, and how sure that is.

    For each task it gives each agent's mean with a 95% interval, and says which leads are clear,
    allowing for every pair that is compared.

    \b
    Example:
      mass compare runs --metric correctness
    """
    import mass
    from mass.experiments.statistics.comparison import checked_options
    from mass.show.tables.typesetting import with_raw_latex
    from mass.utils.files import check_output

    with as_wrong_call():
        asked = [name for each in metrics or () for name in each.split(",")]
        chosen = checked_options(asked, rope, across_tasks, aggregate)
        check_width(width)
    _check_raw_latex(raw_latex, renames, format)
    if width and not output:
        raise typer.BadParameter("--width does nothing without -o")
    if output:
        check_output(output, CHART_SUFFIXES)
    results, names = _stored(folders, renames)
    keywords: dict[str, Any] = {"rope": rope, "across_tasks": across_tasks, "aggregate": aggregate}
    rows: Any = mass.compare(results, chosen, rename=names, **keywords, **options)
    text = mass.tabulate(rows, format)
    sys.stdout.write(with_raw_latex(text, names.values()) if raw_latex else text)
    if output:
        from mass.show.charts import comparisons
        from mass.show.charts.common import save_chart

        if aggregate:
            figure = comparisons.performance_profiles(rows, width)
        elif across_tasks:
            figure = comparisons.critical_difference_diagram(rows, width)
        else:
            figure = comparisons.radar(rows, width)
        save_chart(figure, output, force=force)


@with_flags(Measuring, Parallel, Reading)
def explain(
    options: Keywords,
    folders: Folders,
    metric: Annotated[
        str | None,
        Option(metavar="M", help="The result to explain. [default: correctness_over_phi_star]"),
    ] = None,
    mazes: Annotated[
        list[str] | None,
        Option(
            metavar="PATH",
            help="A maze, or a folder of them, that older results did not keep. May be repeated.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Draw the scatter plots: .png, .svg or .pdf."
        ),
    ] = None,
    width: Width = None,
    renames: Renames = None,
    format: FormatOption = "table",
    force: Force = False,
) -> None:
    """Say which measures of the mazes go with each agent's results.

    It gives rank correlations, says which are clear and which hold once size and distance are
    allowed for, and lists the worst mazes with the starts that are lost there.

    \b
    Example:
      mass explain runs -o scatter.pdf
    """
    from mass.experiments.explanation import checked_options, explanation_of
    from mass.experiments.store import labelled_results
    from mass.show.tables import explanations
    from mass.utils.files import check_output

    with as_wrong_call():
        checked_options(metric, bool(mazes), options)
        check_width(width)
    if width and not output:
        raise typer.BadParameter("--width does nothing without -o")
    if output:
        check_output(output, CHART_SUFFIXES)
    results, names = _stored(folders, renames)
    with announcing_compilation():
        found = explanation_of(labelled_results(results, names), metric, mazes or (), options)
    sys.stdout.write(explanations.explanation_text(found, format))
    for own in explanations.by_agent(found) if format in ("json", "csv") else ():
        if explanations.has_too_few(own):
            note(explanations.subject_of(own[0]), [explanations.verdict(own)])
    if found.request:
        complain(found.request)
    if output:
        from mass.show.charts.common import save_chart
        from mass.show.charts.scatter import scatter_plots

        save_chart(scatter_plots(found, width), output, force=force)
    if found.request:
        raise typer.Exit(1)
