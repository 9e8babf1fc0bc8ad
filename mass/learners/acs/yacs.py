"""Gérard and Sigaud's YACS. It explores at random, and plans on the effects that it has learnt.

A classifier has no quality, only a *trace* of its last three outcomes. A trace with good and bad
ones *oscillates*: the condition is too general, and is specialised.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Flags, Indices, Reals, Record, Records, grown, layout, record
from mass.kernels.choosing import clear, random_below, roulette
from mass.kernels.compiling import kernel, step
from mass.learners.acs.anticipatory_system import AnticipatorySystem
from mass.learners.acs.attribute_scores import ATTRIBUTE_TRACE, reset_scores, update_score
from mass.learners.acs.classifier import (
    OBSERVED,
    Effects,
    anticipates_correctly,
    clean,
    condition_at,
    copy_of,
    insert_in_action_set,
    observe,
    reinforce,
    set_condition,
)
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.patterns import (
    WILDCARD,
    assign,
    covers,
    generalise,
    pack,
    same,
    symbol_at,
)
from mass.learners.classifiers.population import (
    ACTION_SET,
    MATCH_SET,
    Population,
    delete,
    discard,
    has_room,
    members,
    new_population,
)
from mass.learners.core.compiled import Kernels
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.pomdp.model import Spaces

_PARAMS: Final = layout(beta="f8", gamma="f8", guided="?", prune_oscillating="?")
_STATE: Final = layout(room_needed="i8")  # by a step that is waiting to specialise
_TRACE: Final = 3  # outcomes
_ALL_BAD: Final = 2**_TRACE - 1
_COVERING_TRIES: Final = 1000


class YACSArrays(NamedTuple):
    population: Population
    effects: Effects
    traces: Records  # [ID, attribute]
    values: Reals  # [percept]
    params: Record
    state: Record


@step
def _learn_effects(
    agent: YACSArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    population, effects = agent.population, agent.effects
    observe(population, effects, percepts, made)
    if not population.counts.members[ACTION_SET]:
        _cover(agent, made.action, rng)
        observe(population, effects, percepts, made)
    action_set = members(population, ACTION_SET)
    any_correct = False
    for id in action_set:
        is_correct = anticipates_correctly(effects, id)
        any_correct |= is_correct
        _extend_trace(agent, id, is_correct)
    if len(action_set) and not any_correct:
        new = _new_classifier(agent, action_set[random_below(len(action_set), rng)], made.action)
        assign(effects[OBSERVED], effects[new])
        insert_in_action_set(population, new)
        _extend_trace(agent, new, True)


@step
def _new_classifier(agent: YACSArrays, like: int, action: int) -> int:
    id = copy_of(agent.population, agent.effects, like, action)
    reset_scores(agent.traces[id], 0.0)
    return id


@step
def _cover(agent: YACSArrays, action: int, rng: np.random.Generator) -> None:
    """Add a classifier whose condition is neither more general nor more specific than any other."""
    population = agent.population
    attributes = agent.population.counts.attributes
    id = _new_classifier(agent, OBSERVED, action)
    tries = 0
    generalise(population.conditions[id])  # It stays so if the action has no classifier yet.
    while _is_nested(population, id):
        if tries == _COVERING_TRIES:
            discard(population, id)
            return
        assign(population.conditions[OBSERVED], population.conditions[id])
        tries += 1
        wildcards = random_below(attributes, rng)
        for attribute in range(attributes - 1):  # The last one always keeps its symbol.
            if random_below(attributes - 1 - attribute, rng) < wildcards:
                set_condition(population, id, attribute, WILDCARD)
                wildcards -= 1
    _clean_and_admit(agent, id)


@step
def _is_nested(population: Population, new: int) -> bool:
    """Whether a draft is more general or more specific than a classifier with its action."""
    this, condition = population.classifiers[new], population.conditions[new]
    for rank in range(1, this.rank):
        id = population.by_age[rank]
        if population.classifiers[id].alive and population.classifiers[id].action == this.action:
            other = population.conditions[id]
            if covers(other, condition) != covers(condition, other):
                return True
    return False


@step
def _clean_and_admit(agent: YACSArrays, id: int) -> None:
    clean(agent.population, agent.effects, id)
    insert_in_action_set(agent.population, id)


@step
def _extend_trace(agent: YACSArrays, id: int, good: bool) -> None:
    population = agent.population
    this = population.classifiers[id]
    if this.outcomes < _TRACE:
        this.outcomes += 1
    this.bad = (this.bad << 1 | (not good)) & _ALL_BAD
    if agent.params.guided:
        for attribute in range(population.counts.attributes):
            seen = condition_at(population, OBSERVED, attribute)
            update_score(agent.traces[id, attribute], seen, good, agent.params.beta)


@step
def _revise(agent: YACSArrays, percepts: PerceptTable, rng: np.random.Generator) -> None:
    """Specialise and prune. Only the action set's traces can have changed."""
    action_set = members(agent.population, ACTION_SET)
    _specialise_groups(agent, percepts, action_set, rng)
    for id in action_set:
        this = agent.population.classifiers[id]
        condemned = this.bad != 0 if agent.params.prune_oscillating else this.bad == _ALL_BAD
        if this.alive and this.outcomes == _TRACE and condemned:
            delete(agent.population, id)
    # Pruning may leave a group all oscillating.
    _specialise_groups(agent, percepts, action_set, rng)


@step
def _specialise_groups(
    agent: YACSArrays, percepts: PerceptTable, ids: Indices, rng: np.random.Generator
) -> None:
    """A *group* is the classifiers with one condition. It is split when they all oscillate."""
    population = agent.population
    for leader in ids:
        oscillates = _oscillates(population.classifiers[leader])
        if not (oscillates and _all_oscillate(population, ids, leader)):
            continue
        attribute = _attribute_to_specialise(agent, ids, leader, rng)
        for id in ids:
            if _in_group(population, id, leader):
                delete(population, id)
                if attribute != WILDCARD:
                    _mutspec(agent, percepts, id, attribute)


@step
def _oscillates(classifier: Record) -> bool:
    return bool(
        classifier.alive and classifier.outcomes == _TRACE and 0 < classifier.bad < _ALL_BAD
    )


@step
def _in_group(population: Population, id: int, leader: int) -> bool:
    alike = same(population.conditions[id], population.conditions[leader])
    return bool(alike and population.classifiers[id].alive)


@step
def _all_oscillate(population: Population, ids: Indices, leader: int) -> bool:
    steady = False
    for id in ids:
        steady |= _in_group(population, id, leader) and not _oscillates(population.classifiers[id])
    return not steady


@step
def _attribute_to_specialise(
    agent: YACSArrays, ids: Indices, leader: int, rng: np.random.Generator
) -> int:
    """The wildcard with the group's highest score; unguided, all scores are 0. Ties are drawn."""
    population = agent.population
    chosen = WILDCARD
    highest = -1.0
    ties = 0
    for attribute in range(population.counts.attributes):
        if condition_at(population, leader, attribute) != WILDCARD:
            continue
        score = 0.0
        for id in ids:
            if _in_group(population, id, leader):
                score += agent.traces[id, attribute].score
        if score >= highest:
            ties = ties + 1 if score == highest else 1
            highest = score
            if random_below(ties, rng) == 0:
                chosen = attribute
    return chosen


@step
def _mutspec(agent: YACSArrays, percepts: PerceptTable, parent: int, attribute: int) -> None:
    """Add a copy for each symbol that the attribute can show."""
    old = agent.population.classifiers[parent]
    for symbol in range(percepts.possible.shape[1]):
        if percepts.possible[attribute, symbol]:
            id = _new_classifier(agent, parent, old.action)
            set_condition(agent.population, id, attribute, symbol)
            agent.population.classifiers[id].reward = old.reward
            _clean_and_admit(agent, id)


@step
def _weigh_best(agent: YACSArrays, percepts: PerceptTable, percept: int) -> float:
    """Mark the match set's best actions, and give their worth: reward + γ value(prediction)."""
    population = agent.population
    weights = percepts.weights
    best = -np.inf
    seen = population.input
    bits = population.counts.bits
    pack(percepts.symbols[percept], seen, bits)
    clear(weights)
    for id in members(population, MATCH_SET):
        this = population.classifiers[id]
        effect = agent.effects[id]
        for attribute in range(population.counts.attributes):
            symbol, unchanged = symbol_at(effect, attribute, bits), symbol_at(seen, attribute, bits)
            percepts.symbols[IN_VIEW, attribute] = unchanged if symbol == WILDCARD else symbol
        worth = this.reward + agent.params.gamma * agent.values[recognise(percepts)]
        if worth > best:
            clear(weights)
        if worth >= best:
            best = worth
            weights[this.action] = 1.0
    return best if best > -np.inf else 0.0


@step
def _act(
    agent: YACSArrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    if explore:
        return random_below(len(percepts.weights), rng)
    form_match_set(agent.population, percepts, percept, NO_REGISTER)
    _weigh_best(agent, percepts, percept)
    return roulette(percepts.weights, rng)


@step
def _learn(
    agent: YACSArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    population = agent.population
    _learn_effects(agent, percepts, made, rng)
    reinforce(population, made.reward, agent.params.beta)
    form_match_set(population, percepts, made.percept, NO_REGISTER)
    agent.values[made.percept] = _weigh_best(agent, percepts, made.percept)
    agent.state.room_needed = population.counts.members[ACTION_SET] * percepts.possible.shape[1]
    _revise_if_room(agent, percepts, rng)


@kernel
def _revise_if_room(agent: YACSArrays, percepts: PerceptTable, rng: np.random.Generator) -> None:
    if agent.population.counts.used + agent.state.room_needed <= len(agent.population.classifiers):
        _revise(agent, percepts, rng)
        agent.state.room_needed = 0


@step
def _action_probabilities(
    agent: YACSArrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    scan_match_set(agent.population, percepts, percept, NO_REGISTER)
    _weigh_best(agent, percepts, percept)
    return choices_from(percepts.weights, memory, choices)


@step
def _is_ready(agent: YACSArrays) -> bool:
    return has_room(agent.population, 2) and not agent.state.room_needed


class YACS(AnticipatorySystem):
    """`prune_oscillating`, and being unguided, are faults that a published table depends on."""

    kernels = Kernels(_act, _learn, _action_probabilities, is_ready=_is_ready)
    by_id = ("effects", "traces")
    shown = ("reward",)

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.1,
        gamma: float = 0.9,
        guided: bool = True,
        prune_oscillating: bool = False,
    ) -> None:
        check_range(0, 1, beta=beta, gamma=gamma)
        super().__init__(spaces, rng)
        # `bad` has a bit for each of the last outcomes, the latest lowest.
        population = new_population(spaces, reward="f8", outcomes="i8", bad="i8")
        self.arrays = YACSArrays(
            population,
            population.conditions.copy(),
            np.zeros((1, len(spaces.symbols)), ATTRIBUTE_TRACE),
            np.zeros(0),
            record(
                _PARAMS, beta=beta, gamma=gamma, guided=guided, prune_oscillating=prune_oscillating
            ),
            record(_STATE),
        )

    def prepare(self, percepts: int) -> None:
        self.arrays = self.arrays._replace(values=grown(self.arrays.values, percepts))
        if needed := self.arrays.state.room_needed:
            self.reserve(self.population.counts.used + needed)
            _revise_if_room(self.arrays, self.percepts, self.rng)
        super().prepare(percepts)

    def reliable(self, classifiers: Records) -> Flags:
        """As in the published runs, any that does not oscillate, though untried or always wrong."""
        all_bad = 2 ** classifiers["outcomes"] - 1
        return np.asarray((classifiers["bad"] == 0) | (classifiers["bad"] == all_bad))
