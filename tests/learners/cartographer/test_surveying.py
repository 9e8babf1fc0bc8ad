"""From visits to places, worked by hand."""

import numpy as np

from mass.learners.cartographer import surveying
from mass.learners.cartographer.surveying import Survey
from mass.learners.cartographer.visits import merge, undo
from mass.learners.core.percepts import GOAL
from tests.learners.cartographer.bench import (
    CORRIDOR,
    NONE,
    OPPOSITE,
    PERCEPTS,
    graph_of,
    links_of,
    number,
    roots,
    steps,
)


def survey_of(back, *trials):
    survey = Survey(back)
    assert survey.add(steps(*trials), PERCEPTS)
    return survey


def with_places(graph, *visits):
    """The table of percepts, once these visits are confirmed in this order."""
    percepts = np.zeros(PERCEPTS, surveying._PERCEPT)
    for visit in visits:
        this = graph.visits[visit]
        this.confirmed = True
        this.next_alike = percepts[this.percept].latest_place
        percepts[this.percept].latest_place = visit
    return percepts


def test_all_the_visits_of_a_percept_are_merged_or_none():
    graph = graph_of(NONE, "bNc", "bNc", "bNg")
    percepts = with_places(graph)
    surveying._merge_anchors(graph, percepts, np.array([4, 6, 3, 5, 7, 8]))
    # The two c merge. The third b leads elsewhere, so the first two are parted again.
    assert roots(graph) == [3, 4, 5, 4, 7, 8]
    assert percepts["anchor"][[*map(number, "bcg")]].tolist() == [surveying._ALIASED, 4, 8]
    assert np.flatnonzero(graph.visits["anchor"]).tolist() == [4, 8]


def test_the_best_fit_joins_the_most_and_on_a_tie_is_the_older():
    graph = graph_of(NONE, "bNc", "bSa", "bSa", "aNb", "bNg")
    percepts = with_places(graph, 3, 5)
    assert surveying._best_fit(graph, percepts, 7) == (5, 2)  # With 5, the two a join as well.
    assert surveying._best_fit(graph, percepts, 10) == (3, 1)  # It has no links, so it fits both.
    assert surveying._best_fit(graph, percepts, 11) == (5, 1)  # North of 3 is c, not g.
    assert surveying._best_fit(graph, percepts, 4) == (0, 0)  # No place shows c.
    assert roots(graph) == [*range(3, 13)]


def test_what_a_merge_links_to_a_place_joins_the_fringe():
    graph = graph_of(OPPOSITE, "bNg", "bSfNbNgNc")
    with_places(graph, 3)
    merge(graph, 3, 5)  # Place 3 gains f (6). Its g (4) gains c (8), but is no place.
    fringe = np.zeros(9, int)
    assert fringe[: surveying._add_gained_neighbours(graph, fringe, 0)].tolist() == [6]
    undo(graph)  # The merge has been kept.
    assert roots(graph) == [3, 4, 3, 6, 4, 8]


def test_a_weak_fit_waits_for_a_strong_one_that_rules_it_out():
    graph = graph_of(OPPOSITE, "bNgNc", "bSa", "bSfNbNgNc")  # The b are 3, 6 and 8.
    places = surveying._Places(np.full(9, 3), with_places(graph, 3), np.zeros(30, int), 1000)
    places.fringe[:2] = 6, 8
    # With place 3, visit 6 joins 1 and visit 8 joins 3. Only 8 reaches half of 3, and merges.
    # South of 3 is then f (9), so 6, with a (7) to its south, is a new place.
    count = surveying._spread(graph, places, 1, 2)
    assert places.visit[:count].tolist() == [3, 6, 9, 7]
    assert roots(graph) == [3, 4, 5, 6, 7, 3, 9, 4, 5]


def test_the_map_grows_from_the_anchor_with_the_most_visits():
    assert survey_of(OPPOSITE, CORRIDOR).places.tolist() == [3, 4, 5, 6]
    assert survey_of(OPPOSITE, CORRIDOR, "cN!").places.tolist() == [6, 5, 4, 3]


def test_a_later_trial_is_merged_into_the_places_and_adds_its_own():
    survey = survey_of(NONE, CORRIDOR)
    assert survey.add(steps("gNbNc"), PERCEPTS)
    # g (7) is new. Its b leads to c, as place 5 does and place 4 does not.
    assert survey.places.tolist() == [3, 4, 5, 6, 7]
    assert roots(survey.graph)[4:] == [7, 5, 6]
    assert survey.starts.tolist() == [3, 7]


def test_a_trial_that_goes_on_from_a_place_extends_the_map():
    survey = survey_of(OPPOSITE, "bNbNc")  # From c, the places are 5, 4 and 3.
    assert survey.add(steps("cSbSbSb"), PERCEPTS)
    # 6, 7 and 8 are those. The last b (9) has 3 to its north, which no place has.
    assert survey.places.tolist() == [5, 4, 3, 9]


def test_it_confirms_no_place_once_its_work_is_spent(monkeypatch):
    monkeypatch.setattr(surveying, "_WORK_A_STEP", 0)  # Trying to merge the two b takes some.
    assert survey_of(OPPOSITE, CORRIDOR).places.tolist() == []


def test_forgetting_numbers_the_places_afresh_and_they_still_take_in_visits():
    survey = survey_of(OPPOSITE, "cN!", CORRIDOR)  # c is 3 and 7, a is 4, and the b are 5 and 6.
    assert survey.places.tolist() == [3, 6, 5, 4]
    survey.forget_visits()
    assert survey.places.tolist() == [3, 4, 5, 6]
    assert links_of(survey.graph) == [[GOAL, 4], [3, 5], [4, 6], [5, 0]]
    assert survey.starts.tolist() == [3, 6]
    assert survey.add(steps("aNbNb"), PERCEPTS)
    assert roots(survey.graph) == [3, 4, 5, 6, 6, 5, 4]
