"""`mass.compare`: the agents on each task, their ranks across tasks, or their aggregates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Final, Literal, overload

from mass.errors import MazeError
from mass.experiments.labels import protocol_notes
from mass.experiments.metrics import checked_metrics, chosen_metric
from mass.experiments.results import Result, by_task
from mass.experiments.statistics.aggregate import METRIC, Aggregate, aggregates
from mass.experiments.statistics.contrasts import Contest, Estimate, estimates_of
from mass.experiments.statistics.ranking import Rank, ranking
from mass.experiments.store import Stored, labelled_results
from mass.utils.iterables import as_list

_ON_MAZES: Final = ("correctness", "convergence", "rules")
_LATENT: Final = ("knowledge", "generalisation", "rules", "trial_seconds")


@overload
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    across_tasks: Literal[False] = False,
    aggregate: Literal[False] = False,
) -> list[Estimate]: ...
@overload
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    across_tasks: Literal[True],
) -> list[Rank]: ...
@overload
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    aggregate: Literal[True],
) -> list[Aggregate]: ...
def compare(
    results: Stored | Iterable[Stored],
    metrics: str | Iterable[str] | None = None,
    *,
    rope: float | None = None,
    seed: int = 0,
    rename: Mapping[str, str] | None = None,
    across_tasks: bool = False,
    aggregate: bool = False,
) -> list[Estimate] | list[Rank] | list[Aggregate]:
    """Estimate how well each agent does, and say which of its leads over the others are clear.

    There is an `Estimate` for each task, measure and agent that has two runs or more.

    Args:
        results: Results of `mass.evaluate`, or folders of them.
        metrics: The measures to compare. By default, correctness, convergence and rules on a maze,
            and the measures of latent learning elsewhere.
        rope: The region of practical equivalence: differences up to this do not matter. By default,
            a tenth of the pooled standard deviation of the two agents.
        seed: Fixes the bootstrap of an aggregate. Nothing else here is left to chance.
        rename: A dict from the names of agents or tasks to the names to show.
        across_tasks: Return a `Rank` for each condition and agent instead: its mean rank over the
            tasks, with Friedman's test and Nemenyi's.
        aggregate: Return an `Aggregate` for each condition and agent instead: its interquartile
            mean of c/φ* over the tasks, and its performance profile.

    >>> import mass
    >>> agents = ["agentp-gradual", "random"]
    >>> results = mass.evaluate(["woods100", "woods101"], agents, runs=5, trials=50)
    >>> first = mass.compare(results, "correctness")[0]
    >>> first.task, first.agent, first.versus[0].agent, first.versus[0].clear
    ('woods100', 'agentp-gradual', 'random', True)
    """
    names = [] if metrics is None else as_list(metrics)
    chosen = checked_options(names, rope, across_tasks, aggregate)
    gathered = labelled_results(results, rename)
    if aggregate:
        return aggregates(gathered, seed)
    if across_tasks:
        chosen = chosen or [chosen_metric(gathered)]
        return [rank for each in chosen for rank in ranking(gathered, each)]
    return all_estimates(gathered, chosen, rope)


def checked_options(
    names: Sequence[str], rope: float | None, across_tasks: bool, aggregate: bool
) -> list[str]:
    """The metrics, if these options go together."""
    if across_tasks and aggregate:
        raise MazeError("ask for ranks across tasks or for an aggregate, not both")
    if rope is not None and (across_tasks or aggregate):
        raise MazeError("rope does not apply to ranks across tasks, or to an aggregate")
    chosen = checked_metrics(names, rope)
    if aggregate and set(chosen) - {"correctness", METRIC}:
        raise MazeError("an aggregate is of correctness over φ*, and takes no other metric")
    return chosen


def all_estimates(
    results: Sequence[Result], chosen: Sequence[str] = (), rope: float | None = None
) -> list[Estimate]:
    """Of each task and metric. The results must be named apart, as by `labelled_results`."""
    tasks = by_task(results).values()
    contests = (Contest(own, each) for own in tasks for each in chosen or _usual_metrics(own[0]))
    if not (estimates := estimates_of(contests, rope)):
        raise MazeError(f"no agent has {' or '.join(chosen) or 'a measure'} in two runs or more")
    protocols = tuple(protocol_notes(results))
    return [replace(each, protocols=protocols) for each in estimates]


def _usual_metrics(result: Result) -> Sequence[str]:
    if result.aliasing_type or (result.task_kind == "pomdp" and result.main_metric != "value"):
        return _ON_MAZES
    if result.main_metric == "value":
        return "value", "rules", "trial_seconds"
    return ("reward", *_LATENT) if result.task_kind == "gymnasium" else _LATENT
