"""Keeping track, exploring and following the plan, worked by hand."""

import pytest

from mass.kernels.arrays import record
from mass.learners.cartographer import cycle
from mass.learners.core.percepts import FAILURE, GOAL
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import new_choices
from mass.solvers.exact.controller import NO_NODE
from tests.learners.cartographer.bench import CORRIDOR, Bench, N, S, moves_in, number, steps


@pytest.mark.parametrize(("anywhere", "candidates"), [(True, [4, 5]), (False, [])])
def test_a_trial_begins_at_any_start_that_looks_right(anywhere, candidates):
    bench = Bench(CORRIDOR, starts_anywhere=anywhere)
    bench.act("b")
    assert bench.candidates == candidates


@pytest.mark.parametrize(
    ("trial", "candidates", "is_surprised"),
    [
        ("bNb", [5], False),  # North of 5 is c.
        ("bSb", [4], False),
        ("cSb", [5], False),
        ("gNb", [4, 5], True),  # It begins again from the look-alikes, which need not be starts.
        ("aNg", [], True),
    ],
)
def test_a_step_keeps_the_candidates_that_foretold_it(trial, candidates, is_surprised):
    bench = Bench(CORRIDOR).play(trial)
    assert (bench.candidates, bench.state.surprised) == (candidates, is_surprised)


def test_candidates_stay_apart_unless_they_move_to_one_place():
    assert Bench("aNbNbNbNcN!").play("bNb").candidates == [5, 6]
    bench = Bench(CORRIDOR)
    bench.chart.links[4, N] = 6
    assert bench.play("bNc").candidates == [6]


def test_a_try_is_counted_only_where_it_knows_its_place():
    bench = Bench(CORRIDOR).play("bNb")  # It was at 4 or 5, and is now at 5.
    assert bench.chart.tries[4:6].tolist() == [[1, 1], [1, 1]]
    bench.play("bNc", first=False)
    assert bench.chart.tries[4:6].tolist() == [[1, 1], [2, 1]]


def test_only_a_trial_with_a_surprise_is_kept():
    bench = Bench(CORRIDOR).play("bNcN!")
    assert (bench.state.held, bench.state.has_news, bench.state.steps) == (4, False, 6)
    bench.play("gNbNc", cut=True)  # The surprise is its first step, the 7th in all.
    assert (bench.state.has_news, bench.state.last_surprise) == (True, 7)
    kept = bench.agent.experience[: bench.state.held]
    assert kept.tolist() == steps(CORRIDOR, "gNbNc").tolist()


def test_the_trial_so_far_is_retraced_on_a_new_map():
    bench = Bench(CORRIDOR).play("bNb")
    state, searches = bench.state, bench.state.searches
    state.candidates, state.doubt = 0, 9
    cycle.retrace(bench.agent)
    assert bench.candidates == [5]
    # Its node, its doubt and its route were of the old map.
    assert (state.node, state.doubt, state.searches) == (NO_NODE, 1, searches + 1)


@pytest.mark.parametrize(
    ("undo", "trial", "weights"),
    [
        (True, "a", [1, 0]),
        (True, "c", [0.01, 1]),  # North would end the trial.
        (True, "aNb", [1, 0.01]),  # South would turn back.
        (False, "aNb", [1, 1]),
    ],
)
def test_when_lost_it_wanders_onwards(undo, trial, weights):
    bench = Bench(undo=undo).play(trial)
    bench.act(trial[-1], first=False)
    assert bench.percepts.weights.tolist() == pytest.approx([w / sum(weights) for w in weights])


def test_it_passes_doubtful_links_to_reach_an_untried_one():
    bench = Bench("bNbNcN!")  # Only the move south from the far b is untried.
    moves = [bench.act("c")]
    moves.append(bench.play("cSb", first=False).act("b", first=False))
    moves.append(bench.play("bSb", first=False).act("b", first=False))
    assert (moves, bench.state.doubt) == ([S, S, S], 1)


@pytest.mark.parametrize(("draw", "then"), [(0.0, N), (0.9, S)])
def test_with_all_tried_it_heads_for_the_nearest_of_the_least_tried(draw, then):
    bench = Bench(CORRIDOR)
    # South of a is a wall. The fewest tries are 1, on both links of the next place: one is drawn.
    assert (bench.act("a", draw=draw), bench.state.doubt) == (N, 2)
    assert bench.chart.places["heading"][3:5].tolist() == [cycle.NO_MOVE, then]  # Each serves once.
    assert bench.play("aNb", first=False).act("b", first=False, draw=0.5) == then


@pytest.mark.parametrize(("draw", "move"), [(0.0, N), (0.9, S)])
def test_where_no_move_looks_open_it_draws_one(draw, move):
    assert Bench("aNe", undo=False).act("e", draw=draw) == move


def test_the_plan_tells_look_alikes_apart_by_the_way_it_came():
    bench = Bench("aNbNcN!", "dSbSfS!")
    for way, move in ("aNb", N), ("dSb", S):
        assert bench.play(way).act("b", first=False, explore=False) == move
        assert bench.state.follows_plan


def test_off_the_plan_it_forgets_its_node_and_with_no_plan_takes_an_open_move():
    bench = Bench(CORRIDOR)
    assert bench.play("bNb").state.node != NO_NODE
    assert bench.play("bSb").state.node == NO_NODE
    assert (bench.act("b", first=False, explore=False), bench.state.follows_plan) == (N, True)
    assert (bench.act("d", explore=False), bench.state.follows_plan) == (S, False)


def test_its_frozen_policy_is_the_plan_from_its_node():
    bench = Bench("aNbNcN!", "dSbSfS!")
    choices = new_choices(2)
    for way, weights in ("aNb", [1, 0]), ("dSb", [0, 1]):
        node = cycle.next_memory(bench.agent, bench.percepts, NO_NODE, *moves_in(way)[0])
        cycle.action_probabilities(bench.agent, bench.percepts, node, number("b"), choices)
        assert (choices.weight.tolist(), choices.memory.tolist()) == (weights, [node, node])


def results(*made, follows_plan=False):
    """The last one's result, and whether it is misled. Each is (reward, "b" or "!" or "x")."""
    state = record(cycle.STATE, follows_plan=follows_plan)
    for reward, end in made:
        step = Transition(number("b"), N, reward, number("b"), end != "b", False, end == "!")
        result = cycle._result(state, step)
    return result, state.is_misled


@pytest.mark.parametrize(
    ("made", "result"),
    [
        ([(0, "b")], number("b")),
        ([(1, "!")], GOAL),
        ([(0, "b"), (0, "x")], FAILURE),  # Steps are free, so nothing is gained by ending.
        ([(-1, "b"), (-1, "x")], GOAL),  # It costs no more than a step, and ends their cost.
        ([(-1, "b"), (-2, "x")], FAILURE),
        ([(-5, "b"), (-1, "b"), (-2, "x")], FAILURE),  # The cheapest step counts.
        ([(1, "!"), (1, "!")], GOAL),
    ],
)
def test_the_rewards_say_which_ends_are_goals(made, result):
    assert results(*made) == (result, False)


def test_rewards_that_are_not_those_of_a_shortest_way_are_noticed():
    assert results((1, "b"))[1]
    assert results((1, "!"), (2, "!"))[1]
    assert results((-1, "b"), (-5, "b"), follows_plan=True)[1]
    assert not results((-5, "b"), (-1, "b"), follows_plan=True)[1]


@pytest.mark.parametrize(
    ("state", "is_ready"),
    [
        ({}, True),
        ({"steps": 25}, True),
        ({"steps": 26}, False),  # The review is due: see test_mapper.py.
        ({"unsurveyed": True}, True),
        ({"unsurveyed": True, "steps": 5}, False),
        ({"has_news": True}, False),
        ({"missed_food": True}, False),
        ({"is_misled": True}, False),
        ({"held": 256}, False),  # Its array is full.
    ],
)
def test_it_pauses_when_the_mapper_has_something_to_do(state, is_ready):
    bench = Bench(CORRIDOR)
    for name, value in state.items():
        bench.state[name] = value
    assert cycle.is_ready(bench.agent) == is_ready
