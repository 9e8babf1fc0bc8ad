import json
from dataclasses import replace
from pathlib import Path

import pytest

import mass


@pytest.fixture
def stored(run):
    agents = ("--agent", "agentp-gradual", "random")
    run("evaluate", "woods101", "maze7", *agents, "--runs", 3, "--trials", 30, "-o", "runs")


@pytest.mark.usefixtures("stored")
def test_one_measure_has_the_agents_side_by_side(run):
    text = run("tabulate", "runs", "--metric", "correctness", "--format", "markdown").stdout
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("|")]
    cells = {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows}
    assert cells["woods101"][:2] == ["2.90", "**2.90**"]
    assert cells["woods101"][2].startswith("†")
    assert cells["mean rank"][-2:] == ["1.00", "2.00"]
    records = json.loads(run("tabulate", "runs", "--metric", "rules", "--format", "json").stdout)
    assert [each["mean"] for each in records if each["agent"] == "agentp-gradual"] == [27, 21]


@pytest.mark.usefixtures("stored")
def test_a_new_name_stays_text(run):
    renamed = ("runs", "--rename", "random=R&D $x^$")
    latex = run("tabulate", *renamed, "--metric", "correctness", "--format", "latex").stdout
    assert r"R\&D \$x" in latex
    assert run("plot", *renamed, "-o", "curves.svg").exit_code == 0
    assert "R&amp;D $x^$" in Path("curves.svg").read_text("utf-8")


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("tabulate", "runs", "--metric", "rule"), "no metric 'rule'"),
        (("tabulate", "runs", "--rename", "randm=R"), "no agent or task 'randm'"),
        (("compare", "runs", "--rename", "random=agentp-gradual"), "two agents"),
        (("plot", "runs", "-o", "a.png", "--width", 0.1), "width"),
        (("plot", "runs", "-o", "a.doc"), ".pdf"),
    ],
)
def test_a_wrong_call_names_its_cause(run, arguments, cause):
    result = run(*arguments)
    assert result.exit_code
    assert cause in result.stderr + str(result.exception)


def test_figures_that_differ_by_rounding_alone_are_tied():
    [result] = mass.evaluate("woods101", "agentp-gradual", runs=3, trials=30)
    nudged = [replace(run, correctness=run.correctness + 1e-15) for run in result.history]
    other = replace(result, agent="other", history=tuple(nudged))
    [contrast] = mass.compare([result, other], "correctness")[0].versus
    assert (contrast.difference, contrast.equivalent) == (0, 1)
