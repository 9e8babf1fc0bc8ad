"""These are in `needed.py`."""

from mass.solvers.controllers.needed import MOST_BITS, bits, optimal_plans, proven_bits

__all__ = ["MOST_BITS", "bits", "optimal_plans", "proven_bits"]
