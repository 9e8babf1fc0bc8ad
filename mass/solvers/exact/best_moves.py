"""These are in `optimal_plans.py`."""

from mass.solvers.exact.optimal_plans import Adviser

__all__ = ["Adviser"]
