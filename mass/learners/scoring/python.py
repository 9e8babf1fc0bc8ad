"""The score of a user's policy or frozen agent, which Python asks for each action.

A policy shows its memory, so its Markov chain can be built and scored exactly. A node of that is a
state, the last action and a memory, before the percept is drawn. An agent hides its memory, so it
is scored by walks, and so is a policy whose chain is too large.
"""

import operator
import random
import sys
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache, cached_property, partial
from itertools import compress, product
from typing import Any, Final

import numpy as np

from mass.errors import MazeError, brief
from mass.kernels.arrays import Offsets, Reals
from mass.learners.core.frozen import CompiledPolicy
from mass.learners.scoring.callables import (
    Chances,
    Policy,
    UncomparableError,
    ask,
    drawn,
    memory_copy,
    memory_key,
)
from mass.learners.scoring.compiled import (
    EvalSpec,
    Score,
    exact_score,
    mean_score,
    sampled_score,
    sampled_starts,
    walk_score,
)
from mass.learners.scoring.markov_chain import ARRIVED, FAILED, Chain, chain_of
from mass.maze.noise import chances_shown
from mass.pomdp.model import POMDP, Percept, entries, probability_of
from mass.pomdp.sampling import Simulator, new_env_state
from mass.utils.fingerprints import parts_within

# For a policy, at effort 1.
_MEMORIES: Final = 5000  # beyond one for each step from each start
_CALLS: Final = 100_000  # likewise
_BRANCHES: Final = 10_000_000
_PUSHES: Final = 1_000_000_000  # nodes times steps
_POLICY_WALKS: Final = 1000

_CHECKED_STEPS: Final = 100  # before the chain is built, and again after
_AGENT_WALKS: Final = 200
_MOST_EXACT_STEPS: Final = 1_000_000  # of a walk from each start, if every one were cut

Question = tuple[Percept, int | None, int]  # with the last action, and the number of a memory
Node = tuple[int, int | None, int]  # the same, with a state in place of the percept


class _InexactError(Exception):
    """The chain is past its budget, or would not describe the policy."""


def score_policy(
    policy: Policy, spec: EvalSpec, rng: np.random.Generator, effort: float = 1
) -> Score:
    """Exact if the policy's answers depend on its arguments alone, and the budgets allow."""
    if isinstance(policy, CompiledPolicy):
        return policy.score(spec, rng)
    agent = PolicyAgent(policy, spec.pomdp.actions, rng)
    walks = max(1, int(effort * _POLICY_WALKS))
    parts = parts_within(policy)
    try:
        answers = _Answers(policy, parts, spec, effort)
        answers.check(rng)
        chain = _Explorer(answers, spec, effort).chain()
        answers.check(rng)
    except UncomparableError:  # In a world without chance, one walk from each start may still do.
        return Walker(spec).score(agent, [rng, *parts], rng, walks)
    except _InexactError:
        return Walker(spec).sample(agent, rng, walks)
    return exact_score(chain, spec)


class PolicyAgent:
    """Gives `start` and `act` to a `policy(percept, last_action, memory) -> (choice, memory)`."""

    def __init__(self, policy: Policy, actions: int, rng: np.random.Generator) -> None:
        if not callable(policy):
            raise MazeError(f"frozen_policy must return a function, not {brief(policy)}")
        self._policy = policy
        self._actions = actions
        self._rng = rng
        self.start()

    def start(self) -> None:
        self._action: Any = None
        self._memory = None

    def act(self, percept: Percept, explore: bool) -> Any:
        chances, self._memory = ask(
            self._policy, percept, self._action, self._memory, self._actions
        )
        self._action = drawn(chances, self._rng)
        return self._action


class Walker:
    """Scores frozen agents in one world, by their walks."""

    def __init__(self, spec: EvalSpec) -> None:
        self.spec = spec
        pomdp = spec.pomdp
        self._looks_up = pomdp.is_deterministic and not spec.by_reward
        if self._looks_up:  # Lists, since indexing them is the quickest step in Python.
            self._successor = pomdp.successor.tolist()
            self._percepts = list(map(tuple, pomdp.percepts[pomdp.observation].tolist()))

    def score(
        self,
        agent: Any,
        parts: Iterable[object],
        rng: np.random.Generator,
        walks: int = _AGENT_WALKS,
    ) -> Score:
        """Exact if the agent draws from none of the generators among its parts, or else sampled."""
        spec = self.spec
        pomdp = spec.pomdp
        is_short = len(pomdp.starts) * spec.cap <= _MOST_EXACT_STEPS
        if pomdp.is_deterministic and pomdp.starts_are_uniform and is_short:
            before = generator_states(parts)
            once = self._walks(agent, pomdp.starts, rng)
            # With no draw made, the walks can still depend on one another.
            if generator_states(parts) == before and np.array_equal(
                once, self._walks(agent, pomdp.starts[::-1], rng)[::-1]
            ):
                scores, fates = once.T
                return mean_score(spec, scores, fates)
        return self.sample(agent, rng, walks)

    def sample(self, agent: Any, rng: np.random.Generator, walks: int) -> Score:
        scores, fates = self._walks(agent, sampled_starts(self.spec, walks, rng), rng).T
        return sampled_score(self.spec, scores, fates)

    def _walks(self, agent: Any, starts: Offsets, rng: np.random.Generator) -> Reals:
        """[start] the walk's score, and its fate."""
        env = None if self._looks_up else Simulator(new_env_state(self.spec.pomdp, starts), rng)
        walks = []
        for walk, state in enumerate(starts.tolist()):
            if hasattr(agent, "start"):
                agent.start()
            walks.append(self._simulate(agent, env, walk) if env else self._look_up(agent, state))
        return np.array(walks, float)

    def _look_up(self, agent: Any, state: int) -> tuple[float, int]:
        spec = self.spec
        act = agent.act
        successor = self._successor
        percepts = self._percepts
        actions = spec.pomdp.actions
        nonterminal = spec.pomdp.nonterminal
        taken = 0
        for taken in range(1, spec.cap + 1):  # noqa: B007
            action = act(percepts[state], False)
            if type(action) is not int or not 0 <= action < actions:
                action = checked_action(action, actions)
            state = successor[state][action]
            if state >= nonterminal:
                break
        return walk_score(spec, state, taken, 0.0)

    def _simulate(self, agent: Any, env: Simulator, walk: int) -> tuple[float, int]:
        spec = self.spec
        percept = env.reset(walk)
        taken = 0
        earned = 0.0
        terminated = False
        while taken < spec.cap and not terminated:
            action = checked_action(agent.act(percept, False), spec.pomdp.actions)
            percept, reward, terminated, *_ = env.step(action)
            earned += spec.discount**taken * reward
            taken += 1
        return walk_score(spec, env.state, taken, earned)


class _Answers:
    """What a policy has answered, with its memories numbered. Memory 0 is None."""

    def __init__(
        self, policy: Policy, parts: Iterable[object], spec: EvalSpec, effort: float
    ) -> None:
        self._policy = policy
        self._parts = parts
        self._spec = spec
        self._generator_states = generator_states(parts)
        self._memories: list[Any] = [None]
        self._numbers: dict[Hashable, int] = {memory_key(None): 0}
        self._known: dict[Question, tuple[Chances, int]] = {}
        walked = len(spec.pomdp.starts) * spec.cap if spec.pomdp.is_deterministic else 0
        spare = min(walked, int(10 * effort * _CALLS)) + 2 * _CHECKED_STEPS
        self._most_memories = spare + effort * _MEMORIES
        self.most_calls = spare + effort * _CALLS

    def to(self, question: Question) -> tuple[Chances, int]:
        if question not in self._known:
            if len(self._known) >= self.most_calls or len(self._memories) > self._most_memories:
                raise _InexactError
            self._known[question] = self._asked(question)
        return self._known[question]

    def _asked(self, question: Question) -> tuple[Chances, int]:
        percept, action, memory = question
        given = memory_copy(self._memories[memory])
        actions = self._spec.pomdp.actions
        chances, following = ask(self._policy, percept, action, given, actions)
        number = self._numbers.setdefault(memory_key(following), len(self._memories))
        if number == len(self._memories):
            self._memories.append(memory_copy(following))
        return chances, number

    def check(self, rng: np.random.Generator) -> None:
        """Walk real trials, asking each question twice, since a chain has one answer to each.

        That finds a policy that keeps a memory of its own, or draws random numbers.
        """
        spec = self._spec
        left = _CHECKED_STEPS
        starts = rng.permutation(sampled_starts(spec, left, rng))
        env = Simulator(new_env_state(spec.pomdp, starts), rng)
        for trial in range(len(starts)):
            question: Question = env.reset(trial), None, 0
            for _ in range(min(spec.cap, left)):
                left -= 1
                chances, memory = answer = self._asked(question)
                first_answer = self._known.setdefault(question, answer)
                if answer != first_answer or self._asked(question) != first_answer:
                    raise _InexactError
                action = drawn(chances, rng)
                outcome = env.step(action)
                question = outcome.percept, action, memory
                if outcome.terminated:
                    break
        if generator_states(self._parts) != self._generator_states:
            raise _InexactError


class _Explorer:
    """Finds the nodes breadth first, as far as the cap."""

    def __init__(self, answers: _Answers, spec: EvalSpec, effort: float) -> None:
        self._answers = answers
        self._spec = spec
        self._pomdp = spec.pomdp
        self._branches = effort * _BRANCHES
        self._most_nodes = effort * _PUSHES / spec.cap
        self._percepts = cache(self._percepts_in)
        self._move = cache(partial(_move, spec.pomdp))

    def chain(self) -> Chain:
        pomdp = self._pomdp
        if pomdp.detector_noise:
            percepts = len(pomdp.symbols) ** pomdp.percepts.shape[1]
            if percepts > min(self._answers.most_calls, self._branches / len(pomdp.starts)):
                raise _InexactError
        nodes: list[Node] = [(state, None, 0) for state in pomdp.starts.tolist()]
        number = {node: n for n, node in enumerate(nodes, 1)}
        depths = [0] * len(nodes)
        edges = [dict(enumerate(pomdp.start_probability.tolist(), 1))]
        rewards = [0.0]
        for (state, action, memory), depth in zip(nodes, depths, strict=True):  # Both grow.
            own = defaultdict[int, float](float)
            earned = 0.0
            choices = self._choices(state, action, memory) if depth < self._spec.cap else {}
            for (chosen, following), chance in choices.items():
                arrivals, reward = self._move(state, chosen)
                earned += chance * reward
                self._branches -= len(arrivals)
                for there, share in arrivals.items():
                    target = ARRIVED if pomdp.is_goal[there] else FAILED
                    if there < pomdp.nonterminal:
                        target = number.setdefault((there, chosen, following), len(nodes) + 1)
                    if target > len(nodes):
                        nodes.append((there, chosen, following))
                        depths.append(depth + 1)
                    own[target] += chance * share
            if self._branches < 0 or len(nodes) > self._most_nodes:
                raise _InexactError
            edges.append(own)
            rewards.append(earned)
        return chain_of(edges, rewards)

    def _choices(self, state: int, action: int | None, memory: int) -> dict[tuple[int, int], float]:
        """The chance of each action and next memory, over all that may be seen."""
        choices = defaultdict[tuple[int, int], float](float)
        for percept, seen in self._percepts(state):
            chances, following = self._answers.to((percept, action, memory))
            self._branches -= len(chances)
            for chosen, chance in chances.items():
                choices[chosen, following] += seen * chance
        return choices

    def _percepts_in(self, state: int) -> list[tuple[Percept, float]]:
        """Each that a state can show, with its chance."""
        pomdp = self._pomdp
        rows = pomdp.observations
        noise = pomdp.detector_noise
        symbols = len(pomdp.symbols)
        shown: list[tuple[Percept, float]] = []
        for entry in entries(rows, state):
            true = pomdp.percepts[rows.outcome[entry]]
            chance = probability_of(rows, entry)
            if noise and symbols > 1:
                every, as_array = self._every_percept
                [shares] = chances_shown(true[None], as_array, noise, symbols)
                shown += compress(zip(every, (chance * shares).tolist(), strict=True), shares)
            else:
                shown.append((tuple(true.tolist()), chance))
        return shown

    @cached_property
    def _every_percept(self) -> tuple[list[Percept], Offsets]:
        every = list(product(self._pomdp.symbols.tolist(), repeat=self._pomdp.percepts.shape[1]))
        return every, np.array(every)


def _move(pomdp: POMDP, state: int, action: int) -> tuple[dict[int, float], float]:
    """The chance of each next state, and the expected reward."""
    rows = pomdp.transitions
    arrivals = defaultdict[int, float](float)
    reward = 0.0
    for made, slip in enumerate(pomdp.slips.probability[action].tolist()):
        for entry in entries(rows, state * pomdp.actions + made) if slip else ():
            chance = slip * probability_of(rows, entry)
            arrivals[rows.outcome.item(entry)] += chance
            reward += chance * pomdp.reward.item(entry)
    return arrivals, reward


def checked_action(action: Any, actions: int) -> int:
    try:
        if 0 <= (number := operator.index(action)) < actions:
            return number
    except TypeError:
        pass
    raise MazeError(f"act must return a whole number from 0 to {actions - 1}, not {brief(action)}")


def generator_states(objects: Iterable[object] = ()) -> list[object]:
    """Something that changes with any draw from the global generators, or from these."""
    states: list[object] = []
    if threading.current_thread() is threading.main_thread():  # Other threads' draws would show.
        legacy = np.random.get_state()  # noqa: NPY002
        states += [random.getstate(), legacy[1].tobytes(), legacy[2]]  # type: ignore[index]
        if torch := sys.modules.get("torch"):
            states.append(torch.get_rng_state().numpy().tobytes())
    for each in objects:
        if isinstance(each, np.random.Generator):
            states.append(repr(each.bit_generator.state))
        elif isinstance(each, np.random.RandomState):
            states.append(repr(each.get_state()))
        elif isinstance(each, random.Random):
            states.append(each.getstate())
    return states
