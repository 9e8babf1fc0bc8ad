"""The design of an experiment: its agents and tasks, with settings checked and sweeps spelt out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, Final

from mass.defaults import PUBLISHED_SETTINGS
from mass.errors import MazeError, blaming
from mass.experiments.protocol import Protocol
from mass.experiments.tasks import Task, task_of
from mass.learners.agent import Agent, agent_from
from mass.problem.conditions import Conditions
from mass.problem.environments import Environment
from mass.problem.sources import Origin, conditions_among, environment_named, origins_of, problem_of
from mass.utils.iterables import as_list
from mass.utils.options import Keywords
from mass.utils.settings import (
    Settings,
    base_name,
    labelled,
    share_out,
    split_list,
    takers,
    unquoted,
)

TaskSource = Any  # a maze, a POMDP, a path, a name, a Gymnasium ID or a Gymnasium environment
AgentSource = str | type
Sweep = Mapping[str, Iterable[Any]]
Swept = dict[str, list[Any]]

_MOST_COMBINATIONS: Final = 10_000
# In a sweep these are settings, wherever one has that name. The condition is then `task.discount`.
_USUAL_AS_SETTINGS: Final = ("discount", "horizon")


class Design:
    """Which agents are run on which tasks, and by what protocol.

    The options are those of `Reading`, `Conditions` and `Protocol`.
    """

    def __init__(
        self,
        tasks: TaskSource | Iterable[TaskSource],
        agents: AgentSource | Iterable[AgentSource | Agent],
        settings: Settings | None = None,
        *,
        sweep: Sweep | None = None,
        as_published: bool = False,
        **options: Any,
    ) -> None:
        self.protocol = Protocol.among(options)
        self._sources = as_list(tasks)
        self._options = options
        settings = settings or {}
        if not all(isinstance(key, str) for key in (*settings, *(sweep or ()))):
            raise MazeError("the name of a setting must be text")
        named = _distinct(map(agent_from, as_list(agents)))
        environments = list(filter(None, map(environment_named, self._sources)))
        owners = {base_name(agent.name): agent.defaults for agent in named}
        owners |= {each.name: each.defaults() for each in environments}
        swept_conditions, swept = _spelt_out(sweep or {}, owners)
        self._conditions = _conditions_to_try(options, swept_conditions)
        _check_each_has_effect(settings, swept, owners, named)
        quirks = PUBLISHED_SETTINGS.items() if as_published else ()
        preset = share_out({k: v for k, v in quirks if k.partition(".")[0] in owners}, owners)
        given = share_out(settings, owners)
        self._settings = {owner: preset[owner] | given[owner] for owner in owners}
        self._swept = [share_out(each, owners) for each in _combinations(swept)]
        self.agents = _distinct(each for agent in named for each in self._variants(agent))

    def tasks(self) -> list[Task]:
        tasks = []
        for origin in origins_of(self._sources, self._options):
            with blaming(origin.name):
                tasks += self.tasks_of(origin)
        return tasks

    def tasks_of(self, origin: Origin) -> list[Task]:
        """One for each combination of settings and conditions that makes a difference to it."""
        origins = [origin]
        if isinstance(origin, Environment) and origin.name in self._settings:
            given = self._settings[origin.name]
            origins = [replace(origin, settings=given | s) for s in self._sweep_of(origin.name)]
        tasks = {}
        for each, conditions in product(origins, self._conditions):
            if isinstance(each, Environment):  # Learners run in it, and need no model.
                problem = each.problem(Conditions.among(conditions))
            else:
                problem = problem_of(each, conditions)
            if problem.objective.by_reward:
                self.protocol.refuse(["until_converged"], f"does not apply to {problem.described}")
            task = task_of(problem, self.agents)
            tasks[repr(task.facts)] = task
        return list(tasks.values())

    def _variants(self, agent: Agent) -> Iterator[Agent]:
        """The settings in an agent's own brackets come before the sweep's, and those before all."""
        owner = base_name(agent.name)
        for swept in self._sweep_of(owner):
            swept = {key: value for key, value in swept.items() if key not in agent.given}
            variant = replace(agent, name=labelled(agent.name, swept))
            yield variant.with_settings({**self._settings[owner], **swept, **agent.given})

    def _sweep_of(self, owner: str) -> Iterable[dict[str, Any]]:
        return {repr(shares[owner]): shares[owner] for shares in self._swept}.values()


def _spelt_out(sweep: Sweep, owners: Mapping[str, Settings]) -> tuple[Swept, Swept]:
    """A list of values for each condition that is swept, and for each setting."""
    conditions: Swept = {}
    settings: Swept = {}
    for given, values in sweep.items():
        is_setting = given in _USUAL_AS_SETTINGS and _is_owned(given, owners)
        condition = None if is_setting else _condition_named(given.removeprefix("task."))
        swept = conditions if condition else settings
        if (key := condition or given) in swept:
            raise MazeError(f"{key} is swept twice")
        swept[key] = split_list(values) if isinstance(values, str) else as_list(values)
        if not swept[key] or any(isinstance(each, str) and not each for each in swept[key]):
            raise MazeError(f"the sweep of {given} lacks a value")
    count = prod(map(len, [*conditions.values(), *settings.values()]))
    if count > _MOST_COMBINATIONS:
        raise MazeError(f"a sweep has up to {_MOST_COMBINATIONS:,} combinations, not {count:,}")
    return conditions, settings


def _condition_named(key: str) -> str | None:
    """A condition may also be named by its alias, or by its flag, as `start` is."""
    for name, option in Conditions.declared().items():
        if key and key in (name, option.alias, option.flag[2:]):
            return name
    return None


def _is_owned(key: str, owners: Mapping[str, Settings]) -> bool:
    return any(key in defaults for defaults in owners.values())


def _conditions_to_try(options: Keywords, swept: Swept) -> list[Keywords]:
    """The keywords of each combination, which have been checked."""
    given = conditions_among(options)
    for name in swept:
        option = Conditions.declared()[name]
        if name in given and option.parse(name, given[name]) != option.default:
            raise MazeError(f"{name} is both set and swept")
    combinations: list[Keywords] = []
    for each in _combinations(swept):
        values = {k: unquoted(v) if isinstance(v, str) else v for k, v in each.items()}
        Conditions.among(given | values)
        combinations.append(given | values)
    return combinations


def _check_each_has_effect(
    settings: Settings, swept: Settings, owners: Mapping[str, Settings], agents: list[Agent]
) -> None:
    """Refuse a setting or a sweep that is overruled for every agent and environment it reaches."""
    for key in settings:
        if (condition := _condition_named(key)) and not _is_owned(key.replace("-", "_"), owners):
            flags = Conditions.declared()[condition].flags
            raise MazeError(f"{key} is a condition and not a setting; give it as {flags}")
    # For each owner and setting, the option that decides it. A later one overrules an earlier.
    deciding: dict[tuple[str, str], str] = {}
    asked = {}
    for flag, keys in (("--set", settings), ("--sweep", swept)):
        for key in sorted(keys, key=lambda each: "." in each):
            option = f"{flag} {key}"
            asked[option] = takers(key, owners)
            deciding |= dict.fromkeys(asked[option], option)
    for owner, name in deciding:
        namesakes = [agent for agent in agents if base_name(agent.name) == owner]
        if namesakes and all(name in agent.given for agent in namesakes):
            deciding[owner, name] = namesakes[0].name
    for option, reached in asked.items():
        if all(deciding[each] != option for each in reached):
            raise MazeError(f"{option} does nothing, since {deciding[reached[0]]} overrules it")


def _combinations(sweep: Swept) -> Iterator[dict[str, Any]]:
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
