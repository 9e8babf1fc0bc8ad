"""The sets of tasks over which agents may be summed up: one for each condition, each maze once."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

from mass.experiments.labels import (
    Label,
    Traits,
    condition_notes,
    differing,
    named_in_full,
    protocol_notes,
    task_traits,
    varied_traits,
)
from mass.experiments.results import Result, by_task
from mass.problem.conditions import MAZE_RULES
from mass.utils.iterables import grouped

Row = list[Result]  # the results on one task


class Suite(NamedTuple):
    """The results of the same agents on several tasks, under one condition."""

    condition: str  # such as "effector_noise=0.25"; empty where nothing tells it from another
    agents: list[str]
    rows: list[Row]  # each with a result for each of those agents
    left_out: int  # tasks that some agent was not run on, or that lack the measure
    repeats: int  # tasks left out because their maze is here already

    @property
    def size(self) -> int:
        """Its tasks, with those that are left out."""
        return len(self.rows) + self.left_out + self.repeats

    def results_of(self, agent: str) -> list[Result]:
        place = self.agents.index(agent)
        return [row[place] for row in self.rows]

    def conditions(self) -> tuple[str, ...]:
        """In words, with any protocols that differ. No table over these tasks has their labels."""
        results = [replace(each, task=str(each.task)) for row in self.rows for each in row]
        return *condition_notes(results), *protocol_notes(results)

    def task_names(self) -> tuple[str, ...]:
        return tuple(str(named_in_full(row[0])) for row in self.rows)

    def steps_of(self, agent: str) -> float | None:
        """The environment steps of a run, on average over the tasks."""
        means = [each.steps.mean for each in self.results_of(agent) if each.steps]
        return fmean(means) if means else None

    def shortfall_of(self, agent: str) -> str | None:
        said = dict.fromkeys(each.shortfall for each in self.results_of(agent))
        return "; ".join(filter(None, said)) or None


def suites_of(results: Sequence[Result], is_measured: Callable[[Result], bool]) -> list[Suite]:
    """One for each condition. An agent takes part if it is measured somewhere, or its runs fail."""
    # Runs that an earlier release stored have no layout of their own.
    layouts = {each.task_hash: each.layout_hash for each in results if each.layout_hash}
    results = [replace(r, task_hash=layouts.get(r.task_hash, r.task_hash)) for r in results]
    suites = []
    for condition, rows in _by_condition(list(by_task(results).values())).items():
        taking_part = (r for row in rows for r in row if is_measured(r) or r.failed_runs == r.runs)
        agents = list(dict.fromkeys(each.agent for each in taking_part))
        by_agent = ({each.agent: each for each in row} for row in rows)
        shared = ([own[agent] for agent in agents] for own in by_agent if own.keys() >= set(agents))
        usable = [row for row in shared if any(map(is_measured, row))]
        once = [twins[0] for twins in grouped(usable, _maze).values()]
        suites.append(
            Suite(condition, agents, once, len(rows) - len(usable), len(usable) - len(once))
        )
    return suites


def _maze(row: Row) -> tuple[str | None, ...]:
    """Equal for the same maze or environment, whatever it is called."""
    # An environment's own hash covers its cap, so it counts only where nothing else differs.
    return row[0].task_hash, Label.of(row[0].task).shown.get("environment")


def _by_condition(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The tasks under each condition.

    Mazes differ in their rules and settings as in their layout, so those are conditions only where
    one maze was run with several values of them.
    """
    traits = [task_traits(row[0]) for row in rows]
    varied = varied_traits((row[0] for row in rows), traits)
    for twins in grouped(rows, _maze).values():
        varied.update(differing([task_traits(row[0]) for row in twins]))
    outward = {key for row in rows for key in row[0].conditions} - set(MAZE_RULES)
    keys = [key for key in differing(traits) if key in varied | outward]
    groups = grouped(rows, lambda row: _label(task_traits(row[0]), keys))
    return {
        label.brackets[1:-1]: capped
        for uncapped, alike in groups.items()
        for label, capped in _by_cap(uncapped, alike)
    }


def _label(traits: Traits, keys: Sequence[str]) -> Label:
    shown = {key: traits[key] for key in keys if key in traits}
    if "starts" in shown:
        shown["starts"] = shown["starts"] or "all"
    return Label.of("").adding(shown)


def _by_cap(label: Label, rows: Sequence[Row]) -> Iterator[tuple[Label, list[Row]]]:
    """The tasks under each cap that is a condition, and the rest.

    Each maze has a default cap of its own. So a cap is a condition only if every maze that was run
    under several was run under that one.
    """

    def cap_of(row: Row) -> int:
        return int(row[0].conditions.get("cap") or 0)

    namesakes = grouped(rows, _maze).values()
    caps = [set(map(cap_of, twins)) for twins in namesakes]
    several = [each for each in caps if len(each) > 1]
    counts = Counter(cap for each in several for cap in each)
    apart = {cap for cap, count in counts.items() if count == len(several)}
    others = [cap for each in caps for cap in each - apart]
    if apart and others and len(apart) == len(counts):
        # One of them is those mazes' default, and belongs with the defaults of the others.
        apart.remove(min(sorted(apart), key=lambda cap: abs(cap - median(others))))
    for cap, own in grouped(rows, lambda row: cap_of(row) if cap_of(row) in apart else 0).items():
        yield label.adding({"cap": cap or "other"} if apart else {}), own
