"""The measures of a maze that might tell how a learner will do there, each as one number."""

from collections.abc import Callable
from math import inf, nan
from typing import Final, Literal, NamedTuple

from mass.defaults import MAZE_TYPES
from mass.measures.options import Measuring
from mass.measures.profile import Profile

SIZE: Final = "empty_cells"
DISTANCE: Final = "phi"


class Predictor(NamedTuple):
    label: str
    needs: Literal["layout", "search", "q-learning", "memory"] = "layout"
    derive: Callable[[Profile], float | None] | None = None  # unless it is a field of the profile


def _cost_of_aliasing(profile: Profile) -> float | None:
    return profile.phi_star and profile.phi_star / profile.phi


def _window(profile: Profile) -> float | None:
    """A maze in which no window will do ranks above all others."""
    return inf if profile.window_to_be_optimal_exists is False else profile.window_to_be_optimal


PREDICTORS: Final = {
    SIZE: Predictor("empty cells"),
    DISTANCE: Predictor("mean distance φ"),
    "max_steps": Predictor("greatest distance"),
    "density": Predictor("density"),
    "aliasing_type": Predictor("aliasing type", derive=lambda p: MAZE_TYPES.index(p.aliasing_type)),
    "aliasing_number": Predictor("aliasing cells"),
    "max_valency": Predictor("highest valency"),
    "longest_chain": Predictor("longest chain", derive=lambda p: max(p.chain_lengths, default=0)),
    "communicating_cells": Predictor("communicating cells"),
    "phi_star_over_phi": Predictor("φ*/φ", "search", _cost_of_aliasing),
    "psi": Predictor("ψ", "q-learning"),
    "memory_gap": Predictor("memory gap", "search"),
    "memory_bits": Predictor("bits", "memory"),
    "window_to_be_optimal": Predictor("window", "memory", _window),
}


def predictors_taken(measuring: Measuring) -> list[str]:
    """The names of those that an analysis with these options gives."""
    is_taken = {
        "layout": True,
        "search": not measuring.quick,
        "q-learning": not measuring.quick and measuring.q_runs > 0,
        "memory": measuring.memory,
    }
    return [name for name, each in PREDICTORS.items() if is_taken[each.needs]]


def value_of(name: str, profile: Profile) -> float:
    """NaN if it was not found, or has only bounds."""
    derive = PREDICTORS[name].derive
    value = derive(profile) if derive else getattr(profile, name)
    return nan if value is None else float(value)
