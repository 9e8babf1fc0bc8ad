"""Results as charts, data frames and in Jupyter."""

import io
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

import mass
from mass.experiments.results import Run, summarise
from mass.show.charts.comparisons import radar as draw_radar
from tests import users
from tests.samples import HOSTILE


@pytest.fixture(scope="module")
def results():
    return mass.evaluate(["woods101", "maze4"], ["q-learning", "random"], runs=3, trials=40)


def test_a_curve_says_that_its_early_points_are_capped():
    [result] = mass.evaluate("maze7", "agentp-gradual", runs=2, trials=40, every=1)
    assert result.cut_share.mean == 0
    assert mass.plot(result).get_supylabel() == "steps to food (some capped)"


def test_exploit_steps_are_those_of_the_exploit_trials():
    lengths = []

    class Timed(users.Learner):
        def start(self):
            self.steps = 0

        def learn(self, *step):
            self.steps += 1
            super().learn(*step)

        def end_trial(self, terminated, truncated):
            lengths.append(self.steps)

    [run] = mass.train("maze4", Timed, trials=25).result.history
    assert (list(run.exploit_steps), run.steps) == (lengths[1::2], sum(lengths))


def test_the_moving_average_is_drawn(results):
    runs = [Run(run=n, exploit_steps=steps) for n, steps in enumerate([(2, 4, 9, 1), (4, 6, 9, 3)])]
    [panel] = mass.plot(summarise(results[0], runs), "exploit-steps", window=2).axes
    assert panel.lines[0].get_xydata().tolist() == [[1, 3], [2, 4], [3, 7], [4, 5.5]]


@pytest.mark.parametrize("kind", ["curves", "exploit-steps"])
@pytest.mark.parametrize(("x", "y"), [("linear", "log"), ("log", "linear")])
def test_axes_are_linear_or_logarithmic(results, kind, x, y):
    figure = mass.plot(results, kind, x_scale=x, y_scale=y)
    assert {(panel.get_xscale(), panel.get_yscale()) for panel in figure.axes} == {(x, y)}
    figure.savefig(io.BytesIO(), dpi=20)


def test_the_width_holds_whatever_matplotlibrc_says(run):
    mass.evaluate("woods101", "random", runs=1, trials=20, output="out")
    with matplotlib.rc_context({"savefig.bbox": "tight"}):
        run("plot", "out", "--width", 3.4, "-o", "a.png")
    with Image.open("a.png") as image:
        assert image.width == 3.4 * 150


def test_latex_passes_through_only_when_asked(run):
    mass.evaluate("woods101", "q-learning[alpha=0.5]", runs=2, trials=1, output="out")
    renamed = ("out", "--format", "latex", "--rename", r"q-learning[alpha=0.5]=Q$_\alpha$")
    for command in ("tabulate", "compare"):
        assert r"Q$_\alpha$" not in run(command, *renamed).stdout
        assert r"Q$_\alpha$" in run(command, *renamed, "--raw-latex").stdout


@pytest.mark.parametrize(
    ("metric", "values", "least", "most"),
    [
        ("correctness", [3, 3.5, 21], 2.7, 50),  # φ and the cap
        ("knowledge", [0.99, 0.97, 0.6], 0, 1),
        ("rules", [1, 30], 0, np.inf),
    ],
)
def test_an_interval_stays_in_its_measures_range(results, metric, values, least, most):
    runs = [Run(run=n, **{metric: value}) for n, value in enumerate(values)]
    [estimate] = mass.compare(summarise(results[0], runs), metric)
    assert least <= estimate.interval[0] < estimate.estimate < estimate.interval[1] <= most


def test_an_error_bar_stays_in_its_measures_range(results):
    runs = [Run(run=n, correctness=c) for n, c in enumerate([2.9, 2.9, 50])]  # 18.6 ± 27.2
    swept = [summarise(replace(results[0], settings={"alpha": a}), runs) for a in (0.1, 0.2)]
    [panel] = mass.plot(swept, "sweep").axes
    for bar in panel.collections[0].get_segments():
        assert bar[:, 1] == pytest.approx([results[0].phi, 45.8], abs=0.01)


def test_an_estimate_says_if_it_is_capped_or_sampled(results):
    exact = [Run(run=n, correctness=3 + n, cut_share=0) for n in range(3)]
    rough = [replace(run, cut_share=0.1, sampled=True) for run in exact]
    estimates = mass.compare(map(summarise, results[:2], (exact, rough)), "correctness")
    assert [(each.capped, each.sampled) for each in estimates] == [(False, False), (True, True)]
    assert mass.tabulate(estimates).count("≈†") == 2  # its mean, and its pair
    radar = mass.compare(results, ["correctness", "rules", "steps"])
    assert "Some values are capped." in draw_radar(radar).get_supxlabel()


@pytest.mark.parametrize("kind", ["exploit-steps", "sweep"])
def test_captions_fit_a_narrow_chart(kind):
    sweep = {"alpha": [0.1, 0.2], "gamma": [0.5, 0.9]}
    swept = mass.evaluate("woods101", "q-learning", runs=1, trials=10, sweep=sweep)
    figure = mass.plot(swept, kind, width=3.4)
    figure.draw_without_rendering()
    assert max(text.get_window_extent().width for text in figure.texts) < figure.bbox.width


def test_frames_are_flat(results):
    frame, runs = mass.to_frame(results), mass.to_frame(results, runs=True)
    assert list(frame.correctness_mean) == [each.correctness.mean for each in results]
    assert (frame.settings_alpha[0], frame.conditions_cap[0]) == (0.2, 50)
    assert list(runs.steps) == [steps for each in results for steps in each.values("steps")]
    assert list(mass.to_frame(results[0].history).run) == [0, 1, 2]
    profiles = mass.to_frame(mass.analyze("woods101", quick=True))
    assert (profiles.phi[0], profiles.cells_III[0]) == (2.7, 2)
    for each in (frame, runs, profiles, mass.to_frame(mass.compare(results, "rules"))):
        assert not each.map(lambda cell: isinstance(cell, list | tuple | dict)).any(axis=None)


def test_a_frame_names_its_columns_as_the_csv_does(results):
    for rows in (results, mass.compare(results, "rules")):
        header = mass.tabulate(rows, "csv").splitlines()[0].split(",")
        spread_out = ("settings_", "task_settings_", "conditions_")
        assert {name for name in mass.to_frame(rows) if not name.startswith(spread_out)} < {*header}


def test_jupyter_shows_results_briefly_and_as_text(results):
    assert len(repr(results)) < 110 * len(results)
    assert repr(results[1]) == "<Result of random on woods101: 3 runs, correctness 40.03 (capped)>"
    assert results._repr_html_().count("<tr>") == 1 + len(results)
    assert "<b>=1" not in type(results)([replace(results[0], task=HOSTILE)])._repr_html_()


def test_an_unfinished_folder_says_so(run, monkeypatch):
    def stop_at_the_third(task, agent, protocol, number):
        if number == 2:
            raise KeyboardInterrupt
        return Run(run=number, steps=1)

    monkeypatch.setattr("mass.experiments.pool.attempt", stop_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        mass.evaluate(["woods1", "maze7"], "random", runs=5, output="out")
    said = "8 of 10 runs missing (3 of random on woods1, 5 of random on maze7)."
    assert said in run("tabulate", "out").stderr
    run("report", "out", "-o", "out.html")
    assert said in Path("out.html").read_text("utf-8")


def test_an_environments_own_setting_is_not_taken_for_noise():
    [result] = mass.evaluate("FrozenLake-v1", "random", runs=1, trials=1)
    own = replace(result, task_settings=result.task_settings | {"reset_noise": 0.1})
    assert "Under noise" not in mass.tabulate(own)
