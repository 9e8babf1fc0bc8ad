"""`mass.Controller`: a machine with the names of its actions and observations."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from typing import Any, Final

import numpy as np

from mass.controller.machine import OTHER, Machine, rule_for
from mass.errors import MazeError, brief_line
from mass.pomdp.model import Percept, entries
from mass.utils.escaping import printable

ANY: Final = "*"  # the name of OTHER


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Controller:
    """A finite-state controller, as `mass.export` writes it and `mass.load` reads it back.

    It is a policy, whose memory is the number of its internal state.

    Attributes:
        problem: The name of the maze or the POMDP for which it was made.
        conditions: Those under which it was made, as keywords of `mass.score`.
        steps: In a maze, the mean steps to food that it promises. It may take fewer.
        value: On a POMDP, the expected discounted reward that it promises. It may earn more.
        estimated: Whether that promise is of a model that rests on a sample.
        actions: Their names, by number.
        observations: The name of each, with the percepts that count as it.
        notes: What its export had to say.

    >>> import mass
    >>> _ = mass.export("woods100", "plan.json")
    >>> controller = mass.load("plan.json")
    >>> controller
    <Controller for woods100: 6 states, 2.334 steps or fewer>
    >>> controller((1, 1, 0, 1, 1, 1, 1, 1), None, None)  # At the west end, it goes east.
    (2, 1)
    """

    problem: str
    conditions: Mapping[str, Any]
    steps: float | None = None
    value: float | None = None
    estimated: bool = False
    actions: tuple[str, ...]
    observations: Mapping[str, tuple[Percept, ...]]  # in the machine's order, with any ANY last
    machine: Machine
    notes: tuple[str, ...] = ()

    @property
    def states(self) -> int:
        """How many internal states it has."""
        return self.machine.states

    def __call__(
        self, percept: Percept, last_action: int | None, memory: int | None
    ) -> tuple[int | list[float], int]:
        """An action, or a probability for each, and the next internal state."""
        machine = self.machine
        rule = rule_for(machine, memory or 0, self._observation(percept))
        choice = machine.choice.item(rule)
        following = machine.following.item(rule)
        if choice < len(self.actions):
            return choice, following
        chances = np.zeros(len(self.actions))
        for entry in entries(machine.choices, choice):
            chances[machine.choices.outcome[entry]] = machine.choices.probability[entry]
        return chances.tolist(), following

    def _observation(self, percept: Any) -> int:
        """A misreading may be of no percept that is listed, but it has the shape of one."""
        with suppress(TypeError):
            if (seen := self.number_of.get(tuple(percept))) is not None:
                return seen
            if all(isinstance(each, int | np.integer) for each in percept):
                return OTHER
        raise MazeError(
            f"a controller takes a percept, not {brief_line(percept)}; "
            "model.wrap(controller) takes an environment's own observations"
        )

    def __repr__(self) -> str:
        return f"<Controller for {self.summary}>"

    @property
    def summary(self) -> str:
        """Its problem, its size and its promise, on one line."""
        text = f"{printable(self.problem)}: {self.states:,} state{'s' * (self.states > 1)}"
        text += ", in an estimated model" * self.estimated
        if self.steps is not None:
            return f"{text}, {_figures(self.steps, 4, ROUND_CEILING)} steps or fewer"
        if self.value is not None:
            return f"{text}, value {_figures(self.value, 6, ROUND_FLOOR)} or more"
        return text

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the machine's observations."""
        return {n: name for n, name in enumerate(self.observations) if name != ANY} | {OTHER: ANY}

    @cached_property
    def number_of(self) -> dict[Percept, int]:
        """The machine's observation for each percept that is listed."""
        listed = self.observations
        return {each: n for n, name in self.names.items() for each in listed.get(name, ())}

    def mixture(self, choice: int) -> dict[str, float]:
        """The chance of each action that one of the machine's choices can give."""
        rows = self.machine.choices
        return {
            self.actions[rows.outcome[entry]]: rows.probability.item(entry)
            for entry in entries(rows, choice)
        }


def _figures(bound: float, figures: int, rounding: str) -> str:
    """A bound to so many figures, rounded so that it still holds.

    >>> _figures(19.3713684, 6, ROUND_FLOOR), _figures(2.9, 4, ROUND_CEILING)
    ('19.3713', '2.9')
    """
    return f"{float(Context(figures, rounding).create_decimal(f'{bound:.12g}')):.{figures}g}"
