"""The trial loop. Compiled learners have it compiled into them; the rest run it as it stands."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets
from mass.kernels.compiling import by_reference, step
from mass.learners.core.percepts import FAILURE, GOAL, IN_VIEW, PerceptTable, intern
from mass.pomdp.sampling import EnvState, observe, transition

Hook = Callable[..., Any]


class Schedule(NamedTuple):
    """Explore and exploit trials alternate. A cap of 0 leaves out the trials of its kind."""

    trials: int
    explore_cap: int
    exploit_cap: int
    # [trial] filled in with its steps, as far as there is room; negative if it missed the goal
    lengths: Offsets = np.zeros(0, np.int64)


class Progress(NamedTuple):
    trial: int = 0
    step: int = 0  # of this trial
    percept: Any = 0
    steps: int = 0  # of all trials
    reward: float = 0.0  # of the exploit trials, or of all if there are none


class Transition(NamedTuple):
    """One step, as the learner saw it."""

    percept: Any
    action: int
    reward: float
    result: Any
    terminated: bool
    truncated: bool
    reached_goal: bool


@step
def outcome(made: Transition) -> int:
    """The percept after a step or, if the trial has terminated, GOAL or FAILURE."""
    if not made.terminated:
        return int(made.result)
    return GOAL if made.reached_goal else FAILURE


def trial_loop(
    reset: Hook, advance: Hook, has_room: Hook, is_ready: Hook, act: Hook, learn: Hook
) -> Callable[..., Progress]:
    """The loop for one kind of environment, one kind of percept table and one learner."""

    def run_trials(
        env: Any, agent: Any, percepts: Any, schedule: Schedule, progress: Progress, rng: Any
    ) -> Progress:
        """Go on until the trials are over, or the learner needs work that a kernel cannot do."""
        env, agent, percepts = by_reference(env), by_reference(agent), by_reference(percepts)
        trials, explore_cap, exploit_cap, lengths = schedule
        trial, taken, percept, steps, earned = progress
        while trial < trials and has_room(percepts) and is_ready(agent):
            explore = exploit_cap == 0 or (explore_cap > 0 and trial % 2 == 0)
            if taken == 0:
                percept = reset(env, percepts, trial, rng)
            action = act(agent, percepts, percept, taken == 0, explore, rng)
            result, reward, terminated, truncated, reached_goal = advance(
                env, percepts, action, rng
            )
            taken += 1
            steps += 1
            truncated = truncated or taken == (explore_cap if explore else exploit_cap)
            made = Transition(percept, action, reward, result, terminated, truncated, reached_goal)
            learn(agent, percepts, made, rng)
            percept = result
            if exploit_cap == 0 or not explore:
                earned += reward
            if terminated or truncated:
                if trial < len(lengths):
                    lengths[trial] = taken if reached_goal else -taken
                trial += 1
                taken = 0
        return Progress(trial, taken, percept, steps, earned)

    return run_trials


@step
def always(_: object) -> bool:
    return True


@step
def reset_pomdp(env: EnvState, percepts: PerceptTable, trial: int, rng: np.random.Generator) -> int:
    return _enter(env, percepts, env.starts[trial], rng)


@step
def advance_pomdp(
    env: EnvState, percepts: PerceptTable, action: int, rng: np.random.Generator
) -> tuple[int, float, bool, bool, bool]:
    """The fields of an `Outcome`, with the percept as its number."""
    pomdp = env.pomdp
    entry = transition(pomdp, env.state[0], action, rng)
    state = pomdp.transitions.outcome[entry]
    percept = _enter(env, percepts, state, rng)
    return percept, pomdp.reward[entry], state >= pomdp.nonterminal, False, pomdp.is_goal[state]


@step
def _enter(env: EnvState, percepts: PerceptTable, state: int, rng: np.random.Generator) -> int:
    env.state[0] = state
    observe(env.pomdp, state, percepts.symbols[IN_VIEW], rng)
    return intern(percepts)
