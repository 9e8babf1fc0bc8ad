"""The cost of a controller in a model with chance, and where its trials spend their time.

A *node* is a state of the model and an internal state: state × size + internal state. A *choice*
is an action and the next internal state: action × size + next internal state.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.choosing import clear
from mass.kernels.compiling import step
from mass.pomdp.model import POMDP, Distributions, entry_rows
from mass.problem.problem import Objective
from mass.solvers.hsvi.costs import CostModel
from mass.solvers.hsvi.horizon import cost_for_each_step_left, untimed

_SETTLED: Final = 1e-9  # as a share of all visits
_MOST_STEPS: Final = 100_000  # of trials without end
_OVERHEAD: Final = 4  # the work of a node, beside that of its edges


class Trials(NamedTuple):
    """A model, and how its trials are counted."""

    model: CostModel
    fall: Reals  # [state, action] the cost for each step that is left
    cap: int
    is_endless: bool  # if so, the discount is below 1 and the cap means nothing
    forfeit: float  # the cost of being cut
    can_end: bool  # whether some state is terminal


def trials_of(pomdp: POMDP, objective: Objective) -> Trials:
    """Its observations are those of `readings`, if the POMDP has too many."""
    model = untimed(pomdp, objective).pessimistic
    is_endless = objective.is_endless and objective.discount < 1
    forfeit = 0.0 if is_endless else float(objective.forfeit)
    fall = cost_for_each_step_left(pomdp, objective)
    return Trials(model, fall, objective.cap, is_endless, forfeit, len(pomdp.is_goal) > len(fall))


class Chain(NamedTuple):
    """The Markov chain of the nodes, with room to evaluate it."""

    size: int
    chosen: Indices  # [entry of the observations, internal state] the choice that is made
    edges: Distributions  # [node] the next one
    cost: Reals  # [node]
    fall: Reals
    visits: Reals  # discounted
    now: Reals
    following: Reals
    at_mark: Reals  # what `now` was at an earlier step
    visits_at_mark: Reals
    edge_to: Offsets  # [node] the latest edge that leads to it
    chance: Reals  # [choice] scratch space
    work: Offsets  # of one entry: the multiplications so far


def most_edges(model: CostModel, size: int) -> int:
    states, actions = model.cost.shape
    outcomes = np.diff(model.transitions.first).reshape(states, actions)
    rows = entry_rows(model.transitions) // actions
    shown = np.diff(model.observations.first)
    targets = np.minimum(np.bincount(rows, minlength=states), states) * size
    return int(np.minimum(shown * outcomes.max(axis=1), targets).sum()) * size


def new_chain(model: CostModel, size: int) -> Chain:
    states, actions = model.cost.shape
    nodes = states * size
    room = most_edges(model, size)
    edges = Distributions(np.zeros(room, np.int32), np.zeros(room), np.zeros(nodes + 1, np.int64))
    chosen = np.zeros((len(model.observations.outcome), size), np.int32)
    return Chain(
        size=size,
        chosen=chosen,
        edges=edges,
        cost=np.zeros(nodes),
        fall=np.zeros(nodes),
        visits=np.zeros(nodes),
        now=np.zeros(nodes),
        following=np.zeros(nodes),
        at_mark=np.zeros(nodes),
        visits_at_mark=np.zeros(nodes),
        edge_to=np.zeros(nodes, np.int64),
        chance=np.zeros(actions * size),
        work=np.zeros(1, np.int64),
    )


@step
def cost_of_rules(trials: Trials, chain: Chain, rules: Indices) -> float:
    """`rules` has the choice for each [observation, internal state]."""
    seen = trials.model.observations.outcome
    for entry in range(len(seen)):
        for internal in range(chain.size):
            chain.chosen[entry, internal] = rules[seen[entry], internal]
    return cost_of_choices(trials, chain)


@step
def cost_of_choices(trials: Trials, chain: Chain) -> float:
    """The expected cost of a trial. It leaves the chain and its visits as the choices make them."""
    for state in range(len(trials.fall)):
        for internal in range(chain.size):
            _link(trials, chain, state, internal)
    chain.work[0] += _OVERHEAD * (chain.chosen.size + chain.edges.first[-1])
    return _follow_trials(trials, chain)


@step
def _link(trials: Trials, chain: Chain, state: int, internal: int) -> None:
    """Give a node its edges and its costs."""
    model, edges, size = trials.model, chain.edges, chain.size
    shown, rows = model.observations, model.transitions
    node = state * size + internal
    first = end = edges.first[node]
    chain.cost[node] = chain.fall[node] = 0.0
    for entry in range(shown.first[state], shown.first[state + 1]):
        chain.chance[chain.chosen[entry, internal]] += shown.probability[entry]
    for entry in range(shown.first[state], shown.first[state + 1]):
        choice = chain.chosen[entry, internal]
        chance = chain.chance[choice]
        if not chance:  # An earlier observation has the same choice.
            continue
        chain.chance[choice] = 0.0
        action = choice // size
        chain.cost[node] += chance * model.cost[state, action]
        chain.fall[node] += chance * trials.fall[state, action]
        row = state * model.cost.shape[1] + action
        for outcome in range(rows.first[row], rows.first[row + 1]):
            target = rows.outcome[outcome] * size + choice - action * size
            edge = chain.edge_to[target]
            if not (first <= edge < end and edges.outcome[edge] == target):
                edge = chain.edge_to[target] = end
                edges.outcome[edge] = target
                edges.probability[edge] = 0.0
                end += 1
            edges.probability[edge] += chance * rows.probability[outcome]
    edges.first[node + 1] = end


@step
def _follow_trials(trials: Trials, chain: Chain) -> float:
    """Push the starts' probability through the chain, until the cap or until it is spent.

    If it comes round to what it was at a mark, whole rounds are added at once. As in Brent's
    algorithm, each mark is set twice as far on as the last.
    """
    discount, is_endless = trials.model.discount, trials.is_endless
    _begin(trials, chain)
    left = _MOST_STEPS if is_endless else trials.cap
    total = total_at_mark = visited = 0.0
    weight = walking = 1.0
    since_mark = 0
    stride = 1
    while left:
        left -= 1
        since_mark += 1
        total += weight * _push(chain, weight, left)
        walking, off_mark = _advance(chain)
        weight *= discount
        visited += weight * walking
        ahead = weight * weight_of_steps(discount, left, is_endless)
        if walking * ahead <= _SETTLED * (1 + visited):
            break
        if off_mark * ahead <= _SETTLED * (1 + visited + walking * ahead):
            rounds = left // since_mark
            each = discount**since_mark
            times = each * weight_of_steps(each, rounds, is_endless)
            total += times * (total - total_at_mark)
            _repeat_visits(chain, times)
            weight *= each**rounds
            left = 0 if is_endless else left - rounds * since_mark
        if since_mark == stride:
            _set_mark(chain)
            total_at_mark = total
            since_mark = 0
            stride *= 2
    return total + trials.forfeit * walking


@step
def _begin(trials: Trials, chain: Chain) -> None:
    clear(chain.visits)
    clear(chain.now)
    for state, chance in enumerate(trials.model.start):
        chain.now[state * chain.size] = chance
    _set_mark(chain)


@step
def _set_mark(chain: Chain) -> None:
    for node in range(len(chain.now)):
        chain.at_mark[node] = chain.now[node]
        chain.visits_at_mark[node] = chain.visits[node]


@step
def _repeat_visits(chain: Chain, times: float) -> None:
    for node in range(len(chain.now)):
        chain.visits[node] += times * (chain.visits[node] - chain.visits_at_mark[node])


@step
def weight_of_steps(discount: float, steps: int, is_endless: bool) -> float:
    """1 + γ + γ² + …, for so many steps or without end."""
    if is_endless:
        return 1 / (1 - discount)
    return float(steps) if discount == 1 else (1 - discount**steps) / (1 - discount)


@step
def _push(chain: Chain, weight: float, left: int) -> float:
    """Take one step, which adds so much to the visits. Gives its cost."""
    first, target, probability = chain.edges.first, chain.edges.outcome, chain.edges.probability
    now, following = chain.now, chain.following
    cost = 0.0
    work = _OVERHEAD * len(now)
    for node in range(len(now)):
        if now[node]:
            chain.visits[node] += weight * now[node]
            cost += now[node] * (chain.cost[node] + left * chain.fall[node])
            for edge in range(first[node], first[node + 1]):
                following[target[edge]] += now[node] * probability[edge]
            work += _OVERHEAD + first[node + 1] - first[node]
    chain.work[0] += work
    return cost


@step
def _advance(chain: Chain) -> tuple[float, float]:
    """Make that step the present one. Gives the chance that is left, and how far from the mark."""
    now, following, at_mark = chain.now, chain.following, chain.at_mark
    walking = off_mark = 0.0
    for node in range(len(now)):
        walking += following[node]
        off_mark += abs(following[node] - at_mark[node])
        now[node] = following[node]
        following[node] = 0.0
    return walking, off_mark


@step
def look_ahead(
    trials: Trials, chain: Chain, values: Reals, discount: float, left: float, q: Reals
) -> None:
    """Fill in q[state, choice], the cost of a choice if the nodes that follow cost these values."""
    model, size = trials.model, chain.size
    first, target, probability = (
        model.transitions.first,
        model.transitions.outcome,
        model.transitions.probability,
    )
    states, actions = model.cost.shape
    for state in range(states):
        for action in range(actions):
            row = state * actions + action
            cost = model.cost[state, action] + left * trials.fall[state, action]
            for internal in range(size):
                ahead = 0.0
                for entry in range(first[row], first[row + 1]):
                    ahead += probability[entry] * values[target[entry] * size + internal]
                q[state, action * size + internal] = cost + discount * ahead
    chain.work[0] += size * len(target) + _OVERHEAD * q.size


class Sources(NamedTuple):
    """The entries of the observations, by observation."""

    entry: Offsets
    state: Offsets  # beside each
    first: Offsets  # [observation]


def sources_of(model: CostModel) -> Sources:
    seen = model.observations.outcome
    entry = seen.argsort(kind="stable")
    first = seen[entry].searchsorted(np.arange(model.observation_count + 1))
    return Sources(entry, entry_rows(model.observations)[entry], first)
