"""Proving that no controller of a given size costs less than a threshold.

With some actions and next states barred from some rules, an agent that knows its state and keeps
to the rest gives a lower bound. The rule on which that agent is most torn is split next: its best
action or next state is either required or barred. This follows the abstraction refinement of
Andriushchenko, Češka, Junges and Katoen (2022).

A rule's *options* are its actions, and then its next states.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Reals, Records, layout
from mass.kernels.choosing import clear
from mass.kernels.compiling import by_reference, kernel, step
from mass.solvers.controllers.evaluation import (
    Chain,
    Sources,
    Trials,
    cost_of_choices,
    cost_of_rules,
    look_ahead,
    new_chain,
    sources_of,
    weight_of_steps,
)

PRECISION: Final = 1e-6  # of a proof, as a share of the cost
_NEARLY: Final = 0.5  # of the way from a bound to the threshold, within which it is settled
_MOST_SWEEPS: Final = 2000  # for trials without end
_BRANCH: Final = layout(
    seen="i8",
    internal="i8",
    option="i8",
    is_second="?",  # whether the option is barred, having been required
    unnamed="i8",  # the first of the internal states that no branch above has told apart
)


class Proof(NamedTuple):
    is_finished: bool  # whether nothing costs less than the threshold, or than the rules
    rules: Indices | None  # the best found below the threshold
    cost: float


class _Search(NamedTuple):
    trials: Trials
    chain: Chain
    sources: Sources
    actions: int
    barred: Indices  # [observation, internal state, option] the depth that barred it, or 0
    branches: Records  # [depth]
    values: Reals  # [node] of the agent that knows its state
    q: Reals  # [state, choice]
    regrets: Reals  # [choice, and then option] scratch space
    least: Reals  # [option] scratch space
    rules: Indices  # the best choice for each rule that is not barred
    best: Indices


def below(trials: Trials, size: int, threshold: float, work: float) -> Proof:
    """Search for the best controller that costs less than the threshold."""
    model = trials.model
    states, actions = model.cost.shape
    shape = model.observation_count, size
    options = actions + size
    rules, best = np.zeros((2, *shape), np.int32)
    search = _Search(
        trials=trials,
        chain=new_chain(model, size),
        sources=sources_of(model),
        actions=actions,
        barred=np.zeros((*shape, options), np.int32),
        branches=np.zeros(rules.size * options + 2, _BRANCH),
        values=np.zeros(states * size),
        q=np.zeros((states, actions * size)),
        regrets=np.zeros(actions * size + options),
        least=np.zeros(options),
        rules=rules,
        best=best,
    )
    is_finished, cost = _branch_and_bound(search, float(threshold), int(work))
    return Proof(is_finished, best if cost < np.inf else None, cost)


@kernel
def _branch_and_bound(search: _Search, threshold: float, work: int) -> tuple[bool, float]:
    search = by_reference(search)
    branches = search.branches
    branches[1].unnamed = 1
    depth = 0
    least = np.inf
    has_options = True
    while search.chain.work[0] < work:
        bound = _bound(search, threshold) if has_options else np.inf
        is_open = bound < threshold
        if is_open:
            cost_of_choices(search.trials, search.chain)
            if _choose_branch(search, depth + 1, False) <= PRECISION * (abs(threshold) + PRECISION):
                cost = cost_of_rules(search.trials, search.chain, search.rules)
                if cost < threshold:
                    _keep(search)
                    least = cost
                    threshold = cost - PRECISION * abs(cost)
                is_open = bound < threshold and _choose_branch(search, depth + 1, True) >= 0
        if is_open:
            depth += 1
            branches[depth].is_second = False
        else:
            depth = _backtrack(search, depth)
            if not depth:
                return True, least
        has_options = _enter(search, depth)
    return False, least


@step
def _keep(search: _Search) -> None:
    for seen in range(len(search.best)):
        for internal in range(search.chain.size):
            search.best[seen, internal] = search.rules[seen, internal]


@step
def _backtrack(search: _Search, depth: int) -> int:
    """Undo branches as far as one with a second half, and give its depth, or 0."""
    while depth:
        branch = search.branches[depth]
        for option in range(search.barred.shape[2]):
            if search.barred[branch.seen, branch.internal, option] == depth:
                search.barred[branch.seen, branch.internal, option] = 0
        if not branch.is_second:
            branch.is_second = True
            break
        depth -= 1
    return depth


@step
def _enter(search: _Search, depth: int) -> bool:
    """Bar what a branch rules out, and say if any option is left. Unnamed states are alike."""
    branch = search.branches[depth]
    actions, option = search.actions, branch.option
    unnamed = max(branch.unnamed, branch.internal + 1)
    is_unnamed = option - actions >= unnamed
    is_action = option < actions
    has_options = False
    for other in range(
        0 if is_action else actions, actions if is_action else search.barred.shape[2]
    ):
        is_alike = other == option or (is_unnamed and other - actions >= unnamed)
        is_barred = is_alike if branch.is_second else other != option
        if is_barred and not search.barred[branch.seen, branch.internal, other]:
            search.barred[branch.seen, branch.internal, other] = depth
        has_options |= not search.barred[branch.seen, branch.internal, other]
    if is_unnamed and not branch.is_second:
        unnamed = option - actions + 1
    search.branches[depth + 1].unnamed = unnamed
    return has_options


@step
def _bound(search: _Search, threshold: float) -> float:
    """A lower bound, by backward induction until it is plain on which side of the threshold.

    If a sweep changes no value by less than d, neither does a later one, but for the discount.
    """
    trials, values = search.trials, search.values
    discount = trials.model.discount
    sweeps = _MOST_SWEEPS if trials.is_endless else trials.cap
    if not trials.is_endless:
        for node in range(len(values)):
            values[node] = trials.forfeit
    bound = -np.inf
    for sweep in range(sweeps):
        look_ahead(trials, search.chain, values, discount, float(sweep), search.q)
        lowest, highest = _sweep(search)
        ahead = discount * weight_of_steps(discount, sweeps - 1 - sweep, trials.is_endless)
        so_far = 0.0
        for state, chance in enumerate(trials.model.start):
            so_far += chance * values[state * search.chain.size]
        if trials.can_end:
            lowest, highest = min(lowest, 0.0), max(highest, 0.0)
        bound = so_far + ahead * lowest
        if bound >= threshold or ahead * (highest - lowest) <= _NEARLY * (threshold - bound):
            break
    return bound


@step
def _sweep(search: _Search) -> tuple[float, float]:
    """Make the best choices that are not barred. Gives the least and the greatest change."""
    chain, q, barred = search.chain, search.q, search.barred
    shown = search.trials.model.observations
    size, actions = chain.size, search.actions
    lowest, highest = np.inf, -np.inf
    for state in range(len(q)):
        for internal in range(size):
            value = 0.0
            for entry in range(shown.first[state], shown.first[state + 1]):
                seen = shown.outcome[entry]
                least = np.inf
                best = 0
                for following in range(size):
                    if barred[seen, internal, actions + following]:
                        continue
                    for action in range(actions):
                        choice = action * size + following
                        if q[state, choice] < least and not barred[seen, internal, action]:
                            least = q[state, choice]
                            best = choice
                chain.chosen[entry, internal] = best
                value += shown.probability[entry] * least
            change = value - search.values[state * size + internal]
            lowest, highest = min(lowest, change), max(highest, change)
            search.values[state * size + internal] = value
    chain.work[0] += chain.chosen.size * (q.shape[1] + 4)
    return lowest, highest


@step
def _choose_branch(search: _Search, depth: int, keeps_rules: bool) -> float:
    """Fit the rules to the visits, and branch on the one with most regret. Gives that, or −1.

    With `keeps_rules`, the regret is that of the rules as they stand.
    """
    size, actions = search.chain.size, search.actions
    branch = search.branches[depth]
    most = -1.0
    for seen in range(len(search.rules)):
        for internal in range(size):
            use = _weigh_regrets(search, seen, internal)
            if not keeps_rules:
                search.rules[seen, internal] = _least_regretted(search, seen, internal)
            choice = search.rules[seen, internal]
            for option in (choice // size, actions + choice % size):
                if _has_rivals(search, seen, internal, option):
                    # The rule's own regret comes first, and then how much of it is this option's.
                    regret = search.regrets[choice] + search.regrets[actions * size + option]
                    regret += PRECISION**2 * use
                    if regret > most:
                        most = regret
                        branch.seen, branch.internal, branch.option = seen, internal, option
    return most


@step
def _weigh_regrets(search: _Search, seen: int, internal: int) -> float:
    """What each choice and each option of a rule would lose, over its visits. Gives those."""
    sources, chain, regrets, least = search.sources, search.chain, search.regrets, search.least
    size, actions = chain.size, search.actions
    chance = search.trials.model.observations.probability
    clear(regrets)
    use = 0.0
    for at in range(sources.first[seen], sources.first[seen + 1]):
        state = sources.state[at]
        weight = chain.visits[state * size + internal] * chance[sources.entry[at]]
        use += weight
        weight += PRECISION**2  # A rule that is never followed still needs a sensible choice.
        for option in range(len(least)):
            least[option] = np.inf
        best = np.inf
        for action in range(actions):
            for following in range(size):
                if _is_allowed(search, seen, internal, action, following):
                    cost = search.q[state, action * size + following]
                    best = min(best, cost)
                    least[action] = min(least[action], cost)
                    least[actions + following] = min(least[actions + following], cost)
        for choice in range(actions * size):
            regrets[choice] += weight * (search.q[state, choice] - best)
        for option in range(len(least)):
            regrets[actions * size + option] += weight * (least[option] - best)
        chain.work[0] += 4 * len(regrets)
    return use


@step
def _least_regretted(search: _Search, seen: int, internal: int) -> int:
    size = search.chain.size
    best = -1
    for action in range(search.actions):
        for following in range(size):
            choice = action * size + following
            is_better = best < 0 or search.regrets[choice] < search.regrets[best]
            if is_better and _is_allowed(search, seen, internal, action, following):
                best = choice
    return best


@step
def _is_allowed(search: _Search, seen: int, internal: int, action: int, following: int) -> bool:
    barred = search.barred
    return not (
        barred[seen, internal, action] or barred[seen, internal, search.actions + following]
    )


@step
def _has_rivals(search: _Search, seen: int, internal: int, option: int) -> bool:
    """Whether another option of its kind is left."""
    is_action = option < search.actions
    left = 0
    for other in range(search.barred.shape[2]):
        left += (other < search.actions) == is_action and not search.barred[seen, internal, other]
    return left > 1
