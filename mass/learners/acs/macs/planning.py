"""Value iteration on MACS's model, spread over its steps.

A move's *successors* are the remembered percepts whose every symbol an accurate classifier
predicts. Its worth is its last reward, and the discounted value of the best of them.
"""

import numpy as np

from mass.kernels.compiling import step
from mass.learners.acs.macs.arrays import MACSArrays, is_accurate
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.population import MATCH_SET, members
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Transition


@step
def plan(agent: MACSArrays, percepts: PerceptTable, made: Transition) -> None:
    """Note the reward. Back up the percept just left, and the next remembered one in turn."""
    move = agent.moves[made.percept, made.action]
    state = agent.state
    move.reward, move.ends_trial = made.reward, made.terminated
    state.in_turn = (state.in_turn + 1) % state.remembered
    for percept in (made.percept, agent.numbers[state.in_turn]):
        form_match_set(agent.population, percepts, percept, NO_REGISTER)
        agent.percepts[percept].value = weigh_best(agent, percepts, percept)


@step
def weigh_best(agent: MACSArrays, percepts: PerceptTable, percept: int) -> float:
    """Mark the best moves by the match set, and give their worth."""
    best = -np.inf
    worths = agent.worths
    predict(agent, True)
    for action in range(len(worths)):
        move = agent.moves[percept, action]
        future = 0.0 if move.ends_trial else _best_successor(agent, percepts, action)
        worths[action] = move.reward + agent.params.gamma * future
        best = max(best, worths[action])
    for action in range(len(worths)):
        percepts.weights[action] = worths[action] == best
    return best


@step
def predict(agent: MACSArrays, accurate_only: bool) -> None:
    """Collect the symbols that the match set predicts, by action and attribute."""
    agent.state.stamp += 1
    for action in range(agent.predictions.shape[0]):
        for attribute in range(agent.predictions.shape[1]):
            agent.predictions[action, attribute].symbols = 0
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        stamps = agent.stamps[this.action, this.attribute]
        if stamps[this.symbol] != agent.state.stamp and (is_accurate(this) or not accurate_only):
            prediction = agent.predictions[this.action, this.attribute]
            prediction.symbols = prediction.symbols + 1
            prediction.symbol = this.symbol
            stamps[this.symbol] = agent.state.stamp


@step
def _best_successor(agent: MACSArrays, percepts: PerceptTable, action: int) -> float:
    """Its value, or 0 if there is none. A percept that is not remembered has the value 0."""
    is_certain = True
    for attribute in range(agent.predictions.shape[1]):
        prediction = agent.predictions[action, attribute]
        if not prediction.symbols:
            return 0.0
        percepts.symbols[IN_VIEW, attribute] = prediction.symbol
        is_certain &= prediction.symbols == 1
    if is_certain:
        return float(agent.percepts[recognise(percepts)].value)
    best = -np.inf
    for percept in agent.numbers[: agent.state.remembered]:
        if agent.percepts[percept].value > best and _is_successor(agent, percepts, action, percept):
            best = agent.percepts[percept].value
    return best if best > -np.inf else 0.0


@step
def _is_successor(agent: MACSArrays, percepts: PerceptTable, action: int, percept: int) -> bool:
    symbols = percepts.symbols[percept]
    stamps = agent.stamps[action]
    attribute = 0
    while attribute < len(symbols) and stamps[attribute, symbols[attribute]] == agent.state.stamp:
        attribute += 1
    return attribute == len(symbols)
