"""What ZCS and XCS share outside their kernels: their arrays, and their rules as text."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, ClassVar, Final

import numpy as np

from mass.errors import check_count, check_range
from mass.kernels.arrays import Record
from mass.kernels.choosing import new_sum_trees
from mass.learners.classifiers.classifier_system import ClassifierSystem
from mass.learners.classifiers.population import new_population, recycle
from mass.learners.core.learner import Rule
from mass.learners.xcs.cycle import FULL_REWARD, TernaryArrays
from mass.learners.xcs.genes import MOST_REGISTER_BITS, encoding_of, parts_of, read_genes
from mass.learners.xcs.predictions import new_prediction_array
from mass.pomdp.model import Spaces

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
    arrays: TernaryArrays

    def make_arrays(
        self, register_bits: int, cell_bits: int | None, params: Record, state: Record
    ) -> None:
        encoding = encoding_of(self.spaces, cell_bits)
        moves = len(self.spaces.actions)
        bits = Spaces(self.spaces.actions, [range(2)] * len(encoding.shift), 2)
        parts = parts_of(len(bits.symbols), register_bits, moves)
        self._capacity = int(2 * params.population + params.most_newcomers + _SPARE_IDS)
        self.compares_percepts = bool(params.gate)
        self.arrays = TernaryArrays(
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
        parts = self.arrays.parts
        genes = np.zeros(parts.end, np.int64)
        read_genes(self.population, id, genes, parts)
        text = "".join(_SYMBOLS[gene] for gene in genes.tolist())
        ends = np.bincount(self.arrays.encoding.attribute).cumsum().tolist()
        condition = " ".join(text[start:end] for start, end in pairwise([0, *ends]) if end > start)
        action = self.spaces.actions[self.population.classifiers[id].action % parts.moves]
        if parts.move > parts.register:
            condition += ":" + text[parts.register : parts.move]
            action += ":" + text[parts.internal :]
        rule = f"{condition} → {action}"
        return {"rule": rule, "condition": condition, "action": action, **fields}
