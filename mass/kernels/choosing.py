"""Random choices in kernels. Where every weight is zero, all choices are equally likely.

The weights fill the second half of an array, and entry i is the sum of entries 2i and 2i + 1. Sums
are taken afresh, so a huge weight leaves no rounding error behind when it is removed.
"""

import numpy as np

from mass.kernels.arrays import Reals
from mass.kernels.compiling import step


@step
def random_below(limit: int, rng: np.random.Generator) -> int:
    """A whole number from 0 to `limit` − 1. numba's `rng.integers` would make an array for each."""
    return int(rng.random() * limit)


@step
def normalise(weights: Reals) -> None:
    """Turn weights into probabilities."""
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    for index in range(len(weights)):
        weights[index] = weights[index] / total if total else 1 / len(weights)


@step
def roulette(weights: Reals, rng: np.random.Generator) -> int:
    """An index, drawn in proportion to its weight."""
    normalise(weights)
    mark = rng.random()
    chosen = 0
    for index in range(len(weights)):
        if weights[index] and mark >= 0:
            chosen = index
            mark = mark - weights[index]
    return chosen


@step
def clear(weights: Reals) -> None:
    for index in range(len(weights)):
        weights[index] = 0.0


@step
def one_hot(chosen: int, weights: Reals) -> None:
    clear(weights)
    weights[chosen] = 1.0


def new_sum_trees(trees: int, weights: int) -> Reals:
    """A tree in each row, with every weight zero. Its leaves are all at one depth."""
    return np.zeros((trees, 2 << (weights - 1).bit_length()))


@step
def set_weight(tree: Reals, index: int, weight: float) -> None:
    node = (len(tree) >> 1) + index
    tree[node] = weight
    while node > 1:
        weight += tree[node ^ 1]
        node >>= 1
        tree[node] = weight


@step
def total_weight(tree: Reals) -> float:
    return float(tree[1])


@step
def draw_index(tree: Reals, rng: np.random.Generator) -> int:
    """An index, in proportion to its weight. Some weight must be positive."""
    node = 1
    mark = rng.random() * tree[1]
    first_leaf = len(tree) >> 1
    while node < first_leaf:
        left = tree[2 * node]
        goes_right = int((mark >= left) & (tree[2 * node + 1] > 0))
        node = 2 * node + goes_right
        mark = mark - goes_right * left
    return node - first_leaf
