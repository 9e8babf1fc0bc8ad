"""Tabular Sarsa(λ) with replacing traces, over a window of the latest percepts.

    δ = reward + γ Q(s′, a′) − Q(s, a)
    Q ← Q + α δ e,  where a pair that was last taken n steps ago has the trace e = (γ λ)ⁿ

Its states are the nodes of a tree of the sequences of percepts that it has met. Each node links to
its sequence without the oldest percept, which is how the window slides.
"""

from functools import cache
from math import ceil, log
from typing import Final, NamedTuple

import numpy as np

from mass.errors import MazeError, check_range
from mass.kernels.arrays import Record, Records, grown, layout, record
from mass.kernels.choosing import random_below, roulette
from mass.kernels.compiling import step
from mass.learners.core.compiled import CompiledLearner, Kernels
from mass.learners.core.learner import Rule
from mass.learners.core.percepts import (
    FIRST_PERCEPT,
    IN_VIEW,
    PerceptTable,
    has_room_for,
    intern,
    new_percept_table,
    recognise,
    with_room,
)
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.pomdp.model import Spaces

MOST_WINDOW: Final = 64
MOST_SEQUENCES: Final = 2_000_000  # of percepts, as long as a window or shorter
_FAINTEST: Final = 1e-3  # A trace is dropped below this,
_LONGEST_TRACE: Final = 1000  # or after so many steps.
# Two nodes are there from the first: the blank before a trial, and the empty sequence.
_BLANK, _EMPTY = range(2)

_NODE: Final = layout(length="i8", shorter="i8")
_ENTRY: Final = layout(value="f8", taken_at="i8")  # the step, counted from 1, or 0 for never
_PAIR: Final = layout(node="i8", action="i8")
_PARAMS: Final = layout(alpha="f8", gamma="f8", decay="f8", epsilon="f8", window="i8")
_STATE: Final = layout(node="i8", action="i8", steps="i8", began="i8", explores="?")


class Table(NamedTuple):
    tree: PerceptTable  # which numbers each node as the pair of its parent and its last percept
    nodes: Records
    entries: Records  # [node, action]
    trail: Records  # the latest pairs, by their steps, round and round
    params: Record
    state: Record


@step
def _history(table: Table, node: int) -> int:
    """What is left of a window once it has made room for one more percept."""
    is_full = table.nodes[node].length == table.params.window
    return int(table.nodes[node].shorter) if is_full else node


@step
def _look_for(table: Table, node: int, percept: int) -> None:
    table.tree.symbols[IN_VIEW, 0] = node
    table.tree.symbols[IN_VIEW, 1] = percept


@step
def _extended(table: Table, history: int, percept: int) -> int:
    """The node of a history and then a percept. It is added if it is new, with its suffixes."""
    first = longer = -1
    while True:
        _look_for(table, history, percept)
        node = intern(table.tree)
        first = node if first < 0 else first
        if longer >= 0:
            table.nodes[longer].shorter = node
        if table.nodes[node].length:
            return first
        table.nodes[node].length = table.nodes[history].length + 1
        table.nodes[node].shorter = _EMPTY
        if history == _EMPTY:
            return first
        longer = node
        history = table.nodes[history].shorter


@step
def _longest_known(table: Table, history: int, percept: int) -> int:
    """The same without adding any: the longest suffix that has a node."""
    while True:
        _look_for(table, history, percept)
        node = recognise(table.tree)
        if node != IN_VIEW:
            return node
        if history == _EMPTY:
            return _EMPTY
        history = table.nodes[history].shorter


@step
def _weigh_greedy(table: Table, percepts: PerceptTable, node: int) -> None:
    """Give the actions of highest value equal weights."""
    highest = -np.inf
    for entry in table.entries[node]:
        highest = max(highest, entry.value)
    for action, entry in enumerate(table.entries[node]):
        percepts.weights[action] = entry.value == highest


@step
def _enter(
    table: Table, percepts: PerceptTable, last: int, percept: int, rng: np.random.Generator
) -> None:
    """Slide the window on from the last, and choose the next action."""
    state = table.state
    state.node = _extended(table, _history(table, last), percept)
    if state.explores and rng.random() < table.params.epsilon:
        state.action = random_below(len(percepts.weights), rng)
    else:
        _weigh_greedy(table, percepts, state.node)
        state.action = roulette(percepts.weights, rng)


@step
def _act(
    table: Table,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    """After the first, each action has been chosen already, to learn from."""
    if first:
        table.state.explores = explore
        table.state.began = table.state.steps
        _enter(table, percepts, _BLANK, percept, rng)
    return int(table.state.action)


@step
def _learn(
    table: Table, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    state = table.state
    state.steps += 1
    pair = table.trail[state.steps % len(table.trail)]
    pair.node = state.node
    pair.action = made.action
    taken = table.entries[pair.node, pair.action]
    taken.taken_at = state.steps
    error = made.reward - taken.value
    if not made.terminated:
        _enter(table, percepts, state.node, made.result, rng)
        error += table.params.gamma * table.entries[state.node, state.action].value
    _credit_trail(table, table.params.alpha * error)


@step
def _credit_trail(table: Table, change: float) -> None:
    """A pair that was taken again since has had its trace replaced, and is passed over."""
    state = table.state
    for at in range(state.steps, max(state.began, state.steps - len(table.trail)), -1):
        pair = table.trail[at % len(table.trail)]
        entry = table.entries[pair.node, pair.action]
        if entry.taken_at == at:
            entry.value += change
        change *= table.params.decay


@step
def _action_probabilities(
    table: Table, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    """A window that it never met has no values, so all its actions tie."""
    node = _longest_known(table, _history(table, memory), percept)
    _weigh_greedy(table, percepts, node)
    return choices_from(percepts.weights, _history(table, node), choices)


@step
def _is_ready(table: Table) -> bool:
    """A step can add the suffixes of two windows: at a start, and after the action."""
    return has_room_for(table.tree, 2 * table.params.window)


class Sarsa(CompiledLearner):
    """The usual baseline of reinforcement learning, with frames stacked."""

    kernels = Kernels(_act, _learn, _action_probabilities, is_ready=_is_ready)
    arrays: Table
    trials_needed = 20_000
    explore_only_needed = True

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        window: int = 1,
        lambda_: float = 0.9,
        alpha: float = 0.1,
        gamma: float = 0.9,
        epsilon: float = 0.3,
    ) -> None:
        check_range(1, MOST_WINDOW, window=window)
        check_range(0, 1, alpha=alpha, gamma=gamma, epsilon=epsilon, **{"lambda": lambda_})
        super().__init__(spaces, rng)
        decay = gamma * lambda_
        nodes = np.zeros(2, _NODE)
        nodes[_BLANK] = 1, _EMPTY
        self.arrays = Table(
            tree=new_percept_table(Spaces([], [[], []], 0)),
            nodes=nodes,
            entries=np.zeros((0, len(spaces.actions)), _ENTRY),
            trail=np.zeros(_trace_length(decay), _PAIR),
            params=record(
                _PARAMS, alpha=alpha, gamma=gamma, decay=decay, epsilon=epsilon, window=window
            ),
            state=record(_STATE),
        )

    def prepare(self, percepts: int) -> None:
        table = self.arrays
        if table.tree.used[0] > MOST_SEQUENCES:
            raise MazeError(
                f"it has met more than {MOST_SEQUENCES:,} sequences of percepts, which is the "
                "limit; give it a shorter window"
            )
        tree = with_room(table.tree, 2 * table.params.window)
        nodes, entries = (grown(each, len(tree.symbols)) for each in (table.nodes, table.entries))
        self.arrays = table._replace(tree=tree, nodes=nodes, entries=entries)

    def rule_count(self) -> int:
        return int(np.count_nonzero(self.arrays.entries["taken_at"]))

    def rules(self) -> list[Rule]:
        entries = self.arrays.entries
        nodes, actions = np.nonzero(entries["taken_at"])
        windows = self._window_texts()
        names = self.spaces.actions
        values = entries["value"][nodes, actions].tolist()
        return [
            {
                "rule": f"{windows[node]} –{names[action]}→",
                "value": value,
                "window": windows[node],
                "action": names[action],
            }
            for node, action, value in zip(nodes.tolist(), actions.tolist(), values, strict=True)
        ]

    def _window_texts(self) -> list[str]:
        """[node] its percepts, the oldest first. Near a start there are fewer."""
        tree = self.arrays.tree
        text_of = cache(self.percept_text)
        texts = [""] * FIRST_PERCEPT
        for parent, percept in tree.symbols[FIRST_PERCEPT : tree.used[0]].tolist():
            texts.append(texts[parent] + ", " * bool(texts[parent]) + text_of(percept))
        return texts


def _trace_length(decay: float) -> int:
    """The steps for which a trace is kept.

    >>> _trace_length(0), _trace_length(0.5), _trace_length(1)
    (1, 10, 1000)
    """
    if decay in (0, 1):
        return _LONGEST_TRACE if decay else 1
    return min(ceil(log(_FAINTEST) / log(decay)), _LONGEST_TRACE)
