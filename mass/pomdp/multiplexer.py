"""The real multiplexer: one step, in which the first reals say which of the rest is the answer.

A real above 0.5 is the bit 1. A flag follows the reals, and the right answer turns it from 0 to 1.
"""

from collections.abc import Generator, Iterable
from typing import Final

import numpy as np

from mass.defaults import FOOD_REWARD
from mass.errors import MazeError, check_range
from mass.kernels.arrays import Offsets, Reals
from mass.pomdp.gym.discretiser import MOST_SYMBOLS, Discretiser
from mass.pomdp.model import POMDP, Spaces, deterministic_pomdp
from mass.pomdp.sampling import EnvState, new_env_state

_ADDRESS_BITS: Final = {address + 2**address: address for address in range(1, 8)}
_MOST_TESTS: Final = 5000  # inputs, each with both actions


class Multiplexer:
    trials = 15_000

    def __init__(self, bits: int = 3, bins: int = 10) -> None:
        if bits not in _ADDRESS_BITS:
            raise MazeError(f"bits must be one of {', '.join(map(str, _ADDRESS_BITS))}, not {bits}")
        check_range(2, MOST_SYMBOLS, bins=bins)
        self.bits = bits
        self.bins = bins
        self.spaces = Spaces("01", [*[range(bins)] * bits, (0, bins - 1)], bins)
        self.is_sampled = bins**bits > _MOST_TESTS

    def answers(self, reals: Reals) -> Offsets:
        """For the input in each row."""
        signal = reals > 0.5
        address = _ADDRESS_BITS[self.bits]
        chosen = address + signal[:, :address] @ 2 ** np.arange(address)[::-1]
        return np.asarray(signal[np.arange(len(reals)), chosen], np.int64)

    def pomdp(self, reals: Reals) -> POMDP:
        """A state for each input, then one for its wrong answer, and then one for its right one."""
        states = np.arange(len(reals))
        successor = states[:, None] + len(reals) * (1 + (self.answers(reals)[:, None] == (0, 1)))
        flagged = [np.column_stack([reals, np.full(len(reals), flag)]) for flag in (0, 1)]
        is_goal = np.repeat([False, False, True], len(reals))
        return deterministic_pomdp(
            successor.astype(np.int32),
            FOOD_REWARD * is_goal,
            is_goal,
            np.concatenate([states, states, states + len(reals)]),
            Discretiser(0, 1, self.bins)(np.concatenate(flagged)),
        )

    def env_states(
        self, rng: np.random.Generator, batches: Iterable[int]
    ) -> Generator[EnvState, None, None]:
        """For each batch, the POMDP of its own inputs."""
        for trials in batches:
            yield new_env_state(self.pomdp(rng.random((trials, self.bits))), np.arange(trials))

    def test_inputs(self, rng: np.random.Generator) -> Reals:
        """The middle of every combination of bins, or of a sample of them."""
        if self.is_sampled:
            chosen = rng.integers(self.bins, size=(_MOST_TESTS, self.bits))
        else:
            chosen = np.indices([self.bins] * self.bits).reshape(self.bits, -1).T
        return (chosen + 0.5) / self.bins
