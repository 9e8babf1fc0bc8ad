"""Whole runs of ZCS, XCS and their kin: what they learn, and what always holds of them."""

from itertools import product

import numpy as np
import pytest

import mass
from mass.errors import MazeError
from mass.learners.agent import agent_from
from mass.learners.catalogue import PRESETS
from mass.learners.classifiers.population import living
from mass.learners.core.trials import Schedule
from mass.learners.scoring.compiled import EvalSpec
from mass.learners.xcs.genes import MOST_REGISTER_BITS
from mass.maze.cells import COMPASS, SYMBOLS
from mass.maze.world import solvable_world
from mass.pomdp.multiplexer import Multiplexer
from mass.pomdp.of_maze import maze_pomdp, maze_spaces
from mass.pomdp.sampling import new_env_state

CAP = 50


def trained(name, agent, trials, food_reward=1000, **settings):
    maze, rng = mass.load(name), np.random.default_rng(0)
    pomdp = maze_pomdp(maze, solvable_world(maze), food_reward=food_reward)
    learner = agent_from(agent).with_settings(settings).learner(maze_spaces(maze), rng)
    env = new_env_state(pomdp, rng.choice(pomdp.starts, 2 * trials))
    learner.train(env, Schedule(2 * trials, 4 * CAP, CAP))
    return learner, pomdp


@pytest.mark.parametrize("maze", ["woods1", "woods2", "maze4", "maze5", "maze6"])
def test_xcs_is_optimal_on_mazes_without_aliasing(maze):
    [result] = mass.evaluate(maze, "xcs", runs=1, trials=1000, every=1000)
    assert result.optimal_runs == 1


def test_xcs_learns_woods14_with_the_long_chain_preset():
    study = {"runs": 1, "trials": 1000, "every": 1000, "settings": {"preset": "long-chains"}}
    assert mass.evaluate("woods14", "xcs", **study)[0].optimal_runs == 1


def test_lanzis_settings_give_his_population_on_maze4():
    learner, _ = trained("maze4", "xcs", 2000, preset="lanzi-maze4")
    assert learner.rule_count() == pytest.approx(1440, rel=0.1)


def test_predictions_become_the_discounted_reward():
    learner, _ = trained("woods1", "xcs", 2000, food_reward=1, gamma=0.7, population=800)
    settled = [r for r in learner.rules() if r["experience"] > 100 and r["error"] < 0.001]
    # No cell is more than two steps from food, so the worst move leaves two more.
    assert {round(rule["prediction"], 2) for rule in settled} == {1, 0.7, 0.49}


@pytest.mark.parametrize("bits", [6, 11])
def test_xcs_answers_every_input_of_the_multiplexer(bits):
    problem, rng = Multiplexer(bits, bins=2), np.random.default_rng(0)
    learner = agent_from("xcs").learner(problem.spaces, rng)
    [env] = problem.env_states(rng, [30_000])
    learner.train(env, Schedule(30_000, 1, 0))
    every_input = problem.pomdp(np.array([*product((0.25, 0.75), repeat=bits)]))
    assert learner.correctness(EvalSpec(every_input, 2), rng)[:4] == (1, None, 0, 0)


@pytest.mark.parametrize("agent", ["zcsm", "xcsmh"])
def test_the_size_of_the_reward_makes_no_difference(agent):
    usual, small = (trained("woods101", agent, 300, reward)[0].rules() for reward in (1000, 0.5))
    value = "strength" if agent == "zcsm" else "prediction"
    assert [rule["rule"] for rule in small] == [rule["rule"] for rule in usual]
    assert [2000 * rule[value] for rule in small] == pytest.approx([rule[value] for rule in usual])


def steps_by_the_printed_rules(rules, pomdp, gate):
    """The mean steps of the greedy policy, worked out from the rules' text alone."""
    codes, moves = {".": "00", "#": "10", "F": "11"}, COMPASS

    def seen(cell):
        return " ".join(codes[SYMBOLS[kind]] for kind in pomdp.percepts[pomdp.observation[cell]])

    def best_actions(cell, register):
        votes, shown = {}, f"{seen(cell)}:{register}"
        for rule in rules:
            if all(own in ("#", bit) for own, bit in zip(rule["condition"], shown, strict=True)):
                votes.setdefault(rule["action"], []).append(rule)
        values = {action: value_of(voters) for action, voters in votes.items()}
        best = [action for action in values if values[action] == max(values.values())]
        return best or [f"{move}:{'#' * len(register)}" for move in moves]

    def value_of(voters):
        if "strength" in voters[0]:
            return sum(rule["strength"] for rule in voters)
        return np.average([r["prediction"] for r in voters], weights=[r["fitness"] for r in voters])

    cleared, policy, total = "0" * len(rules[0]["action"].partition(":")[2]), {}, 0
    walkers = {(cell, cleared): 1 / len(pomdp.starts) for cell in pomdp.starts}
    for _ in range(CAP):
        total, before, walkers = total + sum(walkers.values()), walkers, {}
        for (cell, register), share in before.items():
            actions = policy[cell, register] = policy.get((cell, register)) or best_actions(
                cell, register
            )
            for move, internal in (action.split(":") for action in actions):
                arrival, after = pomdp.successor[cell, moves.index(move)], register
                if not gate or seen(arrival) != seen(cell):
                    after = "".join(
                        r if i == "#" else i for r, i in zip(register, internal, strict=True)
                    )
                if arrival < pomdp.nonterminal:
                    walkers[arrival, after] = walkers.get((arrival, after), 0) + share / len(
                        actions
                    )
    return total


@pytest.mark.parametrize(("agent", "gate"), [*product(("zcsm", "xcsm"), (False, True))])
@pytest.mark.parametrize("trials", [100, 2000])
def test_the_exact_score_is_that_of_the_printed_rules(agent, gate, trials):
    learner, pomdp = trained("woods101", agent, trials, gate=gate, register_bits=2)
    score = learner.correctness(EvalSpec(pomdp, CAP), None)
    assert score.error is None
    assert score.mean == pytest.approx(steps_by_the_printed_rules(learner.rules(), pomdp, gate))


@pytest.mark.parametrize("agent", ["zcsm", "xcsm"])
def test_a_gated_policy_compares_a_percept_with_its_own_last_one(agent):
    learner, pomdp = trained("woods101", agent, 100, gate=True, register_bits=2)
    policy, written = learner.policy(), set()
    unmet = (0,) * pomdp.percepts.shape[1]
    percepts = [*map(tuple, pomdp.percepts.tolist()), unmet]
    # All the trials begin before any goes on, as they do in a batch of environments.
    begun = {percept: policy(percept, None, None) for percept in percepts}
    for before, after in product(begun, repeat=2):
        chances, memory = begun[before]
        action = chances.argmax()
        writes = {held >> MOST_REGISTER_BITS for a, held, _ in memory.choices if a == action}
        assert set(policy(after, action, memory)[1].held) == ({0} if after == before else writes)
        written |= writes
    assert len(written) > 1


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        *((agent, {"preset": name}) for agent in PRESETS for name in PRESETS[agent]),
        ("xcs", {"ga_subsumption": True, "action_set_subsumption": True}),
        ("xcsmh", {"population": 16, "register_bits": 16, "ga_interval": 0}),
        ("zcs", {"population": 4, "ga_rate": 1, "beta": 1, "tax": 1}),
    ],
)
def test_the_population_stays_within_its_limit(agent, settings):
    learner, _ = trained("maze7", agent, 150, **{"population": 200} | settings)
    rules, limit = learner.rules(), settings.get("population", 200)
    assert len({rule["rule"] for rule in rules}) == len(rules) == learner.rule_count()
    copies = sum(rule["numerosity"] for rule in rules)
    assert copies == limit if "zcs" in agent else 0 < copies <= limit
    if "xcs" in agent:
        own, state = (
            learner.population.classifiers[living(learner.population)],
            learner.arrays.state,
        )
        totals = copies, own["fitness"].sum(), own["error"] @ own["numerosity"]
        assert (state.copies, state.total_fitness, state.total_error) == pytest.approx(totals)


def test_a_preset_is_recorded_and_gives_way_to_a_setting():
    settings = {"gamma": 0.8, "preset": "long-chains"}
    [result] = mass.evaluate("woods1", "xcs", runs=1, trials=1, settings=settings)
    assert result.settings.items() >= (settings | {"gradient": True, "ga_interval": 400}).items()


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("xcs", {"preset": "long-chain"}, "xcs: no preset is called .*did you mean long-chains"),
        ("acs2", {"preset": "long-chains"}, "unknown setting 'preset'"),
        ("xcs", {"selection": "best"}, "use roulette, tournament"),
        ("xcs", {"population": 10**7}, "population must be a whole number from 4 to 100,000"),
        ("xcsm", {"register_bits": 17}, "register_bits must be a whole number from 0 to 16"),
        ("zcs", {"cell_bits": 4}, "cell_bits must be a whole number from 2 to 3"),
        ("zcs", {"tax": 2}, "tax must be from 0 to 1"),
    ],
)
def test_bad_settings_are_refused(agent, settings, message):
    with pytest.raises(MazeError, match=message):
        mass.evaluate("woods1", agent, runs=1, trials=1, settings=settings)


def test_xcsmh_reaches_table_8_on_woods101_in_the_median_run():
    study = {"runs": 5, "trials": 10_000, "final_trials": 1000, "every": 10_000}
    [result] = mass.evaluate("woods101", "xcsmh[preset=table8-woods101]", **study)
    assert np.median(result.values("correctness")) == pytest.approx(2.9, rel=0.03)
    assert result.notes == ()


@pytest.mark.parametrize(
    ("maze", "agent", "steps"), [("woods1", "zcs", 3.1), ("woods7", "zcs", 5.3)]
)
def test_zcs_is_near_wilsons_steps(maze, agent, steps):
    [result] = mass.evaluate(maze, agent, runs=20, trials=10_000, explore_only=True, every=10_000)
    assert result.online_steps.mean == pytest.approx(steps, rel=0.2)


def test_zcs_says_that_it_cannot_use_negative_rewards():
    learner, _ = trained("woods1", "zcs", 5, food_reward=-1)
    assert "negative" in learner.notes()[0]
    assert trained("woods1", "zcs", 5)[0].notes() == []
