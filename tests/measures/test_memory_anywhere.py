"""The memory and the window of problems of every kind, against brute force and worked values."""

import json
from itertools import product
from math import inf
from typing import NamedTuple

import numpy as np
import pytest

import mass
from mass import MazeError
from mass.problem.sources import problem_of
from mass.solvers.controllers.arriving import safe_options
from mass.solvers.controllers.branch_and_bound import below
from mass.solvers.controllers.conflicts import defeats_memoryless
from mass.solvers.controllers.evaluation import trials_of
from mass.solvers.controllers.forgetting import defeats_every_window
from mass.solvers.controllers.formula import find_table
from mass.solvers.controllers.windows import Window, policy_with
from mass.solvers.hsvi.costs import cost_model
from tests.pomdps import FORK, TIGER, model
from tests.worlds import doors

T_MAZE = "; moves: 4\n; sensor: walls\n; starts: 2,1 6,1\n" + "\n".join(
    [
        "#######",
        "#####F#",
        "Q.....#",
        "#####E#",
        "#######",
        "#####E#",
        "#.....#",
        "#####F#",
        "#######",
    ]
)
GOAL, PIT = -2, -1  # the last two columns of the transitions


class Tiny(NamedTuple):
    """A problem of two actions and two observations, whose first state is observed."""

    start: np.ndarray  # [state]
    moves: np.ndarray  # [state, action, next state or end]
    shown: np.ndarray  # [state, observation]
    reward: np.ndarray | None  # [state, action], unless it is judged in steps

    def model(self, discount=1):
        def step(state, action):
            for there, chance in enumerate(self.moves[state, action]):
                arrives = there == len(self.start)
                paid = float(arrives) if self.reward is None else self.reward[state, action]
                if chance:
                    yield chance, there, paid, there >= len(self.start)

        def observe(state):
            return {
                seen: chance
                for seen, chance in enumerate(self.shown[state % len(self.start)])
                if chance
            }

        start = {state: chance for state, chance in enumerate(self.start) if chance}
        return mass.POMDPModel.from_function(start, step, observe, 2, discount=discount)

    def chains(self, action, following):
        """For controllers [.., memory, observation]: the chances of each node, end and action."""
        count, size, _ = action.shape
        acting = np.eye(2)[action]
        flows = np.einsum(
            "so,cmoa,cmon,sat->cmsnt",
            self.shown,
            acting,
            np.eye(size)[following],
            self.moves,
            optimize=True,
        )
        nodes = size * len(self.start)
        ends = flows[..., GOAL:].sum(axis=3).reshape(count, nodes, 2)
        actions = np.einsum("so,cmoa->cmsa", self.shown, acting)
        return flows[..., :GOAL].reshape(count, nodes, nodes), ends, actions

    def costs(self, controllers, cap, discount=1):
        chain, ends, actions = self.chains(*controllers)
        paid = (
            0
            if self.reward is None
            else (actions * self.reward).sum(axis=3).reshape(len(chain), -1)
        )
        cost = np.zeros(chain.shape[:2])
        for left in range(cap):
            now = 1 + left * ends[..., PIT] if self.reward is None else -paid
            cost = now + discount * (chain @ cost[..., None])[..., 0]
        return cost[:, : len(self.start)] @ self.start

    def arrive(self, controllers):
        """[controller] whether it does so with probability 1."""
        chain, ends, _ = self.chains(*controllers)
        leads = chain + np.eye(chain.shape[1]) > 0
        for _ in range(6):
            leads = leads @ leads
        is_met = leads[:, : len(self.start)][:, self.start > 0].any(axis=1)
        is_fine = (leads & (ends[:, None, :, GOAL] > 0)).any(axis=2) & (ends[..., PIT] == 0)
        return (is_fine | ~is_met).all(axis=1)


def tiny(seed, has_chance, by_reward):
    rng = np.random.default_rng(seed)
    states = rng.integers(3, 6)

    def rows(weights, *shape):
        drawn = np.eye(len(weights))[
            rng.choice(len(weights), (2, *shape), p=weights / sum(weights))
        ]
        share = rng.choice([0, 0.3], (*shape, 1)) * has_chance
        return (1 - share) * drawn[0] + share * drawn[1]

    moves = rows(np.array([1] * states + [0.3, 0.1 if by_reward else 0.3]), states, 2)
    if not by_reward:  # so that the goal can be reached
        moves[0, rng.integers(2)] = np.eye(states + 2)[GOAL]
    start = np.pad(rng.dirichlet([5] * 3).round(2), (0, states - 3))
    reward = rng.integers(-3, 4, (states, 2)).astype(float) if by_reward else None
    return Tiny(start / start.sum(), moves, rows(np.ones(2), states), reward)


def tiny_goals(count, has_chance):
    for seed in range(count):
        problem = tiny(seed, has_chance, by_reward=False)
        made = problem.model()
        if mass.analyze(made, quick=True).counts_steps:
            yield problem, made


def every_controller(size):
    choices = np.array([*product(range(2 * size), repeat=2 * size)]).reshape(-1, size, 2)
    return np.divmod(choices, size)


def every_policy(window, has_actions):
    """As controllers whose states are the histories."""
    parts = [*product(range(2), range(2))] if has_actions else [(0,), (1,)]
    histories = [each for length in range(window) for each in product(parts, repeat=length)]
    action = np.array([*product(range(2), repeat=2 * len(histories))]).reshape(
        -1, len(histories), 2
    )
    after = np.zeros((len(histories), 2, 2), int)
    for (at, history), seen, move in product(enumerate(histories), range(2), range(2)):
        longer = (*history, (seen, move) if has_actions else (seen,))
        after[at, seen, move] = histories.index(longer[1:] if len(longer) == window else longer)
    return action, after[np.arange(len(histories))[:, None], np.arange(2), action]


def check_bounds(bounds, suffices):
    """`suffices` says, of sizes 1 and 2, whether brute force found one. Gives the first."""
    fewest = suffices.index(True) + 1 if any(suffices) else 3
    lower, upper = bounds or (inf, inf)
    assert min(lower, 3) == min(upper or inf, 3) == fewest
    return fewest


def check_against_brute_force(problem, profile, cap, discount, optimum):
    """Gives the sizes that came up."""
    enough = optimum + (profile.tolerance + 1e-8) * abs(optimum) + 1e-9
    least = [problem.costs(every_controller(size), cap, discount).min() for size in (1, 2)]
    for point, cost in zip(profile.memory_curve, least, strict=False):
        assert point.proven
        assert (point.steps or -point.value) == pytest.approx(cost, rel=1e-5, abs=1e-7)
    windows = [
        problem.costs(every_policy(size, profile.window_actions), cap, discount).min()
        for size in (1, 2)
    ]
    return {
        (
            "states",
            check_bounds(
                profile.memory_states_to_be_optimal_bounds, [each <= enough for each in least]
            ),
        ),
        (
            "window",
            check_bounds(profile.window_to_be_optimal_bounds, [each <= enough for each in windows]),
        ),
    }


@pytest.mark.parametrize("has_chance", [False, True])
@pytest.mark.parametrize("cap", [None, 4])
def test_values_against_brute_force(has_chance, cap):
    met = set()
    for seed in range(14):
        problem = tiny(seed, has_chance, by_reward=True)
        options = {"cap": cap, "window_actions": seed % 3 == 0, "effort": 0.05}
        profile = mass.analyze(problem.model(0.7), memory=True, **options)
        assert profile.tolerance == (0.01 if has_chance else 0)
        optimum = profile.optimal_value_bounds[0] if has_chance else profile.memory_curve[-1].value
        assert optimum == pytest.approx(profile.optimal_value_bounds[1], rel=2e-3, abs=1e-6)
        met |= check_against_brute_force(problem, profile, cap or 70, 0.7, -optimum)
    assert met == set(product(["states", "window"], [1, 2, 3]))


@pytest.mark.parametrize("has_chance", [False, True])
def test_steps_and_arriving_against_brute_force(has_chance):
    met = set()
    for at, (problem, made) in enumerate(tiny_goals(45, has_chance)):
        profile = mass.analyze(made, memory=True, cap=60, window_actions=at % 3 == 0, effort=0.05)
        met |= check_against_brute_force(problem, profile, 60, 1, profile.phi_star_bounds[1])
        states = [problem.arrive(every_controller(size)).any() for size in (1, 2)]
        windows = [problem.arrive(every_policy(size, at % 3 == 0)).any() for size in (1, 2)]
        met.add(("solve", check_bounds(profile.memory_states_to_solve_bounds, states)))
        check_bounds(profile.window_to_solve_bounds, windows)
        met.add(("solvable", profile.solvable))
    assert met >= {*product(["states", "window", "solve"], [1, 2]), ("solvable", False)}


@pytest.mark.parametrize(("by_reward", "cap"), [(True, None), (True, 3), (False, 12)])
def test_branch_and_bound_finds_the_best_unaided(by_reward, cap):
    for seed in range(12):
        problem = tiny(seed, True, by_reward)
        discount = 0.7 if by_reward else 1
        posed = problem_of(problem.model(discount), {"cap": cap})
        if posed.objective.by_reward != by_reward:
            continue
        trials = trials_of(posed.pomdp, posed.objective)
        for size in (1, 2, 3)[: 3 if seed < 2 else 2]:
            least = problem.costs(every_controller(size), cap or 50, discount).min()
            proof = below(trials, size, 1000, 1e9)
            assert proof.is_finished
            assert proof.cost == pytest.approx(least, rel=1e-5, abs=1e-6)


def arrival_options(made):
    pomdp = problem_of(made, {}).pomdp
    options = safe_options(pomdp, cost_model(pomdp))
    return options if all(options.moves[start] for start in options.starts) else None


def test_the_quick_proof_against_memoryless_policies_agrees_with_the_solver():
    proofs = 0
    for _, made in tiny_goals(120, has_chance=False):
        if options := arrival_options(made):
            for size in (1, 2):
                seeing = Window(size, False).unfold(options).options
                if defeats_memoryless(seeing):
                    proofs += 1
                    assert find_table(seeing, max(seeing.observation) + 1, 2, 1, 10**5) is None
    assert proofs > 5


def delayed(can_wait=False, can_return=False):
    """A cue, a corridor that is left at random, and then a choice of doors."""

    def step(state, action):
        place, prize = state
        if action == "wait":
            return [(1, state, 0, False)]
        if action == "back":
            return [(1, ("cue", prize), 0, False)]
        if place == "doors":
            return [(1, state, float(action == prize), True)]
        if action != "left":  # Only one action leads on, so none can stand for the cue.
            return [(1, state, 0, True)]
        return [(0.5, ("corridor", prize), 0, False), (0.5, ("doors", prize), 0, False)]

    actions = ["left", "right", *["wait"] * can_wait, *["back"] * can_return]
    start = {("cue", "left"): 0.5, ("cue", "right"): 0.5}
    return mass.POMDPModel.from_function(start, step, lambda at: at[at[0] == "cue"], actions)


def test_no_window_outlasts_a_delay_of_any_length():
    profile = mass.analyze(delayed(), memory=True)
    assert profile.memory_states_to_solve == 2
    assert (profile.window_to_solve, profile.window_to_solve_bounds) == (None, None)
    assert profile.window_to_solve_exists is False
    assert "none" in mass.tabulate([profile, profile])


def test_a_window_does_where_the_cue_can_be_seen_again_or_kept_in_actions():
    assert mass.analyze(delayed(can_return=True), memory=True, effort=0.1).window_to_solve == 2
    waiting = arrival_options(delayed(can_wait=True))
    assert defeats_every_window(waiting, has_actions=False)
    assert not defeats_every_window(waiting, has_actions=True)
    assert policy_with(Window(3, True), waiting)


def test_no_window_is_found_where_none_is_said_to_exist():
    proofs = 0
    for _, made in tiny_goals(150, has_chance=True):
        for has_actions in (False, True):
            if (options := arrival_options(made)) and defeats_every_window(options, has_actions):
                proofs += 1
                assert policy_with(Window(4, has_actions), options) is None
    assert proofs > 2


def test_no_window_keeps_a_cue_for_ever():
    def step(state, action):
        return [(1, (state[0], "later"), float(action == state[0]), False)]

    start = {("a", "first"): 0.5, ("b", "first"): 0.5}
    made = mass.POMDPModel.from_function(
        start, step, lambda at: at[at[1] == "later"], "ab", discount=0.5
    )
    exact = mass.analyze(made, memory=True)
    assert (exact.memory_states_to_be_optimal, exact.window_to_be_optimal_exists) == (2, False)
    assert mass.analyze(made, memory=True, window_actions=True).window_to_be_optimal == 2
    # After w steps half the reward is lost, which is 0.5^w of an optimum of 2.
    assert mass.analyze(made, memory=True, tolerance=0.05).window_to_be_optimal == 4


def test_the_tigers_curve_and_its_controller(tmp_path):
    tiger = model(TIGER)
    profile = mass.analyze(tiger, memory=True, effort=0.2)
    curve = profile.memory_curve
    assert [each.value for each in curve] == pytest.approx([-20, -20, -10.2225, 19.3714], abs=1e-4)
    assert [(each.states, each.proven) for each in curve] == [(n, True) for n in (1, 2, 3, 4)]
    assert (profile.memory_states_to_be_optimal, profile.memory_bits) == (4, 2)
    assert profile.memory_states_to_solve_bounds is None
    mass.export(tiger, tmp_path / "tiger.json", memory=True, effort=0.2)
    controller = mass.load(tmp_path / "tiger.json")
    assert controller.states == 4
    assert mass.score(controller, tiger).value == pytest.approx(controller.value) == curve[-1].value


@pytest.mark.parametrize(
    ("maze", "bits", "to_solve", "to_be_optimal"),
    [
        ("maze4", 0, 1, 1),
        ("woods101", 1, 2, 2),
        ("woods102", 2, 2, 2),
        ("maze10", 2, 2, 2),
        ("mazef8", 1, 6, 6),  # Two corridors of five alike cells are walked in opposite ways.
        (mass.parse(T_MAZE), 1, 5, 5),
    ],
)
def test_the_windows_of_mazes(maze, bits, to_solve, to_be_optimal):
    profile = mass.analyze(maze, memory=True, q_runs=0)
    assert profile.memory_bits == bits
    assert (profile.window_to_solve, profile.window_to_be_optimal) == (to_solve, to_be_optimal)
    assert profile.memory_curve[-1].steps == pytest.approx(profile.phi_star)


def test_the_last_action_tells_the_way_along_a_corridor():
    profile = mass.analyze("mazef8", memory=True, quick=True, window_actions=True)
    assert (profile.window_to_solve, profile.window_to_be_optimal) == (2, 2)


def test_a_long_window_is_found_by_leaps():
    [maze] = mass.generate(cues=1, length=40)
    assert mass.analyze(maze, memory=True, quick=True, effort=0.05).window_to_be_optimal == 42


def test_the_curve_counts_a_lost_walk_as_the_scorer_does():
    first, second = mass.analyze("woods101", memory=True, quick=True).memory_curve
    # Six starts take 15 steps in all, and four are cut at 50.
    assert (first.steps, first.lost_share, first.proven, second.steps) == (21.5, 0.4, True, 2.9)


def policy_of(rules, maze):
    table = {(rule.state, rule.percept): rule for rule in rules}
    spaces = problem_of(maze, {}).spaces

    def policy(percept, last_action, memory):
        rule = table.get((memory or 0, spaces.text(percept))) or table[memory or 0, "*"]
        return spaces.actions.index(rule.move), rule.next_state

    return policy


@pytest.mark.parametrize("noise", [{"effector_noise": 0.25}, {"detector_noise": 0.01}])
def test_under_noise_the_rules_come_within_the_tolerance(noise):
    maze = mass.load("woods100", sensor="E,W")
    profile = mass.analyze(maze, memory=True, effort=0.2, **noise)
    steps = mass.score(policy_of(profile.controller_to_be_optimal, maze), maze, **noise).steps
    assert steps == pytest.approx(profile.phi_star, rel=0.011)
    assert (profile.tolerance, profile.memory_states_to_solve) == (0.01, 1)
    # Where percepts are read together, no size is ruled out.
    assert profile.memory_states_to_be_optimal_bounds == (2 if "effector_noise" in noise else 1, 2)


def test_a_tolerance_applies_without_chance_too():
    """With two states Maze10 takes 5.5 steps, which is 8.8% above its φ*."""
    found = (
        mass.analyze("maze10", memory=True, quick=True, tolerance=each) for each in (0.08, 0.09)
    )
    assert [each.memory_states_to_be_optimal for each in found] == [3, 2]


def test_without_chance_a_cap_is_a_deadline():
    """In Woods100 a wrong first guess makes the longest walk four steps."""
    tight, loose = (mass.analyze("woods100", memory=True, cap=cap) for cap in (3, 4))
    assert (tight.solvable, tight.memory_states_to_solve_bounds) == (False, None)
    assert (loose.solvable, loose.memory_states_to_solve) == (True, 2)


def test_a_risk_that_noise_brings_does_not_make_a_maze_unsolvable(run):
    words = run("analyze", "russell-norvig", "--effector-noise", 0.1, "--memory").stdout
    assert "no controller always arrives" in words
    assert "unseen" not in words


def test_models_without_chance():
    profile = mass.analyze(doors(), memory=True)
    assert (profile.memory_states_to_solve, profile.memory_states_to_be_optimal) == (3, 3)
    assert (profile.window_to_be_optimal, profile.tolerance) == (5, 0)
    fork = mass.analyze(model(FORK), memory=True)
    assert [each.value for each in fork.memory_curve] == [1, 2]
    assert fork.window_to_be_optimal == 2


def test_the_figures_are_in_the_terminal_the_tables_and_the_json(run, tmp_path):
    (tmp_path / "fork.POMDP").write_text(FORK)
    words = " ".join(run("analyze", "fork.POMDP", "--memory").stdout.split())
    assert "One bit or a window of 2 percepts is enough to be optimal." in words
    table = run("analyze", "fork.POMDP", "woods100", "--memory", "--format", "markdown").stdout
    assert table.count("| window to be optimal |") == 2
    noisy = "analyze", "woods100", "--effector-noise", 0.25, "--memory"
    assert "to come within 1% of the optimum" in " ".join(run(*noisy).stdout.split())
    [found] = json.loads(run(*noisy, "--format", "json").stdout)
    assert found["memory_curve"][1].keys() >= {"states", "steps", "proven"}
    assert "window_to_solve_lower" in run(*noisy, "--format", "csv").stdout


@pytest.mark.parametrize("option", [{"tolerance": 0.1}, {"window_actions": True}])
def test_the_options_of_memory_need_it(option):
    with pytest.raises(MazeError, match="does nothing without --memory"):
        mass.analyze("woods100", **option)


def cue(discount, names="LRc", steps=2):
    """A cue, and some steps later a choice that pays 2 if it matches and otherwise 1."""

    def step(state, action):
        side, at = state
        return [
            (1, (side, at + 1), 0, False) if at < steps else (1, state, 1 + (action == side), True)
        ]

    start = {(0, 0): 0.5, (1, 0): 0.5}
    return mass.POMDPModel.from_function(
        start, step, lambda at: names[2 if at[1] else at[0]], 2, discount=discount
    )


@pytest.mark.parametrize("names", ["*Rc", "L*c", "LR*"])
def test_an_observation_called_star_is_no_wildcard(names):
    profile = mass.analyze(cue(0.9, names), memory=True)
    assert (profile.memory_states_to_be_optimal, profile.window_to_be_optimal) == (2, 3)


@pytest.mark.parametrize("cap", [None, 8])
def test_at_a_discount_of_0_only_the_first_step_counts(cap):
    profile = mass.analyze(cue(0), memory=True, cap=cap)
    assert (profile.memory_states_to_be_optimal, profile.window_to_be_optimal) == (1, 1)


def test_the_curve_goes_on_to_the_exact_optimum_however_little_that_gains():
    profile = mass.analyze(cue(0.1, steps=12), memory=True)
    assert len(profile.memory_curve) == profile.memory_states_to_be_optimal == 2


def test_arriving_on_the_last_step_is_no_better_than_being_cut():
    """Every walk of the T-maze takes five steps or more."""
    last, early = (mass.analyze(mass.parse(T_MAZE), memory=True, cap=cap) for cap in (5, 6))
    assert (last.memory_states_to_be_optimal, last.memory_states_to_solve) == (1, 2)
    assert early.memory_states_to_be_optimal == 2
