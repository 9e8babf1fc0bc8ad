"""`mass.trace`: one trial of a policy, step by step, beside what an expert would have done."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Final

import numpy as np

from mass.defaults import Format
from mass.errors import MazeError, blaming
from mass.experiments.tasks import task_of
from mass.learners.scoring.callables import (
    Policy,
    ask,
    check_policy,
    drawn,
    memory_copy,
    memory_text,
    numbered,
)
from mass.maze.cells import Cell
from mass.maze.maze import Maze
from mass.maze.sources import Source
from mass.pomdp.sampling import Simulator, new_env_state
from mass.problem.conditions import Conditions
from mass.problem.problem import FiniteProblem, MazeProblem, ModelProblem, place_text
from mass.problem.reading import Reading
from mass.problem.sources import Subject, problem_of
from mass.show.maps.drawing import SUFFIXES, Drawing
from mass.show.maps.trials import Move, trial_gif, trial_picture
from mass.show.tables.table import Column, Table, formatted
from mass.show.tables.tabulate import table_html
from mass.show.wording.phrases import NOT_COMPUTED, counted
from mass.show.wording.subjects import (
    chosen_conditions,
    conditions_text,
    problem_subject,
    undrawn_conditions,
)
from mass.solvers.expert import Belief, Expert, belief_text, expert_of
from mass.utils.escaping import printable
from mass.utils.files import check_output, write
from mass.utils.options import Seeded, takes
from mass.utils.seeding import Use, stream

TRACE_SUFFIXES: Final = (*SUFFIXES, ".gif")
_LEAST_LIT: Final = 0.1  # of the likeliest cell's chance, for a picture to light a cell


@dataclass(frozen=True)
class Step:
    cell: Cell | str  # in a POMDP, the state's name
    percept: Any  # in a function or an environment, its own observation
    memory: Any  # after seeing the percept
    action: int
    best: tuple[int, ...]  # the expert's, after the same history; none if there is no expert
    proven: bool  # whether those are proven to be the best
    reward: float
    # The chance of each cell or state after the same history, from the likeliest.
    belief: Mapping[Cell | str, float] = field(default_factory=dict, compare=False)

    @property
    def is_mistake(self) -> bool:
        return self.proven and self.action not in self.best


class Trace:
    """One trial. It prints as a table, and Jupyter shows it with its picture.

    Attributes:
        steps: Each has `cell`, `percept`, `memory`, `action`, `best`, `proven`, `reward` and
            `belief`, the chance of each cell or state given the history.
        ending: "arrived", "failed", or "cut" at the cap. Where reward is counted, "ended" or "cut".

    >>> import mass
    >>> trial = trace(mass.expert("woods101"), "woods101", (2, 1))
    >>> trial.ending, [step.cell for step in trial.steps]
    ('arrived', [(2, 1), (1, 2), (2, 3)])
    """

    def __init__(
        self, problem: FiniteProblem, steps: list[Step], ending: str, agent: str = ""
    ) -> None:
        self._problem = problem
        self.steps = steps
        self.ending = ending
        self._agent = agent

    def by(self, agent: str) -> "Trace":
        """The same, with the name of the agent in whatever is saved."""
        return Trace(self._problem, self.steps, self.ending, agent)

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return self.text().rstrip("\n")

    def text(self, format: Format = "table") -> str:
        """As "table", "json", "csv", "markdown" or "latex"."""
        records = self.records()
        subject = {"agent": self._agent} | problem_subject(self._problem).record
        rows = (record | subject for record in records)
        return formatted(format, lambda: [self.table()], records, rows)

    def draw(self) -> Drawing:
        """The moves as arrows on the maze, with the start marked."""
        maze, moves = self._moves()
        marked = replace(maze, starts=(moves[0][0],))
        return Drawing([trial_picture(marked, moves, self._verdict(), self._caption())])

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a .png or .svg picture, a .gif with a frame for each step, or the .txt table."""
        suffix = check_output(Path(path), TRACE_SUFFIXES)
        if suffix == ".txt":
            write(Path(path), self.text(), force=force)
        elif suffix == ".gif":
            titles = [
                f"step {row['step']} of {len(self)}: {row['action']}"
                + (f", memory {row['memory']}" if row["memory"] else "")
                for row in self.records()
            ]
            write(Path(path), trial_gif(*self._moves(), titles, self._caption()), force=force)
        else:
            self.draw().save(path, force=force)

    def _repr_html_(self) -> str:
        picture = self.draw().svg() if isinstance(self._problem, MazeProblem) else ""
        return picture + table_html(self.table())

    def _moves(self) -> tuple[Maze, list[Move]]:
        if not isinstance(self._problem, MazeProblem):
            raise MazeError("only a trial in a maze can be drawn")
        moves = [
            Move(each.cell, each.action, each.is_mistake, _likely_cells(each))
            for each in self.steps
            if isinstance(each.cell, tuple)
        ]
        return self._problem.maze, moves

    def _caption(self) -> str:
        """What a picture of the maze does not show."""
        text = undrawn_conditions(self._problem)
        return printable(" ".join([*self._remarks(), *([f"With {text}."] if text else [])]))

    def _remarks(self) -> Iterator[str]:
        if self._agent:
            yield f"Agent: {self._agent}."
        problem = self._problem
        first = self.steps[0].cell
        if isinstance(problem, MazeProblem) and first not in (problem.maze.starts or [first]):
            yield f"It begins in {place_text(first)}, which is not among the maze's starts."

    def _verdict(self) -> str:
        steps = counted(len(self), "step")
        words = {"arrived": "reached food in", "failed": "met an enemy after", "cut": "cut after"}
        if isinstance(self._problem, ModelProblem):
            words |= {"arrived": "arrived in", "failed": "failed after"}
        return f"{words.get(self.ending, 'ended after')} {steps}"

    def records(self) -> list[dict[str, Any]]:
        """The objects of its JSON."""
        own = self._problem.interface
        actions = {own.action(n): name for n, name in enumerate(self._problem.spaces.actions)}
        return [
            {
                "step": number,
                "cell": place_text(each.cell),
                "percept": self._problem.percept_text(own.percept(each.percept)),
                "memory": memory_text(each.memory),
                "action": actions[each.action],
                "best": [actions[action] for action in each.best],
                "proven": each.proven,
                "reward": each.reward,
                "belief": {place_text(place): chance for place, chance in each.belief.items()},
            }
            for number, each in enumerate(self.steps, 1)
        ]

    def table(self, most: int | None = None) -> Table:
        """With `most`, a long trial shows only so many steps, around its first mistake."""
        rows = self.records()
        in_maze = not isinstance(self._problem, ModelProblem)
        for row, step in zip(rows, self.steps, strict=True):
            row["action"] += " !" if step.is_mistake else ""
            unproven = " ‡" if step.best and not step.proven else ""
            row["best"] = (" ".join(row["best"]) or NOT_COMPUTED) + unproven
            row["reward"] = f"{step.reward:g}"
            row["state"] = row["cell"]
            row["belief"] = belief_text(row["belief"])
        keys = ["step", "cell" if in_maze else "state", "percept", "memory", "action", "best"]
        # The expert's memory is its belief.
        has_belief = any(e.belief and not isinstance(e.memory, Belief) for e in self.steps)
        keys += ["belief"] if has_belief else []
        keys += ["reward"] if self._problem.objective.by_reward else []
        conditions = conditions_text(chosen_conditions(self._problem))
        subject = self._problem.name + (f", with {conditions}" if conditions else "")
        notes = [
            f"{subject}: {self._verdict()}.",
            "best: the optimal actions after the same history. !: the action is not among them.",
        ]
        if has_belief:
            notes.append("belief: where an agent that knows the map could be, after that history.")
        if any(step.best and not step.proven for step in self.steps):
            notes.append("‡: the best found, not proven.")
        if not all(step.best for step in self.steps):
            notes.append(f"{NOT_COMPUTED}: no plan is safe.")
        notes += self._remarks()
        if most and len(rows) > most:
            mistake = next((n for n, step in enumerate(self.steps) if step.is_mistake), 0)
            first = max(0, min(mistake - most // 2, len(rows) - most))
            rows = rows[first : first + most]
            notes[0] += f" These are steps {first + 1} to {first + most}."
        columns = [Column(k, [str(row[k]) for row in rows], k in ("step", "reward")) for k in keys]
        return Table(columns, notes)


def _likely_cells(step: Step) -> list[Cell]:
    least = _LEAST_LIT * max(step.belief.values(), default=0)
    return [k for k, chance in step.belief.items() if isinstance(k, tuple) and chance >= least]


def _chances(problem: FiniteProblem, belief: Belief | None) -> dict[Cell | str, float]:
    """From the likeliest. Several states of a model may go by one name."""
    chances = defaultdict[Cell | str, float](float)
    if belief:
        total = sum(belief.weights)
        for place, weight in zip(problem.places_of(belief.states), belief.weights, strict=True):
            chances[place] += weight / total
    return dict(sorted(chances.items(), key=lambda item: -item[1]))


@takes(Seeded, Conditions, Reading)
def trace(policy: Policy, maze: Subject | Source, start: Any = None, **options: Any) -> Trace:
    """One trial of a policy in a maze or a POMDP.

    Args:
        policy: A function, as `mass.score` takes it.
        maze: A maze or a POMDP, or its name or path.
        start: A (row, column), or a POMDP's state or its name. By default, a random start.
        **options: Listed here by `takes`.

    >>> def east(percept, last_action, memory):
    ...     return 2, None
    >>> [step.is_mistake for step in trace(east, "woods100", (1, 5)).steps[:2]]
    [True, True]
    """
    check_policy(policy)
    seed = Seeded.among(options).seed
    problem = problem_of(maze, options)
    with blaming(problem.name):
        problem = FiniteProblem.required(problem, "a trace needs a known model")
        cap = problem.conditions.cap or task_of(problem).problem.objective.cap
        return trace_in(problem.with_default_cap(cap), policy, start, seed)


def trace_in(problem: FiniteProblem, policy: Policy, start: object, seed: int) -> Trace:
    return trace_with(expert_of(problem), problem, policy, start, seed)


def trace_with(
    expert: Expert | None, problem: FiniteProblem, policy: Policy, start: object, seed: int
) -> Trace:
    pomdp = problem.pomdp
    rng = stream(seed, Use.WORLD)
    if start is None:
        state = int(rng.choice(pomdp.starts, p=pomdp.start_probability))
    else:
        state = problem.state_at(start)
    own = problem.interface
    policy = numbered(policy, own)
    env = Simulator(new_env_state(pomdp, np.array([state])), rng)
    percept = env.reset(0)
    steps = list[Step]()
    action = memory = belief = None
    while len(steps) < problem.objective.cap:
        last = steps[-1].action if steps else None
        belief = expert(own.observation(percept), last, belief)[1] if expert else None
        chances, memory = ask(policy, percept, action, memory, pomdp.actions)
        action = drawn(chances, rng)
        seen = problem.place_of(env.state), own.observation(percept), memory_copy(memory)
        percept, reward, ended, _, arrived = env.step(action)
        advice = (belief.best, belief.proven) if belief else ((), False)
        steps.append(Step(*seen, own.action(action), *advice, reward, _chances(problem, belief)))
        if ended and problem.objective.by_reward:
            return Trace(problem, steps, "ended")
        if ended:
            return Trace(problem, steps, "arrived" if arrived else "failed")
    return Trace(problem, steps, "cut")
