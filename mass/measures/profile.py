"""The complexity profile: every measure of one maze."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from mass.maze.cells import Cell


@dataclass(frozen=True, kw_only=True)
class AliasingState:
    """A percept that two or more cells give."""

    percept: str
    type: str
    valency: int
    predictive_mismatch: bool
    cells: tuple[Cell, ...]
    cell_types: tuple[str, ...]
    communicating_cells: tuple[Cell, ...]


@dataclass(frozen=True, kw_only=True)
class QLearning:
    """How φ^Q and ψ were taken."""

    runs: int
    seed: int
    alpha: float
    gamma: float
    effort: float
    trials: int  # the fewest that a run made: under 20,000 if its work ran out
    trial_cap: int
    stuck_cap: int
    stuck_share: float  # of all starts in all runs


@dataclass(frozen=True, kw_only=True)
class ControllerRule:
    """What a controller does in one internal state on one percept. It starts in state 0."""

    state: int
    percept: str
    move: str
    next_state: int


@dataclass(frozen=True, kw_only=True)
class CurvePoint:
    """The best controller found with at most so many internal states, as the scorer counts it."""

    states: int
    steps: float | None = None
    value: float | None = None
    proven: bool  # whether none of that size is better
    lost_share: float = 0.0  # of its walks, which are cut or fall, and so count as the cap


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What `mass.analyze` finds in a maze. A measure that was not computed is None.

    The manual's page on measures defines each field.

    >>> import mass
    >>> profile = mass.analyze("woods101", quick=True)
    >>> profile.empty_cells, profile.aliasing_number, profile.to_dict()["max_steps"]
    (10, 4, 4)
    """

    name: str
    source: str
    dialect: str
    width: int
    height: int
    toroidal: bool
    moves: int
    sensor: str
    effector_noise: float = 0.0
    detector_noise: float = 0.0

    size: int
    size_class: str
    empty_cells: int
    unreachable_cells: int
    obstacles: int
    density: float
    density_class: str
    phi: float
    max_steps: int
    distance_class: str
    possible_moves: int

    aliasing_type: str
    aliasing_number: int
    max_valency: int
    cells_by_type: dict[str, int]
    states_by_type: dict[str, int]
    predictive_mismatch: bool
    mismatched_cells_by_type: dict[str, int]
    chain_lengths: tuple[int, ...]
    communicating_cells: int

    generalisation: str | None = None
    smallest_sensor: str | None = None

    informed_steps: float | None = None
    hidden_enemies: bool | None = None
    phi_prime: float | None = None
    phi_prime_error: float | None = None
    phi_prime_samples: int | None = None
    phi_star: float | None = None
    phi_star_bounds: tuple[float, float] | None = None
    phi_q: float | None = None
    psi: float | None = None
    psi_range: tuple[float, float] | None = None
    q_learning: QLearning | None = None
    memoryless_steps: float | None = None
    memoryless_stuck: int | None = None
    memoryless_bounds: tuple[float, float] | None = None
    memoryless_stuck_found: int | None = None
    stuck_cap: int | None = None

    memory_states_to_solve: int | None = None
    memory_states_to_solve_bounds: tuple[int, int | None] | None = None
    memory_states_to_be_optimal: int | None = None
    memory_states_to_be_optimal_bounds: tuple[int, int | None] | None = None
    memory_bits: int | None = None
    wilson_class: int | None = None
    controller_to_solve: tuple[ControllerRule, ...] | None = None
    controller_to_be_optimal: tuple[ControllerRule, ...] | None = None

    aliasing_states: tuple[AliasingState, ...] | None = None

    starts: tuple[Cell, ...] | None = None  # None is every empty cell
    corners: str = "cut"
    slip: str = "any"
    notes: tuple[str, ...] = ()
    stochastic_memoryless_steps: float | None = None
    memory_gap: float | None = None
    solvable: bool | None = None  # whether some plan is sure to reach food, if that is proven
    cap: int | None = None  # if one was chosen

    memory_curve: tuple[CurvePoint, ...] | None = None
    window_to_solve: int | None = None
    window_to_solve_bounds: tuple[int, int | None] | None = None
    window_to_solve_exists: bool | None = None
    window_to_be_optimal: int | None = None
    window_to_be_optimal_bounds: tuple[int, int | None] | None = None
    window_to_be_optimal_exists: bool | None = None
    window_actions: bool | None = None
    tolerance: float | None = None  # the share of the optimum within which a policy is optimal

    @property
    def start_count(self) -> int:
        return len(self.starts) if self.starts else self.empty_cells

    @property
    def is_noisy(self) -> bool:
        return bool(self.effector_noise or self.detector_noise)

    @property
    def is_plain(self) -> bool:
        """Whether it has neither noise nor a cap, as φ′ and ψ assume."""
        return not (self.is_noisy or self.cap)

    @property
    def is_unsafe(self) -> bool:
        """Whether it is proven that unseen enemies leave no plan sure of the food."""
        return self.solvable is False and self.is_plain

    def to_dict(self) -> dict[str, Any]:
        """The profile as plain dicts, lists and numbers: its object in the JSON output."""
        plain: dict[str, Any] = as_plain(self)
        return plain


def as_plain(value: Any) -> Any:
    """A copy that JSON can hold, with dicts for dataclasses and lists for tuples."""
    if isinstance(value, tuple):
        is_flat = bool(value) and isinstance(value[0], int)  # as cells are, which may be many
        return list(value) if is_flat else list(map(as_plain, value))
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, str | int | float) or not is_dataclass(value):
        return value
    return {field.name: as_plain(getattr(value, field.name)) for field in fields(value)}
