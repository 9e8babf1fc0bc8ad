"""What each web page says first."""

import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

import mass
from mass.experiments.results import Run, summarise
from mass.show.pages.published import Standing, beside_published
from mass.show.tables.profiles import profile_table
from mass.show.wording import difficulty, glossary
from tests.experiments.statistics import invented
from tests.samples import HOSTILE, T_MAZE


def words_of(path):
    page = Path(path).read_text("utf-8")
    page = re.sub(r"<(script|style)\b.*?</\1>|</?b>", "", page, flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.fixture
def words(tmp_path, monkeypatch):
    """The text of a report. A page of results is made without its charts, which are slow."""
    monkeypatch.setattr("mass.show.pages.result_charts.chart_sections", lambda results: ())

    def made(subject, **settings):
        mass.report(subject, tmp_path / "page.html", force=True, **settings)
        return words_of(tmp_path / "page.html")

    return made


@pytest.fixture(scope="module")
def result():
    """A result on woods101, whose optimum is 2.9, with runs that ended at these steps."""
    [setting] = mass.evaluate("woods101", "random", runs=1, trials=1)

    def made(agent, steps, task="woods101"):
        runs = (
            Run(run=n, correctness=c, error=None if c else "ValueError")
            for n, c in enumerate(steps)
        )
        return summarise(replace(setting, agent=agent, task=task), runs)

    return made


def test_a_maze_is_graded_and_set_beside_the_published_ones(words):
    text = words("woods102")
    opening = text[: text.index("An agent starts")]
    assert "Hard: without memory, the best deterministic policy never reaches food" in opening
    assert "33 other published mazes, its memory gap is higher than in 27 of 33." in opening
    assert "with seed 0" in text
    assert "φ^Q" not in text


def test_a_verdict_on_deterministic_policies_says_what_a_stochastic_one_can_do():
    assert difficulty.grade(mass.analyze("woods101", q_runs=0)).reason == (
        "without memory, the best deterministic policy never reaches food from 4 of 10 starts. "
        "The best stochastic one found takes 4.30 steps against the optimum's 2.90"
    )


@pytest.mark.parametrize(
    ("maze", "settings", "word"),
    [
        ("maze4", {"q_runs": 1}, "Easy"),
        ("sutton", {"q_runs": 3}, "Moderate"),
        ("maze4", {"quick": True}, "Probably easy"),
        ("woods101", {"quick": True}, "Probably hard"),
    ],
)
def test_a_grade_is_no_surer_than_its_figures(maze, settings, word):
    assert difficulty.grade(mass.analyze(maze, **settings)).word == word


def test_stochastic_steps_say_that_they_include_the_cost_of_enemies(words):
    maze, said = mass.parse(T_MAZE), "meeting an enemy adds 1,000 steps"
    assert words(maze, q_runs=0).count(said) >= 2  # in the opening, and among the measures
    profiles = [mass.analyze(each, q_runs=0) for each in (maze, "woods101")]
    assert said in mass.tabulate(profiles, "markdown")
    assert said not in mass.tabulate(profiles[1:], "markdown")


def test_the_median_run_is_told_from_all_runs_together(words):
    text = words("littman57")
    assert "Easy: it needs no memory, and Q-learning finds a good policy in its median run" in text
    assert re.search(r"median run\. Over all 11 together, .{,40} 16% of starts never arrive", text)
    assert "†" not in text


def test_one_run_has_no_median_and_no_range(words):
    assert not re.search(r"median of|runs range|\b1 runs", words("woods101", q_runs=1))
    table = mass.tabulate(mass.analyze("woods101", q_runs=1))
    assert not re.search("median|range", table)


def test_psi_is_not_compared_if_it_was_taken_otherwise(words):
    text = words("woods101", q_runs=1, alpha=0.5)
    assert "ψ is not set beside theirs" in text
    assert "learning complexity ψ is" not in text


@pytest.mark.parametrize(
    ("value", "place"),
    [
        (0.5, "lower than in all 4"),
        (1.001, "the lowest, as in 2 of the 4"),
        (2, "higher than in 2 of 4, equal in 1"),
        (2.5, "higher than in 3 of 4"),
        (4, "higher than in all 4"),
    ],
)
def test_a_place_among_the_published_mazes(value, place):
    assert Standing(glossary.GAP, value, {"a": 1, "b": 1, "c": 2, "d": 3}).place == place


@pytest.mark.parametrize(
    "options", [{"sensor": "4", "starts": [(1, 1)], "memory": True}, {"effector_noise": 0.2}]
)
def test_every_column_of_a_set_is_explained(options):
    profile = mass.analyze("woods101", q_runs=2, **options)
    headings = {each.heading for each in profile_table([profile]).columns}
    assert headings - glossary.MAZE_COLUMNS.keys() == {"maze"}


def test_a_pomdp_opens_with_what_its_policies_are_worth(run):
    run("export", "woods101", "-o", "woods.POMDP")
    assert run("report", "woods.POMDP", "-o", "page.html").exit_code == 0
    assert "need different actions; the best policy is worth" in words_of("page.html")


def test_a_set_names_its_refused_mazes_and_tells_namesakes_apart(run):
    for folder, grid in {"a": "..F", "b": "F..."}.items():
        Path(folder).mkdir()
        Path(folder, "maze-0001.txt").write_text(grid)
    Path("a/<b>bare.txt").write_text("###\n#.#\n###")
    assert run("report", "a", "b", "--quick", "-o", "page.html").exit_code != 0
    text = words_of("page.html")
    assert "Of these mazes, 2 are probably easy." in text
    assert "refused, and is in no figure here: a/<b>bare.txt: no food" in text
    assert "a/maze-0001 probably easy 3×1" in text
    assert "b/maze-0001 probably easy 4×1" in text


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ([2.9, 3, 3.1] * 2, [9, 10, 11] * 2, "a is best on woods101. Its lead over every other"),
        ([3, 5, 7], [3.2, 5.1, 7.3], "No agent is shown to lead on woods101. The lowest mean, "
         "which is no verdict, is that of a."),
        ([6], [5.8], "With a single run, there is no telling whether a lead is luck"),
        ([5.8] * 2, [5.8] * 2, "a and b tie on woods101, and no agent does worse. Steps to food "
         "are 2.00 times the optimum's."),
        ([None], [None], "No run came to its end"),
    ],
)  # fmt: skip
def test_results_open_with_who_is_best_and_how_surely(words, result, first, second, said):
    assert said in words([result("a", first), result("b", second)])[:250]


def test_results_state_what_is_missing(words, result):
    whole = [result(agent, [3, 4, 5]) for agent in ("a", HOSTILE)]
    assert "No run is missing" in words(whole)
    text = words([*whole, result("a", [3, None], "other")])
    assert "No run is missing" not in text
    assert f"{HOSTILE} has no runs on 1 of the 2 tasks: other." in text
    assert "Some have fewer than 3 runs: a on other has 2." in text
    assert "1 run that failed (1 of 2 by a on other)" in text


def test_results_state_their_conditions_and_refused_mazes(run, words):
    Path("bare.txt").write_text("###\n#.#\n###")
    given = "--agent", "random", "--runs", 2, "--trials", 3, "--seed", 7, "--effector-noise", 0.25
    run("evaluate", "woods1", "bare.txt", *given, "-o", "out")
    opening = words("out").partition("Who leads on each task")[0]
    for said in ("on each task: 2.", "Seed: 7.", "effector noise 0.25", "bare.txt: no food"):
        assert said in opening
    assert "There is no noise" not in opening


def test_a_maze_opens_with_its_reward_its_slip_its_enemies_and_what_is_left_out(words):
    maze = mass.parse("; geometry: flat\n; moves: 4\nE...F#.")
    text = words(maze, quick=True, reachable_only=True, effector_noise=0.1, slip="sideways")
    opening = text[: text.index("an agent that")]
    for said in ("reward of 1,000", "at right angles", "onto an enemy", "1 empty cell cut off"):
        assert said in opening


def test_a_maze_that_is_hard_by_its_bounds_is_set_beside_the_others_by_the_same():
    known = mass.analyze("woods101", q_runs=0)
    bounded = replace(known, phi_star=None, memory_gap=None, phi_star_bounds=(2.8, 3.0))
    first = beside_published(mass.load("woods101"), bounded)["standings"][0]
    assert (first.measure, first.least) == (glossary.GAP, 1.43)  # 4.3 / 3
    assert first.place.startswith("higher than in at least")


def test_noise_on_only_some_mazes_is_in_their_labels(words):
    noises = {"calm": 0.0, "slippery": 0.25}
    text = words(
        invented.result(agent, [steps + run / 10 for run in range(6)], task, under=under)
        for task, under in ((k, {"effector_noise": v}) for k, v in noises.items())
        for agent, steps in ({"a": 3, "b": 9} if task == "calm" else {"a": 9, "b": 3}).items()
    )
    assert "a is best on calm." in text
    assert "b is best on slippery[effector_noise=0.25]." in text
    assert "slippery[effector_noise=0.25] b 3.25" in text.partition("Who leads on each task")[2]
