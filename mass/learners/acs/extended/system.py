"""What the extended systems share outside their kernels."""

from typing import Any, ClassVar

import numpy as np

from mass.errors import check_count, check_range
from mass.kernels.arrays import Flags, Indices, Offsets, record
from mass.kernels.compiling import by_reference, kernel
from mass.learners.acs.anticipation import new_marks
from mass.learners.acs.effects import OBSERVED, write_change
from mass.learners.acs.extended.arrays import FIELDS, MOST_MOVES, PARAMS, STATE, Arrays
from mass.learners.acs.extended.compaction import compact
from mass.learners.acs.extended.offspring import is_correct
from mass.learners.acs.extended.sequences import longest_possible, moves_of
from mass.learners.classifiers.patterns import covers, pack
from mass.learners.classifiers.population import new_population
from mass.learners.classifiers.system import AnticipatorySystem
from mass.learners.core.learner import KnowledgeTest
from mass.learners.core.trials import Progress, Schedule
from mass.pomdp.sampling import EnvState, PythonEnv


class ExtendedSystem(AnticipatorySystem):
    """In exploit trials it learns only rewards."""

    arrays: Arrays
    by_id: ClassVar[tuple[str, ...]] = ("effects", "marks")
    shown: ClassVar[tuple[str, ...]] = ("quality", "reward", "marked")
    growth = 6

    def make_arrays(
        self, beta: float, gamma: float, epsilon: float, most_moves: int, **params: Any
    ) -> None:
        check_range(0, 1, beta=beta, gamma=gamma, epsilon=epsilon)
        check_count("most_moves", most_moves, 1, MOST_MOVES)
        population, actions = new_population(self.spaces, **FIELDS), len(self.spaces.actions)
        params |= {"beta": beta, "gamma": gamma, "epsilon": epsilon, "actions": actions}
        params["most_moves"] = min(most_moves, longest_possible(actions))
        self.arrays = Arrays(
            population=population,
            effects=population.conditions.copy(),
            marks=new_marks(self.spaces),
            params=record(PARAMS, **params),
            state=record(STATE),
            by_move=np.zeros(actions, np.int64),
            origin=population.input.copy(),
            probabilities=np.zeros((0, len(self.spaces.symbols), self.spaces.size)),
            listed_effects=population.conditions.copy(),
            counts=np.zeros(1, np.int64),
            is_aliased=np.zeros(0, bool),
        )

    def predict(self, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags) -> None:
        _predict(self.arrays, ids, first, test, known)

    def action_text(self, action: int) -> str:
        names = self.spaces.actions
        return ",".join(names[move] for move in moves_of(action, len(names)))


class CompactingSystem(ExtendedSystem):
    """BACS, PEPACS or BEACS. It has ACS2's GA, and is compacted as a final phase begins."""

    shown: ClassVar[tuple[str, ...]] = ("quality", "reward", "numerosity", "experience", "marked")
    drops_idle_sequences: ClassVar[bool] = False
    trials_needed, final_trials_needed = 5000, 1500
    _is_compact = False

    def set_ga(self, ga: bool, mutation: float, crossover: float, interval: int, size: int) -> None:
        check_range(0, 1, mutation=mutation, crossover=crossover)
        check_range(2, 1_000_000, ga_interval=interval, action_set_size=size)
        params = self.arrays.params
        params.ga, params.mu, params.chi = ga, mutation, crossover
        params.theta_ga, params.theta_as = interval, size
        params.subsumption = params.whole_set_learns = True

    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress:
        if schedule.trials and schedule.explore_cap:
            self._is_compact, self.arrays.state.settling = False, 0
        elif schedule.trials and not self._is_compact:
            compact(self.arrays, self.drops_idle_sequences)
            self._is_compact = True
            self.arrays.state.settling = self.arrays.params.settling_trials + 1
        return super().train(env, schedule)


@kernel
def _predict(
    agent: Arrays, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags
) -> None:
    agent = by_reference(agent)
    conditions, bits = agent.population.conditions, agent.population.counts.bits
    for index in range(len(known)):
        before, action = test.percepts[test.before[index]], test.action[index]
        pack(before, conditions[OBSERVED], bits)
        write_change(before, test.percepts[test.after[index]], agent.effects[OBSERVED], bits)
        for id in ids[first[action] : first[action + 1]]:
            if covers(conditions[id], conditions[OBSERVED]) and is_correct(agent, id):
                known[index] = True
                break
