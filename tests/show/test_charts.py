"""Charts that can be read, that say what they show, and that leave nothing out in silence."""

import csv
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import pytest

import mass
from mass.errors import MazeError
from mass.experiments.results import Run, summarise
from mass.experiments.store import labelled_results
from mass.show.charts.comparisons import critical_difference_diagram, performance_profiles
from mass.show.charts.complexity import complexity_chart
from mass.show.charts.plot import every_chart, undrawn_latent
from tests.show.invented_curves import learner, on_pomdp, swept, with_measures

NOISY = {"effector_noise": 0.1, "sensor": "4"}


def notes(figure):
    return " ".join(figure.get_supxlabel().split())


def rows(figure):
    return list(csv.DictReader(figure.csv().splitlines()))


def ticks(axis):
    """The value and the box of each label in view."""
    low, high = axis.get_view_interval()
    pairs = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    return [(value, label.get_window_extent()) for value, label in pairs if low <= value <= high]


def test_the_command_saves_a_curves_data(run):
    [result] = mass.evaluate(
        "woods101", "random", runs=2, trials=20, detector_noise=0.1, output="o"
    )
    run("plot", "o", "--rename", "random==1+1", "-o", "curves.csv")
    last = list(csv.DictReader(Path("curves.csv").read_text("utf-8").splitlines()))[-1]
    assert (last["task"], last["agent"], last["trial"]) == ("woods101", "'=1+1", "20")
    assert float(last["mean"]) == pytest.approx(result.correctness.mean, rel=1e-5)
    assert (last["capped"], last["conditions_detector_noise"]) == ("True", "0.1")


def test_each_point_has_its_own_marks():
    found = [(r["mean"], r["percentile_90"], r["capped"]) for r in rows(mass.plot(learner("a")))]
    assert found[:2] == [("40", "43.2", "True"), ("20", "21.6", "False")]


def test_log_axes_are_labelled_at_the_optimum_and_never_overprint():
    facts = {"trials": [10, 100, 1000, 20_000], "phi_star": 2.9}
    figure = mass.plot([learner("a", (45, 20, 6, 3), task, **facts) for task in "mno"], width=6.5)
    figure.draw_without_rendering()
    panel = figure.axes[0]
    assert ticks(panel.yaxis)[0][0] == 3
    for axis in (panel.xaxis, panel.yaxis):
        boxes = [box for _, box in ticks(axis)]
        assert len(boxes) >= 3
        assert not any(one.overlaps(other) for one, other in pairwise(boxes))


@pytest.mark.parametrize("kind", ["curves", "sweep"])
def test_a_figure_grows_with_its_legend_and_its_words_stay_within_it(kind):
    agents = [each for n in range(8) for each in swept(2, "W" * 70, f"a-rather-long-name-{n}")]
    figure = mass.plot(agents, kind, width=3.4)
    figure.draw_without_rendering()
    panel, legend = figure.axes[0].bbox, figure.legends[0].get_window_extent()
    assert panel.height > 1.5 * figure.dpi
    assert not legend.overlaps(panel)
    for box in (legend, *(text.get_window_extent() for text in figure.texts)):
        assert 0 <= box.x0 < box.x1 <= figure.bbox.width


@pytest.mark.parametrize("kind", ["curves", "types"])
def test_many_settings_get_a_labelled_row_each(kind):
    figure = mass.plot(swept(25), kind)
    figure.draw_without_rendering()
    labels = figure.axes[0].get_yticklabels()
    assert not figure.legends
    assert [each.get_text().split("=")[1] for each in labels[::12]] == ["0.01", "0.13", "0.25"]
    assert figure.axes[0].bbox.height / 25 > labels[0].get_window_extent().height


def test_a_heat_map_of_curves_has_each_agents_values():
    cells = mass.plot(swept(17)).axes[0].collections[0].get_array()
    assert [row.compressed()[[0, -1]].tolist() for row in cells[::16]] == [
        pytest.approx([40, 3]),
        pytest.approx([40, 4.6]),
    ]


def test_curves_that_coincide_have_their_markers_apart_however_few_their_points():
    [panel] = mass.plot([learner(name, (9, 3), trials=[10, 20]) for name in "abcd"]).axes
    places = [set(each.get_offsets()[:, 0].round(1)) for each in panel.collections[-4:]]
    assert all(len(own) == 4 for own in places)
    assert not any(one & other for one, other in combinations(places, 2))


def test_the_sweep_has_the_optimum_of_each_condition():
    [panel] = mass.plot(swept(2), "sweep").axes
    assert [(e.get_label(), e.get_ydata()[0]) for e in panel.lines[-1:]] == [("optimum φ*", 2)]
    by_noise = [learner("a", under={"effector_noise": p}, phi_star=2 + p) for p in (0, 0.5)]
    stretches = mass.plot(by_noise, "sweep").axes[0].collections[-2:]
    assert [each.get_segments()[0].tolist() for each in stretches] == [
        [[-0.5, 2], [0.5, 2]],
        [[0.5, 2.5], [1.5, 2.5]],
    ]


def test_a_sweep_over_many_mazes_is_one_heat_map():
    figure = mass.plot([each for n in range(25) for each in swept(2, f"m{n}")], "sweep")
    panel = figure.axes[0]
    assert panel.images[0].get_array().tolist() == [[0, 1]] * 25
    assert panel.get_yticklabels()[-1].get_text() == "m24 (φ* 2.00): q"
    assert (rows(figure)[-1]["settings_alpha"], rows(figure)[-1]["mean"]) == ("0.02", "3.1")


def test_an_agent_without_the_swept_keys_is_beside_the_heat_maps():
    grid = [learner("q", settings={"a": a, "b": b}) for a in (1, 2) for b in (1, 2)]
    figure = mass.plot([*grid, learner("random", (9, 9, 9, 9))], "sweep")
    assert figure.axes[1].get_title().endswith("random")
    assert figure.axes[1].images[0].get_array().tolist() == [[9]]


def test_a_pomdp_beside_a_maze_is_drawn_or_named():
    both = [*swept(2), *(on_pomdp("q", settings={"alpha": alpha}) for alpha in (0.01, 0.02))]
    charts = {each.name: each.figure for each in every_chart(labelled_results(both))}
    labels = [panel.get_ylabel().split("(")[0].strip() for panel in charts["curves"].axes]
    assert labels == ["steps to food", "expected return"]
    assert charts["sweep-value"].axes[0].get_title() == "tiger"
    for figure in (charts["types"], charts["exploit-steps"], mass.plot(both, "sweep")):
        assert ": tiger." in notes(figure).partition("Left out")[2]


def test_a_pomdp_keeps_its_panel_where_mazes_are_pooled():
    figure = mass.plot([*(learner("a", task=f"m{n}") for n in range(21)), on_pomdp("a")])
    assert [panel.get_title() for panel in figure.axes] == ["type I (21 mazes)", "tiger"]
    assert "m19, m20 and tiger." in notes(figure)


def test_failed_runs_and_panels_without_room_are_counted(monkeypatch):
    monkeypatch.setattr("mass.show.charts.curve_chart._MOST_PANELS", 1)
    failed = summarise(learner("b"), [Run(run=0, error="ValueError")])
    figure = mass.plot([learner("a"), learner("a", task="other"), failed])
    assert "every run failed: b on maze." in notes(figure)
    assert "Only the first 1 of 2 panels are drawn." in notes(figure)
    assert {row["task"] for row in rows(figure)} == {"maze", "other"}


def test_a_long_curve_says_that_it_is_thinned():
    figure = mass.plot(learner("a", [5] * 5000, trials=list(range(1, 5001))))
    trials = [int(row["trial"]) for row in rows(figure)]
    assert (trials[:3], trials[-1]) == ([1, 2, 3], 5000)
    assert f"thinned to {len(trials):,} points" in notes(figure)


def test_a_latent_chart_that_is_not_drawn_is_named_and_can_be_asked_for():
    models = [with_measures(learner("a", task=f"m{n}"), knowledge=[0, 0, 1, 1]) for n in range(9)]
    assert undrawn_latent(models[:8]) == []
    assert undrawn_latent(models)[0].endswith("--task NAME draws that of m8")
    assert notes(mass.plot(models, "latent", tasks="m8")).startswith("Maze: m8.")
    with pytest.raises(MazeError, match="no task 'm9'"):
        mass.plot(models, "latent", tasks="m9")


@pytest.mark.parametrize("kind", ["curves", "exploit-steps", "types", "sweep"])
def test_a_chart_names_its_maze_and_the_conditions_that_all_runs_share(kind):
    results = [*swept(2, "e1", under=NOISY), *swept(2, "e1", under=NOISY | {"effector_noise": 0})]
    figure = mass.plot(results, kind, tasks="e1[effector_noise=0.1]")
    assert notes(figure).startswith("Maze: e1. With sensor 4, effector noise 0.1. The cap")
    assert kind == "types" or "effector_noise=0.1" in figure.axes[0].get_title()


def test_a_chart_names_the_settings_of_a_world():
    corridor = replace(learner("a", task="corridor"), task_settings={"size": 20})
    assert "corridor[size=20]. No noise is added." in notes(mass.plot(corridor))


@pytest.mark.parametrize(
    ("draw", "option"),
    [(critical_difference_diagram, "across_tasks"), (performance_profiles, "aggregate")],
)
def test_a_summary_names_its_mazes_and_a_condition_beside_the_one_that_varies(draw, option):
    results = [
        learner(agent, task=task, under=NOISY | {"effector_noise": noise})
        for task in ("e1", "e2")
        for noise in (0, 0.1)
        for agent in "ab"
    ]
    said = notes(draw(mass.compare([*results, learner("a", task="e3")], **{option: True})))
    assert "Tasks: e1 and e2." in said
    assert "With sensor 4, effector noise 0.1." in said


def test_the_complexity_chart_names_its_noise():
    profile = mass.analyze("woods101", quick=True)
    assert "With effector noise 0.1." in notes(
        complexity_chart([replace(profile, effector_noise=0.1)])
    )
