"""The smallest controller as a diagram, on a page and in a file."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import mass
from mass import MazeError
from mass.measures.profile import ControllerRule
from mass.show.maps.diagram import MOST_STATES, Diagram
from tests.pomdps import FORK


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_the_text_gives_each_rule_of_the_profile():
    rules = mass.analyze("woods101", memory=True, quick=True).controller_to_be_optimal
    states = mass.render("woods101", "controller").text().split("\n\nstate ")[1:]
    assert len(states) == 2
    for rule in rules:
        then = "stay" if rule.next_state == rule.state else f"go to state {rule.next_state}"
        [line] = [
            each
            for each in states[rule.state].replace("\n    ", " ").splitlines()
            if rule.percept in each
        ]
        assert line.startswith(f"  {rule.move} and {then}, on ")


@pytest.mark.parametrize("sensor", ["8", "E,W", "radius:2", "none"])
def test_each_percept_is_a_picture_of_the_cells_in_sight(sensor):
    rules = mass.analyze(
        "woods100", memory=True, quick=True, sensor=sensor
    ).controller_to_be_optimal
    svg = mass.render("woods100", "controller", sensor=sensor).svg()
    walls = sum(rule.percept.count("#") for rule in rules)
    assert svg.count('fill="#262626"') == walls + bool(walls)  # One more is in the legend.


def test_the_command_draws_a_model_and_a_noisy_maze(run):
    Path("<b>.POMDP").write_text(FORK)
    assert run("render", "<b>.POMDP", "--map", "controller", "-o", "fork.svg").exit_code == 0
    assert {"<b>", "start", "to 1"} <= set(texts(Path("fork.svg").read_text("utf-8")))
    noisy = "render", "woods100", "maze7", "--map", "controller", "--effector-noise", 0.25
    assert run(*noisy).stdout.count("within 1% of the optimum") == 2
    assert run(*noisy, "-o", "both.png").exit_code == 0
    with Image.open("both.png") as image:
        assert image.height > image.width > 800


@pytest.mark.parametrize("option", [{"effector_noise": 0.1}, {"tolerance": 0.1}, {"cap": 5}])
def test_other_maps_refuse_its_options(option):
    with pytest.raises(MazeError, match="applies only to --map controller"):
        mass.render("woods100", "steps", **option)


def test_what_is_left_out_of_a_large_one_is_said():
    ring = [
        ControllerRule(state=n, percept="o", move="a", next_state=(n + 1) % 30) for n in range(30)
    ]
    many = [ControllerRule(state=0, percept=f"p{n}", move="a", next_state=0) for n in range(50)]
    scene = Diagram("big", ring + many, "a ring", None).scene()
    words = " ".join(
        getattr(each, "text", "") for *_, shapes in scene.flattened() for each in shapes
    )
    assert f"Only the first {MOST_STATES} states are drawn." in words
    assert "and 2 more" in words


def test_pages_show_the_controller_and_the_curve_only_with_memory(tmp_path):
    (tmp_path / "fork.POMDP").write_text(FORK)
    for source, memory in [
        ("woods101", True),
        (tmp_path / "fork.POMDP", True),
        ("woods101", False),
    ]:
        mass.report(source, tmp_path / "page.html", memory=memory, quick=True, force=True)
        page = (tmp_path / "page.html").read_text("utf-8")
        for part in ('id="controller"', 'id="memory-curve"', "window to be optimal"):
            assert (part in page) == memory


@pytest.mark.parametrize("suffix", [".json", ".dot", ".pg"])
def test_it_exports_as_a_plan_does(suffix, run):
    done = run("export", "maze10", "--memory", "-o", f"small{suffix}")
    assert "maze10: 3 states, 5.056 steps or fewer" in done.stderr
    assert "proven to be the smallest" in done.stderr
    if suffix == ".json":
        assert mass.score(mass.load("small.json"), "maze10").steps == pytest.approx(91 / 18)
    assert run("export", "maze10", "--memory", "-o", "maze10.csv").exit_code == 2


def test_misread_percepts_are_not_drawn():
    text = mass.render("woods100", "controller", sensor="E,W", detector_noise=0.01).text()
    assert "only a misreading gives are left out" in text
    assert "FF" not in text
