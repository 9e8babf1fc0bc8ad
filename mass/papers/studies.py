"""The experiments behind the tables. Each is made once, when a table first needs it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Final

from mass.counterexamples.counterexample import Counterexample
from mass.counterexamples.search import counterexample
from mass.defaults import ENVIRONMENTS, LEADERBOARD_RUNS, PUBLISHED_AGENTS, RUNS
from mass.experiments.design import Design
from mass.experiments.experiment import Experiment, Watcher
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Result
from mass.experiments.tasks import Task
from mass.generation.generate import generate
from mass.learners.agent import Agent
from mass.learners.catalogue import BUILT_IN
from mass.maze.maze import Maze
from mass.maze.sources import builtin_names, load_builtin
from mass.measures.analysis import analyze
from mass.measures.options import Measuring
from mass.measures.profile import Profile
from mass.papers import published
from mass.problem.environments import Environment
from mass.show.wording.phrases import span
from mass.utils.parallel import in_order

STORED: Final = "runs"  # the folder with a folder of results for each study
STUDY_NAMES: Final = (
    *("literature", "early-trials", "alias-10x10", "large", "latent", "leaderboard"),
    *("classifier-systems", "orhand", "readings", "windows", "failures"),
)
MODES: Final = {"agentp-self-adjusting": "Self-Adjusting", "agentp-gradual": "Gradual"}
PSI_RUNS: Final = 100  # enough to meet the rarer outcomes, one of which the paper may have printed
EARLY_TRIALS: Final = 200
_CLASSIFIER_SYSTEM_RUNS: Final = 20
_WINDOW_RUNS: Final = 20
_FAILURE_RUNS: Final = 2  # The mazes are the sample there, and XCS is slow.
_ORHAND_RUNS: Final = 10
ORHAND_CAP: Final = 100
ORHAND_PROTOCOL: Final = Protocol(trials=5000, every=5000, final_trials=1500, explore_only=True)
ACS_PROTOCOL: Final = Protocol(trials=3000, every=1000, final_trials=1000, explore_only=True)
_UNTIL_CONVERGED: Final = Protocol(until_converged=True)


def leaderboard_protocol(agent: Agent, task: Task, asked: Protocol) -> Protocol:
    """The agent's own, but for what was asked. It is timed, and measured as each phase ends."""
    return replace(asked.measured_at_ends(agent, task), times_cpu=True)


def built_in(names: Iterable[str] | None = None) -> list[Maze]:
    """These or all of them, whatever files of the same names lie in the working folder."""
    return [load_builtin(name, {}) for name in names or builtin_names()]


def mazes_of(table: str) -> list[str]:
    return list(dict.fromkeys(row["maze"] for row in published.table(table)))


@dataclass
class Studies:
    folder: Path
    watcher: Callable[[str], Watcher]
    seed: int = 0
    runs: int | None = None
    jobs: int = 1
    force: bool = False
    _begun: set[str] = field(default_factory=set, init=False)  # `force` clears a study only once
    _orhand_tasks: dict[float, list[Task]] = field(default_factory=dict, init=False)  # by slip

    @cached_property
    def literature(self) -> list[Result]:
        return self._conduct("literature", Design(built_in(mazes_of("agentp-table-11")), MODES))

    @cached_property
    def early_trials(self) -> list[Result]:
        """Measured after every trial, since most of those mazes are learnt within twenty."""
        design = Design(built_in(mazes_of("agentp-table-8") + mazes_of("agentp-table-9")), MODES)
        return self._conduct("early-trials", design, Protocol(trials=EARLY_TRIALS, every=1))

    @cached_property
    def alias_mazes(self) -> list[Maze]:
        return list(generate(recipe="alias-10x10"))

    @cached_property
    def alias(self) -> list[Result]:
        return self._conduct("alias-10x10", Design(self.alias_mazes, MODES))

    @cached_property
    def alias_profiles(self) -> list[Profile]:
        return self.profiles(self.alias_mazes)

    @cached_property
    def large(self) -> list[Result]:
        return self._conduct("large", Design(generate(recipe="large"), MODES))

    @cached_property
    def literature_tasks(self) -> list[Task]:
        return Design(built_in(mazes_of("agentp-table-11")), MODES).tasks()

    @cached_property
    def large_tasks(self) -> list[Task]:
        return Design(generate(recipe="large"), MODES).tasks()

    def agentp_with(
        self, settings: Mapping[str, Any], tasks: Sequence[Task], protocol: Protocol, runs: int
    ) -> list[Result]:
        """Both modes. A setting that only one has leaves the other's stored runs in use."""
        return self._store("readings", tasks, Design((), MODES, settings).agents, protocol, runs)

    @cached_property
    def latent(self) -> list[Result]:
        """At their full length, since the paper reads its measures after the last trial."""
        design = Design(map(Environment, ENVIRONMENTS), PUBLISHED_AGENTS, as_published=True)
        return self._conduct("latent", design, Protocol())

    def leaderboard(self, slip: float) -> Iterator[Result]:
        design = Design(built_in(), BUILT_IN, effector_noise=slip)
        return self._at_their_ends("leaderboard", design, LEADERBOARD_RUNS)

    def windows(self, mazes: Sequence[Maze], agent: str) -> list[Result]:
        return list(self._at_their_ends("windows", Design(mazes, [agent]), _WINDOW_RUNS))

    def failures(self, mazes: Sequence[Maze], agents: Iterable[str]) -> list[Result]:
        return list(self._at_their_ends("failures", Design(mazes, agents), _FAILURE_RUNS))

    def counterexamples(self, agents: Iterable[str]) -> list[Counterexample]:
        return [counterexample(agent, seed=self.seed, jobs=self.jobs) for agent in agents]

    def classifier_system(self, maze: str, agent: str, protocol: Protocol) -> Result:
        """Each has a protocol of its own, so this study is made in parts."""
        design = Design(built_in([maze]), [agent])
        return self._conduct("classifier-systems", design, protocol, _CLASSIFIER_SYSTEM_RUNS)[0]

    def orhand(self, agent: str, slip: float) -> list[Result]:
        """BACS, PEPACS or BEACS on the mazes of their stored results."""
        mazes = built_in(mazes_of("orhand"))
        design = Design(mazes, agent, as_published=True, effector_noise=slip, cap=ORHAND_CAP)
        if slip not in self._orhand_tasks:  # φ* under noise takes time.
            self._orhand_tasks[slip] = design.tasks()
        runs = self.runs or _ORHAND_RUNS
        protocol = replace(ORHAND_PROTOCOL, explore_cap=ORHAND_CAP)
        return self._store("orhand", self._orhand_tasks[slip], design.agents, protocol, runs)

    def profiles(self, mazes: Iterable[Maze], **options: Any) -> list[Profile]:
        threads = Measuring.among(options).useful_threads(self.jobs)
        return list(in_order(partial(analyze, seed=self.seed, **options), mazes, threads))

    def _at_their_ends(self, name: str, design: Design, runs: int) -> Iterator[Result]:
        """Each agent has its own protocol, and is measured only as each phase ends."""
        tasks = design.tasks()
        for agent in design.agents:
            protocol = leaderboard_protocol(agent, tasks[0], Protocol())
            yield from self._store(name, tasks, [agent], protocol, self.runs or runs)

    def _conduct(
        self, name: str, design: Design, protocol: Protocol = _UNTIL_CONVERGED, runs: int = RUNS
    ) -> list[Result]:
        return self._store(name, design.tasks(), design.agents, protocol, self.runs or runs)

    def _store(
        self,
        name: str,
        tasks: Sequence[Task],
        agents: Sequence[Agent],
        protocol: Protocol,
        runs: int,
    ) -> list[Result]:
        """Make the runs with this reproduction's seed, in the study's folder."""
        experiment = Experiment(tasks, agents, replace(protocol, seed=self.seed), runs)
        force = self.force and name not in self._begun
        self._begun.add(name)
        return experiment.conduct(
            Resources(jobs=self.jobs),
            self.folder / STORED / name,
            force=force,
            watch=self.watcher(name),
        )


def protocol_of(results: Sequence[Result], *, until_converged: bool = True) -> str:
    """How these results on mazes were made, in words."""
    trials = f"{results[0].trials:,} trials{' of both kinds' if results[0].count_explore else ''}"
    length = f"up to {trials}, each ending once it has converged" if until_converged else trials
    cap = span(result.walk_cap or 0 for result in results)
    return f"""Ours are from {results[0].runs} runs of {length}. A walk that never arrives counts as
        {cap} steps."""
