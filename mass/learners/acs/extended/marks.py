"""Marks that record a percept at every attribute, and so can show that it is aliased."""

from mass.kernels.compiling import step
from mass.learners.acs.anticipation import extend_mark
from mass.learners.acs.extended.arrays import SEVERAL_PERCEPTS, Arrays
from mass.learners.acs.quality import decrease_quality


@step
def lower_and_mark(agent: Arrays, id: int) -> None:
    """A classifier whose mark gains a symbol is no longer enhanceable."""
    this, percept = agent.population.classifiers[id], agent.state.met[0]
    decrease_quality(this, agent.params.beta)
    if this.marked_at == percept:
        return
    extend_mark(agent, id, True)
    this.marked_at = SEVERAL_PERCEPTS if this.marked else percept
    this.marked, this.enhanceable = True, False


@step
def passes_aliasing_test(agent: Arrays, id: int) -> bool:
    """For a correct classifier: whether it has also failed at this percept, and nowhere else."""
    return bool(agent.population.classifiers[id].marked_at == agent.state.met[0])


@step
def are_equally_marked(agent: Arrays, one: int, other: int) -> bool:
    classifiers, marks = agent.population.classifiers, agent.marks
    equal = classifiers[one].marked_at == classifiers[other].marked_at
    if equal and classifiers[one].marked_at == SEVERAL_PERCEPTS:
        for attribute in range(marks.shape[1]):
            for byte in range(marks.shape[2]):
                equal &= marks[one, attribute, byte] == marks[other, attribute, byte]
    return bool(equal)
