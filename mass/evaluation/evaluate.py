"""`mass.evaluate`."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mass.agents.catalogue import Agent, agent_from
from mass.errors import MazeError, blaming
from mass.evaluation.experiment import Experiment
from mass.evaluation.results import Result
from mass.evaluation.running import Protocol, check_count
from mass.evaluation.store import check_folder
from mass.evaluation.tasks import Task, maze_task
from mass.keywords import share_out
from mass.maze.maze import Maze
from mass.maze.sources import Source, as_mazes
from mass.settings import RUNS

TaskSource = Maze | Source
AgentSource = str | type


def evaluate(
    tasks: TaskSource | Iterable[TaskSource],
    agents: AgentSource | Iterable[AgentSource],
    *,
    runs: int = RUNS,
    trials: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    every: int | None = None,
    until_converged: bool = False,
    reachable_only: bool = False,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Result]:
    """Run agents on tasks. Gives a result for each task and agent, task by task.

    Args:
        tasks: Mazes, paths, folders or built-in names.
        agents: Built-in names, classes, or "module:Class".
        runs: Independent runs of each agent on each task.
        trials: In each run. On a maze these are exploit trials, 1,000 by default.
        settings: For the agents, as "key" for all that have it, or "agent.key" for one.
        every: The trials between measurements.
        until_converged: End each run once it has converged.
        output: A folder that keeps each run as it finishes. The same call resumes there.
        force: Replace another experiment in that folder.
        jobs: Processes to use. The results do not depend on it.
        scheduler: The address of a dask.distributed scheduler, to use in their place.

    >>> [result] = evaluate("woods101", "agentp-gradual", runs=3, trials=100)
    >>> result.optimal_runs, result.correctness.mean, result.rules.mean
    (3, 2.9, 27.0)
    """
    check_count("jobs", jobs, 1, 1024)
    protocol, folder = Protocol(seed, trials, every, until_converged), None
    if output is not None:
        check_folder(folder := Path(output), force)
    study = Study(agents, settings or {}, reachable_only=reachable_only)
    experiment = Experiment(study.tasks(tasks), study.agents, protocol, runs)
    return experiment.conduct(folder, force=force, cores=jobs, scheduler=scheduler)


class Study:
    """Agents with their settings checked, and the way to make tasks for them."""

    def __init__(
        self,
        agents: AgentSource | Iterable[AgentSource],
        settings: Mapping[str, Any],
        *,
        reachable_only: bool,
    ) -> None:
        many = isinstance(agents, Iterable) and not isinstance(agents, str | type)
        named: dict[str, Agent] = {}
        for agent in map(agent_from, agents if many else [agents]):  # type: ignore[arg-type]
            if named.setdefault(agent.name, agent) != agent:
                raise MazeError(f"two agents are called {agent.name}")
        shares = share_out(settings, {name: agent.defaults for name, agent in named.items()})
        self.agents = [agent.with_settings(shares[name]) for name, agent in named.items()]
        self._reachable_only = reachable_only

    def maze_task(self, maze: Maze) -> Task:
        for_agentp = any(agent.name.startswith("agentp") for agent in self.agents)
        return maze_task(maze, reachable_only=self._reachable_only, for_agentp=for_agentp)

    def tasks(self, sources: TaskSource | Iterable[TaskSource]) -> list[Task]:
        tasks = []
        for maze in as_mazes(sources):
            with blaming(maze.name):
                tasks.append(self.maze_task(maze))
        return tasks
