"""When the exact map is redrawn, reviewed and given up, worked by hand."""

import pytest

from mass.learners.cartographer import mapper
from mass.pomdp.model import UNSEEN
from mass.solvers.exact.controller import NO_NODE
from mass.solvers.exact.planner import plan
from tests.learners.cartographer.bench import CORRIDOR, Bench, links_of, steps

ABSORBED = 354  # the corridor's last surprise at step 4, and then 50 steps for each of 7 rules


@pytest.mark.parametrize(
    ("settings", "rules"), [({}, 7), ({"undo": False}, 4), ({"ahead": (0, UNSEEN)}, 4)]
)
def test_the_way_back_is_assumed_only_where_moves_undo_and_walls_are_seen(settings, rules):
    assert Bench(CORRIDOR, **settings).mapper.rule_count() == rules


def test_a_rule_has_the_steps_to_food_by_its_move():
    # a is 4 steps from food. South from each other place is a step more than its neighbour there.
    rules = Bench(CORRIDOR).mapper.rules()
    assert [(rule["action"], rule["distance"]) for rule in rules] == [
        *[("N", 4), ("N", 3), ("S", 5), ("N", 2), ("S", 4), ("N", 1), ("S", 3)]
    ]


def test_surveys_come_further_apart_as_experience_grows():
    assert Bench(CORRIDOR).state.survey_due == 4 + 1 + 0
    assert Bench(*[CORRIDOR] * 5).state.survey_due == 20 + 1 + 4  # a fifth of 20


@pytest.mark.parametrize(("survey_due", "places", "rules"), [(99, 3, 3), (0, 4, 4)])
def test_a_trial_is_added_at_once_but_only_a_survey_takes_back_a_merge(survey_due, places, rules):
    # Unseen walls: nothing is traced back. At first the two g are one place, so it has a, g and b.
    bench = Bench("aNg", "bNg", ahead=(UNSEEN, UNSEEN))
    bench.play("aNgN!").play("bNgNx").tend(survey_due=survey_due)
    assert (len(bench.chart.places) - 3, bench.mapper.rule_count()) == (places, rules)
    assert not bench.state.has_news
    assert bench.state.unsurveyed == (survey_due > 0)


def test_the_map_is_reviewed_once_trusted_and_its_trials_go_once_absorbed():
    bench = Bench("aNbNbNc", "cN!")
    assert bench.state.review_due == 4 + 3 * 7 + 1
    assert bench.tend(steps=26).state.review_due == ABSORBED
    assert bench.tend(steps=ABSORBED - 1).mapper.experience() == 4
    assert bench.tend(steps=ABSORBED).mapper.experience() == 0
    assert (bench.state.review_due, bench.mapper.rule_count()) == (mapper._NEVER, 7)
    assert len(links_of(bench.mapper._survey.graph)) == 4  # Of five visits, the places are left.


def test_it_plans_in_full_only_once_the_map_is_trusted(monkeypatch):
    bench = Bench("aNbNcN!")
    efforts = []
    monkeypatch.setattr(mapper, "plan", lambda w, effort: efforts.append(effort) or plan(w, effort))
    bench.tend(steps=19)  # Its review finds that the first plan was the best.
    bench.play("dSbSfS!").tend(survey_due=99)  # A start at b now takes a search.
    assert efforts == [0]
    bench.tend(unsurveyed=False, steps=99, node=1).tend(steps=999)  # There are two reviews.
    assert (efforts, bench.state.node) == ([0, 1], NO_NODE)


def test_the_trial_in_hand_is_not_forgotten():
    bench = Bench(CORRIDOR).play("cSbSb").tend(steps=ABSORBED).play("bSg", first=False)
    assert bench.agent.experience[: bench.state.held].tolist() == steps("cSbSbSg").tolist()
    assert bench.state.trial_began == 0


@pytest.mark.parametrize(("trials", "rules"), [(6, 7 + 1), (7, 1)])
def test_an_absorbed_map_is_only_added_to_until_as_many_steps_as_rules_oppose_it(trials, rules):
    bench = Bench(CORRIDOR).tend(steps=ABSORBED)
    for _ in range(trials):
        bench.play("fS!").tend()
        bench.chart.places["is_start"] = False  # So that the same step is a surprise again.
    assert bench.mapper.rule_count() == rules


@pytest.mark.parametrize(
    ("trial", "pay", "cause"),
    [
        ("cNb", 0, "a step onto food did not reach it"),
        ("aNb", 1, "its rewards are not those of a shortest way to a goal"),
        ("aNbSg", 0, "a move did not undo its opposite"),
        ("aNbSa", 0, ""),
    ],
)
def test_it_gives_up_on_steps_that_no_exact_map_explains(trial, pay, cause):
    assert Bench().play(trial, pay=pay).tend().mapper.cause_to_stop == cause


@pytest.mark.parametrize(("most", "limit"), [(100, 100), (10_000, 200 * (7 + 20))])
def test_it_gives_up_when_it_holds_too_much_experience(most, limit):
    bench = Bench(CORRIDOR, most_experience=most)
    assert not bench.tend(held=limit).mapper.cause_to_stop
    assert bench.tend(held=limit + 1).mapper.cause_to_stop == "no exact map fitted its experience"


@pytest.mark.parametrize(("cells", "cause"), [(10, ""), (11, "its map grew without bound")])
def test_it_gives_up_when_look_alikes_multiply(monkeypatch, cells, cause):
    monkeypatch.setattr(mapper, "_MOST_ALIKE", 1)  # for each of the 10 rows of its percepts
    assert Bench("aN" + "bN" * (cells - 2) + "c").mapper.cause_to_stop == cause


@pytest.mark.parametrize(
    ("ahead", "pay", "cause"),
    [((), -1, "it found rewards but no goal"), ((), 0, ""), ((0, 1), -1, "")],
)
def test_outside_a_maze_it_gives_up_on_rewards_without_a_goal(ahead, pay, cause):
    bench = Bench(ahead=ahead).play("aNb", pay=pay).tend()
    assert bench.tend(steps=99).mapper.cause_to_stop == cause


def test_it_takes_at_most_eight_actions():
    assert not Bench(actions="12345678", ahead=()).mapper.cause_to_stop
    assert Bench(actions="123456789", ahead=()).mapper.cause_to_stop == "it has more than 8 actions"
