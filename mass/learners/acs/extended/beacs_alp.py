"""BEACS's anticipatory learning process, with its merging and chaining."""

import numpy as np

from mass.kernels.arrays import Indices
from mass.kernels.compiling import step
from mass.learners.acs.anticipation import (
    count_application,
    differs_from_mark,
    specify_unchanging,
)
from mass.learners.acs.effects import OBSERVED, clean, set_condition
from mass.learners.acs.extended.arrays import NO_PERCEPT, Arrays
from mass.learners.acs.extended.cases import (
    cover,
    delete_if_inadequate,
    expected_case,
    unexpected_case,
)
from mass.learners.acs.extended.chaining import can_chain, chain_of
from mass.learners.acs.extended.detection import detect_aliasing, is_at_home
from mass.learners.acs.extended.double_q import average_rewards, copy_rewards
from mass.learners.acs.extended.effect_lists import (
    add_effect,
    add_effects,
    effect_count,
    effect_of,
    find_entry,
)
from mass.learners.acs.extended.marks import lower_and_mark, passes_aliasing_test
from mass.learners.acs.extended.offspring import (
    child_with_effects,
    contains_effects,
    is_correct,
    merger_of,
    note_change,
    offer,
)
from mass.learners.acs.quality import increase_quality
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import WILDCARD, copy_where, covers, pack, put, symbol_at
from mass.learners.classifiers.population import ACTION_SET, MATCH_SET, members
from mass.learners.core.percepts import PerceptTable


@step
def apply_alp(agent: Arrays, percepts: PerceptTable, rng: np.random.Generator) -> None:
    population, state = agent.population, agent.state
    action_set, any_correct, any_signals = members(population, ACTION_SET), False, False
    for id in action_set:
        this = population.classifiers[id]
        count_application(agent, id)
        this.signals = False
        if is_correct(agent, id):
            _correct_case(agent, percepts, id, rng)
            any_correct, any_signals = True, any_signals or this.signals
        elif this.enhanced:
            _enhanced_unexpected_case(agent, percepts, id)
        else:
            unexpected_case(agent, id)
        delete_if_inadequate(agent, id)
    if state.moves == 1 and not any_correct:
        cover(agent)
    for index in range(len(action_set)):
        _merge_with_a_later_one(agent, action_set, index)
    if any_signals and state.previous_percept != NO_PERCEPT and agent.params.most_moves > 1:
        detect_aliasing(agent, percepts)
        if agent.is_aliased[state.met[0]] and not population.classifiers[state.predecessor].marked:
            for id in action_set:
                if population.classifiers[id].signals and can_chain(agent, id):
                    _offer_chain(agent, percepts, id)


@step
def _correct_case(agent: Arrays, percepts: PerceptTable, id: int, rng: np.random.Generator) -> None:
    """An enhanced classifier holds its origin against its mark, in place of this percept."""
    this = agent.population.classifiers[id]
    this.enhanceable |= passes_aliasing_test(agent, id)
    this.signals = passes_aliasing_test(agent, id) or this.origin == agent.state.met[0]
    if this.enhanced:
        agent.counts[find_entry(agent, id, agent.effects[OBSERVED])] += 1
        note_change(agent, id)
    if is_at_home(this, agent.state.met[0]):
        expected_case(agent, id, rng)
        return
    pack(percepts.symbols[this.origin], agent.origin, agent.population.counts.bits)
    if not differs_from_mark(agent, id, agent.origin):
        increase_quality(this, agent.params.beta)
        return
    form_match_set(agent.population, percepts, this.origin, NO_REGISTER)
    child, conditions = child_with_effects(agent, id), agent.population.conditions
    specify_unchanging(agent, id, child, agent.origin, rng)
    matches = covers(conditions[child], conditions[OBSERVED])
    offer(agent, child, ACTION_SET if matches else MATCH_SET)


@step
def _enhanced_unexpected_case(agent: Arrays, percepts: PerceptTable, id: int) -> None:
    """At its origin, its child gains this effect. Elsewhere, its child keeps to the origin."""
    population, percept = agent.population, agent.state.met[0]
    origin, change = population.classifiers[id].origin, agent.effects[OBSERVED]
    lower_and_mark(agent, id)
    if origin == percept:
        child = child_with_effects(agent, id)
        add_effect(agent, child, change, 1)
        copy_where(population.conditions[OBSERVED], change, population.conditions[child])
    else:
        form_match_set(population, percepts, origin, NO_REGISTER)
        child = child_with_effects(agent, id)
        for attribute in range(population.counts.attributes):
            if percepts.symbols[origin, attribute] != percepts.symbols[percept, attribute]:
                set_condition(
                    population, child, attribute, int(percepts.symbols[origin, attribute])
                )
    offer(agent, child, ACTION_SET if origin == percept else MATCH_SET)


@step
def _can_merge(agent: Arrays, id: int) -> bool:
    this = agent.population.classifiers[id]
    return this.enhanceable and this.alive and is_at_home(this, agent.state.met[0])


@step
def _merge_with_a_later_one(agent: Arrays, action_set: Indices, index: int) -> None:
    """The first with an equal mark, such that neither's effects contain the other's."""
    classifiers, id = agent.population.classifiers, action_set[index]
    for later in range(index + 1, len(action_set) if _can_merge(agent, id) else 0):
        other = action_set[later]
        if (
            not _can_merge(agent, other)
            or classifiers[other].marked_at != classifiers[id].marked_at
        ):
            continue
        if not (contains_effects(agent, id, other) or contains_effects(agent, other, id)):
            child = merger_of(agent, id, other)
            add_effects(agent, child, id)
            add_effects(agent, child, other)
            average_rewards(agent, child, other)
            classifiers[child].origin = agent.state.met[0]
            offer(agent, child, ACTION_SET)
            return


@step
def _offer_chain(agent: Arrays, percepts: PerceptTable, id: int) -> None:
    """Its one effect is the result, wherever either classifier anticipated a change to that."""
    chain, state, bits = chain_of(agent, percepts, id), agent.state, agent.population.counts.bits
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
    agent.population.classifiers[chain].built_for = state.met[0]
    offer(agent, chain, MATCH_SET)


@step
def _foresees(agent: Arrays, id: int, attribute: int, symbol: int) -> bool:
    found, bits = False, agent.population.counts.bits
    for index in range(effect_count(agent, id)):
        found |= symbol_at(effect_of(agent, id, index), attribute, bits) == symbol
    return found
