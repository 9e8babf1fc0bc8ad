"""The map of a survey, as it is explored, planned on and drawn, worked by hand."""

import numpy as np
import pytest

from mass.errors import MazeError
from mass.learners.cartographer.chart import UNTRIED, chart_of_links, laid_out, world_of_chart
from mass.learners.core.percepts import FAILURE, GOAL
from mass.maze.cells import EMPTY, ENEMY, FOOD, WALL
from mass.maze.world import UNREACHABLE
from tests.learners.cartographer.bench import CORRIDOR, PERCEPTS, Bench, number


def chart_with(percepts, *links):
    """Of the places from 3 on."""
    chart = chart_of_links(
        np.array([(0, 0)] * 3 + [*links]), np.array([*map(number, f" !x{percepts}")])
    )
    return chart._replace(first_alike=np.zeros(PERCEPTS, np.int32))


def test_food_in_view_is_linked_untried_and_look_alikes_are_more_in_doubt():
    chart = Bench("aNbNbNc").chart
    assert chart.links[3:].tolist() == [[4, UNTRIED], [5, 3], [6, 4], [GOAL, 5]]
    assert chart.tries[3:].tolist() == [[2, 0], [1, 1], [1, 1], [2, 2]]
    assert chart.first_alike[[*map(number, "abcd")]].tolist() == [3, 5, 6, 0]
    assert chart.places["next_alike"][3:].tolist() == [0, 0, 4, 0]


@pytest.mark.parametrize(("anywhere", "starts"), [(True, [3, 4, 5, 6]), (False, [3, 5])])
def test_the_starts_are_where_trials_began_unless_they_are_everywhere(anywhere, starts):
    bench = Bench(CORRIDOR, starts_anywhere=anywhere).play("bNcN!").tend(survey_due=99)
    assert np.flatnonzero(bench.chart.places["is_start"]).tolist() == starts


def test_distances_follow_links_forwards_by_the_shortest_way():
    chart = chart_with("cbbb", (GOAL, 4), (FAILURE, UNTRIED), (6, 3), (5, UNTRIED))
    # 3 leads to 4, but nothing leads back. 5 is a step from 3, and 6 a step from 5.
    assert chart.places["distance"][3:].tolist() == [1, UNREACHABLE, 2, 3]


def test_the_world_to_plan_in_has_only_places_with_a_way_to_food():
    chart = chart_with("cgb", (GOAL, 4), (FAILURE, UNTRIED), (FAILURE, 3))
    chart.places["is_start"][5] = True
    world = world_of_chart(chart)
    # Places 3 and 5 are cells 0 and 1, the goal is 2 and failure 3. The move to place 4 stays put.
    assert world.successor.tolist() == [[2, 0], [3, 0]]
    assert world.distance.tolist() == [1, 2, 0, UNREACHABLE]
    assert world.best.tolist() == [0b01, 0b10]
    assert world.observation.tolist() == [number("c"), number("b"), PERCEPTS, PERCEPTS + 1]
    assert world.members.tolist() == [1, 0]
    assert world.first_member[number("b") : number("d") + 1].tolist() == [0, 1, 2]
    assert world.is_start.tolist() == [False, True]


def test_places_are_laid_out_by_their_moves_with_what_they_see():
    bench = Bench(CORRIDOR)
    layout = laid_out(bench.chart, bench.percepts, np.arange(7.0).repeat(2).reshape(7, 2))
    assert layout.chances[:, 1, 0].tolist() == [0, 6, 5, 4, 3, 0]  # Here they name their places.
    assert layout.kinds[:, 1].tolist() == [FOOD, EMPTY, EMPTY, EMPTY, EMPTY, WALL]
    assert layout.steps[:, 1].tolist() == [0, 1, 2, 3, 4, 0]
    assert layout.known.tolist() == [[False, True, False]] * 6
    assert not layout.clashes.any()


def test_unconnected_parts_lie_apart_and_places_in_one_cell_clash():
    chart = chart_with("cbcg", (GOAL, 4), (5, UNTRIED), (GOAL, UNTRIED), (FAILURE, UNTRIED))
    layout = laid_out(chart, Bench().percepts)
    # South from 3 and north again is 5, so both are at (1, 1). Place 6 is four columns on.
    assert np.argwhere(layout.kinds == EMPTY).tolist() == [[1, 1], [1, 5], [2, 1]]
    assert np.argwhere(layout.clashes).tolist() == [[1, 1]]
    assert np.argwhere(layout.kinds == ENEMY).tolist() == [[0, 5]]


def test_a_map_without_food_is_not_drawn():
    bench = Bench("aNb")
    with pytest.raises(MazeError, match="no map with food"):
        laid_out(bench.chart, bench.percepts)
