"""Defaults and limits that several parts share, kept where the command line has them at no cost."""

from typing import Final, Literal

from mass.errors import check_range

VERSION: Final = "0.2.0"

Format = Literal["table", "json", "csv", "markdown", "latex"]
Map = Literal[
    "maze",
    "steps",
    "aliasing",
    "policy",
    "q-values",
    "q-steps",
    "memoryless",
    "stochastic",
    "controller",
]
Chart = Literal["curves", "types", "latent", "radar", "exploit-steps", "sweep"]
Scale = Literal["linear", "log"]
CHART_SUFFIXES: Final = (".png", ".svg", ".pdf")
Export = Literal["transitions", "graphml", "pomdp", "controller"]

MAZE_TYPES: Final = ("none", "pseudo", "I", "II", "III")  # by the codes that kernels use
FOOD_REWARD: Final = 1000.0
EPISODE_CAP: Final = 1000  # steps, where nothing else limits an episode
NEGLIGIBLE: Final = 1e-6  # the discounted share of walks that may be cut without a mention

ENVIRONMENTS: Final = ("corridor", "grid", "rmpx", "simple-maze")
# Kozlowski and Unold's Table 3: its agents, and the faults of their code that its figures rest on.
_ACS2_VARIANTS: Final = ("acs2", "acs2-oiq", "acs2-ga", "acs2-ga-oiq")
PUBLISHED_AGENTS: Final = ("acs", *_ACS2_VARIANTS, "yacs", "dyna-q")
PUBLISHED_SETTINGS: Final = {
    "grid.misplaced_wall": True,
    "simple-maze.count_unreliable": True,
    **{
        f"{agent}.{fault}": True
        for agent in _ACS2_VARIANTS
        for fault in ("loose_subsumption", "weigh_numerosity")
    },
    "yacs.guided": False,
    "yacs.prune_oscillating": True,
    # What Orhand's stored results rest on.
    **{f"{agent}.loose_subsumption": True for agent in ("bacs", "pepacs", "beacs")},
    "pepacs.collapse_unchanged": True,
    "beacs.settling_trials": 500,
}
RUNS: Final = 50
LEADERBOARD_RUNS: Final = 3
MOVING_WINDOW: Final = 50  # exploit trials
CHECK_SECONDS: Final = 60.0  # that `mass check` waits for an agent
MOST_JOBS: Final = 1024

Q_RUNS: Final = 11  # odd, so that the median is a run that happened
# The paper prints these two the other way round, but its table follows from this order.
ALPHA: Final = 0.2
GAMMA: Final = 0.71
LEAST_EFFORT: Final = 1e-6
MOST_EFFORT: Final = 10.0


def check_width(inches: float | None) -> None:
    if inches is not None:
        check_range(3, 30, width=inches)
