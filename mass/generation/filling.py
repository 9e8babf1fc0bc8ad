"""The mazes of a recipe, one after another, with no two alike."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import count
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from mass.defaults import MAZE_TYPES
from mass.errors import MazeError, blaming
from mass.generation.likeness import Seen, signature_of
from mass.generation.memory_rounds import play_memory_round
from mass.generation.order import ANY, Order, Range, check_feasible
from mass.generation.recipes import Recipe
from mass.generation.rounds import Candidate, Memory, Round, closest_to, play_round
from mass.generation.t_mazes import t_maze_rounds
from mass.generation.target import Assessment
from mass.maze.cells import WALL, Grid
from mass.maze.maze import Maze
from mass.maze.sources import load, opened
from mass.utils.parallel import in_order
from mass.utils.seeding import Use, stream

# An order is given up when any of these, at effort 1, has gone by since its last new maze.
_MOST_REPEATS: Final = 20_000
_MOST_EMPTY_ROUNDS: Final = 25
_MOST_WORK: Final = 300_000_000
_NO_OPTIMUM: Final = "φ* was past the work budget in every maze tried; a higher --effort may do"


class Made(NamedTuple):
    maze: Maze
    order: Order
    measures: Assessment
    method: str
    memory: Memory | None


def check_recipe(recipe: Recipe) -> None:
    for order in recipe.orders:
        with blaming(_label(recipe, order)):
            check_feasible(order)
    for source in recipe.exclude:
        if not source.exists():
            raise MazeError(f"cannot exclude {source}: no such folder or file")


def make(recipe: Recipe, jobs: int) -> Generator[Made, None, None]:
    """The recipe's mazes. An order that cannot be filled raises MazeError after its last."""
    with closing(Seen()) as seen:
        for path in opened(recipe.exclude):
            seen.is_new(signature_of(load(path)))
        for order in recipe.orders:
            can_shift = order.toroidal and not order.starts
            with blaming(_label(recipe, order)):
                for number, candidate in enumerate(_fill(order, recipe.seed, seen, jobs), 1):
                    own = candidate.order or order
                    maze = own.maze(
                        _open_at_the_top(candidate.cells) if can_shift else candidate.cells,
                        name=order.maze_name(number),
                        source=f"mass generate, seed {recipe.seed}",
                    )
                    yield Made(maze, own, candidate.measures, candidate.method, candidate.memory)


def _open_at_the_top(torus: Grid) -> Grid:
    """A torus whose whole edge is wall would pass for flat, so an open row goes to the top."""
    if torus[0].tobytes().count(WALL) < torus.shape[1]:
        return torus
    return np.roll(torus, -int((torus != WALL).any(axis=1).argmax()), axis=0)


def _label(recipe: Recipe, order: Order) -> str:
    return f"cannot fill {order.name if len(recipe.orders) > 1 else 'the order'}"


def _rounds(order: Order, seed: int, jobs: int) -> Generator[Round, None, None]:
    if order.cues:
        return t_maze_rounds(order)
    # Keyed by name, so that an order keeps its mazes wherever it stands in a recipe.
    streams = (stream(seed, Use.GENERATION, crc32(order.name.encode()), each) for each in count())
    if order.is_by_memory:  # The solver holds the GIL, so threads would gain nothing.
        return (play_memory_round(order, rng) for rng in streams)
    return in_order(lambda rng: play_round(order, rng), streams, jobs)


def _fill(order: Order, seed: int, seen: Seen, jobs: int) -> Iterator[Candidate]:
    found = repeats = empty_rounds = work = 0
    closest = None
    with closing(_rounds(order, seed, jobs)) as rounds:
        for played in rounds:
            work += played.work
            if not played.found:
                empty_rounds += 1
                closest = closest_to(order, closest, played.closest)
            for candidate, signature in zip(played.found, played.signatures, strict=True):
                repeats += 1
                if seen.is_new(signature):
                    yield candidate
                    found += 1
                    repeats = empty_rounds = work = 0
                    if found == order.count:
                        return
            spent = repeats / _MOST_REPEATS, empty_rounds / _MOST_EMPTY_ROUNDS, work / _MOST_WORK
            if max(spent) >= order.effort:
                if repeats:
                    cause = f"no more distinct mazes: the last {repeats:,} were all repeats"
                else:
                    cause = _failed_conditions(order, closest) if closest else _NO_OPTIMUM
                raise MazeError(f"found {found:,} of {order.count:,}; {cause}")
    raise MazeError(f"found {found:,} of {order.count:,}; the rest are repeats, or excluded")


def _failed_conditions(order: Order, closest: Candidate) -> str:
    measures = closest.measures
    memory = closest.memory or Memory()
    missed = []
    if order.type not in (None, MAZE_TYPES[measures.type]):
        missed.append(f"type {order.type} (the closest was {MAZE_TYPES[measures.type]})")
    for key, value in (
        ("phi", measures.phi),
        ("valency", measures.valency),
        ("phi_ratio", closest.ratio),
        ("bits", memory.bits),
        ("window", memory.window),
        ("gap", memory.gap),
    ):
        wanted: Range = getattr(order, key)
        if value is not None and wanted.misses(value):
            missed.append(f"{key} {wanted} (the closest was {value:.4g})")
    if closest.memory and order.bits != ANY and memory.bits is None:
        nearest = "no proof was found"
        if memory.least_bits is not None and order.bits.misses(memory.least_bits):
            nearest = f"the closest had {memory.least_bits} or more"
        missed.append(f"bits {order.bits} at this size ({nearest})")
    if closest.memory and not missed:
        key = next(key for key in ("gap", "window", "bits") if getattr(order, key) != ANY)
        missed.append(f"{key} {getattr(order, key)}")
    if not missed and measures.shortfall:
        missed.append(
            f"the open share, empty cells or density along with the rest (the closest had "
            f"{measures.open - order.food:,} empty cells)"
        )
    cause = " and ".join(missed) or "phi_ratio, since φ′ could not be computed exactly"
    return f"the search did not meet {cause}; a higher --effort searches longer"
