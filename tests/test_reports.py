import re
from pathlib import Path

import pytest

import mass


def test_the_table_of_published_mazes_is_current():
    def exact_columns(text):
        rows = [line.split(" | ") for line in text.splitlines() if line.startswith("|")]
        return [row[:9] + row[10:13] for row in rows]  # Not those that chance has a hand in.

    stored = (Path(__file__).parents[1] / "reports/published-mazes.md").read_text("utf-8")
    fresh = mass.tabulate(
        (mass.analyze(name, q_runs=0) for name in mass.builtin_names()), "markdown"
    )
    assert exact_columns(stored) == exact_columns(fresh)


@pytest.mark.parametrize("map", ["steps", "aliasing"])
def test_the_readme_pictures_are_current(map):
    def words(svg):
        return re.findall(r'fill="(#\w+)"|>([^<\n]+)<', svg)

    stored = (Path(__file__).parents[1] / f"docs/images/maze10-{map}.svg").read_text("utf-8")
    assert words(stored) == words(mass.render("maze10", map).svg())


def test_the_table_of_memory_is_current():
    def rows(text):
        return {line.split(" | ")[0]: line for line in text.splitlines() if line.startswith("|")}

    stored = rows((Path(__file__).parents[1] / "reports/memory.md").read_text("utf-8"))
    names = (name for name in mass.builtin_names() if name not in ("e3", "woods7"))  # the slow ones
    fresh = rows(mass.tabulate((mass.analyze(n, q_runs=0, memory=True) for n in names), "markdown"))
    assert fresh.items() <= stored.items()
