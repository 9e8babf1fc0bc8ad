"""MACS as a learner. It explores at random, and plans on what it has learnt."""

from typing import Any, Final

import numpy as np

from mass.errors import MazeError, check_range
from mass.kernels.arrays import Flags, Records, grown, record
from mass.kernels.choosing import random_below, roulette
from mass.kernels.compiling import by_reference, kernel, step
from mass.learners.acs.anticipatory_system import AnticipatorySystem
from mass.learners.acs.attribute_scores import ATTRIBUTE_TRACE
from mass.learners.acs.macs.arrays import (
    EVALUATIONS,
    FIELDS,
    MOVE,
    PARAMS,
    PERCEPT,
    PREDICTION,
    STATE,
    MACSArrays,
)
from mass.learners.acs.macs.latent import learn_effects
from mass.learners.acs.macs.planning import plan, predict, weigh_best
from mass.learners.classifiers.match_sets import (
    NO_REGISTER,
    form_match_set,
    scan_for_input,
    scan_match_set,
)
from mass.learners.classifiers.patterns import WILDCARD
from mass.learners.classifiers.population import (
    PREVIOUS_ACTION_SET,
    Population,
    has_room,
    living,
    new_population,
)
from mass.learners.core.compiled import Kernels
from mass.learners.core.learner import KnowledgeTest
from mass.learners.core.percepts import IN_VIEW, PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.pomdp.model import Spaces

# Misreadings never stop bringing new percepts. Each adds rules, and is searched at every step.
_MOST_PASSING: Final = 1000  # percepts that were met only once, if they are a third of those met


@step
def _act(
    agent: MACSArrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    if explore:
        return random_below(len(percepts.weights), rng)
    form_match_set(agent.population, percepts, percept, NO_REGISTER)
    weigh_best(agent, percepts, percept)
    return roulette(percepts.weights, rng)


@step
def _learn(
    agent: MACSArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    learn_effects(agent, percepts, made, rng)
    plan(agent, percepts, made)


@step
def _action_probabilities(
    agent: MACSArrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    scan_match_set(agent.population, percepts, percept, NO_REGISTER)
    weigh_best(agent, percepts, percept)
    return choices_from(percepts.weights, memory, choices)


@step
def _most_newcomers(agent: MACSArrays) -> int:
    """In one step: by generalising, specialising and covering."""
    counts = agent.population.counts
    children = counts.members[PREVIOUS_ACTION_SET] * agent.stamps.shape[2]
    return int(counts.alive + children + counts.attributes)


@step
def _is_swamped(agent: MACSArrays) -> bool:
    met_once = agent.state.met_once
    return bool(met_once > _MOST_PASSING and 3 * met_once > agent.state.remembered)


@step
def _is_ready(agent: MACSArrays) -> bool:
    return not _is_swamped(agent) and has_room(agent.population, _most_newcomers(agent))


@kernel
def _mark_known(agent: MACSArrays, test: KnowledgeTest, known: Flags) -> None:
    """A transition is known if its result is predicted, and nothing else is."""
    agent = by_reference(agent)
    for index in range(len(known)):
        if index == 0 or test.before[index] != test.before[index - 1]:
            before = test.percepts[test.before[index]]
            scan_for_input(agent.population, before, IN_VIEW, NO_REGISTER)
            predict(agent, test.reliable_only)
        for attribute in range(test.percepts.shape[1]):
            prediction = agent.predictions[test.action[index], attribute]
            result = test.percepts[test.after[index], attribute]
            known[index] &= prediction.symbols == 1 and prediction.symbol == result


class MACS(AnticipatorySystem):
    kernels = Kernels(_act, _learn, _action_probabilities, is_ready=_is_ready)
    by_id = ("traces",)
    shown = ("good", "bad")
    rule_work = 1 / 75
    arrays: MACSArrays

    def __init__(
        self, spaces: Spaces, rng: np.random.Generator, beta: float = 0.1, gamma: float = 0.9
    ) -> None:
        check_range(0, 1, beta=beta, gamma=gamma)
        super().__init__(spaces, rng)
        population = new_population(spaces, **FIELDS)
        actions, attributes = len(spaces.actions), len(spaces.symbols)
        self.arrays = MACSArrays(
            population=population,
            traces=np.zeros((1, attributes), ATTRIBUTE_TRACE),
            by_action=np.zeros((actions, 1), np.int32),
            sizes=np.zeros(actions, np.int64),
            remembered=population.conditions.copy(),
            numbers=np.zeros(1, np.int64),
            percepts=np.zeros(1, PERCEPT),
            moves=np.zeros((1, actions), MOVE),
            predictions=np.zeros((actions, attributes), PREDICTION),
            stamps=np.zeros((actions, attributes, spaces.size), np.int64),
            tally=np.zeros(attributes, np.int64),
            candidate=population.input.copy(),
            worths=np.zeros(actions),
            params=record(PARAMS, beta=beta, gamma=gamma),
            state=record(STATE),
        )

    def prepare(self, percepts: int) -> None:
        if _is_swamped(self.arrays):
            raise MazeError(
                f"gave up with over {_MOST_PASSING:,} percepts that it met only once; its rules "
                "multiply where many detectors are noisy"
            )
        by_percept = ("remembered", "numbers", "percepts", "moves")
        larger: Any = {name: grown(getattr(self.arrays, name), percepts) for name in by_percept}
        self.arrays = self.arrays._replace(**larger)
        super().prepare(percepts)

    def make_room(self) -> None:
        super().make_room()
        self.reserve(2 * self.population.counts.used + _most_newcomers(self.arrays))
        self._list_by_action(self.population)

    def _list_by_action(self, population: Population) -> None:
        ids = living(population)
        sizes = self.arrays.sizes
        by_action = np.zeros((len(sizes), len(population.classifiers)), np.int32)
        for action, row in enumerate(by_action):
            own = ids[population.classifiers["action"][ids] == action]
            row[: len(own)] = own
            sizes[action] = len(own)
        self.arrays = self.arrays._replace(by_action=by_action)

    def reliable(self, classifiers: Records) -> Flags:
        """Those that are accurate."""
        return np.asarray((classifiers["bad"] == 0) & (classifiers["good"] >= EVALUATIONS))

    def knows(self, test: KnowledgeTest) -> Flags:
        known = np.ones(len(test.action), bool)
        _mark_known(self.arrays, test, known)
        return known

    def effect_text(self, id: int) -> str:
        """With ? for each attribute of which it says nothing."""
        this = self.population.classifiers[id]
        symbols = [WILDCARD] * len(self.spaces.symbols)
        symbols[this.attribute] = int(this.symbol)
        return self.symbols_text(symbols).replace("#", "?")
