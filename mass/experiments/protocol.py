"""How runs are made: their length and their kinds of trial, and the processes that make them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Final, NamedTuple

from mass.errors import MazeError
from mass.problem.conditions import MOST_CAP
from mass.utils.options import Option, Parallel, Seeded, real, switch, text, whole

if TYPE_CHECKING:
    from mass.experiments.tasks import Task
    from mass.learners.agent import Agent

MAZE_TRIALS: Final = 1000
MOST_BATCH: Final = 100_000  # trials, whose starts are drawn beforehand
# The kinds of task whose paper gives all learners one protocol, in which every trial explores.
WITH_PUBLISHED_PROTOCOL: Final = ("gridworld", "multiplexer")
MAZE_GAP: Final = 10  # trials between measurements, for each MAZE_TRIALS in a run
_WIDEST_MAZE_GAP: Final = 100  # Convergence is judged on several measurements.
_MOST_TRIALS: Final = 100_000_000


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


@dataclass(frozen=True, kw_only=True)
class Protocol(Seeded):
    """None leaves the choice to the agent, and then to the task."""

    trials: Annotated[
        int | None,
        Option(
            whole(1, _MOST_TRIALS),
            "Trials in each run, before any final ones. An explore and an exploit trial count as "
            "one. By default 1,000 on a maze, or more if the agent needs them.",
            "N",
        ),
    ] = None
    final_trials: Annotated[
        int | None,
        Option(
            whole(0, _MOST_TRIALS),
            "More exploit trials to end each run, with no exploring between them. By default "
            "those that the agent needs, if any.",
            "N",
        ),
    ] = None
    explore_only: Annotated[
        bool | None,
        Option(
            switch,
            "Make only explore trials before any final ones, or alternate them with exploit "
            "trials. By default they alternate, unless the agent needs otherwise.",
            flag="--explore-only/--no-explore-only",
        ),
    ] = None
    count_explore: Annotated[
        bool, Option(switch, "Count explore trials too, and not only exploit trials.")
    ] = False
    explore_cap: Annotated[
        int | None,
        Option(
            whole(1, MOST_CAP),
            "The steps at which an explore trial is cut. On a maze the default is 4 times the cap.",
            "N",
        ),
    ] = None
    every: Annotated[
        int | None,
        Option(
            whole(1, MOST_BATCH),
            "Trials between measurements. By default a fiftieth of the run or, on a maze, 10 for "
            "each 1,000 trials, from 10 to 100.",
            "N",
        ),
    ] = None
    until_converged: Annotated[
        bool, Option(switch, "End each run once its correctness has settled.")
    ] = False
    times_cpu: bool = False  # whether each run keeps the CPU seconds of its training

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count_explore and not self.explore_only:
            for name, value in (("trials", self.trials), ("every", self.every)):
                if value and value % 2:
                    raise MazeError(f"{name} must be even when explore trials count, not {value}")

    def for_agent(self, agent: "Agent", task: "Task") -> "Protocol":
        """With the agent's own protocol for whatever was left open."""
        if task.facts.task_kind in WITH_PUBLISHED_PROTOCOL:
            return self
        needs = agent.needs
        own = self
        if self.explore_only is None:
            own = replace(own, explore_only=needs["explore_only_needed"])
        if self.final_trials is None:
            own = replace(own, final_trials=needs["final_trials_needed"])
        needed = needs["trials_needed"] * (2 if own.counts_both_on(task) else 1)
        return replace(own, trials=self.trials or max(needed, task.trials))

    def measured_at_ends(self, agent: "Agent", task: "Task") -> "Protocol":
        """The same as `for_agent`, with a measurement only as each phase ends."""
        own = self.for_agent(agent, task)
        return replace(own, every=min(own.trials_on(task), MOST_BATCH))

    def trials_on(self, task: "Task") -> int:
        return self.trials or task.trials

    def every_on(self, task: "Task") -> int:
        trials = self.trials_on(task)
        if task.facts.task_kind == "maze":
            usual = min(MAZE_GAP * max(1, trials // MAZE_TRIALS), _WIDEST_MAZE_GAP)
        else:
            usual = min(max(1, trials // 50), MOST_BATCH)
        gap = self.every or usual
        return gap + gap % 2 if self.counts_both_on(task) else gap

    def counts_both_on(self, task: "Task") -> bool:
        """Where there is only one kind of trial, `count_explore` changes nothing."""
        return bool(self.count_explore and task.exploit_cap and not self.explore_only)

    def phases(self, task: "Task") -> list[Phase]:
        """The trials that explore, and then any final phase of exploit trials alone."""
        exploit_cap = 0 if self.explore_only else task.exploit_cap
        explore_cap = self.explore_cap or task.explore_cap
        worth = 2 if self.counts_both_on(task) else 1
        first = Phase(self.trials_on(task) // worth, explore_cap, exploit_cap, worth)
        final = Phase(self.final_trials or 0, 0, task.exploit_cap or task.explore_cap)
        return [first, final] if final.trials else [first]


@dataclass(frozen=True, kw_only=True)
class Resources(Parallel):
    """Where the runs are made, and how long they may take."""

    scheduler: Annotated[
        str | None,
        Option(text, "The address of a dask.distributed cluster to send the runs to.", "ADDRESS"),
    ] = None
    time_limit: Annotated[
        float | None,
        Option(
            real(0.001, 1_000_000),
            "The seconds after which a run of your own agent is stopped, and fails.",
            "SECONDS",
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scheduler:
            self.refuse(["jobs"], "does nothing with --scheduler, whose workers make the runs")
