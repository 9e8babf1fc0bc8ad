"""One round of work on an order. It depends on its generator alone, so rounds can run anywhere."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Final, NamedTuple

import numpy as np

from mass.defaults import MAZE_TYPES
from mass.generation.carving import draw, nudge, search
from mass.generation.likeness import signatures
from mass.generation.order import ANY, Order, open_counts
from mass.generation.target import ANY_TYPE, ASSESSMENT, Assessment, Target
from mass.kernels.arrays import Records
from mass.maze.cells import Grid, corners_named
from mass.maze.world import World, build_world, rules_of, starting_at
from mass.measures.expected_steps import exact_expected_steps

# Work is counted in cells assessed. A small maze costs something whatever its size.
_OVERHEAD: Final = 100
_DRAWING_WORK: Final = 200_000
_SEARCH_WORK: Final = 30_000_000  # at effort 1
_RATIO_COST: Final = 20  # φ′ takes about so many assessments
_RATIOS_A_ROUND: Final = 100
_RATIO_EFFORT: Final = 0.02


class Memory(NamedTuple):
    """What a maze asks of memory. A figure that was not found is None."""

    phi_star: float | None = None
    bits: int | None = None  # proven
    gap: float | None = None
    least_bits: int | None = None
    window: int | None = None  # proven, to be optimal


class Candidate(NamedTuple):
    cells: Grid
    measures: Assessment
    method: str  # "walk" if it came straight from the paper's method; "search", "room" or "t-maze"
    ratio: float | None = None
    memory: Memory | None = None
    order: Order | None = None  # if its size and starts are its own

    def distance_from(self, order: Order) -> tuple[float, ...]:
        """How far it is from meeting each condition, in the order in which they are worked on."""
        memory = self.memory or Memory()
        wanted = (
            (order.bits, memory.least_bits if memory.bits is None else memory.bits),
            (order.window, memory.window),
            (order.phi_ratio, self.ratio),
            (order.gap, memory.gap),
        )
        misses = (np.inf if value is None else each.misses(value) for each, value in wanted)
        return self.measures.shortfall, *misses


def closest_to(order: Order, *candidates: Candidate | None) -> Candidate | None:
    """The candidate that misses the order by least, or the first of those that tie."""
    return min(filter(None, candidates), key=lambda each: each.distance_from(order), default=None)


@dataclass(frozen=True)
class _Drawn:
    """Carved mazes, made into candidates one by one so as to spare the garbage collector."""

    cells: Grid
    measures: Records

    def __iter__(self) -> Iterator[Candidate]:
        for cells, measures in zip(self.cells, self.measures.tolist(), strict=True):
            yield Candidate(cells, Assessment._make(measures), "walk")


@dataclass
class Round:
    found: Iterable[Candidate] = ()  # false if there are none
    signatures: Sequence[int] = ()  # of each
    closest: Candidate | None = None  # if nothing was found
    work: int = 0


def play_round(order: Order, rng: np.random.Generator) -> Round:
    """Draw mazes; if none fits, search from the last; if that fails, ease the open share."""
    result = Round()
    for counts in open_counts(order):
        attempt = Attempt(order, target_of(order, counts), result, rng)
        result.found = attempt.draw_or_search()
        if result.found and order.phi_ratio != ANY:
            result.found = attempt.meet_ratio(result.found)
        if result.found:
            result.signatures = signatures(_grids(result.found), order.toroidal)
            break
    return result


def _grids(found: Iterable[Candidate]) -> Grid:
    return found.cells if isinstance(found, _Drawn) else np.stack([each.cells for each in found])


def target_of(order: Order, counts: range) -> Target:
    width, height = order.size
    corners = corners_named(order.corners, order.moves)
    return Target(
        rules=rules_of((height, width), order.toroidal, order.moves, order.sensor, corners),
        starts=np.array(order.starts, np.int64).reshape(-1, 2),
        margin=0 if order.toroidal else 1,
        foods=order.food,
        straightness=float(order.straightness),
        least_open=counts[0],
        most_open=counts[-1],
        type=ANY_TYPE if order.type is None else MAZE_TYPES.index(order.type),
        least_phi=float(order.phi.least),
        most_phi=float(order.phi.most),
        least_valency=float(order.valency.least),
        most_valency=float(order.valency.most),
    )


@dataclass
class Attempt:
    """Looking for mazes that meet one target. The work and the nearest miss go in the result."""

    order: Order
    target: Target
    result: Round
    rng: np.random.Generator

    @property
    def _cost(self) -> int:
        """The work of one assessment."""
        return self.target.rules.barred.size + _OVERHEAD

    def draw_or_search(self) -> Iterable[Candidate]:
        """The carved mazes that meet the target, or else one found by editing, or else none."""
        draws = max(1, _DRAWING_WORK // self._cost)
        kept = np.empty((draws, *self.target.rules.barred.shape), np.uint8)
        measures = np.empty(draws, ASSESSMENT)
        self.result.work += draws * self._cost
        if count := draw(self.target, draws, kept, measures, self.rng):
            return _Drawn(kept[:count], measures[:count])
        edits = int(self.order.effort * _SEARCH_WORK / self._cost)
        patience = int(self.order.effort * 4 * self._cost)
        cells, closest, tried = search(kept[0], self.target, edits, patience, self.rng)
        self.result.work += tried * self._cost
        candidate = Candidate(cells, closest, "search")
        if closest.shortfall == 0:
            return [candidate]
        if self.result.closest is None or self.result.closest.ratio is None:
            self.result.closest = candidate
        return []

    def meet_ratio(self, found: Iterable[Candidate]) -> list[Candidate]:
        """The mazes found that have the φ′/φ ordered, or else the closest, edited until it does."""
        cost = _RATIO_COST * self._cost

        def measured(candidate: Candidate) -> Candidate:
            self.result.work += cost
            return candidate._replace(ratio=self.ratio_of(candidate, self.world_of(candidate)))

        def miss(candidate: Candidate) -> float:
            return self.order.phi_ratio.misses(candidate.ratio or np.inf)

        tried = [measured(each) for each in islice(found, _RATIOS_A_ROUND)]
        current = min(tried, key=miss)
        if miss(current) == 0:
            return [each for each in tried if miss(each) == 0]
        edits = int(self.order.effort * _SEARCH_WORK / cost / 3) if miss(current) < np.inf else 0
        for _ in range(edits):
            current = min(measured(self.nudged(current)), current, key=miss)
            if miss(current) == 0:
                return [current]
        self.result.closest = current
        return []

    def nudged(self, candidate: Candidate) -> Candidate:
        method = "room" if candidate.method == "room" else "search"
        return Candidate(*nudge(candidate.cells, self.target, self.rng), method)

    def world_of(self, candidate: Candidate) -> World:
        world = build_world(candidate.cells, candidate.cells, self.target.rules)
        return starting_at(world, self.order.starts, self.order.size[0])

    def ratio_of(self, candidate: Candidate, world: World) -> float | None:
        """φ′/φ, if φ′ can be found exactly with little work."""
        phi_prime = exact_expected_steps(world, _RATIO_EFFORT * self.order.effort)
        return phi_prime and phi_prime / candidate.measures.phi
