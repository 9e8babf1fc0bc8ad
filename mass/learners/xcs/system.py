"""What ZCS and XCS share outside their kernels: their arrays, and their rules as text."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, ClassVar, Final

import numpy as np

from mass.errors import check_count, check_range
from mass.kernels.arrays import Record
from mass.kernels.sum_tree import new_sum_trees
from mass.learners.classifiers.patterns import unpacked
from mass.learners.classifiers.population import new_population, recycle
from mass.learners.classifiers.system import ClassifierSystem
from mass.learners.core.learner import Rule
from mass.learners.xcs.cycle import FULL_REWARD, Arrays
from mass.learners.xcs.encoding import encoding_of
from mass.learners.xcs.genes import parts_of
from mass.learners.xcs.predictions import new_prediction_array
from mass.learners.xcs.register import MOST_REGISTER_BITS
from mass.pomdp.spaces import Spaces

MOST_POPULATION: Final = 100_000
SHARED_PARAMS: Final = {
    **dict.fromkeys(("beta", "gamma", "chi", "mu", "wildcards", "register_wildcards"), "f8"),
    **dict.fromkeys(("population", "most_newcomers"), "i8"),  # the latter in one step
    **dict.fromkeys(("gate", "flip_move_bits"), "?"),
}
SHARED_STATE: Final = {"register": "i8", "action": "i8", "largest_reward": "f8", "explore": "?"}
_SPARE_IDS: Final = 2048  # so that a small population is not recycled every few steps
_SYMBOLS: Final = "01#"  # The wildcard is -1.


def check_shared(
    population: int, register_bits: int, cell_bits: int | None, **rates: float
) -> None:
    check_count("population", population, 4, MOST_POPULATION)
    check_count("register_bits", register_bits, 0, MOST_REGISTER_BITS)
    if cell_bits is not None:
        check_count("cell_bits", cell_bits, 2, 3)
    check_range(0, 1, **rates)


class TernarySystem(ClassifierSystem):
    """A classifier system that matches the bits of the percept and of a register."""

    fields: ClassVar[Mapping[str, str]]  # of its classifiers
    arrays: Arrays

    def make_arrays(
        self, register_bits: int, cell_bits: int | None, params: Record, state: Record
    ) -> None:
        encoding, moves = encoding_of(self.spaces, cell_bits), len(self.spaces.actions)
        bits = Spaces(self.spaces.actions, [range(2)] * len(encoding.shift), 2)
        parts = parts_of(len(bits.symbols), register_bits, moves)
        self._capacity = int(2 * params.population + params.most_newcomers + _SPARE_IDS)
        self.compares_percepts = bool(params.gate)
        self.arrays = Arrays(
            population=new_population(bits, **self.fields),
            encoding=encoding,
            input=np.zeros(parts.move, np.int64),
            previous_input=np.zeros(parts.move, np.int64),
            offspring=np.zeros((2, parts.end), np.int64),
            predictions=new_prediction_array(int(params.population), moves),
            wheels=new_sum_trees(2, self._capacity),
            buckets=np.zeros(1 << self._capacity.bit_length(), np.int32),
            parts=parts,
            params=params,
            state=state,
        )

    def make_room(self) -> None:
        """The population is capped, so it is given all its room at once."""
        self.hold(recycle(self.population))
        if len(self.population.classifiers) < self._capacity:
            self.reserve(self._capacity)

    def most_choices(self) -> int:
        return max(len(self.spaces.actions), int(self.arrays.params.population))

    def in_reward_units(self, value: float) -> float:
        """A strength, prediction or error, on the scale of the task's own rewards."""
        return float(value * ((self.arrays.state.largest_reward or FULL_REWARD) / FULL_REWARD))

    def rule(self, id: int, **fields: Any) -> Rule:
        """Each attribute's bits are a word. The register's symbols follow a colon."""
        this, parts = self.population.classifiers[id], self.arrays.parts
        symbols = unpacked(self.population.conditions[id], int(parts.register), 1)
        pairs = zip(self.arrays.encoding.attribute.tolist(), symbols, strict=True)
        condition = " ".join(
            "".join(_SYMBOLS[symbol] for _, symbol in word)
            for _, word in groupby(pairs, key=lambda pair: pair[0])
        )
        internal, move = divmod(int(this.action), int(parts.moves))
        action = self.spaces.actions[move]
        if bits := range(parts.move - parts.register):
            mask, value = int(this.register_mask), int(this.register_value)
            condition += ":" + "".join(str(value >> b & 1) if mask >> b & 1 else "#" for b in bits)
            action += ":" + "".join(_SYMBOLS[internal // 3**b % 3 - 1] for b in bits)
        return {
            "rule": f"{condition} → {action}",
            "condition": condition,
            "action": action,
        } | fields
