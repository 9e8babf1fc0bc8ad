"""A task: a problem, with the protocol and the yardsticks by which learners are judged on it."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Final
from zlib import crc32

import numpy as np

from mass.experiments.facts import TaskFacts
from mass.kernels.arrays import Flags
from mass.learners.agent import Agent
from mass.learners.core.learner import KnowledgeTest
from mass.learners.scoring.compiled import EvalSpec
from mass.maze.maze import Maze
from mass.maze.noise import NO_NOISE, Noise
from mass.maze.world import max_steps, solvable_world
from mass.measures.analysis import quick_profile, with_optima
from mass.measures.yardsticks import informed_yardstick, noisy_phi_star
from mass.pomdp.model import POMDP, reachable
from mass.pomdp.of_maze import maze_pomdp, maze_spaces
from mass.pomdp.sampling import EnvState, PythonEnv, env_states
from mass.pomdp.spaces import Spaces
from mass.problem.conditions import conditions_of

Envs = Callable[[np.random.Generator, Iterable[int]], Generator[EnvState | PythonEnv, None, None]]

MAZE_TRIALS: Final = 1000
CHECK_EVERY: Final = 10
MOST_BATCH: Final = 100_000  # trials, whose starts are drawn beforehand


@dataclass(frozen=True, kw_only=True)
class Task:
    facts: TaskFacts
    key: int  # picks its random numbers
    spaces: Spaces
    envs: Envs  # an environment for each batch of so many trials
    trials: int
    explore_cap: int
    exploit_cap: int = 0
    chosen_cap: int | None = None  # the user's, if the cap is not the task's own
    eval_spec: EvalSpec | None = None  # for c
    value_spec: EvalSpec | None = None  # for the discounted reward, in a POMDP file
    knowledge_test: KnowledgeTest | None = None
    perfect_map_steps: dict[type, float | None] = field(default_factory=dict)  # by learner
    maze: Maze | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.facts.task


def maze_task(
    maze: Maze,
    noise: Noise = NO_NOISE,
    agents: Iterable[Agent] = (),
    *,
    reachable_only: bool = False,
    cap: int | None = None,
) -> Task:
    world = solvable_world(maze, reachable_only=reachable_only)
    profile, spaces = quick_profile(maze, world, locations=False), maze_spaces(maze)
    spec = EvalSpec(maze_pomdp(maze, world, noise), cap or walk_cap(max_steps(world)))
    if not noise.is_present:
        profile = with_optima(profile, world, 0, 1)
    measures = ("aliasing_type", "max_valency", "phi", "phi_prime", "phi_prime_error")
    facts = {key: getattr(profile, key) for key in (*measures, "phi_star", "phi_star_bounds")}
    text = str(maze).encode(errors="backslashreplace")  # A file's name may not be UTF-8.
    facts |= {"task_hash": sha256(text).hexdigest(), "walk_cap": spec.cap}
    facts |= noisy_phi_star(spec, world.distance) if noise.is_present else {}
    facts["task_settings"] = noise.settings()
    facts["informed_steps"] = informed_yardstick(spec, world.distance)
    facts["conditions"] = conditions_of(noise, spec.cap, maze.starts, maze)
    kinds = {agent.learner_class for agent in agents} if profile.phi_prime else set()
    return Task(
        facts=TaskFacts(
            task=maze.name.encode(errors="backslashreplace").decode(), task_kind="maze", **facts
        ),
        key=crc32(world.successor.tobytes()),
        spaces=spaces,
        envs=partial(env_states, spec.pomdp),
        trials=MAZE_TRIALS,
        explore_cap=4 * spec.cap,
        exploit_cap=spec.cap,
        chosen_cap=cap,
        eval_spec=spec,
        knowledge_test=moves_that_lead_on(spec.pomdp),
        perfect_map_steps={kind: kind.perfect_map_steps(world, spaces, spec) for kind in kinds},
        maze=maze,
    )


def with_explore_cap(task: Task, cap: int) -> Task:
    """For a published protocol that cuts explore trials at a length of its own."""
    settings = task.facts.task_settings | {"explore_cap": cap}
    return replace(task, explore_cap=cap, facts=replace(task.facts, task_settings=settings))


def checkpoint_gap(trials: int, on_maze: bool) -> int:
    """The trials between checkpoints, unless they are chosen."""
    return CHECK_EVERY if on_maze else min(max(1, trials // 50), MOST_BATCH)


def walk_cap(max_steps: int) -> int:
    return max(50, 5 * max_steps)


def moves_that_lead_on(pomdp: POMDP) -> KnowledgeTest:
    """Those from a state that a trial can reach to another, unless it fails there."""
    successor, states = pomdp.successor, np.arange(pomdp.nonterminal)[:, None]
    safe = (successor < pomdp.nonterminal) | pomdp.is_goal[successor]
    return knowledge_test(pomdp, safe & (successor != states) & reachable(pomdp)[:, None])


def knowledge_test(pomdp: POMDP, chosen: Flags) -> KnowledgeTest:
    """Of the chosen [state, action] pairs."""
    states, actions = np.nonzero(chosen)
    after = pomdp.observation[pomdp.successor[states, actions]]
    return KnowledgeTest(pomdp.percepts, pomdp.observation[states], actions.astype(np.int32), after)
