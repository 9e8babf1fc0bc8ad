"""`mass.evaluate`, and its experiment: every agent on every task, so many times."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Final

from mass.defaults import RUNS
from mass.errors import MazeError, check_count
from mass.experiments.design import AgentSource, Design, Sweep, TaskSource
from mass.experiments.key import RunKey
from mass.experiments.labels import numbered, task_traits
from mass.experiments.pool import Job, Made, Pair, Pool
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Configuration, Result, Results, Run, summarise
from mass.experiments.store import Store, check_results_folder, opened
from mass.experiments.tasks import Task
from mass.experiments.versions import disagreements, in_version, present_version, version_of
from mass.learners.agent import Agent
from mass.learners.user.plain import WARNINGS
from mass.problem.conditions import Conditions
from mass.problem.reading import Reading
from mass.utils.options import takes
from mass.utils.settings import plain

Watcher = Callable[[Iterator[Made], int], Iterable[Made]]

_MOST_RUNS: Final = 1_000_000  # in all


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

    Each agent has its own protocol, but for what the options change.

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
    warn_of_faults(results)
    return results


def warn_of_faults(results: Iterable[Result]) -> None:
    """Those of a user's agent that make its results misleading."""
    grave = (f"{r.agent}: {note}" for r in results for note in r.notes if note in WARNINGS)
    for message in dict.fromkeys(grave):
        warnings.warn(message, stacklevel=3)


@dataclass(frozen=True)
class Experiment:
    tasks: Sequence[Task]
    agents: Sequence[Agent]
    protocol: Protocol
    runs: int

    def __post_init__(self) -> None:
        if not (self.tasks and self.agents):
            raise MazeError("an evaluation needs a task and an agent")
        check_count("runs", self.runs, 1, _MOST_RUNS // (len(self.tasks) * len(self.agents)))
        object.__setattr__(self, "tasks", _named_apart(self.tasks))

    def check(self, resources: Resources) -> None:
        """Refuse now whatever would keep its runs from being made."""
        Pool(self.tasks, self.agents, self.protocol, resources).check()

    def conduct(
        self,
        resources: Resources,
        folder: Path | None = None,
        *,
        force: bool = False,
        watch: Watcher = lambda finished, total: finished,
    ) -> list[Result]:
        """Make the runs that the folder does not hold yet, storing each as it finishes.

        With `force` it is emptied first, but only once all has been checked.
        """
        if folder and force:
            self.check(resources)
        pool = Pool(self.tasks, self.agents, self.protocol, resources)
        plan = _Plan(self)
        numbers = range(self.runs)
        runs: dict[Pair, list[Run]] = {pair: [] for pair in plan.distinct}
        asked = [(plan[pair], self.runs) for pair in runs]
        with opened(folder, asked, force) if folder else nullcontext() as store:
            jobs = [Job(*pair, number) for pair in runs for number in numbers]
            if store:
                plan.resume(store)
                store.keep_mazes(plan[pair] for pair in runs)
                store.expect([plan[pair] for pair in runs], numbers)
                finished = {pair: store.finished(plan[pair]) for pair in runs}
                jobs = [job for job in jobs if job.run not in finished[job.pair]]
            with pool.making(jobs) as made:
                for job, run, unforeseen in watch(made, len(jobs)):
                    plan.note_code(job.pair, unforeseen)
                    if store:
                        store.add(plan[job.pair], run)
                    else:
                        runs[job.pair].append(run)
            if store:
                store.reconcile()
                runs = {pair: list(store.runs(plan[pair], numbers)) for pair in runs}
                store.put_in_order([plan[pair] for pair in runs])
        return Results(summarise(plan[pair], runs[first]) for pair, first in plan.made_as.items())


class _Plan:
    """The configuration of each pair, which follows what is known of the user's code."""

    def __init__(self, experiment: Experiment) -> None:
        self._codes = {agent.code_hash: agent.code for agent in experiment.agents}
        self._planned = {
            (t, a): configuration_of(task, agent, experiment.protocol)
            for t, task in enumerate(experiment.tasks)
            for a, agent in enumerate(experiment.agents)
        }
        self._versions = {each.code_hash: version_of(each) for each in self._planned.values()}
        # Two names may stand for the same runs, which are then made once.
        firsts: dict[RunKey, Pair] = {}
        self.made_as = {
            pair: firsts.setdefault(each.run_key, pair) for pair, each in self._planned.items()
        }
        self.distinct = list(firsts.values())

    def __getitem__(self, pair: Pair) -> Configuration:
        planned = self._planned[pair]
        return in_version(planned, self._versions[planned.code_hash])

    def resume(self, store: Store) -> None:
        """Take up any stored version of the user's code whose files are unchanged."""
        for code in filter(None, self._codes.values()):
            self._versions[code.digest] = present_version(code, store.configurations())

    def note_code(self, pair: Pair, unforeseen: dict[str, str]) -> None:
        version = self._versions[self._planned[pair].code_hash]
        if edited := disagreements(version, unforeseen):
            raise MazeError(f"{edited[0]} was edited while the runs were being made; begin again")
        version.update(unforeseen)


def configuration_of(task: Task, agent: Agent, asked: Protocol) -> Configuration:
    protocol = asked.for_agent(agent, task)
    return Configuration(
        agent=agent.name,
        seed=protocol.seed,
        trials=protocol.trials_on(task),
        every=protocol.every_on(task),
        until_converged=protocol.until_converged,
        final_trials=protocol.final_trials or 0,
        explore_only=bool(protocol.explore_only),
        count_explore=protocol.counts_both_on(task),
        explore_cap=None if protocol.explore_cap == task.explore_cap else protocol.explore_cap,
        settings=plain({**agent.defaults, **agent.given}),
        revision=agent.revision,
        code_hash=agent.code_hash,
        **agent.needs,
        **vars(task.facts),
    )


def _named_apart(tasks: Sequence[Task]) -> list[Task]:
    """Two files may share a name. Under the same conditions, the second gets a number."""
    traits = [(task_traits(task.facts), task.problem.conditions.cap) for task in tasks]
    names = numbered([task.name for task in tasks], traits)
    return [
        replace(task, facts=replace(task.facts, task=name))
        for task, name in zip(tasks, names, strict=True)
    ]
