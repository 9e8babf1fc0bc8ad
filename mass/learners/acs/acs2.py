"""Butz and Stolzmann's ACS2: anticipatory learning, reinforcement and genetic generalisation."""

from typing import Final

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Reals, layout, record
from mass.kernels.choosing import clear, random_below, roulette
from mass.kernels.compiling import step
from mass.learners.acs.anticipation import FIELDS, Arrays, apply_alp, new_marks
from mass.learners.acs.effects import observe
from mass.learners.acs.genetics import apply_ga
from mass.learners.acs.quality import FIRST_QUALITY, fitness, reinforce
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set, scan_match_set
from mass.learners.classifiers.patterns import is_blank
from mass.learners.classifiers.population import (
    MATCH_SET,
    has_room,
    members,
    new_population,
)
from mass.learners.classifiers.system import AnticipatorySystem
from mass.learners.core.compiled import EpsilonGreedy, Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.policies import Choices, choices_from
from mass.pomdp.spaces import Spaces

_OPTIMISTIC_QUALITY: Final = 0.8
_PARAMS: Final = layout(
    **dict.fromkeys(("beta", "gamma", "epsilon", "mu", "chi", "first_quality"), "f8"),
    **dict.fromkeys(("theta_ga", "theta_as"), "i8"),
    **dict.fromkeys(("ga", "weigh_numerosity", "loose_subsumption"), "?"),
)
_STATE: Final = layout(time="i8")


@step
def _weigh_fittest(agent: Arrays, weights: Reals) -> None:
    """Count each action's fittest classifiers, of those that match and anticipate a change."""
    best = -np.inf
    clear(weights)
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        strength = fitness(this) * (this.numerosity if agent.params.weigh_numerosity else 1)
        if strength >= best and not is_blank(agent.effects[id]):
            if strength > best:
                clear(weights)
            best = strength
            weights[this.action] += 1


@step
def _act(
    agent: Arrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    if explore and rng.random() < agent.params.epsilon:
        return random_below(len(percepts.weights), rng)
    form_match_set(agent.population, percepts, percept, NO_REGISTER)
    _weigh_fittest(agent, percepts.weights)
    return roulette(percepts.weights, rng)


@step
def _learn(
    agent: Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    agent.state.time += 1
    observe(agent.population, agent.effects, percepts, made)
    apply_alp(agent, made.action, rng)
    _reinforce(agent, percepts, made)
    if agent.params.ga:
        apply_ga(agent, rng)


@step
def _reinforce(agent: Arrays, percepts: PerceptTable, made: Transition) -> None:
    """r ← r + β (reward + γ max q r − r), over the next classifiers that anticipate change."""
    population, best = agent.population, -np.inf
    if not (made.terminated or made.truncated):
        form_match_set(population, percepts, made.result, NO_REGISTER)
        for id in members(population, MATCH_SET):
            if fitness(population.classifiers[id]) > best and not is_blank(agent.effects[id]):
                best = fitness(population.classifiers[id])
    target = made.reward + (agent.params.gamma * best if best > -np.inf else 0.0)
    reinforce(population, target, agent.params.beta)


@step
def _action_probabilities(
    agent: Arrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    scan_match_set(agent.population, percepts, percept, NO_REGISTER)
    _weigh_fittest(agent, percepts.weights)
    return choices_from(percepts.weights, memory, choices)


@step
def _is_ready(agent: Arrays) -> bool:
    newcomers = agent.population.counts.alive + 3  # A child each, a cover, and two by the GA.
    return has_room(agent.population, newcomers)


class ACS2(AnticipatorySystem, EpsilonGreedy):
    """`loose_subsumption` and `weigh_numerosity` are faults that a published table depends on."""

    kernels = Kernels(_act, _learn, _action_probabilities, is_ready=_is_ready)
    by_id = ("effects", "marks")
    shown = ("quality", "reward", "numerosity", "experience", "marked")

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        ga: bool = False,
        oiq: bool = False,
        beta: float = 0.1,
        gamma: float = 0.95,
        epsilon: float | None = None,
        mutation: float = 0.3,
        crossover: float = 0.8,
        ga_interval: int = 100,
        action_set_size: int = 20,
        loose_subsumption: bool = False,
        weigh_numerosity: bool = False,
    ) -> None:
        check_range(0, 1, beta=beta, gamma=gamma, mutation=mutation, crossover=crossover)
        check_range(2, 1_000_000, ga_interval=ga_interval, action_set_size=action_set_size)
        super().__init__(spaces, rng)
        self.set_epsilon(epsilon)
        params = record(
            _PARAMS,
            beta=beta,
            gamma=gamma,
            mu=mutation,
            chi=crossover,
            first_quality=_OPTIMISTIC_QUALITY if oiq else FIRST_QUALITY,
            theta_ga=ga_interval,
            theta_as=action_set_size,
            ga=ga,
            weigh_numerosity=weigh_numerosity,
            loose_subsumption=loose_subsumption,
        )
        population = new_population(spaces, **FIELDS)
        self.arrays = Arrays(
            population, population.conditions.copy(), new_marks(spaces), params, record(_STATE)
        )
