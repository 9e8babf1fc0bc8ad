"""A controller as a Graphviz diagram, and as the policy graph of pomdp-solve.

The second is described at pomdp.org/code/pg-file-spec.html.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from mass.controller.controller import Controller
from mass.controller.machine import (
    OTHER,
    moves_of,
    places_in,
    reduced,
    rules_for,
    with_likeliest_actions,
)
from mass.errors import MazeError
from mass.exporting.plans import rescored
from mass.exporting.pomdp import observed_percepts
from mass.kernels.arrays import Offsets
from mass.learners.scoring.compiled import EvalSpec
from mass.pomdp.interface import OwnInterface
from mass.pomdp.model import Percept, chosen_rows, explicit
from mass.pomdp.named import tables_of
from mass.pomdp.textbook import needs_free_step
from mass.problem.problem import FiniteProblem, MazeProblem, ModelProblem
from mass.utils.escaping import for_graphviz

MOST_DRAWN: Final = 50  # states
MOST_ARROWS: Final = 200
MOST_LINKS: Final = 50_000_000  # in a policy graph, which has one for every observation

_MOST_LINES: Final = 30  # in the label of an arrow
_NAMES_A_LINE: Final = 3  # of observations
_LEAST_SHOWN: Final = 0.005  # the chance of an action


def diagram(controller: Controller) -> tuple[Controller, Iterator[str]]:
    """The controller with any note on what is left out, and the lines for Graphviz."""
    machine = controller.machine
    near = slice(machine.first[min(machine.states, MOST_DRAWN)])
    arrows = np.unique([machine.source[near], machine.following[near].clip(max=MOST_DRAWN)], axis=1)
    drawn = max(1, int(np.bincount(arrows[0]).cumsum().searchsorted(MOST_ARROWS, "right")))
    if drawn < machine.states:
        note = f"only the {drawn} states nearest the start are drawn; .json holds them all"
        controller = replace(controller, notes=(*controller.notes, note))
    return controller, _diagram_lines(controller, drawn)


def _diagram_lines(controller: Controller, drawn: int) -> Iterator[str]:
    yield "digraph controller {"
    title = for_graphviz(controller.summary, "Each arrow is marked observation / action.")
    yield f'  graph [label={title}, labelloc=t, rankdir=LR, fontname="Helvetica"];'
    yield '  node [shape=circle, fontname="Helvetica"];'
    yield '  edge [fontname="Courier", fontsize=10];'
    yield "  start [shape=point];"
    yield "  start -> 0;"
    if drawn < controller.states:
        label = for_graphviz(f"{controller.states - drawn:,} more")
        yield f"  {drawn} [label={label}, shape=box, style=dashed];"
    machine = controller.machine
    for state in range(drawn):
        rules = range(machine.first[state], machine.first[state + 1])
        arrows = defaultdict[int, defaultdict[int, list[str]]](lambda: defaultdict(list))
        for rule in rules:
            seen = machine.seen.item(rule)
            other = "else" if len(rules) > 1 else "any"
            name = other if seen == OTHER else controller.names[seen] or "nothing"
            arrows[min(machine.following.item(rule), drawn)][machine.choice.item(rule)].append(name)
        for following, moves in arrows.items():
            lines = [
                f"{', '.join(names[at : at + _NAMES_A_LINE])} / {_choice_text(controller, choice)}"
                for choice, names in moves.items()
                for at in range(0, len(names), _NAMES_A_LINE)
            ]
            if len(lines) > _MOST_LINES:
                lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1:,} more lines"]
            look = "style=dashed" if following == drawn else f"label={for_graphviz(*lines)}"
            yield f"  {state} -> {following} [{look}];"
    yield "}"


def _choice_text(controller: Controller, choice: int) -> str:
    if choice < len(controller.actions):
        return controller.actions[choice]
    chances = sorted(controller.mixture(choice).items(), key=lambda item: -item[1])
    shown = [f"{action} {chance:.0%}" for action, chance in chances if chance >= _LEAST_SHOWN]
    return " ".join(shown) or "at random"


def policy_graph(
    controller: Controller, problem: FiniteProblem, spec: EvalSpec
) -> tuple[Controller, Iterator[str]]:
    """The controller that the format can hold, with notes on how it differs, and the lines."""
    if controller.machine.choice.max() >= len(controller.actions):
        certain = replace(controller, machine=reduced(with_likeliest_actions(controller.machine)))
        cause = "a policy graph cannot draw lots, and takes the likeliest actions"
        controller = rescored(certain, spec, cause)
    machine = controller.machine
    # A node is a move: an action, with the internal state that follows it.
    _, rules, move = np.unique(moves_of(machine), return_index=True, return_inverse=True)
    if isinstance(problem, MazeProblem):
        percepts = observed_percepts(problem)
        note = "it is for the POMDP that --first-look exports, whose free first step is node 0"
        controller = replace(controller, notes=(*controller.notes, note))
        looking = [(0, 0)]
        start = move.item(0)
    elif isinstance(problem, ModelProblem):
        percepts = [(number,) for number in range(len(problem.model.observations))]
        is_own = isinstance(problem.interface, OwnInterface)
        looking = [(0, 0)] if is_own and needs_free_step(tables_of(problem.model)) else []
        start = move.item(0) if looking else _first_move(controller, problem, move)
        if looking:
            note = "it is for the POMDP that the model exports, whose free first step is node 0"
            controller = replace(controller, notes=(*controller.notes, note))
    else:
        raise MazeError("a policy graph is for a maze or a POMDP file; write .json or .dot")
    if len(rules) * len(percepts) > MOST_LINKS:
        raise MazeError(f"too large for a policy graph: the limit is {MOST_LINKS:,} links")
    order = np.lexsort((rules, move[rules] != start))
    nodes = zip(machine.choice[rules[order]], machine.following[rules[order]], strict=True)
    node_of_rule = len(looking) + order.argsort()[move]
    return controller, _graph_lines(controller, [*looking, *nodes], node_of_rule, percepts)


def _first_move(controller: Controller, problem: ModelProblem, move: Offsets) -> int:
    """The one that it makes whatever it sees as a trial begins. `move` is by rule."""
    pomdp = problem.pomdp
    shown, _ = chosen_rows(explicit(pomdp.observations), pomdp.starts)
    seen = _observations(controller, map(tuple, pomdp.percepts[shown.outcome].tolist()))
    first, *others = np.unique(move[rules_for(controller.machine, np.zeros_like(seen), seen)])
    if others:
        raise MazeError(
            "a policy graph acts before it sees anything, and this plan depends on what it sees "
            "first; write .json or .dot"
        )
    return int(first)


def _observations(controller: Controller, percepts: Iterable[Percept]) -> Offsets:
    return np.array([controller.number_of.get(each, OTHER) for each in percepts])


def _graph_lines(
    controller: Controller,
    nodes: Sequence[tuple[int, int]],
    node_of_rule: Offsets,
    percepts: Sequence[Percept],
) -> Iterator[str]:
    machine = controller.machine
    seen = _observations(controller, percepts)
    for number, (action, state) in enumerate(nodes):
        low, high = machine.first[state : state + 2]
        rules = low + places_in(machine.seen[low:high], seen, high - low - 1)
        yield f"{number} {action}  {' '.join(map(str, node_of_rule[rules].tolist()))}"
