import csv
import json
from dataclasses import replace

import pytest

import mass
from benchmarks import layouts
from mass.show.tables import cells
from mass.show.wording import phrases

HOSTILE = "=1+1_{ <b>|[red]\x1b[2J"


@pytest.fixture(scope="module")
def profile():
    return mass.analyze("woods102", q_runs=3)


def test_json_has_the_fixed_names(profile):
    (found,) = json.loads(mass.tabulate(profile, "json"))
    fixed = """name width height toroidal moves size empty_cells obstacles density phi max_steps
        aliasing_type cells_by_type states_by_type aliasing_number max_valency possible_moves
        phi_prime phi_prime_error phi_star phi_star_bounds phi_q psi psi_range memoryless_steps
        memoryless_stuck"""
    assert set(fixed.split()) <= found.keys()
    assert found == profile.to_dict()
    assert found["phi_star_bounds"] == [84 / 26, 84 / 26]
    assert json.loads(mass.tabulate([], "json")) == []


def test_csv_has_the_same_columns_whatever_was_computed(profile):
    text = mass.tabulate([mass.analyze("maze4", quick=True), profile], "csv")
    quick, full = csv.DictReader(text.splitlines())
    assert (quick["phi"], quick["psi"], quick["q_runs"]) == ("3.5", "", "")
    assert (full["cells_III"], full["q_runs"], full["longest_chain"]) == ("6", "3", "5")
    assert float(full["psi_upper"]) == profile.psi_range[1]


def test_a_frame_has_the_columns_of_the_csv(profile):
    for each in (profile, mass.analyze("maze4", quick=True)):
        header = mass.tabulate(each, "csv").splitlines()[0]
        assert list(mass.to_frame(each)) == header.split(",")
    assert mass.to_frame(profile).cells_II[0] == profile.cells_by_type["II"]


@pytest.mark.parametrize(
    ("format", "shown"),
    [
        ("table", r"=1+1_{ <b>|[red]\x1b[2J"),
        ("csv", r"'=1+1_{ <b>|[red]\x1b[2J"),
        ("markdown", r"| =1+1\_{ \<b\>\|\[red\]\\x1b\[2J |"),
        (
            "latex",
            r"=1+1\_\{ \textless{}b\textgreater{}\textbar{}{[}red{]}\textbackslash{}x1b{[}2J &",
        ),
    ],
)
def test_a_name_stays_text(profile, format, shown):
    text = mass.tabulate(replace(profile, name=HOSTILE), format)
    assert shown in text
    assert "\x1b" not in text


def test_latex_needs_no_unicode(profile):
    rough = mass.analyze(layouts.room(14), effort=0.002, q_runs=1)
    text = mass.tabulate([profile, rough], "latex")
    assert text.isascii()
    assert r"$\phi^*$" in text


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_estimates_bounds_and_caps_say_so(format):
    text = mass.tabulate(mass.analyze(layouts.room(14), effort=0.002, q_runs=1), format)
    for phrase in ("≈: sampled", "proven bounds", "‡ on ψ: the work budget", "cap of 1,000"):
        assert phrase in text


def test_bounds_are_rounded_outwards(profile):
    bounded = replace(profile, phi_star=None, phi_star_bounds=(2.009, 2.011))
    assert cells.phi_star(bounded).text() == "2.00 to 2.02"


def test_a_share_is_0_or_100_only_when_it_is():
    assert list(map(phrases.share, (0, 0.001, 0.4, 0.999, 1))) == [
        "0%",
        "<1%",
        "40%",
        ">99%",
        "100%",
    ]
