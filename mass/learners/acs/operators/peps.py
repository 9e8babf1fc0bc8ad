"""PEPACS's probability-enhanced predictions.

A PEP gives an attribute several possible symbols, changed or not, with their probabilities. In an
enhanced classifier, every attribute of the effect that is not a wildcard is a PEP.
"""

from typing import Final

from mass.kernels.arrays import Reals
from mass.kernels.choosing import clear, normalise
from mass.kernels.compiling import step
from mass.learners.acs.classifier import OBSERVED, anticipates_correctly, condition_at
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.classifiers.patterns import WILDCARD, put, same_mask, symbol_at

_RATE: Final = 0.01


@step
def _effect_at(agent: ACS2Arrays, id: int, attribute: int) -> int:
    return symbol_at(agent.effects[id], attribute, agent.population.counts.bits)


@step
def _result_at(agent: ACS2Arrays, attribute: int) -> int:
    """The symbol after the latest decision."""
    symbol = _effect_at(agent, OBSERVED, attribute)
    return condition_at(agent.population, OBSERVED, attribute) if symbol == WILDCARD else symbol


@step
def is_correct_by_peps(agent: ACS2Arrays, id: int) -> bool:
    """Whether it allowed what has just happened, with PEPs or without."""
    if not agent.population.classifiers[id].enhanced:
        return anticipates_correctly(agent.effects, id)
    for attribute in range(agent.population.counts.attributes):
        if _effect_at(agent, id, attribute) == WILDCARD:
            if _effect_at(agent, OBSERVED, attribute) != WILDCARD:
                return False
        elif not agent.peps[id, attribute, _result_at(agent, attribute)]:
            return False
    return True


@step
def peps_contain(agent: ACS2Arrays, peps: Reals | None, id: int, other: int) -> bool:
    """Whether its PEPs allow each symbol that another classifier's effect does."""
    if peps is None:
        return False
    if not same_mask(agent.effects[id], agent.effects[other]):
        return False
    is_enhanced = agent.population.classifiers[other].enhanced
    for attribute in range(agent.population.counts.attributes):
        plain = _effect_at(agent, other, attribute)
        if plain == WILDCARD:
            continue
        for symbol in range(peps.shape[2]):
            allowed = peps[other, attribute, symbol] > 0 if is_enhanced else symbol == plain
            if allowed and not peps[id, attribute, symbol]:
                return False
    return True


@step
def update_peps(agent: ACS2Arrays, id: int) -> None:
    """Move a correct classifier's probabilities towards the symbols that came."""
    for attribute in range(agent.population.counts.attributes):
        if _effect_at(agent, id, attribute) != WILDCARD:
            pep = agent.peps[id, attribute]
            symbol = _result_at(agent, attribute)
            pep[symbol] += _RATE * (1 - pep[symbol])
            normalise(pep)


@step
def merge_peps(agent: ACS2Arrays, first: int, second: int, child: int) -> None:
    """Give a child the sum of two classifiers' distributions, wherever either has a symbol."""
    counts = agent.population.counts
    agent.population.classifiers[child].enhanced = True
    for attribute in range(counts.attributes):
        if _effect_at(agent, first, attribute) == _effect_at(agent, second, attribute) == WILDCARD:
            continue
        pep = agent.peps[child, attribute]
        symbols = 0
        clear(pep)
        _add_distribution(agent, first, child, attribute, 1.0)
        for symbol in range(len(pep)):
            symbols += pep[symbol] > 0
        _add_distribution(agent, second, child, attribute, 1 / symbols)
        normalise(pep)
        put(agent.effects[child], attribute, 0, counts.bits)  # Any symbol will mark a PEP.


@step
def _add_distribution(
    agent: ACS2Arrays, id: int, child: int, attribute: int, weight: float
) -> None:
    """`weight` is that of a plain symbol. A wildcard stands for the percept's."""
    pep = agent.peps[child, attribute]
    plain = _effect_at(agent, id, attribute)
    if plain == WILDCARD:
        pep[condition_at(agent.population, OBSERVED, attribute)] += weight
    elif agent.population.classifiers[id].enhanced:
        for symbol in range(len(pep)):
            pep[symbol] += agent.peps[id, attribute, symbol]
    else:
        pep[plain] += weight


@step
def collapse_peps(agent: ACS2Arrays, peps: Reals | None, parent: int, child: int) -> None:
    """Replace each PEP that a child would inherit by what has just happened there."""
    if peps is None:
        return
    if not agent.population.classifiers[parent].enhanced:
        return
    for attribute in range(agent.population.counts.attributes):
        if _effect_at(agent, child, attribute) != WILDCARD:
            symbol = _effect_at(agent, OBSERVED, attribute)
            if agent.params.collapse_unchanged:
                symbol = _result_at(agent, attribute)
            put(agent.effects[child], attribute, symbol, agent.population.counts.bits)
