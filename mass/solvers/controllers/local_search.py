"""A good controller of a given size, by iterated local search.

A rule's *gain* is what its best choice would save if all other costs stayed as they are. A descent
switches rules that gain, as policy iteration does, for as long as the true cost falls. Between
descents, an internal state is split or a rule is changed at random.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Flags, Indices, Reals
from mass.kernels.choosing import clear, random_below
from mass.kernels.compiling import by_reference, kernel, step
from mass.solvers.controllers.evaluation import (
    Chain,
    Sources,
    Trials,
    cost_of_rules,
    look_ahead,
    new_chain,
    sources_of,
)

_SLIGHT: Final = 1e-7  # a gain that does not count, as a share of the scale of the costs
_SWEEPS: Final = 40  # over the values, which only guide the search
_ROUGHLY: Final = 1e-3  # how nearly those settle, in the model's unit
_FAILURES: Final = 3  # single switches that may fail before a descent ends
_SPLITTING: Final = 0.35  # the chance that a kick splits a state
_DRIFT: Final = 0.003  # a worse controller is gone on from if it is within about this share
_RESTART: Final = 60  # kicks without a gain, after which the search leaves for elsewhere


class Found(NamedTuple):
    rules: Indices  # [observation, internal state] its choice
    cost: float
    work: int


class _Search(NamedTuple):
    trials: Trials
    chain: Chain
    sources: Sources
    unit: float
    rules: Indices  # those in hand
    best_choice: Indices  # beside each rule
    gain: Reals
    use: Reals  # how often it is followed
    is_locked: Flags
    values: Reals  # [node] its cost from there on, roughly
    q: Reals  # [state, choice]
    totals: Reals  # [choice] scratch space
    tried: Indices  # copies of the rules
    current: Indices
    best: Indices


def _new_search(trials: Trials, rules: Indices) -> _Search:
    model = trials.model
    states, actions = model.cost.shape
    size = rules.shape[1]
    return _Search(
        trials=trials,
        chain=new_chain(model, size),
        sources=sources_of(model),
        unit=model.unit,
        rules=rules.astype(np.int32, "C"),
        best_choice=np.zeros(rules.shape, np.int32),
        gain=np.zeros(rules.shape),
        use=np.zeros(rules.shape),
        is_locked=np.zeros(rules.shape, bool),
        values=np.zeros(states * size),
        q=np.zeros((states, actions * size)),
        totals=np.zeros(actions * size),
        tried=np.zeros(rules.shape, np.int32),
        current=np.zeros(rules.shape, np.int32),
        best=np.zeros(rules.shape, np.int32),
    )


def improved(
    trials: Trials, rules: Indices, rng: np.random.Generator, work: float, kicks: int, enough: float
) -> Found:
    """It stops after so much work, or so many kicks without a gain, or at a cost of `enough`."""
    search = _new_search(trials, rules)
    cost = _iterate(search, rng, int(work), kicks, float(enough))
    return Found(search.best, cost, int(search.chain.work[0]))


def resized(trials: Trials, rules: Indices, size: int, rng: np.random.Generator) -> Indices:
    """With states added that nothing leads to, or with only those that are visited most.

    A rule that led to a state that is dropped takes its best choice among the rest.
    """
    old = rules.shape[1]
    kept = np.arange(size) % old
    if size < old:
        search = _new_search(trials, rules)
        _iterate(search, rng, 0, 0, np.inf)
        visits = search.chain.visits.reshape(-1, old).sum(axis=0)
        kept = np.sort(np.append(0, 1 + np.argsort(-visits[1:], kind="stable")[: size - 1]))
        rules = _redirected(search, kept, rng)
    action, following = np.divmod(rules[:, kept], old)
    return np.asarray(action * size + np.sort(kept[:old]).searchsorted(following), np.int32)


def _redirected(search: _Search, kept: Indices, rng: np.random.Generator) -> Indices:
    size = search.chain.size
    is_dropped = ~np.isin(np.arange(size), kept)
    rules = search.rules.copy()
    _choose_among(search, np.tile(is_dropped, len(search.totals) // size), rng)
    return np.where(is_dropped[rules % size], search.best_choice, rules)


@kernel
def _choose_among(search: _Search, is_barred: Flags, rng: np.random.Generator) -> None:
    search = by_reference(search)
    _estimate_values(search)
    for state in range(len(search.q)):
        for choice in range(len(is_barred)):
            if is_barred[choice]:
                search.q[state, choice] = np.inf
    _weigh_rules(search, rng)


@kernel
def _iterate(
    search: _Search, rng: np.random.Generator, work: int, kicks: int, enough: float
) -> float:
    search = by_reference(search)
    current = least = _descend(search, rng, work)
    _copy(search.rules, search.current)
    _copy(search.rules, search.best)
    idle = 0
    while idle < kicks and least > enough and search.chain.work[0] < work:
        idle += 1
        is_leaving = idle % _RESTART == 0
        _kick(search, is_leaving, rng)
        _descend(search, rng, work)
        for seen in range(len(search.rules)):
            for internal in range(search.chain.size):
                search.is_locked[seen, internal] = False
        cost = _descend(search, rng, work)
        scale = abs(least) + search.unit
        if cost < least - _SLIGHT * scale:
            least = cost
            idle = 0
            _copy(search.rules, search.best)
        if is_leaving or cost < current + _DRIFT * scale * rng.random() ** 2:
            current = cost
            _copy(search.rules, search.current)
        else:
            _copy(search.current, search.rules)
            cost_of_rules(search.trials, search.chain, search.rules)
            _count_uses(search)
    return least


@step
def _copy(source: Indices, target: Indices) -> None:
    for seen in range(len(source)):
        for internal in range(source.shape[1]):
            target[seen, internal] = source[seen, internal]


@step
def _kick(search: _Search, is_leaving: bool, rng: np.random.Generator) -> None:
    size = search.chain.size
    if is_leaving:
        for seen in range(len(search.rules)):
            for internal in range(size):
                following = internal if rng.random() < 0.5 else random_below(size, rng)
                search.rules[seen, internal] += following - search.rules[seen, internal] % size
    elif size > 1 and rng.random() < _SPLITTING:
        _split(search, 1 + random_below(size - 1, rng), _used_rule(search, rng)[1], rng)
    else:
        for _ in range(1 + random_below(2, rng)):
            seen, internal = _used_rule(search, rng)
            choice = random_below(len(search.totals), rng)
            if size > 1 and rng.random() < 0.6:  # Most of what is missed is a use of memory.
                choice = search.rules[seen, internal] // size * size + choice % size
            search.rules[seen, internal] = choice
            search.is_locked[seen, internal] = True


@step
def _used_rule(search: _Search, rng: np.random.Generator) -> tuple[int, int]:
    """One at random, which is the likelier the more it is followed."""
    chosen = 0, 0
    total = 0.0
    for seen in range(len(search.use)):
        for internal in range(search.chain.size):
            weight = search.use[seen, internal] ** 0.5
            total += weight
            if weight and rng.random() * total < weight:
                chosen = seen, internal
    return chosen


@step
def _split(search: _Search, copy: int, original: int, rng: np.random.Generator) -> None:
    """Make one state a copy of another, and share out the rules that lead to either."""
    rules, size = search.rules, search.chain.size
    share = rng.random()
    for seen in range(len(rules)):
        rules[seen, copy] = rules[seen, original]
        for internal in range(size):
            following = rules[seen, internal] % size
            if following == original:
                rules[seen, internal] += (copy - original) * (rng.random() < share)
            elif following == copy:
                rules[seen, internal] += original - copy


@step
def _descend(search: _Search, rng: np.random.Generator, work: int) -> float:
    """Gives the cost that it ends at, and leaves the chain and the uses as they are there."""
    cost = cost_of_rules(search.trials, search.chain, search.rules)
    while search.chain.work[0] < work:
        _estimate_values(search)
        _weigh_rules(search, rng)
        _switch_unused(search)
        lower = _switch_gaining(search, cost)
        if lower == cost:
            cost = cost_of_rules(search.trials, search.chain, search.rules)
            break
        cost = lower
    _count_uses(search)
    return cost


@step
def _estimate_values(search: _Search) -> None:
    """Gauss and Seidel's sweeps, from the last values. A discount stands in for the cap."""
    trials, chain, values = search.trials, search.chain, search.values
    first, target, probability = chain.edges.first, chain.edges.outcome, chain.edges.probability
    discount = trials.model.discount * (1 if trials.is_endless else 1 - 1 / trials.cap)
    left = trials.cap - 1.0
    for _ in range(_SWEEPS):
        change = 0.0
        for node in range(len(values)):
            ahead = returning = 0.0
            for edge in range(first[node], first[node + 1]):
                if target[edge] == node:
                    returning = probability[edge]
                else:
                    ahead += probability[edge] * values[target[edge]]
            cost = chain.cost[node] + left * chain.fall[node]
            value = (cost + discount * ahead) / (1 - discount * returning)
            change = max(change, abs(value - values[node]))
            values[node] = value
        chain.work[0] += first[-1] + 8 * len(values)
        if change < _ROUGHLY * search.unit:
            break
    look_ahead(trials, chain, values, discount, left, search.q)


@step
def _count_uses(search: _Search) -> None:
    sources, chain = search.sources, search.chain
    chance = search.trials.model.observations.probability
    for seen in range(len(search.use)):
        for internal in range(chain.size):
            use = 0.0
            for at in range(sources.first[seen], sources.first[seen + 1]):
                node = sources.state[at] * chain.size + internal
                use += chain.visits[node] * chance[sources.entry[at]]
            search.use[seen, internal] = use


@step
def _weigh_rules(search: _Search, rng: np.random.Generator) -> None:
    """Find each rule's best choice and its gain.

    A rule that is never followed is fitted to a belief drawn at random, so that it may come in use.
    """
    sources, chain, totals, q = search.sources, search.chain, search.totals, search.q
    chance = search.trials.model.observations.probability
    _count_uses(search)
    for seen in range(len(search.use)):
        for internal in range(chain.size):
            clear(totals)
            for at in range(sources.first[seen], sources.first[seen + 1]):
                state = sources.state[at]
                weight = chain.visits[state * chain.size + internal]
                if not search.use[seen, internal]:
                    weight = rng.random() ** 8
                weight *= chance[sources.entry[at]]
                if weight:
                    for choice in range(len(totals)):
                        totals[choice] += weight * q[state, choice]
                    chain.work[0] += len(totals) // 2
            best = own = search.rules[seen, internal]
            for choice in range(len(totals)):
                best = choice if totals[choice] < totals[best] else best
            is_locked = search.is_locked[seen, internal]
            search.best_choice[seen, internal] = own if is_locked else best
            search.gain[seen, internal] = 0.0 if is_locked else totals[own] - totals[best]
    chain.work[0] += 2 * search.use.size * len(totals)


@step
def _switch_unused(search: _Search) -> None:
    for seen in range(len(search.use)):
        for internal in range(search.chain.size):
            if not search.use[seen, internal]:
                search.rules[seen, internal] = search.best_choice[seen, internal]
                search.gain[seen, internal] = 0.0


@step
def _switch_gaining(search: _Search, cost: float) -> float:
    """Switch all the rules that gain, or else those that gain most, or else one. Gives the cost."""
    slight = _SLIGHT * (abs(cost) + search.unit)
    switched = 0
    for attempt in range(2 + _FAILURES):
        most = 0.0
        for gain in search.gain.flat:
            most = max(most, gain)
        if most <= slight:
            break
        least = slight if attempt == 0 else most / 4 if attempt == 1 else most
        before, switched = switched, _try_switching(search, least, attempt > 1)
        if switched != before or attempt > 2:
            tried = cost_of_rules(search.trials, search.chain, search.tried)
            if tried < cost - slight:
                _copy(search.tried, search.rules)
                return tried
    return cost


@step
def _try_switching(search: _Search, least: float, is_last_try: bool) -> int:
    """Fill in `tried`, with each rule switched that gains at least so much. Gives how many."""
    count = 0
    for seen in range(len(search.rules)):
        for internal in range(search.chain.size):
            search.tried[seen, internal] = search.rules[seen, internal]
            if search.gain[seen, internal] >= least:
                search.tried[seen, internal] = search.best_choice[seen, internal]
                search.gain[seen, internal] *= not is_last_try
                count += 1
    return count
