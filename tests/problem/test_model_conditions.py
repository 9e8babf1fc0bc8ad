"""The conditions of a POMDP: its horizon, its discount, a first look, and absorbing ends."""

import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import assume, given, settings

import mass
from mass.errors import MazeError
from tests.pomdps import FORK, GATES, TIGER, dense_pomdps, model

NO_DISCOUNT = TIGER.replace("discount: 0.95\n", "")
UNDISCOUNTED = TIGER.replace("0.95", "1")
SHORT = {"runs": 1, "trials": 2}
# Home is worth 1 / (1 − 0.9), or 1 if it ends the episode. Waiting for the flag takes a step.
WORTH = [
    ({}, 9),
    ({"first_look": True}, 10),
    ({"absorbing_ends": True}, 0.9),
    ({"first_look": True, "absorbing_ends": True}, 1),
    ({"discount": 0.75}, 3),
    ({"discount": 0}, 0.5),
    ({"discount": 1, "absorbing_ends": True}, 1),
    ({"horizon": 3}, 0.9 + 0.81),
    ({"horizon": 3, "discount": 1, "first_look": True}, 3),
]


@pytest.fixture(autouse=True)
def _files(run):
    for name, text in {"gates": GATES, "tiger": TIGER, "bare": NO_DISCOUNT}.items():
        Path(f"{name}.POMDP").write_text(text)


def flags(keywords):
    for name, value in keywords.items():
        yield "--" + name.replace("_", "-")
        yield from () if value is True else [value]


@pytest.mark.parametrize(("keywords", "value"), WORTH)
def test_every_function_has_the_same_optimum(run, keywords, value):
    near = pytest.approx(value, rel=1e-3)
    loaded = mass.load("gates.POMDP")
    profile = mass.analyze(loaded, **keywords)
    assert profile.optimal_value == near
    shown = run("analyze", "gates.POMDP", "--format", "json", *flags(keywords))
    assert json.loads(shown.stdout) == [profile.to_dict()]
    assert mass.score(mass.expert(loaded, **keywords), loaded, **keywords).value == near
    [result] = mass.evaluate(loaded, "random", **SHORT, **keywords)
    assert result.optimal_value_bounds[0] == near
    assert mass.train(loaded, "random", trials=2, **keywords).result.task_key == result.task_key


def test_a_trace_and_an_environment_look_first_and_end():
    both = {"first_look": True, "absorbing_ends": True}
    trial = mass.trace(mass.expert("gates.POMDP", **both), "gates.POMDP", "blue", **both)
    assert [(each.percept, each.action, each.reward) for each in trial.steps] == [((1,), 1, 1)]
    assert trial.ending == "ended"
    env = gymnasium.make("mass:mass/POMDP-v0", model="gates.POMDP", discount=0.5, **both)
    assert env.unwrapped.model.discount == 0.5
    for seed in range(6):
        assert env.step(env.reset(seed=seed)[0])[1:3] == (1, True)


def test_a_first_look_is_as_noisy_as_any_other():
    blurred = model(GATES.replace("O: * 1 0 0  0 1 0", "O: * 0.8 0.2 0  0.2 0.8 0"))
    keywords = {"first_look": True, "horizon": 1}
    assert mass.analyze(blurred, **keywords).optimal_value == pytest.approx(0.8)
    score = mass.score(lambda percept, *_: (percept[0], None), blurred, **keywords)
    assert score.value == pytest.approx(0.8)
    envs = gymnasium.make_vec("mass:mass/POMDP-v0", 4000, model=blurred, first_look=True)
    assert envs.step(envs.reset(seed=0)[0])[1].mean() == pytest.approx(0.8, abs=0.03)


@settings(max_examples=25, deadline=None)
@given(dense_pomdps())
def test_the_bounds_hold_the_value_by_brute_force(dense):
    dense = dense._replace(O=dense.O[[0] * len(dense.O)])
    stays = (np.einsum("ass->as", dense.T) == 1).all(axis=0)
    assume(dense.start[~stays].any())
    ended = dense._replace(discount=0.8, R=dense.R * ~stays[:, None, None])
    # A belief that is not scaled to sum to 1 gives its share of the value.
    value = sum(ended._replace(start=dense.start * seen).best_value(3) for seen in dense.O[0].T)
    keywords = {"horizon": 3, "discount": 0.8, "first_look": True, "absorbing_ends": True}
    lower, upper = mass.analyze(model(dense.text()), **keywords).optimal_value_bounds
    assert lower - 1e-7 <= value <= upper + 1e-7
    assert upper - lower < 0.01


def test_a_first_look_is_refused_only_where_a_start_is_seen_by_action():
    with pytest.raises(MazeError, match=r"^tiger.POMDP: --first-look .*'left'.*'listen' and 'op"):
        mass.analyze("tiger.POMDP", first_look=True)
    elsewhere = model(GATES + "O: wait : home 1 0 0")
    assert mass.analyze(elsewhere, first_look=True).optimal_value == pytest.approx(10, rel=1e-3)
    thirds = model(GATES + "O: * : red uniform O: a : red 0.33333 0.33333 0.33333")
    assert mass.analyze(thirds, first_look=True, quick=True).first_look
    mdp = model("discount: 0.5 states: 2 actions: 1 T: * uniform R: * : * : * 1")
    with pytest.raises(MazeError, match="--first-look does nothing in an MDP"):
        mass.analyze(mdp, first_look=True)


def test_a_start_that_is_absorbing_is_worth_nothing():
    anywhere = model(GATES.replace("start include: red blue", ""))
    both = {"first_look": True, "absorbing_ends": True}
    assert mass.analyze(anywhere, discount=1, **both).optimal_value == pytest.approx(0.5, rel=1e-3)
    still = model("discount: 0.5 states: 2 actions: 1 T: * identity R: * : * : * 1")
    with pytest.raises(MazeError, match="--absorbing-ends leaves no reward"):
        mass.analyze(still, absorbing_ends=True)


@pytest.mark.parametrize("command", ["analyze", "evaluate --agent random --runs 1 --trials 2"])
def test_a_state_that_pays_for_ever_is_noted_unless_it_ends_the_episode(run, command):
    note = (
        "gates.POMDP: note: state 'home' leads only to itself and pays for ever; --absorbing-ends"
    )
    assert note in run(*command.split(), "gates.POMDP").stderr
    assert "note" not in run(*command.split(), "gates.POMDP", "--absorbing-ends").stderr


def test_an_end_that_pays_nothing_or_is_never_met_is_not_noted():
    assert model(FORK).notes == ()
    unmet = GATES.replace("red 0 0 1 0", "red 0 0 0 1").replace("blue 0 0 1 0", "blue 0 0 0 1")
    assert model(unmet + "R: a : red : * : * 1").notes == ()


@pytest.mark.parametrize("text", [NO_DISCOUNT, UNDISCOUNTED])
def test_a_model_without_a_discount_or_an_end_needs_one_of_them(text):
    tiger = model(text)
    with pytest.raises(MazeError, match=r"give --discount G below 1, or --horizon N$"):
        mass.analyze(tiger)
    # Listen twice, and open a door if they agree, or else listen again.
    by_hand = -2 + 10 * 0.85**2 - 100 * 0.15**2 - 2 * 0.85 * 0.15
    within = mass.analyze(tiger, horizon=3)
    assert (within.optimal_value, within.discount) == (pytest.approx(by_hand), 1)
    assert any("not discounted" in note for note in within.notes) == (text == NO_DISCOUNT)
    assert mass.analyze(tiger, discount=0.95) == mass.analyze(model(TIGER))
    assert gymnasium.make("mass:mass/POMDP-v0", model=tiger).reset(seed=0)[0] == 2


def test_a_refusal_names_the_file_and_whatever_would_help():
    assert mass.load("bare.POMDP").discount is None
    with pytest.raises(MazeError, match=r"^bare.POMDP: no discount is given"):
        mass.analyze("bare.POMDP")
    with pytest.raises(MazeError, match=r"^gates.POMDP: the discount is 1.*or --absorbing-ends$"):
        mass.analyze("gates.POMDP", discount=1)


@pytest.mark.parametrize(
    "command",
    [
        "analyze woods100 --format json",
        "analyze bare.POMDP",
        "evaluate woods100 --agent random --runs 1 --trials 2",
        "train woods100 --agent q-learning --trials 2",
    ],
)
def test_horizon_is_another_name_for_cap(run, command):
    by_cap = run(*command.split(), "--cap", 3)
    assert by_cap.exit_code == 0
    assert by_cap.stdout != run(*command.split(), "--cap", 2).stdout
    assert run(*command.split(), "--horizon", 3).stdout == by_cap.stdout
    assert run(*command.split(), "--horizon", 3, "--cap", "3.0").stdout == by_cap.stdout
    both = run(*command.split(), "--horizon", 3, "--cap", 4)
    assert both.exit_code == 2
    assert "--horizon is another name for --cap, and they differ" in both.stderr


def test_horizon_is_a_keyword_and_a_key_to_sweep():
    with pytest.raises(MazeError, match="another name for --cap"):
        mass.analyze("woods100", cap=3, horizon=4)
    with pytest.raises(MazeError, match="horizon must be a whole number"):
        mass.analyze("woods100", horizon=0)
    with pytest.raises(MazeError, match="--horizon or --cap does not apply"):
        mass.evaluate("rmpx", "random", horizon=2)
    swept = mass.evaluate("bare.POMDP", "random", **SHORT, sweep={"horizon": [1, 2]})
    # A step at random pays (−1 + 2 × (10 − 100) / 2) / 3.
    assert [each.value.mean for each in swept] == pytest.approx([-91 / 3, -182 / 3])
    with pytest.raises(MazeError, match="cap is swept twice"):
        mass.evaluate("woods100", "random", sweep={"horizon": [1], "cap": [2]})
    with pytest.raises(MazeError, match="give it as --horizon or --cap"):
        mass.evaluate("woods100", "random", settings={"horizon": 2})


class Discounting:
    def __init__(self, actions, rng, discount=0.5, horizon=1):
        pass

    def act(self, percept, explore):
        return 0

    def learn(self, percept, action, reward, result, terminated):
        pass


def test_an_agents_own_discount_is_apart_from_the_models():
    def discounts(**keywords):
        results = mass.evaluate("tiger.POMDP", Discounting, **SHORT, **keywords)
        return [(each.settings["discount"], each.discount) for each in results]

    assert discounts(discount=0.8, settings={"discount": 0.1}) == [(0.1, 0.8)]
    assert discounts(sweep={"discount": [0.1, 0.2]}) == [(0.1, 0.95), (0.2, 0.95)]
    assert discounts(sweep={"task.discount": [0.1, 0.2]}) == [(0.5, 0.1), (0.5, 0.2)]
    [swept] = mass.evaluate("woods100", Discounting, **SHORT, sweep={"horizon": [2]})
    assert (swept.settings["horizon"], swept.walk_cap) == (2, 50)


def test_runs_under_other_conditions_are_kept_and_shown_apart():
    for keywords in ({}, {"first_look": True}, {"absorbing_ends": True}, {"discount": 0}, {}):
        mass.evaluate("gates.POMDP", "random", **SHORT, output="runs", **keywords)
    plain, *others = mass.load_results("runs")
    assert plain.task_settings == {}
    assert not {"discount", "first_look", "absorbing_ends"} & plain.conditions.keys()
    assert len(others) == 3
    sweep = mass.tabulate("runs", sweep=True)
    assert "null" not in sweep
    assert re.search(r"gates +random +0\.9 +false +false ", sweep)
    mass.report("runs", "runs.html")
    for shown in (mass.tabulate("runs"), Path("runs.html").read_text("utf-8")):
        for label in ("first_look=true", "absorbing_ends=true", "discount=0"):
            assert f"gates[{label}]" in shown
    assert "With first look." in mass.tabulate([r for r in others if "first_look" in r.conditions])


def test_a_profile_shows_its_conditions(run):
    both = {"first_look": True, "absorbing_ends": True}
    mass.report("gates.POMDP", "gates.html", **both)
    page = Path("gates.html").read_text("utf-8")
    for shown in (page, run("analyze", "gates.POMDP", *flags(both)).stdout):
        assert "first look" in shown
        assert "absorbing ends" in shown
    assert "pays for ever" not in page
    profiles = [mass.analyze("gates.POMDP", **each) for each in (both, {})]
    assert "With first look and absorbing ends." in mass.tabulate(profiles[:1])
    first, second = mass.tabulate(profiles).splitlines()[2:4]
    assert first.endswith("first look and absorbing ends")
    assert "first look" not in second
