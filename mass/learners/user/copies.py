"""Copies of a user's agent, on which it is measured without being changed."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection
from copy import copy, deepcopy
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import chain
from typing import Any

import numpy as np

from mass.learners.scoring.callables import LearnersPolicy
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.pomdp.model import Percept
from mass.utils import forking, processes
from mass.utils.fingerprints import ATOMS

Scoring = Callable[[EvalSpec, np.random.Generator, float], Score]  # with the effort


class AgentCopy:
    """The memory of a `CopiedPolicy`."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent

    def __repr__(self) -> str:
        return "its own"

    def __deepcopy__(self, memo: object) -> "AgentCopy":
        return self  # It is too large to keep for each step, and cannot be compared.


class CopiedPolicy(LearnersPolicy):
    """A user's agent, of which each trial gets a copy. They all draw from one generator."""

    def __init__(self, agent: Any, own_rng: np.random.Generator, scoring: Scoring) -> None:
        self._scoring = scoring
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

    def score(self, spec: EvalSpec, rng: np.random.Generator, effort: float) -> Score:
        return self._scoring(spec, rng, effort)


def attributes_of(thing: object) -> dict[str, Any]:
    """Its own, whether they are in its dict or in slots."""
    state: Any = object.__getstate__(thing)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else dict(state or {})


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
        silence_crashes()
        memo: dict[int, Any] = {}
        try:
            copy_of(agent, memo)
        except Exception:
            return False
        return not any(map(is_native, set(map(type, memo.values()))))

    return not forking.can_fork() or processes.in_fork(attempt) is True


def silence_crashes() -> None:
    """In a fork that is about to copy an agent."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def is_native(kind: type) -> bool:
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
