"""`mass.train`: one run, with the learner kept so that its rules can be read and drawn."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Final, cast

from mass.defaults import Format
from mass.errors import MazeError, blaming, check_count
from mass.experiments.checker import explain
from mass.experiments.design import AgentSource, Design, TaskSource
from mass.experiments.experiment import configuration_of
from mass.experiments.protocol import Protocol
from mass.experiments.results import summarise
from mass.experiments.run import make_run
from mass.experiments.score import results_of, score
from mass.experiments.tasks import Task
from mass.learners.agent import EXPERT, Agent, is_expert
from mass.learners.core.learner import Rule
from mass.learners.scoring.callables import Policy
from mass.problem.conditions import Conditions
from mass.problem.problem import MazeProblem, Problem
from mass.problem.reading import Reading
from mass.problem.sources import Origin, conditions_among, origin_of, problem_of
from mass.show.maps.drawing import Drawing, render
from mass.show.maps.maps import learnt_pictures
from mass.show.tables.table import Column, Table, formatted
from mass.show.wording.phrases import NOT_COMPUTED
from mass.show.wording.subjects import problem_subject, undrawn_conditions
from mass.solvers.expert import expert
from mass.utils.files import check_output, write
from mass.utils.options import Keywords, takes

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
        self._learner, run = make_run(task, agent, protocol.for_agent(agent, task), number)
        self.problem = task.problem
        self._agent = agent
        self.result = summarise(configuration_of(task, agent, protocol), [run])
        self.rules = list(self._learner.rules() or ())
        self._subject = problem_subject(task.problem)

    def __getstate__(self) -> dict[str, Any]:
        """A user's agent may not survive pickling, so only what it learnt leaves its process."""
        if self._agent.built_in:
            return vars(self)
        return {name: vars(self)[name] for name in ("result", "rules", "_subject")}

    def text(self, format: Format = "table") -> str:
        """The rules as "table", "json", "csv", "markdown" or "latex"."""
        subject, sentence = self._subject
        sentence = f"The rules of {self.result.agent}. {sentence}"
        rows = ({**rule, "agent": self.result.agent, **subject} for rule in self.rules)
        return formatted(format, lambda: [_table(self.rules, sentence)], self.rules, rows)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the rules to a .txt, .json, .csv, .md or .tex file."""
        format = RULE_FILES[check_output(Path(path), list(RULE_FILES))]
        write(Path(path), self.text(format), force=force)

    @cached_property
    def policy(self) -> Policy:
        """The frozen learner, for `mass.score`, `mass.trace` and `mass.render`."""
        with blaming(self._agent.name):
            return self.problem.interface.wrap(self._learner.policy())

    def draw(self, *, arrows: bool = False) -> Drawing:
        """The IDs that AgentP gave to each cell, or the cartographer's map beside the maze.

        For any other learner, or with `arrows`, its moves in each cell.
        """
        problem = drawable(self.problem)
        if arrows or not self._learner.has_map:
            return _moves(self)
        learnt = self._learner.learnt_map(problem.pomdp)
        return Drawing(learnt_pictures(learnt, problem.maze, self._agent.name)).captioned(
            _caption(self)
        )


class Untrained(Trained):
    """The expert, which is given the model. So it is only scored, and has no rules."""

    def __init__(self, origin: Origin, options: Keywords) -> None:
        conditions = conditions_among(options)
        self.problem = problem_of(origin, conditions)
        self.policy = expert(cast(Any, origin), **conditions)
        seed = Protocol.among(options).seed
        scored = score(self.policy, [cast(Any, origin)], agent=EXPERT, seed=seed, **conditions)
        [self.result] = results_of(scored)
        self.rules = []
        self._subject = problem_subject(self.problem)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def draw(self, *, arrows: bool = False) -> Drawing:
        return _moves(self)


def check_untrained(run: int, settings: object, options: Keywords) -> None:
    """The options of training cannot apply to the expert."""
    refusal = "does not apply to the expert, which is not trained"
    Protocol.among(options).refuse(Protocol.without("seed"), refusal)
    if run or settings:
        raise MazeError(f"{'--run' if run else '--set'} {refusal}")


def drawable(problem: Problem) -> MazeProblem:
    return MazeProblem.required(problem, "a learner can be drawn or traced only on a maze")


def _moves(trained: Trained) -> Drawing:
    problem = drawable(trained.problem)
    drawing = render(problem.maze, trained.policy, reachable_only=True)
    return drawing.captioned(_caption(trained))


def _caption(trained: Trained) -> str:
    conditions = undrawn_conditions(trained.problem)
    return f"Agent: {trained.result.agent}{f', for {conditions}' if conditions else ''}."


@takes(Protocol, Conditions, Reading)
def train(
    task: TaskSource,
    agent: AgentSource,
    *,
    run: int = 0,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Trained:
    """Train one learner on one task, and keep it.

    The run is made in this process, so an agent's exceptions and breakpoints reach the caller.

    Args:
        task: A maze, a POMDP, a path, a built-in name, or a Gymnasium environment or its ID.
        agent: A built-in name, a class, or "module:Class". Or "expert", which needs no training.
        run: Which of the runs of `mass.evaluate` to make, counting from 0.
        settings: A dict of settings for the agent and the environment.
        **options: Listed here by `takes`.

    >>> import mass
    >>> mass.train("woods100", "agentp-gradual", trials=50).result.rules.mean
    10.0
    """
    if is_expert(agent):
        check_untrained(run, settings, options)
        return Untrained(origin_of(task, options), options)
    design = Design(task, agent, settings, **options)
    tasks = design.tasks()
    if len(tasks) != 1 or len(design.agents) != 1:
        raise MazeError("train takes one task and one agent")
    try:
        return Trained(tasks[0], design.agents[0], design.protocol, run)
    except (SystemExit, GeneratorExit) as error:  # These would end the caller without a word.
        raise MazeError(f"{design.agents[0].name}: {explain(error)}") from error


def _table(rules: Sequence[Rule], note: str) -> Table:
    keys = [key for key in (rules[0] if rules else ["rule"]) if key not in _IN_THE_TEXT]
    columns = [Column(key, [_cell(rule[key]) for rule in rules], key != "rule") for key in keys]
    return Table(columns, [note])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return NOT_COMPUTED if value is None else str(value)
