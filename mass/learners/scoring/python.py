"""The score of a policy that is a Python function: from its Markov chain, or else from walks.

A node of the chain is a state, the last action and a memory, before the percept is drawn.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import product
from math import prod
from typing import Any, Final

import numpy as np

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
from mass.learners.scoring.compiled import EvalSpec, Score, exact_score, sampled_starts
from mass.learners.scoring.markov_chain import ARRIVED, FAILED, Chain, chain_of
from mass.learners.scoring.walking import PolicyAgent, Walker, generator_states
from mass.pomdp.model import POMDP, entries, probability_of
from mass.pomdp.sampling import Simulator, new_env_state
from mass.pomdp.spaces import Percept
from mass.utils.fingerprints import parts_within

# At effort 1.
_MEMORIES: Final = 5000  # beyond one for each step from each start
_CALLS: Final = 100_000  # likewise
_BRANCHES: Final = 10_000_000
_PUSHES: Final = 1_000_000_000  # nodes times steps
_WALKS: Final = 1000

_CHECKED_STEPS: Final = 200

Question = tuple[Percept, int | None, int]  # with the number of a memory
Node = tuple[int, int | None, int]


class _InexactError(Exception):
    """The chain is past its budget, or would not describe the policy."""


def score_policy(
    policy: Policy, spec: EvalSpec, rng: np.random.Generator, effort: float = 1
) -> Score:
    if isinstance(policy, CompiledPolicy):
        return policy.score(spec, rng)
    walker, agent = Walker(spec), PolicyAgent(policy, spec.pomdp.actions, rng)
    answers, walks = _Answers(policy, spec, effort), max(1, int(effort * _WALKS))
    parts = parts_within(policy)
    before = generator_states(parts)
    try:
        answers.check(rng)
        if generator_states(parts) == before:
            chain = _Explorer(answers, spec, effort).chain()
            answers.check(rng)
            if generator_states(parts) == before:
                return exact_score(chain, spec)
    except UncomparableError:  # In a world without chance, one walk from each start may still do.
        return walker.score(agent, [rng, *parts], rng, walks)
    except _InexactError:
        pass
    return walker.sample(agent, rng, walks)


class _Answers:
    """What a policy has answered, with its memories numbered. Memory 0 is None."""

    def __init__(self, policy: Policy, spec: EvalSpec, effort: float) -> None:
        self._policy, self._spec = policy, spec
        self._memories: list[Any] = [None]
        self._numbers: dict[Hashable, int] = {memory_key(None): 0}
        self._known: dict[Question, tuple[Chances, int]] = {}
        walked = len(spec.pomdp.starts) * spec.cap if spec.pomdp.is_deterministic else 0
        walked = min(walked, int(10 * effort * _CALLS))
        self._most_memories = walked + effort * _MEMORIES + _CHECKED_STEPS
        self.most_calls = walked + effort * _CALLS + _CHECKED_STEPS

    def to(self, question: Question) -> tuple[Chances, int]:
        if question not in self._known:
            if len(self._known) >= self.most_calls or len(self._memories) > self._most_memories:
                raise _InexactError
            self._known[question] = self._asked(question)
        return self._known[question]

    def _asked(self, question: Question) -> tuple[Chances, int]:
        percept, action, memory = question
        given, actions = memory_copy(self._memories[memory]), self._spec.pomdp.actions
        chances, following = ask(self._policy, percept, action, given, actions)
        number = self._numbers.setdefault(memory_key(following), len(self._memories))
        if number == len(self._memories):
            self._memories.append(memory_copy(following))
        return chances, number

    def check(self, rng: np.random.Generator) -> None:
        """Walk real trials, asking each question twice. One answer each is all that a chain has.

        That finds a policy that keeps a memory of its own, or draws from a generator out of sight.
        """
        spec, left = self._spec, _CHECKED_STEPS // 2
        starts = rng.permutation(sampled_starts(spec, left, rng))
        env = Simulator(new_env_state(spec.pomdp, starts), rng)
        for trial in range(len(starts)):
            question: Question = env.reset(trial), None, 0
            for _ in range(min(spec.cap, left)):
                answer, left = self._asked(question), left - 1
                if self._known.setdefault(question, answer) != answer:
                    raise _InexactError
                if self._asked(question) != answer:
                    raise _InexactError
                outcome = env.step(action := drawn(answer[0], rng))
                question = outcome.percept, action, answer[1]
                if outcome.terminated:
                    break


class _Explorer:
    """Finds the nodes breadth first, as far as the cap."""

    def __init__(self, answers: _Answers, spec: EvalSpec, effort: float) -> None:
        self._answers, self._spec, self._pomdp = answers, spec, spec.pomdp
        self._branches, self._most_nodes = effort * _BRANCHES, effort * _PUSHES / spec.cap
        self._seen: dict[int, list[tuple[Percept, float]]] = {}
        self._moves: dict[tuple[int, int], tuple[dict[int, float], float]] = {}

    def chain(self) -> Chain:
        pomdp = self._pomdp
        if pomdp.detector_noise:
            percepts = len(pomdp.symbols) ** pomdp.percepts.shape[1]
            if percepts > min(self._answers.most_calls, self._branches / len(pomdp.starts)):
                raise _InexactError
        nodes: list[Node] = [(state, None, 0) for state in pomdp.starts.tolist()]
        number, depths = {node: n for n, node in enumerate(nodes, 1)}, [0] * len(nodes)
        edges, rewards = [dict(enumerate(pomdp.start_probability.tolist(), 1))], [0.0]
        for (state, action, memory), depth in zip(nodes, depths, strict=True):  # Both grow.
            own, earned = defaultdict[int, float](float), 0.0
            choices = self._choices(state, action, memory) if depth < self._spec.cap else {}
            for (chosen, following), chance in choices.items():
                arrivals, reward = self._move(state, chosen)
                earned, self._branches = earned + chance * reward, self._branches - len(arrivals)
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
        if state not in self._seen:
            self._seen[state] = list(_percepts(self._pomdp, state))
        choices = defaultdict[tuple[int, int], float](float)
        for percept, seen in self._seen[state]:
            chances, following = self._answers.to((percept, action, memory))
            self._branches -= len(chances)
            for chosen, chance in chances.items():
                choices[chosen, following] += seen * chance
        return choices

    def _move(self, state: int, action: int) -> tuple[dict[int, float], float]:
        """The chance of each next state, and the expected reward."""
        if (state, action) not in self._moves:
            pomdp, rows = self._pomdp, self._pomdp.transitions
            arrivals, reward = defaultdict[int, float](float), 0.0
            for made, slip in enumerate(pomdp.slips.probability[action].tolist()):
                for entry in entries(rows, state * pomdp.actions + made) if slip else ():
                    chance = slip * probability_of(rows, entry)
                    arrivals[rows.outcome.item(entry)] += chance
                    reward += chance * pomdp.reward.item(entry)
            self._moves[state, action] = arrivals, reward
        return self._moves[state, action]


def _percepts(pomdp: POMDP, state: int) -> Iterator[tuple[Percept, float]]:
    """Each that a state can show, with its chance."""
    rows, noise, symbols = pomdp.observations, pomdp.detector_noise, pomdp.symbols.tolist()
    for entry in entries(rows, state):
        true, chance = pomdp.percepts[rows.outcome[entry]].tolist(), probability_of(rows, entry)
        if not noise or len(symbols) == 1:
            yield tuple(true), chance
            continue
        wrong = noise / (len(symbols) - 1)
        by_place = [[1 - noise if s == each else wrong for s in symbols] for each in true]
        shares = map(prod, product(*by_place))
        for percept, share in zip(product(symbols, repeat=len(true)), shares, strict=True):
            if share:
                yield percept, chance * share
