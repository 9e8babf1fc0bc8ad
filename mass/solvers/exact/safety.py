"""Proving that no plan is sure to reach food, where the sensor hides enemies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from typing import Final

import numpy as np

from mass.maze.world import UNREACHABLE, World
from mass.solvers.exact.beliefs import first_beliefs

WORK: Final = 400_000  # cells moved, at effort 1
_WORK_A_PAIR: Final = 50

Cells = frozenset[int]


def hides_enemies(world: World) -> bool:
    """Whether some move meets an enemy from one cell, and not from a look-alike."""
    if not (world.distance == UNREACHABLE).any():
        return False
    deadly = (world.distance == UNREACHABLE)[world.successor[world.members]]
    from_some = np.logical_or.reduceat(deadly, world.first_member[:-1])
    from_all = np.logical_and.reduceat(deadly, world.first_member[:-1])
    return bool((from_some != from_all).any())


def is_unsolvable(world: World, effort: float = 1) -> bool:
    """True if it is proven that every plan, from some start, meets an enemy or never arrives."""
    return hides_enemies(world) and any_is_lost(world, map(frozenset, first_beliefs(world)), effort)


def any_is_lost(world: World, beliefs: Iterable[Cells], effort: float = 1) -> bool:
    """Whether one of these sets of look-alike cells is proven to have no safe way to food.

    A set is *won* if it is one cell, or a safe move splits it into sets that are won. Those that
    the work does not reach count as won. A set that holds a lost one is lost, so pairs are tried
    too: they lead to far fewer sets.
    """
    roots = [cells for cells in beliefs if len(cells) > 1]
    work = int(effort * WORK / 2)
    return _has_lost(world, roots, work) or _has_lost(world, _pairs(roots, work), work)


def _pairs(beliefs: list[Cells], work: int) -> list[Cells]:
    pairs = (frozenset(pair) for cells in beliefs for pair in combinations(sorted(cells), 2))
    return list(islice(pairs, work // _WORK_A_PAIR))


def _has_lost(world: World, roots: list[Cells], work: int) -> bool:
    met = set(roots)
    waiting = list(roots)
    won = list[Cells]()
    needed_by = defaultdict[Cells, list[tuple[Cells, set[Cells]]]](list)
    for cells in waiting:  # It grows as they are met.
        work -= len(cells) * world.successor.shape[1]
        if work <= 0:
            won.append(cells)
            continue
        for parts in _safe_moves(world, cells):
            if not parts:
                won.append(cells)
                break
            for part in parts:
                needed_by[part].append((cells, parts))
            waiting += sorted(parts - met, key=min)
            met |= parts
    lost = met.difference(won)
    for cells in won:
        for parent, parts in needed_by[cells]:
            parts.discard(cells)
            if not parts and parent in lost:
                lost.remove(parent)
                won.append(parent)
    return not lost.isdisjoint(roots)


def _safe_moves(world: World, cells: Cells) -> Iterator[set[Cells]]:
    """For each move that meets no enemy, the sets of two or more cells that it can lead to."""
    for ahead in world.successor[list(cells)].T:
        if UNREACHABLE not in world.distance[ahead]:
            parts = defaultdict[int, set[int]](set)
            ahead = ahead[ahead < len(world.successor)]
            for cell, seen in zip(ahead.tolist(), world.observation[ahead].tolist(), strict=True):
                parts[seen].add(cell)
            yield {frozenset(part) for part in parts.values() if len(part) > 1}
