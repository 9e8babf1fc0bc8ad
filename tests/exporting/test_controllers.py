"""Plans as controllers: each scores what `analyze` reports, in every form."""

import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mass
from benchmarks import layouts
from mass.exporting import graphs
from mass.exporting.plans import best_controller
from mass.learners.scoring import controllers
from mass.learners.scoring.compiled import EvalSpec
from mass.learners.scoring.controllers import controller_score
from mass.measures.controllers import controller_for
from mass.problem.sources import problem_of
from mass.solvers.hsvi.beliefs import NONE
from mass.solvers.hsvi.costs import readings
from mass.solvers.witnesses import SearchedPlan
from tests.exporting.pomdp_reader import read_pomdp
from tests.pomdps import FORK, TIGER, Dense, dense_pomdps, model
from tests.strategies import varied_mazes

LISTEN, OPEN_LEFT, OPEN_RIGHT = range(3)
LEFT, RIGHT, BLANK = range(3)

# Waiting is free, and only going on earns anything.
WAITING = """\
discount: 1
values: reward
states: far near end
actions: wait go
start: far
T: wait identity
T: go : far : near 1
T: go : near : end 1
T: go : end : end 1
R: go : near : * 5
"""

# Cashing in pays 1 and investing nothing, but a step later that pays 3.
INVESTING = """\
discount: 0.9
values: reward
states: poor rich
actions: cash invest
start: uniform
T: * : * : poor 1
T: invest : poor 0 1
R: cash : poor : * 1
R: cash : rich : * 3
"""

# Nothing is seen, and a switch pays: at random, half of the steps do.
SWITCH = """\
discount: 0.5
values: reward
states: a b
actions: to-a to-b
observations: nothing
T: to-a : * : a 1
T: to-b : * : b 1
O: * : * : nothing 1
R: to-a : b : * : * 1
R: to-b : a : * : * 1
"""


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan_of(*nodes):
    """From each node's action and its links by observation. The root comes last."""
    links = [each for _, each in nodes]
    return SimpleNamespace(
        action=np.array([action for action, _ in nodes], np.int32),
        first_link=np.cumsum([0, *map(len, links)]),
        seen=np.array([seen for each in links for seen in each], np.int32),
        target=np.array([target for each in links for target in each.values()], np.int32),
        state=SimpleNamespace(nodes=len(nodes)),
    )


def exactly(controller, problem):
    return controller_score(controller, EvalSpec(problem.pomdp, *problem.objective)).mean


def tiger_value(discount=0.95):
    """Of listening until one side leads by two, from the three equations worked by hand."""
    on, back = 0.85 * discount, 0.15 * discount
    # Level, one ahead for the tiger's side, and one ahead for the other.
    system = [[1, -on, -back], [-back - on * discount, 1, 0], [-on - back * discount, 0, 1]]
    return np.linalg.solve(system, [-1, -1 + 10 * on, -1 - 100 * back])[0]


def tiger_plan():
    """That policy twice over, each copy leading to the other, and a node that nothing reaches."""
    nodes = []
    for own, other in ((0, 5), (5, 0)):
        nodes += [
            (LISTEN, {LEFT: own + 1, RIGHT: own + 2}),
            (LISTEN, {LEFT: own + 3, RIGHT: other}),
            (LISTEN, {RIGHT: other + 4, LEFT: own}),
            (OPEN_RIGHT, {LEFT: own, RIGHT: other}),
            (OPEN_LEFT, {LEFT: other, RIGHT: other}),
        ]
    plan = plan_of(*nodes, (OPEN_LEFT, {LEFT: 0}), (NONE, {BLANK: 5}))
    return SearchedPlan(0, plan, np.full((3, 3), 1 / 3))


def graph_value(text, dense, discount, steps=None):
    """Of a policy graph from its node 0, for ever or some steps. It shares no code with MASS."""
    rows = np.array([line.split() for line in text.splitlines()], int)
    assert rows[:, 0].tolist() == list(range(len(rows)))
    assert rows.shape[1] == 2 + dense.O.shape[2]
    states = len(dense.start)
    chain = np.zeros((len(rows), states, len(rows), states))
    for node, action, *links in rows:
        for seen, following in enumerate(links):
            chain[node, :, following] += dense.T[action] * dense.O[action, :, seen]
    reward = np.einsum("ast,ato,asto->as", dense.T, dense.O, dense.R)[rows[:, 1]].ravel()
    chain = discount * chain.reshape(len(reward), -1)
    values = 0 * reward if steps else np.linalg.solve(np.eye(len(reward)) - chain, reward)
    for _ in range(steps or 0):
        values = reward + chain @ values
    return dense.start @ values[:states]


def test_a_plan_with_cycles_becomes_the_four_states_of_the_tiger():
    problem = problem_of(model(TIGER), {})
    controller = controller_for(tiger_plan(), problem)
    assert controller.states == 4
    assert exactly(controller, problem) == pytest.approx(tiger_value(), rel=1e-10)
    assert tiger_value() == pytest.approx(19.371, abs=1e-3)
    _, lines = graphs.policy_graph(controller, problem, None)
    assert list(lines) == ["0 0  1 2", "1 0  3 0", "2 0  0 4", "3 2  0 0", "4 1  0 0"]


def test_the_manual_shows_that_controller():
    page = (Path(__file__).parents[2] / "docs" / "policies.md").read_text("utf-8")
    Path("tiger.json").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    assert mass.load("tiger.json").value == pytest.approx(tiger_value(), rel=1e-8)
    assert mass.score("tiger.json", model(TIGER)).value == pytest.approx(tiger_value(), rel=1e-10)


def test_a_discount_near_1_is_scored_for_ever():
    problem = problem_of(model(TIGER.replace("0.95", "0.99999")), {})
    controller = controller_for(tiger_plan(), problem)
    assert exactly(controller, problem) == pytest.approx(tiger_value(0.99999), rel=1e-9)


@pytest.mark.parametrize("links", [{LEFT: NONE, RIGHT: 1}, {RIGHT: 1}])
@pytest.mark.parametrize("budget", [1, controllers._MOST_NODES])
def test_a_link_to_none_or_a_missing_one_hands_over_for_good(links, budget, monkeypatch):
    problem = problem_of(model(TIGER), {})
    plan = plan_of((LISTEN, links), (OPEN_LEFT, {}), (NONE, {BLANK: 0}))
    with monkeypatch.context() as patch:
        patch.setattr(controllers, "_MOST_NODES", budget)
        controller = controller_for(SearchedPlan(0, plan, np.eye(3)[[LISTEN] * 3]), problem)
    # It listens for ever, but for opening the left door if it first hears the tiger on the right.
    expected = -20 + 0.95 * 0.5 * (0.85 * 10 - 0.15 * 100 + 1)
    assert exactly(controller, problem) == pytest.approx(expected)


def test_within_a_cap_the_plan_and_its_fallback_count_their_steps():
    problem = problem_of(model(TIGER), {"cap": 3})
    fallback = np.eye(3)[[LISTEN] * 6 + [OPEN_RIGHT, OPEN_LEFT, LISTEN]]
    # Node 0 serves at two steps, and the observations of each step are 3 on from the last.
    plan = plan_of((LISTEN, {3 + LEFT: 0, 6 + RIGHT: 0}), (NONE, {BLANK: 0}))
    controller = controller_for(SearchedPlan(0, plan, fallback, 3), problem)
    # It opens a door on what it heard second, unless it heard left and then right.
    spared = 0.5 * 0.85 * 0.15 * ((100 - 1) + (-10 - 1))
    assert exactly(controller, problem) == pytest.approx(-1.95 + 0.95**2 * (-6.5 + spared))


def test_links_for_what_cannot_be_seen_are_left_out():
    """At the fork nothing is seen, so the node behind the cue's link there is never reached."""
    problem = problem_of(model(FORK), {})
    nothing, a, b, blank = range(4)
    nodes = [(0, {}), (1, {}), (0, {nothing: 0, a: 5}), (0, {nothing: 1}), (0, {a: 2, b: 3})]
    plan = plan_of(*nodes, (1, {nothing: 5}), (NONE, {blank: 4}))
    controller = controller_for(SearchedPlan(0, plan, np.full((4, 2), 0.5)), problem)
    assert controller.states == 4
    assert controller.machine.choice.max() == 1
    assert exactly(controller, problem) == 2


@pytest.mark.parametrize(
    ("maze", "conditions"),
    [
        ("woods101", {}),
        ("maze4", {}),
        ("woods102", {"starts": [(1, 1), (7, 3), (7, 5)]}),
        ("woods102", {"cap": 4}),
        ("woods101", {"cap": 200}),
        ("russell-norvig", {"sensor": "N,E,S,W", "moves": 4}),
        ("maze4", {"effector_noise": 0.25}),
        ("maze4", {"effector_noise": 0.25, "cap": 5}),
        ("woods101", {"effector_noise": 0.25}),
        ("woods101", {"effector_noise": 0.25, "cap": 6}),
        ("woods101", {"effector_noise": 0.25, "slip": "sideways", "cap": 500}),
        ("woods101", {"detector_noise": 0.05, "cap": 500}),
        ("woods100", {"detector_noise": 0.1, "effector_noise": 0.1, "cap": 4}),
        ("woods100", {"detector_noise": 0.1, "sensor": "4", "cap": 500}),
        ("russell-norvig", {"effector_noise": 0.2}),
        ("russell-norvig", {"effector_noise": 0.2, "sensor": "N,E"}),
        ("russell-norvig", {"effector_noise": 0.2, "sensor": "N,E", "cap": 6}),
    ],
    ids=str,
)
def test_in_a_maze_it_scores_the_bound_that_analyze_reports(maze, conditions):
    written = mass.export(maze, "plan.json", effort=0.05, **conditions)
    controller = mass.load("plan.json")
    _, bound = mass.analyze(maze, effort=0.05, q_runs=0, **conditions).phi_star_bounds
    assert (controller.problem, controller.steps, written.notes) == (maze, bound, ())
    problem = problem_of(maze, controller.conditions)
    assert problem.in_force == problem_of(maze, conditions).in_force
    _, spec = best_controller(problem, 0.05)
    # The default cap cuts a few walks, and among enemies the bound is not quite tight.
    is_close = conditions.get("effector_noise") and "cap" not in conditions
    steps = controller_score(controller, spec).mean
    assert steps == pytest.approx(bound, rel=1e-5 if is_close else 1e-7)


@settings(max_examples=25)
@given(varied_mazes(5), st.sampled_from([None, None, 3]))
def test_without_noise_it_takes_phi_star_steps(maze, cap):
    conditions = {"reachable_only": True, "cap": cap}
    phi_star = mass.analyze(maze, q_runs=0, **conditions).phi_star
    assume(phi_star)
    controller, _ = best_controller(problem_of(maze, conditions))

    def asked(*arguments):  # A plain function goes to the scorer that lists its memories.
        return controller(*arguments)

    for policy in (controller, asked):
        assert mass.score(policy, maze, **conditions).steps == pytest.approx(phi_star, rel=1e-6)


@settings(max_examples=20)
@given(dense_pomdps(), st.sampled_from([None, 1, 3]))
def test_on_a_pomdp_it_earns_the_bound_that_analyze_reports(dense, cap):
    read = model(dense.text())
    mass.export(read, "plan.json", cap=cap, force=True)
    score = mass.score("plan.json", read, cap=cap)
    lower, _ = mass.analyze(read, cap=cap).optimal_value_bounds
    assert score.exact
    assert mass.load("plan.json").value == lower
    assert score.value == pytest.approx(lower, rel=1e-5, abs=1e-6)
    if cap:
        assert score.value == pytest.approx(dense.best_value(cap), rel=1e-3, abs=1e-6)


@settings(max_examples=20)
@given(dense_pomdps())
def test_the_policy_graph_is_worth_what_export_says(dense):
    written = mass.export(model(dense.text()), "plan.pg", force=True)
    value = graph_value(Path("plan.pg").read_text(), dense, dense.discount)
    assert value == pytest.approx(written.value, rel=2e-5, abs=1e-6)


@pytest.mark.parametrize(
    "conditions", [{"discount": 0.5}, {"first_look": True}, {"first_look": True, "horizon": 2}]
)
def test_the_conditions_of_a_model_are_recorded_and_honoured(conditions):
    read = model(FORK)
    mass.export(read, "plan.json", **conditions)
    controller = mass.load("plan.json")
    expected = mass.analyze(read, **conditions).optimal_value
    assert mass.score(controller, read, **controller.conditions).value == pytest.approx(expected)
    assert len(controller.conditions) == len(conditions)


def test_a_plan_with_a_first_look_is_refused_without_one():
    controller = mass.export(model(FORK), "plan.json", first_look=True)
    with pytest.raises(mass.MazeError, match=r"first_look.*does not know a start with nothing"):
        mass.score(controller, model(FORK))


def test_many_observations_are_merged_and_the_rarest_are_read_as_one():
    rng = np.random.default_rng(0)
    shown = np.tile(rng.random((2, 700)) ** 4, 2)  # Each observation has a twin.
    shown = np.stack([shown / shown.sum(axis=1, keepdims=True)] * 2)
    guess = np.broadcast_to(np.eye(2)[:, :, None, None], (2, 2, 2, 1400))
    read = model(Dense(0.5, np.full(2, 0.5), np.stack([np.eye(2)] * 2), shown, guess).text())
    assert readings(problem_of(read, {}).pomdp).rest < 700
    controller = mass.export(read, "plan.json", cap=2)
    assert {len(each) for name, each in controller.observations.items() if name != "*"} == {1, 2}
    assert len(controller.number_of) == 1401
    assert mass.score("plan.json", read, cap=2).value == pytest.approx(controller.value, rel=1e-7)


def test_in_an_mdp_it_does_not_wait_for_ever_though_that_is_free():
    mass.export(model(WAITING), "plan.pg")
    assert Path("plan.pg").read_text() == "0 1  0 0 0\n"
    assert mass.score(mass.export(model(WAITING), "plan.json"), model(WAITING)).value == 5


def test_in_an_mdp_a_huge_penalty_makes_no_other_actions_tie():
    read = model(
        """discount: 0.9 values: reward states: a b end actions: quit go bad start: a
        T: * : * : end 1  T: go : a 0 1 0
        R: quit : a : * 1  R: quit : b : * 5  R: bad : a : * -1e11"""
    )
    controller = mass.export(read, "plan.json")
    assert (controller.value, mass.score(controller, read).value) == pytest.approx((4.5, 4.5))


def test_in_an_mdp_it_counts_its_steps_only_if_that_gains_something():
    short = mass.export(model(INVESTING), "short.json", cap=2)
    assert short.states == 2
    assert mass.score(short, model(INVESTING), cap=2).value == pytest.approx((2.7 + 3.9) / 2)
    assert mass.export(model(INVESTING), "long.json", cap=1000).states == 1


def test_a_built_in_environment_has_a_controller():
    assert mass.score(mass.export("simple-maze", "plan.json"), "simple-maze").steps == 7


def test_a_plan_that_is_not_behind_the_bound_promises_its_own_steps():
    """With so little work the search has no plan, and the bound is that of φ′."""
    room = layouts.room(12)
    controller = mass.export(room, "plan.json", effort=1e-5)
    _, bound = mass.analyze(room, effort=1e-5, q_runs=0).phi_star_bounds
    steps = mass.score(controller, room).steps
    assert controller.steps == pytest.approx(steps)
    assert controller.notes[0].endswith(f"so it takes {steps:.6g} steps and not {bound:.6g}")


@pytest.mark.parametrize(
    "conditions", [{}, {"effector_noise": 0.2}, {"detector_noise": 0.02, "sensor": "E,W"}], ids=str
)
def test_the_policy_graph_of_a_maze_is_for_its_pomdp_with_a_first_look(conditions):
    mass.export("woods100", "maze.POMDP", discount=1, first_look=True, **conditions)
    written = mass.export("woods100", "plan.pg", effort=0.05, **conditions)
    dense = read_pomdp(Path("maze.POMDP").read_text())
    cap = mass.score(written, "woods100", **conditions).cap
    value = graph_value(Path("plan.pg").read_text(), dense, 1, steps=1 + cap)  # The look is free.
    assert -value == pytest.approx(written.steps, rel=1e-4)
    assert "--first-look" in written.notes[-1]


def test_a_policy_graph_takes_the_likeliest_actions_and_says_what_that_costs():
    problem = problem_of(model(SWITCH), {})
    spec = EvalSpec(problem.pomdp, *problem.objective)
    drawing = controller_for(SearchedPlan(0, None, np.array([[0.4, 0.6], [0.4, 0.6]])), problem)
    assert exactly(drawing, problem) == pytest.approx(0.5 + 0.48)
    written, lines = graphs.policy_graph(replace(drawing, value=0.98), problem, spec)
    assert (list(lines), written.value) == (["0 1  0"], 0.5)
    assert written.notes[0].endswith("likeliest actions, so its value is 0.5 and not 0.98")


def test_a_memoryless_policy_graph_starts_with_its_action_on_seeing_nothing():
    problem = problem_of(model(TIGER), {})
    policy = np.eye(3)[[OPEN_RIGHT, OPEN_LEFT, LISTEN]]
    _, lines = graphs.policy_graph(
        controller_for(SearchedPlan(0, None, policy), problem), problem, None
    )
    assert list(lines) == ["0 0  1 2", "1 2  1 2", "2 1  1 2"]


def test_the_diagram_has_an_arrow_for_each_rule_of_the_tiger():
    _, lines = graphs.diagram(controller_for(tiger_plan(), problem_of(model(TIGER), {})))
    assert re.findall(r'(\d) -> (\d) \[label="(.*)"\]', "\n".join(lines)) == [
        ("0", "1", "any / listen"),
        ("1", "2", "hear-left / listen"),
        ("1", "3", "hear-right / listen"),
        ("2", "0", "hear-left / open-right"),
        ("2", "1", "hear-right / listen"),
        ("3", "1", "hear-left / listen"),
        ("3", "0", "hear-right / open-left"),
    ]


def test_in_the_diagram_names_stay_text():
    tiger = controller_for(tiger_plan(), problem_of(model(TIGER), {}))
    hostile = '"]; x [label="\\N&lt;\n\\'
    _, lines = graphs.diagram(replace(tiger, problem=hostile, actions=(hostile, "a", "b")))
    text = "\n".join(lines)
    assert text.count(r"\"]; x [label=\"\\N&amp;lt;\\n\\") == 6
    assert "x [" not in re.sub(r'"(?:[^"\\]|\\.)*"', "", text)


def test_the_diagram_of_a_large_plan_has_the_states_nearest_the_start(monkeypatch):
    monkeypatch.setattr(graphs, "MOST_DRAWN", 3)
    written = mass.export("woods101", "plan.gv")
    text = Path("plan.gv").read_text()
    assert written.notes == ("only the 3 states nearest the start are drawn; .json holds them all",)
    assert f'3 [label="{written.states - 3} more"' in text
    assert set(re.findall(r"(\d+) ->", text)) == {"0", "1", "2"}


def test_the_command_says_what_it_wrote(run):
    Path("fork.POMDP").write_text(FORK)
    shown = run("export", "fork.POMDP", "--to", "controller", "--horizon", 3, "-o", "plan.json")
    assert shown.exit_code == 0
    assert re.search(r"plan.json: a controller for fork: \d states, value 2 or more", shown.stderr)
    written = json.loads(Path("plan.json").read_text())
    assert (written["conditions"], written["actions"]) == ({"cap": 3}, ["a", "b"])
    assert run("export", "woods101", "--effort", 2, "-o", "a.csv").exit_code == 2
    assert run("export", "woods101", "--by", "cell", "-o", "a.json").exit_code == 2


@pytest.mark.parametrize(
    ("source", "path", "keywords", "message"),
    [
        (model(INVESTING), "a.pg", {}, "acts before it sees anything"),
        ("corridor", "a.pg", {}, "is for a maze or a POMDP file"),
        ("woods101", "a.json", {"discount": 0.5}, "--discount does not apply to a maze"),
        ("rmpx", "a.json", {}, "a plan needs a known model"),
        (model(TIGER), "a.csv", {}, "--to transitions needs a maze, not a POMDP model"),
        (mass.parse("E..F..E"), "a.json", {"sensor": "N"}, "no plan is safe"),
    ],
)
def test_what_cannot_be_written_is_refused(source, path, keywords, message):
    with pytest.raises(mass.MazeError, match=message):
        mass.export(source, path, **keywords)
    assert not list(Path().iterdir())


def test_a_file_that_would_be_huge_is_refused(monkeypatch):
    monkeypatch.setattr("mass.measures.controllers.MOST_RULES", 3)
    monkeypatch.setattr(graphs, "MOST_LINKS", 3)
    with pytest.raises(mass.MazeError, match="too large to write"):
        mass.export(model(INVESTING), "a.json", cap=2)
    with pytest.raises(mass.MazeError, match="too large for a policy graph"):
        mass.export("woods101", "a.pg")
