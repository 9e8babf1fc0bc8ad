"""`mass.plot`, and the charts that go with a folder of results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple, get_args

from matplotlib.figure import Figure

from mass.defaults import MOVING_WINDOW, Chart, Scale, check_width
from mass.errors import MazeError, check_count, hint
from mass.experiments.explanation import Correlation
from mass.experiments.labels import condition_notes, protocol_notes
from mass.experiments.metrics import checked_metrics, chosen_metric
from mass.experiments.results import Result, by_task, shortfalls
from mass.experiments.statistics.comparison import all_estimates
from mass.experiments.store import CHARTS, Stored, labelled_results
from mass.show.charts import learning
from mass.show.charts.common import (
    FOOTNOTE_LINE_INCHES,
    add_footnote,
    chart_bytes,
    styles_of,
    use_log_scale,
)
from mass.show.charts.comparisons import radar
from mass.show.charts.learning import XAxis
from mass.show.charts.scatter import scatter_plots
from mass.show.charts.sweep import sweep_chart
from mass.show.tables.by_metric import NO_SWEEP, points_of
from mass.utils.files import Ledger, locked
from mass.utils.iterables import as_list

_MOST_LATENT: Final = 8  # tasks, with a chart each
_MOST_WINDOW: Final = 1_000_000
_AXES: Final = {"curves": "xy", "exploit-steps": "xy", "latent": "xy", "types": "y"}
_AGAINST_STEPS: Final = ("curves", "latent")
_LATEST_VALUES: Final = (
    "At each point a run has its latest measurement, or its last if it has ended."
)
_NO_EXPLOIT_STEPS: Final = "; only runs with exploit trials have them"


class Drawn(NamedTuple):
    kind: str
    name: str  # for its file
    figure: Figure


def plot(
    results: Stored | Iterable[Stored] | Iterable[Correlation],
    kind: Chart = "curves",
    *,
    width: float | None = None,
    window: int = MOVING_WINDOW,
    metric: str | None = None,
    x: XAxis | None = None,
    x_scale: Scale | None = None,
    y_scale: Scale | None = None,
    rename: Mapping[str, str] | None = None,
) -> Figure:
    """Draw results as a matplotlib figure.

    Args:
        results: Results of `mass.evaluate`, or folders of them. Or what `mass.explain` returns,
            for its scatter plots, which take only a width.
        kind: "curves" of correctness, the moving average of "exploit-steps", box plots by
            aliasing "types", the four panels of "latent" learning on one task, a measure over a
            "sweep", or the "radar" of `mass.compare`'s estimates.
        width: In inches, as it will be printed. The panels are laid out to fit.
        window: The exploit trials in the moving average.
        metric: The measure of a sweep's chart.
        x: What "curves" and "latent" are drawn against: "trials", or environment "steps". It is
            trials by default, unless there are scores, which have only steps.
        x_scale: "linear" or "log", in place of the chart's own choice.
        y_scale: Likewise.
        rename: A dict from the names of agents or tasks to the names to show.

    >>> import mass
    >>> results = mass.evaluate("woods100", "agentp-gradual", runs=3, trials=50)
    >>> figure = mass.plot(results, width=3.4)
    >>> float(figure.get_figwidth())
    3.4
    """
    check_options(kind, width, window, metric, x_scale, y_scale, x)
    given = as_list(results)
    if given and isinstance(given[0], Correlation):
        if kind != "curves" or any((x, x_scale, y_scale, rename)):
            raise MazeError("the scatter plots of an explanation take only a width")
        return scatter_plots(given, width)
    gathered = labelled_results(given, rename)
    if x == "trials" and any(each.is_scored for each in gathered):
        raise MazeError("a score has no trials; draw it against steps")
    if kind == "radar":
        return radar(all_estimates(gathered), width)
    if kind == "latent" and len(by_task(gathered)) > 1:
        raise MazeError("the latent chart shows one task; give only the results of that task")
    if kind == "sweep" and not points_of(gathered):
        raise MazeError(NO_SWEEP)
    if not (figure := draw(kind, gathered, gathered, width, window, metric, x)):
        why = _NO_EXPLOIT_STEPS if kind == "exploit-steps" else ""
        raise MazeError(f"these results hold nothing for the {kind} chart{why}")
    scales = {name: scale for name, scale in (("x", x_scale), ("y", y_scale)) if scale}
    for name, scale in scales.items():
        for panel in figure.axes:
            panel.set(**{f"{name}scale": scale})
            panel.autoscale(axis=name)  # type: ignore[arg-type]
            if scale == "log":
                use_log_scale(panel, name, however_narrow=True)
    return figure


def check_options(
    kind: str,
    width: float | None,
    window: int,
    metric: str | None,
    x_scale: str | None,
    y_scale: str | None,
    x: str | None = None,
) -> None:
    if kind not in get_args(Chart):
        raise MazeError(f"no chart {kind!r}{hint(kind, get_args(Chart))}")
    check_width(width)
    check_count("window", window, 1, _MOST_WINDOW)
    if window != MOVING_WINDOW and kind != "exploit-steps":
        raise MazeError("only the exploit-steps chart takes a window")
    if metric is not None:
        checked_metrics([metric])
        if kind != "sweep":
            raise MazeError("only the sweep chart takes a metric")
    if x not in (None, *get_args(XAxis)):
        raise MazeError(f"x must be trials or steps, not {x!r}")
    if x and kind not in _AGAINST_STEPS:
        raise MazeError(f"only the {' and '.join(_AGAINST_STEPS)} charts have a choice of x")
    for name, scale in (("x", x_scale), ("y", y_scale)):
        if scale not in (None, *get_args(Scale)):
            raise MazeError(f"{name}_scale must be linear or log, not {scale!r}")
        if scale and name not in _AXES.get(kind, ""):
            raise MazeError(f"the {kind} chart has no {name} scale to choose")


def every_chart(results: Sequence[Result]) -> Iterator[Drawn]:
    """The charts that these results call for."""
    if figure := draw("curves", results, results):
        yield Drawn("curves", "curves", figure)
    has_trials = not any(each.is_scored for each in results)
    if has_trials and (figure := draw("curves", results, results, x="steps")):
        yield Drawn("curves", "curves-by-steps", figure)
    for kind in ("exploit-steps", "types", "sweep"):
        with suppress(MazeError):  # A sweep has too many panels.
            if figure := draw(kind, results, results):
                yield Drawn(kind, kind, figure)
    tasks = by_task(filter(learning.is_latent, results))
    if len(tasks) > _MOST_LATENT:
        return
    for number, (task, own) in enumerate(tasks.items(), 1):
        is_plain = task.isascii() and task.replace("-", "").isalnum() and len(task) < 50
        if figure := draw("latent", own, results):
            yield Drawn("latent", f"latent-{task if is_plain else number}", figure)


def save_charts(folder: Path) -> list[str]:
    """Draw all that a folder holds. Gives a note for each chart whose name the user has taken."""
    notes = []
    with locked(folder):
        charts = every_chart(labelled_results(folder))
        ledger = Ledger(folder)
        ledger.remove_all()
        for chart in charts:
            (folder / CHARTS).mkdir(exist_ok=True)
            if ledger.is_in_the_way(name := f"{CHARTS}/{chart.name}.png"):
                notes.append(f"{name} is not as MASS wrote it, so it is kept, and not drawn anew")
            else:
                ledger.write(name, chart_bytes(chart.figure))
    return notes


def draw(
    kind: str,
    results: Sequence[Result],
    among: Sequence[Result],
    width: float | None = None,
    window: int = MOVING_WINDOW,
    metric: str | None = None,
    x: XAxis | None = None,
) -> Figure | None:
    """An agent has the same colour in all charts that are drawn from `among`."""
    if x is None:
        x = "steps" if kind == "curves" and any(each.is_scored for each in results) else "trials"
    charts: dict[str, Callable[..., Figure | None]] = {
        "curves": partial(learning.learning_curves, x=x),
        "exploit-steps": partial(learning.exploit_steps, window=window),
        "types": learning.box_plots,
        "latent": partial(learning.latent_learning, x=x),
    }
    if kind == "sweep":
        figure = sweep_chart(results, chosen_metric(results, metric), width)
    else:
        short = {each.agent for each in results if each.shortfall}
        figure = charts[kind](results, styles_of((each.agent for each in among), short), width)
    if figure:
        add_footnote(figure, condition_notes(results, with_cap=False))
        lines_before = figure.get_supxlabel().count("\n")
        add_footnote(figure, [_LATEST_VALUES] if x == "steps" else [])
        add_footnote(figure, protocol_notes(results))
        add_footnote(figure, shortfalls(results))
        # These can be long, and must not take the panels' room.
        added = figure.get_supxlabel().count("\n") - lines_before
        figure.set_figheight(figure.get_figheight() + FOOTNOTE_LINE_INCHES * added)
    return figure
