"""BEACS as a learner: its step, its GA and its settings."""

from typing import Any, Final

import numpy as np

from mass.errors import MazeError, check_count
from mass.kernels.arrays import Flags, Indices, Offsets, grown
from mass.kernels.compiling import step
from mass.learners.acs.beacs.double_q import (
    average_rewards,
    copy_rewards,
    double_targets,
    reinforce_either,
)
from mass.learners.acs.beacs.enhanced_alp import apply_alp
from mass.learners.acs.classifier import condition_at, set_condition
from mass.learners.acs.operators.arrays import FIELDS, ACS2Arrays
from mass.learners.acs.operators.compaction import CompactingSystem
from mass.learners.acs.operators.decisions import (
    act,
    action_probabilities,
    end_decision,
    is_ready,
    record_move,
)
from mass.learners.acs.operators.effect_lists import (
    EffectLists,
    entries_needed,
    is_correct_by_list,
    mixes_wildcard_and_symbol,
    repacked,
)
from mass.learners.acs.operators.family import knowledge_kernel
from mass.learners.acs.operators.genetics import breed, copies_if_due, recombine, replace
from mass.learners.classifiers.patterns import WILDCARD
from mass.learners.classifiers.population import ACTION_SET
from mass.learners.core.compiled import Kernels
from mass.learners.core.learner import KnowledgeTest
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces

# Merging makes a rule for each subset of a move's outcomes, and a step compares them in pairs.
_MOST_IN_ACTION_SET: Final = 20_000
_FIELDS: Final = FIELDS | {
    "rewards": ("f8", 2),  # of double Q-learning, from which `reward` is worked out
    "first_entry": "i8",  # of its list of effects
    "origin": "i8",  # the percept at which it was merged
    "built_for": "i8",  # the aliased percept that its sequence crosses
    "last_detection": "i8",
    "signals": "?",  # in this decision, that the percept may be aliased
}


@step
def _learn(
    agent: ACS2Arrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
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
def _apply_ga(agent: ACS2Arrays, rng: np.random.Generator) -> None:
    copies = copies_if_due(agent)
    if copies:
        first, second = breed(agent, False, rng), breed(agent, False, rng)
        _mutate(agent, first, second, rng)
        _mutate(agent, second, first, rng)
        if recombine(agent, first, second, rng):
            average_rewards(agent, first, second)
            copy_rewards(agent, first, second)
        replace(agent, first, second, copies, True, rng)


@step
def _mutate(agent: ACS2Arrays, child: int, sibling: int, rng: np.random.Generator) -> None:
    """A sequence generalises only towards its sibling."""
    population = agent.population
    is_single = population.classifiers[child].moves == 1
    for attribute in range(population.counts.attributes):
        may_mutate = is_single or condition_at(population, sibling, attribute) == WILDCARD
        is_drawn = may_mutate and rng.random() < agent.params.mu
        if is_drawn and not mixes_wildcard_and_symbol(agent, child, attribute):
            set_condition(population, child, attribute, WILDCARD)


@step
def _is_ready(agent: ACS2Arrays) -> bool:
    is_small = agent.population.counts.members[ACTION_SET] <= _MOST_IN_ACTION_SET
    return is_small and is_ready(agent) and entries_needed(agent) <= len(agent.lists.counts)


_predict = knowledge_kernel(is_correct_by_list)


class BEACS(CompactingSystem):
    """`loose_subsumption` is a fault that the published figures rest on.

    In the first `settling_trials` of a final phase, a fifth of its decisions still explore.
    """

    kernels = Kernels(act, _learn, action_probabilities, is_ready=_is_ready)
    fields = _FIELDS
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
        self.make_arrays(
            beta,
            gamma,
            epsilon,
            most_moves,
            first_reward=0.0,
            fittest_anyway=True,
            theta_detection=detection_interval,
            settling_trials=settling_trials,
            loose_subsumption=loose_subsumption,
        )
        self.set_ga(ga, mutation, crossover, ga_interval, action_set_size)
        lists = EffectLists(self.population.conditions.copy(), np.zeros(1, np.int64))
        self.arrays = self.arrays._replace(lists=lists, is_aliased=np.zeros(0, bool))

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

    def predict(self, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags) -> None:
        _predict(self.arrays, ids, first, test, known)

    def effect_text(self, id: int) -> str:
        """Several are written as effect ×count | …, the most counted first."""
        this = self.population.classifiers[id]
        entries = range(this.first_entry, this.first_entry + this.entries)
        effects, counts = self.arrays.lists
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
