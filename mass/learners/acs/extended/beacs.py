"""BEACS, by Orhand and others: ACS2 with lists of effects, and sequences across aliasing."""

from typing import Any, Final

import numpy as np

from mass.errors import MazeError, check_count
from mass.kernels.arrays import grown
from mass.kernels.compiling import step
from mass.learners.acs.effects import condition_at, set_condition
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.acs.extended.beacs_alp import apply_alp
from mass.learners.acs.extended.breeding import breed, copies_to_breed, recombine, replace
from mass.learners.acs.extended.decisions import (
    action_probabilities,
    end_decision,
    is_ready,
    record_move,
)
from mass.learners.acs.extended.double_q import (
    average_rewards,
    copy_rewards,
    double_targets,
    reinforce_either,
)
from mass.learners.acs.extended.effect_lists import (
    entries_needed,
    mixes_wildcard_and_symbol,
    repacked,
)
from mass.learners.acs.extended.exploration import act
from mass.learners.acs.extended.system import CompactingSystem
from mass.learners.classifiers.patterns import WILDCARD
from mass.learners.classifiers.population import ACTION_SET
from mass.learners.core.compiled import Kernels
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.pomdp.spaces import Spaces

_SETTLING_EPSILON: Final = 0.2
# Merging makes a rule for each subset of a move's outcomes, and a step compares them in pairs.
_MOST_IN_ACTION_SET: Final = 20_000


@step
def _learn(
    agent: Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    if not record_move(agent, percepts, made):
        return
    targets = double_targets(agent, percepts, made)
    if agent.state.explore:
        apply_alp(agent, percepts, rng)
    reinforce_either(agent, targets, rng)
    if agent.state.explore:
        _apply_ga(agent, rng)
    end_decision(agent)


@step
def _apply_ga(agent: Arrays, rng: np.random.Generator) -> None:
    copies = copies_to_breed(agent)
    if copies:
        first, second = breed(agent, False, rng), breed(agent, False, rng)
        _mutate(agent, first, second, rng)
        _mutate(agent, second, first, rng)
        if recombine(agent, first, second, rng):
            average_rewards(agent, first, second)
            copy_rewards(agent, first, second)
        replace(agent, first, second, copies, True, rng)


@step
def _mutate(agent: Arrays, child: int, sibling: int, rng: np.random.Generator) -> None:
    """A sequence generalises only towards its sibling."""
    population = agent.population
    is_single = population.classifiers[child].moves == 1
    for attribute in range(population.counts.attributes):
        may_mutate = is_single or condition_at(population, sibling, attribute) == WILDCARD
        is_drawn = may_mutate and rng.random() < agent.params.mu
        if is_drawn and not mixes_wildcard_and_symbol(agent, child, attribute):
            set_condition(population, child, attribute, WILDCARD)


@step
def _is_ready(agent: Arrays) -> bool:
    is_small = agent.population.counts.members[ACTION_SET] <= _MOST_IN_ACTION_SET
    return is_small and is_ready(agent) and entries_needed(agent) <= len(agent.counts)


class BEACS(CompactingSystem):
    """`loose_subsumption` is a fault that the published figures rest on.

    In the first `settling_trials` of a final phase, a fifth of its decisions still explore.
    """

    kernels = Kernels(act, _learn, action_probabilities, is_ready=_is_ready)
    drops_idle_sequences = True

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        beta: float = 0.05,
        gamma: float = 0.95,
        epsilon: float = 0.8,
        most_moves: int = 3,
        detection_interval: int = 1000,
        settling_trials: int = 0,
        ga: bool = True,
        mutation: float = 0.3,
        crossover: float = 0.8,
        ga_interval: int = 100,
        action_set_size: int = 20,
        loose_subsumption: bool = False,
    ) -> None:
        check_count("detection_interval", detection_interval, 0, 1_000_000)
        check_count("settling_trials", settling_trials, 0, 100_000_000)
        super().__init__(spaces, rng)
        params = {
            "theta_detection": detection_interval,
            "settling_trials": settling_trials,
            "settling_epsilon": _SETTLING_EPSILON,
            "loose_subsumption": loose_subsumption,
        }
        self.make_arrays(beta, gamma, epsilon, most_moves, fittest_anyway=True, **params)
        self.set_ga(ga, mutation, crossover, ga_interval, action_set_size)

    def prepare(self, percepts: int) -> None:
        if self.population.counts.members[ACTION_SET] > _MOST_IN_ACTION_SET:
            raise MazeError(
                f"gave up with over {_MOST_IN_ACTION_SET:,} rules in one action set; they "
                "multiply where a move has many outcomes"
            )
        self.arrays = self.arrays._replace(is_aliased=grown(self.arrays.is_aliased, percepts))
        super().prepare(percepts)

    def make_room(self) -> None:
        super().make_room()
        self.arrays = repacked(self.arrays)

    def effect_text(self, id: int) -> str:
        """Several are written as effect ×count | …, the most counted first."""
        this = self.population.classifiers[id]
        entries = range(this.first_entry, this.first_entry + this.entries)
        effects, counts = self.arrays.listed_effects, self.arrays.counts
        texts = (
            f"{self.pattern_text(effects[entry])} ×{counts[entry]}"
            for entry in sorted(entries, key=lambda entry: -counts[entry])
        )
        return " | ".join(texts) or super().effect_text(id)

    def describe(self, id: int) -> dict[str, Any]:
        """With the aliased percept that a sequence was built to cross."""
        percept = self.population.classifiers[id].built_for
        text = self.symbols_text(self.percepts.symbols[percept].tolist()) if percept else None
        return super().describe(id) | {"built_for": text}
