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
_STAYING: Final = 0.1  # the share of those that waits at each step, so that cycles settle too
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
    cost, fall, visits, now, following = np.zeros((5, nodes))
    scratch = np.zeros(nodes, np.int64), np.zeros(actions * size), np.zeros(1, np.int64)
    return Chain(size, chosen, edges, cost, fall, visits, now, following, *scratch)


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
    """Push the starts' probability through the chain, until the cap or until it no longer moves.

    Waiting changes no total of trials without end, once the discount and the weight allow for it.
    """
    staying = _STAYING if trials.is_endless else 0.0
    weight = 1 / (1 + trials.model.discount * staying / (1 - staying))
    discount = trials.model.discount * weight / (1 - staying)
    clear(chain.visits)
    clear(chain.now)
    for state, chance in enumerate(trials.model.start):
        chain.now[state * chain.size] = chance
    total = visited = walking = 0.0
    for left in range((_MOST_STEPS if trials.is_endless else trials.cap) - 1, -1, -1):
        total += weight * _push(chain, weight, left, staying)
        walking, moved = _advance(chain)
        weight *= discount
        visited += weight * walking
        ahead = weight * weight_of_steps(discount, left, trials.is_endless)
        if moved * ahead <= _SETTLED * (1 + visited + walking * ahead):
            total += ahead * _push(chain, ahead, 0, staying)
            _advance(chain)
            break
    return total + trials.forfeit * walking


@step
def weight_of_steps(discount: float, steps: int, is_endless: bool) -> float:
    """1 + γ + γ² + …, for so many steps or without end."""
    if is_endless:
        return 1 / (1 - discount)
    return float(steps) if discount == 1 else (1 - discount**steps) / (1 - discount)


@step
def _push(chain: Chain, weight: float, left: int, staying: float) -> float:
    """Take one step, which adds so much to the visits. Gives its cost."""
    first, target, probability = chain.edges.first, chain.edges.outcome, chain.edges.probability
    now, following = chain.now, chain.following
    cost = 0.0
    work = _OVERHEAD * len(now)
    for node in range(len(now)):
        if now[node]:
            chain.visits[node] += weight * now[node]
            cost += now[node] * (chain.cost[node] + left * chain.fall[node])
            following[node] += staying * now[node]
            going = (1 - staying) * now[node]
            for edge in range(first[node], first[node + 1]):
                following[target[edge]] += going * probability[edge]
            work += _OVERHEAD + first[node + 1] - first[node]
    chain.work[0] += work
    return cost


@step
def _advance(chain: Chain) -> tuple[float, float]:
    """Make the step that was taken the present one. Gives the chance that is left, and that moved."""
    now, following = chain.now, chain.following
    walking = moved = 0.0
    for node in range(len(now)):
        walking += following[node]
        moved += abs(following[node] - now[node])
        now[node] = following[node]
        following[node] = 0.0
    return walking, moved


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
