"""The final phase, runs that only explore, online steps, and the trials that an agent needs."""

import json
from statistics import mean

import pytest

import mass
from mass.errors import MazeError
from tests import users


def trials_of(task, **protocol):
    """Whether each trial explored, with its steps; and the run."""
    trials = []

    class Recorder(users.Learner):
        def start(self):
            self.steps = 0

        def act(self, percept, explore):
            self.steps, self.explored = self.steps + 1, explore
            return super().act(percept, explore)

        def end_trial(self, terminated, truncated):
            trials.append((self.explored, self.steps))

    [run] = mass.train(task, Recorder, **protocol).result.history
    return trials, run


@pytest.mark.parametrize(
    ("task", "protocol", "explores"),
    [
        ("woods1", {"trials": 2, "final_trials": 3}, [1, 0, 1, 0, 0, 0, 0]),
        ("woods1", {"trials": 2, "final_trials": 1, "explore_only": True}, [1, 1, 0]),
        ("woods1", {"trials": 3, "explore_only": True}, [1, 1, 1]),
        ("corridor", {"trials": 2, "final_trials": 2}, [1, 1, 0, 0]),
        ("FrozenLake-v1", {"trials": 1, "final_trials": 2}, [1, 0, 0, 0]),
    ],
)
def test_the_order_of_trials(task, protocol, explores):
    trials, run = trials_of(task, **protocol)
    assert [explored for explored, _ in trials] == explores
    assert list(run.exploit_steps) == [steps for explored, steps in trials if not explored]
    assert run.steps == sum(steps for _, steps in trials)
    assert run.curve["trial"][-1] == protocol["trials"] + protocol.get("final_trials", 0)


@pytest.mark.parametrize(
    ("protocol", "counted"),
    [
        ({"trials": 60}, slice(-99, None, 2)),
        ({"trials": 1200}, slice(-119, None, 2)),
        ({"trials": 60, "explore_only": True}, slice(-50, None)),
        ({"trials": 60, "final_trials": 7}, slice(-7, None)),
    ],
)
def test_online_steps_are_those_of_the_last_trials(protocol, counted):
    trials, run = trials_of("woods1", **protocol)
    assert run.online_steps == pytest.approx(mean(steps for _, steps in trials[counted]))


def test_online_steps_say_when_they_are_capped():
    results = mass.evaluate("maze4", ["random", "dyna-q"], runs=2, trials=200, final_trials=50)
    lost, found = (row for row in mass.tabulate(results).splitlines() if "maze4" in row)
    assert ("†" in lost, "†" in found) == (True, False)
    assert "Trials in each: 200, then 50 without" in " ".join(mass.tabulate(results).split())


def test_a_final_phase_leaves_what_came_before_and_follows_convergence():
    study = {"runs": 1, "until_converged": True}
    short, long = (
        mass.evaluate("woods101", "agentp-gradual", final_trials=final, **study)[0].history[0]
        for final in (0, 30)
    )
    assert short.curve["trial"][-1] + 30 == long.curve["trial"][-1] < 1000
    assert long.curve["steps"][:-3] == short.curve["steps"]


def test_runs_with_another_final_phase_are_kept_apart(tmp_path):
    for final in (0, 5, 5):
        mass.evaluate("woods1", "random", runs=1, trials=5, final_trials=final, output=tmp_path)
    stored = mass.load_results(tmp_path)
    assert [(each.final_trials, each.runs) for each in stored] == [(0, 1), (5, 1)]
    assert "random[final_trials=5]" in mass.tabulate(stored)


def test_the_output_says_when_a_run_was_shorter_than_the_agent_needs(run):
    command = ("evaluate", "woods1", "woods101", "--agent", "xcsm", "--runs", 1, "--trials", 5)
    command += ("--final-trials", 0)
    said = "had fewer trials than it needs (--trials 10000 --final-trials 1000)"
    table = run(*command)
    assert table.stderr.count(said) == 1
    assert f"xcsm {said}" in " ".join(table.stdout.split())
    first, _ = json.loads(run(*command, "--format", "json").stdout)
    assert (first["trials_needed"], first["notes"]) == (10_000, [said])


def test_a_users_agent_may_state_its_needs():
    class Slow(users.Learner):
        trials_needed = 6

    assert [len(mass.train("woods1", Slow, trials=n).result.notes) for n in (5, 6)] == [1, 0]
    Slow.trials_needed = "many"
    with pytest.raises(MazeError, match="Slow: trials_needed must be a whole number"):
        mass.train("woods1", Slow)
    with pytest.raises(MazeError, match="final_trials must be a whole number"):
        mass.train("woods1", "random", final_trials=-1)


def test_explore_trials_can_be_counted():
    trials, run = trials_of("woods1", trials=30, final_trials=3, count_explore=True)
    assert [explored for explored, _ in trials] == [1, 0] * 15 + [0] * 3
    assert list(run.curve["trial"]) == [10, 20, 30, 33]
    assert list(run.curve["steps"]) == [sum(s for _, s in trials[:n]) for n in (10, 20, 30, 33)]
    assert trials == trials_of("woods1", trials=15, final_trials=3)[0]


def test_explore_trials_can_be_cut_apart_from_exploit_trials():
    trials, _ = trials_of("maze4", trials=20, explore_cap=3)
    longest = [max(steps for explored, steps in trials if explored == kind) for kind in (1, 0)]
    assert longest[0] == 3 < longest[1]


@pytest.mark.parametrize(
    ("protocol", "fault"),
    [
        ({"trials": 5, "count_explore": True}, "trials must be even"),
        ({"every": 5, "count_explore": True}, "every must be even"),
        ({"explore_cap": 0}, "explore_cap must be"),
    ],
)
def test_a_protocol_that_cannot_be_followed_is_refused(protocol, fault):
    with pytest.raises(MazeError, match=fault):
        mass.evaluate("woods1", "random", **protocol)


def test_runs_that_are_counted_or_cut_otherwise_are_kept_apart(run):
    command = ("evaluate", "woods100", "--agent", "agentp-gradual", "--runs", 1, "--trials", 20)
    variants = [[], ["--count-explore"], ["--explore-cap", 9], ["--set", "bumps=true"]]
    for seed, options in enumerate(variants):
        assert run(*command, *options, "--seed", seed, "-o", "out", "--jobs", 1).exit_code == 0
    results = mass.load_results("out")
    assert [result.runs for result in results] == [1] * 4
    table = mass.tabulate(results, "csv")
    assert {"count_explore", "explore_cap"} <= set(table.splitlines()[0].split(","))
    for label in ("count_explore=true", "explore_cap=9", "explore_cap=usual", "bumps=true"):
        assert label in mass.tabulate("out")
    [counted] = (result for result in results if result.count_explore)
    assert "20, half of them exploring" in " ".join(mass.tabulate([counted]).split())


@pytest.mark.parametrize(
    ("task", "shared", "idle"),
    [
        ("woods1", {"explore_only": True}, {"count_explore": True}),
        ("corridor", {}, {"count_explore": True}),
        ("woods1", {}, {"explore_cap": 200}),
    ],
)
def test_an_option_that_changes_nothing_does_not_part_runs(task, shared, idle):
    study = {"runs": 1, "trials": 10} | shared
    [plain], [other] = (mass.evaluate(task, "random", **study, **each) for each in ({}, idle))
    assert (plain.run_key, plain.history) == (other.run_key, other.history)
