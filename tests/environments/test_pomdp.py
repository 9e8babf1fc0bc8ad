"""The model, its sampler, its scorer and its Gymnasium adapter, on more than mazes."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mass
from mass.environments.pomdp_env import EnvModel, POMDPEnv, POMDPVectorEnv
from mass.kernels.compiling import step
from mass.learners.core.percepts import IN_VIEW, new_percept_table
from mass.learners.scoring import compiled as scoring
from mass.learners.scoring.markov_chain import keep_memory
from mass.pomdp.model import Distributions, Spaces, deterministic_pomdp, distances, next_states
from mass.pomdp.sampling import Simulator, env_states
from mass.problem.sources import problem_of
from tests.exporting.pomdp_reader import read_pomdp

SIDEWAYS = {"effector_noise": 2 / 3, "slip": "sideways"}
LAKE_ACTION = (3, 2, 1, 0)  # for N, E, S and W


@pytest.fixture(params=["4x4", "8x8"])
def lake(request):
    """FrozenLake as a maze, and its own table as {(cell, move): {next cell: probability}}."""
    env = gymnasium.make("FrozenLake-v1", map_name=request.param, is_slippery=True).unwrapped
    maze = mass.parse("\n".join(row.tobytes().decode() for row in env.desc), starts="marked")
    table = {}
    for state, rows in env.P.items():
        for move, action in enumerate(LAKE_ACTION):
            table[divmod(state, env.ncol), move] = row = Counter()
            for probability, there, *_ in rows[action]:
                row[divmod(there, env.ncol)] += probability
    return maze, table


def test_a_sideways_slip_is_frozen_lakes(lake, tmp_path):
    maze, table = lake
    cells, matrix = maze.transition_labels("cell"), maze.transition_matrix("cell", **SIDEWAYS)
    mass.export(maze, tmp_path / "lake.POMDP", **SIDEWAYS)
    exported = read_pomdp((tmp_path / "lake.POMDP").read_text()).T
    pomdp = problem_of(maze, SIDEWAYS).pomdp
    for (cell, move), row in table.items():
        expected, state = [row[there] for there in cells], cells.index(cell)
        assert matrix[[4 * state + move]].toarray()[0] == pytest.approx(expected)
        assert exported[move, state] == pytest.approx(expected)
        if state < pomdp.nonterminal:
            ours = list(next_states(pomdp, state))[move]
            assert {cells[there]: p for there, p in ours.items()} == pytest.approx(row)


def test_both_samplers_slip_as_frozen_lake_does(lake):
    maze, table = lake
    rng, cells = np.random.default_rng(0), maze.transition_labels("cell")
    env = gymnasium.make("mass:mass/Maze-v0", maze=maze, **SIDEWAYS)
    env.reset(seed=0)
    pomdp = problem_of(maze, SIDEWAYS).pomdp
    simulator, ours, theirs = (
        Simulator(next(env_states(pomdp, rng, [1])), rng),
        Counter(),
        Counter(),
    )
    for _ in range(2000):
        env.reset(), env.step(1), simulator.reset(0), simulator.step(1)
        theirs[env.unwrapped.cell] += 1 / 2000
        ours[cells[simulator.state]] += 1 / 2000
    assert ours == pytest.approx(table[(0, 0), 1], abs=0.04)
    assert theirs == pytest.approx(table[(0, 0), 1], abs=0.04)


def test_the_yardsticks_under_a_sideways_slip(lake):
    maze, table = lake
    kinds = {cell: maze.cells[cell] for cell, _ in table}

    def backed_up(values, at_enemy):
        ahead = {cell: {0: values[cell], 3: 0, 5: at_enemy}[kind] for cell, kind in kinds.items()}
        costs = {pair: sum(p * ahead[to] for to, p in row.items()) for pair, row in table.items()}
        return {cell: 1 + min(costs[cell, move] for move in range(4)) for cell in kinds}

    profile = mass.analyze(maze, **SIDEWAYS)
    [result], values = mass.evaluate(maze, "dyna-q", runs=1, **SIDEWAYS), dict.fromkeys(kinds, 0)
    for left in range(result.walk_cap):
        values = backed_up(values, left)
    assert profile.informed_steps == result.informed_steps == pytest.approx(values[0, 0])
    assert result.informed_steps <= min(result.history[0].curve["correctness"])
    assert result.task_settings == SIDEWAYS


def test_with_eight_moves_a_sideways_slip_is_a_quarter_turn():
    room = mass.parse("#####\n#...#\n#...#\n#..F#\n#####")
    cells = room.transition_labels("cell")
    row = room.transition_matrix("cell", "NE", effector_noise=0.2, slip="sideways").toarray()[4]
    assert {cells[i]: row[i] for i in row.nonzero()[0]} == {(1, 3): 0.8, (1, 1): 0.1, (3, 3): 0.1}


@pytest.mark.parametrize(
    ("task", "slip", "message"),
    [("corridor", "sideways", "no move is at right angles"), ("maze4", "left", "any or sideways")],
)
def test_a_slip_that_cannot_be_is_refused(task, slip, message):
    with pytest.raises(mass.MazeError, match=message):
        mass.evaluate(task, "random", effector_noise=0.1, slip=slip)


def test_in_the_export_a_fall_costs_the_cap_and_the_steps_before_it(tmp_path):
    mass.export("russell-norvig", tmp_path / "m.POMDP", discount=1, effector_noise=0.25)
    text = (tmp_path / "m.POMDP").read_text()
    model = read_pomdp(text)
    value, reward = (
        np.zeros(len(model.states)),
        np.einsum("ast,ato,asto->as", model.T, model.O, model.R),
    )
    for _ in range(500):
        value = (reward + model.T @ value).max(axis=0)
    informed = mass.analyze("russell-norvig", effector_noise=0.25).informed_steps
    assert -model.start @ value == pytest.approx(50.82, abs=0.005)
    assert informed == pytest.approx(50.74, abs=0.005)
    assert "T: *" not in text


def test_distances_pass_over_a_terminal_state_that_is_no_goal():
    successor, is_goal = np.array([[1, 3], [4, 0], [3, 2]], np.int32), np.arange(5) == 4
    pomdp = deterministic_pomdp(successor, np.zeros(5), is_goal, range(5), np.zeros((5, 1)))
    assert distances(pomdp).tolist() == [2, 1, np.inf, np.inf, 0]


def sparse(dense):
    dense = dense.reshape(-1, dense.shape[-1])
    first = np.append(0, np.count_nonzero(dense, axis=1).cumsum())
    return Distributions(dense.nonzero()[1].astype(np.int32), dense[dense > 0], first)


def random_rows(rng, *shape):
    weights = rng.random(shape) * (rng.random(shape) < 0.6) + 0.1 * np.eye(shape[-1])[0]
    return weights / weights.sum(axis=-1, keepdims=True)


def random_pomdp(seed):
    """Three states, a failure and a goal; two actions; two observations. With its dense tables."""
    rng = np.random.default_rng(seed)
    moves, seen, start = random_rows(rng, 3, 2, 5), random_rows(rng, 5, 2), rng.dirichlet([1] * 3)
    is_goal = np.arange(5) == 4
    pomdp = deterministic_pomdp(
        np.zeros((3, 2), np.int32), np.zeros(5), is_goal, [0] * 5, [[0], [1]]
    )
    transitions = sparse(moves)
    tables = {"transitions": transitions, "observations": sparse(seen), "start_probability": start}
    return pomdp._replace(**tables, reward=-1.0 * transitions.outcome), moves, seen, start


@step
def from_table(table, percepts, memory, percept, choices):
    """A policy that draws its action and its next memory together."""
    for choice in range(4):
        choices.action[choice], choices.memory[choice] = divmod(choice, 2)
        choices.weight[choice] = table[memory, percepts.symbols[IN_VIEW, 0], choice]
    return 4


SCORER = scoring.Scorer(from_table, keep_memory)


@pytest.mark.parametrize("seed", range(5))
def test_a_policy_that_draws_its_memory_is_scored_exactly(seed, monkeypatch):
    (pomdp, moves, seen, start), rng, cap = random_pomdp(seed), np.random.default_rng(seed), 12
    table, steps = random_rows(rng, 2, 2, 4), np.zeros((5, 2))
    for left in range(1, cap + 1):  # By state and memory. A failure lasts until the cap.
        steps[:3] = 1 + np.einsum(
            "so,moan,sat,tn->sm", seen[:3], table.reshape(2, 2, 2, 2), moves, steps
        )
        steps[3] = left
    given = (
        scoring.EvalSpec(pomdp, cap),
        table,
        new_percept_table(Spaces("ab", [range(2)], 2)),
        4,
        rng,
    )
    exact = SCORER.score(*given)
    assert (exact.mean, exact.error) == (pytest.approx(start @ steps[:3, 0]), None)
    monkeypatch.setattr(scoring, "_EXACT_WORK", 0)
    sampled = SCORER.score(*given)
    assert abs(sampled.mean - exact.mean) <= 4 * sampled.error + 1e-3
    assert sampled.cut_share == pytest.approx(exact.cut_share, abs=0.05)
    assert sampled.fall_share == pytest.approx(exact.fall_share, abs=0.05)


def test_any_pomdp_can_be_sampled_and_is_a_gymnasium_environment(recwarn):
    (pomdp, moves, seen, start), rng, count = random_pomdp(3), np.random.default_rng(0), 4000
    model = EnvModel(pomdp, gymnasium.spaces.Discrete(2))
    one, many = POMDPEnv(model), POMDPVectorEnv(model, count, None)
    check_env(one, skip_render_check=True)
    simulator = Simulator(next(env_states(pomdp, rng, [count])), rng)
    many.reset(seed=0)
    for observations, rewards in (
        many.step(np.ones(count, int))[:2],
        zip(*((one.reset(), one.step(1))[1][:2] for _ in range(count)), strict=True),
        zip(*((simulator.reset(n), simulator.step(1))[1][:2] for n in range(count)), strict=True),
    ):
        joint = np.zeros((5, 2))  # The reward names the state.
        np.add.at(joint, (-np.array(rewards, int), np.ravel(observations)), 1 / count)
        assert joint == pytest.approx((start @ moves[:, 1])[:, None] * seen, abs=0.03)


@pytest.mark.parametrize("name", ["Corridor", "Grid", "RMPX", "SimpleMaze"])
def test_the_other_environments_take_no_render_mode(name):
    env = gymnasium.make(f"mass:mass/{name}-v0", render_mode=None)
    assert env.reset(seed=0)[0] in env.observation_space
    assert env.render() is None


def test_the_grid_slips_sideways_from_a_chosen_start():
    env = gymnasium.make(
        "mass:mass/Grid-v0", size=5, starts=(2, 2), effector_noise=1, slip="sideways"
    )
    moved = {(*env.reset(seed=seed)[0], *env.step(0)[0]) for seed in range(20)}
    assert moved == {(2, 2, 2, 1), (2, 2, 2, 3)}
