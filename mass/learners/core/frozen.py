"""Frozen learners as policies that Python can call."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection
from copy import copy, deepcopy
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mass.errors import MazeError
from mass.kernels.arrays import Reals
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Hook
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.learners.scoring.markov_chain import Choices, new_choices
from mass.pomdp.model import Percept
from mass.utils import forking, processes
from mass.utils.fingerprints import ATOMS

if TYPE_CHECKING:
    from mass.learners.core.compiled import CompiledLearner

_FIRST = -1  # in place of an action, as a trial begins


def chooser(action_probabilities: Hook, next_memory: Hook) -> Hook:
    def choose(
        agent: Any, percepts: PerceptTable, choices: Choices, memory: int, percept: int, action: int
    ) -> tuple[int, int, int]:
        """Take in the percept in view. Gives its number, the new memory and how many choices."""
        result = recognise(percepts)
        if action != _FIRST:
            memory = next_memory(agent, percepts, memory, percept, action, result)
        return result, memory, action_probabilities(agent, percepts, memory, result, choices)

    return choose


class LearnerMemory(NamedTuple):
    percept: int  # by the learner's number
    held: tuple[int, ...]  # the memories that it may have had on seeing that
    choices: tuple[tuple[int, int, float], ...]  # an action, the memory that goes with it, a chance
    symbols: Percept | None  # the percept itself, if the learner compares the next with it

    def __repr__(self) -> str:
        return " or ".join(map(str, self.held))


class CompiledPolicy:
    """A built-in learner chooses its action and its memory together, and a policy does not.

    So this keeps the chance of each pair, and narrows them down when it is told the action. Its
    trials have the same distribution as the learner's own.
    """

    def __init__(self, learner: "CompiledLearner") -> None:
        self._learner = learner
        self._actions = len(learner.spaces.actions)
        self._choices = new_choices(learner.most_choices())

    def score(self, spec: EvalSpec, rng: np.random.Generator) -> Score:
        """By the learner's own chain, which is finite even where those chances never repeat."""
        learner = self._learner
        pomdp = spec.pomdp
        self._check(tuple(pomdp.percepts.max(axis=0).tolist()))
        if pomdp.actions != self._actions:
            raise MazeError(f"has {pomdp.actions} actions, and the learner knows {self._actions}")
        return learner.kernels.scorer.score(
            spec, learner.arrays, learner.percepts, learner.most_choices(), rng
        )

    def _check(self, percept: Percept) -> None:
        """Kernels do not check their indices."""
        spaces = self._learner.spaces
        attributes = len(spaces.symbols)
        if len(percept) != attributes or not all(0 <= each < spaces.size for each in percept):
            raise MazeError(
                f"the learner's percepts have length {attributes} and symbols from 0 to "
                f"{spaces.size - 1}; give it the sensor that it was trained with"
            )

    def __call__(
        self, percept: Percept, last_action: int | None, memory: LearnerMemory | None
    ) -> tuple[Reals, LearnerMemory]:
        self._check(percept)
        before = 0
        action = _FIRST
        chances = {0: 1.0}
        if memory is not None and last_action is not None:
            before = memory.percept
            action = int(last_action)
            chances = _given(memory, last_action)
        if not _FIRST <= action < self._actions:
            raise MazeError(f"the learner's actions are 0 to {self._actions - 1}, not {action}")
        pairs = defaultdict[tuple[int, int], float](float)
        held = set[int]()
        for old, chance in chances.items():
            if memory is not None and memory.symbols is not None:
                # Other trials may have come between, so it is shown the last percept again.
                self._choose(memory.symbols, 0, 0, _FIRST)
            number, new, count = self._choose(percept, old, before, action)
            held.add(new)
            weights, actions, memories = (each[:count].tolist() for each in self._choices)
            weights = weights if any(weights) else [1] * count
            for weight, chosen, following in zip(weights, actions, memories, strict=True):
                pairs[chosen, following] += chance * weight / sum(weights)
        # Rounded, so that histories with the same chances get the same memory.
        choices = tuple((*pair, round(p, 14)) for pair, p in sorted(pairs.items()) if p > 1e-14)
        probabilities = np.bincount([a for a, _ in pairs], [*pairs.values()], self._actions)
        symbols = tuple(percept) if self._learner.compares_percepts else None
        kept = LearnerMemory(number, tuple(sorted(held)), choices, symbols)
        return probabilities.astype(float), kept

    def _choose(self, percept: Percept, memory: int, before: int, action: int) -> Any:
        learner = self._learner
        learner.percepts.symbols[IN_VIEW] = percept
        return learner.kernels.choose(
            learner.arrays, learner.percepts, self._choices, memory, before, action
        )


def _given(memory: LearnerMemory, action: int) -> dict[int, float]:
    """The chance of each memory after an action. One that it did not choose tells nothing."""
    with_action = [each for each in memory.choices if each[0] == action]
    chances = defaultdict[int, float](float)
    for _, held, chance in with_action or memory.choices:
        chances[held] += chance
    total = sum(chances.values())
    return {held: chance / total for held, chance in chances.items()}


class AgentCopy:
    """The memory of a `CopiedPolicy`."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent

    def __repr__(self) -> str:
        return "its own"

    def __deepcopy__(self, memo: object) -> "AgentCopy":
        return self  # It is too large to keep for each step, and cannot be compared.


class CopiedPolicy:
    """A user's agent, of which each trial gets a copy. They all draw from one generator."""

    def __init__(self, agent: Any, own_rng: np.random.Generator) -> None:
        self._agent = agent
        self._own_rng = own_rng
        self._rng = np.random.Generator(own_rng.bit_generator.jumped())  # type: ignore[attr-defined]

    def __call__(
        self, percept: Percept, last_action: int | None, memory: AgentCopy | None
    ) -> tuple[Any, AgentCopy]:
        if memory is None:
            memory = AgentCopy(copy_of(self._agent, {id(self._own_rng): self._rng}))
            if hasattr(memory.agent, "start"):
                memory.agent.start()
        return memory.agent.act(percept, False), memory


def copy_of(agent: object, memo: dict[int, Any]) -> Any:
    """As `copy.deepcopy`, which takes ten times as long over a table of numbers."""
    for table in getattr(agent, "__dict__", {}).values():
        if type(table) in (dict, defaultdict) and id(table) not in memo:
            _copy_table(table, memo)
    return deepcopy(agent, memo)


def survives_copying(agent: object) -> bool:
    """Whether it is safe to copy. This is tried in a fork, since it can abort the process.

    The copy of a native object may share memory with the original, and corrupt it later. Where
    there can be no fork, copying is the only way, and so is taken to be safe.
    """

    def attempt() -> bool:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        memo: dict[int, Any] = {}
        try:
            copy_of(agent, memo)
        except Exception:
            return False
        return not any(map(_is_native, set(map(type, memo.values()))))

    return not forking.can_fork() or processes.in_fork(attempt) is True


def _is_native(kind: type) -> bool:
    """Whether a class, or a base of it, comes from a compiled library other than numpy."""
    for name in (base.__module__ for base in kind.__mro__):
        is_trusted = name.partition(".")[0] in (*sys.stdlib_module_names, "numpy")
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        if not is_trusted and file.endswith(tuple(EXTENSION_SUFFIXES)):
            return True
    return False


def _copy_table(table: dict[Any, Any], memo: dict[int, Any]) -> None:
    """Put a copy in the memo, if the keys are plain and the values are numbers or rows of them."""
    rows = table.values()
    kinds = set(map(type, rows))
    if not _is_immutable(table):
        return
    if kinds == {list}:
        are_rows = ATOMS.issuperset(map(type, chain.from_iterable(rows)))
    else:
        are_rows = kinds == {np.ndarray} and not any(row.dtype.hasobject for row in rows)
    if are_rows:
        memo[id(table)] = copied = copy(table)
        copied.update({key: memo.setdefault(id(row), copy(row)) for key, row in table.items()})
    elif _is_immutable(rows):
        memo[id(table)] = copy(table)


def _is_immutable(items: Collection[Any]) -> bool:
    kinds = set(map(type, items)) - ATOMS
    if kinds != {tuple}:
        return not kinds
    return _is_immutable([part for item in items if type(item) is tuple for part in item])
