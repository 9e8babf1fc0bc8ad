"""Defaults and limits that the command line shows, kept where it can have them at no cost."""

from typing import Final, Literal, get_args

from mass.errors import MazeError, brief, check_count, check_range

VERSION: Final = "0.1.0"

Format = Literal["table", "json", "csv", "markdown", "latex"]
Map = Literal[
    "maze", "steps", "aliasing", "policy", "q-values", "q-steps", "memoryless", "stochastic"
]
Chart = Literal["curves", "types", "latent", "radar", "exploit-steps", "sweep"]
Scale = Literal["linear", "log"]
CHART_SUFFIXES: Final = (".png", ".svg", ".pdf")
Corners = Literal["cut", "blocked"]
Slip = Literal["any", "sideways"]
Export = Literal["transitions", "graphml", "pomdp"]

MAZE_TYPES: Final = ("none", "pseudo", "I", "II", "III")  # by the codes that kernels use
FOOD_REWARD: Final = 1000.0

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
MOST_Q_RUNS: Final = 100_000

Q_RUNS: Final = 11  # odd, so that the median is a run that happened
# The paper prints these two the other way round, but its table follows from this order.
ALPHA: Final = 0.2
GAMMA: Final = 0.71
DISCOUNT: Final = 0.95  # of an exported POMDP; many solvers need one below 1
LEAST_EFFORT: Final = 1e-6
MOST_EFFORT: Final = 10.0


def check_seed(seed: object) -> None:
    check_count("seed", seed, 0, 2**63)


def check_width(inches: float | None) -> None:
    if inches is not None:
        check_range(3, 30, width=inches)


def check_noise(effector_noise: float, detector_noise: float, slip: str = "any") -> None:
    if slip not in get_args(Slip):
        raise MazeError(f"slip must be any or sideways, not {slip!r}")
    for name, noise in (("effector", effector_noise), ("detector", detector_noise)):
        if not 0 <= noise <= 1:
            raise MazeError(f"{name} noise is a probability from 0 to 1, not {noise}")


def check_settings(seed: int, q_runs: int, alpha: float, gamma: float, effort: float) -> None:
    rules = (
        (seed >= 0, f"the seed must not be negative, and is {brief(seed)}"),
        (q_runs >= 0, f"the number of runs must not be negative, and is {brief(q_runs)}"),
        (q_runs <= MOST_Q_RUNS, f"the limit is {MOST_Q_RUNS:,} runs, not {brief(q_runs)}"),
        (0 < alpha <= 1, f"alpha must be above 0 and at most 1, not {alpha}"),
        (0 <= gamma <= 1, f"gamma must be from 0 to 1, not {gamma}"),
        (
            LEAST_EFFORT <= effort <= MOST_EFFORT,
            f"effort must be from {LEAST_EFFORT:g} to {MOST_EFFORT:g}, not {effort}",
        ),
    )
    for holds, message in rules:
        if not holds:
            raise MazeError(message)
