"""Stolzmann's ACS, in the form that Kozlowski and Unold ran. Only the chosen classifier learns."""

from typing import Final, NamedTuple

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Record, layout, record
from mass.kernels.choosing import one_hot, random_below
from mass.kernels.compiling import step
from mass.learners.acs.anticipatory_system import AnticipatorySystem
from mass.learners.acs.classifier import (
    FIRST_QUALITY,
    FIRST_REWARD,
    OBSERVED,
    THETA_I,
    Effects,
    anticipates_correctly,
    copy_of,
    decrease_quality,
    fitness,
    increase_quality,
    insert_in_action_set,
    observe,
)
from mass.learners.classifiers.classifier_system import SPARE_IDS
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.patterns import copy_where, is_blank, overlaps, same
from mass.learners.classifiers.population import (
    ACTION_SET,
    MATCH_SET,
    NO_CLASSIFIER,
    PREVIOUS_ACTION_SET,
    Population,
    add_member,
    delete,
    discard,
    draft,
    empty,
    has_room,
    insert,
    members,
    new_population,
)
from mass.learners.core.compiled import EpsilonGreedy, Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.pomdp.model import Spaces

_PARAMS: Final = layout(beta="f8", epsilon="f8", bid="f8")
_STATE: Final = layout(chosen="i8")


class ACSArrays(NamedTuple):
    population: Population  # whose previous action set is the one classifier chosen last
    effects: Effects
    params: Record
    state: Record


@step
def _fittest(population: Population) -> int:
    """The fittest of the match set. The oldest wins a tie."""
    best = int(population.sets[MATCH_SET, 0])
    for id in members(population, MATCH_SET):
        if fitness(population.classifiers[id]) > fitness(population.classifiers[best]):
            best = id
    return best


@step
def _act(
    agent: ACSArrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    population = agent.population
    form_match_set(population, percepts, percept, NO_REGISTER)
    if first:
        empty(population, PREVIOUS_ACTION_SET)
    if explore and rng.random() < agent.params.epsilon:
        matching = members(population, MATCH_SET)
        agent.state.chosen = matching[random_below(len(matching), rng)]
    else:
        agent.state.chosen = _fittest(population)
    return int(population.classifiers[agent.state.chosen].action)


@step
def _learn(
    agent: ACSArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    population = agent.population
    effects = agent.effects
    id = agent.state.chosen
    observe(population, effects, percepts, made)
    this = population.classifiers[id]
    change = effects[OBSERVED]
    beta = agent.params.beta
    if is_blank(change):
        decrease_quality(this, beta)
    elif anticipates_correctly(effects, id):
        increase_quality(this, beta)
    elif overlaps(population.conditions[id], change) or overlaps(effects[id], change):
        decrease_quality(this, beta)
    else:
        _specialise(population, effects, id)
    if this.quality < THETA_I and this.specificity:  # The first, general classifiers stay.
        delete(population, id)
    payoff = made.reward or this.reward  # The bucket brigade.
    for previous in members(population, PREVIOUS_ACTION_SET):
        earlier = population.classifiers[previous]
        earlier.reward += agent.params.bid * (payoff - earlier.reward)
    empty(population, PREVIOUS_ACTION_SET)
    add_member(population, PREVIOUS_ACTION_SET, id)


@step
def _specialise(population: Population, effects: Effects, parent: int) -> None:
    """Add a copy that specifies the attributes that changed, before and after."""
    child = copy_of(population, effects, parent, population.classifiers[parent].action)
    copy_where(population.conditions[OBSERVED], effects[OBSERVED], population.conditions[child])
    copy_where(effects[OBSERVED], effects[OBSERVED], effects[child])
    for other in members(population, ACTION_SET):
        same_condition = same(population.conditions[child], population.conditions[other])
        if same_condition and same(effects[child], effects[other]):
            discard(population, child)
            return
    new = population.classifiers[child]
    new.quality, new.reward = FIRST_QUALITY, FIRST_REWARD
    insert_in_action_set(population, child)


@step
def _action_probabilities(
    agent: ACSArrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    scan_match_set(agent.population, percepts, percept, NO_REGISTER)
    one_hot(agent.population.classifiers[_fittest(agent.population)].action, percepts.weights)
    return choices_from(percepts.weights, memory, choices)


@step
def _is_ready(agent: ACSArrays) -> bool:
    return has_room(agent.population, 1)


class ACS(AnticipatorySystem, EpsilonGreedy):
    kernels = Kernels(_act, _learn, _action_probabilities, is_ready=_is_ready)
    shown = ("quality", "reward")

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.1,
        epsilon: float | None = None,
        bid: float = 0.01,
    ) -> None:
        check_range(0, 1, beta=beta, bid=bid)
        super().__init__(spaces, rng)
        self.set_epsilon(epsilon)
        population = new_population(spaces, quality="f8", reward="f8")
        params = record(_PARAMS, beta=beta, bid=bid)
        self.arrays = ACSArrays(population, population.conditions.copy(), params, record(_STATE))
        self.reserve(len(spaces.actions) + SPARE_IDS)
        for action in range(len(spaces.actions)):  # One that is all wildcards for each.
            id = draft(self.population, NO_CLASSIFIER, action)
            general = self.population.classifiers[id]
            general.quality = FIRST_QUALITY
            general.reward = FIRST_REWARD
            insert(self.population, id)
