"""The cartographer's steps: keeping track, exploring, and following its plan."""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Record, Records, layout
from mass.kernels.choosing import one_hot, roulette
from mass.kernels.compiling import kernel, step
from mass.learners.cartographer.chart import Chart
from mass.learners.cartographer.exploring import head_for_doubt, wander
from mass.learners.core.percepts import PerceptTable, is_onto_food, weigh_open
from mass.learners.core.trials import Transition, outcome
from mass.learners.scoring.policies import Choices, choices_from
from mass.solvers.exact.controller import NO_NODE, Controller, next_node

STATE: Final = layout(
    held="i8",  # steps of experience, with this trial's
    trial_began="i8",  # where in the experience
    in_trial="?",
    surprised="?",  # in this trial
    unsurveyed="?",  # there has been a surprise since the last whole survey
    has_news="?",  # a surprising trial has ended, and the map does not have it yet
    missed_food="?",  # that it saw and stepped onto, which only noise explains
    steps="i8",
    last_surprise="i8",  # in steps
    survey_due="i8",
    review_due="i8",
    candidates="i8",
    node="i8",
    last_move="i8",
    doubt="i8",  # links with fewer tries than this are sought
    searches="i8",
)


class Explorer(NamedTuple):
    chart: Chart
    plan: Controller
    experience: Records
    candidates: Indices  # the places where it may be; after them, room for a search
    opposite: Indices  # [move] the one that undoes it, or -1
    state: Record


@step
def act(
    agent: Explorer,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    state = agent.state
    if first:
        state.trial_began, state.in_trial, state.surprised = state.held, True, False
        state.node, state.last_move, state.doubt = NO_NODE, -1, 1
        state.searches += 1
        _assume_any(agent, percept, True)
    if not explore:
        _weigh_planned(agent, percepts, state.node, percept)
    elif state.candidates == 1:
        return head_for_doubt(agent.chart, percepts, agent.candidates, state, rng)
    else:
        wander(percepts, percept, agent.opposite[state.last_move] if state.last_move >= 0 else -1)
    return roulette(percepts.weights, rng)


@step
def learn(
    agent: Explorer, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    state, result = agent.state, outcome(made)
    new = agent.experience[state.held]
    new.percept, new.action, new.result = made.percept, made.action, result
    new.first, state.last_move = state.held == state.trial_began, made.action
    state.held, state.steps = state.held + 1, state.steps + 1
    state.node = next_memory(agent, percepts, state.node, made.percept, made.action, result)
    if is_onto_food(percepts, made.percept, made.action) and not made.reached_goal:
        state.missed_food = True
    if state.candidates == 1:
        agent.chart.tries[agent.candidates[0], made.action] += 1
    if not _track(agent, made.action, result):
        state.surprised, state.unsurveyed, state.last_surprise = True, True, state.steps
    if made.terminated or made.truncated:
        state.in_trial, state.has_news = False, state.surprised
        if not state.surprised:  # The map foretold all of it.
            state.held = state.trial_began


@step
def _assume_any(agent: Explorer, percept: int, at_start: bool) -> None:
    """Make the candidates all the places that give a percept, or those of them that are starts."""
    place, count = agent.chart.first_alike[percept], 0
    while place:
        if agent.chart.places[place].is_start or not at_start:
            agent.candidates[count], count = place, count + 1
        place = agent.chart.places[place].next_alike
    agent.state.candidates = count


@step
def _track(agent: Explorer, move: int, result: int) -> bool:
    """Move the candidates. If none fits the result, start again from its look-alikes."""
    count = 0
    for place in agent.candidates[: agent.state.candidates]:
        there = agent.chart.links[place, move]
        is_new = count == 0 or agent.candidates[count - 1] != there
        if there and is_new and agent.chart.places[there].percept == result:
            agent.candidates[count], count = there, count + 1
    agent.state.candidates = count
    if not count:
        _assume_any(agent, result, False)
    return count > 0


@kernel
def retrace(agent: Explorer) -> None:
    """Find the candidates on a new map, by going over the trial so far."""
    state = agent.state
    state.node, state.doubt, state.searches = NO_NODE, 1, state.searches + 1
    for made in agent.experience[state.trial_began : state.held if state.in_trial else 0]:
        if made.first:
            _assume_any(agent, made.percept, True)
        _track(agent, made.action, made.result)


@step
def _weigh_planned(agent: Explorer, percepts: PerceptTable, node: int, percept: int) -> None:
    """The plan's move or, where it has none, the open ones."""
    node = node or agent.plan.root[percept]
    if node:
        one_hot(agent.plan.nodes[node].move, percepts.weights)
    else:
        weigh_open(percepts, percept, percepts.weights)


@step
def action_probabilities(
    agent: Explorer, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    _weigh_planned(agent, percepts, memory, percept)
    return choices_from(percepts.weights, memory, choices)


@step
def next_memory(
    agent: Explorer, percepts: PerceptTable, memory: int, percept: int, action: int, result: int
) -> int:
    """The frozen agent's memory is its node of the plan."""
    node = memory or agent.plan.root[percept]
    return next_node(agent.plan, node, result) if agent.plan.nodes[node].move == action else NO_NODE


@step
def is_ready(agent: Explorer) -> bool:
    state = agent.state
    due = state.steps >= (state.survey_due if state.unsurveyed else state.review_due)
    is_disturbed = state.has_news or state.missed_food
    return bool(state.held < len(agent.experience) and not is_disturbed and not due)
