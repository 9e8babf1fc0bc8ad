"""The options of `mass.counterexample`. The command line reads them as it starts."""

from dataclasses import dataclass
from typing import Annotated, Final

from mass.experiments.protocol import Protocol, Resources
from mass.generation.options import ORDERING
from mass.problem.conditions import MAZE_RULES, NOISES, Conditions
from mass.utils.options import Effort, Option, real


@dataclass(frozen=True, kw_only=True)
class Failing(Effort):
    """What it is to fail, and how long to look for it."""

    tolerance: Annotated[
        float,
        Option(
            real(0, 1000),
            "The share by which a run may miss the optimum. To fail is to miss it by more, in "
            "most runs.",
            "X",
        ),
    ] = 0.1


SEARCHING: Final = (
    Failing,
    Protocol.only("trials", "final_trials", "explore_only", "count_explore", "explore_cap", "seed"),
    Resources.without("scheduler"),
    ORDERING,
    Conditions.only(*MAZE_RULES, *NOISES, "cap"),
)
