"""A task: a problem, with its usual protocol and the yardsticks by which learners are judged."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, singledispatch
from zlib import crc32

import numpy as np

from mass.experiments.key import TaskFacts, TaskKind
from mass.experiments.protocol import MAZE_TRIALS
from mass.kernels.arrays import Flags
from mass.learners.agent import Agent
from mass.learners.core.learner import KnowledgeTest
from mass.learners.scoring.compiled import EvalSpec
from mass.maze.world import UNREACHABLE
from mass.measures.analysis import quick_profile, with_optima
from mass.measures.optima import episode_optimum, informed_yardstick, noisy_phi_star
from mass.measures.pomdps import analyze_pomdp
from mass.pomdp.model import POMDP, reachable
from mass.problem.environments import GridworldProblem, GymProblem, MultiplexerProblem
from mass.problem.problem import FiniteProblem, MazeProblem, ModelProblem, Problem
from mass.utils.fingerprints import fingerprint
from mass.utils.seeding import Use, stream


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

    @property
    def name(self) -> str:
        return self.facts.task

    @cached_property
    def spec(self) -> EvalSpec | None:
        """What a frozen policy is scored on, if the problem's model is known."""
        return spec_of(self.problem) if isinstance(self.problem, FiniteProblem) else None

    @property
    def counts_steps(self) -> bool:
        return not self.problem.objective.by_reward

    @cached_property
    def can_fall(self) -> bool:
        """Whether a walk can end short of its goal, as on an enemy."""
        pomdp = self.spec and self.spec.pomdp
        return bool(self.counts_steps and pomdp and not pomdp.is_goal[pomdp.nonterminal :].all())


def spec_of(problem: FiniteProblem) -> EvalSpec:
    """The problem as the scorers' kernels take it."""
    return EvalSpec(problem.pomdp, *problem.objective)


@singledispatch
def task_of(problem: Problem, agents: Iterable[Agent] = ()) -> Task:
    """The task of a problem. Some learners have a yardstick of their own, so name the agents."""
    raise NotImplementedError(type(problem))


@task_of.register
def _maze_task(problem: MazeProblem, agents: Iterable[Agent] = ()) -> Task:
    world = problem.world
    cap = problem.objective.cap
    profile = quick_profile(problem.maze, world, locations=False)
    if problem.noise.is_present:
        phi_star, bounds = noisy_phi_star(problem, world.distance)
    else:
        profile = with_optima(profile, world, seed=0, effort=1)
        phi_star, bounds = profile.phi_star, profile.phi_star_bounds
    learners = {agent.learner_class for agent in agents} if profile.phi_prime else set()
    return Task(
        problem=problem,
        facts=replace(
            _identity(problem, "maze"),
            aliasing_type=profile.aliasing_type,
            max_valency=profile.max_valency,
            phi=profile.phi,
            phi_prime=profile.phi_prime,
            phi_prime_error=profile.phi_prime_error,
            phi_star=phi_star,
            phi_star_bounds=bounds,
            informed_steps=informed_yardstick(problem, world.distance),
        ),
        stream=crc32(world.successor.tobytes()),
        trials=MAZE_TRIALS,
        explore_cap=4 * cap,
        exploit_cap=cap,
        knowledge_test=_moves_that_lead_on(problem.pomdp),
        perfect_map_steps={
            each: each.perfect_map_steps(world, problem.spaces, spec_of(problem))
            for each in learners
        },
    )


@task_of.register
def _model_task(problem: ModelProblem, agents: Iterable[Agent] = ()) -> Task:
    profile = analyze_pomdp(problem.model, locations=False)
    return Task(
        problem=problem,
        facts=replace(
            _identity(problem, "pomdp"),
            discount=problem.objective.discount,
            informed_value=profile.informed_value,
            optimal_value_bounds=profile.optimal_value_bounds,
            memoryless_value=profile.memoryless_value,
        ),
        stream=int(problem.digest[:8], 16),
        trials=MAZE_TRIALS,
        explore_cap=problem.objective.cap,
        exploit_cap=problem.objective.cap,
    )


@task_of.register
def _gridworld_task(problem: GridworldProblem, agents: Iterable[Agent] = ()) -> Task:
    gridworld = problem.gridworld
    noise = problem.noise
    distance = np.minimum(problem.distance, UNREACHABLE).astype(np.int32)
    phi = float(problem.distance[problem.pomdp.starts].mean())
    informed = informed_yardstick(problem, distance)
    if noise.detector_noise:
        phi_star, bounds = noisy_phi_star(problem, distance)
    else:  # No two cells look alike, so the optimum is the informed one.
        phi_star = informed if noise.is_present else phi
        bounds = (phi_star, phi_star) if phi_star else None
    test = _moves_that_lead_on(gridworld.tested_on or gridworld.pomdp)
    return Task(
        problem=problem,
        facts=replace(
            _identity(problem, "gridworld"),
            phi=phi,
            phi_prime=None if noise.is_present else phi,
            phi_prime_error=None if noise.is_present else 0.0,
            phi_star=phi_star,
            phi_star_bounds=bounds,
            informed_steps=informed,
        ),
        stream=crc32(problem.name.encode()),
        trials=gridworld.trials,
        explore_cap=gridworld.step_cap,
        knowledge_test=test._replace(reliable_only=gridworld.reliable_only),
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
    cap = problem.objective.cap
    behaviour = fingerprint([problem.adapter.behaviour, cap])
    informed, bounds = episode_optimum(problem)
    return Task(
        problem=problem,
        facts=replace(
            _identity(problem, "gymnasium"),
            environment_hash=behaviour,
            informed_value=informed,
            optimal_value_bounds=bounds,
        ),
        stream=crc32(problem.name.encode()),
        trials=problem.adapter.trials,
        explore_cap=cap,
        exploit_cap=cap,
    )


def _identity(problem: Problem, kind: TaskKind) -> TaskFacts:
    """The facts that say which problem it is."""
    return TaskFacts(
        task=problem.name.encode(errors="backslashreplace").decode(),
        task_kind=kind,
        task_settings=problem.settings,
        task_hash=problem.digest,
        conditions=problem.in_force.record(),
        walk_cap=problem.objective.cap if isinstance(problem, FiniteProblem) else None,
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
