"""`POMDPModel.from_function`, and the figures of a model that is judged in steps."""

import json
import re
from collections import defaultdict
from itertools import count, product
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mass
from mass import MazeError, POMDPModel
from tests.worlds import doors, doors_observe, doors_step

COUNTER = count()
OTHER_DOOR = {"up": "down", "down": "up"}


def reader(observation, last_action, memory):
    if observation in ("up", "down"):
        return "east", observation
    if memory is None:
        return "west", None
    return memory if observation == "doors" else "east", memory


def corridor(length, step_reward=-1, last_reward=-1, slip=0, **keywords):
    def step(cell, move):
        there = max(cell + move, 0)
        ends = there == length
        moved = 1 - slip, there, last_reward if ends else step_reward, ends
        return [moved, (slip, cell, step_reward, False)]

    return POMDPModel.from_function({0: 1}, step, lambda cell: cell, [-1, 1], **keywords)


def test_the_figures_of_the_doors_by_hand():
    profile = mass.analyze(doors())
    assert (profile.states, profile.observations, profile.cap) == (12, 5, 1000)
    assert (profile.phi, profile.phi_star, profile.success) == (3, 7, 1)
    assert (profile.stochastic_memoryless_steps, profile.memoryless_success) == (501.5, 0.5)
    assert (profile.optimal_value, profile.memoryless_value) == (1, 0.5)
    assert profile.needs_memory is True
    assert not profile.estimated


@pytest.mark.parametrize(("cap", "steps", "success"), [(6, 4.5, 0.5), (10, 6.5, 1), (12, 7, 1)])
def test_under_a_low_cap_it_pays_to_guess(cap, steps, success):
    profile = mass.analyze(doors(), cap=cap)
    assert (profile.phi_star, profile.success) == (steps, success)
    assert mass.score(mass.expert(doors(), cap=cap), doors(), cap=cap).steps == steps


def test_with_a_discount_it_is_judged_by_value():
    profile = mass.analyze(doors(discount=0.9))
    assert (profile.counts_steps, profile.phi_star) == (False, None)
    assert profile.optimal_value == pytest.approx(0.9**6)
    assert mass.score(reader, doors(), discount=0.9).value == pytest.approx(0.9**6)


@pytest.mark.parametrize(
    ("step", "last", "value"), [(-1, -1, -4), (-1, 0, -3), (-2, 9, 3), (0, 5, 5)]
)
def test_each_way_of_paying_for_a_goal_gives_its_steps(step, last, value):
    model = corridor(4, step, last)
    profile = mass.analyze(model)
    assert (profile.phi_star, profile.optimal_value, profile.needs_memory) == (4, value, False)
    score = mass.score(lambda *_: (1, None), model)
    assert (score.steps, score.value, score.exact) == (4, value, True)


def test_a_last_step_that_is_free_still_counts():
    def step(state, action):
        return [(1, state + 1, -(state < 2), state == 2)]

    assert mass.analyze(POMDPModel.from_function({0: 1}, step, str, 1)).phi_star == 3


def test_a_penalty_is_judged_by_value():
    def step(state, action):
        [(_, after, reward, ends)] = doors_step(state, action)
        return [(1, after, 20 * reward - 10 if ends else -1, ends)]

    profile = mass.analyze(doors(step))
    assert (profile.counts_steps, profile.optimal_value) == (False, pytest.approx(4))


def test_an_end_that_costs_more_than_a_step_is_no_goal():
    profile = mass.analyze(corridor(2, -1, -100), horizon=10)
    assert (profile.counts_steps, profile.optimal_value) == (False, -10)


def test_the_default_cap_leaves_the_chance_of_arriving_as_it_is():
    def step(state, action):
        return [(1, state, 0, True)] if action else [(0.001, 0, 1, True), (0.999, 0, 0, False)]

    profile = mass.analyze(POMDPModel.from_function({0: 1}, step, str, 2))
    assert (profile.success, profile.optimal_value) == (1, 1)
    assert profile.phi_star == pytest.approx(1000)


def test_models_with_the_same_tables_keep_their_own_observations():
    swapped = doors(observe=lambda state: doors_observe((state[0], OTHER_DOOR[state[1]])))
    assert [mass.score(reader, each).fall_share for each in (doors(), swapped)] == [0, 1]


def test_a_name_that_is_a_tuple_is_not_taken_for_probabilities():
    def step(cell, move):
        return [(1, max(cell + move[1], 0), -1, cell + move[1] == 2)]

    model = POMDPModel.from_function({0: 1}, step, str, [(0, 1), (0, -1)])
    assert mass.score(lambda *_: ((0, 1), None), model).steps == 2


def test_learners_are_compared_by_their_steps():
    results = mass.evaluate(corridor(3), ["random", "q-learning"], runs=2, trials=20, jobs=1)
    assert mass.compare(results)[0].metric == "correctness"


def test_slips_by_hand():
    profile = mass.analyze(corridor(10, slip=0.2))
    assert (profile.phi_star, profile.success, profile.needs_memory) == (12.5, 1, False)


def test_a_trap_counts_as_the_cap():
    def step(state, action):
        if state == "trap":
            return [(1, state, -1, False)]
        return [(0.75, None, -1, True), (0.25, "trap", -1, False)]

    profile = mass.analyze(POMDPModel.from_function({"start": 1}, step, str, 1))
    assert (profile.phi_star, profile.success) == (0.75 + 0.25 * 1000, 0.75)


def test_beliefs_without_end_are_left_to_the_solver():
    def step(state, action):
        [(_, after, reward, ends)] = doors_step(state, action)
        return [(1, after, reward, ends)] if ends else [(0.8, after, 0, 0), (0.2, state, 0, 0)]

    def observe(state):
        return {"wall": 0.4, "corridor": 0.6} if state[0] == 2 else doors_observe(state)

    model = doors(step, observe)
    profile = mass.analyze(model)
    assert profile.phi_star == pytest.approx(6 / 0.8 + 1, rel=1e-3)
    assert profile.success == pytest.approx(1)
    assert mass.score(reader, model).steps == pytest.approx(8.5)


def test_a_sign_that_lies_once_limits_the_success():
    def step(state, action):
        return [(1, 0, action == state, True)] if state in (0, 1) else [(1, state[1], 0, False)]

    def observe(state):
        return "doors" if state in (0, 1) else {state[1]: 0.85, 1 - state[1]: 0.15}

    start = {("sign", 0): 0.5, ("sign", 1): 0.5}
    profile = mass.analyze(POMDPModel.from_function(start, step, observe, 2))
    assert (profile.success, profile.memoryless_success) == (0.85, 0.5)
    assert profile.phi_star == pytest.approx(0.85 * 2 + 0.15 * 1000)


@st.composite
def tables(draw, chance):
    """Of a few states. Next state −1 is the goal, and −2 a pit."""
    states = draw(st.integers(2, 5))
    outcomes = st.lists(st.integers(-2, states - 1), min_size=1, max_size=2 if chance else 1)
    moves = {(s, a): draw(outcomes) for s in range(states) for a in range(2)}
    shown = [draw(st.integers(0, 2)) for _ in range(states)]
    weights = [draw(st.integers(1, 3)) for _ in range(states)]
    return moves, shown, {s: w / sum(weights) for s, w in enumerate(weights)}


def brute_force(moves, shown, belief, left, policy=None, by_steps=True):
    """The least cost of the steps that are left, over every policy of the history."""
    total = 0
    for observation in {shown[state] for state in belief} if left else ():
        costs = []
        for action in [policy[observation]] if policy else range(2):
            cost = 0
            after = defaultdict(float)
            for state, weight in belief.items():
                for there in moves[state, action] if shown[state] == observation else ():
                    share = weight / len(moves[state, action])
                    cost += share * ((left if there == -2 else 1) if by_steps else -(there == -1))
                    if there >= 0:
                        after[there] += share
            costs.append(cost + brute_force(moves, shown, after, left - 1, policy, by_steps))
        total += min(costs)
    return total


def model_of(moves, shown, start):
    def step(state, action):
        row = moves[state, action]
        return [(1 / len(row), there, there == -1, there < 0) for there in row]

    outcomes = {there for row in moves.values() for there in row}
    assume(-1 in outcomes and max(outcomes) >= 0)
    return POMDPModel.from_function(start, step, shown.__getitem__, 2)


@settings(max_examples=40)
@given(st.booleans().flatmap(tables))
def test_the_optimum_is_that_of_brute_force(table):
    moves, shown, start = table
    model = model_of(*table)
    profile = mass.analyze(model, cap=5, effort=0.1)
    assume(profile.counts_steps)
    best = brute_force(*table, 5)
    assert profile.phi_star == pytest.approx(best, rel=1e-3)
    assert profile.phi == pytest.approx(brute_force(moves, range(len(shown)), start, 5))
    lower, upper = profile.success_bounds
    assert lower - 1e-7 <= -brute_force(*table, 5, by_steps=False) <= upper + 1e-7
    assert mass.score(mass.expert(model, cap=5), model, cap=5).steps == pytest.approx(
        best, rel=1e-3
    )


@settings(max_examples=60)
@given(tables(chance=False))
def test_the_need_for_memory_is_that_of_brute_force(table):
    profile = mass.analyze(model_of(*table), cap=7)
    assume(profile.counts_steps)
    best = brute_force(*table, 7)
    memoryless = min(brute_force(*table, 7, policy) for policy in product(range(2), repeat=3))
    assert profile.phi_star == pytest.approx(best)
    assert profile.needs_memory == (memoryless > best + 1e-9)


def test_a_long_chain_is_listed_and_solved():
    profile = mass.analyze(corridor(100_000))
    assert (profile.states, profile.phi_star) == (100_001, 100_000)


def test_a_world_without_end_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr("mass.pomdp.enumeration.MOST_STATES", 1000)
    with pytest.raises(MazeError, match="too large: it has more than 1,000 states"):
        corridor(1500)
    assert len(corridor(1500, effort=2).states) == 1501


def test_states_that_grow_are_refused_by_their_memory(monkeypatch):
    monkeypatch.setattr("mass.pomdp.enumeration.MOST_BYTES", 1_000_000)
    with pytest.raises(MazeError, match=r"its states take more than 0\.001 GB"):
        POMDPModel.from_function({(): 1}, lambda s, a: [(1, (*s, a), 1, False)], len, 1)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"start": {0: 0.5}}, "the probabilities of start sum to 0.5, not 1"),
        ({"start": [0]}, "start must be a dict"),
        ({"start": {0: 2, 1: -1}}, "start has -1 in place of a probability"),
        ({"step": lambda s, a: [(0.9, 1, 1, True)]}, "the probabilities of step(0, 0) sum to 0.9"),
        ({"step": lambda s, a: (1, 1, 1, True)}, "step(0, 0) must give a list of (probability, "),
        ({"step": lambda s, a: None}, "step(0, 0) must give a list"),
        ({"step": lambda s, a: [(1, 1, False, -1)]}, "step(0, 0) must give a list"),
        ({"step": lambda s, a: [(1, 1, np.nan, True)]}, "step(0, 0) must give a list"),
        (
            {"step": lambda s, a: [(1, [1], 1, False)]},
            "step(0, 0) gave [1], which cannot be hashed",
        ),
        ({"step": lambda s, a: [(1, np.eye(2), 1, False)]}, "which cannot be hashed"),
        ({"step": lambda s, a: 1 / 0}, "step(0, 0) raised ZeroDivisionError: division by zero"),
        ({"observe": lambda s: [s]}, "observe(0) gave [0], which cannot be hashed"),
        ({"observe": lambda s: {"x": 3}}, "the probabilities of observe(0) sum to 3, not 1"),
        ({"observe": lambda s: next(COUNTER) % 2}, "observe(0) gives another answer each time"),
        ({"step": lambda s, a: [(1, 1, next(COUNTER), True)]}, "step(0, 0) gives another answer"),
        ({"actions": 0}, "actions must be a whole number from 1"),
        ({"actions": ["a", "a"]}, "different names"),
        ({"actions": {"a", "b"}}, "actions must be in order"),
        ({"actions": ["a", "b"]}, "every action does the same; step is given an action by name"),
        ({"discount": 1.5}, "the discount must be from 0 to 1"),
    ],
)
def test_bad_input_gets_one_line(changed, message):
    usual = {"start": {0: 1}, "step": lambda s, a: [(1, 1, a == 1, True)], "observe": str}
    with pytest.raises(MazeError, match=re.escape(message)) as refusal:
        POMDPModel.from_function(**usual | {"actions": 2} | changed)
    assert "\n" not in str(refusal.value)


def test_a_policy_has_the_functions_own_observations_and_actions():
    model = doors()
    assert mass.score(reader, model).steps == 7
    trial = mass.trace(reader, model, start=(2, "down"))
    assert [step.percept for step in trial.steps][1:4] == ["corridor", "down", "corridor"]
    assert (trial.ending, any(step.is_mistake for step in trial.steps)) == ("arrived", False)
    assert "arrived in 7 steps" in trial.text()
    assert mass.expert(corridor(3))(0, None, None)[0] == 1
    assert mass.score(lambda *_: ([0, 1], None), corridor(3)).steps == 3
    with pytest.raises(MazeError, match=re.escape("has the actions (-1, 1), and not 0")):
        mass.score(lambda *_: (0, None), corridor(3))
    with pytest.raises(MazeError, match="never shows the observation 'cellar'"):
        mass.expert(model)("cellar", None, None)


def test_the_expert_finds_its_way_after_what_cannot_happen():
    expert = mass.expert(corridor(5))
    action, memory = expert(0, None, None)
    action, memory = expert(3, action, memory)
    assert (action, memory.proven) == (1, False)


def test_its_controller_and_a_learner_act_in_its_own_terms(tmp_path):
    model = doors()
    controller = mass.export(model, tmp_path / "plan.json")
    assert (controller.steps, mass.score(tmp_path / "plan.json", model).steps) == (7, 7)
    wrapped = model.wrap(controller)
    assert mass.score(lambda *asked: wrapped(*asked), model).steps == 7
    with pytest.raises(MazeError, match=r"model\.wrap"):
        controller("corridor", None, None)
    trained = mass.train(corridor(3), "q-learning", trials=200)
    assert trained.policy(1, None, None)[0] in (1, [0, 1])
    assert mass.score(trained.policy, corridor(3)).steps == trained.result.correctness.mean == 3


def test_its_environment_shows_the_true_state():
    model = doors()
    env = gymnasium.make("mass:mass/POMDP-v0", model=model)
    observation, _ = env.reset(seed=0)
    assert model.states[env.unwrapped.state].startswith("(2, ")
    assert observation == env.unwrapped.encode("corridor") == model.observations.index("corridor")
    many = gymnasium.make_vec("mass:mass/POMDP-v0", 3, model=model)
    many.reset(seed=0)
    many.step(np.array([0, 1, 2]))
    assert [model.states[each][1] for each in many.unwrapped.state] == ["1", "3", "2"]


def test_the_commands_take_it_by_name(run):
    Path("mine.py").write_text("from tests.worlds import doors\nModel = world = doors()\nother = 3")
    [profile] = json.loads(run("analyze", "mine:world", "--format", "json").stdout)
    assert (profile["name"], profile["phi_star"], profile["success"]) == ("world", 7, 1)
    for name in ("mine:world", "mine:Model"):
        done = run(
            "evaluate", name, "--agent", "random", "--runs", 2, "--trials", 4, "--format", "json"
        )
        [result] = json.loads(done.stdout)
        assert result["phi_star"] == 7 < result["correctness"]["mean"]
    assert run("report", "mine:world", "-o", "page.html").exit_code == 0
    assert "The best policy takes 7.00 steps" in Path("page.html").read_text("utf-8")
    assert "needs memory" in run("analyze", "mine:world", "mine.py:Model").stdout
    refused = run("analyze", "mine:other")
    assert (refused.exit_code, refused.stderr) == (1, "mass: mine:other: mine has no model other\n")
