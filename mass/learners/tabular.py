"""Tabular Q-learning over percepts, and Dyna-Q, which also replays moves that it has made.

Q(s, a) ← Q(s, a) + α (reward + γ max Q(s′, ·) − Q(s, a))
"""

from typing import Final, NamedTuple

import numpy as np

from mass.defaults import ALPHA, GAMMA
from mass.errors import check_range
from mass.kernels.arrays import Flags, Record, Records, grown, layout, record
from mass.kernels.choosing import one_hot, random_below, roulette
from mass.kernels.compiling import step
from mass.learners.core.compiled import CompiledLearner, EpsilonGreedy, Kernels
from mass.learners.core.learner import KnowledgeTest, Rule
from mass.learners.core.percepts import PerceptTable, recognise_all
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.pomdp.model import Spaces

_ENTRY: Final = layout(value="f8", reward="f8", result="i8", terminated="?", tried="?")
_PERCEPT: Final = layout(
    tried="i8",  # its actions
    nth_visited="i8",  # in row n, the nth percept in which it acted
)
_PARAMS: Final = layout(
    alpha="f8", gamma="f8", first_value="f8", roulette="?", epsilon="f8", replays="i8"
)
_STATE: Final = layout(visited="i8")  # the percepts in which it has acted


class Table(NamedTuple):
    entries: Records  # [percept, action] the value, less the first value, and the latest outcome
    percepts: Records
    params: Record
    state: Record


@step
def _greedy(table: Table, percept: int) -> int:
    """The action of highest value. Ties go to the lowest."""
    best = 0
    for action in range(table.entries.shape[1]):
        if table.entries[percept, action].value > table.entries[percept, best].value:
            best = action
    return best


@step
def _update(table: Table, percept: int, action: int) -> None:
    entry = table.entries[percept, action]
    params = table.params
    target = entry.reward
    if not entry.terminated:
        ahead = table.entries[entry.result, _greedy(table, entry.result)].value
        target += params.gamma * (ahead + params.first_value)
    entry.value += params.alpha * (target - params.first_value - entry.value)


@step
def _replay(table: Table, rng: np.random.Generator) -> None:
    """Update a move that has been made: of any visited percept, any tried action."""
    percept = table.percepts[random_below(table.state.visited, rng)].nth_visited
    to_skip = random_below(table.percepts[percept].tried, rng)
    action = -1
    while to_skip >= 0:
        action += 1
        to_skip -= table.entries[percept, action].tried
    _update(table, percept, action)


@step
def _learn(
    table: Table, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    entry, known = table.entries[made.percept, made.action], table.percepts[made.percept]
    if not known.tried:
        table.percepts[table.state.visited].nth_visited = made.percept
        table.state.visited += 1
    if not entry.tried:
        known.tried += 1
    entry.reward, entry.result, entry.terminated = made.reward, made.result, made.terminated
    entry.tried = True
    _update(table, made.percept, made.action)
    for _ in range(table.params.replays):
        _replay(table, rng)


@step
def _act(
    table: Table,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    if explore and table.params.roulette:
        for action, entry in enumerate(table.entries[percept]):
            percepts.weights[action] = max(entry.value + table.params.first_value, 0.0)
        return roulette(percepts.weights, rng)
    if explore and rng.random() < table.params.epsilon:
        return random_below(len(percepts.weights), rng)
    return _greedy(table, percept)


@step
def _action_probabilities(
    table: Table, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    one_hot(_greedy(table, percept), percepts.weights)
    return choices_from(percepts.weights, memory, choices)


class _Tabular(CompiledLearner):
    kernels = Kernels(_act, _learn, _action_probabilities)
    arrays: Table

    def __init__(self, spaces: Spaces, rng: np.random.Generator, **settings: float) -> None:
        super().__init__(spaces, rng)
        entries = np.zeros((0, len(spaces.actions)), _ENTRY)
        self.arrays = Table(
            entries, np.zeros(0, _PERCEPT), record(_PARAMS, **settings), record(_STATE)
        )

    def prepare(self, percepts: int) -> None:
        entries, known, *records = self.arrays
        self.arrays = Table(grown(entries, percepts), grown(known, percepts), *records)

    def rule_count(self) -> int:
        return int(self.arrays.percepts["tried"].sum())

    def rules(self) -> list[Rule]:
        entries, params = self.arrays.entries, self.arrays.params
        return [
            {
                "rule": f"{self.percept_text(percept)} –{self.spaces.actions[action]}→",
                "value": float(entries[percept, action].value + params.first_value),
                "percept": self.percept_text(percept),
                "action": self.spaces.actions[action],
            }
            for percept, action in np.argwhere(entries["tried"])
        ]


class QLearning(_Tabular):
    """The Q-learner behind ψ: values start at 1, and it explores by roulette wheel."""

    trials_needed = 20_000  # as for ψ
    explore_only_needed = False

    def __init__(
        self, spaces: Spaces, rng: np.random.Generator, alpha: float = ALPHA, gamma: float = GAMMA
    ) -> None:
        check_range(0, 1, alpha=alpha, gamma=gamma)
        super().__init__(spaces, rng, alpha=alpha, gamma=gamma, first_value=1, roulette=True)


class DynaQ(_Tabular, EpsilonGreedy):
    """Q-learning that also replays transitions from a model of those it has seen."""

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        alpha: float = 0.1,
        gamma: float = 0.9,
        epsilon: float | None = None,
        replays: int = 5,
    ) -> None:
        check_range(0, 1, alpha=alpha, gamma=gamma)
        check_range(0, 10_000, replays=replays)
        super().__init__(spaces, rng, alpha=alpha, gamma=gamma, replays=replays)
        self.set_epsilon(epsilon)

    def rules(self) -> list[Rule]:
        results = self.arrays.entries["result"][self.arrays.entries["tried"]]
        return [
            rule | {"rule": f"{rule['rule']} {result}", "result": result}
            for rule, result in zip(super().rules(), map(self.percept_text, results), strict=True)
        ]

    def knows(self, test: KnowledgeTest) -> Flags:
        number = recognise_all(self.percepts, test.percepts)
        entries = self.arrays.entries[number[test.before], test.action]
        return np.asarray(entries["tried"] & (entries["result"] == number[test.after]))

    def generalisation(self) -> float:
        return 0.0
