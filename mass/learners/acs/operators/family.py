"""What ACS2 and the systems built on it share outside their kernels."""

from collections.abc import Callable, Mapping
from math import ceil
from typing import Any, ClassVar

import numpy as np

from mass.errors import check_count, check_range
from mass.kernels.arrays import Flags, Indices, Offsets, record
from mass.kernels.compiling import by_reference, kernel
from mass.learners.acs.anticipatory_system import AnticipatorySystem
from mass.learners.acs.classifier import FIRST_QUALITY, FIRST_REWARD, OBSERVED, write_change
from mass.learners.acs.operators.arrays import FIELDS, MOST_MOVES, PARAMS, STATE, ACS2Arrays
from mass.learners.acs.operators.sequences import longest_possible, moves_of
from mass.learners.classifiers.patterns import covers, pack
from mass.learners.classifiers.population import new_population
from mass.learners.core.learner import KnowledgeTest

_USUAL = {"first_quality": FIRST_QUALITY, "first_reward": FIRST_REWARD, "first_experience": 1}


class ACS2Family(AnticipatorySystem):
    arrays: ACS2Arrays
    fields: ClassVar[Mapping[str, Any]] = FIELDS  # of its classifiers
    by_id: ClassVar[tuple[str, ...]] = ("effects", "marks")
    shown: ClassVar[tuple[str, ...]] = ("quality", "reward", "numerosity", "experience", "marked")
    growth = 6

    def make_arrays(
        self, beta: float, gamma: float, epsilon: float, most_moves: int = 1, **params: Any
    ) -> None:
        check_range(0, 1, beta=beta, gamma=gamma, epsilon=epsilon)
        check_count("most_moves", most_moves, 1, MOST_MOVES)
        spaces = self.spaces
        actions = len(self.spaces.actions)
        population = new_population(spaces, **self.fields)
        self.arrays = ACS2Arrays(
            population=population,
            effects=population.conditions.copy(),
            marks=np.zeros((1, len(spaces.symbols), ceil(spaces.size / 8)), np.uint8),
            by_move=np.zeros(actions, np.int64),
            params=record(
                PARAMS,
                beta=beta,
                gamma=gamma,
                epsilon=epsilon,
                actions=actions,
                most_moves=min(most_moves, longest_possible(actions)),
                **_USUAL | params,
            ),
            state=record(STATE),
        )

    def set_ga(self, ga: bool, mutation: float, crossover: float, interval: int, size: int) -> None:
        """Give it the GA's settings. With them come subsumption and learning by the whole set."""
        check_range(0, 1, mutation=mutation, crossover=crossover)
        check_range(2, 1_000_000, ga_interval=interval, action_set_size=size)
        params = self.arrays.params
        params.ga = ga
        params.mu = mutation
        params.chi = crossover
        params.theta_ga = interval
        params.theta_as = size
        params.subsumption = params.whole_set_learns = True

    def action_text(self, action: int) -> str:
        names = self.spaces.actions
        return ",".join(names[move] for move in moves_of(action, len(names)))


def knowledge_kernel(is_correct: Callable[[ACS2Arrays, int], bool]) -> Callable[..., None]:
    """The kernel of `predict`, for a system whose enhanced classifiers are judged by this step."""

    def predict(
        agent: ACS2Arrays, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags
    ) -> None:
        agent = by_reference(agent)
        conditions = agent.population.conditions
        bits = agent.population.counts.bits
        for index in range(len(known)):
            before, action = test.percepts[test.before[index]], test.action[index]
            pack(before, conditions[OBSERVED], bits)
            write_change(before, test.percepts[test.after[index]], agent.effects[OBSERVED], bits)
            for id in ids[first[action] : first[action + 1]]:
                if covers(conditions[id], conditions[OBSERVED]) and is_correct(agent, id):
                    known[index] = True
                    break

    return kernel(predict, is_correct)
