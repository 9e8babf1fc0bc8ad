"""Each learner's own protocol, the mark on one that had less, and what is shown beside a result."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import mass
from mass.errors import MazeError
from mass.experiments.design import Design
from mass.experiments.experiment import configuration_of
from mass.experiments.results import Run, summarise
from tests import users


class Explorer(users.Learner):
    trials_needed = 1200
    final_trials_needed = 30
    explore_only_needed = True


def planned(task, agent, **options):
    design = Design(task, agent, **options)
    return configuration_of(design.tasks()[0], design.agents[0], design.protocol)


def text_of(*arguments, **options):
    return " ".join(mass.tabulate(*arguments, **options).split())


def cells_of(result):
    """The table's one row, by its headings."""
    headings, _, row = mass.tabulate(result, "markdown").replace("\\", "").splitlines()[:3]
    return dict(zip(headings.strip("| ").split(" | "), row.strip("| ").split(" | "), strict=True))


@pytest.fixture(scope="module")
def short():
    """Q-learning has less than it needs, and the random walk needs nothing."""
    sweep = {"alpha": [0.1, 0.5]}
    return mass.evaluate("woods100", ["q-learning", "random"], runs=2, trials=30, sweep=sweep)


@pytest.fixture(scope="module")
def unlike(short):
    return [
        *mass.evaluate("woods100", "dyna-q", runs=2, trials=40, explore_only=True, final_trials=10),
        short[-1],
    ]


@pytest.mark.parametrize(
    ("task", "agent", "options", "expected"),
    [
        ("woods100", "random", {}, (1000, 0, False, 10)),
        ("woods100", "q-learning", {}, (20_000, 0, False, 100)),
        ("woods100", "pepacs", {}, (5000, 1500, True, 50)),
        ("woods100", "beacs", {"effector_noise": 0.25}, (5000, 1500, True, 50)),
        ("woods100", "xcsmh", {}, (10_000, 1000, False, 100)),
        ("woods100", "zcsm[preset=gated]", {}, (30_000, 2000, True, 100)),
        ("woods100", Explorer, {}, (1200, 30, True, 10)),
        ("woods100", "pepacs", {"trials": 8000}, (8000, 1500, True, 80)),
        ("woods100", "pepacs", {"count_explore": True}, (5000, 1500, True, 50)),
        ("woods100", "xcs", {"count_explore": True, "every": 4}, (10_000, 0, False, 4)),
        ("woods100", "zcs", {"final_trials": 7}, (10_000, 7, True, 100)),
        ("woods100", "random", {"explore_only": True}, (1000, 0, True, 10)),
        ("FrozenLake-v1", "random", {}, (500, 0, False, 10)),
        ("FrozenLake-v1", Explorer, {}, (1200, 30, True, 24)),
        ("corridor", "acs2", {}, (300, 0, False, 6)),
        ("corridor", "zcs", {"trials": 10_000}, (10_000, 0, False, 200)),
    ],
)
def test_a_learner_gets_its_own_protocol_and_no_mark(task, agent, options, expected):
    made = planned(task, agent, **options)
    assert (made.trials, made.final_trials, made.explore_only, made.every) == expected
    assert made.shortfall is None


@pytest.mark.parametrize(
    ("task", "agent", "options", "expected", "said"),
    [
        ("woods100", "pepacs", {"trials": 50}, (50, 1500, True), "fewer trials"),
        ("woods100", "pepacs", {"final_trials": 0}, (5000, 0, True), "--final-trials 1500)"),
        ("woods100", "zcs", {"explore_only": False}, (10_000, 0, False), "0 --explore-only)"),
        ("woods100", "xcs", {"explore_only": True}, (5000, 0, True), "another kind of run"),
        ("corridor", "pepacs", {}, (300, 0, False), "fewer trials"),
    ],
)
def test_what_is_asked_for_prevails_and_is_marked(task, agent, options, expected, said):
    made = planned(task, agent, **options)
    assert (made.trials, made.final_trials, made.explore_only) == expected
    assert said in made.shortfall


def test_evaluate_and_train_make_the_same_run_of_a_users_protocol():
    [run] = mass.evaluate("woods100", Explorer, runs=1, trials=20)[0].history
    assert mass.train("woods100", Explorer, trials=20).result.history == (run,)
    assert (run.curve["trial"][-1], len(run.exploit_steps)) == (50, 30)


def test_the_flags_can_switch_a_protocol_off(run):
    words = ("evaluate", "woods100", "--agent", "pepacs", "--runs", 1, "--trials", 5)
    for flags, kind in (
        ((), (1500, True)),
        (("--no-explore-only", "--final-trials", 0), (0, False)),
    ):
        [made] = json.loads(run(*words, *flags, "--format", "json").stdout)
        assert (made["final_trials"], made["explore_only"]) == kind


def test_a_kind_of_run_that_is_no_switch_is_refused():
    class Vague(users.Learner):
        explore_only_needed = "yes"

    with pytest.raises(MazeError, match="explore_only_needed must be True, False or None"):
        Design("woods100", Vague)


@pytest.mark.parametrize(("format", "mark"), [("table", "§"), ("markdown", "§"), ("latex", r"\S")])
@pytest.mark.parametrize("options", [{}, {"metric": "correctness"}, {"sweep": True}])
def test_every_table_has_the_mark_and_its_note(short, format, mark, options):
    text = text_of(short, format, **options)
    assert text.count(mark) >= 3
    assert "q-learning had fewer trials than it needs" in text
    assert mark not in text_of(short[-1], format)


@pytest.mark.parametrize("kind", ["curves", "exploit-steps", "types", "sweep"])
def test_every_figure_has_the_mark_and_its_note(short, kind):
    figure = mass.plot(short, kind)
    legend = [each.get_text().strip() for each in figure.legends[0].get_texts()]
    assert {each.partition("[")[0] for each in legend} >= {"§q-learning", "random"}
    assert "§: q-learning had fewer trials" in figure.get_supxlabel()


def test_what_is_saved_has_the_mark(short, tmp_path):
    said = "had fewer trials than it needs (--trials 20000)"
    assert [each["shortfall"] for each in json.loads(mass.tabulate(short, "json"))] == [
        said,
        said,
        None,
    ]
    assert "shortfall" in mass.tabulate(short, "csv").splitlines()[0].split(",")
    assert list(mass.to_frame(short, runs=True).shortfall[:4]) == 4 * [said]
    assert ["§" in repr(each) for each in short] == [True, True, False]
    mass.evaluate("woods100", "q-learning", runs=1, trials=5, output=tmp_path)
    assert json.loads((tmp_path / "runs.jsonl").read_text())["shortfall"] == said
    described = json.loads((tmp_path / "experiment.json").read_text())
    assert described["shortfalls"] == [f"§: q-learning {said}."]


@pytest.mark.parametrize("sample", ["results-v1-mixed", "results-v2"])
def test_results_of_earlier_releases_get_the_mark(sample):
    stored = mass.load_results(Path(__file__).parents[1] / "data" / sample)
    marked = {each.agent.partition("[")[0] for each in stored if each.shortfall}
    assert marked == {"q-learning"}


def test_agents_keep_their_names_and_their_protocols_go_in_a_note(unlike):
    notes = (
        "Trials of Dyna: 40 that explore, then 10 that exploit. "
        "Trials of random: 30 explore-exploit pairs."
    )
    rename = {"dyna-q": "Dyna"}
    for format in ("table", "latex"):
        text = text_of(unlike, format, rename=rename)
        assert notes in text
        assert "[" not in text
    assert notes in " ".join(mass.plot(unlike, rename=rename).get_supxlabel().split())


def test_only_an_agent_under_two_protocols_gets_brackets(unlike):
    longer = replace(unlike[1], trials=3000, every=30)
    sparser = replace(unlike[1], every=30)
    for other, names in (
        (longer, ["random[trials=30]", "random[trials=3000]"]),
        (sparser, ["random[every=10]", "random[every=30]"]),
    ):
        rows = json.loads(mass.tabulate([*unlike, other], "json"))
        assert [row["agent"] for row in rows] == ["dyna-q", *names]


def test_against_steps_a_run_has_its_latest_measurement(short):
    curves = [([10, 40], [9, 3]), ([20, 60], [7, 5])]
    runs = [
        Run(run=number, correctness=c[-1], curve={"steps": steps, "correctness": c})
        for number, (steps, c) in enumerate(curves)
    ]
    figure = mass.plot(summarise(short[-1], runs), x="steps")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[20, 8], [40, 5], [60, 4]]
    assert figure.axes[0].get_xlabel() == "environment steps"


def test_the_latent_chart_can_be_drawn_against_steps(unlike):
    line = mass.plot(unlike[0], "latent", x="steps").axes[0].lines[0]
    assert line.get_xdata()[-1] == max(unlike[0].values("steps"))


@pytest.mark.parametrize(
    ("kind", "x", "fault"),
    [("types", "steps", "only the curves"), ("curves", "seconds", "x must be trials or steps")],
)
def test_an_axis_that_cannot_apply_is_refused(short, kind, x, fault):
    with pytest.raises(MazeError, match=fault):
        mass.plot(short, kind, x=x)


def test_the_cost_and_both_yardsticks_stand_beside_c():
    [result] = mass.evaluate("maze10", "agentp-gradual", runs=1)
    cells = cells_of(result)
    assert [cells[key] for key in ("φ*", "c", "c≤φ′", "c=φ*")] == ["5.06", "5.11", "1/1", "0/1"]
    assert cells["env steps"] == f"{result.history[0].steps:,}"


def test_falls_are_shown_apart_from_cut_walks():
    [result] = mass.evaluate("russell-norvig", "random", runs=1, trials=1, cap=2000)
    fallen = summarise(result, [replace(result.history[0], cut_share=0)])
    assert cells_of(fallen)["fell"] == f"{result.fall_share.mean:.0%}" != "0%"
    assert "cut" not in cells_of(fallen)
    for text in (repr(fallen), mass.plot(fallen).get_supylabel()):
        assert "fell" in text
        assert "capped" not in text


def test_the_note_says_what_a_cut_walk_forfeits(short):
    result = replace(short[-1], forfeit=1250.0)
    assert "each walk that is cut loses 1,250" in text_of(result)
    assert "loses" not in text_of(short[-1])


@pytest.mark.parametrize(
    ("measured", "shown"),
    [([4.0], "≈4.00 ±0.04 (s.e.)"), ([4.0, 5.0], "≈4.50 ±0.71 (s.e. 0.03)")],
)
def test_a_sampled_c_shows_its_sampling_error(short, measured, shown):
    runs = [
        Run(run=number, correctness=c, correctness_error=0.035, sampled=True)
        for number, c in enumerate(measured)
    ]
    result = summarise(short[-1], runs)
    assert cells_of(result)["c"] == shown
    assert shown in mass.tabulate(result, metric="correctness")
    assert "s.e." in repr(result)
