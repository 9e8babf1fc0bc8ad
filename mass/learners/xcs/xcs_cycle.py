"""A step of XCS: acting, learning, and the frozen policy."""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.classifiers.match_sets import match_input
from mass.learners.classifiers.population import PREVIOUS_ACTION_SET, drop_deleted
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.policies import Choices
from mass.learners.xcs.cycle import (
    Arrays,
    begin_step,
    commit_to,
    end_step,
    list_best_actions,
    match_when_frozen,
    rescaled,
)
from mass.learners.xcs.discovery import (
    cover_missing_moves,
    run_ga,
    specify,
    stamp_if_due,
)
from mass.learners.xcs.macroclassifiers import delete_excess, subsume_in_action_set
from mass.learners.xcs.predictions import (
    ANY_MOVE,
    best_action,
    largest_value,
    random_action_like,
)
from mass.learners.xcs.updates import form_prediction_array, update_set

EXPLORATIONS: Final = ("uniform", "move-first", "internal-first")
_UNIFORM, _MOVE_FIRST, _INTERNAL_FIRST = range(3)
COVERING_ROUNDS: Final = 50  # Deletion may remove what covering has just added.


@step
def match_and_cover(agent: Arrays, percept: int, scratch: Reals, rng: np.random.Generator) -> None:
    """Form the match set and the prediction array, with every move in them."""
    bits = agent.input[: agent.parts.register]
    for rounds in range(COVERING_ROUNDS + 1):
        match_input(agent.population, bits, percept, agent.state.register)
        form_prediction_array(agent)
        if rounds == COVERING_ROUNDS or not cover_missing_moves(agent, scratch, rng):
            return
        delete_excess(agent, rng)


@step
def choose_action(agent: Arrays, at_random: bool, rng: np.random.Generator) -> int:
    """The best action, or a random one. Hierarchical exploration draws only the move at random."""
    array, exploration = agent.predictions, agent.params.exploration
    if at_random and exploration == _UNIFORM and array.counts.entries:
        return int(array.actions[random_below(array.counts.entries, rng)])
    move = ANY_MOVE
    if (at_random and exploration == _MOVE_FIRST) or not array.counts.entries:
        move = random_below(agent.parts.moves, rng)
    action = best_action(array, move, rng)
    if at_random and exploration == _INTERNAL_FIRST:
        return random_action_like(array, action, rng)
    return action


@step
def act(
    agent: Arrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    begin_step(agent, percepts.symbols[percept], first, explore)
    agent.state.time += int(explore)
    match_and_cover(agent, percept, percepts.weights, rng)
    at_random = explore and rng.random() < agent.params.epsilon
    return commit_to(agent, choose_action(agent, at_random, rng))


@step
def reinforce(agent: Arrays, target: float) -> None:
    drop_deleted(agent.population, PREVIOUS_ACTION_SET)
    update_set(agent, target)
    if agent.params.action_set_subsumption:
        subsume_in_action_set(agent)
        drop_deleted(agent.population, PREVIOUS_ACTION_SET)


@step
def discover(agent: Arrays, rng: np.random.Generator) -> None:
    if agent.params.specify:
        specify(agent, rng)
        delete_excess(agent, rng)
        drop_deleted(agent.population, PREVIOUS_ACTION_SET)
    if stamp_if_due(agent):
        run_ga(agent, rng)
        delete_excess(agent, rng)


@step
def learn(
    agent: Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    """Update the previous action set. The present one takes its place, and waits for its payoff."""
    params, state, array = agent.params, agent.state, agent.predictions
    best = largest_value(array) if array.counts.entries else 0.0
    reinforce(agent, state.reward + params.gamma * best)
    if state.explore and not params.ga_on_present_set:
        discover(agent, rng)
    end_step(agent, percepts.symbols[made.result])
    state.reward = rescaled(state, made.reward)
    if made.terminated:
        reinforce(agent, state.reward)
    if state.explore and (made.terminated or params.ga_on_present_set):
        discover(agent, rng)


@step
def action_probabilities(
    agent: Arrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    match_when_frozen(agent, percepts, percept, memory)
    form_prediction_array(agent)
    return list_best_actions(agent, percepts, memory, choices)
