"""A comparison says what each agent cost, what it was denied, and what is only a sample."""

import json
from dataclasses import replace

import pytest

import mass
from mass.experiments.metrics import DIRECTIONS, is_capped, is_sampled
from mass.experiments.results import Spread
from mass.show.charts import comparisons
from tests.experiments.statistics.invented import page_text, result

NOTE = "§: short had fewer trials than it needs (--trials 500)."
RESULTS = [
    each
    for task in "mn"
    for each in (
        result("whole", [3, 3.1] * 3, task, phi_prime=2.5),
        result("short", [8, 8.2] * 3, task, phi_prime=2.5, trials_needed=500),
    )
]
SWEPT = [replace(each, settings={"rate": rate}) for each in RESULTS for rate in (1, 2)]


@pytest.mark.parametrize(
    "text_of",
    [
        lambda format: mass.tabulate(mass.compare(RESULTS), format),
        lambda format: mass.tabulate(mass.compare(RESULTS, across_tasks=True), format),
        lambda format: mass.tabulate(mass.compare(RESULTS, aggregate=True), format),
        lambda format: mass.tabulate(RESULTS, format, metric="correctness"),
        lambda format: mass.tabulate(SWEPT, format, sweep=True),
    ],
    ids=["estimates", "ranks", "aggregates", "by metric", "sweep"],
)
def test_every_table_has_the_mark_and_the_cost(text_of):
    rows, _, notes = text_of("table").partition("\n\n")
    assert "§" in rows
    assert "had fewer trials than it needs" in " ".join(notes.split())
    assert "1,234" in rows + notes
    assert r"\S{}" in text_of("latex")
    assert {"shortfall", "steps"} <= set(text_of("csv").splitlines()[0].split(","))
    for each in json.loads(text_of("json")):
        assert (bool(each["shortfall"]), each["steps"]) == (each["agent"].startswith("short"), 1234)


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (comparisons.radar, {"metrics": ["correctness", "steps", "correctness_over_phi_star"]}),
        (comparisons.critical_difference_diagram, {"across_tasks": True}),
        (comparisons.performance_profiles, {"aggregate": True}),
    ],
)
def test_every_chart_has_the_mark(draw, options):
    figure = draw(mass.compare(RESULTS, **options))
    texts = [text.get_text() for each in (*figure.legends, *figure.axes) for text in each.texts]
    assert [each.split()[0] for each in texts if "§" in each] == ["§short"]
    assert NOTE in " ".join(figure.get_supxlabel().split())


def test_a_verdict_says_that_a_rival_had_too_little(tmp_path, monkeypatch):
    page = page_text(RESULTS, tmp_path / "page.html", monkeypatch)
    assert "whole is best on both tasks." in page
    assert "is clear. But §short had less than it needs." in page


def test_clear_is_in_every_format():
    estimates = mass.compare(RESULTS[:2], "correctness")
    assert json.loads(mass.tabulate(estimates, "json"))[0]["versus"][0]["clear"] is True
    header, first, _ = (line.split(",") for line in mass.tabulate(estimates, "csv").splitlines())
    assert first[header.index("clear")] == "True"
    frame = mass.to_frame(estimates)
    assert (list(frame.leads), list(frame.clearly_beats)) == ([True, False], ["short", ""])
    assert "| **3.05" in mass.tabulate(estimates, "markdown")


def test_every_measure_of_a_result_is_a_metric():
    spreads = {k for k, kind in mass.Result.__annotations__.items() if kind == Spread | None}
    assert spreads == set(DIRECTIONS)


@pytest.mark.parametrize(("yardstick", "mean"), [("phi_star", 3.05 / 2), ("phi_prime", 3.05 / 2.5)])
def test_c_over_a_yardstick_is_a_metric(yardstick, mean):
    metric = f"correctness_over_{yardstick}"
    first = mass.compare(RESULTS, metric)[0]
    assert (first.runs, first.estimate, first.leads) == (6, pytest.approx(mean), True)
    assert f"*{mean:.2f} ±" in mass.tabulate(RESULTS, metric=metric)
    assert mass.compare(RESULTS, metric, across_tasks=True)[0].agent == "whole"
    line = mass.plot(SWEPT, "sweep", metric=metric).axes[0].lines[0]
    assert line.get_ydata()[0] == pytest.approx(mean)


def test_falls_are_a_metric_and_put_the_cap_into_c():
    falling = result("a", [0.1, 0.3], metric="fall_share")
    assert mass.compare(falling, "fall_share")[0].interval == (0, 1)
    assert is_capped(falling, "correctness_over_phi_star")


def test_online_steps_are_a_sample():
    assert is_sampled(result("a", [2.7], metric="online_steps"), "online_steps")
    assert not is_sampled(RESULTS[0], "correctness")


@pytest.mark.parametrize("options", [{}, {"across_tasks": True}, {"aggregate": True}])
def test_protocols_that_differ_are_in_a_note(options):
    results = [replace(each, trials=20) if each.agent == "whole" else each for each in RESULTS]
    for rows, how in [(mass.compare(results, **options), {}), (results, {"metric": "steps"})]:
        assert "Trials of whole: 20 " in mass.tabulate(rows, "markdown", **how)
