"""PEPACS, by Orhand and others: ACS2 with probability-enhanced predictions."""

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.acs.classifier import OBSERVED, condition_at, reinforce, set_condition
from mass.learners.acs.operators.alp import (
    count_application,
    cover,
    delete_if_inadequate,
    expected_case,
    lower_and_mark,
    passes_aliasing_test,
    unexpected_case,
)
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.acs.operators.compaction import CompactingSystem
from mass.learners.acs.operators.decisions import (
    act,
    action_probabilities,
    is_ready,
    record_move,
    reinforcement_target,
)
from mass.learners.acs.operators.family import knowledge_kernel
from mass.learners.acs.operators.genetics import apply_ga
from mass.learners.acs.operators.offspring import child_of, merger_of, offer
from mass.learners.acs.operators.peps import is_correct_by_peps, merge_peps, update_peps
from mass.learners.classifiers.patterns import WILDCARD, put, same, symbol_at, unpacked
from mass.learners.classifiers.population import ACTION_SET, NO_CLASSIFIER, members
from mass.learners.core.compiled import Kernels
from mass.learners.core.learner import KnowledgeTest
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces


@step
def _learn(
    agent: ACS2Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    record_move(agent, percepts, made)
    target = reinforcement_target(agent, percepts, made)
    if agent.state.explore:
        _apply_alp(agent, rng)
    reinforce(agent.population, target, agent.params.beta)
    if agent.state.explore:
        apply_ga(agent, rng)


@step
def _apply_alp(agent: ACS2Arrays, rng: np.random.Generator) -> None:
    action_set = members(agent.population, ACTION_SET)
    any_correct = False
    for id in action_set:
        this = agent.population.classifiers[id]
        count_application(agent, id)
        if is_correct_by_peps(agent, id):
            any_correct = True
            if this.enhanced:
                update_peps(agent, id)
            this.enhanceable |= passes_aliasing_test(agent, id)
            expected_case(agent, id, rng)
        elif this.enhanced:
            _enhanced_unexpected_case(agent, id)
        else:
            unexpected_case(agent, id)
        delete_if_inadequate(agent, id)
    for id in action_set:
        partner = _partner(agent, action_set, id, rng)
        if partner:
            _merge(agent, id, partner)
    if not any_correct:
        cover(agent)


@step
def _enhanced_unexpected_case(agent: ACS2Arrays, id: int) -> None:
    """Its child also specifies the attributes that changed where it has a wildcard."""
    lower_and_mark(agent, id)
    population = agent.population
    effects = agent.effects
    bits = agent.population.counts.bits
    child = child_of(agent, id)
    for attribute in range(population.counts.attributes):
        change = symbol_at(effects[OBSERVED], attribute, bits)
        if change != WILDCARD and symbol_at(effects[id], attribute, bits) == WILDCARD:
            seen = condition_at(population, OBSERVED, attribute)
            set_condition(population, child, attribute, seen)
            put(effects[child], attribute, change, bits)
    offer(agent, child, ACTION_SET)


@step
def _partner(agent: ACS2Arrays, action_set: Indices, id: int, rng: np.random.Generator) -> int:
    """For an enhanceable classifier, any other with an equal mark."""
    classifiers = agent.population.classifiers
    partner = NO_CLASSIFIER
    seen = 0
    if not (classifiers[id].alive and classifiers[id].enhanceable):
        return NO_CLASSIFIER
    for other in action_set:
        that = classifiers[other]
        is_willing = that.alive and that.enhanceable and other != id
        if is_willing and that.marked_at == classifiers[id].marked_at:
            seen += 1
            if random_below(seen, rng) == 0:
                partner = other
    return partner


@step
def _merge(agent: ACS2Arrays, first: int, second: int) -> None:
    classifiers = agent.population.classifiers
    child = merger_of(agent, first, second)
    any_enhanced = classifiers[first].enhanced or classifiers[second].enhanced
    if any_enhanced or not same(agent.effects[first], agent.effects[second]):
        merge_peps(agent, first, second, child)
    classifiers[child].interval = 0.0
    offer(agent, child, ACTION_SET)


_predict = knowledge_kernel(is_correct_by_peps)


class PEPACS(CompactingSystem):
    """`loose_subsumption` and `collapse_unchanged` are faults that published figures rest on."""

    kernels = Kernels(act, _learn, action_probabilities, is_ready=is_ready)
    by_id = ("effects", "marks", "peps")

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.05,
        gamma: float = 0.95,
        epsilon: float = 0.8,
        ga: bool = True,
        mutation: float = 0.3,
        crossover: float = 0.8,
        ga_interval: int = 100,
        action_set_size: int = 20,
        loose_subsumption: bool = False,
        collapse_unchanged: bool = False,
    ) -> None:
        super().__init__(spaces, rng)
        faults = {"loose_subsumption": loose_subsumption, "collapse_unchanged": collapse_unchanged}
        self.make_arrays(beta, gamma, epsilon, explores_by_move=True, **faults)
        self.set_ga(ga, mutation, crossover, ga_interval, action_set_size)
        self.arrays = self.arrays._replace(peps=np.zeros((0, len(spaces.symbols), spaces.size)))

    def predict(self, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags) -> None:
        _predict(self.arrays, ids, first, test, known)

    def effect_text(self, id: int) -> str:
        """A PEP is written as {symbol probability, …}, the likeliest first."""
        if not self.population.classifiers[id].enhanced:
            return super().effect_text(id)
        counts = self.population.counts
        words = []
        effect = unpacked(self.arrays.effects[id], int(counts.attributes), int(counts.bits))
        for entry, pep in zip(effect, self.arrays.peps[id], strict=True):
            symbols = np.argsort(-pep, kind="stable")[: np.count_nonzero(pep)].tolist()
            if entry == WILDCARD:
                words.append(self.symbols_text([WILDCARD]))
            elif len(symbols) == 1:
                words.append(self.symbols_text(symbols))
            else:
                chances = (f"{self.symbols_text([each])} {pep[each]:.0%}" for each in symbols)
                words.append("{" + ", ".join(chances) + "}")
        return ("" if self.spaces.alphabet else " ").join(words)
