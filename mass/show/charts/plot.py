"""`mass.plot`, and the charts that go with a folder of results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final, NamedTuple, get_args

from matplotlib.figure import Figure

from mass.defaults import MOVING_WINDOW, Chart, Scale, check_width
from mass.errors import MazeError, check_count, hint
from mass.experiments.explanation import Correlation
from mass.experiments.labels import Label
from mass.experiments.metrics import checked_metrics, task_metric
from mass.experiments.results import Result, by_task
from mass.experiments.statistics.comparison import all_estimates
from mass.experiments.store import CHARTS, Stored, labelled_results
from mass.show.charts import learning
from mass.show.charts.boxes import box_plots
from mass.show.charts.common import AS_USUAL, Choices, XAxis, chart_bytes, styles_of
from mass.show.charts.comparisons import radar
from mass.show.charts.data import DataFigure
from mass.show.charts.scatter import scatter_plots
from mass.show.charts.sweep import sweep_chart
from mass.show.tables.by_metric import NO_SWEEP, points_of
from mass.show.wording.phrases import listed
from mass.utils.files import Ledger, locked
from mass.utils.iterables import as_list, grouped

_MOST_LATENT: Final = 8  # tasks, with a chart each
_MOST_WINDOW: Final = 1_000_000
_AXES: Final = {"curves": "xy", "exploit-steps": "xy", "latent": "xy", "types": "y"}
_AGAINST_STEPS: Final = ("curves", "latent")
_NO_EXPLOIT_STEPS: Final = "; only runs with exploit trials have them"
_CHARTS: Final = {
    "curves": learning.learning_curves,
    "exploit-steps": learning.exploit_steps,
    "types": box_plots,
    "latent": learning.latent_learning,
    "sweep": sweep_chart,
}


class Drawn(NamedTuple):
    kind: str
    name: str  # for its file
    figure: DataFigure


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
    tasks: str | Iterable[str] = (),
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
        tasks: Draw only these. A name without brackets stands for that task under any conditions.

    >>> import mass
    >>> results = mass.evaluate("woods100", "agentp-gradual", runs=3, trials=50)
    >>> figure = mass.plot(results, width=3.4)
    >>> float(figure.get_figwidth())
    3.4
    """
    check_options(kind, width, window, metric, x_scale, y_scale, x)
    given = as_list(results)
    if given and isinstance(given[0], Correlation):
        if kind != "curves" or any((x, x_scale, y_scale, rename, tasks)):
            raise MazeError("the scatter plots of an explanation take only a width")
        return scatter_plots(given, width)
    everything = labelled_results(given, rename)
    gathered = _on_tasks(everything, as_list(tasks))
    if x == "trials" and any(each.is_scored for each in gathered):
        raise MazeError("a score has no trials; draw it against steps")
    if kind == "radar":
        return radar(all_estimates(gathered), width)
    if kind == "latent" and len(by_task(gathered)) > 1:
        raise MazeError("the latent chart shows one task; choose it with --task")
    if kind == "sweep" and not points_of(gathered):
        raise MazeError(NO_SWEEP)
    choices = Choices(width, window, metric, x, x_scale, y_scale)
    if not (figure := draw(kind, gathered, everything, choices)):
        why = _NO_EXPLOIT_STEPS if kind == "exploit-steps" else ""
        raise MazeError(f"these results hold nothing for the {kind} chart{why}")
    return figure


def _on_tasks(results: Sequence[Result], names: Sequence[str]) -> list[Result]:
    """All of them, if there are no names."""
    own_names = [(each.task, Label.of(each.task).name) for each in results]
    known = dict.fromkeys(name for own in own_names for name in own)
    for name in names:
        if name not in known:
            raise MazeError(f"no task {name!r} in these results{hint(name, known)}")
    pairs = zip(results, own_names, strict=True)
    return [each for each, own in pairs if not names or set(own) & set(names)]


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
    if has_trials and (figure := draw("curves", results, results, Choices(x="steps"))):
        yield Drawn("curves", "curves-by-steps", figure)
    for kind in ("exploit-steps", "types"):
        if figure := draw(kind, results, results):
            yield Drawn(kind, kind, figure)
    yield from _sweeps(results)
    for number, (task, own) in enumerate(list(_latent_tasks(results).items())[:_MOST_LATENT], 1):
        is_plain = task.isascii() and task.replace("-", "").isalnum() and len(task) < 50
        if figure := draw("latent", own, results):
            yield Drawn("latent", f"latent-{task if is_plain else number}", figure)


def _sweeps(results: Sequence[Result]) -> Iterator[Drawn]:
    """One for each measure by which some task is judged."""
    is_first = True
    for metric, tasks in grouped(by_task(results).values(), task_metric).items():
        own = [result for task in tasks for result in task]
        if figure := draw("sweep", own, results, Choices(metric=metric)):
            yield Drawn("sweep", "sweep" if is_first else f"sweep-{metric}", figure)
            is_first = False


def _latent_tasks(results: Sequence[Result]) -> dict[str, list[Result]]:
    return by_task(filter(learning.is_latent, results))


def undrawn_latent(results: Sequence[Result]) -> list[str]:
    """A note, if `every_chart` has no room for some tasks."""
    if not (rest := list(_latent_tasks(results))[_MOST_LATENT:]):
        return []
    return [
        f"only the first {_MOST_LATENT} tasks have a latent chart; mass plot --kind latent --task "
        f"NAME draws that of {listed(rest, _MOST_LATENT)}"
    ]


def save_charts(folder: Path) -> list[str]:
    """Draw all that a folder holds. Gives a note on any chart that is not drawn."""
    with locked(folder):
        results = labelled_results(folder)
        notes = undrawn_latent(results)
        ledger = Ledger(folder)
        ledger.remove_all()
        for chart in every_chart(results):
            (folder / CHARTS).mkdir(exist_ok=True)
            if ledger.is_in_the_way(name := f"{CHARTS}/{chart.name}.png"):
                notes.append(f"{name} is not as MASS wrote it, so it is kept, and not drawn anew")
            else:
                ledger.write(name, chart_bytes(chart.figure))
    return notes


def draw(
    kind: str, results: Sequence[Result], among: Sequence[Result], choices: Choices = AS_USUAL
) -> DataFigure | None:
    """An agent has the same colour in all charts that are drawn from `among`."""
    short = {each.agent for each in results if each.shortfall}
    return _CHARTS[kind](results, styles_of((each.agent for each in among), short), choices)
