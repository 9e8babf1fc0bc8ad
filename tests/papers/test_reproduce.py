import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from mass import load_results
from mass.errors import MazeError
from mass.papers import exhibit, published
from mass.papers.catalogue import ITEMS, choose
from mass.papers.studies import Studies
from mass.show.tables.table import Cell


def figures(path):
    rows = csv.DictReader(Path(path).read_text("utf-8").splitlines())
    return {(row["row"], row["column"]): row for row in rows}


@pytest.mark.parametrize("words", [["table7"], ["Table", "7"], ["T7"], ["7"], ["agentp-table-7"]])
def test_a_table_is_named_as_people_type_it(words):
    assert [item.name for item in choose(words)] == ["agentp-table-7"]


def test_both_papers_are_the_default_and_the_leaderboard_is_apart():
    assert len(choose([])) == 10 + 6 + 1 + 1 + 5
    assert choose(["all"]) == list(ITEMS)
    assert [item.name for item in choose(["figure", "7"])] == ["alcs-figure-7"]
    with pytest.raises(MazeError, match="nothing to reproduce is called 'table6'"):
        choose(["table6"])


def test_each_criterion_can_pass_and_fail():
    # With 50 runs a side and sd 1, Welch's test parts means at 1.98 × √(2/50) = 0.397.
    assert not exhibit.means_differ((10, 1, 50), (10.39, 1, 50))
    assert exhibit.means_differ((10, 1, 50), (10.41, 1, 50))
    assert exhibit.means_differ((10, 0, 50), (11, 0, 50))
    # All of four against none is 2/70 likely by chance, and all of three 2/20.
    assert [exhibit.like_share(n, n, 0, n).agrees for n in (3, 4)] == [True, False]
    near, far = (exhibit.within("100", Cell(x), 0.1, share=True) for x in (91, 89))
    assert (near.agrees, far.agrees) == (True, False)
    assert [exhibit.among_runs(x, 5, (4, 6)).agrees for x in ("6.1", "6.2")] == [True, False]
    assert exhibit.same("", 3).agrees is None


def test_a_table_has_both_sides_and_resumes(run):
    command = ("reproduce", "table10", "-o", "out", "--runs", 2, "--jobs", 1)
    assert run(*command).exit_code == 0
    cell = figures("out/agentp-table-10.csv")["maze10, Gradual", "φ′"]
    assert (cell["published"], cell["ours"], cell["agrees"]) == ("5.11", "5.11", "True")
    assert "(agentp-table-10.md)" in Path("out/README.md").read_text("utf-8")
    page, runs = Path("out/agentp-table-10.md"), Path("out/runs/literature/runs.jsonl")
    whole, lines = page.read_bytes(), runs.read_text("utf-8").splitlines(keepends=True)
    page.unlink()
    runs.write_text("".join(lines[:30]) + lines[30][:40], "utf-8")  # as if killed while writing
    assert run(*command).exit_code == 0
    assert page.read_bytes() == whole
    resumed = runs.read_text("utf-8").splitlines(keepends=True)
    assert (resumed[:30], len(resumed)) == (lines[:30], 14 * 2 * 2)


def test_table_8_runs_every_system_that_it_quotes(run, monkeypatch):
    whole = Studies.classifier_system

    def brief(studies, maze, agent, protocol):
        shorter = replace(protocol, trials=20, final_trials=protocol.final_trials // 100)
        return whole(studies, maze, agent, shorter)

    monkeypatch.setattr(Studies, "classifier_system", brief)
    command = ("reproduce", "table8", "baselines", "-o", "out", "--runs", 2, "--jobs", 1, "--force")
    assert run(*command).exit_code == 0
    cells, stored = figures("out/agentp-table-8.csv"), load_results("out/runs/classifier-systems")
    quoted = [
        figure.split()[0]
        for row in published.table("agentp-table-8")
        for column in ("ZCSM", "XCSM and XCSMH", "ACS")
        for figure in filter(None, row[column].split("; "))
    ]
    means = {row: cell for (row, column), cell in cells.items() if column == "steps, mean"}
    assert sorted(cell["published"] for cell in means.values()) == sorted(quoted)
    ours = {f"{each.task}, {each.agent}": f"{each.online_steps.mean:.2f}" for each in stored}
    assert {row: cell["ours"] for row, cell in means.items()}.items() <= ours.items()
    for (row, column), cell in cells.items():
        if column == "N or rules" and "csm" in row:
            assert cell["ours"] == cell["published"]
    assert cells["maze7, xcsmh[preset=table8-maze7]", "steps, median run"]["agrees"] == "False"
    claim = "AgentP needs fewer trials than ZCSM, XCSM and XCSMH"
    assert cells[claim, "holds"]["our_detail"].startswith("10 of 10")
    rules = figures("out/baselines.csv")["maze4, xcs[preset=lanzi-maze4]", "rules"]
    assert rules["published"] == "1440"


def test_a_wrong_published_figure_is_caught_and_changes_nothing_of_ours(run, monkeypatch):
    table = published.table
    monkeypatch.setattr(published, "table", lambda name: [table(name)[0] | {"phi": "9.99"}])
    run("reproduce", "table9", "-o", "out", "--jobs", 1)
    first = table("agentp-table-9")[0]
    cell = figures("out/agentp-table-9.csv")["φ", first["maze"]]
    assert (cell["published"], cell["agrees"]) == ("9.99", "False")
    assert float(cell["ours"]) == float(first["phi"])


def test_a_folder_of_other_work_is_left_alone(run):
    Path("out").mkdir()
    Path("out/README.md").write_text("mine")
    assert "--force" in str(run("reproduce", "table9", "-o", "out").exception)
    forced = run("reproduce", "table9", "-o", "out", "--force")
    assert "README.md: was not written by MASS" in str(forced.exception)
    assert Path("out/README.md").read_text() == "mine"
    Path("out/README.md").rename("out/notes.md")
    marker = json.dumps({"format_version": 1, "seed": 5})
    Path("out/reproduction.json").write_text(marker)
    assert "another seed" in str(run("reproduce", "table9", "-o", "out").exception)
    assert run("reproduce", "table9", "-o", "out", "--force", "--jobs", 1).exit_code == 0
    assert Path("out/notes.md").read_text() == "mine"
