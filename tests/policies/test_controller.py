"""Controllers: making them small, their JSON, and their exact score."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mass
from mass.controller.document import json_lines
from mass.controller.machine import OTHER, choices_of, machine_of, reduced, rule_for
from mass.learners.scoring import controllers, markov_chain
from mass.learners.scoring.compiled import EvalSpec
from mass.learners.scoring.controllers import controller_score, true_percepts
from mass.measures.controllers import named
from mass.problem.sources import problem_of
from tests.pomdps import FORK, TIGER, dense_pomdps, model

SAMPLE = Path(__file__).parents[1] / "data" / "controller-v1.json"
# It listens twice, and opens a door if it heard the same: the left one only three times in four.
SAMPLE_VALUE = -1.95 + 0.95**2 * (-1 + 1.75 * (0.85**2 * 11 - 0.15**2 * 99) / 2)

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def random_machine(rng, states, seen, actions, mixtures=0):
    """With a rule for each state and each of these observations."""
    choices, _ = choices_of(actions, rng.random((mixtures, actions)))
    source = np.arange(states).repeat(len(seen))
    choice = rng.integers(len(choices.first) - 1, size=len(source))
    following = rng.integers(states, size=len(source))
    return machine_of(source, np.tile(seen, states), choice, following, choices)


def random_controller(rng, problem, states=4, mixtures=2):
    numbering = {percept: seen for seen, percept in true_percepts(problem.pomdp).items()}
    seen = [*numbering.values(), OTHER]
    machine = random_machine(rng, states, seen, problem.pomdp.actions, mixtures)
    return named(problem, machine, numbering)


def behaviour(machine, state, observations, depth):
    """Its choices after every sequence of so many observations."""
    rules = [rule_for(machine, state, seen) for seen in range(observations)] if depth else []
    return tuple(
        (machine.choice[rule], behaviour(machine, machine.following[rule], observations, depth - 1))
        for rule in rules
    )


@settings(max_examples=150)
@given(seeds, st.integers(1, 7), st.integers(1, 2))
def test_a_reduced_machine_does_the_same_and_no_two_of_its_states_do(rng, states, observations):
    machine = random_machine(rng, states, range(observations), 2)
    machine = machine._replace(choice=(rng.random(len(machine.seen)) < 0.2).astype(np.int32))
    small = reduced(machine)
    assert behaviour(small, 0, observations, 8) == behaviour(machine, 0, observations, 8)
    reached = {0}
    for _ in range(states):
        reached |= {*machine.following[np.isin(machine.source, [*reached])].tolist()}
    assert small.states == len({behaviour(machine, each, observations, 7) for each in reached})


@pytest.mark.parametrize(("period", "states"), [(3, 3), (30_000, 30_000)])
def test_a_long_ring_is_cut_to_its_period(period, states):
    ring = np.arange(30_000)
    machine = machine_of(ring, 0 * ring, ring % period == 0, np.roll(ring, -1), choices_of(2)[0])
    assert reduced(machine).states == states


def test_the_commonest_move_needs_only_one_rule():
    small = reduced(machine_of([0] * 4, range(4), [1, 0, 1, 1], [0] * 4, choices_of(2)[0]))
    assert (small.seen.tolist(), small.choice.tolist()) == ([1, OTHER], [0, 1])


def test_format_1_reads_back_and_is_written_again_to_the_byte():
    controller = mass.load(SAMPLE)
    assert (controller.problem, controller.states, controller.steps) == ("tiger", 4, None)
    assert controller((2,), None, None) == (0, 1)
    assert controller(np.array([1]), 0, 3) == ([0.25, 0.75, 0], 0)
    score = mass.score(SAMPLE, model(TIGER), **controller.conditions)
    assert score.exact
    assert (score.value, controller.value) == pytest.approx((SAMPLE_VALUE, SAMPLE_VALUE))
    assert "\n".join(json_lines(controller)) + "\n" == SAMPLE.read_text()


def test_another_program_may_lay_the_file_out_afresh(tmp_path):
    path = tmp_path / "plan.json"
    path.write_text(
        json.dumps(json.loads(SAMPLE.read_text()), indent=2, sort_keys=True), "utf-8-sig"
    )
    assert mass.score(mass.load(path), model(TIGER), cap=3).value == pytest.approx(SAMPLE_VALUE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n]}", "", "damaged controller: .*truncated"),
        ('"version": 1', '"version": 2', "version 2, and this release reads"),
        ('"problem": "tiger",', "", "missing required field `problem`"),
        ('"steps"', '"st\\neps"', "unknown field"),
        ('["listen",3]', '["listen",4]', "state 1: there is no state 4"),
        ('["listen",3]', '["listen",-1]', "state 1: Expected `int` >= 0"),
        ('["listen",3]', '["listen",1e400]', "damaged"),
        ('["listen",3]', '["run",3]', "state 1: no action or mixture is called 'run'"),
        ('{"*":["listen",1]}', '{"roar":["listen",1]}', "no observation is called 'roar'"),
        ('{"*":["listen",1]}', "{}", "state 0: Expected `object` of length >= 1"),
        ("0.75", "0.5", "'mixture 1' must give its actions chances that sum to 1"),
        ('"listen":0.25', '"run":0.25', "'mixture 1' must give its actions"),
        ('"open-right"]', '"listen"]', "the same name"),
        ("[[1]]", "[[0]]", "percepts must all differ"),
        ("[[1]]", "[[1,1]]", "of one length"),
        ('{"cap":3}', '{"cap":' + "[" * 9999 + "]" * 9999 + "}", "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_is_refused_in_one_line(tmp_path, old, new, message):
    (tmp_path / "plan.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(mass.MazeError, match=rf"plan\.json: .*{message}") as refusal:
        mass.load(tmp_path / "plan.json")
    assert "\n" not in str(refusal.value)


@settings(max_examples=200)
@given(st.integers(0, len(SAMPLE.read_bytes()) - 1), st.binary(max_size=2))
def test_any_damage_is_refused_or_leaves_a_policy(tmp_path_factory, at, new):
    data = SAMPLE.read_bytes()
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(data[:at] + new + data[at + 1 :])
    try:
        outcome = mass.score(path, model(TIGER), cap=3).value
    except mass.MazeError as error:
        outcome = str(error)
    assert outcome.isprintable() if isinstance(outcome, str) else -300 <= outcome <= 30


def test_a_controller_is_not_taken_for_anything_else(tmp_path):
    with pytest.raises(mass.MazeError, match="is a controller, which is a policy"):
        mass.analyze(SAMPLE)
    with pytest.raises(mass.MazeError, match="moves does not apply to a controller"):
        mass.load(SAMPLE, moves=4)
    with pytest.raises(mass.MazeError, match=r"gone\.json: No such file"):
        mass.score(tmp_path / "gone.json", "woods101")
    (tmp_path / "grid.json").write_text("[[1, 0, 9]]")
    with pytest.raises(mass.MazeError, match=r"grid\.json: is not a controller"):
        mass.score(tmp_path / "grid.json", "woods101")


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (model(FORK), "the actions 'listen open-left open-right' and not 'a b'"),
        (model(TIGER.replace("hear-left", "growl")), "does not know the observation 'growl'"),
        (model(TIGER.replace("hear-left hear-right", "hear-right hear-left")), "does not know"),
    ],
)
def test_a_controller_of_another_pomdp_is_refused(problem, message):
    with pytest.raises(mass.MazeError, match=f"was made for 'tiger'.*{message}"):
        mass.score(SAMPLE, problem)


@pytest.mark.parametrize(("maze", "conditions"), [("maze10", {}), ("woods101", {"sensor": "4"})])
def test_a_controller_of_another_maze_is_refused(tmp_path, maze, conditions):
    controller = mass.export("woods101", tmp_path / "plan.json")
    with pytest.raises(mass.MazeError, match="was made for 'woods101', and does not know the obs"):
        mass.score(controller, maze, **conditions)


def both_scores(controller, source, **conditions):
    """Its own, and that of the scorer that finds any function's memories by asking it."""
    own = mass.score(controller, source, **conditions)
    asked = mass.score(lambda *arguments: controller(*arguments), source, **conditions)
    assert own.exact
    assert asked.exact
    return [(each.steps or each.value, each.cut_share, each.fall_share) for each in (own, asked)]


@settings(max_examples=25)
@given(dense_pomdps(), seeds, st.sampled_from([None, 4]))
def test_on_a_pomdp_its_score_is_that_of_any_other_policy(dense, rng, cap):
    read = model(dense.text())
    own, asked = both_scores(random_controller(rng, problem_of(read, {})), read, cap=cap)
    assert own == pytest.approx(asked, abs=1e-9)


@pytest.mark.parametrize(
    "noise", [{}, {"effector_noise": 0.3}, {"detector_noise": 0.2, "effector_noise": 0.1}], ids=str
)
def test_among_enemies_its_score_is_that_of_any_other_policy(noise):
    conditions = {"sensor": "N,E", "cap": 5, **noise}
    problem = problem_of("russell-norvig", conditions)
    controller = random_controller(np.random.default_rng(1), problem, 6)
    own, asked = both_scores(controller, "russell-norvig", **conditions)
    assert own == pytest.approx(asked)
    assert own[2] > 0


@pytest.mark.parametrize("discount", [0.9, 0.999, 0.99999])
def test_iterating_on_a_large_chain_gives_what_factorising_does(discount, monkeypatch):
    problem = problem_of(model(TIGER.replace("0.95", str(discount))), {})
    controller = random_controller(np.random.default_rng(0), problem, 300)
    spec = EvalSpec(problem.pomdp, *problem.objective)
    factorised = controller_score(controller, spec).mean
    for limit in ("_MOST_PUSHED", "_SURELY_FACTORISED", "_MOST_FACTORISED"):
        monkeypatch.setattr(markov_chain, limit, 0)
    assert controller_score(controller, spec).mean == pytest.approx(factorised, rel=1e-9)


def test_a_controller_with_more_steps_than_a_walk_may_take_is_scored_exactly():
    """It listens for 40,000 steps, and then opens a door for ever."""
    read = model(TIGER.replace("0.95", "0.99999"))
    line = np.arange(40_001)
    following = np.minimum(line + 1, 40_000)
    machine = machine_of(line, line * 0 + OTHER, line == 40_000, following, choices_of(3)[0])
    score = mass.score(replace(mass.load(SAMPLE), machine=machine), read)
    assert (score.exact, score.cut_share) == (True, 0)
    assert score.value == pytest.approx(-(1 + 44 * 0.99999**40_000) / (1 - 0.99999), rel=1e-9)


@pytest.mark.parametrize("budget", ["_MOST_NODES", "_MOST_EDGES"])
def test_past_its_budget_a_score_is_sampled_and_says_so(budget, monkeypatch):
    monkeypatch.setattr(controllers, budget, 300)
    score = mass.score(SAMPLE, model(TIGER), cap=3, effort=0.01)
    assert not score.exact
    assert score.value == pytest.approx(SAMPLE_VALUE, abs=4 * score.error)
