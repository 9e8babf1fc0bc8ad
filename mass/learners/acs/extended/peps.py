"""PEPACS's probability-enhanced predictions.

A PEP gives an attribute several possible symbols, changed or not, with their probabilities. In an
enhanced classifier, every attribute of the effect that is not a wildcard is a PEP.
"""

from typing import Final

from mass.kernels.choosing import clear, normalise
from mass.kernels.compiling import step
from mass.learners.acs.effects import OBSERVED, condition_at
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.classifiers.patterns import WILDCARD, put, same_mask, symbol_at

_RATE: Final = 0.01


@step
def _effect_at(agent: Arrays, id: int, attribute: int) -> int:
    return symbol_at(agent.effects[id], attribute, agent.population.counts.bits)


@step
def _result_at(agent: Arrays, attribute: int) -> int:
    """The symbol after the latest decision."""
    symbol = _effect_at(agent, OBSERVED, attribute)
    return condition_at(agent.population, OBSERVED, attribute) if symbol == WILDCARD else symbol


@step
def peps_are_correct(agent: Arrays, id: int) -> bool:
    for attribute in range(agent.population.counts.attributes):
        if _effect_at(agent, id, attribute) == WILDCARD:
            if _effect_at(agent, OBSERVED, attribute) != WILDCARD:
                return False
        elif not agent.probabilities[id, attribute, _result_at(agent, attribute)]:
            return False
    return True


@step
def peps_contain(agent: Arrays, id: int, other: int) -> bool:
    """Whether they allow each symbol that another classifier's effect does."""
    if not same_mask(agent.effects[id], agent.effects[other]):
        return False
    chances, is_enhanced = agent.probabilities, agent.population.classifiers[other].enhanced
    for attribute in range(agent.population.counts.attributes):
        plain = _effect_at(agent, other, attribute)
        for symbol in range(0 if plain == WILDCARD else chances.shape[2]):
            allowed = chances[other, attribute, symbol] > 0 if is_enhanced else symbol == plain
            if allowed and not chances[id, attribute, symbol]:
                return False
    return True


@step
def update_peps(agent: Arrays, id: int) -> None:
    """Move a correct classifier's probabilities towards the symbols that came."""
    for attribute in range(agent.population.counts.attributes):
        if _effect_at(agent, id, attribute) != WILDCARD:
            pep, symbol = agent.probabilities[id, attribute], _result_at(agent, attribute)
            pep[symbol] += _RATE * (1 - pep[symbol])
            normalise(pep)


@step
def merge_peps(agent: Arrays, first: int, second: int, child: int) -> None:
    """Give a child the sum of two classifiers' distributions, wherever either has a symbol."""
    counts = agent.population.counts
    agent.population.classifiers[child].enhanced = True
    for attribute in range(counts.attributes):
        if _effect_at(agent, first, attribute) == _effect_at(agent, second, attribute) == WILDCARD:
            continue
        pep, symbols = agent.probabilities[child, attribute], 0
        clear(pep)
        _add_distribution(agent, first, child, attribute, 1.0)
        for symbol in range(len(pep)):
            symbols += pep[symbol] > 0
        _add_distribution(agent, second, child, attribute, 1 / symbols)
        normalise(pep)
        put(agent.effects[child], attribute, 0, counts.bits)


@step
def _add_distribution(agent: Arrays, id: int, child: int, attribute: int, weight: float) -> None:
    """`weight` is that of a plain symbol. A wildcard stands for the percept's."""
    pep, plain = agent.probabilities[child, attribute], _effect_at(agent, id, attribute)
    if plain == WILDCARD:
        pep[condition_at(agent.population, OBSERVED, attribute)] += weight
    elif agent.population.classifiers[id].enhanced:
        for symbol in range(len(pep)):
            pep[symbol] += agent.probabilities[id, attribute, symbol]
    else:
        pep[plain] += weight


@step
def collapse(agent: Arrays, child: int) -> None:
    """Replace each PEP that a child would inherit by what has just happened there."""
    for attribute in range(agent.population.counts.attributes):
        if _effect_at(agent, child, attribute) != WILDCARD:
            symbol = _effect_at(agent, OBSERVED, attribute)
            if agent.params.collapse_unchanged:
                symbol = _result_at(agent, attribute)
            put(agent.effects[child], attribute, symbol, agent.population.counts.bits)
