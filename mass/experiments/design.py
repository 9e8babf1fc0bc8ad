"""From what a user names to agents and tasks, with their settings checked and sweeps spelt out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from os import PathLike
from typing import Any, Final

from mass.defaults import PUBLISHED_SETTINGS
from mass.errors import MazeError, blaming
from mass.experiments.environment_tasks import defaults_of, environment_name, environment_task
from mass.experiments.pomdp_tasks import pomdp_task
from mass.experiments.tasks import Task, maze_task
from mass.learners.agent import Agent, agent_from
from mass.pomdp.named import POMDPModel
from mass.problem.conditions import CONDITIONS, Conditions
from mass.problem.sources import Subject, as_subjects
from mass.utils.iterables import as_list
from mass.utils.keywords import Settings, share_out
from mass.utils.labels import base_name, labelled, split_list

TaskSource = Any  # a maze, a POMDP, a path, a name, a Gymnasium ID or a Gymnasium environment
AgentSource = str | type
Sweep = Mapping[str, Iterable[Any]]

_MOST_COMBINATIONS: Final = 10_000


class Study:
    """The agents and tasks of an evaluation. Further keywords are the fields of `Conditions`."""

    def __init__(
        self,
        tasks: TaskSource | Iterable[TaskSource],
        agents: AgentSource | Iterable[AgentSource],
        settings: Settings | None = None,
        *,
        sweep: Sweep | None = None,
        reachable_only: bool = False,
        as_published: bool = False,
        **conditions: Any,
    ) -> None:
        self.sources, self._reachable_only = as_list(tasks), reachable_only
        named, settings = _distinct(map(agent_from, as_list(agents))), settings or {}
        owners = {base_name(agent.name): agent.defaults for agent in named}
        for source in self.sources:
            if name := environment_name(source):
                owners[name] = defaults_of(name, source)
        quirks = PUBLISHED_SETTINGS.items() if as_published else ()
        preset = share_out({k: v for k, v in quirks if k.partition(".")[0] in owners}, owners)
        given = share_out(settings, owners)
        self._settings = {owner: preset[owner] | given[owner] for owner in owners}

        swept = _checked(sweep or {}, settings)
        of_tasks = {key: swept.pop(key) for key in list(swept) if key in CONDITIONS}
        self._conditions = list(map(Conditions(**conditions).changed, _combinations(of_tasks)))
        self._swept = [share_out(each, owners) for each in _combinations(swept)]
        self.agents = _distinct(each for agent in named for each in self._variants(agent))

    def subject_tasks(self, maze: Subject) -> list[Task]:
        """Those of a maze or a POMDP: one for each combination of conditions."""
        if isinstance(maze, POMDPModel):
            return _unrepeated(pomdp_task(maze, each) for each in self._conditions)
        return _unrepeated(
            maze_task(
                each.imposed_on(maze),
                each.noise,
                self.agents,
                reachable_only=self._reachable_only,
                cap=each.cap,
            )
            for each in self._conditions
        )

    def tasks_of(self, source: TaskSource, starts: object = None) -> Iterator[Task]:
        """`starts` are for an environment; a maze brings its own."""
        if name := environment_name(source):
            yield from _unrepeated(self._environment_tasks(source, name, starts))
        elif isinstance(source, Subject | str | PathLike):
            for maze in as_subjects(source):
                with blaming(maze.name):
                    tasks = self.subject_tasks(maze)
                yield from tasks
        else:
            raise MazeError(f"a task is a maze, a name, a path or an environment, not {source!r}")

    def tasks(self) -> list[Task]:
        return [task for source in self.sources for task in self.tasks_of(source)]

    def _environment_tasks(self, source: TaskSource, name: str, starts: object) -> Iterator[Task]:
        for swept, each in product(self._sweep_of(name), self._conditions):
            given = self._settings[name] | swept
            if cells := each.start_cells or starts:
                given["starts"] = cells
            yield environment_task(source, name, given, each.noise, each.cap)

    def _variants(self, agent: Agent) -> Iterator[Agent]:
        """The settings in an agent's own brackets come before the sweep's, and those before all."""
        owner = base_name(agent.name)
        for swept in self._sweep_of(owner):
            swept = {key: value for key, value in swept.items() if key not in agent.given}
            variant = replace(agent, name=labelled(agent.name, swept))
            yield variant.with_settings({**self._settings[owner], **swept, **agent.given})

    def _sweep_of(self, owner: str) -> Iterable[dict[str, Any]]:
        return {repr(shares[owner]): shares[owner] for shares in self._swept}.values()


def _checked(sweep: Sweep, settings: Settings) -> dict[str, list[Any]]:
    swept = {}
    for given, values in sweep.items():
        key = given.replace("-", "_") if given.replace("-", "_") in CONDITIONS else given
        swept[key] = split_list(values) if isinstance(values, str) else as_list(values)
        if not swept[key] or any(isinstance(each, str) and not each for each in swept[key]):
            raise MazeError(f"the sweep of {given} lacks a value")
        if given in settings:
            raise MazeError(f"{given} is both set and swept")
    if (count := prod(map(len, swept.values()))) > _MOST_COMBINATIONS:
        raise MazeError(f"a sweep has up to {_MOST_COMBINATIONS:,} combinations, not {count:,}")
    return swept


def _combinations(sweep: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))


def _distinct(agents: Iterable[Agent]) -> list[Agent]:
    named: dict[str, Agent] = {}
    kinds: dict[str, type] = {}
    for agent in agents:
        name = base_name(agent.name)
        if kinds.setdefault(name, agent.kind) is not agent.kind:
            raise MazeError(f"two agents are called {name}")
        named.setdefault(agent.name, agent)
    return list(named.values())


def _unrepeated(tasks: Iterable[Task]) -> list[Task]:
    """A swept condition may make no difference to a task."""
    return list({repr(task.facts): task for task in tasks}.values())
