"""What the evaluator asks of every learner, and what one that builds a map can show of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mass.kernels.arrays import Flags, Indices
from mass.learners.core.trials import Progress, Schedule
from mass.learners.scoring.callables import Policy
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.maze.cells import Grid
from mass.maze.world import World
from mass.pomdp.model import POMDP, Spaces
from mass.pomdp.sampling import EnvState, PythonEnv

Rule = dict[str, Any]  # `rule` is its text, and the other keys are its parts

_STEP_WORK: Final = 0.3


class End(NamedTuple):
    """Where a map's rule begins or leads."""

    percept: str
    id: int | None
    needs_id: bool

    def __str__(self) -> str:
        return f"{self.percept}:{self.id or '?'}" if self.needs_id else self.percept


def place_ends(percepts: Iterable[str], unnumbered: int) -> list[End]:
    """An end for each place of a map. The first few rows are no places, and have no ID."""
    return [
        End(percept, id if id > 0 else None, needs_id=id > 0)
        for id, percept in enumerate(percepts, 1 - unnumbered)
    ]


def map_rule(initial: End, action: str, result: End, distance: int | None) -> dict[str, Any]:
    return {
        "rule": f"{initial} –{action}→ {result}",
        "distance": distance,
        "percept": initial.percept,
        "id": initial.id,
        "action": action,
        "result": result.percept,
        "result_id": result.id,
    }


class CellIds(NamedTuple):
    """How a learner tells look-alikes apart, to be drawn on the real maze."""

    ids: list[set[int]]  # [empty cell] those that it can have on arriving there, counted from 1


class Layout(NamedTuple):
    """A learner's own map on a grid, to be drawn beside the real maze."""

    kinds: Grid  # wall where nothing is known
    known: NDArray[np.bool_]
    steps: NDArray[np.int32]  # to food from each place, or 0
    clashes: NDArray[np.bool_]  # where places fall on one another
    # [row, column, move] if it is unsure: the chance that its move towards food goes that way
    chances: NDArray[np.float32] | None = None


LearntMap = CellIds | Layout


class KnowledgeTest(NamedTuple):
    """The transitions whose outcome a learner that knows its world would predict."""

    percepts: Indices  # [observation, attribute]
    before: Indices  # [transition] an observation
    action: Indices
    after: Indices
    reliable_only: bool = True  # whether only a reliable rule's prediction counts


class Learner(ABC):
    """A measure that does not apply to a learner is None. Measuring changes nothing."""

    has_map: ClassVar[bool] = False  # whether it has `learnt_map`
    # Raised whenever a change alters its runs, so that stored ones are neither reused nor pooled.
    revision: ClassVar[int] = 1
    rule_work: ClassVar[float] = 1 / 300  # what each rule adds to a step's `work`
    # Its own protocol, which it gets by default. A result is marked if it had less.
    trials_needed: ClassVar[int] = 0
    final_trials_needed: ClassVar[int] = 0
    explore_only_needed: ClassVar[bool | None] = None  # False to alternate, and None for either

    @abstractmethod
    def train(self, env: EnvState | PythonEnv, schedule: Schedule) -> Progress: ...

    @abstractmethod
    def correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score: ...

    @abstractmethod
    def last_correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score | None:
        """A closer score for the end of a run, in place of a sampled one, or None to keep that."""

    @abstractmethod
    def policy(self) -> Policy:
        """How it acts when it is measured. It holds until the learner is trained again."""

    def being_measured(self) -> AbstractContextManager[None]:
        """Around the measures of one checkpoint."""
        return nullcontext()

    def rules(self) -> Sequence[Rule] | None:
        return None

    def rule_count(self) -> int | None:
        return None if (rules := self.rules()) is None else len(rules)

    def knows(self, test: KnowledgeTest) -> Flags | None:
        return None

    def generalisation(self) -> float | None:
        return None

    def experience(self) -> int | None:
        """How many steps of experience it remembers, apart from its rules."""
        return None

    def work(self, steps: int) -> float:
        """About the microseconds that a run of so many steps took, but equal on all machines."""
        return steps * (_STEP_WORK + (self.rule_count() or 0) * self.rule_work)

    def notes(self) -> list[str]:
        """What it has to tell its user about this run."""
        return []

    def learnt_map(self, pomdp: POMDP) -> LearntMap:
        """What it has made of a maze, to draw. The model serves only to place that on the cells."""
        raise NotImplementedError

    @classmethod
    def perfect_map_steps(cls, world: World, spaces: Spaces, spec: EvalSpec) -> float | None:
        """What its way of acting scores with a perfect map, if it is judged against that."""
        return None
