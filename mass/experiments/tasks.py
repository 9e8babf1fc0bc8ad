"""A task: a problem, with its usual protocol and the yardsticks by which learners are judged."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, singledispatch
from hashlib import sha256
from typing import Final
from zlib import crc32

import numpy as np

from mass.experiments.key import TaskFacts, TaskKind
from mass.experiments.protocol import MAZE_TRIALS
from mass.kernels.arrays import Flags
from mass.learners.agent import Agent
from mass.learners.core.learner import KnowledgeTest
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.maze.cells import Cell
from mass.maze.maze import Maze
from mass.maze.world import locate
from mass.measures.analysis import quick_profile
from mass.measures.bootstrap import optimum_error
from mass.measures.optima import Yardsticks, yardsticks
from mass.measures.values import Values, episode_values, model_values
from mass.pomdp.model import POMDP, reachable
from mass.problem.environments import GridworldProblem, GymProblem, MultiplexerProblem
from mass.problem.problem import (
    FiniteProblem,
    GoalModelProblem,
    GoalProblem,
    MazeProblem,
    ModelProblem,
    Problem,
)
from mass.solvers.witnesses import Witness
from mass.utils.fingerprints import fingerprint
from mass.utils.seeding import Use, stream

MOST_STARTS_LISTED: Final = 2500  # In a maze with more, those that are lost are not recorded.


@dataclass(frozen=True, kw_only=True)
class Task:
    problem: Problem
    facts: TaskFacts
    stream: int  # which random numbers its runs get
    trials: int
    explore_cap: int
    exploit_cap: int = 0  # 0 where all trials explore
    knowledge_test: KnowledgeTest | None = None
    perfect_map_steps: dict[type, float | None] = field(default_factory=dict)  # by learner
    model: POMDP | None = None  # if it is known

    @property
    def name(self) -> str:
        return self.facts.task

    @cached_property
    def spec(self) -> EvalSpec | None:
        """What a frozen policy is scored on."""
        return self.model and EvalSpec(self.model, *self.problem.objective)

    @cached_property
    def spec_by_start(self) -> EvalSpec | None:
        """The same, for a score that tells which starts are lost. Only a maze has one."""
        if not (isinstance(self.problem, MazeProblem) and self.spec):
            return None
        is_small = len(self.spec.pomdp.starts) <= MOST_STARTS_LISTED
        return self.spec._replace(by_start=True) if is_small else None

    def lost_starts(self, score: Score) -> tuple[Cell, ...] | None:
        """Those from which most walks do not arrive, if the score tells."""
        problem = self.problem
        if score.lost_shares is None or not isinstance(problem, MazeProblem):
            return None
        lost = problem.pomdp.starts[score.lost_shares.round(9) > 1 / 2]
        return tuple(locate(problem.maze, problem.world, lost))

    @property
    def counts_steps(self) -> bool:
        return not self.problem.objective.by_reward

    @property
    def can_fall(self) -> bool:
        """Whether a walk can end on an enemy."""
        return isinstance(self.problem, GoalProblem) and self.problem.has_enemies


@singledispatch
def task_of(problem: Problem, agents: Iterable[Agent] = ()) -> Task:
    """The task of a problem. Some learners have a yardstick of their own, so name the agents."""
    raise NotImplementedError(type(problem))


@task_of.register
def _maze_task(problem: MazeProblem, agents: Iterable[Agent] = ()) -> Task:
    found = yardsticks(problem)
    problem = problem.with_default_cap(found.cap)
    profile = quick_profile(problem.maze, problem.world, locations=False)
    facts = replace(
        _steps_facts(problem, "maze", found),
        layout_hash=layout_hash(problem.maze),
        maze_text=problem.text,
    )
    learners = {agent.learner_class for agent in agents} if facts.phi_prime else set()
    spec = EvalSpec(problem.pomdp, *problem.objective)
    return Task(
        problem=problem,
        facts=replace(facts, aliasing_type=profile.aliasing_type, max_valency=profile.max_valency),
        stream=crc32(problem.world.successor.tobytes()),
        trials=MAZE_TRIALS,
        explore_cap=4 * found.cap,
        exploit_cap=found.cap,
        knowledge_test=_moves_that_lead_on(problem.pomdp),
        perfect_map_steps={
            each: each.perfect_map_steps(problem.world, problem.spaces, spec) for each in learners
        },
        model=problem.pomdp,
    )


@task_of.register
def _model_task(problem: ModelProblem, agents: Iterable[Agent] = ()) -> Task:
    values = model_values(problem)
    problem = problem.with_default_cap(values.cap)
    facts = replace(
        _reward_facts(problem, "pomdp", values),
        discount=problem.objective.discount,
        forfeit=problem.objective.forfeit,
    )
    return _in_model(problem, facts, values.witness, explore_cap=values.cap)


@task_of.register
def _goal_model_task(problem: GoalModelProblem, agents: Iterable[Agent] = ()) -> Task:
    found = yardsticks(problem)
    problem = problem.with_default_cap(found.cap)
    facts = replace(_steps_facts(problem, "pomdp", found), phi=found.informed)
    return _in_model(problem, facts, found.witness, problem.conditions.cap or 4 * found.cap)


def _in_model(
    problem: ModelProblem, facts: TaskFacts, best: Witness | None, explore_cap: int
) -> Task:
    cap = problem.objective.cap
    return Task(
        problem=problem,
        facts=replace(facts, optimum_error=optimum_error(problem, best, cap)),
        stream=int(problem.digest[:8], 16),
        trials=MAZE_TRIALS,
        explore_cap=explore_cap,
        exploit_cap=cap,
        model=problem.pomdp,
    )


@task_of.register
def _gridworld_task(problem: GridworldProblem, agents: Iterable[Agent] = ()) -> Task:
    gridworld = problem.gridworld
    found = yardsticks(problem)
    problem = problem.with_default_cap(found.cap)
    facts = _steps_facts(problem, "gridworld", found)
    if not problem.noise.is_present:  # No two cells look alike.
        facts = replace(facts, phi_prime=facts.phi, phi_prime_error=0.0)
    test = _moves_that_lead_on(gridworld.tested_on or gridworld.pomdp)
    return Task(
        problem=problem,
        facts=facts,
        stream=crc32(problem.name.encode()),
        trials=gridworld.trials,
        explore_cap=gridworld.step_cap,
        knowledge_test=test._replace(reliable_only=gridworld.reliable_only),
        model=problem.pomdp,
    )


@task_of.register
def _multiplexer_task(problem: MultiplexerProblem, agents: Iterable[Agent] = ()) -> Task:
    multiplexer = problem.multiplexer
    tested = multiplexer.pomdp(multiplexer.test_inputs(stream(0, Use.SAMPLING)))
    return Task(
        problem=problem,
        facts=replace(_identity(problem, "multiplexer"), knowledge_sampled=multiplexer.is_sampled),
        stream=crc32(problem.name.encode()),
        trials=multiplexer.trials,
        explore_cap=problem.objective.cap,
        knowledge_test=_knowledge_test(tested, np.ones(tested.successor.shape, bool)),
    )


@task_of.register
def _gym_task(problem: GymProblem, agents: Iterable[Agent] = ()) -> Task:
    values, table = episode_values(problem)
    problem = problem.with_default_cap(values.cap)
    behaviour = fingerprint([problem.adapter.behaviour, values.cap])
    return Task(
        problem=problem,
        facts=replace(_reward_facts(problem, "gymnasium", values), environment_hash=behaviour),
        stream=crc32(problem.name.encode()),
        trials=problem.adapter.trials,
        explore_cap=values.cap,
        exploit_cap=values.cap,
        model=table,
    )


def _steps_facts(problem: GoalProblem, kind: TaskKind, found: Yardsticks) -> TaskFacts:
    phi_prime, phi_prime_error, _ = found.phi_prime
    return replace(
        _identity(problem, kind),
        phi=float(np.minimum(problem.distance[problem.pomdp.starts], found.cap).mean()),
        phi_prime=phi_prime,
        phi_prime_error=phi_prime_error,
        phi_star=found.phi_star,
        phi_star_bounds=found.bounds,
        informed_steps=found.informed,
    )


def _reward_facts(problem: Problem, kind: TaskKind, values: Values) -> TaskFacts:
    return replace(
        _identity(problem, kind),
        informed_value=values.informed_value,
        optimal_value_bounds=values.bounds,
        memoryless_value=values.memoryless,
    )


def layout_hash(maze: Maze) -> str:
    partitions = None if maze.partitions is None else maze.partitions.tolist()
    layout = maze.cells.tolist(), partitions, maze.toroidal, maze.moves
    return sha256(repr(layout).encode()).hexdigest()


def _identity(problem: Problem, kind: TaskKind) -> TaskFacts:
    """The facts that say which problem it is."""
    return TaskFacts(
        task=problem.name.encode(errors="backslashreplace").decode(),
        task_kind=kind,
        task_settings=problem.settings,
        task_hash=problem.digest,
        conditions=problem.in_force.record(),
        walk_cap=problem.objective.cap if isinstance(problem, FiniteProblem) else None,
        estimated=problem.is_estimated,
    )


def _moves_that_lead_on(pomdp: POMDP) -> KnowledgeTest:
    """Those from a state that a trial can reach to another, unless it fails there."""
    successor = pomdp.successor
    states = np.arange(pomdp.nonterminal)[:, None]
    safe = (successor < pomdp.nonterminal) | pomdp.is_goal[successor]
    return _knowledge_test(pomdp, safe & (successor != states) & reachable(pomdp)[:, None])


def _knowledge_test(pomdp: POMDP, chosen: Flags) -> KnowledgeTest:
    """Of the chosen [state, action] pairs."""
    states, actions = np.nonzero(chosen)
    after = pomdp.observation[pomdp.successor[states, actions]]
    return KnowledgeTest(pomdp.percepts, pomdp.observation[states], actions.astype(np.int32), after)
