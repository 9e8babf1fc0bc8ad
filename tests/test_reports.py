"""What is stored in the repository against a fresh run, where chance has no hand in it."""

import csv
import re
from itertools import product
from pathlib import Path

import pytest

import mass
from mass.learners.catalogue import BUILT_IN
from mass.papers.catalogue import ITEMS
from mass.papers.leaderboard import stored_entries
from mass.show.pages.published import measures_of, published_records
from mass.show.tables.flat import flat
from mass.show.wording.glossary import PSI

ROOT = Path(__file__).parents[1]
REPORTS = ROOT / "reports"


def records(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def rows(text):
    return [line.split(" | ") for line in text.splitlines() if line.startswith("|")]


@pytest.fixture(scope="module")
def profiles():
    return {name: mass.analyze(name, q_runs=0) for name in mass.builtin_names()}


def test_every_item_has_its_page_and_its_pictures():
    links = re.findall(r"\]\((.+?)\)", "".join(p.read_text("utf-8") for p in REPORTS.glob("*.md")))
    assert {f"{item.name}.md" for item in ITEMS} <= set(links)
    assert [link for link in links if not (REPORTS / link).exists()] == []


def test_the_papers_tables_of_measures_are_current(run, monkeypatch):
    monkeypatch.setattr("mass.papers.agentp.measures.PSI_RUNS", 1)  # ψ is not compared.
    run("reproduce", "table7", "table9", "-o", "fresh", "--jobs", 1)
    for name in ("agentp-table-7.csv", "agentp-table-9.csv"):
        stored, fresh = (
            [row for row in records(folder / name) if row["row"] != "ψ"]
            for folder in (REPORTS, Path("fresh"))
        )
        assert len(fresh) > 50
        assert stored == fresh


def test_the_table_of_published_mazes_is_current(profiles):
    def exact_columns(text):
        return [row[:9] + row[10:15] for row in rows(text)]

    stored = (REPORTS / "published-mazes.md").read_text("utf-8")
    assert exact_columns(stored) == exact_columns(mass.tabulate(profiles.values(), "markdown"))


def test_the_figures_that_a_maze_is_set_beside_are_current(profiles):
    stored = {name: measures_of(record) for name, record in published_records().items()}
    assert stored.keys() == profiles.keys()
    for name, profile in profiles.items():
        fresh = measures_of(flat(profile))
        assert fresh == pytest.approx({k: v for k, v in stored[name].items() if k != PSI}, rel=1e-3)
    for name in ("woods102", "littman57"):  # ψ is slow, but the same seed gives the same figure.
        assert mass.analyze(name).psi == pytest.approx(stored[name][PSI])


def test_the_table_of_memory_is_current():
    stored = rows((REPORTS / "memory.md").read_text("utf-8"))
    names = (name for name in mass.builtin_names() if name not in ("e3", "woods7"))  # the slow ones
    fresh = rows(mass.tabulate((mass.analyze(n, q_runs=0, memory=True) for n in names), "markdown"))
    assert [row for row in fresh if row not in stored] == []


def test_the_report_on_windows_is_current(run, monkeypatch):
    monkeypatch.setattr(
        "mass.papers.windows.built_in", lambda: [mass.load("woods100"), mass.load("maze4")]
    )
    monkeypatch.setattr("mass.papers.windows._CORRIDORS", ())
    assert run("reproduce", "windows", "-o", "fresh", "--jobs", 1).exit_code == 0
    [*_, fresh] = rows(Path("fresh/windows.md").read_text("utf-8"))
    assert fresh[:2] == ["| woods100", "2"]
    assert fresh in rows((REPORTS / "windows.md").read_text("utf-8"))


def test_the_leaderboard_has_every_learner_and_none_beats_the_optimum(profiles):
    stored = stored_entries()
    assert sorted(entry[:3] for entry in stored) == sorted(product(profiles, BUILT_IN, (0, 0.25)))
    for entry in stored:
        if not entry.effector_noise:
            assert entry.phi_star == round(profiles[entry.maze].phi_star, 4)
            assert entry.correctness_over_phi_star_mean >= 1
        elif entry.phi_star_proven:  # to 0.1%, and a sample errs by up to 0.5%
            assert entry.correctness_over_phi_star_mean >= (0.99 if entry.sampled_runs else 0.999)


@pytest.mark.parametrize("map", ["steps", "aliasing"])
def test_the_readme_pictures_are_current(map):
    def words(svg):
        return re.findall(r'fill="(#\w+)"|>([^<\n]+)<', svg)

    stored = (ROOT / f"docs/images/maze10-{map}.svg").read_text("utf-8")
    assert words(stored) == words(mass.render("maze10", map).svg())


def test_the_report_on_failures_is_made_and_its_smallest_mazes_are_current(run, monkeypatch):
    mazes = [
        m for t in ("I", "II", "III") for m in mass.generate("8x8", 4, type=t, name=f"type-{t}")
    ]
    monkeypatch.setattr("mass.papers.failures.generate", lambda recipe: mazes)
    monkeypatch.setattr("mass.papers.failures.FAMILIES", {"acs2": "a", "cartographer": "b"})
    monkeypatch.setattr("mass.papers.failures.BUILT_IN", ["acs2", "random"])
    monkeypatch.setattr("mass.counterexamples.search._WORK", 2_000_000)
    assert run("reproduce", "failures", "-o", "fresh", "--jobs", 1).exit_code == 0
    text = Path("fresh/failures.md").read_text("utf-8")
    assert "cartographer has c / φ\\* = 1 on every maze" in " ".join(text.split())
    stored = [row[:-1] for row in rows((REPORTS / "failures.md").read_text("utf-8"))]
    assert [row[0] for row in rows(text)[-2:] if row[:-1] in stored] == ["| random", "| acs2"]
