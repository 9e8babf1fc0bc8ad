"""`mass.evaluate`."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mass.defaults import RUNS
from mass.experiments.design import AgentSource, Design, Sweep, TaskSource
from mass.experiments.experiment import Experiment
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Result
from mass.experiments.store import check_results_folder
from mass.learners.user.plain import CHANGED_BY_MEASURING
from mass.problem.conditions import Conditions
from mass.problem.reading import Reading
from mass.utils.options import takes


@takes(Protocol, Resources, Conditions, Reading)
def evaluate(
    tasks: TaskSource | Iterable[TaskSource],
    agents: AgentSource | Iterable[AgentSource],
    *,
    runs: int = RUNS,
    settings: Mapping[str, Any] | None = None,
    sweep: Sweep | None = None,
    as_published: bool = False,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    **options: Any,
) -> list[Result]:
    """Run agents on tasks, and measure them. Returns a `Result` for each task and agent.

    Args:
        tasks: Mazes, paths, folders, built-in names, or Gymnasium environments or their IDs.
        agents: Built-in names, classes, or "module:Class". A name may end in settings of its own,
            as "acs2[beta=0.05]".
        runs: Independent runs of each agent on each task.
        settings: A dict of settings. "key" is for every agent and environment that has it, and
            "name.key" for one.
        sweep: Values for settings or conditions, by key. Every combination is run.
        as_published: Copy the faults of the code behind published figures.
        output: A folder that keeps each run as it finishes. Runs that it has are not made again.
        force: First remove the runs and charts that MASS stored there.
        **options: Listed here by `takes`.

    >>> import mass
    >>> [result] = mass.evaluate("woods101", "agentp-gradual", runs=3, trials=100)
    >>> result
    <Result of agentp-gradual on woods101: 3 runs, correctness 2.9>
    >>> result.optimal_runs, result.correctness.mean, result.rules.mean
    (3, 2.9, 27.0)
    """
    resources = Resources.among(options)
    folder = None
    if output is not None:
        check_results_folder(folder := Path(output), force)
    design = Design(tasks, agents, settings, sweep=sweep, as_published=as_published, **options)
    experiment = Experiment(design.tasks(), design.agents, design.protocol, runs)
    results = experiment.conduct(resources, folder, force=force)
    for agent in dict.fromkeys(r.agent for r in results if CHANGED_BY_MEASURING in r.notes):
        warnings.warn(f"{agent}: {CHANGED_BY_MEASURING}", stacklevel=2)
    return results
