"""The graph of visits and its merges, worked by hand. A row of links is north, then south."""

import pytest

from mass.learners.cartographer.visits import (
    CONFLICT,
    add_trials,
    keep,
    merge,
    new_visits,
    undo,
    with_room,
)
from mass.learners.core.percepts import FAILURE, GOAL
from tests.learners.cartographer.bench import NONE, OPPOSITE, OWN, graph_of, links_of, roots, steps


@pytest.mark.parametrize(
    ("back", "links"),
    [
        (OPPOSITE, [[4, 0], [0, 3]]),  # South undoes north, so the second a is the first.
        (NONE, [[4, 0], [0, 5], [0, 0]]),
        (OWN, [[4, 0, 0, 0], [0, 5, 3, 0], [0, 0, 0, 4]]),  # Then whence it came north, and south.
    ],
)
def test_a_step_makes_a_visit_unless_it_retraces_one(back, links):
    assert links_of(graph_of(back, "aNbSa")) == links


def test_the_ends_of_a_trial_are_no_visits_and_anchor_the_last():
    graph = graph_of(OPPOSITE, "bNcN!", "bSx")
    assert links_of(graph) == [[4, 0], [GOAL, 3], [0, FAILURE]]
    assert graph.visits["first"][3:6].tolist() == [True, False, True]
    assert graph.visits["anchor"][3:6].tolist() == [False, True, True]


@pytest.mark.parametrize(("back", "is_possible"), [(OPPOSITE, False), (OWN, True)])
def test_a_move_back_to_another_percept_contradicts_undoing(back, is_possible):
    assert add_trials(with_room(new_visits(back), 2), steps("aNbSg")) == is_possible


def test_a_merge_joins_successors_and_pools_links():
    graph = graph_of(NONE, "aNbNc", "aNb")  # 3, 4, 5 and 6, 7
    # 6 takes in 3, and so 7 takes in 4, from which it gains the link to 5.
    assert merge(graph, 6, 3) == 2
    assert roots(graph) == [6, 7, 5, 6, 7]
    assert graph.links[7].tolist() == [5, 0]
    assert graph.visits["merged"][[6, 7]].tolist() == [2, 2]
    assert graph.counts.work == 2


def test_a_merge_of_neighbours_folds_the_whole_chain():
    graph = graph_of(NONE, "bNbNb")
    assert merge(graph, 3, 4) == 2  # Their successors are 4 and 5.
    assert roots(graph) == [3, 3, 3]
    assert merge(graph, 4, 5) == 0


def test_visits_conflict_if_the_same_moves_show_different_percepts():
    assert merge(graph_of(NONE, "aNbNc", "aNbNg"), 3, 6) == CONFLICT
    assert merge(graph_of(NONE, "bNx", "bN!"), 3, 4) == CONFLICT
    assert merge(graph_of(NONE, "aNbNc", "aNbSg"), 3, 6) == 2


@pytest.mark.parametrize(("back", "joined"), [(OPPOSITE, CONFLICT), (OWN, CONFLICT), (NONE, 1)])
def test_predecessors_count_where_moves_can_be_traced_back(back, joined):
    assert merge(graph_of(back, "aNb", "gNb"), 4, 6) == joined


def test_a_place_outlasts_a_larger_group_which_outlasts_a_smaller():
    graph = graph_of(NONE, *["cN!"] * 5)
    merge(graph, 4, 5)
    merge(graph, 3, 4)
    assert roots(graph) == [4, 4, 4, 6, 7]
    graph.visits["confirmed"][[6, 7]] = True
    merge(graph, 4, 6)
    assert roots(graph) == [6, 6, 6, 6, 7]
    assert merge(graph, 6, 7) == CONFLICT


def test_undo_takes_back_all_since_the_last_keep():
    graph = graph_of(NONE, "aNbNc", "aNb", "aNb")
    merge(graph, 6, 8)
    keep(graph)
    merge(graph, 6, 3)
    undo(graph)
    undo(graph)  # Nothing is left for it.
    assert roots(graph) == [3, 4, 5, 6, 7, 6, 7]
    assert graph.links[7].tolist() == [0, 0]
    assert graph.visits["merged"][[3, 4, 6, 7]].tolist() == [1, 1, 2, 2]
