"""`mass explain`, and the mazes and lost starts that results keep for it."""

import csv
import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mass
from mass.errors import MazeError
from tests.experiments.statistics.invented import page_text, result
from tests.users import Fixed, Wanderer

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def profiles():
    mazes = mass.generate("10x10", 40, empty_cells="6:40", open="0:1", straightness=0.7)
    return {maze: mass.analyze(maze, quick=True) for maze in mazes}


def invented(mazes, ratios, agent="a", **facts):
    """A result on each maze, with one run that ends at so many times φ*."""
    return [
        result(agent, [2 * ratio], maze.name, maze_text=str(maze), **facts)
        for maze, ratio in zip(mazes, ratios, strict=True)
    ]


def planted(profiles, field, noise=0.1):
    values = np.array([getattr(each, field) for each in profiles.values()], float)
    return 1 + values / values.std() + noise * np.random.default_rng(0).random(len(values))


def by_measure(results, **options):
    return {each.measure: each for each in mass.explain(results, quick=True, **options)}


@pytest.mark.parametrize("cause", ["aliasing_number", "max_valency", "phi", "empty_cells"])
def test_it_finds_a_planted_cause(profiles, cause):
    first = mass.explain(invented(profiles, planted(profiles, cause)), quick=True)[0]
    assert first.measure in (cause, "density" if cause == "empty_cells" else cause)
    found = by_measure(invented(profiles, planted(profiles, cause)))[cause]
    assert (found.clear, found.holds, found.tasks) == (True, True, 40)
    assert 0 < found.interval[0] < found.correlation <= found.interval[1] <= 1


def test_a_measure_that_only_follows_size_is_clear_but_does_not_hold(profiles):
    found = by_measure(invented(profiles, planted(profiles, "empty_cells", noise=1)))
    assert found["aliasing_number"].clear
    assert [name for name, each in found.items() if each.holds] == ["empty_cells"]
    assert "this holds for empty cells." in " ".join(mass.tabulate(found.values()).split())


@pytest.mark.parametrize(
    "ratios",
    [np.linspace(1, 9, 15), np.array([1] * 13 + [5, 9])],
    ids=["spread out", "mostly optimal"],
)
def test_with_shuffled_results_it_names_a_measure_at_most_5_percent_of_the_time(profiles, ratios):
    mazes = list(profiles)[:15]
    rng = np.random.default_rng(0)
    named = 0
    for _ in range(100):
        results = [r for agent in "ab" for r in invented(mazes, rng.permutation(ratios), agent)]
        named += any(each.clear for each in mass.explain(results, quick=True))
    assert named <= 5


def test_the_intervals_widen_with_the_number_of_correlations(profiles):
    ratios = planted(profiles, "phi", noise=3)
    alone = by_measure(invented(profiles, ratios))["phi"]
    among = by_measure([r for agent in "bca" for r in invented(profiles, ratios, agent)])["phi"]
    assert among.comparisons == 3 * alone.comparisons
    assert among.interval[0] < alone.interval[0] < alone.interval[1] < among.interval[1]


def test_each_condition_is_explained_apart_and_a_maze_counts_once(profiles):
    slipping = {"effector_noise": 0.2}
    results = invented(profiles, planted(profiles, "phi"))
    results += invented(profiles, 9 - planted(profiles, "phi"), under=slipping)
    results.append(replace(results[0], task="twin"))
    found = [each for each in mass.explain(results, quick=True) if each.measure == "phi"]
    assert [(e.condition, e.correlation > 0, e.tasks, e.repeated_tasks) for e in found] == [
        ("effector_noise=0", True, 40, 1),
        ("effector_noise=0.2", False, 40, 0),
    ]
    assert "the results improve with mean distance φ" in " ".join(mass.tabulate(found).split())


def test_an_agent_that_is_always_optimal_has_nothing_to_explain(profiles):
    found = mass.explain(invented(profiles, [1] * 40), quick=True)
    assert {(each.correlation, each.clear, each.worst) for each in found} == {(None, False, ())}
    assert "c/φ* is the same on all 40 mazes" in mass.tabulate(found)
    with pytest.raises(MazeError, match="nothing to draw"):
        mass.plot(found)


def test_the_slow_measures_are_those_of_analyze():
    names = ["woods100", "woods101", "maze4", "maze7", "mazef1", "mazef4", "littman57", "woods1"]
    scores = mass.score(lambda percept, last_action, memory: ([1 / 8] * 8, None), names)
    found = {each.measure: each for each in mass.explain(scores, memory=True, q_runs=1)}
    profile = mass.analyze("woods101", memory=True, q_runs=1)
    for name in ("psi", "memory_gap", "memory_bits", "window_to_be_optimal"):
        assert found[name].points[1].measure == getattr(profile, name)
    assert found["phi_star_over_phi"].points[1] == pytest.approx(
        ("woods101", 2.9 / 2.7, scores[1].steps / 2.9)
    )


def test_a_run_that_never_converges_counts_as_its_length():
    results = mass.evaluate("woods100", "random", runs=2, trials=20)
    [worst] = mass.explain(results, "convergence")[0].worst
    assert (worst.mean, worst.runs, worst.capped) == (20, 2, True)


def test_with_too_few_mazes_it_says_so_and_lists_the_lost_starts(run):
    run(
        "evaluate",
        "woods100",
        "--agent",
        "tests.users:Fixed",
        "--runs",
        2,
        "--trials",
        2,
        "-o",
        "r",
    )
    printed = " ".join(run("explain", "r").stdout.split())
    assert "too few mazes to explain the results: 1 maze" in printed
    assert "woods100 †11.14 2 1,5 (2) 1,6 (2) 1,7 (2)" in printed  # It only goes east.
    answer = run("explain", "r", "--format", "json")
    assert "too few" in answer.stderr
    for each in json.loads(answer.stdout):
        assert (each["correlation"], each["interval"], each["clear"]) == (None, None, False)
        assert each["worst"][0]["lost_starts"][0] == {"start": [1, 5], "runs": 2}


def east_or_random(percept, last_action, memory):
    return (2, None) if percept[2] != 1 else ([1 / 8] * 8, None)


@pytest.mark.parametrize("conditions", [{}, {"effector_noise": 0.3}, {"detector_noise": 0.02}])
def test_a_lost_start_is_one_from_which_most_walks_do_not_arrive(conditions):
    conditions = {"cap": 12, **conditions}
    trained = mass.train("maze7", "q-learning", trials=200, **conditions)
    cells = [cell for cell, kind in mass.load("maze7").graph().nodes("kind") if kind == "empty"]
    scored = mass.score(east_or_random, "maze7", **conditions)
    for policy, lost in (
        (trained.policy, trained.result.history[0].lost_starts),
        (east_or_random, scored.lost_starts),
    ):
        assert 0 < len(lost) < len(cells) or policy is east_or_random
        for cell in cells:
            alone = mass.score(policy, "maze7", starts=[cell], effort=0.01, **conditions)
            if alone.exact or abs(alone.cut_share - 0.5) > 0.15:
                assert (cell in lost) == (alone.cut_share > 0.5), cell


def test_lost_starts_of_a_controller_a_users_agent_and_a_fall(tmp_path):
    mass.export("woods100", tmp_path / "plan.json", "controller")
    lost = mass.score(tmp_path / "plan.json", "woods100", cap=2).lost_starts
    assert lost in (((1, 1), (1, 2), (1, 7)), ((1, 1), (1, 6), (1, 7)))  # It must guess one way.
    own, built_in = mass.evaluate("woods100", [Wanderer, "random"], runs=1, trials=1, cap=20)
    assert own.history[0].lost_starts == built_in.history[0].lost_starts
    assert own.history[0].lost_starts == ((1, 1), (1, 2), (1, 6), (1, 7))
    [falling] = mass.evaluate(mass.Maze([[0, 3, 0, 5], [0, 0, 0, 0]]), Fixed, runs=1, trials=1)
    assert falling.history[0].lost_starts == ((0, 2), (1, 0), (1, 1), (1, 2), (1, 3))


@pytest.fixture
def folder(run):
    """Runs on ten generated mazes, under rules that their files do not have."""
    mass.generate("8x8", 10, output="set")
    mass.evaluate("set", "random", runs=1, trials=2, sensor="N,E,S", toroidal=True, output="r")
    return Path("r")


def test_a_folder_needs_nothing_else(run, folder):
    shutil.rmtree("set")
    answer = run("explain", folder, "--quick", "--format", "csv", "-o", "scatter.svg")
    rows = list(csv.DictReader(answer.stdout.splitlines()))
    assert (answer.exit_code, {row["tasks"] for row in rows}) == (0, {"10"})
    assert float(rows[0]["lower"]) < float(rows[0]["correlation"]) < float(rows[0]["upper"])
    assert Path("scatter.svg").stat().st_size
    assert r"$\rho$" in run("explain", folder, "--quick", "--format", "latex").stdout


def test_mazes_that_were_not_kept_are_asked_for(run, folder):
    whole = run("explain", folder, "--quick").stdout
    kept = (folder / "mazes.jsonl").read_text("utf-8").splitlines(keepends=True)
    (folder / "mazes.jsonl").write_text(
        "".join([kept[0].replace("F", "."), "{", *kept[2:]]), "utf-8"
    )
    part = run("explain", folder, "--quick")
    assert part.exit_code == 1
    assert "and 2 more" in part.stderr and "--mazes" in part.stderr  # noqa: PT018
    assert "Left out: 3 tasks" in part.stdout
    with pytest.warns(UserWarning, match="--mazes"):
        mass.explain(folder, quick=True)
    (folder / "mazes.jsonl").unlink()
    assert "--mazes" in str(run("explain", folder, "--mazes", "woods1").exception)
    assert run("explain", folder, "--quick", "--mazes", "set").stdout == whole


@pytest.mark.parametrize("name", ["results-v1", "results-v1-mixed", "results-v2", "results-v3"])
def test_an_older_folder_finds_the_built_in_mazes_by_their_hashes(name):
    results = mass.load_results(DATA / name)
    on_mazes = Counter(each.agent for each in results if each.task_kind == "maze" and each.phi_star)
    found = mass.explain(DATA / name)
    assert not found.missing
    assert ("Left out" in mass.tabulate(found)) == (on_mazes.total() < len(results))
    assert sum(each.tasks for each in found if each.measure == "phi") == on_mazes.total() > 0
    lost = [maze.lost_starts for each in found for maze in each.worst if maze.capped]
    assert set(lost) <= {None}


def test_force_removes_the_kept_mazes_but_never_a_file_of_that_name(run, folder):
    again = "evaluate", "woods100", "--agent", "random", "--runs", 1, "--trials", 2, "--force"
    run(*again, "-o", folder)
    assert json.loads((folder / "mazes.jsonl").read_bytes())["maze"] == str(mass.load("woods100"))
    (folder / "mazes.jsonl").write_text("mine", "utf-8")
    assert "was not written by MASS" in str(run(*again, "-o", folder).exception)
    assert (folder / "mazes.jsonl").read_text("utf-8") == "mine"


@pytest.mark.parametrize(
    "flags", ["--metric speed", "--width 5", "--dialect xcsf", "--quick --alpha 0.5"]
)
def test_an_option_that_cannot_apply_is_refused(run, flags):
    assert run("explain", DATA / "results-v3", *flags.split()).exit_code == 2


def test_the_page_has_a_section_in_which_names_stay_text(profiles, tmp_path, monkeypatch):
    results = invented(profiles, planted(profiles, "max_valency"), "<i>a</i>")
    text = page_text(results, tmp_path / "page.html", monkeypatch)
    assert "<i>a</i>: the results worsen with highest valency" in text
    assert 'data-name="scatter-plots"' in (tmp_path / "page.html").read_text("utf-8")
    assert "<i>" not in mass.explain(results, quick=True)._repr_html_()


def test_a_gain_with_distance_that_the_cap_may_cause_is_said_to_be_doubtful(profiles):
    results = mass.score(lambda percept, last_action, memory: (0, None), list(profiles), cap=50)
    assert by_measure(results)["phi"].correlation < 0
    assert "may be the cap's doing" in " ".join(mass.tabulate(by_measure(results).values()).split())
