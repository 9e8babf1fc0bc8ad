import json
from dataclasses import replace
from pathlib import Path

import pytest

import mass
from mass.experiments.design import Design
from mass.experiments.experiment import configuration_of
from mass.experiments.protocol import Protocol
from mass.experiments.results import Run
from mass.learners.catalogue import BUILT_IN
from mass.papers.leaderboard import Entry, entry_of, legend, ranked, ranking, stored_entries
from mass.papers.studies import leaderboard_protocol

OWN = """
class East:
    trials_needed = 1200

    def __init__(self, actions, rng):
        pass

    def act(self, percept, explore):
        return 2

    def learn(self, percept, action, reward, result, terminated):
        pass

class Broken(East):
    def act(self, percept, explore):
        raise KeyError("lost")

def east(percept, last_action, memory):
    return 2, None

def faulty(percept, last_action, memory):
    return 1 / 0

def neither(percept):
    return 2
"""


def added(run, *words):
    """The entries that a command adds, by agent and slip."""
    Path("own.py").write_text(OWN, "utf-8")
    entries = json.loads(run("leaderboard", "woods100", *words, "--format", "json").stdout)
    assert {entry["maze"] for entry in entries} == {"woods100"}
    assert {entry["agent"] for entry in entries} > set(BUILT_IN)
    return {(e["agent"], e["effector_noise"]): e for e in entries if e["agent"] not in BUILT_IN}


def test_an_agent_and_a_policy_that_act_alike_are_measured_alike(run):
    entries = added(run, "--agent", "own:East", "--policy", "own:east", "--runs", 2)
    agent, policy = entries["own:East", 0], entries["own:east", 0]
    # Three of the six starts are west of the food, and take 1, 2 and 3 steps. The rest are cut.
    assert agent["correctness_mean"] == policy["correctness_mean"] == (6 + 3 * 50) / 6
    assert agent["cut_share_mean"] == policy["cut_share_mean"] == 0.5
    assert (agent["trials"], agent["runs"], policy["trials"]) == (1200, 2, 0)
    assert agent["cpu_seconds_mean"] > 0
    slipping = (entries[name, 0.25]["correctness_mean"] for name in ("own:East", "own:east"))
    assert next(slipping) == pytest.approx(next(slipping), rel=0.03)


def test_the_expert_is_at_the_optimum_and_is_marked(run):
    for entry in added(run, "--policy", "mass:expert").values():
        assert entry["correctness_over_phi_star_mean"] == pytest.approx(1, abs=0.002)
    table = run("leaderboard", "woods102", "--policy", "mass:expert").stdout
    assert [line.split()[:2] for line in table.splitlines() if "expert" in line] == 2 * [
        ["*mass:expert", "100%"]
    ]


@pytest.mark.parametrize("agent", ["dyna-q[alpha=0.1]", "agentp-gradual[patience=5]"])
def test_the_stored_entries_are_what_the_same_settings_give_now(run, agent):
    stored = {(e.maze, e.agent, e.effector_noise): e for e in stored_entries()}
    for (_, slip), entry in added(run, "--agent", agent).items():
        same = stored["woods100", agent.partition("[")[0], slip]
        assert Entry(**entry) == same._replace(
            agent=agent, cpu_seconds_mean=entry["cpu_seconds_mean"]
        )


def test_only_the_newcomer_is_run_and_its_runs_resume(run):
    first = added(run, "--agent", "own:East", "--runs", 1, "-o", "kept")
    assert {result.agent for result in mass.load_results("kept")} == {"own:East"}
    assert added(run, "--agent", "own:East", "--runs", 1, "-o", "kept") == first


def test_agents_may_be_listed_with_commas(run):
    entries = added(run, "--agent", "own:East,dyna-q[alpha=0.5,gamma=0.5]", "--runs", 1)
    assert {agent.partition("[")[0] for agent, _ in entries} == {"own:East", "dyna-q"}


def test_a_failed_run_counts_as_never_arriving(run):
    entry = added(run, "--agent", "own:Broken", "--runs", 1)["own:Broken", 0]
    assert (entry["correctness_mean"], entry["cut_share_mean"]) == (50, 1)
    result = run("leaderboard", "woods100", "--agent", "own:Broken", "--runs", 1)
    assert result.exit_code == 1
    assert "KeyError: 'lost'" in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["woods1000"], "not a built-in maze; did you mean woods100"),
        (["--agent", "acs2"], "acs2 is on it"),
        (["--policy", "own:eest"], "has no function eest; did you mean"),
        (["--policy", "own:neither"], "must take (percept, last_action, memory)"),
        (["--policy", "own:East"], "must take (percept, last_action, memory)"),
        (["--policy", "east"], "MODULE:FUNCTION"),
        (["woods100", "--policy", "own:faulty"], "woods100: ZeroDivisionError"),
    ],
)
def test_a_fault_is_named(run, words, cause):
    Path("own.py").write_text(OWN, "utf-8")
    result = run("leaderboard", *words)
    assert result.exit_code
    assert cause in f"{result.exception} {' '.join(result.stderr.split())}"


def test_a_run_with_a_cut_walk_is_not_near_however_low_the_cap_leaves_c():
    [result] = mass.evaluate("woods100", "random", runs=1, trials=1)
    runs = [(2.4, 0), (2.5, 0), (2.4, 0.01), (3, 0)]  # φ* is 7/3, so the marks are 2.45 and 2.92.
    history = tuple(Run(run=0, correctness=c, cut_share=cut) for c, cut in runs)
    entry = entry_of(replace(result, runs=4, history=history))
    assert (entry.runs_within_5_percent, entry.runs_within_25_percent) == (1, 2)


def test_the_cap_does_not_decide_the_order():
    def entries(agent, *ratios):
        for maze, ratio in enumerate(ratios):
            near, cut = int(ratio <= 1.05), float(ratio > 10)
            yield Entry(str(maze), agent, 0, 2, 1, 50, 9, 1, 0, near, near, 0, 0, ratio, cut, 90, 1)

    board = ranked([*entries("middling", 1.5, 1.5), *entries("once stuck", 1, 25)], 0)
    assert list(ranking(board, "learner").rows(str, "{}"))[1:] == [
        ("once stuck", "50%", "50%", "50%", "†5.00", "9", "90", "1.000"),
        ("middling", "0%", "0%", "100%", "1.50", "9", "90", "1.000"),
    ]


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_learner_has_the_trials_of_its_stored_entries_and_all_that_it_needs(name):
    design = Design("woods100", name)
    [task], [agent] = design.tasks(), design.agents
    planned = configuration_of(task, agent, leaderboard_protocol(agent, task, Protocol()))
    stored = {entry.trials for entry in stored_entries() if entry.agent == name}
    assert stored == {planned.trials + planned.final_trials}
    assert planned.trials >= 1000
    assert planned.shortfall is None
    usual = configuration_of(task, agent, Protocol())
    assert replace(usual, every=planned.every) == planned


def test_a_newcomer_that_had_less_than_it_needs_is_marked(run):
    words = ("leaderboard", "woods100", "--agent", "q-learning[alpha=0.5]", "--runs", 1)
    short = run(*words, "--trials", 20).stdout
    assert [line.split()[0] for line in short.splitlines() if "§" in line] == [
        *2 * ["*q-learning[alpha=0.5]"],
        "§:",
    ]
    assert "§" not in run(*words).stdout


def test_the_expert_is_near_the_optimum_where_it_must_sometimes_fall(run):
    printed = run("leaderboard", "russell-norvig", "--policy", "mass:expert", "--format", "json")
    _, slipping = (each for each in json.loads(printed.stdout) if each["agent"] == "mass:expert")
    assert slipping["fall_share_mean"] > 0.04
    assert slipping["runs_within_5_percent"] == slipping["runs"] == 1


def test_a_fall_does_not_arrive_and_is_not_called_cut():
    [result] = mass.evaluate("woods100", "random", runs=1, trials=1)
    fallen = Run(run=0, correctness=2.4, cut_share=0, fall_share=0.25)
    entry = entry_of(replace(result, history=(fallen,)))
    _, row = ranking(ranked([entry], 0), "learner").rows(str, "{}")
    assert row[1:5] == ("0%", "0%", "75%", "1.03")
    notes = " ".join(legend([entry]))
    assert "On woods100 some walks fall" in notes
    assert "†" not in notes


def test_the_lower_bound_stands_for_an_optimum_that_is_not_proven():
    [result] = mass.evaluate("woods100", "random", runs=1, trials=1)
    best = Run(run=0, correctness=2.5, cut_share=0)
    entry = entry_of(replace(result, phi_star=None, phi_star_bounds=(2, 3), history=(best,)))
    assert (entry.phi_star, entry.correctness_over_phi_star_mean) == (2, 1.25)
    assert "The lower one stands for it" in " ".join(legend([entry]))
