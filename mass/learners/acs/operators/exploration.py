"""How BACS, PEPACS and BEACS choose: greedily, at random, or biased to what they know least."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.decisions import begin_trial, decide, fittest, next_move
from mass.learners.acs.operators.sequences import FINISHED
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.population import MATCH_SET, NO_CLASSIFIER, members
from mass.learners.core.percepts import PerceptTable

Choice = tuple[int, int]  # a classifier or NO_CLASSIFIER, and the move to make if there is none

_SETTLING_EPSILON: Final = 0.2


@step
def act(
    agent: ACS2Arrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    state = agent.state
    if first:
        begin_trial(agent, explore)
        if state.settling:
            state.settling -= 1
    if state.unfinished == FINISHED:
        form_match_set(agent.population, percepts, percept, NO_REGISTER)
        epsilon = _SETTLING_EPSILON if state.settling else 0.0
        if explore:
            epsilon = agent.params.epsilon
        id, move = _choose(agent, percepts.weights, epsilon, rng)
        decide(agent, percept, id, agent.population.classifiers[id].action if id else move)
    return next_move(agent)


@step
def _choose(agent: ACS2Arrays, scratch: Reals, epsilon: float, rng: np.random.Generator) -> Choice:
    """Half of its exploring is at random, and a quarter is by each of the two biases."""
    if rng.random() >= epsilon:
        return fittest(agent), random_below(agent.params.actions, rng)
    method = rng.random()
    if method < 0.5:
        return choose_at_random(agent, rng)
    _sum_by_first_move(agent, scratch)
    if method < 0.75:
        return action_delay_bias(agent)
    return knowledge_array_bias(agent, scratch, rng)


@step
def choose_at_random(agent: ACS2Arrays, rng: np.random.Generator) -> Choice:
    """Among the matching classifiers and the bare moves."""
    matching = 0 if agent.params.explores_by_move else agent.population.counts.members[MATCH_SET]
    index = random_below(matching + agent.params.actions, rng)
    if index < matching:
        return int(agent.population.sets[MATCH_SET, index]), 0
    return NO_CLASSIFIER, index - matching


@step
def _sum_by_first_move(agent: ACS2Arrays, qualities: Reals) -> None:
    """Total the match set's copies, in `by_move`, and their qualities, by each one's first move."""
    for move in range(agent.params.actions):
        agent.by_move[move], qualities[move] = 0, 0.0
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        agent.by_move[this.first_move] += this.numerosity
        qualities[this.first_move] += this.quality * this.numerosity


@step
def action_delay_bias(agent: ACS2Arrays) -> Choice:
    """The first move that begins no matching classifier, or else the least recently applied."""
    for move in range(agent.params.actions):
        if not agent.by_move[move]:
            return NO_CLASSIFIER, move
    oldest, earliest = NO_CLASSIFIER, agent.state.time + 1
    for id in members(agent.population, MATCH_SET):
        if agent.population.classifiers[id].last_applied < earliest:
            oldest, earliest = id, agent.population.classifiers[id].last_applied
    return oldest, 0


@step
def knowledge_array_bias(agent: ACS2Arrays, qualities: Reals, rng: np.random.Generator) -> Choice:
    """Any classifier that begins with the move whose mean quality is lowest."""
    population, least_known, lowest = agent.population, 0, np.inf
    for move in range(agent.params.actions):
        mean = qualities[move] / agent.by_move[move] if agent.by_move[move] else 0.0
        if mean < lowest:
            least_known, lowest = move, mean
    if agent.params.explores_by_move:
        return NO_CLASSIFIER, least_known
    chosen, seen = NO_CLASSIFIER, 0
    for id in members(population, MATCH_SET):
        if population.classifiers[id].first_move == least_known:
            seen += 1
            if random_below(seen, rng) == 0:
                chosen = id
    return (chosen, 0) if chosen else choose_at_random(agent, rng)
