"""Tables as LaTeX, compiled by pdflatex on A4."""

import re
from dataclasses import replace

import numpy as np
import pytest

import mass
from mass.show.tables.table import Cell, Table, figures, words
from tests.experiments.statistics.invented import result
from tests.samples import HOSTILE
from tests.show.pdflatex import log_of, printed_text

LONG_AGENT = "my_package.agents:RecurrentLearner[learning_rate=0.0003,hidden_units=256,window=16]"


def test_the_check_fails_on_a_table_that_is_too_wide_or_too_long(tmp_path):
    wide = r"\begin{tabular}{l}" + "wide " * 40 + r"\end{tabular}"
    long = r"\begin{tabular}{l}" + r"long \\" * 120 + r"\end{tabular}"
    assert re.findall(r"Overfull \\(.)box", log_of([wide, long], tmp_path)) == ["h", "v"]


def test_a_small_table_is_one_plain_tabular():
    lines = Table([words("a", "xy"), figures("b", [1, 2])]).text("latex").splitlines()
    assert lines == [
        *(r"\begin{tabular}{lr}", r"\hline", r"a & b \\", r"\hline"),
        *(r"x & 1 \\", r"y & 2 \\", r"\hline", r"\end{tabular}"),
    ]


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_a_long_wide_table_keeps_every_cell_and_repeats_its_names(tmp_path, size):
    names = [f"row{n}x" for n in range(120)]
    numbers = [
        figures(f"column {c}", [100_000 + 120 * c + n for n in range(120)]) for c in range(20)
    ]
    text = printed_text([Table([words("name", names), *numbers]).text("latex")], tmp_path, size)
    assert sorted(map(int, re.findall(r"\d{6}", text))) == list(range(100_000, 102_400))
    assert text.count("row119x") == text.count("row0x") > 1


def test_every_commands_table_fits(tmp_path):
    agents = {"a": 3, LONG_AGENT: 7, HOSTILE: 9, "迷路の学習器": 11, "WWWW" * 12: 13, "f": 15}
    results = [
        result(agent, [steps + 0.1 * run for run in range(6)], task, under=under)
        for task in ("m", "Labyrinthe-à-l'étage/" * 4)
        for under in ({"effector_noise": 0.0}, {"effector_noise": 0.25, "sensor": "radius:2"})
        for agent, steps in agents.items()
    ]
    profile = mass.analyze("woods101", q_runs=1, memory=True)
    tables = [
        mass.tabulate(results, "latex"),
        mass.tabulate(results, "latex", metric="correctness"),
        mass.tabulate(results, "latex", sweep=True),
        mass.tabulate(mass.compare(results), "latex"),
        mass.tabulate(mass.compare(results, across_tasks=True), "latex"),
        mass.tabulate(mass.compare(results, aggregate=True), "latex"),
        mass.tabulate([replace(profile, name=name) for name in agents], "latex"),
        mass.trace(mass.expert("woods101"), "woods101", (3, 1)).text("latex"),
        mass.train("woods101", "agentp-gradual", trials=50).text("latex"),
    ]
    assert "[U+8FF7]" in printed_text(tables, tmp_path)


def test_tables_of_any_text_fit(tmp_path):
    rng = np.random.default_rng(0)
    alphabets = ["WM@%", "il. ", "0123456789", "ab_[=], ", "φ*′≈†±", "mw", "迷é😀ж"]

    def text(longest):
        alphabet = list(alphabets[rng.integers(len(alphabets))])
        return "".join(rng.choice(alphabet, rng.integers(longest)))

    def table():
        rows = rng.choice([0, 3, 37, 60])
        longest = rng.choice([4, 12, 50])
        columns = [
            (words, figures)[rng.integers(2)](
                text(longest), [Cell(text(longest), best=rng.random() < 0.3) for _ in range(rows)]
            )
            for _ in range(rng.integers(1, 9))
        ]
        return Table(columns, [text(200)], keys=int(rng.integers(len(columns) + 1)))

    assert "continued" in printed_text([table().text("latex") for _ in range(40)], tmp_path)


def test_no_character_stops_pdflatex_or_is_lost(tmp_path):
    ranges = [(0x20, 0x250), (0x370, 0x400), (0x2000, 0x2070), (0x2190, 0x2270)]
    characters = [chr(code) for low, high in ranges for code in range(low, high)]
    lines = ["".join(characters[at : at + 12]) for at in range(0, len(characters), 12)]
    text = printed_text([Table([words("name", lines)]).text("latex")], tmp_path)
    assert "[U+0105]" in text  # ą, whose accent the fonts lack
    assert "[U+00E9]" not in text  # é


def test_a_raw_name_is_passed_on_even_where_it_wraps():
    name = r"\textsc{Q-learning-with-a-long-name}$_{\alpha=0.5,\gamma=0.95}^{\mathrm{tabular}}$"
    latex = mass.tabulate([result("a", [3, 4])], "latex", rename={"a": name}, raw_latex=True)
    assert rf"\strut {name}\strut" in latex
