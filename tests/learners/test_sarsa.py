"""Sarsa(λ): its updates worked by hand, and its windows."""

from itertools import product

import numpy as np
import pytest

import mass
from mass import MazeError
from mass.learners import sarsa
from mass.learners.agent import agent_from
from mass.learners.core.percepts import number_of
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces


def learner(actions=1, **settings):
    spaces = Spaces(["a", "b"][:actions], [range(10)], 10)
    return agent_from("sarsa").with_settings(settings).learner(spaces, np.random.default_rng(0))


def walk(agent, percepts, reward, ends=True):
    """One trial, whose last step pays."""
    for at, (here, there) in enumerate(zip(percepts, [*percepts[1:], 9], strict=True)):
        agent.get_ready()
        here, there = (number_of(agent.percepts, (each,)) for each in (here, there))
        action = sarsa._act(agent.arrays, agent.percepts, here, at == 0, True, agent.rng)
        is_last = at == len(percepts) - 1
        made = Transition(here, action, reward * is_last, there, is_last and ends, False, False)
        sarsa._learn(agent.arrays, agent.percepts, made, agent.rng)
    return {rule["window"]: rule["value"] for rule in agent.rules()}


def test_a_reward_goes_back_along_the_trace():
    agent = learner(alpha=0.5, gamma=0.5, **{"lambda": 0.5})
    assert walk(agent, [1, 2, 3], 32) == {"1": 1, "2": 4, "3": 16}
    # The errors are 0.5 × 4 − 1, 0.5 × 16 − 4 and 32 − 16, and the traces fall by 4 a step.
    assert walk(agent, [1, 2, 3], 32) == {"1": 1 + 0.5 + 0.5 + 0.5, "2": 4 + 2 + 2, "3": 16 + 8}


def test_a_trace_is_replaced_and_does_not_outlast_its_trial():
    agent = learner(alpha=1, gamma=0.5, **{"lambda": 1})
    assert walk(agent, [1, 2, 1], 8) == {"1": 8, "2": 4}
    assert walk(agent, [3], 2) == {"1": 8, "2": 4, "3": 2}


def test_a_trial_that_is_cut_looks_ahead():
    agent = learner(alpha=1, gamma=0.5, **{"lambda": 0})
    walk(agent, [9], 8)
    assert walk(agent, [1], 0, ends=False)["1"] == 4


def test_the_window_is_blank_before_the_start_and_then_slides():
    assert [*walk(learner(window=3), [1, 2, 3, 4], 1)] == ["1", "1, 2", "1, 2, 3", "2, 3, 4"]


def test_frozen_it_acts_on_its_window_even_after_one_that_it_never_met():
    agent = learner(actions=2, window=3, alpha=1, gamma=0)
    rng = np.random.default_rng(1)
    for _ in range(12):
        walk(agent, rng.integers(0, 3, 5).tolist(), 1)
    paid = {}
    for rule in agent.rules():
        paid.setdefault(rule["window"], np.zeros(2))["ab".index(rule["action"])] = rule["value"]
    policy = agent.policy()
    for percepts in product(range(4), repeat=4):
        memory = action = None
        for percept in percepts:
            chances, memory = policy((percept,), action, memory)
            action = int(chances.argmax())
        values = paid.get(", ".join(map(str, percepts[1:])), np.zeros(2))
        assert list(chances > 0) == list(values == values.max())


def test_it_learns_a_t_maze_once_its_window_reaches_the_cue():
    [maze] = mass.generate(cues=1, length=2)
    agents = [f"sarsa[window={window},lambda=0.8]" for window in (3, 4)]
    short, enough = mass.evaluate(maze, agents, runs=3, trials=3000, every=3000)
    assert enough.phi_star == 4 <= enough.correctness.mean < 6
    assert short.correctness.mean > 20


@pytest.mark.parametrize("setting", [{"window": 0}, {"window": 65}, {"lambda": 1.5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(MazeError, match=f"{next(iter(setting))} must be"):
        learner(**setting)


def test_a_table_past_its_limit_fails_the_run_and_says_why(monkeypatch):
    monkeypatch.setattr(sarsa, "MOST_SEQUENCES", 1000)
    with pytest.raises(MazeError, match="give it a shorter window"):
        mass.train("woods101", "sarsa[window=8]", detector_noise=0.1, trials=500)
