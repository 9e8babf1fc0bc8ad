"""The options of `mass.export`, and which of them each form can hold."""

from dataclasses import dataclass
from typing import Annotated, Final, Literal

from mass.defaults import Export
from mass.measures.options import Tolerating
from mass.problem.conditions import CONDITIONS, NOISES, Conditions
from mass.problem.reading import Reading
from mass.utils.options import Keywords, Option, one_of, switch


@dataclass(frozen=True, kw_only=True)
class Exporting(Tolerating):
    by: Annotated[
        Literal["percept", "cell"],
        Option(
            one_of("percept", "cell"),
            "Whether transitions are between percepts or between cells.",
            "percept|cell",
        ),
    ] = "percept"
    memory: Annotated[
        bool, Option(switch, "Write the smallest optimal controller, and not the solver's plan.")
    ] = False


EXPORTING: Final = (Exporting, Conditions, Reading)

_GEOMETRY: Final = ("moves", "toroidal", "corners")
_HOLDS: Final = {
    "transitions between percepts": ("by", *_GEOMETRY, "sensor", *NOISES),
    "transitions between cells": ("by", *_GEOMETRY, "effector_noise", "slip"),
    "a graph": (*_GEOMETRY, "sensor", "starts"),
    "a POMDP": [each for each in CONDITIONS if each not in ("cap", "absorbing_ends")],
    "a controller": ("effort", "memory", "tolerance", *CONDITIONS),
}


def checked_for(to: Export, options: Keywords) -> Exporting:
    """Its own options, once any that the form would drop has been refused."""
    exporting = Exporting.among(options)
    forms = {"graphml": "a graph", "pomdp": "a POMDP", "controller": "a controller"}
    form = forms.get(to, f"transitions between {exporting.by}s")
    for group in (exporting, Conditions.among(options)):
        group.refuse(group.declared().keys() - _HOLDS[form], f"does not apply to {form}")
    if not exporting.memory:
        exporting.refuse(["tolerance"], "does nothing without --memory")
    return exporting
