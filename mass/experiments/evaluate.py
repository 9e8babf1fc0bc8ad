"""`mass.evaluate`."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mass.defaults import RUNS, Corners, Slip
from mass.experiments.design import AgentSource, Study, Sweep, TaskSource
from mass.experiments.experiment import Experiment
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Result
from mass.experiments.store import check_results_folder
from mass.learners.user.plain import CHANGED_BY_MEASURING


def evaluate(
    tasks: TaskSource | Iterable[TaskSource],
    agents: AgentSource | Iterable[AgentSource],
    *,
    runs: int = RUNS,
    trials: int | None = None,
    final_trials: int = 0,
    explore_only: bool = False,
    count_explore: bool = False,
    explore_cap: int | None = None,
    settings: Mapping[str, Any] | None = None,
    sweep: Sweep | None = None,
    seed: int = 0,
    every: int | None = None,
    until_converged: bool = False,
    effector_noise: float = 0,
    detector_noise: float = 0,
    slip: Slip = "any",
    sensor: str | int | None = None,
    corners: Corners | None = None,
    starts: object = None,
    cap: int | None = None,
    reachable_only: bool = False,
    as_published: bool = False,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    time_limit: float | None = None,
) -> list[Result]:
    """Run agents on tasks, and measure them. Returns a `Result` for each task and agent.

    Args:
        tasks: Mazes, paths, folders, built-in names, or Gymnasium environments or their IDs.
        agents: Built-in names, classes, or "module:Class". A name may end in settings of its own,
            as "acs2[beta=0.05]".
        runs: Independent runs of each agent on each task.
        trials: Trials in each run. On a maze these are exploit trials, 1,000 by default.
        final_trials: Exploit trials with no explore trials between them, to end each run.
        explore_only: Leave out the exploit trials, but for those final ones.
        count_explore: Count explore trials as well, in `trials`, `every` and convergence.
        explore_cap: The steps at which an explore trial is cut.
        settings: A dict of settings. "key" is for every agent and environment that has it, and
            "name.key" for one.
        sweep: Values for settings or conditions, by key. Every combination is run.
        seed: The same seed gives the same results.
        every: The trials between measurements.
        until_converged: End each run once it has converged.
        effector_noise: The chance that a move is a random one.
        detector_noise: The chance that each attribute of a percept is misread.
        slip: Where effector noise sends a move: to "any", or "sideways".
        sensor: What the agent sees, as for `mass.load`, in place of each maze's own.
        corners: "cut" or "blocked", likewise.
        starts: The cells where trials begin, likewise.
        cap: The steps at which an exploit trial, or a walk that is measured, is cut.
        reachable_only: Leave out cells that cannot reach food, instead of refusing the maze.
        as_published: Copy the faults of the code behind published figures.
        output: A folder that keeps each run as it finishes. Runs that it has are not made again.
        force: First remove the runs and charts that MASS stored there.
        jobs: Processes to use. The results do not depend on it.
        scheduler: The address of a dask.distributed scheduler, to use in their place.
        time_limit: The seconds after which a run of a user's agent is stopped, and fails.

    >>> import mass
    >>> [result] = mass.evaluate("woods101", "agentp-gradual", runs=3, trials=100)
    >>> result
    <Result of agentp-gradual on woods101: 3 runs, correctness 2.9>
    >>> result.optimal_runs, result.correctness.mean, result.rules.mean
    (3, 2.9, 27.0)
    """
    resources = Resources(jobs, scheduler, time_limit).checked()
    protocol = Protocol(
        seed, trials, every, until_converged, final_trials, explore_only, count_explore, explore_cap
    )
    folder = None
    if output is not None:
        check_results_folder(folder := Path(output), force)
    study = Study(
        tasks,
        agents,
        settings,
        effector_noise=effector_noise,
        detector_noise=detector_noise,
        slip=slip,
        sensor=sensor,
        corners=corners,
        starts=starts,
        cap=cap,
        sweep=sweep,
        reachable_only=reachable_only,
        as_published=as_published,
    )
    experiment = Experiment(study.tasks(), study.agents, protocol, runs)
    results = experiment.conduct(resources, folder, force=force)
    for agent in dict.fromkeys(r.agent for r in results if CHANGED_BY_MEASURING in r.notes):
        warnings.warn(f"{agent}: {CHANGED_BY_MEASURING}", stacklevel=2)
    return results
