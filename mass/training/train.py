"""`mass.train`: one run, with the learner kept so that its rules can be read and drawn."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Final

from mass.defaults import Corners, Format, Slip
from mass.errors import MazeError, blaming, check_count
from mass.experiments import run as running
from mass.experiments.checker import explain
from mass.experiments.design import AgentSource, Study, TaskSource
from mass.experiments.experiment import setting_of
from mass.experiments.protocol import Protocol
from mass.experiments.results import summarise
from mass.experiments.tasks import Task
from mass.learners.agent import Agent
from mass.learners.core.learner import Rule
from mass.learners.scoring.callables import Policy
from mass.show.maps.drawing import Drawing, render
from mass.show.maps.learnt import learnt_pictures
from mass.show.tables.table import Column, Table, formatted
from mass.show.wording.phrases import NOT_COMPUTED
from mass.utils.files import check_output, write

RULE_FILES: Final[dict[str, Format]] = {
    ".txt": "table",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
}
_IN_THE_TEXT: Final = ("percept", "id", "action", "result", "result_id", "condition", "effect")


class Trained:
    """What `mass.train` returns: a learner at the end of a run.

    Attributes:
        result: The run's measures, as `mass.evaluate` gives them.
        rules: A dict for each rule, with its text under "rule".

    >>> import mass
    >>> trained = mass.train("woods100", "agentp-gradual", trials=50)
    >>> len(trained.rules), round(trained.result.correctness.mean, 2)
    (10, 2.33)
    """

    def __init__(self, task: Task, agent: Agent, protocol: Protocol, number: int) -> None:
        check_count("run", number, 0, 2**31)
        self._task, (self._learner, run) = task, running.run(task, agent, protocol, number)
        self._agent = agent
        self.result = summarise(setting_of(task, agent, protocol), [run])
        self.rules = list(self._learner.rules() or ())

    def __getstate__(self) -> dict[str, Any]:
        """A user's agent may not survive pickling, so only what it learnt leaves its process."""
        return vars(self) if self._agent.built_in else {"result": self.result, "rules": self.rules}

    def text(self, format: Format = "table") -> str:
        """The rules as "table", "json", "csv", "markdown" or "latex"."""
        return formatted(format, lambda: [_table(self.rules)], self.rules)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the rules to a .txt, .json, .csv, .md or .tex file."""
        format = RULE_FILES[check_output(Path(path), list(RULE_FILES))]
        write(Path(path), self.text(format), force=force)

    @cached_property
    def policy(self) -> Policy:
        """The frozen learner, for `mass.score`, `mass.trace` and `mass.render`."""
        with blaming(self._agent.name):
            return self._learner.policy()

    def draw(self, *, arrows: bool = False) -> Drawing:
        """The IDs that AgentP gave to each cell, or the cartographer's map beside the maze.

        For any other learner, or with `arrows`, its moves in each cell.
        """
        check_drawable(self._task)
        maze, spec = self._task.maze, self._task.eval_spec
        assert maze
        assert spec
        if arrows or not self._learner.has_map:
            return render(maze, self.policy, reachable_only=True)
        return Drawing(
            learnt_pictures(self._learner.learnt_map(spec.pomdp), maze, self._agent.name)
        )


def check_drawable(task: Task) -> None:
    if not task.maze:
        raise MazeError("a learner can be drawn or traced only on a maze")


def train(
    task: TaskSource,
    agent: AgentSource,
    *,
    run: int = 0,
    trials: int | None = None,
    final_trials: int = 0,
    explore_only: bool = False,
    count_explore: bool = False,
    explore_cap: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    effector_noise: float = 0,
    detector_noise: float = 0,
    slip: Slip = "any",
    sensor: str | int | None = None,
    corners: Corners | None = None,
    starts: object = None,
    cap: int | None = None,
    reachable_only: bool = False,
) -> Trained:
    """Train one learner on one task, and keep it.

    The run is made in this process, so an agent's exceptions and breakpoints reach the caller.

    Args:
        task: A maze, a POMDP, a path, a built-in name, or a Gymnasium environment or its ID.
        agent: A built-in name, a class, or "module:Class".
        run: Which of the runs of `mass.evaluate` to make, counting from 0.
        trials: Trials in the run. On a maze these are exploit trials, 1,000 by default.
        final_trials: Exploit trials with no explore trials between them, to end the run.
        explore_only: Leave out the exploit trials, but for those final ones.
        count_explore: Count explore trials as well, in `trials` and convergence.
        explore_cap: The steps at which an explore trial is cut.
        settings: A dict of settings for the agent and the environment.
        seed: The same seed gives the same run.
        effector_noise: The chance that a move is a random one.
        detector_noise: The chance that each attribute of a percept is misread.
        slip: Where effector noise sends a move: to "any", or "sideways".
        sensor: What the agent sees, as for `mass.load`, in place of the maze's own.
        corners: "cut" or "blocked", likewise.
        starts: The cells where trials begin, likewise.
        cap: The steps at which an exploit trial, or a walk that is measured, is cut.
        reachable_only: Leave out cells that cannot reach food, instead of refusing the maze.

    >>> import mass
    >>> mass.train("woods100", "agentp-gradual", trials=50).result.rules.mean
    10.0
    """
    protocol = Protocol(
        seed,
        trials,
        final_trials=final_trials,
        explore_only=explore_only,
        count_explore=count_explore,
        explore_cap=explore_cap,
    )
    study = Study(
        task,
        agent,
        settings,
        effector_noise=effector_noise,
        detector_noise=detector_noise,
        slip=slip,
        sensor=sensor,
        corners=corners,
        starts=starts,
        cap=cap,
        reachable_only=reachable_only,
    )
    tasks = study.tasks()
    if len(tasks) != 1 or len(study.agents) != 1:
        raise MazeError("train takes one task and one agent")
    try:
        return Trained(tasks[0], study.agents[0], protocol, run)
    except (SystemExit, GeneratorExit) as error:  # These would end the caller without a word.
        raise MazeError(f"{study.agents[0].name}: {explain(error)}") from error


def _table(rules: Sequence[Rule]) -> Table:
    keys = [key for key in (rules[0] if rules else ["rule"]) if key not in _IN_THE_TEXT]
    return Table([Column(key, [_cell(rule[key]) for rule in rules], key != "rule") for key in keys])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return NOT_COMPUTED if value is None else str(value)
