"""The critical-difference diagram, for `mass compare`."""

from mass.show.charts.ranks import critical_difference_diagram

__all__ = ["critical_difference_diagram"]
