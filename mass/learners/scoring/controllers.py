"""The Markov chain of a controller, whose memory is known and need not be listed by asking.

A node is a state of the world and one of the controller, before the observation is drawn.
"""

from collections.abc import Mapping
from typing import Final, NamedTuple

import numpy as np

from mass.controller.controller import Controller
from mass.controller.machine import OTHER, Machine, moves_of, rule_for
from mass.errors import MazeError, brief
from mass.kernels.arrays import Indices, Offsets, Reals
from mass.kernels.compiling import by_reference, kernel, step
from mass.learners.scoring.compiled import EvalSpec, Score, exact_score
from mass.learners.scoring.markov_chain import (
    EDGES,
    FAILED,
    NODES,
    Chain,
    InexactError,
    empty_chain,
    node_of,
)
from mass.maze.noise import chances_shown
from mass.pomdp.model import (
    POMDP,
    Distributions,
    Percept,
    entry_rows,
    explicit,
    falls,
    sparse_rows,
)
from mass.problem.problem import FiniteProblem
from mass.solvers.hsvi.costs import cost_model

# At effort 1.
_MOST_NODES: Final = 5_000_000
_MOST_EDGES: Final = 40_000_000
_MOST_PUSHES: Final = 50_000_000_000  # nodes times steps
_MOST_CHANCES: Final = 20_000_000  # states times percepts, under detector noise

_LISTS: Final = 8_388_593  # in the hash table of nodes: a prime
_ROUNDING: Final = 1e-13


class _World(NamedTuple):
    """A model with its noise multiplied out, and without its terminal states."""

    shown: Distributions  # [state] the controller's observation
    transitions: Distributions  # [state * actions + action]
    reward: Reals  # [state, action]
    fall: Reals  # [state, action] its chance
    starts: Offsets
    start_probability: Reals


class _Scratch(NamedTuple):
    move: Offsets  # [rule] as `moves_of` numbers it
    chance: Reals  # [move] at the node in hand
    rules: Indices  # one for each of those moves
    edge: Offsets  # [node] the latest that leads to it


def check_fit(controller: Controller, problem: FiniteProblem) -> None:
    """Refuse a controller whose actions or observations are those of another problem."""
    made = f"the controller was made for {brief(controller.problem)}"
    actions = tuple(problem.spaces.actions)
    if controller.actions != actions:
        own, wanted = (brief(" ".join(each)) for each in (controller.actions, actions))
        raise MazeError(f"{made}, with the actions {own} and not {wanted}")
    names = {listed[0]: name for name, listed in controller.observations.items()}
    for percept in true_percepts(problem.pomdp).values():
        text = problem.percept_text(percept)
        is_named_alike = names.get(percept, text) in (text, controller.names[OTHER])
        if not (is_named_alike and percept in controller.number_of):
            cause = f"the observation {brief(text)}" if text else "a start with nothing seen"
            under = f" under {brief(controller.conditions)}" if controller.conditions else ""
            raise MazeError(f"{made}{under}, and does not know {cause}")


def true_percepts(pomdp: POMDP) -> dict[int, Percept]:
    """Those that can be seen before an action, without detector noise, by their observations."""
    rows = explicit(pomdp.observations)
    used = np.unique(rows.outcome[: rows.first[pomdp.nonterminal]])
    return dict(zip(used.tolist(), map(tuple, pomdp.percepts[used].tolist()), strict=True))


def controller_score(controller: Controller, spec: EvalSpec, effort: float = 1) -> Score:
    """Its exact score. Raises `InexactError` if that is past the budgets."""
    world = _world(spec.pomdp, controller.number_of, OTHER, effort)
    is_solved = spec.is_endless and spec.discount < 1
    nodes = _MOST_NODES if is_solved else min(_MOST_NODES, _MOST_PUSHES // spec.cap)
    chain = _chain(controller.machine, world, int(effort * nodes), int(effort * _MOST_EDGES))
    return exact_score(chain, spec)


def situations(
    machine: Machine, pomdp: POMDP, number_of: Mapping[Percept, int], other: int
) -> tuple[Offsets, Offsets]:
    """Each pair of an internal state and an observation that some trial comes to.

    A percept that has no number is the observation `other`. Raises `InexactError` past the budget.
    """
    from scipy.sparse import csr_array

    world = _world(pomdp, number_of, other)
    chain = _chain(machine, world, _MOST_NODES, _MOST_EDGES, keeps_edges=False)
    met = chain.nodes[1 : chain.counts[NODES]]
    pairs = met["memory"] // pomdp.nonterminal, met["state"]
    is_met = csr_array((np.ones(len(met), bool), pairs), (machine.states, pomdp.nonterminal))
    seen, chance, first = world.shown
    internal, observation = (is_met @ csr_array((chance > 0, seen, first))).nonzero()
    return internal.astype(np.int64), observation.astype(np.int64)


def _world(pomdp: POMDP, number_of: Mapping[Percept, int], other: int, effort: float = 1) -> _World:
    model = cost_model(pomdp)
    rows = model.observations
    states = pomdp.nonterminal
    if pomdp.detector_noise:
        if states * len(number_of) > effort * _MOST_CHANCES:
            raise InexactError
        listed = np.array([*number_of]).reshape(len(number_of), -1)
        true = pomdp.percepts[pomdp.observation[:states]]
        chances = chances_shown(true, listed, pomdp.detector_noise, len(pomdp.symbols))
        chances *= np.isin(listed, pomdp.symbols).all(axis=1)
        rest = 1 - chances.sum(axis=1)
        chances = np.column_stack([chances, np.where(rest < _ROUNDING, 0, rest)])
        state, column = np.nonzero(chances)
        seen = np.array([*number_of.values(), other])[column]
        shown = sparse_rows(state, seen, chances[state, column], states)
    else:
        numbers = np.array([number_of.get(tuple(each), other) for each in pomdp.percepts.tolist()])
        shown = sparse_rows(entry_rows(rows), numbers[rows.outcome], rows.probability, states)
    fall = cost_model(pomdp._replace(reward=-falls(pomdp).astype(float))).cost
    starts = np.flatnonzero(model.start)
    return _World(shown, model.transitions, -model.cost, fall, starts, model.start[starts])


def _chain(
    machine: Machine, world: _World, nodes: int, edges: int, keeps_edges: bool = True
) -> Chain:
    """Raises `InexactError` if it has more than so many nodes or edges."""
    pairs = machine.states * len(world.reward)
    nodes = min(nodes, pairs) + 2
    chain = empty_chain(nodes, min(edges, (nodes + 1) ** 2), min(pairs, _LISTS))
    moves = moves_of(machine)
    scratch = _Scratch(
        moves, np.zeros(len(moves)), np.empty(len(moves), np.int32), np.zeros(nodes, np.int64)
    )
    if not _build(chain, machine, world, scratch, keeps_edges):
        raise InexactError
    return chain


@kernel
def _build(
    chain: Chain, machine: Machine, world: _World, scratch: _Scratch, keeps_edges: bool
) -> bool:
    """Add every node that the controller can reach. False if they do not fit."""
    chain, machine = by_reference(chain), by_reference(machine)
    world, scratch = by_reference(world), by_reference(scratch)
    for index, start in enumerate(world.starts):
        if not _add_edge(chain, world, scratch, 0, start, 0, world.start_probability[index]):
            return False
    chain.nodes[0].end_edge = chain.counts[EDGES]
    node = 1
    dropped = 0
    while node < chain.counts[NODES]:
        if not keeps_edges:
            dropped += chain.counts[EDGES]
            chain.counts[EDGES] = 0
        if dropped > len(chain.edges) or not _expand(chain, machine, world, scratch, node):
            return False
        node += 1
    return True


@step
def _expand(chain: Chain, machine: Machine, world: _World, scratch: _Scratch, node: int) -> bool:
    this = chain.nodes[node]
    this.reward = 0.0
    states, actions = world.reward.shape
    choices = machine.choices
    rows = world.transitions
    first = chain.counts[EDGES]
    fall = 0.0
    count = _weigh_moves(machine, world, scratch, this.memory // states, this.state)
    for rule in scratch.rules[:count]:
        choice = machine.choice[rule]
        following = int(machine.following[rule])
        for option in range(choices.first[choice], choices.first[choice + 1]):
            action = int(choices.outcome[option])
            chance = scratch.chance[scratch.move[rule]] * choices.probability[option]
            this.reward += chance * world.reward[this.state, action]
            fall += chance * world.fall[this.state, action]
            row = this.state * actions + action
            for entry in range(rows.first[row], rows.first[row + 1]):
                there = int(rows.outcome[entry])
                arrival = chance * rows.probability[entry]
                if not _add_edge(chain, world, scratch, first, there, following, arrival):
                    return False
        scratch.chance[scratch.move[rule]] = 0.0
    # Even with no chance, this edge tells the node from one that was never expanded.
    last = chain.edges[chain.counts[EDGES]]
    last.target = FAILED
    last.probability = fall
    this.end_edge = chain.counts[EDGES] = chain.counts[EDGES] + 1
    return bool(this.end_edge < len(chain.edges))


@step
def _weigh_moves(
    machine: Machine, world: _World, scratch: _Scratch, internal: int, state: int
) -> int:
    """Add up the chances of the observations that lead to each move. Gives how many moves."""
    shown = world.shown
    count = 0
    for entry in range(shown.first[state], shown.first[state + 1]):
        rule = rule_for(machine, internal, shown.outcome[entry])
        if not scratch.chance[scratch.move[rule]]:
            scratch.rules[count] = rule
            count += 1
        scratch.chance[scratch.move[rule]] += shown.probability[entry]
    return count


@step
def _add_edge(
    chain: Chain,
    world: _World,
    scratch: _Scratch,
    first: int,
    state: int,
    internal: int,
    chance: float,
) -> bool:
    """Or add to one from `first` on that has the same target. False if there is no room."""
    end = chain.counts[EDGES]
    if chain.counts[NODES] == len(chain.nodes) or end + 1 >= len(chain.edges):
        return False
    pair = int(internal) * len(world.reward) + int(state)
    target = node_of(chain, state, 0, pair)
    edge = scratch.edge[target]
    if not (first <= edge < end and chain.edges[edge].target == target):
        edge = scratch.edge[target] = end
        chain.edges[edge].target = target
        chain.edges[edge].probability = 0.0
        chain.counts[EDGES] = end + 1
    chain.edges[edge].probability += chance
    return True
