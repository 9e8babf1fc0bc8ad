"""XCS's population: inserting and deleting copies of classifiers, and subsumption."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Record
from mass.kernels.choosing import draw_index, set_weight, total_weight
from mass.kernels.compiling import step
from mass.learners.classifiers.patterns import count_bits, covers, digest, same
from mass.learners.classifiers.population import (
    NO_CLASSIFIER,
    PREVIOUS_ACTION_SET,
    Population,
    delete,
    discard,
    insert,
    members,
)
from mass.learners.xcs.cycle import TINY, TernaryArrays

FIELDS: Final = {
    **dict.fromkeys(("prediction", "error", "fitness", "set_size", "accuracy"), "f8"),
    **dict.fromkeys(("numerosity", "experience", "timestamp"), "i8"),
    **dict.fromkeys(("bucket", "next_in_bucket"), "i4"),
}
VOTES, UNFIT_VOTES = range(2)  # the wheels for deletion
THETA_SUB: Final = 20  # the experience above which a classifier may subsume


@step
def reweigh(agent: TernaryArrays, id: int) -> None:
    """Bring the wheels up to date, after any change to a classifier."""
    this = agent.population.classifiers[id]
    wheels = agent.wheels
    vote = this.set_size * this.numerosity
    is_judged = this.experience > agent.params.theta_del
    set_weight(wheels[VOTES], id, vote)
    set_weight(wheels[UNFIT_VOTES], id, vote * this.numerosity / this.fitness if is_judged else 0.0)


@step
def add_copies(agent: TernaryArrays, id: int, copies: int) -> None:
    """Change a classifier's numerosity. With no copy left, it is deleted."""
    this = agent.population.classifiers[id]
    state = agent.state
    if not this.numerosity:
        state.total_fitness += this.fitness
    this.numerosity += copies
    state.copies += copies
    state.total_error += this.error * copies
    reweigh(agent, id)
    if not this.numerosity:
        state.total_fitness -= this.fitness
        _unlink(agent, id)
        delete(agent.population, id)


@step
def _unlink(agent: TernaryArrays, id: int) -> None:
    classifiers = agent.population.classifiers
    bucket, following = classifiers[id].bucket, classifiers[id].next_in_bucket
    before = agent.buckets[bucket]
    if before == id:
        agent.buckets[bucket] = following
        return
    while classifiers[before].next_in_bucket != id:
        before = classifiers[before].next_in_bucket
    classifiers[before].next_in_bucket = following


@step
def insert_copy(agent: TernaryArrays, id: int) -> None:
    """Insert a draft, or add a copy to the classifier that has its condition and action."""
    population = agent.population
    new, condition = population.classifiers[id], population.conditions[id]
    digest_of_rest = (new.action * 8191 + new.register_mask) * 127 + new.register_value
    new.bucket = (digest(condition, condition) + digest_of_rest) & (len(agent.buckets) - 1)
    twin = int(agent.buckets[new.bucket])
    while twin and not _are_identical(population, twin, id):
        twin = int(population.classifiers[twin].next_in_bucket)
    if twin:
        discard(population, id)
    else:
        new.next_in_bucket, agent.buckets[new.bucket] = agent.buckets[new.bucket], id
        new.timestamp = agent.state.time
        insert(population, id)
    add_copies(agent, twin or id, 1)


@step
def _are_identical(population: Population, one: int, other: int) -> bool:
    this, that = population.classifiers[one], population.classifiers[other]
    if this.register_mask != that.register_mask or this.register_value != that.register_value:
        return False
    conditions = population.conditions
    return this.action == that.action and same(conditions[one], conditions[other])


@step
def deletion_vote(this: Record, mean_fitness: float, params: Record) -> float:
    vote = this.set_size * this.numerosity
    own_fitness = this.fitness / this.numerosity
    if this.experience > params.theta_del and own_fitness < params.delta * mean_fitness:
        return float(vote * mean_fitness / own_fitness)
    return float(vote)


@step
def draw_victim(agent: TernaryArrays, rng: np.random.Generator) -> int:
    """By roulette on the deletion votes.

    Every vote depends on the mean fitness, which changes at each step. So a classifier is drawn by
    the sum of the two votes that it might have, and kept with the share that it does have.
    """
    wheels, params = agent.wheels, agent.params
    mean_fitness = max(agent.state.total_fitness, TINY) / agent.state.copies
    plain = total_weight(wheels[VOTES])
    unfit = mean_fitness * total_weight(wheels[UNFIT_VOTES])
    while True:
        wheel = UNFIT_VOTES if rng.random() * (plain + unfit) > plain else VOTES
        id = draw_index(wheels[wheel], rng)
        this = agent.population.classifiers[id]
        both = this.set_size * this.numerosity
        if this.experience > params.theta_del:
            both += both * mean_fitness * this.numerosity / this.fitness
        if rng.random() * both <= deletion_vote(this, mean_fitness, params):
            return id


@step
def delete_excess(agent: TernaryArrays, rng: np.random.Generator) -> None:
    while agent.state.copies > agent.params.population:
        add_copies(agent, draw_victim(agent, rng), -1)


@step
def could_subsume(this: Record, params: Record) -> bool:
    return bool((this.experience > THETA_SUB) & (this.error < params.epsilon_0))


@step
def is_more_general(population: Population, one: int, other: int) -> bool:
    """Whether one has the other's action, and matches all that the other does and more."""
    this, that = population.classifiers[one], population.classifiers[other]
    specifies_more = this.register_mask & ~that.register_mask
    disagrees = (that.register_value & this.register_mask) != this.register_value
    if this.action != that.action or specifies_more or disagrees:
        return False
    is_covered = covers(population.conditions[one], population.conditions[other])
    return is_covered and not _are_identical(population, one, other)


@step
def subsume_in_action_set(agent: TernaryArrays) -> None:
    """The most general member that could subsume absorbs the copies of all that it subsumes."""
    population = agent.population
    subsumer = NO_CLASSIFIER
    fewest = len(agent.input) + 1
    for id in members(population, PREVIOUS_ACTION_SET):
        this = population.classifiers[id]
        specified = this.specificity + count_bits(this.register_mask)
        if specified < fewest and could_subsume(this, agent.params):
            subsumer = int(id)
            fewest = specified
    for id in members(population, PREVIOUS_ACTION_SET):
        if subsumer and is_more_general(population, subsumer, id):
            copies = population.classifiers[id].numerosity
            add_copies(agent, id, -copies)
            add_copies(agent, subsumer, copies)
