"""An experiment: every agent on every task, so many times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import chain, count
from pathlib import Path
from typing import Final

from mass.errors import MazeError, check_count
from mass.experiments.pool import Finished, Job, execute
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Result, Results, Run, Setting, summarise
from mass.experiments.store import Store, opened
from mass.experiments.tasks import Task
from mass.learners.agent import Agent
from mass.utils.keywords import plain

Pair = tuple[int, int]  # a task and an agent, by their places
Watcher = Callable[[Iterator[tuple[Job, Run]], int], Iterable[tuple[Job, Run]]]

_MOST_RUNS: Final = 1_000_000  # in all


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

    def conduct(
        self,
        resources: Resources,
        folder: Path | None = None,
        *,
        force: bool = False,
        watch: Watcher = lambda finished, total: finished,
    ) -> list[Result]:
        """Make the runs that the folder does not hold yet, storing each as it finishes."""
        settings = {
            (t, a): setting_of(task, agent, self.protocol)
            for t, task in enumerate(self.tasks)
            for a, agent in enumerate(self.agents)
        }
        # Two names may stand for the same runs, which are then made once.
        firsts = {setting.address: at for at, setting in reversed(settings.items())}
        distinct = {at: settings[at] for at in sorted(firsts.values())}
        runs: dict[Pair, list[Run]] = {at: [] for at in distinct}
        asked, numbers = [(each, self.runs) for each in distinct.values()], range(self.runs)
        with opened(folder, asked, force) if folder else nullcontext() as store:
            jobs = []
            for at, setting in distinct.items():
                if store:
                    self._take_over_format_1(store, at, setting, resources)
                done = store.finished(setting) if store else ()
                jobs += [Job(*at, number) for number in numbers if number not in done]
            if store and jobs:
                store.expect(len(jobs))
            with closing(self._execute(jobs, resources)) as finished:
                for job, run in watch(finished, len(jobs)):
                    if store:
                        store.add(settings[job[:2]], run)
                    else:
                        runs[job[:2]].append(run)
            if store:
                runs = {at: list(store.runs(each, numbers)) for at, each in distinct.items()}
                store.put_in_order(list(distinct.values()))
        return Results(summarise(each, runs[firsts[each.address]]) for each in settings.values())

    def _execute(self, jobs: Sequence[Job], resources: Resources) -> Finished:
        return execute(self.tasks, self.agents, self.protocol, jobs, resources)

    def _take_over_format_1(
        self, store: Store, at: Pair, setting: Setting, resources: Resources
    ) -> None:
        """Format 1 did not record what a Gymnasium environment does. Its runs are taken as this
        environment's only if one of them, made again, comes out the same.
        """
        old = replace(setting, environment_hash=None)
        if old != setting and not store.finished(setting) and (numbers := store.finished(old)):
            [stored] = store.runs(old, [min(numbers)])
            [(_, again)] = self._execute([Job(*at, stored.run)], resources)
            if all(again.curve.get(key) == stored.curve.get(key) for key in ("steps", "reward")):
                store.readdress(old, setting)


def setting_of(task: Task, agent: Agent, protocol: Protocol) -> Setting:
    return Setting(
        agent=agent.name,
        seed=protocol.seed,
        trials=protocol.trials_on(task),
        every=protocol.every_on(task),
        until_converged=protocol.until_converged,
        final_trials=protocol.final_trials,
        explore_only=protocol.explore_only,
        count_explore=protocol.counts_both_on(task),
        explore_cap=None if protocol.explore_cap == task.explore_cap else protocol.explore_cap,
        settings=plain({**agent.defaults, **agent.given}),
        code_hash=agent.code_hash or _revision(task, agent),
        **agent.needs,
        **vars(task.facts),
    )


def _revision(task: Task, agent: Agent) -> str | None:
    spec, revision = task.spec, agent.learner_class.revision_under_noise
    if not revision or (spec and spec.pomdp.is_deterministic):
        return None
    return sha256(revision.encode()).hexdigest()


def _named_apart(tasks: Sequence[Task]) -> list[Task]:
    """Two files may share a name. Under the same conditions, the second gets a number."""
    taken, named = set[str](), []
    for task in tasks:
        conditions = {key: value for key, value in task.facts.conditions.items() if key != "cap"}
        under = repr((conditions, task.facts.task_settings, task.chosen_cap))
        names = chain([task.name], (f"{task.name} ({number})" for number in count(2)))
        name = next(name for name in names if name + under not in taken)
        taken.add(name + under)
        named.append(replace(task, facts=replace(task.facts, task=name)))
    return named
