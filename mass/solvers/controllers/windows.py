"""Policies that act on a *window*: the latest observations, and perhaps the actions between them.

Such a policy is a controller whose memory changes in a fixed way. So it is a controller of one
state in the problem that has the window as its observation, and the same searches find it.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.pomdp.model import Distributions, chosen_rows, entry_rows, explicit
from mass.solvers.controllers.evaluation import Trials
from mass.solvers.controllers.needed import Needed, controller_of_size, narrowed
from mass.solvers.controllers.options import (
    Options,
    Unfolded,
    arrivals,
    every_option,
    unfolded,
    without_twins,
)
from mass.solvers.controllers.table import ControllerTable

_SHARE: Final = 0.2  # of the usual room for options, where trials must end and so moves are many

History = tuple[
    int, ...
]  # what a window holds before its last observation. At a start it is empty.


class Window(NamedTuple):
    percepts: int
    has_actions: bool

    def remember(self, history: History, seen: int, move: int) -> History:
        """The history after a move.

        >>> Window(3, False).remember((7, 8), 9, 0), Window(2, True).remember((8, 1), 9, 0)
        ((8, 9), (9, 0))
        """
        latest = (seen, move) if self.has_actions else (seen,)
        return (
            (*history, *latest)[-len(latest) * (self.percepts - 1) :] if self.percepts > 1 else ()
        )

    def unfold(self, options: Options, effort: float = 1) -> Unfolded:
        return unfolded(options, (), self.remember, effort)

    def controller(
        self, views: list[tuple[History, int]], moves: dict[int, int]
    ) -> ControllerTable:
        """From a move for some of the views. Each history is an internal state."""
        number: dict[History, int] = {(): 0}
        table = ControllerTable()
        for view, move in moves.items():
            history, seen = views[view]
            internal = number.setdefault(history, len(number))
            following = number.setdefault(self.remember(history, seen, move), len(number))
            table[internal, seen] = move, following
        return table


def policy_with(window: Window, options: Options, effort: float = 1) -> ControllerTable | None:
    """One that keeps to the options, or None if there is none. It may raise `UndecidedError`."""
    distinct = options if window.has_actions else without_twins(options)
    seeing, _, views = window.unfold(distinct, effort * (_SHARE if options.ends else 1))
    table = controller_of_size(seeing, 1, effort)
    return table and window.controller(views, {view: rule[0] for (_, view), rule in table.items()})


def shortest_window(options: Options, effort: float = 1) -> Needed:
    """Of percepts alone, with which a policy keeps to the options."""

    def attempt(size: int) -> ControllerTable | None:
        return policy_with(Window(size, has_actions=False), options, effort)

    return narrowed(Needed(), attempt, counts_states=False)


def trials_with(window: Window, trials: Trials, effort: float = 1) -> tuple[Trials, Unfolded]:
    """The trials in which the window is what is observed. It may raise `UndecidedError`."""
    model = trials.model
    seeing = window.unfold(every_option(model, effort), effort)
    state = entry_rows(model.observations)[seeing.origin]
    actions = model.cost.shape[1]
    rows, _ = chosen_rows(
        arrivals(model, effort), np.add.outer(state * actions, range(actions)).ravel()
    )
    targets = [each for moves in seeing.options.moves for to in moves.values() for each in to]
    start = model.start[state] * model.observations.probability[seeing.origin]
    start[len(seeing.options.starts) :] = 0
    larger = model._replace(
        cost=model.cost[state],
        transitions=rows._replace(outcome=np.array(targets, np.int32)),
        observations=explicit(Distributions(np.array(seeing.options.observation, np.int32))),
        start=start,
    )
    return trials._replace(model=larger, fall=trials.fall[state]), seeing
