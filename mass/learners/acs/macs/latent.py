"""MACS's latent learning: generalise, specialise, cover, evaluate and delete.

A *rival* has the same action and effect, and a condition that the new one does not yet contradict.

Each attribute of a condition has a score: for a wildcard, what specifying it is expected to gain,
and for a symbol, how safe it seems to leave out.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Indices
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.attribute_scores import reset_scores, update_score
from mass.learners.acs.classifier import OBSERVED, condition_at
from mass.learners.acs.macs.arrays import (
    FIRST_SCORE,
    MACSArrays,
    is_accurate,
    is_inaccurate,
    oscillates,
    with_action,
)
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import (
    WILDCARD,
    Pattern,
    agrees,
    assign,
    count_bits,
    covers,
    generalise,
    only_conflict,
    pack,
    put,
    same,
)
from mass.learners.classifiers.population import (
    ACTION_SET,
    MATCH_SET,
    NO_CLASSIFIER,
    PREVIOUS_ACTION_SET,
    add_member,
    delete,
    draft,
    empty,
    form_action_set,
    insert,
    members,
)
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition

_MOST_SEARCHED: Final = 10  # attributes, of which every subset is tried


@step
def add_classifier(agent: MACSArrays, action: int, attribute: int, symbol: int) -> int:
    """Insert one with the candidate as its condition."""
    population = agent.population
    id = draft(population, NO_CLASSIFIER, action)
    assign(agent.candidate, population.conditions[id])
    population.classifiers[id].attribute = attribute
    population.classifiers[id].symbol = symbol
    reset_scores(agent.traces[id], FIRST_SCORE)
    insert(population, id)
    agent.by_action[action, agent.sizes[action]] = id
    agent.sizes[action] += 1
    return id


@step
def cover(
    agent: MACSArrays, action: int, attribute: int, symbol: int, rng: np.random.Generator
) -> int:
    """While too many attributes are in question to search, the most telling is taken."""
    generalise(agent.candidate)
    while _tally_rivals(agent, action, attribute, symbol) > _MOST_SEARCHED:
        best = 0
        for each in range(len(agent.tally)):
            if agent.tally[each] > agent.tally[best]:
                best = each
        _specify(agent, best)
    subset = _fewest_that_contradict(agent, rng)
    for each in range(len(agent.tally)):
        if agent.tally[each]:
            if subset & 1:
                _specify(agent, each)
            subset >>= 1
    return add_classifier(agent, action, attribute, symbol)


@step
def _specify(agent: MACSArrays, attribute: int) -> None:
    seen = condition_at(agent.population, OBSERVED, attribute)
    put(agent.candidate, attribute, seen, agent.population.counts.bits)


@step
def _misses_at(agent: MACSArrays, id: int, attribute: int) -> bool:
    """Whether its condition contradicts the percept there."""
    symbol = condition_at(agent.population, id, attribute)
    return symbol != WILDCARD and symbol != condition_at(agent.population, OBSERVED, attribute)


@step
def _tally_rivals(agent: MACSArrays, action: int, attribute: int, symbol: int) -> int:
    """Put the rivals in the match set, and count those that miss at each attribute.

    Gives the number of attributes at which any does.
    """
    population = agent.population
    in_question = 0
    empty(population, MATCH_SET)
    for id in with_action(agent, action):
        this = population.classifiers[id]
        is_alike = this.alive and this.attribute == attribute and this.symbol == symbol
        if is_alike and agrees(population.conditions[id], agent.candidate):
            add_member(population, MATCH_SET, id)
            this.misses = 0
    for each in range(len(agent.tally)):
        agent.tally[each] = 0
        for id in members(population, MATCH_SET):
            if _misses_at(agent, id, each):
                agent.tally[each] += 1
                population.classifiers[id].misses |= 1 << min(in_question, _MOST_SEARCHED)
        in_question += agent.tally[each] > 0
    return int(in_question)


@step
def _fewest_that_contradict(agent: MACSArrays, rng: np.random.Generator) -> int:
    """The smallest set of attributes that contradicts every rival. Ties are drawn.

    A set has a bit for each attribute in question, as a rival's `misses` has.
    """
    population = agent.population
    everything = 0
    for id in members(population, MATCH_SET):
        everything |= population.classifiers[id].misses
    best = everything
    fewest = _MOST_SEARCHED + 1
    ties = 0
    for subset in range(everything + 1):
        size = count_bits(subset)
        if size <= fewest and _contradicts_all(agent, subset):
            ties = ties + 1 if size == fewest else 1
            fewest = size
            if random_below(ties, rng) == 0:
                best = subset
    return int(best)


@step
def _contradicts_all(agent: MACSArrays, subset: int) -> bool:
    population = agent.population
    index = 0
    rivals = members(population, MATCH_SET)
    while index < len(rivals) and population.classifiers[rivals[index]].misses & subset:
        index += 1
    return index == len(rivals)


@step
def learn_effects(
    agent: MACSArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    population = agent.population
    result = percepts.symbols[made.result]
    pack(percepts.symbols[made.percept], population.conditions[OBSERVED], population.counts.bits)
    _remember(agent, made.percept)
    _generalise(agent, made.action, result)
    for id in members(population, PREVIOUS_ACTION_SET):
        _specialise(agent, percepts, id)
    empty(population, PREVIOUS_ACTION_SET)
    form_match_set(population, percepts, made.percept, NO_REGISTER)
    form_action_set(population, made.action)
    for attribute in range(len(result)):
        if not _is_predicted(agent, attribute, result[attribute]):
            id = cover(agent, made.action, attribute, int(result[attribute]), rng)
            add_member(population, ACTION_SET, id)
    for id in members(population, ACTION_SET):
        _evaluate(agent, id, result)


@step
def _remember(agent: MACSArrays, percept: int) -> None:
    index = agent.state.remembered
    agent.percepts[percept].visits += 1
    if agent.percepts[percept].visits == 2:
        agent.state.met_once -= 1
    elif agent.percepts[percept].visits == 1:
        assign(agent.population.conditions[OBSERVED], agent.remembered[index])
        agent.numbers[index] = percept
        agent.state.met_once += 1
        agent.state.remembered += 1


@step
def _generalise(agent: MACSArrays, action: int, result: Indices) -> None:
    """Score the near misses. Those whose effect held make up the match set, for now."""
    population = agent.population
    kept = 0
    empty(population, MATCH_SET)
    for id in with_action(agent, action):
        this, condition = population.classifiers[id], population.conditions[id]
        if not this.alive:
            continue
        agent.by_action[action, kept] = id  # The deleted ones drop out of the list.
        kept += 1
        missed = only_conflict(condition, population.conditions[OBSERVED], population.counts.bits)
        if missed != WILDCARD:
            trace = agent.traces[id, missed]
            held = result[this.attribute] == this.symbol
            trace.score += agent.params.beta * (held - trace.score)
            if held:
                add_member(population, MATCH_SET, id)
    agent.sizes[action] = kept
    for attribute in range(len(result)):
        if _form_group(agent, attribute):
            _generalise_group(agent)


@step
def _form_group(agent: MACSArrays, attribute: int) -> bool:
    """In the action set, the near misses that held for an attribute. True if all are accurate."""
    population = agent.population
    empty(population, ACTION_SET)
    for id in members(population, MATCH_SET):
        if population.classifiers[id].attribute == attribute:
            if not is_accurate(population.classifiers[id]):
                return False
            add_member(population, ACTION_SET, id)
    return True


@step
def _generalise_group(agent: MACSArrays) -> None:
    """Leave out each one's safest symbol, and then delete those that another of them covers."""
    population = agent.population
    group = members(population, ACTION_SET)
    for index in range(len(group)):
        member = group[index]
        attribute = _best(agent, member, False)
        if attribute == WILDCARD or agent.traces[member, attribute].score <= FIRST_SCORE:
            continue
        assign(population.conditions[member], agent.candidate)
        put(agent.candidate, attribute, WILDCARD, population.counts.bits)
        if not _conflicts(agent, member):
            delete(population, member)
            if _is_new(agent, member):
                old = population.classifiers[member]
                group[index] = add_classifier(agent, old.action, old.attribute, old.symbol)
    for id in group:
        for other in group:
            are_alive = population.classifiers[id].alive and population.classifiers[other].alive
            is_covered = covers(population.conditions[other], population.conditions[id])
            if other != id and are_alive and is_covered:
                delete(population, id)


@step
def _best(agent: MACSArrays, id: int, of_wildcards: bool) -> int:
    """The wildcard, or the symbol, with the highest score. WILDCARD if there is none."""
    best = WILDCARD
    highest = -1.0
    for attribute in range(agent.population.counts.attributes):
        is_wildcard = condition_at(agent.population, id, attribute) == WILDCARD
        if is_wildcard == of_wildcards and agent.traces[id, attribute].score > highest:
            best = attribute
            highest = agent.traces[id, attribute].score
    return best


@step
def _conflicts(agent: MACSArrays, like: int) -> bool:
    """Whether the candidate shares a remembered percept with one that predicts another symbol."""
    population = agent.population
    own = agent.population.classifiers[like]
    for id in with_action(agent, own.action):
        this, condition = population.classifiers[id], population.conditions[id]
        differs = this.alive and this.attribute == own.attribute and this.symbol != own.symbol
        if differs and agrees(condition, agent.candidate) and _share_a_percept(agent, condition):
            return True
    return False


@step
def _share_a_percept(agent: MACSArrays, condition: Pattern) -> bool:
    """Whether this and the candidate both match one that is remembered."""
    for index in range(agent.state.remembered):
        percept = agent.remembered[index]
        if covers(agent.candidate, percept) and covers(condition, percept):
            return True
    return False


@step
def _is_new(agent: MACSArrays, like: int) -> bool:
    """Whether no classifier has the candidate's condition, with this one's action and effect."""
    population = agent.population
    own = agent.population.classifiers[like]
    for id in with_action(agent, own.action):
        this = population.classifiers[id]
        is_alike = this.alive and this.attribute == own.attribute and this.symbol == own.symbol
        if is_alike and same(population.conditions[id], agent.candidate):
            return False
    return True


@step
def _specialise(agent: MACSArrays, percepts: PerceptTable, id: int) -> None:
    """Mutspec: replace an oscillating classifier by one for each symbol of its best wildcard."""
    population = agent.population
    attribute = _best(agent, id, True)
    old = population.classifiers[id]
    if not old.alive:
        return
    delete(population, id)
    if attribute == WILDCARD or agent.traces[id, attribute].score < FIRST_SCORE:
        return
    assign(population.conditions[id], agent.candidate)
    for symbol in range(percepts.possible.shape[1]):
        put(agent.candidate, attribute, symbol, population.counts.bits)
        if _share_a_percept(agent, agent.candidate) and _is_new(agent, id):
            add_classifier(agent, old.action, old.attribute, old.symbol)


@step
def _is_predicted(agent: MACSArrays, attribute: int, symbol: int) -> bool:
    for id in members(agent.population, ACTION_SET):
        this = agent.population.classifiers[id]
        if this.attribute == attribute and this.symbol == symbol:
            return True
    return False


@step
def _evaluate(agent: MACSArrays, id: int, result: Indices) -> None:
    population = agent.population
    this = agent.population.classifiers[id]
    is_good = bool(result[this.attribute] == this.symbol)
    if is_good:
        this.good += 1
    else:
        this.bad += 1
    for attribute in range(population.counts.attributes):
        if condition_at(population, id, attribute) == WILDCARD:
            seen = condition_at(population, OBSERVED, attribute)
            update_score(agent.traces[id, attribute], seen, is_good, agent.params.beta)
    if is_inaccurate(this):
        delete(population, id)
    elif oscillates(this):
        add_member(population, PREVIOUS_ACTION_SET, id)
