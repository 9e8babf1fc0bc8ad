import csv
import json
import re
from pathlib import Path

import pytest
from PIL import Image

import mass
from mass.experiments.run import convergence, steps_to_final_policy
from tests import users
from tests.samples import HOSTILE

TRIALS = list(range(100, 1001, 100))


@pytest.mark.parametrize(
    ("correctness", "cut", "expected"),
    [
        ([3] * 10, [0] * 10, 100),
        ([9, 9, 3, 3.29, 2.71, 3, 3, 3, 9, 9], [0] * 10, 300),
        ([9, 9, 3, 3.31, 2.71, 3, 3, 3, 9, 9], [0] * 10, None),
        ([9] * 5 + [3] * 5, [0] * 10, None),  # steady for only 400 trials
        ([21] * 10, [0.4] * 10, None),  # steady, but stuck
    ],
)
def test_convergence(correctness, cut, expected):
    assert convergence(TRIALS, correctness, cut) == expected


def test_steps_to_the_final_policy():
    assert steps_to_final_policy([10, 25, 45, 70], [3, 4, 3, 3]) == 45


def test_runs_that_never_converge_are_counted_not_averaged():
    [stuck] = mass.evaluate("woods101", "q-learning", runs=2, trials=1000)
    assert (stuck.converged_runs, stuck.convergence, stuck.optimal_runs) == (0, None, 0)
    assert stuck.solved_runs is None
    [mixed] = mass.evaluate("maze10", "agentp-self-adjusting", runs=12)
    converged = [run.convergence for run in mixed.history if run.convergence]
    assert 0 < mixed.converged_runs == len(converged) < 12
    assert mixed.convergence.mean == pytest.approx(sum(converged) / len(converged))


def test_a_run_does_not_depend_on_what_else_is_run():
    [alone] = mass.evaluate("maze10", "q-learning", runs=2, trials=20)
    among = mass.evaluate(["e1", "maze10"], ["random", "q-learning"], runs=3, trials=20)[3]
    assert among.history[:2] == alone.history
    assert len(set(among.values("steps"))) == 3
    assert mass.evaluate("maze10", "q-learning", runs=2, trials=20, seed=1)[0] != alone


def test_the_command_gives_the_json_of_the_python_call(run):
    result = run("evaluate", "woods101", "--agent", "agentp-gradual", "random", "--runs", 2,
                 "--trials", 520, "--format", "json")  # fmt: skip
    first, second = json.loads(result.stdout)
    assert (first["task"], first["agent"], second["agent"]) == (
        "woods101",
        "agentp-gradual",
        "random",
    )
    assert (first["runs"], first["optimal_runs"], first["solved_runs"]) == (2, 2, 2)
    assert first["correctness"] == {"mean": 2.9, "sd": 0}
    assert first["rules"] == {"mean": 27, "sd": 0}
    assert first["correctness_over_phi_star"]["mean"] == pytest.approx(1)
    [own] = mass.evaluate("woods101", "agentp-gradual", runs=2, trials=520)
    assert own.to_dict() | {"trial_seconds": 0} == first | {"trial_seconds": 0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--agent", "agentp-gradul"], "did you mean agentp-gradual?"),
        (["--agent", "agentp-gradual", "--set", "stal_reset=true"], "did you mean stall_reset?"),
        (["--agent", "agentp-gradual", "--set", "votes=many"], "votes must be a whole number"),
        (["--agent", "q-learning", "--set", "alpha=2"], "alpha must be from 0 to 1"),
        (["--agent", "q-learning", "--set", "alpha"], "is not KEY=VALUE"),
        (["--agent", "q-learning", "--set", "random.alpha=1"], "nothing here is called random"),
        (["--agent", "tests.users:Learner", "--set", "alpah=1"], "did you mean alpha?"),
    ],
)
def test_a_wrong_call_exits_2(run, arguments, cause):
    result = run("evaluate", "woods101", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_setting_reaches_the_agents_that_have_it():
    settings = {"alpha": 0.5, "dyna-q.alpha": "0.3"}
    agents = ["q-learning", "dyna-q", "random", users.Learner]
    results = mass.evaluate("woods1", agents, runs=1, trials=1, settings=settings)
    assert [each.settings.get("alpha") for each in results] == [0.5, 0.3, None, 0.5]
    [west] = mass.evaluate("woods100", users.Fixed, runs=1, trials=1, settings={"move": 0})
    assert west.cut_share.mean == 1


def test_an_agent_that_raises_fails_only_its_own_runs(run):
    result = run("evaluate", "woods100", "--agent", "tests.users:Fragile", "--runs", 8,
                 "--trials", 5, "--format", "json", "-o", "out")  # fmt: skip
    [summary] = json.loads(result.stdout)
    assert result.exit_code == 1
    assert 0 < summary["failed_runs"] < 8
    assert "ZeroDivisionError" in result.stderr
    assert "Traceback" not in result.stderr
    errors = [each.error for each in mass.load_results("out")[0].history if each.error]
    assert len(errors) == summary["failed_runs"]
    assert "return 1 / (not self.doomed)" in errors[0]


def test_a_bad_maze_does_not_stop_the_rest(run):
    result = run("evaluate", "nowhere", "woods1", "woods1", "--agent", "random", "--runs", 1,
                 "--format", "csv")  # fmt: skip
    assert result.exit_code == 1
    tasks = [row["task"] for row in csv.DictReader(result.stdout.splitlines())]
    assert tasks == ["woods1", "woods1 (2)"]


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (users.Misshapen, r"__init__\(self\) cannot .*act\(self, percept\) .*needs a method learn"),
        (users.Wordy, "act must return a whole number from 0 to 7, not 'north'"),
        (users.Counting, "rules must give the rules themselves"),
        (users.Unseeded, "use the rng that it is given"),
        (users.Sharing, "two runs from one seed differ"),
        (users.Lazy, "measuring changes it"),
        (users.Exiting, r"learn raised SystemExit: 0 \(users.py, line"),
        (users.Crashing, "its process exited with status 3"),
        (users.Doubting, "knows must return True or False, not 'no'"),
        (users.Fixed(8, None), "give the class Fixed itself"),
        ("tests.users:Lerner", "did you mean Learner"),
        ("no_such_module:Agent", "cannot import no_such_module"),
    ],
)  # fmt: skip
def test_the_checker_explains(agent, cause):
    with pytest.raises(mass.MazeError, match=cause):
        mass.check_agent(agent)


def test_the_agent_in_the_manual_works_from_a_file(run):
    manual = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len(code.splitlines()) < 30
    Path("my_agent.py").write_text(code)
    assert run("check", "my_agent:Learner").exit_code == 0
    result = run(
        "evaluate", "maze4", "--agent", "my_agent.py:Learner", "--runs", 1, "--format", "json"
    )
    [summary] = json.loads(result.stdout)
    assert summary["correctness_over_phi_star"]["mean"] < 1.3
    assert summary["sampled_runs"] == 0


def test_charts_and_the_report_keep_a_name_as_text(run):
    Path("odd.txt").write_text(f"; name: $x^{HOSTILE}$\n#####\n#..F#\n#####\n")
    run(
        "evaluate",
        "odd.txt",
        "woods101",
        "--agent",
        "dyna-q",
        "--runs",
        3,
        "--trials",
        30,
        "-o",
        "out",
    )
    charts = {path.stem: Image.open(path) for path in Path("out/charts").iterdir()}
    assert charts.keys() == {
        "curves",
        "curves-by-steps",
        "exploit-steps",
        "types",
        "latent-1",
        "latent-woods101",
    }
    for chart in charts.values():
        with chart:
            assert len(chart.convert("RGB").getcolors(10**6)) > 20
    assert run("report", "out", "-o", "out.html").exit_code == 0
    page = Path("out.html").read_text(encoding="utf-8")
    assert page.count("<svg") == len(charts) + 2  # and the first trials, and the profiles
    assert "<b>=1" not in page
    assert "&lt;b&gt;=1+1" in page


def test_shares_by_type_and_valency():
    mazes = ["woods1", "maze4", "maze5", "maze6", "mazef1", "mazef2", "mazef3"]
    mazes += ["woods100", "woods101", "e2"]
    text = mass.tabulate(mass.evaluate(mazes, "agentp-gradual", runs=1, trials=100))
    shares = dict(re.findall(r"^(none|type \w+|valency.+?) +(\d+/\d+) +\d+%$", text, re.MULTILINE))
    assert shares == {
        **{"none": "7/7", "type III": "2/3"},
        **{"valency 1": "7/7", "valency 2": "2/2", "valency above 10": "0/1"},
    }


def test_training_saves_rules_and_draws_ids(run):
    arguments = "train", "woods100", "--agent", "agentp-gradual", "--trials", 50
    assert run(*arguments, "-o", "rules.csv", "--draw", "ids.txt").exit_code == 0
    assert len(Path("rules.csv").read_text(encoding="utf-8").splitlines()) == 11
    row = Path("ids.txt").read_text().splitlines()[1]
    assert row in ("# . 1 . F . 2 . #", "# . 2 . F . 1 . #")
    failed = run("train", "woods100", "--agent", "tests.users:Wordy")
    assert "act must return a whole number" in str(failed.exception)
    assert run("train", "woods100", "--agent", "random", "--draw", "moves.png").exit_code == 0
    assert Path("moves.png").read_bytes().startswith(b"\x89PNG")
