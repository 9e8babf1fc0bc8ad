"""A decision: a classifier or a bare move is chosen, its moves are made, and it is reinforced."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals
from mass.kernels.choosing import clear, random_below
from mass.kernels.compiling import step
from mass.learners.acs.classifier import fitness, observe
from mass.learners.acs.operators.arrays import NO_PERCEPT, ACS2Arrays
from mass.learners.acs.operators.sequences import FINISHED, joined
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.population import MATCH_SET, NO_CLASSIFIER, has_room, members
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from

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
        return _choose_at_random(agent, rng)
    _sum_by_first_move(agent, scratch)
    if method < 0.75:
        return _action_delay_bias(agent)
    return _knowledge_array_bias(agent, scratch, rng)


@step
def _choose_at_random(agent: ACS2Arrays, rng: np.random.Generator) -> Choice:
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
        agent.by_move[move] = 0
        qualities[move] = 0.0
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        agent.by_move[this.first_move] += this.numerosity
        qualities[this.first_move] += this.quality * this.numerosity


@step
def _action_delay_bias(agent: ACS2Arrays) -> Choice:
    """The first move that begins no matching classifier, or else the least recently applied."""
    for move in range(agent.params.actions):
        if not agent.by_move[move]:
            return NO_CLASSIFIER, move
    oldest = NO_CLASSIFIER
    earliest = agent.state.time + 1
    for id in members(agent.population, MATCH_SET):
        if agent.population.classifiers[id].last_applied < earliest:
            oldest = id
            earliest = agent.population.classifiers[id].last_applied
    return oldest, 0


@step
def _knowledge_array_bias(agent: ACS2Arrays, qualities: Reals, rng: np.random.Generator) -> Choice:
    """Any classifier that begins with the move whose mean quality is lowest."""
    population = agent.population
    least_known = 0
    lowest = np.inf
    for move in range(agent.params.actions):
        mean = qualities[move] / agent.by_move[move] if agent.by_move[move] else 0.0
        if mean < lowest:
            least_known = move
            lowest = mean
    if agent.params.explores_by_move:
        return NO_CLASSIFIER, least_known
    chosen = NO_CLASSIFIER
    seen = 0
    for id in members(population, MATCH_SET):
        if population.classifiers[id].first_move == least_known:
            seen += 1
            if random_below(seen, rng) == 0:
                chosen = id
    return (chosen, 0) if chosen else _choose_at_random(agent, rng)


@step
def begin_trial(agent: ACS2Arrays, explore: bool) -> None:
    state = agent.state
    state.explore = explore
    state.unfinished = FINISHED
    state.predecessor = NO_CLASSIFIER
    state.previous_percept = NO_PERCEPT


@step
def fittest(agent: ACS2Arrays) -> int:
    """Of the matching classifiers that anticipate a change. The oldest wins a tie.

    If there is none, it is NO_CLASSIFIER or, with `fittest_anyway`, the fittest of the rest.
    """
    best = NO_CLASSIFIER
    highest = -np.inf
    any_changes = False
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        is_first_to_change = this.anticipates_change and not any_changes
        any_changes |= this.anticipates_change
        competes = this.anticipates_change == any_changes
        if is_first_to_change or (competes and fitness(this) > highest):
            best = id
            highest = fitness(this)
    return best if any_changes or agent.params.fittest_anyway else NO_CLASSIFIER


@step
def decide(agent: ACS2Arrays, percept: int, chosen: int, action: int) -> None:
    state = agent.state
    state.percept = state.met[0] = percept
    state.chosen = chosen
    state.unfinished = action + 1
    state.moves = state.returns = 0
    state.reward = 0.0


@step
def next_move(agent: ACS2Arrays) -> int:
    action = agent.state.unfinished - 1
    actions = agent.params.actions
    agent.state.unfinished = action // actions
    return int(action % actions)


@step
def record_move(agent: ACS2Arrays, percepts: PerceptTable, made: Transition) -> bool:
    """True if it ends the decision. Then the action set is formed, for the moves that were made."""
    state = agent.state
    if state.moves:
        has_returned = False
        for index in range(state.moves + 1):
            has_returned |= state.met[index] == made.result
        state.returns += has_returned
        state.action = joined(state.action, state.moves, made.action, agent.params.actions)
    else:
        state.action = made.action
    state.time += 1
    state.moves += 1
    state.met[state.moves] = made.result
    state.reward += made.reward
    if state.unfinished != FINISHED and not (made.terminated or made.truncated):
        return False
    whole = Transition(state.percept, state.action, state.reward, made.result, False, False, False)
    observe(agent.population, agent.effects, percepts, whole)
    return True


@step
def reinforcement_target(agent: ACS2Arrays, percepts: PerceptTable, made: Transition) -> float:
    """reward + γ max q r, over the next classifiers that anticipate a change.

    Nothing follows the end of a trial, even at its cap.
    """
    population = agent.population
    best = -np.inf
    if not (made.terminated or made.truncated):
        form_match_set(population, percepts, made.result, NO_REGISTER)
        for id in members(population, MATCH_SET):
            this = population.classifiers[id]
            if this.anticipates_change and fitness(this) > best:
                best = fitness(this)
    return float(agent.state.reward + (agent.params.gamma * best if best > -np.inf else 0.0))


@step
def end_decision(agent: ACS2Arrays) -> None:
    state = agent.state
    is_alive = agent.population.classifiers[state.chosen].alive
    state.predecessor = state.chosen if is_alive else NO_CLASSIFIER
    state.previous_percept = state.percept


@step
def action_probabilities(
    agent: ACS2Arrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    """The memory is the unfinished sequence. With no classifier to follow, any move will do."""
    if memory == FINISHED:
        scan_match_set(agent.population, percepts, percept, NO_REGISTER)
        best = fittest(agent)
        if not best:
            clear(percepts.weights)
            return choices_from(percepts.weights, FINISHED, choices)
        memory = agent.population.classifiers[best].action + 1
    choices.weight[0] = 1.0
    choices.action[0] = (memory - 1) % agent.params.actions
    choices.memory[0] = (memory - 1) // agent.params.actions
    return 1


@step
def is_ready(agent: ACS2Arrays) -> bool:
    """It needs room for each classifier's child, merger and chain, a cover, and two by the GA."""
    return has_room(agent.population, 3 * agent.population.counts.alive + 3)
