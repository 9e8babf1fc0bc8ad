"""The plan behind a bound on the optimum, as a controller."""

from collections import defaultdict
from itertools import islice
from typing import Final

import numpy as np

from mass.controller.controller import ANY, Controller
from mass.controller.machine import OTHER, Machine, choices_of, machine_of, reduced, rules_for
from mass.errors import MazeError
from mass.kernels.arrays import Indices, Offsets, Reals
from mass.learners.scoring.controllers import situations, true_percepts
from mass.learners.scoring.markov_chain import InexactError
from mass.pomdp.model import POMDP, Distributions, Percept, entry_rows, explicit, sparse_rows
from mass.problem.conditions import unusual
from mass.problem.problem import FiniteProblem, MazeProblem
from mass.solvers.exact.controller import controller_of
from mass.solvers.exact.planner import plan
from mass.solvers.hsvi.beliefs import NONE
from mass.solvers.hsvi.costs import readings
from mass.solvers.informed import best_actions, informed_qs
from mass.solvers.witnesses import (
    BeliefPlan,
    CountingPlan,
    ExactPlan,
    InformedPlan,
    SearchedPlan,
    Witness,
)
from mass.utils.settings import plain

MOST_RULES: Final = 20_000_000
_LEAST_CHANCE: Final = 1e-8  # The search adds less to every action, only to keep its sums finite.

Numbering = dict[Percept, int]  # the observation as which a machine reads each percept


def controller_for(witness: Witness, problem: FiniteProblem) -> Controller:
    return named(problem, *machine_for(witness, problem))


def named(problem: FiniteProblem, machine: Machine, numbering: Numbering) -> Controller:
    """The machine made small, in the problem's words. An observation's first percept names it."""
    percepts = defaultdict[int, list[Percept]](list)
    for percept, observation in numbering.items():
        percepts[observation].append(percept)
    numbers = sorted(percepts)
    names = (ANY if each == OTHER else problem.percept_text(percepts[each][0]) for each in numbers)
    seen = np.where(machine.seen == OTHER, OTHER, np.searchsorted(numbers, machine.seen))
    return Controller(
        problem=problem.name.encode(errors="backslashreplace").decode(),
        conditions=plain(problem.conditions.changed() | unusual(problem.in_force.record())),
        estimated=problem.is_estimated,
        actions=tuple(problem.spaces.actions),
        observations={name: tuple(percepts[n]) for name, n in zip(names, numbers, strict=True)},
        machine=reduced(machine._replace(seen=seen.astype(np.int32))),
    )


def machine_for(witness: Witness, problem: FiniteProblem) -> tuple[Machine, Numbering]:
    pomdp = problem.pomdp
    numbering = {percept: observation for observation, percept in true_percepts(pomdp).items()}
    match witness:
        case SearchedPlan():
            return _searched(witness, pomdp, numbering)
        case ExactPlan():
            assert isinstance(problem, MazeProblem)
            return _exact(witness, problem), numbering
        case BeliefPlan():
            return _of_beliefs(witness), numbering
        case InformedPlan():
            return _informed(pomdp, _ending_actions(pomdp, witness.q)[None]), numbering
        case CountingPlan(_, objective):
            _check_rules(objective.cap * len(numbering))
            qs = islice(informed_qs(pomdp, objective), objective.cap)
            return _informed(pomdp, np.array([q.argmin(axis=1) for q in qs][::-1])), numbering


def _check_rules(count: int) -> None:
    if count > MOST_RULES:
        raise MazeError(f"the plan is too large to write: the limit is {MOST_RULES:,} rules")


def _exact(witness: ExactPlan, problem: MazeProblem) -> Machine:
    """The internal state is the node that was last acted on. The planner has no node 0."""
    world = problem.world
    nodes, branches, root = controller_of(world, witness.search or plan(world)[0])
    counts = nodes["end_branch"] - nodes["first_branch"]
    source = np.arange(len(nodes)).repeat(counts)
    own = branches[np.arange(len(source)) + (nodes["end_branch"] - counts.cumsum())[source]]
    at_start = np.unique(world.observation[problem.pomdp.starts])
    following = np.append(root[at_start], own["node"])
    return machine_of(
        np.append(np.zeros_like(at_start), source),
        np.append(at_start, own["observation"]),
        nodes["move"][following],
        following,
        choices_of(problem.pomdp.actions)[0],
    )


def _of_beliefs(plan: BeliefPlan) -> Machine:
    """The internal state is the belief that was last acted on, with its step if that counts."""
    graph = plan.graph
    states: list[tuple[int | None, int]] = [(None, -1)]
    number = {states[0]: 0}
    rules = []

    def action_of(belief: int, taken: int) -> int:
        return int(plan.followed(taken)[belief].argmax())

    for source, (belief, taken) in enumerate(states):  # It grows as they are met.
        step = taken + 1 if plan.counts else 0
        last = 0 if belief is None else action_of(belief, taken)
        for each in graph.following(belief, last) if step < plan.cap else ():
            if number.setdefault((each, step), len(states)) == len(states):
                states.append((each, step))
            rules.append((source, graph.shown[each], action_of(each, step), number[each, step]))
        _check_rules(len(rules))
    source, seen, choice, following = np.array(rules).T
    return machine_of(source, seen, choice, following, choices_of(graph.mdp.actions)[0])


def _informed(pomdp: POMDP, actions: Offsets) -> Machine:
    """From the action for each [step, state], where an observation tells the state."""
    rows = explicit(pomdp.observations)
    shown = slice(rows.first[pomdp.nonterminal])
    step = np.arange(len(actions)).repeat(shown.stop)
    seen = np.tile(rows.outcome[shown], len(actions))
    choice = actions[:, entry_rows(rows)[shown]].ravel()
    return machine_of(step, seen, choice, step + 1, choices_of(pomdp.actions)[0])


def _ending_actions(pomdp: POMDP, q: Reals) -> Offsets:
    """[state] of its best actions, the one nearest an end, since waiting may be free."""
    action = q.argmin(axis=1)
    is_best = best_actions(pomdp, q).ravel()
    rows = entry_rows(pomdp.transitions)
    arrivals = pomdp.transitions.outcome.astype(np.int64)
    leading = sparse_rows(arrivals, rows, is_best[rows].astype(float), len(pomdp.is_goal))
    waiting = list(range(pomdp.nonterminal, len(pomdp.is_goal)))
    is_settled = np.zeros(pomdp.nonterminal, bool)
    for there in waiting:  # It grows, backwards from the ends.
        for row in leading.outcome[leading.first[there] : leading.first[there + 1]].tolist():
            state, best = divmod(row, pomdp.actions)
            if not is_settled[state]:
                is_settled[state] = True
                action[state] = best
                waiting.append(state)
    return np.asarray(action)


def numbering_of(pomdp: POMDP) -> tuple[Numbering, int]:
    """The observation as which the solver reads each percept, and the one for all the rest."""
    if not (read := readings(pomdp)):
        return {percept: seen for seen, percept in true_percepts(pomdp).items()}, len(
            pomdp.percepts
        )
    listed = zip(map(tuple, read.percepts.tolist()), read.observation.tolist(), strict=True)
    return {percept: seen for percept, seen in listed if seen != read.rest}, read.rest


def _searched(witness: SearchedPlan, pomdp: POMDP, true: Numbering) -> tuple[Machine, Numbering]:
    """With a rule for just what can be seen in each internal state."""
    numbering, rest = numbering_of(pomdp)
    whole, fallback = _with_fallback(witness, pomdp.actions)
    try:
        state, seen = situations(whole, pomdp, numbering, rest)
    except InexactError:
        every = np.unique([*numbering.values(), *([rest] if readings(pomdp) else [])])
        _check_rules(whole.states * len(every))
        state = np.arange(whole.states).repeat(len(every))
        seen = np.tile(every, whole.states)
    goes_on = fallback[state] != NONE
    state, seen = state[goes_on], seen[goes_on]
    rule = rules_for(whole, state, seen)
    rule = np.where(whole.seen[rule] == OTHER, rules_for(whole, fallback[state], seen), rule)
    seen = np.where(seen == rest, OTHER, seen)
    machine = machine_of(state, seen, whole.choice[rule], whole.following[rule], whole.choices)
    return machine, numbering | dict.fromkeys(sorted(true.keys() - numbering.keys()), OTHER)


def _with_fallback(witness: SearchedPlan, actions: int) -> tuple[Machine, Offsets]:
    """The plan and its memoryless policy as one machine, and [state] to which it hands over.

    A state is the node that was last acted on, or the memoryless policy, at one step. Its rule for
    OTHER stands in for handing over, and may take any action. Past the cap it hands over to NONE.
    """
    counted = witness.steps or 0
    clock = counted + 1  # the steps that a state can be at. Uncounted, all are step 0.
    observations = len(witness.fallback) // (counted or 1)
    policy = np.where(witness.fallback < _LEAST_CHANCE, 0, witness.fallback)
    choices, mixture = choices_of(actions, np.vstack([policy, np.ones(actions)]))
    memoryless, links, action = _links(witness)

    # The memoryless policy is one more node, which links to itself on every observation.
    own = np.full(len(policy), memoryless)
    node, shifted, target = np.hstack([links, [own, np.arange(len(policy)), own]])
    step, seen = np.divmod(shifted, observations)
    source = node * clock + step
    following = target * clock + np.minimum(step + 1, counted)

    states = np.unique(np.concatenate([[0], source, following]))
    at = states % clock
    machine = machine_of(
        np.append(source, states),
        np.append(seen, np.full(len(states), OTHER)),
        np.concatenate([action, mixture[:-1], np.full(len(states), mixture[-1])]),
        np.append(following, memoryless * clock + np.minimum(at + 1, counted)),
        choices,
    )
    return machine, np.where(at == (counted or 1), NONE, machine.states - clock + at)


def _links(witness: SearchedPlan) -> tuple[int, Offsets, Indices]:
    """How many nodes there are, each link's node, observation and target, and its target's action.

    The root becomes node 0. A link to NONE is left out, since a missing one means the same.
    """
    found = witness.plan
    if found is None:
        return 0, np.zeros((3, 0), np.int64), np.zeros(0, np.int32)
    nodes = int(found.state.nodes)
    node = entry_rows(Distributions(found.target, first=found.first_link[: nodes + 1]))
    [kept] = np.nonzero(found.target[: len(node)] != NONE)
    target = found.target[kept]
    links = np.array([(node[kept] + 1) % nodes, found.seen[kept], target + 1])
    return nodes, links, found.action[target]
