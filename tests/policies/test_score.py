import json
import random

import numpy as np
import pytest
from hypothesis import given, settings

import mass
from mass import MazeError
from tests import pomdps, strategies, users
from tests.reference import Reference

EAST, WEST = 2, 6
PACING = (3 + 2 + 1 + 5 + 4 + 3) / 6  # Woods100 is three cells, food, three cells.


def eastward(percept, last_action, memory):
    return EAST, None


def uniform(percept, last_action, memory):
    return np.full(8, 1 / 8), None


def pacer(percept, last_action, memory):
    move = WEST if percept[EAST] == 1 else memory or EAST
    return move, move


class Tensor:
    """As much of torch's as a policy's answer needs."""

    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, *_, **__):
        raise RuntimeError("it has gradients")

    def detach(self):
        return self

    cpu = detach

    def clone(self):
        return Tensor(self.values)

    def tolist(self):
        return self.values.tolist()


def test_a_walk_that_never_arrives_counts_as_the_cap():
    score = mass.score(eastward, "woods100", cap=10)
    assert (score.steps, score.exact, score.error, score.cut_share) == (6, True, 0, 0.5)
    assert score.phi_star == pytest.approx(14 / 6)


@settings(max_examples=20)
@given(strategies.varied_mazes())
def test_random_probabilities_and_memory_agree_with_backward_induction(maze):
    reference, cap = Reference(maze), 12

    def chances(percept, memory):
        return np.random.default_rng([memory, *percept]).dirichlet(np.ones(maze.moves))

    def policy(percept, last_action, memory):
        memory = 0 if memory is None else (memory + last_action) % 2
        return chances(percept, memory), memory

    seen = {cell: [*map(".#QFGE".index, reference.percept[cell])] for cell in reference.empty}
    table = {(cell, bit): chances(seen[cell], bit) for cell in seen for bit in (0, 1)}
    steps = dict.fromkeys(table, 0.0)
    for left in range(cap):
        known = {(cell, bit): 0 for cell in reference.food for bit in (0, 1)} | steps
        steps = {
            (cell, bit): 1
            + sum(
                chance * known.get((reference.next[cell, move], (bit + move) % 2), left)
                for move, chance in enumerate(table[cell, bit])
            )
            for cell, bit in table
        }
    score = mass.score(policy, maze, cap=cap, reachable_only=True)
    assert score.exact
    assert score.steps == pytest.approx(np.mean([steps[cell, 0] for cell in reference.starts]))


@pytest.mark.parametrize("kind", [np.array, Tensor])
def test_memory_may_be_an_array_or_a_tensor_that_is_changed_in_place(kind):
    def policy(percept, last_action, memory):
        memory = kind([[EAST]]) if memory is None else memory
        held = getattr(memory, "values", memory)
        held[0, 0] = WEST if percept[EAST] == 1 else held[0, 0]
        return kind(np.eye(8)[held[0]]), memory

    score = mass.score(policy, "woods100")
    assert (score.steps, score.exact) == (PACING, True)
    slipping = [mass.score(each, "woods100", effector_noise=0.3) for each in (policy, pacer)]
    assert slipping[0].exact
    assert slipping[0].steps == pytest.approx(slipping[1].steps)


def test_noise_is_scored_exactly():
    corridor = mass.parse("; moves: 4\n####\n#.F#\n####")
    # Each try succeeds with the same chance, so the steps are geometric.
    slipping = mass.score(lambda *_: (1, None), corridor, effector_noise=0.3, slip="sideways")
    assert (slipping.steps, slipping.exact) == (pytest.approx(1 / 0.7), True)

    def to_food(percept, last_action, memory):
        return int(percept[1] == 3), None

    misreading = mass.score(to_food, corridor, detector_noise=0.2)
    assert (misreading.steps, misreading.exact) == (pytest.approx(1 / 0.8), True)


def endless(percept, last_action, memory):
    return np.full(8, 1 / 8), (*(memory or ()), last_action)


def hidden_draws(percept, last_action, memory, draw=random.Random(0).randrange):  # noqa: B008
    return draw(8), None


def incomparable(percept, last_action, memory):
    return np.full(8, 1 / 8), object()


@pytest.mark.parametrize("policy", [endless, hidden_draws, incomparable])
def test_what_has_no_small_chain_is_sampled_with_its_error(policy):
    score, exact = mass.score(policy, "woods100", effort=0.2), mass.score(uniform, "woods100")
    assert not score.exact
    assert 0 < score.error < 2
    assert abs(score.steps - exact.steps) < 4 * score.error
    assert "≈" in repr(score)


def test_the_seed_fixes_a_sample():
    one, same, other = (mass.score(endless, "woods100", effort=0.05, seed=n) for n in (1, 1, 2))
    assert one == same != other


def test_a_memory_kept_outside_its_argument_is_not_taken_for_none():
    agent = users.Pacer(8, None)

    def policy(percept, last_action, memory):
        if last_action is None:
            agent.start()
        return agent.act(percept, False), None

    assert mass.score(policy, "woods100").steps == pytest.approx(PACING)


def test_a_pomdp_is_scored_by_its_value():
    def follow_the_cue(percept, last_action, memory):
        memory = percept[0] - 1 if percept[0] in (1, 2) else memory
        return memory or 0, memory

    score = mass.score(follow_the_cue, pomdps.model(pomdps.FORK))
    assert (score.steps, score.value, score.exact) == (None, pytest.approx(8 / 4), True)
    listening = mass.score(lambda *_: (0, None), pomdps.model(pomdps.TIGER))
    assert listening.value == pytest.approx(-1 / (1 - 0.95), abs=1e-3)


def test_a_pomdp_is_refused_a_list_of_starts():
    with pytest.raises(MazeError, match="--start does not apply to a POMDP model"):
        mass.score(eastward, pomdps.model(pomdps.FORK), starts=[(1, 1)])


def test_several_mazes_or_a_folder_give_a_list(tmp_path):
    mazes = list(mass.generate("7x7", 2, output=tmp_path / "set"))
    scores = mass.score(uniform, tmp_path / "set")
    assert [each.task for each in scores] == ["maze-0001", "maze-0002"]
    assert scores == mass.score(uniform, mazes) == [mass.score(uniform, each) for each in mazes]
    assert mass.score(uniform, mazes[:1]) == scores[:1]


@pytest.mark.parametrize(
    ("policy", "keywords", "message"),
    [
        ("acs2", {}, "a policy is a function"),
        (lambda *_: 2, {}, r"must return \(choice, memory\)"),
        (lambda *_: (8, None), {}, "the actions are 0 to 7"),
        (lambda *_: (np.ones(8), None), {}, "8 probabilities that sum to 1"),
        (lambda *_: (np.full(8, np.nan), None), {}, "8 probabilities that sum to 1"),
        (eastward, {"sensors": 4}, "did you mean sensor"),
        (eastward, {"timestep": -1}, "timestep"),
    ],
)
def test_mistakes_are_explained(policy, keywords, message):
    with pytest.raises(MazeError, match=message):
        mass.score(policy, "woods100", **keywords)


def test_a_learner_is_refused_a_world_of_another_shape():
    policy = mass.train("woods100", "q-learning", trials=5).policy
    with pytest.raises(MazeError, match="the sensor that it was trained with"):
        mass.score(policy, "woods100", sensor=4)
    with pytest.raises(MazeError, match="the sensor that it was trained with"):
        policy((9,) * 8, None, None)
    with pytest.raises(MazeError, match="has 4 actions, and the learner knows 8"):
        mass.score(policy, mass.load("woods100", moves=4, sensor=8))


@pytest.mark.parametrize("agent", [users.Pacer, users.Learner, users.OwnPolicy])
def test_a_users_agent_is_a_policy_too(agent):
    trained = mass.train("woods100", agent, trials=20)
    score = mass.score(trained.policy, "woods100")
    assert (score.steps, score.exact) == (pytest.approx(trained.result.correctness.mean), True)


@pytest.fixture(scope="module")
def curves():
    return [
        mass.score(policy, "woods100", agent="mine", run=run, timestep=timestep)
        for run, last in enumerate((pacer, pacer, eastward))
        for timestep, policy in ((1000, last), (10, eastward))
    ]


def test_scores_are_tabulated_and_compared_beside_results(curves):
    theirs = mass.evaluate("woods100", "q-learning", runs=3, trials=20)
    other, mine = json.loads(mass.tabulate([*curves, *theirs], "json"))
    assert (mine["agent"], mine["runs"], other["agent"]) == ("mine", 3, "q-learning")
    assert mine["correctness"]["mean"] == pytest.approx((2 * PACING + 26) / 3)
    assert {each.agent for each in mass.compare([*curves, *theirs])} == {"mine", "q-learning"}
    assert mass.to_frame(curves)["timestep"].tolist() == [1000, 10] * 3


def test_a_scoreboard_counts_no_trials_for_scores(curves):
    theirs = mass.evaluate("woods100", "q-learning", runs=3, trials=20)
    assert "Trials" not in mass.tabulate(curves, "markdown", metric="correctness")
    both = mass.tabulate([*curves, *theirs], "markdown", metric="correctness")
    assert "Trials in each: 20." in both


def test_scores_make_a_learning_curve(curves):
    [panel] = mass.plot(curves).axes
    assert panel.lines[0].get_xydata() == pytest.approx(np.array([[10, 26], [1000, 32 / 3]]))


def test_two_scores_in_one_place_are_not_merged():
    with pytest.raises(MazeError, match="tells them apart"):
        mass.tabulate([mass.score(policy, "woods100") for policy in (pacer, eastward)])
