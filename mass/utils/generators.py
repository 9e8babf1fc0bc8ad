"""The random generators that a user's code may hold, and noticing a draw from one."""

import pickle
import random
from typing import Any, Final

import numpy as np

GENERATORS: Final = np.random.Generator, np.random.RandomState, random.Random
GLOBAL_GENERATORS: Final = random, np.random


def generator_state(generator: Any) -> object:
    """Something that changes with any draw from it, and can be compared by `==`."""
    if isinstance(generator, np.random.Generator):
        return pickle.dumps(generator.bit_generator.state)  # It may hold arrays.
    if hasattr(generator, "getstate"):
        return generator.getstate()
    return pickle.dumps(generator.get_state(legacy=False))
