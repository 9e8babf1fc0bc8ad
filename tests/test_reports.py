from pathlib import Path

import mass


def test_the_table_of_published_mazes_is_current():
    def exact_columns(text):
        rows = [line.split(" | ") for line in text.splitlines() if line.startswith("|")]
        return [row[:9] + row[10:11] for row in rows]  # Not those that chance has a hand in.

    stored = (Path(__file__).parents[1] / "reports/published-mazes.md").read_text("utf-8")
    fresh = mass.tabulate(
        (mass.analyze(name, q_runs=0) for name in mass.builtin_names()), "markdown"
    )
    assert exact_columns(stored) == exact_columns(fresh)
