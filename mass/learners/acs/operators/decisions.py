"""A decision: a classifier or a bare move is chosen, its moves are made, and it is reinforced."""

import numpy as np

from mass.kernels.choosing import clear
from mass.kernels.compiling import step
from mass.learners.acs.classifier import fitness, observe
from mass.learners.acs.operators.arrays import NO_PERCEPT, ACS2Arrays
from mass.learners.acs.operators.sequences import FINISHED, joined
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.population import MATCH_SET, NO_CLASSIFIER, has_room, members
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.policies import Choices, choices_from


@step
def begin_trial(agent: ACS2Arrays, explore: bool) -> None:
    state = agent.state
    state.explore, state.unfinished = explore, FINISHED
    state.predecessor, state.previous_percept = NO_CLASSIFIER, NO_PERCEPT


@step
def fittest(agent: ACS2Arrays) -> int:
    """Of the matching classifiers that anticipate a change. The oldest wins a tie.

    If there is none, it is NO_CLASSIFIER or, with `fittest_anyway`, the fittest of the rest.
    """
    best, highest = NO_CLASSIFIER, -np.inf
    any_changes = False
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        is_first_to_change = this.anticipates_change and not any_changes
        any_changes |= this.anticipates_change
        competes = this.anticipates_change == any_changes
        if is_first_to_change or (competes and fitness(this) > highest):
            best, highest = id, fitness(this)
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
    action, actions = agent.state.unfinished - 1, agent.params.actions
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
    population, best = agent.population, -np.inf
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
