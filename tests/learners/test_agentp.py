import csv
from pathlib import Path

import numpy as np
import pytest

import mass
from mass.experiments.protocol import Protocol
from mass.experiments.run import make_run
from mass.experiments.tasks import task_of
from mass.learners.agent import agent_from
from mass.learners.agentp import cycle
from mass.learners.agentp.agent import Gradual, SelfAdjusting
from mass.learners.agentp.population import FAR, UNFIXED, create
from mass.learners.core.percepts import FIRST_PERCEPT, GOAL
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces
from mass.problem.sources import problem_of

with (Path(__file__).parents[1] / "data" / "published.csv").open() as rows:
    RULES = {r["name"]: int(r["agentp_rules"]) for r in csv.DictReader(rows) if r["agentp_rules"]}
EASY = sorted(RULES.keys() - {"littman57"})
MODES = ["agentp-self-adjusting", "agentp-gradual"]
PERCEPTS = dict(zip("ABCDE", range(FIRST_PERCEPT, 99), strict=False)) | {"F": GOAL}
LETTERS = {number: letter for letter, number in PERCEPTS.items()}


class Example:
    """An agent set up as in the paper's examples: "A0 5 B?" is a rule, with ? for no ID."""

    def __init__(self, mode, valencies, rules, **settings):
        self.agent = mode(Spaces("01234567", [[0]], 1), np.random.default_rng(0), **settings)
        self.agent.prepare(16)
        self.arrays = self.agent.arrays
        for letter, valency in valencies.items():
            self.arrays.percepts["valency"][PERCEPTS[letter]] = valency
        self.numbers = [self.add(rule) for rule in rules]

    def add(self, text):
        (percept, id), move, (result, result_id) = text.split()
        ids = [UNFIXED if each == "?" else int(each) for each in (id, result_id)]
        rule = create(self.arrays, PERCEPTS[percept], int(move), PERCEPTS[result], ids[0])
        self.arrays.rules["id"][rule] = ids
        return rule

    def coming_from(self, index, sure=True):
        self.arrays.state.previous, self.arrays.state.sure = self.numbers[index], sure
        return self

    def coming_from_nowhere(self):
        self.arrays.state.previous = self.arrays.state.trail = 0
        return self

    def walk(self, *steps):
        for percept, move, result in steps:
            food = result == "F"
            made = Transition(
                PERCEPTS[percept], int(move), 1000.0 * food, PERCEPTS[result], food, False, food
            )
            cycle.learn(self.arrays, self.agent.percepts, made, self.agent.rng)
        return self

    def rules(self):
        def end(rule, side):
            return LETTERS[rule.percept[side]] + str(rule.id[side]).replace("-1", "?")

        return {f"{end(r, 0)} {r.move} {end(r, 1)}": r for r in self.arrays.rules if r.alive}


@pytest.mark.parametrize("mode", [SelfAdjusting, Gradual])
def test_two_cells_that_lead_to_one_percept_split_it(mode):
    given = mode, {"A": 2}, ["A0 5 B?", "C? 1 A1"]
    example = Example(*given, patience=0, votes=1).coming_from(1).walk("A5B")
    rules = example.rules()
    assert example.arrays.percepts["valency"][PERCEPTS["B"]] == 2
    assert rules.keys() == {"A0 5 B0", "A1 5 B1", "C? 1 A1"}
    assert [rules[each].arrow[1] for each in ("A0 5 B0", "A1 5 B1")] == [True, True]
    # By default the evidence of IDs alone has to be repeated first.
    assert not any("B0" in rule for rule in Example(*given).coming_from(1).walk("A5B").rules())


def test_self_adjusting_passes_an_id_back_and_then_corrects_it_by_trust():
    example = Example(SelfAdjusting, {"A": 3, "B": 3, "C": 3}, ["A? 5 B?", "B2 6 C?", "B1 3 D?"])
    assert "A? 5 B2" in example.walk("A5B", "B6C").rules()
    example.arrays.state.previous = 0
    assert "A? 5 B1" in example.walk("A5B", "B3D").rules()


def test_gradual_changes_nothing_when_it_is_not_sure():
    example = Example(Gradual, {"A": 3, "B": 3, "C": 3}, ["A? 5 B?", "B2 6 C?"])
    assert example.walk("A5B", "B6C").rules().keys() == {"A? 5 B?", "B2 6 C?"}


@pytest.mark.parametrize(("sure", "expected"), [(True, "E3 2 A?"), (False, "E? 2 A?")])
def test_gradual_passes_an_id_on_only_when_sure(sure, expected):
    example = Example(Gradual, {"A": 2, "B": 2, "E": 4}, ["B1 1 E3", "E? 2 A?"])
    assert example.coming_from(0, sure).walk("E2A").rules().keys() == {"B1 1 E3", expected}


def test_one_move_with_two_results_splits_its_start():
    assert Example(Gradual, {}, []).walk("A1B", "A1C").rules().keys() == {"A0 1 B?", "A1 1 C?"}


def test_distances_spread_back_from_food_and_are_reset_when_not_borne_out():
    example = Example(Gradual, {}, []).walk("A1B", "B2F")
    assert [rule.distance for rule in example.rules().values()] == [FAR, 1]
    assert example.walk("A1B").rules()["A? 1 B?"].distance == 2
    example.rules()["B? 2 F?"].distance = 2
    assert [rule.distance for rule in example.walk("A1B").rules().values()] == [FAR, FAR]


@pytest.mark.parametrize("name", [*RULES, "maze10"])
def test_a_perfect_map_scores_phi_prime(name):
    task = task_of(problem_of(name, {}), map(agent_from, MODES))
    assert task.perfect_map_steps == pytest.approx(
        dict.fromkeys((SelfAdjusting, Gradual), task.facts.phi_prime), abs=0.006
    )


def test_both_modes_solve_twelve_mazes_with_the_published_rule_counts():
    assert len(EASY) == 12
    for result in mass.evaluate(EASY, MODES, runs=5, until_converged=True):
        assert (result.optimal_runs, result.solved_runs, result.converged_runs) == (5, 5, 5)
        assert result.values("rules") == [RULES[result.task]] * 5


def test_the_two_hard_mazes():
    def optimal(mazes, agent, **settings):
        return [each.optimal_runs for each in mass.evaluate(mazes, agent, every=1000, **settings)]

    hard = ["littman57", "maze10"]
    gradual = optimal(hard, "agentp-gradual")
    assert min(gradual) >= 30
    assert optimal("maze10", "agentp-self-adjusting")[0] < gradual[1]
    assert min(optimal(hard, "agentp-gradual", settings={"stall_reset": True})) >= 48


def test_bumping_on_woods100_gives_the_papers_twenty_steps_a_trial():
    def steps_a_trial(**settings):
        protocol = {"trials": 20_000, "every": 20_000, "count_explore": True, "explore_cap": 10**4}
        [result] = mass.evaluate("woods100", MODES[1], runs=1, settings=settings, **protocol)
        assert result.rules.mean == RULES["woods100"]  # A bump makes no rule.
        return result.steps.mean / result.trials

    # From 1, 2 and 3 cells away, a walk takes 5, 8 and 9 open moves, or 24, 40 and 48 of all eight.
    assert steps_a_trial() == pytest.approx((22 / 3 + 7 / 3) / 2, rel=0.03)
    assert steps_a_trial(bumps=True) == pytest.approx((112 / 3 + 7 / 3) / 2, rel=0.03)


@pytest.mark.parametrize("mode", [SelfAdjusting, Gradual])
@pytest.mark.parametrize(("on", "expected"), [(True, "A1 1 C?"), (False, "A? 1 C?")])
def test_elimination_gives_the_last_id(mode, on, expected):
    example = Example(mode, {"A": 2}, ["A0 1 B?", "A? 1 C?"], elimination=on)
    assert expected in example.walk("A1C").rules()


@pytest.mark.parametrize("mode", [SelfAdjusting, Gradual])
@pytest.mark.parametrize(
    ("on", "arrows"),
    [(True, {"A0 2 B", "A1 2 C", "A2 2 D"}), (False, {"A0 1 B", "A1 1 C", "A2 2 D"})],
)
def test_arrows_move_to_the_latest_proof(mode, on, arrows):
    example = Example(mode, {}, [], move_arrows=on).walk("A1B", "A1C")
    for rule in ("A0 2 B?", "A1 2 C?"):
        example.add(rule)
    rules = example.coming_from_nowhere().walk("A2D").rules()
    # The end's ID is left out: Self-Adjusting also splits B, which two moves from A0 reach.
    assert {text[:-1] for text, rule in rules.items() if rule.arrow[0]} == arrows


@pytest.mark.parametrize(("on", "expected"), [(True, "C? 1 A0"), (False, "C? 1 A?")])
def test_gradual_corrects_its_whole_trail_or_one_step(on, expected):
    rules = ["C? 1 A?", "A0 2 B1", "B1 3 D?"]
    example = Example(Gradual, {"A": 2, "B": 2}, rules, whole_trail=on)
    assert expected in example.walk("C1A", "A2B", "B3D").rules()


@pytest.mark.parametrize(("on", "expected"), [(True, "C? 1 A?"), (False, "C? 1 A0")])
def test_gradual_withdraws_ids_that_a_step_contradicts(on, expected):
    rules = ["C? 1 A0", "A0 2 B?", "A1 2 D?"]
    example = Example(Gradual, {"A": 2}, rules, patience=0, withdraw_contradicted=on)
    assert expected in example.coming_from(0).walk("A2D").rules()


@pytest.mark.parametrize(("on", "valency"), [(True, 2), (False, 1)])
def test_gradual_lowers_a_valency_that_rested_on_a_look_alike(on, valency):
    example = Example(Gradual, {}, [], keep_valency=on)
    for step in ("A1B", "A1C", "B2D", "B2E"):  # B tells A's cells apart, and then splits itself.
        example.coming_from_nowhere().walk(step)
    assert example.arrays.percepts["valency"][PERCEPTS["A"]] == valency
    assert any(" 1 B" in rule for rule in example.rules()) == on


@pytest.mark.parametrize("seed", range(8))
def test_ids_stay_within_valencies_whatever_the_settings(seed):
    switches = "move_arrows", "elimination", "bumps", "whole_trail", "withdraw_contradicted"
    rng = np.random.default_rng(seed)
    settings = {key: bool(rng.integers(2)) for key in switches}
    settings |= {"keep_valency": False, "patience": seed % 2, "votes": 1}
    for name in ("e2", "maze10", "woods102"):
        task, agent = task_of(problem_of(name, {})), agent_from(MODES[1]).with_settings(settings)
        learner, _ = make_run(task, agent, Protocol(seed=seed, trials=60, every=60), 0)
        rules = learner.arrays.rules[learner.arrays.rules["alive"]]
        valency = learner.arrays.percepts["valency"][rules["percept"]]
        assert (rules["id"] < np.where(valency > 1, valency, 0)).all()
        assert (rules["id"][rules["arrow"] > 0] != UNFIXED).all()
