"""What is kept of a run, the summary of a task's runs by one agent, and the pooling of those."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from math import hypot
from statistics import mean, stdev
from typing import Any, Final, Protocol, TypeVar

from mass.experiments.key import AgentKey, ProtocolKey, RunKey, TaskFacts, TaskKey, frozen
from mass.experiments.protocol import WITH_PUBLISHED_PROTOCOL
from mass.problem.conditions import unusual
from mass.utils.escaping import printable
from mass.utils.iterables import grouped
from mass.utils.settings import base_name, labelled

MEASURES: Final = (
    *("correctness", "cut_share", "convergence", "rules", "experience", "knowledge"),
    *("generalisation", "reward", "steps", "steps_to_final_policy", "trial_seconds"),
    *("value", "online_steps", "fall_share"),
)
_WITH_ERRORS: Final = ("correctness", "value", "online_steps")
PROTOCOL: Final = ProtocolKey._fields


@dataclass(frozen=True, kw_only=True)
class Configuration(TaskFacts):
    """The task, the agent and the protocol. A figure that does not apply is None."""

    agent: str
    settings: dict[str, Any]  # the agent's, with its defaults
    revision: int | None = None  # of a built-in learner
    code_hash: str | None = None  # of a user's agent
    code_parts: dict[str, str] = field(default_factory=dict)  # see `versions`
    trials_needed: int = 0  # as the agent states
    final_trials_needed: int = 0
    explore_only_needed: bool | None = None
    seed: int
    trials: int
    every: int | None = None  # trials between checkpoints
    until_converged: bool = False
    final_trials: int = 0  # exploit trials alone, after `trials`
    explore_only: bool = False
    count_explore: bool = False  # whether `trials`, `every` and convergence count explore trials
    explore_cap: int | None = None  # if it is not the task's own

    @property
    def task_key(self) -> TaskKey:
        """Equal for the same task under the same conditions."""
        settings = frozen(self.task_settings)
        hashes = self.task_hash, self.environment_hash
        return TaskKey(self.task, *hashes, settings, self.walk_cap, self.forfeit)

    @property
    def agent_key(self) -> AgentKey:
        """Equal for the same agent with the same settings, however they were given."""
        return AgentKey(base_name(self.agent), frozen(self.settings), self.revision, self.code_hash)

    @property
    def pool_key(self) -> tuple[TaskKey, AgentKey, ProtocolKey]:
        """Equal for runs that can be pooled: those that differ only in seed or number."""
        protocol = ProtocolKey(*(getattr(self, name) for name in PROTOCOL))
        return self.task_key, self.agent_key, protocol

    @property
    def run_key(self) -> RunKey:
        return RunKey(*self.pool_key, self.seed)

    @property
    def is_scored(self) -> bool:
        """Whether it comes from `mass.score`, so that its training is known only in steps."""
        return not self.trials

    @property
    def shortfall(self) -> str | None:
        """What to say if the runs were shorter than the agent needs, or of another kind."""
        needed = self.trials_needed * (2 if self.count_explore else 1)
        is_shorter = self.trials < needed or self.final_trials < self.final_trials_needed
        has_choice = self.task_kind not in WITH_PUBLISHED_PROTOCOL
        is_other_kind = has_choice and self.explore_only_needed not in (None, self.explore_only)
        if not (is_shorter or is_other_kind):
            return None
        options = {"trials": needed, "final-trials": self.final_trials_needed}
        flags = [f"--{option} {count}" for option, count in options.items() if count]
        if is_other_kind:
            flags.append("--explore-only" if self.explore_only_needed else "--no-explore-only")
        what = "fewer trials" if is_shorter else "another kind of run"
        return f"had {what} than it needs ({' '.join(flags)})"


@dataclass(frozen=True, kw_only=True, slots=True)
class Run:
    """One training of a new learner. The measures are those at its end."""

    run: int
    seed: int = 0
    error: str | None = None  # the traceback, or how its process ended
    notes: tuple[str, ...] = ()
    optimal: bool | None = None
    solved: bool | None = None
    reached_phi_star: bool | None = None
    correctness: float | None = None
    correctness_error: float | None = None  # 0 when exact
    cut_share: float | None = None
    fall_share: float | None = None  # None where there is no enemy
    # Those from which most walks do not arrive. Earlier releases did not record them.
    lost_starts: tuple[tuple[int, int], ...] | None = field(default=None, compare=False)
    convergence: int | None = None
    rules: int | None = None
    experience: int | None = None
    knowledge: float | None = None
    generalisation: float | None = None
    reward: float | None = None
    steps: int | None = None
    steps_to_final_policy: int | None = None
    trial_seconds: float | None = field(default=None, compare=False)
    sampled: bool = False
    value: float | None = None  # the expected discounted reward of the frozen policy
    value_error: float | None = None  # 0 when exact
    online_steps: float | None = None  # the mean of the last trials, while it was still learning
    online_steps_error: float | None = None
    online_capped: bool = False  # whether one of those came to its cap
    cpu_seconds: float | None = field(default=None, compare=False)  # on the leaderboard only
    # `trial`, and each measure at those trials.
    curve: Mapping[str, Sequence[float]] = field(default_factory=dict, repr=False, compare=False)
    # The steps of each exploit trial. One that misses the food counts as the walk cap.
    exploit_steps: Sequence[int] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float | None  # of the sample, so None for one run


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Configuration):
    """What `mass.evaluate` returns: the runs of one agent on one task.

    Each measure has a `mean` and an `sd` over the runs, or is None if it does not apply. `history`
    has the runs themselves. Failed runs are counted, and left out of the measures. The manual's
    page on evaluating defines each field.

    >>> import mass
    >>> [result] = mass.evaluate("woods100", "agentp-gradual", runs=3, trials=50)
    >>> result.runs, result.rules.mean, round(result.correctness.mean, 2)
    (3, 10.0, 2.33)
    """

    runs: int
    failed_runs: int
    optimal_runs: int | None
    solved_runs: int | None
    phi_star_runs: int | None
    converged_runs: int | None
    sampled_runs: int
    correctness: Spread | None
    correctness_over_phi_prime: Spread | None
    correctness_over_phi_star: Spread | None
    cut_share: Spread | None
    convergence: Spread | None  # of the runs that converged
    rules: Spread | None
    experience: Spread | None
    knowledge: Spread | None
    generalisation: Spread | None
    reward: Spread | None
    steps: Spread | None
    steps_to_final_policy: Spread | None
    trial_seconds: Spread | None = field(compare=False)
    value: Spread | None = None
    online_steps: Spread | None = None
    fall_share: Spread | None = None
    notes: tuple[str, ...]
    seeds: tuple[int, ...] = ()  # of its runs; `seed` is the first
    history: tuple[Run, ...]

    def __repr__(self) -> str:
        metric = self.main_metric
        spread = getattr(self, metric)
        mark = "≈" if self.sampled_runs else ""
        parts = [f"{self.runs:,} run{'' if self.runs == 1 else 's'}"]
        if self.failed_runs:
            parts.append(f"{self.failed_runs:,} failed")
        if spread:
            sd = f" ±{spread.sd:.2g}" if spread.sd else ""
            remarks = {
                f"s.e. {self.sampling_error():.2g}": self.sampling_error() > 0,
                "capped": self.has_cut_walks,
                "some walks fell": self.has_falls,
            }
            said = "".join(f" ({remark})" for remark, applies in remarks.items() if applies)
            parts.append(f"{metric} {mark}{spread.mean:.4g}{sd}{said}")
        if self.shortfall:
            parts.append("§: it had less than it needs")
        task = labelled(self.task, unusual(self.conditions))
        return f"<Result of {printable(f'{self.agent} on {task}')}: {', '.join(parts)}>"

    @property
    def main_metric(self) -> str:
        """The measure that it is judged by, unless another is chosen."""
        if self.walk_cap is not None:
            return "correctness" if self.discount is None else "value"
        return "knowledge" if self.knowledge else "reward"

    @property
    def has_cut_walks(self) -> bool:
        """Whether some walk was still going at the cap."""
        return bool(self.cut_share and self.cut_share.mean)

    @property
    def has_falls(self) -> bool:
        """Whether some walk ended on an enemy or in a hole. In c it costs as much as a cut one."""
        return bool(self.fall_share and self.fall_share.mean)

    def sampling_error(self, measure: str | None = None) -> float:
        """The standard error that sampling adds to a mean, by default of c or the value."""
        measure = measure or ("correctness" if self.correctness else "value")
        errors = self.values(f"{measure}_error") if measure in _WITH_ERRORS else []
        return hypot(*errors) / len(errors) if errors else 0.0

    def values(self, measure: str) -> list[float]:
        """A measure in each run that has it."""
        if measure.startswith("correctness_over_"):
            yardstick = getattr(self, measure.removeprefix("correctness_over_"))
            return [c / yardstick for c in self.values("correctness")] if yardstick else []
        return _values(self.history, measure)

    def to_dict(self) -> dict[str, Any]:
        """Its object in the JSON output."""
        names = ["task", "agent", *(each.name for each in fields(self)), "shortfall"]
        hidden = ("code_parts", "history", "maze_text")
        return {name: _as_json(getattr(self, name)) for name in names if name not in hidden}


class Results(list[Result]):
    """A list of results, which Jupyter shows as a table."""

    def _repr_html_(self) -> str:
        from mass.show.tables.tabulate import results_html

        return results_html(self)


def summarise(configuration: Configuration, runs: Iterable[Run]) -> Result:
    history = tuple(sorted(runs, key=lambda run: (run.seed, run.run)))

    def count(flag: str) -> int | None:
        flags = _values(history, flag)
        return int(sum(flags)) if flags else None

    def over(yardstick: float | None) -> Spread | None:
        return _spread([c / yardstick for c in correctness]) if yardstick else None

    correctness = _values(history, "correctness")
    notes = [note for run in history for note in run.notes]
    spreads: dict[str, Any] = {key: _spread(_values(history, key)) for key in MEASURES}
    return Result(
        **{each.name: getattr(configuration, each.name) for each in fields(Configuration)},
        **spreads,
        runs=len(history),
        failed_runs=sum(run.error is not None for run in history),
        optimal_runs=count("optimal"),
        solved_runs=count("solved"),
        phi_star_runs=count("reached_phi_star"),
        converged_runs=len(_values(history, "convergence")) if correctness else None,
        sampled_runs=sum(run.sampled for run in history),
        correctness_over_phi_prime=over(configuration.phi_prime),
        correctness_over_phi_star=over(configuration.phi_star),
        notes=tuple(dict.fromkeys(filter(None, [*notes, configuration.shortfall]))),
        seeds=tuple(dict.fromkeys(run.seed for run in history)),
        history=history,
    )


def by_task(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, lambda result: result.task)


class OfAnAgent(Protocol):
    """A result, or a figure that was made from results."""

    @property
    def agent(self) -> str: ...
    @property
    def shortfall(self) -> str | None: ...


_Figure = TypeVar("_Figure", bound=OfAnAgent)


def shortfalls(results: Iterable[OfAnAgent]) -> list[str]:
    """What the mark § means: a note for each agent that was given less than it needs."""
    return [
        f"§: {agent} {shortfall}."
        for shortfall, agents in agents_by(results, lambda each: each.shortfall).items()
        for agent in agents
        if shortfall
    ]


def agents_by(
    results: Iterable[_Figure], said_of: Callable[[_Figure], str | None]
) -> dict[str | None, list[str]]:
    """The agents of which each thing is said. One name stands for all its settings, if it can."""
    found: dict[str | None, list[str]] = {}
    for name, namesakes in grouped(results, lambda each: base_name(each.agent)).items():
        everyone = {each.agent for each in namesakes}
        for said, own in grouped(namesakes, said_of).items():
            agents = list(dict.fromkeys(each.agent for each in own))
            found.setdefault(said, []).extend(
                [name] if len(agents) == len(everyone) > 1 else agents
            )
    return found


def pooled(results: Iterable[Result]) -> list[Result]:
    """Join the results that may be averaged together. Each run counts once."""
    pools = []
    by_key: dict[Hashable, list[_Pool]] = {}
    for result in results:
        candidates = by_key.setdefault(result.pool_key, [])
        pool = next((each for each in candidates if each.admits(result)), None)
        if pool is None:
            pool = _Pool([], {})
            candidates.append(pool)
            pools.append(pool)
        pool.add(result)
    return [pool.joined() for pool in pools]


@dataclass
class _Pool:
    members: list[Result]
    runs: dict[tuple[int, int], Run]  # by seed and number

    def admits(self, result: Result) -> bool:
        """Runs that were asked for under two names, or that came out otherwise, stay apart."""
        twice = [run for run in result.history if (run.seed, run.run) in self.runs]
        if twice and result.agent != self.members[0].agent:
            return False
        return all(_outcome(run) == _outcome(self.runs[run.seed, run.run]) for run in twice)

    def add(self, result: Result) -> None:
        self.members.append(result)
        for run in result.history:
            self.runs.setdefault((run.seed, run.run), run)

    def joined(self) -> Result:
        first, *others = self.members
        if not others:
            return first
        seed = min(each.seed for each in self.members)
        text = next((each.maze_text for each in self.members if each.maze_text), None)
        return summarise(replace(first, seed=seed, maze_text=text), self.runs.values())


def _outcome(run: Run) -> Run:
    """A traceback names this machine's files, and notes change with the release."""
    return replace(run, error=None, notes=())


def _as_json(value: object) -> object:
    if isinstance(value, Spread):
        return asdict(value)
    return list(value) if isinstance(value, tuple) else value


def _values(runs: Iterable[Run], measure: str) -> list[float]:
    return [value for run in runs if (value := getattr(run, measure)) is not None]


def _spread(values: Sequence[float]) -> Spread | None:
    if not values:
        return None
    return Spread(float(mean(values)), float(stdev(values)) if len(values) > 1 else None)
