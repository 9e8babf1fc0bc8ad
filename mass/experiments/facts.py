"""What every result records of its task."""

from dataclasses import dataclass, field
from typing import Any, Literal

TaskKind = Literal["maze", "pomdp", "gridworld", "multiplexer", "gymnasium"]


@dataclass(frozen=True, kw_only=True)
class TaskFacts:
    """What identifies a task, and the optima beside which its results are shown.

    A figure that does not apply is None.
    """

    task: str
    task_kind: TaskKind
    task_settings: dict[str, Any]  # with any conditions that `task_hash` does not cover
    task_hash: str
    environment_hash: str | None = None  # of what a Gymnasium environment does
    conditions: dict[str, Any] = field(default_factory=dict)  # all those in force
    walk_cap: int | None = None
    knowledge_sampled: bool = False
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
