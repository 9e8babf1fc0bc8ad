"""A frozen policy, its Markov chain in a POMDP, and the exact means of its walks.

A memory is a whole number, 0 as a trial begins. A policy is two steps:

    action_probabilities(agent, percepts, memory, percept, choices) → how many choices it listed
    next_memory(agent, percepts, memory, percept, action, result) → the memory for the next step

`next_memory` gets the memory that was chosen, and may change it once the result has been seen.

A node is a state, what is observed there, and a memory. Node 0 comes before the trial, and its
edges lead to the starts.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from mass.defaults import NEGLIGIBLE
from mass.kernels.arrays import Indices, Offsets, Reals, Records, layout
from mass.kernels.choosing import normalise
from mass.kernels.compiling import kernel, step
from mass.learners.core.percepts import IN_VIEW, PerceptTable, recognise
from mass.learners.core.trials import Hook
from mass.pomdp.model import POMDP, Distributions, entries, probability_of

# `seen` is an entry of the observations, so it belongs to one state. `next_alike` is the next node
# in its list of the hash table, or 0.
_NODE: Final = layout(
    state="i8", seen="i8", memory="i8", next_alike="i8", end_edge="i8", reward="f8"
)
_EDGE: Final = layout(target="i8", probability="f8")
ARRIVED, FAILED = -1, -2  # the targets of edges that end a trial
_SPENT: Final = 1e-22  # a share of walks that can change no figure
_SCATTER: Final = 1_000_003  # a prime, which spreads the memories over the hash table
NODES = 0
EDGES = 1

_MOST_PUSHED: Final = 400_000_000  # edges times steps, where a linear solve would do as well
_SURELY_FACTORISED: Final = 10_000  # nodes
_MOST_FACTORISED: Final = 500_000
_ITERATIONS: Final = 150
_RESTARTS: Final = 6
_SETTLED: Final = 1e-11
_ROUNDING: Final = 1e-15


class InexactError(Exception):
    """The chain is past its budget, or would not describe the policy."""


class Choices(NamedTuple):
    """What a policy may do next. If every weight is zero, all are equally likely."""

    weight: Reals
    action: Offsets
    memory: Offsets


def new_choices(most: int) -> Choices:
    return Choices(np.zeros(most), np.zeros(most, np.int64), np.zeros(most, np.int64))


@step
def choices_from(weights: Reals, memory: int, choices: Choices) -> int:
    """List each action with its weight, for a policy that does not choose its memory."""
    for action in range(len(weights)):
        choices.weight[action] = weights[action]
        choices.action[action] = action
        choices.memory[action] = memory
    return len(weights)


@step
def keep_memory(
    agent: Any, percepts: PerceptTable, memory: int, percept: int, action: int, result: int
) -> int:
    """`next_memory`, for a policy whose memory does not depend on the result."""
    return memory


class Chain(NamedTuple):
    nodes: Records
    edges: Records  # those of each node in turn
    first_node: Indices  # a hash table: where each list of nodes begins
    counts: Offsets  # of the nodes and of the edges


def new_chain(pomdp: POMDP, nodes: int) -> Chain:
    edges = nodes * pomdp.actions * (2 if pomdp.slips.noise else 1) + len(pomdp.starts)
    return empty_chain(nodes, edges, nodes | 1)


def empty_chain(nodes: int, edges: int, lists: int) -> Chain:
    first_node = np.zeros(lists, np.int32)
    return Chain(np.empty(nodes, _NODE), np.empty(edges, _EDGE), first_node, np.array([1, 0]))


def chain_of(edges: Sequence[Mapping[int, float]], rewards: Sequence[float]) -> Chain:
    """From each node's chance of each target, and its expected reward."""
    nodes = np.zeros(len(edges), _NODE)
    nodes["end_edge"] = np.cumsum([len(each) for each in edges])
    nodes["reward"] = rewards
    listed = np.array([edge for each in edges for edge in each.items()], _EDGE)
    return Chain(nodes, listed, np.zeros(0, np.int32), np.array([len(nodes), len(listed)]))


def chain_builder(action_probabilities: Hook, next_memory: Hook) -> Hook:
    def build_chain(
        chain: Chain, pomdp: POMDP, agent: Any, percepts: PerceptTable, choices: Choices
    ) -> bool:
        """Add every node that the policy can reach. False if they do not fit."""
        if not _add_starts(chain, pomdp):
            return False
        node = 1
        actions = pomdp.actions
        transitions = pomdp.transitions
        while node < chain.counts[NODES]:
            this = chain.nodes[node]
            this.reward = 0.0
            percept = _percept(pomdp, percepts, this.seen)
            count = action_probabilities(agent, percepts, this.memory, percept, choices)
            normalise(choices.weight[:count])
            # Each choice as it is and then, if moves slip, turned into each of the other actions.
            for pair in range(count * actions if pomdp.slips.noise else count):
                turn, choice = divmod(pair, count)
                action = choices.action[choice]
                made = (action + turn) % actions
                chance = choices.weight[choice] * pomdp.slips.probability[action, made]
                if chance == 0:
                    continue
                for entry in entries(transitions, this.state * actions + made):
                    state = transitions.outcome[entry]
                    arrival = chance * probability_of(transitions, entry)
                    this.reward += arrival * pomdp.reward[entry]
                    for seen in entries(pomdp.observations, state):
                        memory = choices.memory[choice]
                        if state < pomdp.nonterminal:
                            result = _percept(pomdp, percepts, seen)
                            memory = next_memory(agent, percepts, memory, percept, action, result)
                        if not _add_edge(chain, pomdp, state, seen, memory, arrival):
                            return False
            this.end_edge = chain.counts[EDGES]
            node += 1
        return True

    return build_chain


@step
def _add_starts(chain: Chain, pomdp: POMDP) -> bool:
    for index, start in enumerate(pomdp.starts):
        for seen in entries(pomdp.observations, start):
            if not _add_edge(chain, pomdp, start, seen, 0, pomdp.start_probability[index]):
                return False
    chain.nodes[0].end_edge = chain.counts[EDGES]
    return True


@step
def _percept(pomdp: POMDP, percepts: PerceptTable, seen: int) -> int:
    """Put an observation in view, and give the learner's number for it."""
    observation = pomdp.observations.outcome[seen]
    for attribute in range(pomdp.percepts.shape[1]):
        percepts.symbols[IN_VIEW, attribute] = pomdp.percepts[observation, attribute]
    return recognise(percepts)


@step
def _add_edge(
    chain: Chain, pomdp: POMDP, state: int, seen: int, memory: int, arrival: float
) -> bool:
    """`arrival` is the probability of coming to the state. False if there is no room."""
    counts = chain.counts
    if counts[NODES] == len(chain.nodes) or counts[EDGES] == len(chain.edges):
        return False
    edge = chain.edges[counts[EDGES]]
    edge.probability = arrival * probability_of(pomdp.observations, seen)
    edge.target = ARRIVED if pomdp.is_goal[state] else FAILED
    if state < pomdp.nonterminal:
        edge.target = node_of(chain, state, seen, memory)
    counts[EDGES] += 1
    return True


@step
def node_of(chain: Chain, state: int, seen: int, memory: int) -> int:
    """The number of the node with this entry and this memory. It is added if it is new."""
    lists = len(chain.first_node)
    slot = (int(memory) % lists * _SCATTER + int(seen)) % lists
    node = int(chain.first_node[slot])
    while node and (chain.nodes[node].memory != memory or chain.nodes[node].seen != seen):
        node = chain.nodes[node].next_alike
    if not node:
        node = chain.counts[NODES]
        new = chain.nodes[node]
        new.state, new.seen, new.memory = state, seen, memory
        new.next_alike = chain.first_node[slot]
        chain.first_node[slot] = node
        chain.counts[NODES] = node + 1
    return node


class Means(NamedTuple):
    """Over all walks, each cut at a cap."""

    steps: float  # with a walk that fails or is cut counted as the cap
    reward: float  # discounted
    failed: float  # a share of the walks
    cut: float  # likewise


def means_of(chain: Chain, cap: int, discount: float) -> Means:
    now, following = np.zeros((2, chain.counts[NODES]))
    return Means(*_push(chain.nodes, chain.edges, cap, discount, now, following))


def lost_shares(chain: Chain, cap: int) -> Reals:
    """For each edge of node 0, the share of the walks along it that fall or are cut."""
    ends = chain.nodes["end_edge"][: chain.counts[NODES]]
    edges = chain.edges[: ends[-1]]
    sources = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    chances = np.ones(len(ends) + 2)  # The last two are indexed by ARRIVED and FAILED.
    chances[ARRIVED] = 0
    for _ in range(cap):
        ahead = np.bincount(sources, edges["probability"] * chances[edges["target"]], len(ends))
        if np.abs(ahead - chances[: len(ends)]).max() <= _SETTLED:
            break
        chances[: len(ends)] = ahead
    return np.asarray(chances[edges["target"][: ends[0]]])


def endless_reward(chain: Chain, discount: float, cap: int) -> tuple[float, float]:
    """The discounted reward of walks that go on for ever, and the share that cannot be followed.

    Those come to a node without edges: a chain may be built only as deep as the cap.
    """
    nodes = chain.nodes[: chain.counts[NODES]]
    edges = chain.edges[: chain.counts[EDGES]]
    is_spent = discount**cap <= NEGLIGIBLE
    if is_spent and len(edges) * cap <= _MOST_PUSHED:
        return means_of(chain, 2 * cap, discount).reward, 0.0
    visits = _visits(nodes, edges, discount)
    unfollowed = visits[np.diff(nodes["end_edge"], prepend=0) == 0].sum()
    return visits[1:] @ nodes["reward"][1:], 0.0 if is_spent else unfollowed / discount**cap


def _visits(nodes: Records, edges: Records, discount: float) -> Reals:
    """[node] how often a walk is there, discounted. This solves visits = start + γ Pᵀ visits."""
    from scipy.sparse import csc_array, eye_array
    from scipy.sparse.linalg import splu

    # An edge that ends a trial is kept as a flow of nothing, to node 0.
    flows = np.where(edges["target"] > 0, edges["probability"], 0.0)
    flows[nodes[0]["end_edge"] :] *= discount
    targets = edges["target"].clip(0).astype(np.int32)
    first = np.append(0, nodes["end_edge"]).astype(np.int32)
    arriving = csc_array((flows, targets, first), (len(nodes), len(nodes)))
    arriving.sum_duplicates()
    arriving.eliminate_zeros()
    start = np.eye(1, len(nodes))[0]
    if len(nodes) > _SURELY_FACTORISED:
        if (visits := _iterated(arriving, start, discount)) is not None:
            return visits
        if len(nodes) > _MOST_FACTORISED:
            raise InexactError
    return np.asarray(splu(eye_array(len(nodes), format="csc") - arriving).solve(start))


def _iterated(arriving: Any, start: Reals, discount: float) -> Reals | None:
    """The visits, or None if they do not settle.

    Each iteration sweeps along the flow, which is exact but for cycles, however long the paths.
    """
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import LinearOperator, bicgstab
    from threadpoolctl import threadpool_limits

    _, component = connected_components(arriving.T, connection="strong")
    order = np.argsort(-component, kind="stable")  # scipy numbers the last component first.
    flows = Distributions(arriving.indices, arriving.data, arriving.indptr)

    def swept(given: Reals) -> Reals:
        visits = np.empty_like(given)
        _sweep(flows, order, given.copy(), visits)
        return visits

    system = LinearOperator(arriving.shape, lambda visits: visits - arriving @ visits, dtype=float)
    sweep = LinearOperator(arriving.shape, swept, dtype=float)
    visits = swept(start)
    for _ in range(_RESTARTS):
        # The visits that are missed are at most this share of a walk without end.
        left = start - system @ visits
        if (missed := np.abs(left).sum()) <= _SETTLED + _ROUNDING / (1 - discount):
            return visits
        # Threads cost more than they save in these dot products.
        with np.errstate(all="ignore"), threadpool_limits(1):
            more, _ = bicgstab(system, left / missed, rtol=1e-7, maxiter=_ITERATIONS, M=sweep)
            visits = visits + missed * more
    return None


@kernel
def _sweep(flows: Distributions, order: Offsets, arriving: Reals, visits: Reals) -> None:
    """One of Gauss and Seidel's, from no visits."""
    for node in order:
        visits[node] = arriving[node]
        for entry in range(flows.first[node], flows.first[node + 1]):
            arriving[flows.outcome[entry]] += flows.probability[entry] * visits[node]


@kernel
def _push(
    nodes: Records, edges: Records, cap: int, discount: float, now: Reals, following: Reals
) -> tuple[float, float, float, float]:
    """The `Means`, by pushing the starts' probability through the chain, a step at a time."""
    for index in range(nodes[0].end_edge):
        now[edges[index].target] += edges[index].probability
    failed = 0.0
    total = 0.0
    earned = 0.0
    weight = 1.0
    walking = 1.0
    for taken in range(cap):
        if walking < _SPENT:
            return total + failed * (cap - taken), earned, failed, walking
        total = total + walking + failed
        walking = 0.0
        for node in range(1, len(now)):
            if now[node] == 0:
                continue
            earned += weight * now[node] * nodes[node].reward
            for index in range(nodes[node - 1].end_edge, nodes[node].end_edge):
                target = edges[index].target
                flow = now[node] * edges[index].probability
                if target > 0:
                    following[target] += flow
                    walking += flow
                elif target == FAILED:
                    failed += flow
            now[node] = 0.0
        now, following = following, now
        weight *= discount
    return total, earned, failed, walking
