"""YACS as a learner. It explores at random, and plans on the effects that it has learnt."""

from typing import Final

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Flags, Records, grown, layout, record
from mass.kernels.choosing import clear, random_below, roulette
from mass.kernels.compiling import kernel, step
from mass.learners.acs.anticipatory_system import AnticipatorySystem
from mass.learners.acs.attribute_scores import ATTRIBUTE_TRACE
from mass.learners.acs.classifier import reinforce
from mass.learners.acs.yacs.traces import YACSArrays, learn_effects, revise
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.patterns import WILDCARD, pack, symbol_at
from mass.learners.classifiers.population import (
    ACTION_SET,
    MATCH_SET,
    has_room,
    members,
    new_population,
)
from mass.learners.core.compiled import Kernels
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Transition
from mass.learners.scoring.policies import Choices, choices_from
from mass.pomdp.spaces import Spaces

_PARAMS: Final = layout(beta="f8", gamma="f8", guided="?", prune_oscillating="?")
_STATE: Final = layout(room_needed="i8")  # by a step that is waiting to specialise


@step
def _weigh_best(agent: YACSArrays, percepts: PerceptTable, percept: int) -> float:
    """Mark the match set's best actions, and give their worth: reward + γ value(prediction)."""
    population, weights, best = agent.population, percepts.weights, -np.inf
    seen, bits = population.input, population.counts.bits
    pack(percepts.symbols[percept], seen, bits)
    clear(weights)
    for id in members(population, MATCH_SET):
        this, effect = population.classifiers[id], agent.effects[id]
        for attribute in range(population.counts.attributes):
            symbol, unchanged = symbol_at(effect, attribute, bits), symbol_at(seen, attribute, bits)
            percepts.symbols[IN_VIEW, attribute] = unchanged if symbol == WILDCARD else symbol
        worth = this.reward + agent.params.gamma * agent.values[recognise(percepts)]
        if worth > best:
            clear(weights)
        if worth >= best:
            best, weights[this.action] = worth, 1.0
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
    learn_effects(agent, percepts, made, rng)
    reinforce(population, made.reward, agent.params.beta)
    form_match_set(population, percepts, made.percept, NO_REGISTER)
    agent.values[made.percept] = _weigh_best(agent, percepts, made.percept)
    agent.state.room_needed = population.counts.members[ACTION_SET] * percepts.possible.shape[1]
    _revise_if_room(agent, percepts, rng)


@kernel
def _revise_if_room(agent: YACSArrays, percepts: PerceptTable, rng: np.random.Generator) -> None:
    if agent.population.counts.used + agent.state.room_needed <= len(agent.population.classifiers):
        revise(agent, percepts, rng)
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
