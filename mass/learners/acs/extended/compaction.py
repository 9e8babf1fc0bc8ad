"""Compaction, which removes what is redundant once exploration is over."""

import numpy as np

from mass.kernels.arrays import Flags, Indices
from mass.kernels.compiling import by_reference, kernel, step
from mass.learners.acs.anticipation import THETA_EXP
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.marks import are_equally_marked
from mass.learners.acs.extended.offspring import contains_effects
from mass.learners.acs.quality import THETA_R
from mass.learners.classifiers.patterns import covers, same
from mass.learners.classifiers.population import delete, living


def compact(agent: Arrays, drop_idle_sequences: bool) -> None:
    """A sequence is *idle* if its only effect is no change."""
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
def _flag_redundant(agent: Arrays, ids: Indices, unwanted: Flags) -> None:
    """The classifiers are sorted by action."""
    agent, first = by_reference(agent), 0
    classifiers = agent.population.classifiers
    for index in range(len(ids)):
        action = classifiers[ids[index]].action
        first = other = first if classifiers[ids[first]].action == action else index
        while not unwanted[index] and other < len(ids) and classifiers[ids[other]].action == action:
            unwanted[index] = other != index and _supersedes(agent, ids[other], ids[index])
            other += 1


@step
def _supersedes(agent: Arrays, one: int, other: int) -> bool:
    """Of two that are identical, the older stays."""
    conditions, classifiers = agent.population.conditions, agent.population.classifiers
    if not (covers(conditions[one], conditions[other]) and contains_effects(agent, one, other)):
        return False
    this, that = classifiers[one], classifiers[other]
    if same(conditions[one], conditions[other]) and contains_effects(agent, other, one):
        return bool(this.rank < that.rank)
    is_better = this.quality > THETA_R or this.quality > that.quality
    return is_better and (not this.marked or are_equally_marked(agent, one, other))
