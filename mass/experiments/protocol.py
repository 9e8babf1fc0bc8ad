"""How runs are made."""

from dataclasses import dataclass
from typing import Final, NamedTuple

from mass.defaults import MOST_JOBS, check_seed
from mass.errors import MazeError, check_count, check_range
from mass.experiments.tasks import MOST_BATCH, Task, checkpoint_gap
from mass.problem.conditions import MOST_CAP

_MOST_TRIALS: Final = 100_000_000
_MOST_SECONDS: Final = 1_000_000


class Phase(NamedTuple):
    """A stretch of a run. Where both kinds of trial alternate, `trials` are the exploit ones."""

    trials: int
    explore_cap: int  # 0 for no trials of this kind
    exploit_cap: int
    worth: int = 1  # what each adds to the count: 2 if its explore trial counts as well

    @property
    def cap(self) -> int:
        """Of the trials whose steps are recorded."""
        return self.exploit_cap or self.explore_cap


@dataclass(frozen=True)
class Protocol:
    """None leaves the choice to the task."""

    seed: int = 0
    trials: int | None = None
    every: int | None = None
    until_converged: bool = False
    final_trials: int = 0
    explore_only: bool = False
    count_explore: bool = False  # whether explore trials count too, where the two kinds alternate
    explore_cap: int | None = None
    times_cpu: bool = False  # whether each run keeps the CPU seconds of its training

    def __post_init__(self) -> None:
        check_seed(self.seed)
        check_count("final_trials", self.final_trials, 0, _MOST_TRIALS)
        for name, value, most in (
            ("trials", self.trials, _MOST_TRIALS),
            ("every", self.every, MOST_BATCH),
        ):
            if value is not None:
                check_count(name, value, 1, most)
                if self.count_explore and not self.explore_only and value % 2:
                    raise MazeError(f"{name} must be even when explore trials count, not {value}")
        if self.explore_cap is not None:
            check_count("explore_cap", self.explore_cap, 1, MOST_CAP)

    def trials_on(self, task: Task) -> int:
        return self.trials or task.trials

    def every_on(self, task: Task) -> int:
        gap = self.every or checkpoint_gap(self.trials_on(task), task.maze is not None)
        return gap + gap % 2 if self.counts_both_on(task) else gap

    def counts_both_on(self, task: Task) -> bool:
        """Where there is only one kind of trial, `count_explore` changes nothing."""
        return bool(self.count_explore and task.exploit_cap and not self.explore_only)

    def phases(self, task: Task) -> list[Phase]:
        """The trials that explore, and then any final phase of exploit trials alone."""
        exploit_cap = 0 if self.explore_only else task.exploit_cap
        explore_cap = self.explore_cap or task.explore_cap
        worth = 2 if self.counts_both_on(task) else 1
        first = Phase(self.trials_on(task) // worth, explore_cap, exploit_cap, worth)
        final = Phase(self.final_trials, 0, task.exploit_cap or task.explore_cap)
        return [first, final] if final.trials else [first]


class Resources(NamedTuple):
    """Where the runs are made, and how many seconds one of a user's agent may take."""

    jobs: int = 1
    scheduler: str | None = None
    time_limit: float | None = None

    def checked(self) -> "Resources":
        check_count("jobs", self.jobs, 1, MOST_JOBS)
        if self.time_limit is not None:
            check_range(0.001, _MOST_SECONDS, time_limit=self.time_limit)
        return self
