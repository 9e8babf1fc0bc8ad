"""BEACS's anticipatory learning process, with its merging and chaining."""

import numpy as np

from mass.kernels.arrays import Indices
from mass.kernels.compiling import step
from mass.learners.acs.beacs.detection import detect_aliasing, is_at_home
from mass.learners.acs.beacs.double_q import average_rewards, copy_rewards
from mass.learners.acs.classifier import OBSERVED, clean, increase_quality, set_condition
from mass.learners.acs.operators.alp import (
    count_application,
    cover,
    delete_if_inadequate,
    differs_from_mark,
    expected_case,
    lower_and_mark,
    passes_aliasing_test,
    specify_unchanging,
    unexpected_case,
)
from mass.learners.acs.operators.arrays import NO_PERCEPT, ACS2Arrays
from mass.learners.acs.operators.effect_lists import (
    add_effect,
    add_effects,
    effect_count,
    effect_of,
    find_entry,
    is_correct_by_list,
    note_change,
)
from mass.learners.acs.operators.offspring import child_of, contains_effects, merger_of, offer
from mass.learners.acs.operators.sequences import can_chain, chain_of
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import WILDCARD, copy_where, covers, pack, put, symbol_at
from mass.learners.classifiers.population import ACTION_SET, MATCH_SET, members
from mass.learners.core.percepts import PerceptTable


@step
def apply_alp(agent: ACS2Arrays, percepts: PerceptTable, rng: np.random.Generator) -> None:
    population, state = agent.population, agent.state
    action_set = members(population, ACTION_SET)
    any_correct = any_signals = False
    for id in action_set:
        this = population.classifiers[id]
        count_application(agent, id)
        this.signals = False
        if is_correct_by_list(agent, id):
            _correct_case(agent, percepts, id, rng)
            any_correct = True
            any_signals |= this.signals
        elif this.enhanced:
            _enhanced_unexpected_case(agent, percepts, id)
        else:
            unexpected_case(agent, id)
        delete_if_inadequate(agent, id)
    if state.moves == 1 and not any_correct:
        cover(agent)
    for index in range(len(action_set)):
        if _can_merge(agent, action_set[index]):
            _merge_with_a_later_one(agent, action_set, index)
    if any_signals and state.previous_percept != NO_PERCEPT and agent.params.most_moves > 1:
        detect_aliasing(agent, percepts)
        if agent.is_aliased[state.percept] and not population.classifiers[state.predecessor].marked:
            for id in action_set:
                if population.classifiers[id].signals and can_chain(agent, id):
                    _offer_chain(agent, percepts, id)


@step
def _correct_case(
    agent: ACS2Arrays, percepts: PerceptTable, id: int, rng: np.random.Generator
) -> None:
    """An enhanced classifier holds its origin against its mark, in place of this percept."""
    this = agent.population.classifiers[id]
    this.enhanceable |= passes_aliasing_test(agent, id)
    this.signals = passes_aliasing_test(agent, id) or this.origin == agent.state.percept
    if this.enhanced:
        agent.lists.counts[find_entry(agent, id, agent.effects[OBSERVED])] += 1
        note_change(agent, id)
    if is_at_home(this, agent.state.percept):
        expected_case(agent, id, rng)
        return
    origin = agent.population.input
    pack(percepts.symbols[this.origin], origin, agent.population.counts.bits)
    if not differs_from_mark(agent, id, origin):
        increase_quality(this, agent.params.beta)
        return
    form_match_set(agent.population, percepts, this.origin, NO_REGISTER)
    child = child_of(agent, id)
    conditions = agent.population.conditions
    specify_unchanging(agent, id, child, origin, rng)
    matches = covers(conditions[child], conditions[OBSERVED])
    offer(agent, child, ACTION_SET if matches else MATCH_SET)


@step
def _enhanced_unexpected_case(agent: ACS2Arrays, percepts: PerceptTable, id: int) -> None:
    """At its origin, its child gains this effect. Elsewhere, its child keeps to the origin."""
    population = agent.population
    percept = agent.state.percept
    origin = population.classifiers[id].origin
    change = agent.effects[OBSERVED]
    lower_and_mark(agent, id)
    if origin == percept:
        child = child_of(agent, id)
        add_effect(agent, child, change, 1)
        copy_where(population.conditions[OBSERVED], change, population.conditions[child])
        offer(agent, child, ACTION_SET)
        return
    form_match_set(population, percepts, origin, NO_REGISTER)
    child = child_of(agent, id)
    for attribute in range(population.counts.attributes):
        symbol = int(percepts.symbols[origin, attribute])
        if symbol != percepts.symbols[percept, attribute]:
            set_condition(population, child, attribute, symbol)
    offer(agent, child, MATCH_SET)


@step
def _can_merge(agent: ACS2Arrays, id: int) -> bool:
    this = agent.population.classifiers[id]
    return this.enhanceable and this.alive and is_at_home(this, agent.state.percept)


@step
def _merge_with_a_later_one(agent: ACS2Arrays, action_set: Indices, index: int) -> None:
    """With the first that has an equal mark, such that neither's effects contain the other's."""
    classifiers = agent.population.classifiers
    id = action_set[index]
    for later in range(index + 1, len(action_set)):
        other = action_set[later]
        has_equal_mark = classifiers[other].marked_at == classifiers[id].marked_at
        if not (has_equal_mark and _can_merge(agent, other)):
            continue
        if not (contains_effects(agent, id, other) or contains_effects(agent, other, id)):
            child = merger_of(agent, id, other)
            add_effects(agent, child, id)
            add_effects(agent, child, other)
            copy_rewards(agent, id, child)
            average_rewards(agent, child, other)
            classifiers[child].built_for = classifiers[id].built_for
            classifiers[child].origin = agent.state.percept
            offer(agent, child, ACTION_SET)
            return


@step
def _offer_chain(agent: ACS2Arrays, percepts: PerceptTable, id: int) -> None:
    """Its one effect is the result, wherever either classifier anticipated a change to that."""
    chain = chain_of(agent, percepts, id)
    state = agent.state
    bits = agent.population.counts.bits
    for attribute in range(agent.population.counts.attributes):
        result = int(percepts.symbols[state.met[state.moves], attribute])
        if (
            symbol_at(agent.effects[chain], attribute, bits) != WILDCARD
            or _foresees(agent, id, attribute, result)
            or _foresees(agent, state.predecessor, attribute, result)
        ):
            put(agent.effects[chain], attribute, result, bits)
    clean(agent.population, agent.effects, chain)
    copy_rewards(agent, id, chain)
    agent.population.classifiers[chain].built_for = state.percept
    offer(agent, chain, MATCH_SET)


@step
def _foresees(agent: ACS2Arrays, id: int, attribute: int, symbol: int) -> bool:
    found = False
    bits = agent.population.counts.bits
    for index in range(effect_count(agent, id)):
        found |= symbol_at(effect_of(agent, id, index), attribute, bits) == symbol
    return found
