"""Compaction, by which BACS, PEPACS and BEACS remove what is redundant once exploration is over."""

from typing import ClassVar

import numpy as np

from mass.kernels.arrays import Flags, Indices
from mass.kernels.compiling import by_reference, kernel, step
from mass.learners.acs.classifier import THETA_R
from mass.learners.acs.operators.arrays import SEVERAL_PERCEPTS, THETA_EXP, ACS2Arrays
from mass.learners.acs.operators.family import ACS2Family
from mass.learners.acs.operators.offspring import contains_effects
from mass.learners.classifiers.patterns import covers, same
from mass.learners.classifiers.population import delete, living
from mass.learners.core.trials import Progress, Schedule
from mass.pomdp.sampling import EnvState, PythonEnv


class CompactingSystem(ACS2Family):
    """It learns only rewards in exploit trials, and is compacted as a final phase begins."""

    drops_idle_sequences: ClassVar[bool] = False
    trials_needed = 5000
    final_trials_needed = 1500
    explore_only_needed = True
    _is_compact = False

    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress:
        if schedule.trials and schedule.explore_cap:
            self._is_compact = False
            self.arrays.state.settling = 0
        elif schedule.trials and not self._is_compact:
            compact(self.arrays, self.drops_idle_sequences)
            self._is_compact = True
            self.arrays.state.settling = self.arrays.params.settling_trials + 1
        return super().train(env, schedule)


def compact(agent: ACS2Arrays, drop_idle_sequences: bool) -> None:
    """Delete superseded classifiers, untried sequences, and perhaps those that change nothing."""
    ids = living(agent.population)
    ids = ids[np.argsort(agent.population.classifiers["action"][ids], kind="stable")]
    these = agent.population.classifiers[ids]
    is_idle = ~these["enhanced"] & ~these["anticipates_change"]
    is_untried = these["experience"] <= THETA_EXP
    unwanted = (these["moves"] > 1) & (is_untried | (is_idle & drop_idle_sequences))
    _flag_redundant(agent, ids, unwanted)
    for id in ids[unwanted]:
        delete(agent.population, id)


@kernel
def _flag_redundant(agent: ACS2Arrays, ids: Indices, unwanted: Flags) -> None:
    """Flag each classifier that another supersedes. They are sorted by action."""
    agent = by_reference(agent)
    classifiers = agent.population.classifiers
    first = 0  # of those with this action
    for index in range(len(ids)):
        action = classifiers[ids[index]].action
        if classifiers[ids[first]].action != action:
            first = index
        for other in range(first, len(ids)):
            if unwanted[index] or classifiers[ids[other]].action != action:
                break
            unwanted[index] = other != index and _supersedes(agent, ids[other], ids[index])


@step
def _supersedes(agent: ACS2Arrays, one: int, other: int) -> bool:
    """Whether one is at least as general and as good. Of two identical ones, the older stays."""
    conditions, classifiers = agent.population.conditions, agent.population.classifiers
    if not (covers(conditions[one], conditions[other]) and contains_effects(agent, one, other)):
        return False
    this, that = classifiers[one], classifiers[other]
    if same(conditions[one], conditions[other]) and contains_effects(agent, other, one):
        return bool(this.rank < that.rank)
    is_better = this.quality > THETA_R or this.quality > that.quality
    return is_better and (not this.marked or _are_equally_marked(agent, one, other))


@step
def _are_equally_marked(agent: ACS2Arrays, one: int, other: int) -> bool:
    classifiers = agent.population.classifiers
    marks = agent.marks
    equal = classifiers[one].marked_at == classifiers[other].marked_at
    if equal and classifiers[one].marked_at == SEVERAL_PERCEPTS:
        for attribute in range(marks.shape[1]):
            for byte in range(marks.shape[2]):
                equal &= marks[one, attribute, byte] == marks[other, attribute, byte]
    return bool(equal)
