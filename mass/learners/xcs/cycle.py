"""The parts of a step that ZCS and XCS share, and the frozen policy of both."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Reals, Record
from mass.kernels.choosing import clear
from mass.kernels.compiling import step
from mass.learners.classifiers.match_sets import scan_for_input
from mass.learners.classifiers.population import (
    ACTION_SET,
    PREVIOUS_ACTION_SET,
    Population,
    add_member,
    empty,
    form_action_set,
    has_room,
    members,
)
from mass.learners.core.percepts import PerceptTable
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.learners.xcs.genes import MOST_REGISTER_BITS, Encoding, Genes, bit_of, written
from mass.learners.xcs.predictions import PredictionArray, largest_value

# Rewards are rescaled so that the largest is this, for which the papers' settings are given.
FULL_REWARD: Final = 1000.0
# The least strength, fitness or accuracy. They are divided by, and would otherwise underflow.
TINY: Final = 1e-100


class TernaryArrays(NamedTuple):
    population: Population
    encoding: Encoding
    input: Genes
    previous_input: Genes  # which the previous action set matched
    offspring: Genes  # [2, gene]
    predictions: PredictionArray
    wheels: Reals  # two sum trees over the IDs
    buckets: Indices  # a hash table of macroclassifiers, for XCS
    parts: Record
    params: Record
    state: Record


@step
def perceive(agent: TernaryArrays, percept: Indices, register: int) -> None:
    """Write the input."""
    first_of_register = agent.parts.register
    for position in range(first_of_register):
        agent.input[position] = bit_of(agent.encoding, percept, position)
    for position in range(first_of_register, len(agent.input)):
        agent.input[position] = (register >> (position - first_of_register)) & 1


@step
def begin_step(agent: TernaryArrays, percept: Indices, first: bool, explore: bool) -> None:
    if first:
        agent.state.register = 0
        empty(agent.population, PREVIOUS_ACTION_SET)
    agent.state.explore = explore
    perceive(agent, percept, agent.state.register)


@step
def commit_to(agent: TernaryArrays, action: int) -> int:
    """Form the action set, and give the move."""
    agent.state.action = action
    form_action_set(agent.population, action)
    return int(action % agent.parts.moves)


@step
def end_step(agent: TernaryArrays, result: Indices) -> None:
    """Carry out the internal action, and keep the action set and its input for the next step."""
    population, state = agent.population, agent.state
    if is_gate_open(agent, result):
        state.register = written(state.register, state.action // agent.parts.moves)
    for position in range(len(agent.input)):
        agent.previous_input[position] = agent.input[position]
    empty(population, PREVIOUS_ACTION_SET)
    for id in members(population, ACTION_SET):
        if population.classifiers[id].alive:
            add_member(population, PREVIOUS_ACTION_SET, id)


@step
def is_gate_open(agent: TernaryArrays, result: Indices) -> bool:
    """With the gate, the register is written only if the move changed the percept."""
    if not agent.params.gate:
        return True
    for position in range(agent.parts.register):
        if agent.input[position] != bit_of(agent.encoding, result, position):
            return True
    return False


@step
def rescaled(state: Record, reward: float) -> float:
    """The reward, on the scale on which the largest so far, in size, is `FULL_REWARD`."""
    if not 0 < abs(reward) < np.inf:
        return 0.0
    state.largest_reward = max(state.largest_reward, abs(reward))
    return float(reward / state.largest_reward * FULL_REWARD)


@step
def is_ready(agent: TernaryArrays) -> bool:
    return has_room(agent.population, agent.params.most_newcomers)


@step
def match_when_frozen(
    agent: TernaryArrays, percepts: PerceptTable, percept: int, register: int
) -> None:
    perceive(agent, percepts.symbols[percept], register)
    scan_for_input(agent.population, agent.input[: agent.parts.register], percept, register)


@step
def list_best_actions(
    agent: TernaryArrays, percepts: PerceptTable, register: int, choices: Choices
) -> int:
    """List the prediction array's best actions, or every move if it is empty.

    Whether the gate opens is not yet known. So a choice's memory has the present register in its
    low bits and the written one in its high bits, and `next_memory` picks between them.
    """
    array = agent.predictions
    moves = agent.parts.moves
    best = largest_value(array)
    count = 0
    for entry in range(array.counts.entries):
        if array.values[entry] == best:
            action = array.actions[entry]
            after = written(register, action // moves)
            choices.weight[count] = 1.0
            choices.action[count] = action % moves
            choices.memory[count] = register | (after << MOST_REGISTER_BITS)
            count += 1
    if count:
        return count
    clear(percepts.weights)
    return choices_from(percepts.weights, register | (register << MOST_REGISTER_BITS), choices)


@step
def next_memory(
    agent: TernaryArrays,
    percepts: PerceptTable,
    memory: int,
    percept: int,
    action: int,
    result: int,
) -> int:
    if is_gate_open(agent, percepts.symbols[result]):
        return memory >> MOST_REGISTER_BITS
    return memory & ((1 << MOST_REGISTER_BITS) - 1)
