"""The cartographer's steps: keeping track, exploring, and following its plan.

It explores on purpose: untried moves first, then those from look-alikes, then the least tried.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Indices, Record, Records, layout
from mass.kernels.choosing import one_hot, random_below, roulette
from mass.kernels.compiling import kernel, step
from mass.learners.cartographer.chart import Chart
from mass.learners.core.percepts import (
    FAILURE,
    FIRST_PERCEPT,
    GOAL,
    PerceptTable,
    is_onto_food,
    is_open,
    weigh_open,
)
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices, choices_from
from mass.solvers.exact.controller import NO_NODE, Controller, next_node

STATE: Final = layout(
    held="i8",  # steps of experience, with this trial's
    trial_began="i8",  # where in the experience
    in_trial="?",
    surprised="?",  # in this trial
    unsurveyed="?",  # there has been a surprise since the last whole survey
    has_news="?",  # a surprising trial has ended, and the map does not have it yet
    missed_food="?",  # that it saw and stepped onto, which only noise explains
    is_misled="?",  # the rewards show that the fewest steps to a goal may not earn the most
    is_paid="?",  # some reward has not been 0
    has_stepped="?",  # without ending the trial
    step_reward="f8",  # the best of such steps
    has_arrived="?",
    goal_reward="f8",
    follows_plan="?",  # in this step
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
NO_MOVE: Final = -1
_NO_LINK_SEEN: Final = 2**31  # in place of the fewest tries
_RELUCTANCE: Final = 0.01  # the weight of turning back, or of ending the trial


class Explorer(NamedTuple):
    chart: Chart
    plan: Controller
    experience: Records
    candidates: Indices  # the places where it may be; after them, room for a search
    opposite: Indices  # [move] the one that undoes it, or NO_MOVE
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
        state.trial_began = state.held
        state.in_trial = True
        state.surprised = False
        state.node = NO_NODE
        state.last_move = NO_MOVE
        state.doubt = 1
        state.searches += 1
        _assume_any(agent, percept, True)
    state.follows_plan = not explore and (state.node or agent.plan.root[percept]) != NO_NODE
    if not explore:
        _weigh_planned(agent, percepts, state.node, percept)
    elif state.candidates == 1:
        return _head_for_doubt(agent, percepts, rng)
    else:
        back = NO_MOVE if state.last_move == NO_MOVE else agent.opposite[state.last_move]
        _wander(percepts, percept, back)
    return roulette(percepts.weights, rng)


@step
def _wander(percepts: PerceptTable, percept: int, back: int) -> None:
    """Weigh the moves of an agent that does not know where it is."""
    weigh_open(percepts, percept, percepts.weights)
    for move in range(len(percepts.weights)):
        if move == back or is_onto_food(percepts, percept, move):
            percepts.weights[move] *= _RELUCTANCE


@step
def _head_for_doubt(agent: Explorer, percepts: PerceptTable, rng: np.random.Generator) -> int:
    """The next move from its one candidate towards the nearest link that is tried too seldom."""
    here = agent.chart.places[agent.candidates[0]]
    state = agent.state
    while here.searched != state.searches or here.heading == NO_MOVE:
        state.searches += 1
        state.doubt = _find_route(agent, percepts, rng)
    move = here.heading
    here.heading = NO_MOVE
    return int(move)


@step
def _find_route(agent: Explorer, percepts: PerceptTable, rng: np.random.Generator) -> int:
    """Set the headings to the nearest doubtful link, breadth first.

    Gives the number of tries under which a link is doubtful, raised if no link was.
    """
    chart, queue, state = agent.chart, agent.candidates, agent.state
    moves = chart.links.shape[1]
    fewest = _NO_LINK_SEEN
    head = 0
    tail = 1
    _reach(chart, queue[0], 0, NO_MOVE, state)
    while head < tail:
        place = queue[head]
        offset = random_below(moves, rng)
        head += 1
        for turn in range(moves):
            move = (turn + offset) % moves
            there, tries = chart.links[place, move], chart.tries[place, move]
            if not (there or is_open(percepts, chart.places[place].percept, move)):
                continue
            if tries < state.doubt:
                _set_headings(chart, place, move)
                return int(state.doubt)
            fewest = min(fewest, tries)
            if there >= FIRST_PERCEPT and chart.places[there].searched != state.searches:
                _reach(chart, there, place, move, state)
                queue[tail] = there
                tail += 1
    if fewest == _NO_LINK_SEEN:  # No move looks open, as can happen with noise.
        _set_headings(chart, queue[0], random_below(moves, rng))
    return fewest + 1


@step
def _reach(chart: Chart, place: int, came_from: int, came_by: int, state: Record) -> None:
    this = chart.places[place]
    this.searched = state.searches
    this.heading = NO_MOVE
    this.came_from = came_from
    this.came_by = came_by


@step
def _set_headings(chart: Chart, place: int, move: int) -> None:
    while place:
        this = chart.places[place]
        this.heading = move
        place, move = this.came_from, this.came_by


@step
def learn(
    agent: Explorer, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    state = agent.state
    result = _result(state, made)
    new = agent.experience[state.held]
    new.percept, new.action, new.result = made.percept, made.action, result
    new.first = state.held == state.trial_began
    state.last_move = made.action
    state.held += 1
    state.steps += 1
    state.node = next_memory(agent, percepts, state.node, made.percept, made.action, result)
    if is_onto_food(percepts, made.percept, made.action) and not made.reached_goal:
        state.missed_food = True
    if state.candidates == 1:
        agent.chart.tries[agent.candidates[0], made.action] += 1
    if not _track(agent, made.action, result):
        state.surprised = True
        state.unsurveyed = True
        state.last_surprise = state.steps
    if made.terminated or made.truncated:
        state.in_trial = False
        state.has_news = state.surprised
        if not state.surprised:  # The map foretold all of it.
            state.held = state.trial_began


@step
def _result(state: Record, made: Transition) -> int:
    """The percept after a step, or GOAL or FAILURE as the rewards have it.

    The map counts steps. That earns the most while no step pays, every goal pays the same, and
    the plan takes only the cheapest steps.
    """
    reward = made.reward
    state.is_paid |= reward != 0
    if not made.terminated:
        if not state.has_stepped or reward > state.step_reward:
            state.step_reward = reward
        state.has_stepped = True
        state.is_misled |= reward > 0 or (state.follows_plan and reward < state.step_reward)
        return int(made.result)
    ends_the_cost = state.step_reward < 0 and reward >= state.step_reward
    if not (made.reached_goal or ends_the_cost):
        return FAILURE
    state.is_misled |= state.has_arrived and reward != state.goal_reward
    state.has_arrived = True
    state.goal_reward = reward
    return GOAL


@step
def _assume_any(agent: Explorer, percept: int, at_start: bool) -> None:
    """Make the candidates all the places that give a percept, or those of them that are starts."""
    place = agent.chart.first_alike[percept]
    count = 0
    while place:
        if agent.chart.places[place].is_start or not at_start:
            agent.candidates[count] = place
            count += 1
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
            agent.candidates[count] = there
            count += 1
    agent.state.candidates = count
    if not count:
        _assume_any(agent, result, False)
    return count > 0


@kernel
def retrace(agent: Explorer) -> None:
    """Find the candidates on a new map, by going over the trial so far."""
    state = agent.state
    state.node = NO_NODE
    state.doubt = 1
    state.searches = state.searches + 1
    if not state.in_trial:
        return
    for made in agent.experience[state.trial_began : state.held]:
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
    is_disturbed = state.has_news or state.missed_food or state.is_misled
    return bool(state.held < len(agent.experience) and not is_disturbed and not due)
