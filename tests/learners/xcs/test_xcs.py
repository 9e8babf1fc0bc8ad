"""Each step of XCS, worked by hand."""

from collections import Counter

import numpy as np
import pytest

from mass.learners.classifiers.population import MATCH_SET, PREVIOUS_ACTION_SET
from mass.learners.core.percepts import number_of
from mass.learners.core.trials import Transition
from mass.learners.xcs import discovery, macroclassifiers
from mass.learners.xcs import xcs as steps
from mass.learners.xcs.cycle import begin_step
from tests.learners.xcs.bench import NEVER, Draws, add, by_rule, field, fill, genes, xcs


def prediction_array(learner, ids):
    fill(learner, MATCH_SET, ids)
    steps.form_prediction_array(learner.arrays)
    array = learner.arrays.predictions
    count = array.counts.entries
    return dict(zip(array.actions[:count].tolist(), array.values[:count].tolist(), strict=True))


def action_set(learner, *ids, seen="000"):
    fill(learner, PREVIOUS_ACTION_SET, ids)
    learner.arrays.previous_input[:] = genes(seen)
    return list(ids)


def shares(draw, times=4000):
    rng = np.random.default_rng(0)
    return {key: n / times for key, n in Counter(draw(rng) for _ in range(times)).items()}


def test_the_prediction_array_weighs_by_fitness():
    learner = xcs()
    ids = [
        add(learner, "0## 00", prediction=100, fitness=0.75),
        add(learner, "##0 11", prediction=40, fitness=0.01),
        add(learner, "#0# 00", prediction=500, fitness=0.25),
    ]
    assert prediction_array(learner, ids) == pytest.approx({0: 200, 3: 40})
    assert prediction_array(learner, ids[2:]) == {0: 500}


def test_actions_that_share_a_slot_keep_their_own_entries():
    learner = xcs(population=8, register_bits=2)  # Its table has 32 slots, for 36 actions.
    ids = [add(learner, f"### ## 00 {each}", prediction=p) for each, p in (("##", 1), ("11", 2))]
    assert prediction_array(learner, ids) == {0: 1, 32: 2}


def test_it_covers_each_missing_move():
    learner = xcs(wildcards=0)
    add(learner, "1## 01", prediction=700)
    add(learner, "0## 10", prediction=800)
    begin_step(learner.arrays, (1, 0, 1), True, True)
    steps.match_and_cover(learner.arrays, 3, learner.percepts.weights, learner.rng)
    covers = {f"1 0 1 → {move}": 10 for move in "NSW"}
    assert by_rule(learner, "prediction") == {"1 # # → E": 700, "0 # # → S": 800} | covers
    assert by_rule(learner, "fitness")["1 0 1 → N"] == 0.01


def test_accuracy_falls_as_a_power_of_the_error():
    params = xcs(error_threshold=10).arrays.params
    assert [steps.accuracy(error, params) for error in (9.9, 10, 20)] == [1, 0.1, 0.1 / 32]


@pytest.mark.parametrize(("gradient", "predictions"), [(False, [100, 84]), (True, [5, 83])])
def test_the_update(gradient, predictions):
    learner = xcs(error_threshold=50, gradient=gradient)
    new = add(learner, "0## 00", prediction=0, fitness=0.2)
    old = add(learner, "#0# 00", 3, prediction=80, error=10, fitness=0.6, set_size=9, experience=9)
    ids = action_set(learner, new, old)
    steps.update_set(learner.arrays, 100.0)
    # The first learns at the rate 1 and the second at β. The error is of the old prediction.
    assert field(learner, "prediction", ids) == pytest.approx(predictions)
    assert field(learner, "error", ids) == pytest.approx([100, 12])
    assert field(learner, "set_size", ids) == pytest.approx([4, 8])
    assert field(learner, "experience", ids) == [1, 10]
    relative = np.array([0.1 / 32, 3]) / (0.1 / 32 + 3)
    assert field(learner, "fitness", ids) == pytest.approx([0.16, 0.48] + 0.2 * relative)


@pytest.mark.parametrize(("terminated", "last"), [(True, 1000), (False, 600)])
def test_a_step_pays_the_previous_set_and_the_end_of_a_trial_the_present_one(terminated, last):
    learner = xcs(gamma=0.5)
    ids = [add(learner, "0## 00", prediction=50), add(learner, "1## 01", prediction=600)]
    here, there = (number_of(learner.percepts, seen) for seen in ((0, 0, 0), (1, 0, 0)))
    agent, percepts, draws = learner.arrays, learner.percepts, Draws(rest=NEVER)
    for percept, move, reward in ((here, 0, 0.0), (there, 1, 1000.0)):
        assert steps.act(agent, percepts, percept, move == 0, False, draws) == move
        ends = (terminated, not terminated, terminated) if move else (False, False, False)
        steps.learn(agent, percepts, Transition(percept, move, reward, there, *ends), draws)
    assert field(learner, "prediction", ids) == [300, last]
    assert agent.state.time == 0  # Exploit steps are not counted.


@pytest.mark.parametrize(
    ("exploration", "expected"),
    [
        ("uniform", {"N0": 0.2, "N1": 0.2, "E1": 0.2, "S0": 0.2, "W#": 0.2}),
        ("move-first", {"N1": 0.25, "E1": 0.25, "S0": 0.25, "W#": 0.25}),
        ("internal-first", {"N1": 0.5, "E1": 0.5}),
    ],
)
def test_the_ways_to_explore(exploration, expected):
    learner = xcs(register_bits=1, exploration=exploration)
    entries = {"00 0": 1, "00 1": 2, "01 1": 9, "10 0": 3, "11 #": 4}
    prediction_array(learner, [add(learner, f"#### {a}", prediction=p) for a, p in entries.items()])

    def choice(rng, at_random=True):
        internal, move = divmod(steps.choose_action(learner.arrays, at_random, rng), 4)
        return "NESW"[move] + "#01"[internal]

    assert shares(choice) == pytest.approx(expected, abs=0.03)
    assert choice(Draws(), at_random=False) == "E1"


def test_inserting_a_twin_adds_a_copy():
    learner = xcs(register_bits=1)
    for string in ("0## # 00 1", "0## 1 00 1", "0## # 00 0", "0## # 00 1"):
        add(learner, string)
    expected = {"0 # #:# → N:1": 2, "0 # #:1 → N:1": 1, "0 # #:# → N:0": 1}
    assert by_rule(learner, "numerosity") == expected


def test_deletion_follows_the_votes():
    learner = xcs()
    fit = add(learner, "0## 00", 2, fitness=1.94, set_size=5, experience=30)
    young = add(learner, "1## 00", fitness=0.01, set_size=10, experience=20)
    unfit = add(learner, "#0# 00", fitness=0.04, set_size=2, experience=21)
    passable = add(learner, "#1# 00", fitness=0.05, set_size=9.6, experience=21)
    # The mean fitness is 2.04 / 5, so only the third is both experienced and below a tenth of it.
    votes = {fit: 10, young: 10, unfit: 2 * 0.408 / 0.04, passable: 9.6}
    drawn = shares(lambda rng: macroclassifiers.draw_victim(learner.arrays, rng))
    assert drawn == pytest.approx({id: vote / 50 for id, vote in votes.items()}, abs=0.025)


def test_the_ga_waits_for_the_mean_timestamp():
    learner = xcs(ga_interval=25)
    ids = action_set(learner, add(learner, "0## 00", 3), add(learner, "#0# 00"))
    learner.population.classifiers["timestamp"][ids] = 0, 40  # a mean of 10
    for time, due, stamps in ((35, False, [0, 40]), (36, True, [36, 36])):
        learner.arrays.state.time = time
        assert discovery.stamp_if_due(learner.arrays) == due
        assert field(learner, "timestamp", ids) == stamps


def test_selection():
    learner = xcs()
    many, fittest = add(learner, "0## 00", 2, fitness=0.6), add(learner, "#0# 00", fitness=0.4)
    action_set(learner, many, fittest)
    by_roulette = shares(lambda rng: discovery.select_by_roulette(learner.arrays, False, rng))
    assert by_roulette[fittest] == pytest.approx(0.4, abs=0.025)
    # It wins whenever it enters, and the tournament is held again if none of the three does.
    by_tournament = shares(lambda rng: discovery.select_by_tournament(learner.arrays, rng))
    assert by_tournament[fittest] == pytest.approx(0.4 / (1 - 0.6**3), abs=0.025)


@pytest.mark.parametrize(("whole", "fitness"), [(False, 0.03), (True, 0.05)])
def test_crossed_offspring_take_their_parents_means(whole, fitness):
    learner = xcs(selection="roulette", inherit_whole_fitness=whole)
    first = add(learner, "00# 00", 2, prediction=100, error=2, fitness=0.8)
    action_set(learner, first, add(learner, "##0 00", prediction=300, error=6, fitness=0.2))
    parents, crossed, round_the_middle_gene = (0.0, 0.9), 0.0, (0.3, 0.6)
    discovery.run_ga(learner.arrays, Draws(*parents, crossed, *round_the_middle_gene, rest=NEVER))
    children = learner.rules()[2:]
    assert [child["rule"] for child in children] == ["0 # # → N", "# 0 0 → N"]
    for child in children:
        figures = [child[key] for key in ("prediction", "error", "fitness", "experience")]
        assert figures == pytest.approx([200, 4, fitness, 0])


@pytest.mark.parametrize(
    ("on", "experience", "error", "copies"),
    [(True, 21, 4, 3), (False, 21, 4, 2), (True, 20, 4, 2), (True, 21, 5, 2)],
)
def test_ga_subsumption_needs_an_experienced_and_accurate_parent(on, experience, error, copies):
    learner = xcs(selection="roulette", ga_subsumption=on)
    action_set(learner, add(learner, "0## 00", experience=experience, error=error))
    # No crossover, and the first child's second gene mutates. The second child is a twin.
    discovery.run_ga(learner.arrays, Draws(0.0, 0.0, NEVER, NEVER, 0.0, rest=NEVER))
    child = {} if copies == 3 else {"0 0 # → N": 1}
    assert by_rule(learner, "numerosity") == {"0 # # → N": copies} | child


def test_action_set_subsumption():
    learner = xcs(register_bits=1)
    members = {"#### 00#": (1, 0), "00## 00#": (2, 30), "0### 00#": (1, 30), "0##0 00#": (4, 0)}
    members |= {"#0## 00#": (1, 0)}
    ids = [add(learner, each, copies, experience=n) for each, (copies, n) in members.items()]
    action_set(learner, *ids, seen="0000")
    macroclassifiers.subsume_in_action_set(learner.arrays)
    assert field(learner, "numerosity", ids) == [1, 0, 7, 0, 1]
    assert (learner.rule_count(), learner.arrays.state.copies) == (3, 9)


@pytest.mark.parametrize(
    ("experience", "others", "fires"), [(20, 2, True), (19, 2, False), (20, 1, False)]
)
def test_specify_needs_experience_and_twice_the_usual_error(experience, others, fires):
    learner = xcs()
    add(learner, "111 01", others)
    action_set(learner, add(learner, "### 00", 2, error=80, experience=experience), seen="010")
    discovery.specify(learner.arrays, Draws(0.5, 0.6, 0.4, 0.4))
    assert by_rule(learner, "fitness").get("# 1 0 → N") == (0.05 if fires else None)
