"""Walking a maze on its page, in headless Chromium."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import mass
from benchmarks import layouts
from mass.problem.sources import problem_of
from mass.solvers import advice
from mass.solvers.expert import expert_of
from mass.training.trace import trace_with
from tests.show.screens import SCREENS

SEEDED = """{
  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}"""


def start_at(page, cell):
    """Begin a trial where the page's own draw would, if it fell on that cell."""
    page.evaluate(
        """([row, column]) => {
          const index = model.starts.map(cellOf).indexOf(row * data.columns + column);
          const random = Math.random;
          Math.random = () => (Math.random = random, (index + 0.5) / model.starts.length);
          begin();
        }""",
        list(cell),
    )


def said(page, part="status"):
    return page.inner_text(f"#play-{part}").replace("\xa0", " ")


def press(page, name):
    page.locator("#play").get_by_role("button", name=name, exact=True).press("Enter")


def test_a_reader_is_lost_asks_for_help_and_is_set_beside_the_optimal_agent(open_report):
    page = open_report("woods101", q_runs=0)
    start_at(page, (1, 4))
    assert said(page).endswith("##..#..#")
    assert "(1, 4)" not in page.inner_text("#play").replace("\xa0", " ")
    assert page.locator("#play .belief path").count() == 0
    press(page, "Where might I be?")
    assert said(page, "belief") == "You might be in any of 2 cells: (1, 2) at 50%, (1, 4) at 50%."
    lit = page.locator("#play .belief path").evaluate_all(
        "all => all.map(p => p.getAttribute('d'))"
    )
    assert lit == ["M2 1h1v1h-1z", "M4 1h1v1h-1z"]
    press(page, "Best move")
    assert said(page, "advice").startswith("Best move: SE or SW. It is proven")
    page.keyboard.press("ArrowRight")
    assert said(page, "belief") == "You can only be in (1, 5)."
    for key in ("ArrowUp", "a", "z", "ArrowDown"):  # The first meets a wall.
        page.keyboard.press(key)
    assert said(page) == (
        "You started in (1, 4), and reached food in 5 steps. "
        "The optimal agent takes 4 steps from there."
    )
    assert page.get_attribute("#play .own-path", "d").count("l") == 2 * 4
    page.keyboard.press("ArrowUp")
    assert "5 steps" in said(page)
    press(page, "New start")
    assert said(page).startswith("You are on a hidden start.")
    assert page.get_attribute("#play .own-path", "d") == ""


def test_it_is_played_by_touch_with_the_map_and_the_moves_on_one_screen(open_report):
    page = open_report("woods101", q_runs=0)
    for screen in SCREENS:
        page.set_viewport_size(screen)
        start_at(page, (1, 4))
        page.evaluate("play.scrollIntoView()")
        for each in ("#pad", "#play-view", "#play-map svg", "#play-tools", "#play-status"):
            expect(page.locator(each)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        for point in ("SW", "S"):
            page.get_by_label(f"Move {point}", exact=True).tap()
        assert "reached food in 2 steps. The optimal agent takes 4" in said(page)
        assert "You were lucky" in said(page)


@pytest.mark.parametrize(
    ("maze", "conditions"),
    [("e2", {}), ("woods102", {"sensor": "4"}), ("maze10", {"starts": "1,2 3,5 1,6 3,7"})],
)
def test_after_any_history_the_page_believes_and_advises_as_the_expert(
    open_report, maze, conditions
):
    page = open_report(maze, q_runs=0, **conditions)
    page.evaluate(SEEDED)
    walks = page.evaluate(
        """() => model.starts.map((start) => {
          const trial = new Trial(start);
          const seen = [];
          while (!isEnd(trial.state) && seen.length < 6) {
            const { moves, standing } = adviceFor(trial.belief);
            const move = pick([...data.moves.keys()]);
            seen.push([trial.percept, [...trial.belief], moves, standing, move]);
            trial.step(move);
          }
          return seen;
        })"""
    )
    expert = mass.expert(maze, **conditions)
    for walk in walks:
        last = belief = None
        for percept, chances, best, standing, move in walk:
            _, belief = expert(tuple(map(".#QFGE".index, percept)), last, belief)
            weights = np.array(belief.weights) / sum(belief.weights)
            assert dict(chances) == pytest.approx(dict(zip(belief.states, weights, strict=True)))
            assert (tuple(best), standing) == (belief.best, "proven")
            last = move
    steps = page.evaluate("model.starts.map((each) => advisedTrials(each).trials[0].steps.length)")
    assert np.mean(steps) == pytest.approx(mass.analyze(maze, q_runs=0, **conditions).phi_star)


@pytest.mark.parametrize(
    "noise",
    [
        {"effector_noise": 0.25},
        {"effector_noise": 0.3, "slip": "sideways"},
        {"detector_noise": 0.03, "sensor": "4"},
    ],
)
def test_under_noise_the_advice_takes_the_optimums_steps(open_report, noise):
    page = open_report("woods101", effort=0.05, **noise)
    page.evaluate(SEEDED)
    steps = page.evaluate(
        "model.starts.flatMap((each) => advisedTrials(each).trials.map((t) => t.steps.length))"
    )
    lower, upper = mass.analyze("woods101", effort=0.05, **noise).phi_star_bounds
    assert 0.98 * lower < np.mean(steps) < 1.02 * upper < 1.1 * lower
    press(page, "Best move")
    assert "is not proven" in said(page, "advice")
    press(page, "Give up")
    assert re.search(r"≈\d\.\d steps from there. That is the mean of 1,000 sampled", said(page))


def test_an_enemy_ends_the_trial_and_a_guess_says_so(open_report):
    page = open_report(mass.parse("; geometry: toroidal\n; moves: 4\n..EF.."), quick=True)
    assert page.locator("#pad button").count() == 4
    start_at(page, (0, 0))
    press(page, "Best move")
    assert "only a guess" in said(page, "advice")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert "met an enemy after 2 steps. An agent that takes this page's advice" in said(page)


def test_the_advice_keeps_to_its_limit_and_lists_the_experts_own_beliefs_first(monkeypatch):
    problem = problem_of("e2", {})
    rng = np.random.default_rng(0)
    whole = advice.advice_of(expert_of(problem), problem.pomdp, rng)
    monkeypatch.setattr(advice, "MOST_WEIGHTS", 150)
    some = advice.advice_of(expert_of(problem), problem.pomdp, rng)
    assert some == whole[: len(some)] != whole
    assert sum(len(each.cells) for each in some) <= 150
    expert = expert_of(problem)
    starts = map(problem.place_of, problem.pomdp.starts)
    trials = (trace_with(expert, problem, expert, start, 0) for start in starts)
    met = {step.memory.states for trial in trials for step in trial.steps}
    assert {cells for cells in met if len(cells) > 1} <= {each.cells for each in some}


def test_a_maze_too_large_to_walk_says_so(tmp_path):
    mass.report(layouts.room(110), tmp_path / "page.html", quick=True)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "can hold a walk in a maze of up to 10,000 empty cells" in page
    assert "model" not in json.loads(re.search('id="cells">(.*?)</script>', page)[1])


def test_the_advice_stops_at_its_budget_where_enemies_are_unseen(monkeypatch):
    maze = mass.parse("#######\n#..E..#\n#.#.#.#\n#F..E.#\n#..Q.G#\n#######")
    problem = problem_of(maze, {"sensor": "none"})
    proofs = []
    monkeypatch.setattr("mass.solvers.expert.any_is_lost", lambda *given: proofs.append(given))
    monkeypatch.setattr(advice, "_WORK", 20_000)
    found = advice.advice_of(expert_of(problem), problem.pomdp, np.random.default_rng(0))
    assert 1 < len(found) < advice.MOST_BELIEFS / 2
    assert len(proofs) <= 1  # Each is slow, and needless for a belief that is quickly solved.
