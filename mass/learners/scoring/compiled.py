"""The score of a policy that has stopped learning: its mean steps to food, or its value.

It is exact, from the policy's Markov chain. Where that is too large, or the detectors are noisy,
walks are sampled instead.
"""

from typing import Any, Final, NamedTuple

import numpy as np

from mass.defaults import NEGLIGIBLE
from mass.kernels.arrays import Offsets, Reals
from mass.kernels.choosing import roulette
from mass.kernels.compiling import kernel, step
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Hook
from mass.learners.scoring.markov_chain import (
    Chain,
    Choices,
    chain_builder,
    endless_reward,
    lost_shares,
    means_of,
    new_chain,
    new_choices,
)
from mass.pomdp.model import POMDP
from mass.pomdp.sampling import observe, transition

_EXACT_WORK: Final = 200_000_000  # edges times steps
_SAMPLED_STEPS: Final = 2_000_000  # if every walk were cut
WALKS: Final = 2000
_FEWEST_WALKS: Final = 30
ENDED, CUT, FELL = range(3)  # what became of a walk


class Score(NamedTuple):
    mean: float
    error: float | None  # the standard error, if sampled
    cut_share: float  # of walks that were still going at the cap
    fall_share: float = 0.0  # of those that ended on an enemy, where steps are counted
    lost_shares: Reals | None = None  # [start] of walks that do not arrive, if that was asked for


class EvalSpec(NamedTuple):
    """Where a policy is measured, the fields of the problem's `Objective`, and in what detail."""

    pomdp: POMDP
    cap: int
    by_reward: bool = False
    discount: float = 1.0
    is_endless: bool = False
    forfeit: float = 0.0
    by_start: bool = False  # whether to find `lost_shares`, which only a maze has


@step
def walk_score(spec: EvalSpec, state: int, taken: int, earned: float) -> tuple[float, int]:
    """What a walk that stops in this state counts as, and its fate."""
    fate = CUT if state < spec.pomdp.nonterminal else ENDED
    if spec.by_reward:
        return earned - (spec.forfeit * spec.discount**taken if fate == CUT else 0.0), fate
    if spec.pomdp.is_goal[state]:
        return float(taken), ENDED
    return float(spec.cap), CUT if fate == CUT else FELL


class Scorer:
    """The kernels that score one kind of frozen policy."""

    def __init__(self, action_probabilities: Hook, next_memory: Hook) -> None:
        hooks = action_probabilities, next_memory
        self._build_chain = kernel(chain_builder(*hooks), *hooks)
        self._sample_walks = kernel(_walk_sampler(*hooks), *hooks)

    def score(
        self,
        spec: EvalSpec,
        agent: Any,
        percepts: PerceptTable,
        most_choices: int,
        rng: np.random.Generator,
    ) -> Score:
        pomdp = spec.pomdp
        policy = (agent, percepts, new_choices(most_choices))
        nodes = 2 * pomdp.nonterminal + 1
        while not pomdp.detector_noise and nodes * pomdp.actions * spec.cap <= _EXACT_WORK:
            chain = new_chain(pomdp, nodes)
            if self._build_chain(chain, pomdp, *policy):
                return exact_score(chain, spec)
            nodes *= 4
        starts = sampled_starts(spec, WALKS, rng)
        scores = np.empty(len(starts))
        fates = np.empty(len(starts), np.int64)
        self._sample_walks(spec, starts, scores, fates, *policy, rng)
        return sampled_score(spec, scores, fates)


def exact_score(chain: Chain, spec: EvalSpec) -> Score:
    if spec.is_endless and spec.discount < 1:
        reward, cut = endless_reward(chain, spec.discount, spec.cap)
    else:
        steps, reward, failed, cut = means_of(chain, spec.cap, spec.discount)
    if not spec.by_reward:
        lost = None
        if spec.by_start:  # Where every walk arrives, there is no need for a second pass.
            all_arrive = failed + cut <= NEGLIGIBLE
            lost = np.zeros(len(spec.pomdp.starts)) if all_arrive else lost_shares(chain, spec.cap)
        return Score(_rounded(steps), None, weighed(spec, cut), _share(failed), lost)
    reward -= spec.forfeit * spec.discount**spec.cap * cut
    return Score(_rounded(reward), None, weighed(spec, cut))


def _rounded(mean: float) -> float:
    return float(f"{mean:.13g}")


def sampled_starts(spec: EvalSpec, walks: int, rng: np.random.Generator) -> Offsets:
    """The starts of about so many walks: each equally often where that is fair, or else drawn."""
    walks = max(_FEWEST_WALKS, min(walks, _SAMPLED_STEPS // spec.cap))
    starts = spec.pomdp.starts
    if not spec.pomdp.starts_are_uniform:
        return rng.choice(starts, walks, p=spec.pomdp.start_probability)
    if len(starts) <= walks:
        return np.tile(starts, walks // len(starts))
    return rng.choice(starts, walks, replace=False)


def sampled_score(spec: EvalSpec, scores: Reals, fates: Offsets) -> Score:
    """The mean of the walks' scores, with its standard error."""
    error = scores.std(ddof=1) / np.sqrt(len(scores))
    return mean_score(spec, scores, fates)._replace(error=float(error))


def mean_score(spec: EvalSpec, scores: Reals, fates: Offsets) -> Score:
    """The mean of these walks, taken as all that there are."""
    cut_share = weighed(spec, float(np.mean(fates == CUT)))
    starts = len(spec.pomdp.starts)
    has_every_start = spec.by_start and len(fates) >= starts  # each in turn, and equally often
    lost = (fates != ENDED).reshape(-1, starts).mean(axis=0) if has_every_start else None
    return Score(float(scores.mean()), None, cut_share, float(np.mean(fates == FELL)), lost)


def weighed(spec: EvalSpec, cut_share: float) -> float:
    """The share of walks that are cut, or 0 where the discount leaves nothing of what they miss."""
    weight = spec.discount**spec.cap if spec.is_endless else 1
    return _share(cut_share) if cut_share * weight > NEGLIGIBLE else 0.0


def _share(share: float) -> float:
    return 0.0 if share <= NEGLIGIBLE else min(_rounded(share), 1.0)


def _walk_sampler(action_probabilities: Hook, next_memory: Hook) -> Hook:
    def sample_walks(
        spec: EvalSpec,
        starts: Offsets,
        scores: Reals,
        fates: Offsets,
        agent: Any,
        percepts: PerceptTable,
        choices: Choices,
        rng: np.random.Generator,
    ) -> None:
        pomdp = spec.pomdp
        in_view = percepts.symbols[IN_VIEW]
        for walk in range(len(starts)):
            state = starts[walk]
            memory = 0
            taken = 0
            earned = 0.0
            weight = 1.0
            observe(pomdp, state, in_view, rng)
            percept = recognise(percepts)
            while state < pomdp.nonterminal and taken < spec.cap:
                count = action_probabilities(agent, percepts, memory, percept, choices)
                choice = roulette(choices.weight[:count], rng)
                action = choices.action[choice]
                taken += 1
                entry = transition(pomdp, state, action, rng)
                state = pomdp.transitions.outcome[entry]
                earned += weight * pomdp.reward[entry]
                weight *= spec.discount
                observe(pomdp, state, in_view, rng)
                result = recognise(percepts)
                memory = choices.memory[choice]
                memory = next_memory(agent, percepts, memory, percept, action, result)
                percept = result
            scores[walk], fates[walk] = walk_score(spec, state, taken, earned)

    return sample_walks
