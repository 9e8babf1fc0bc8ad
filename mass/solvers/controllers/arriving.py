"""The options of a controller that has to arrive with probability 1, and whether any can."""

from collections import defaultdict
from functools import cache

import numpy as np

from mass.kernels.arrays import Flags
from mass.pomdp.model import POMDP, entry_rows, falls, leading_to
from mass.solvers.controllers.options import Options, every_option, moves_where, unfolded, without
from mass.solvers.controllers.table import ControllerTable
from mass.solvers.hsvi.costs import CostModel
from mass.solvers.informed import expected_after


def safe_options(pomdp: POMDP, model: CostModel, effort: float = 1) -> Options:
    """Every move after which an agent that knew its state could still be sure to arrive."""
    options = every_option(model, effort)
    ends, risks = (moves_where(model, flags) for flags in _ends(pomdp))
    return pruned(without(options._replace(ends=ends), risks))


def within(options: Options, cap: int, effort: float = 1) -> Options:
    """Those that arrive in so many steps, where each move has one outcome."""
    timed, origin, views = unfolded(options, 0, lambda taken, *_: min(taken + 1, cap), effort)
    late = (
        moves if views[view][0] == cap else ()
        for view, moves in zip(timed.observation, timed.moves, strict=True)
    )
    unaware = timed._replace(observation=[options.observation[each] for each in origin])
    return pruned(without(unaware, late))


def can_arrive(options: Options, effort: float = 1) -> bool:
    """Whether an agent with any memory can be sure to. It need only know where it may be."""

    @cache
    def possible_after(possible: frozenset[int], seen: int, move: int) -> frozenset[int]:
        here = (each for each in possible if options.observation[each] == seen)
        return frozenset(there for each in here for there in options.moves[each].get(move, ()))

    aware = unfolded(options, frozenset(options.starts), possible_after, effort).options
    moves = {move for moves in options.moves for move in moves}
    while all(aware.moves[start] for start in aware.starts):
        barred = defaultdict[int, set[int]](set)
        for belief, own in zip(aware.observation, aware.moves, strict=True):
            barred[belief] |= moves.difference(own)
        narrower = pruned(without(aware, (barred[belief] for belief in aware.observation)))
        if narrower.moves == aware.moves:
            return True
        aware = narrower
    return False


def memoryless_arrives(pomdp: POMDP, model: CostModel, table: ControllerTable) -> bool:
    """Whether a controller of one state is sure to, for a model with too many options to list."""
    states, actions = model.cost.shape
    move = np.array([table.get((0, seen), (0, 0))[0] for seen in range(model.observation_count)])
    is_made = np.zeros((states, actions), bool)
    is_made[entry_rows(model.observations), move[model.observations.outcome]] = True
    rows = entry_rows(model.transitions)
    taken = is_made.ravel()[rows]
    sources, targets = rows[taken] // actions, model.transitions.outcome[taken]
    is_met = leading_to(model.start.astype(bool), targets, sources)
    arrives, falls = (np.asarray((is_made & flags).any(axis=1)) for flags in _ends(pomdp))
    return bool((leading_to(arrives, sources, targets) & ~falls)[is_met].all())


def _ends(pomdp: POMDP) -> list[Flags]:
    """[state, action] whether it may arrive, and whether it may fall."""
    kinds = pomdp.is_goal[pomdp.transitions.outcome], falls(pomdp)
    return [expected_after(pomdp, each.astype(float)) > 0 for each in kinds]


def pruned(options: Options) -> Options:
    """Without the moves that may lead to where no way to an end is left."""
    while True:
        hopeful = _with_a_way_out(options)
        barred = [
            [move for move, to in moves.items() if not (at in hopeful and hopeful.issuperset(to))]
            for at, moves in enumerate(options.moves)
        ]
        if not any(barred):
            return options
        options = without(options, barred)


def _with_a_way_out(options: Options) -> set[int]:
    assert options.ends is not None
    before = defaultdict[int, list[int]](list)
    for situation, moves in enumerate(options.moves):
        for there in {each for to in moves.values() for each in to}:
            before[there].append(situation)
    waiting = [at for at, ends in enumerate(options.ends) if ends]
    found = set(waiting)
    for there in waiting:  # It grows, backwards from the ends.
        waiting += (each for each in before[there] if each not in found)
        found.update(before[there])
    return found
