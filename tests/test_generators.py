import random

import numpy as np
import pytest

from mass.utils.generators import generator_state


@pytest.mark.parametrize(
    "generator",
    [
        np.random.default_rng(0),
        np.random.Generator(np.random.MT19937(0)),
        np.random.RandomState(0),
        np.random.RandomState(np.random.PCG64(0)),
        random.Random(0),
    ],
)
def test_a_generators_state_changes_with_a_draw_and_only_then(generator):
    before = generator_state(generator)
    assert generator_state(generator) == before
    generator.random()
    assert generator_state(generator) != before
