"""These are in `optima.py`."""

from mass.solvers.hsvi.optima import NoisyAdviser

__all__ = ["NoisyAdviser"]
