"""What makes a run. Runs with the same key and number come out the same, and are made only once."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

TaskKind = Literal["maze", "pomdp", "gridworld", "multiplexer", "gymnasium"]

FrozenSettings = tuple[tuple[str, str], ...]  # each name with its value as JSON, in order of name


@dataclass(frozen=True, kw_only=True)
class TaskFacts:
    """What identifies a task, and the optima beside which its results are shown.

    A figure that does not apply is None.
    """

    task: str
    task_kind: TaskKind
    task_settings: dict[str, Any]  # with any conditions that `task_hash` does not cover
    task_hash: str
    layout_hash: str | None = None  # of a maze's cells and partitions, whatever its name
    maze_text: str | None = field(default=None, repr=False, compare=False)  # its native file
    environment_hash: str | None = None  # of what a Gymnasium environment does
    conditions: dict[str, Any] = field(default_factory=dict)  # all those in force
    walk_cap: int | None = None
    knowledge_sampled: bool = False
    estimated: bool = False  # whether its model, and so each optimum, rests on a sample
    optimum_error: float | None = None  # the standard error of φ* or the optimal value, if so
    # Where steps are counted.
    aliasing_type: str | None = None
    max_valency: int | None = None
    phi: float | None = None
    phi_prime: float | None = None
    phi_prime_error: float | None = None
    phi_star: float | None = None
    phi_star_bounds: tuple[float, float] | None = None
    informed_steps: float | None = None  # of an agent that knows where it is: φ, without noise
    # Where reward is. A Gymnasium environment has these if it shows its table, but no discount.
    discount: float | None = None
    informed_value: float | None = None
    optimal_value_bounds: tuple[float, float] | None = None
    memoryless_value: float | None = None
    forfeit: float = 0.0  # what a walk loses, before any discount, for being cut


class TaskKey(NamedTuple):
    name: str
    task_hash: str
    environment_hash: str | None
    settings: FrozenSettings
    walk_cap: int | None
    forfeit: float


class AgentKey(NamedTuple):
    name: str  # without any settings in brackets
    settings: FrozenSettings
    revision: int | None  # of a built-in learner
    code_hash: str | None  # of a user's agent


class ProtocolKey(NamedTuple):
    trials: int
    every: int | None
    until_converged: bool
    final_trials: int
    explore_only: bool
    count_explore: bool
    explore_cap: int | None


class RunKey(NamedTuple):
    task: TaskKey
    agent: AgentKey
    protocol: ProtocolKey
    seed: int


def frozen(settings: Mapping[str, Any]) -> FrozenSettings:
    """The values are text because Python takes 1, 1.0 and True as equal, and an agent may not."""
    return tuple((name, json.dumps(settings[name], sort_keys=True)) for name in sorted(settings))
