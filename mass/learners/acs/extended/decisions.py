"""A decision: a classifier or a bare move is chosen, its moves are made, and it is reinforced."""

import numpy as np

from mass.kernels.choosing import clear
from mass.kernels.compiling import step
from mass.learners.acs.effects import observe
from mass.learners.acs.extended.arrays import NO_PERCEPT, Arrays
from mass.learners.acs.extended.sequences import FINISHED, joined
from mass.learners.acs.quality import fitness
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.population import (
    MATCH_SET,
    NO_CLASSIFIER,
    empty,
    has_room,
    members,
)
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.policies import Choices, choices_from


@step
def begin_trial(agent: Arrays, explore: bool) -> None:
    state = agent.state
    state.explore, state.unfinished = explore, FINISHED
    state.predecessor, state.previous_percept = NO_CLASSIFIER, NO_PERCEPT


@step
def fittest(agent: Arrays) -> int:
    """Of the matching classifiers that anticipate a change, if any. The oldest wins a tie."""
    population, best, highest, changes = agent.population, NO_CLASSIFIER, -np.inf, False
    for id in members(population, MATCH_SET):
        this = population.classifiers[id]
        if this.anticipates_change == changes:
            if fitness(this) > highest:
                best, highest = id, fitness(this)
        elif not changes:
            best, highest, changes = id, fitness(this), True
    return best if changes or agent.params.fittest_anyway else NO_CLASSIFIER


@step
def decide(agent: Arrays, percept: int, chosen: int, action: int) -> None:
    state = agent.state
    state.chosen, state.unfinished, state.met[0] = chosen, action + 1, percept
    state.moves, state.returns, state.reward = 0, 0, 0.0


@step
def next_move(agent: Arrays) -> int:
    action, actions = agent.state.unfinished - 1, agent.params.actions
    agent.state.unfinished = action // actions
    return int(action % actions)


@step
def record_move(agent: Arrays, percepts: PerceptTable, made: Transition) -> bool:
    """True if it ends the decision. Then the action set is formed, for the moves that were made."""
    state, actions, has_returned = agent.state, agent.params.actions, False
    for index in range(state.moves + 1 if state.moves else 0):
        has_returned |= state.met[index] == made.result
    state.made = (
        joined(state.made, state.moves, made.action, actions) if state.moves else made.action
    )
    state.moves, state.time = state.moves + 1, state.time + 1
    state.met[state.moves] = made.result
    state.reward, state.returns = state.reward + made.reward, state.returns + has_returned
    if state.unfinished != FINISHED and not (made.terminated or made.truncated):
        return False
    whole = Transition(state.met[0], state.made, state.reward, made.result, False, False, False)
    observe(agent.population, agent.effects, percepts, whole)
    return True


@step
def form_next_match_set(agent: Arrays, percepts: PerceptTable, made: Transition) -> None:
    """It is empty if the trial has ended, even at its cap."""
    if made.terminated or made.truncated:
        empty(agent.population, MATCH_SET)
    else:
        form_match_set(agent.population, percepts, made.result, NO_REGISTER)


@step
def reinforcement_target(agent: Arrays, percepts: PerceptTable, made: Transition) -> float:
    """reward + γ max q r, over the next classifiers that anticipate a change."""
    form_next_match_set(agent, percepts, made)
    best = agent.population.classifiers[fittest(agent)]
    future = fitness(best) if best.anticipates_change else 0.0
    return float(agent.state.reward + agent.params.gamma * future)


@step
def end_decision(agent: Arrays) -> None:
    state = agent.state
    is_alive = agent.population.classifiers[state.chosen].alive
    state.predecessor = state.chosen if is_alive else NO_CLASSIFIER
    state.previous_percept = state.met[0]


@step
def action_probabilities(
    agent: Arrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    """The memory is the unfinished sequence. With no classifier to follow, any move will do."""
    if memory == FINISHED:
        scan_match_set(agent.population, percepts, percept, NO_REGISTER)
        best = fittest(agent)
        if not best:
            clear(percepts.weights)
            return choices_from(percepts.weights, FINISHED, choices)
        memory = agent.population.classifiers[best].action + 1
    choices.weight[0], choices.action[0] = 1.0, (memory - 1) % agent.params.actions
    choices.memory[0] = (memory - 1) // agent.params.actions
    return 1


@step
def is_ready(agent: Arrays) -> bool:
    """It needs room for each classifier's child, merger and chain, a cover, and two by the GA."""
    return has_room(agent.population, 3 * agent.population.counts.alive + 3)
