"""Models from arrays, and any model to arrays and to Cassandra's format."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import mass
from mass import MazeError, POMDPModel
from tests.worlds import doors, doors_observe

DATA = Path(__file__).parents[1] / "data"
RESET = np.full((2, 2), 0.5)
TIGER = {
    "T": np.array([np.eye(2), RESET, RESET]),
    "O": np.array([[[0.85, 0.15], [0.15, 0.85]], RESET, RESET]),
    "R": np.array([[-1, -1], [-100, 10], [10, -100]]),
}
BY_NEXT_STATE = TIGER["R"][:, :, None].repeat(2, axis=2)


def seen_doors(**keywords):
    """The sign is seen from the start, so the first look matters."""
    return doors(
        observe=lambda state: state[1] if state[0] == 2 else doors_observe(state), **keywords
    )


@pytest.mark.parametrize(
    "changed",
    [
        {"T": TIGER["T"].tolist()},
        {"T": [sparse.csr_matrix(each) for each in TIGER["T"]]},
        {"O": [sparse.coo_array(each) for each in TIGER["O"]], "R": sparse.csr_array(TIGER["R"])},
        {"R": BY_NEXT_STATE, "start": [0.5, 0.5]},
        {"R": [sparse.csr_array(each) for each in BY_NEXT_STATE]},
        {"T": TIGER["T"].astype(np.float32), "R": TIGER["R"].astype(np.int8)},
    ],
)
def test_every_form_of_the_arrays_is_the_same_model(changed):
    *arrays, start, discount = POMDPModel.from_arrays(**TIGER | changed).to_arrays()
    for own, wanted in zip(arrays, (TIGER["T"], TIGER["O"], BY_NEXT_STATE), strict=True):
        np.testing.assert_allclose(
            own, wanted * ((TIGER["T"] > 0) if wanted is BY_NEXT_STATE else 1)
        )
    assert (start.tolist(), discount) == ([0.5, 0.5], 0.95)


def test_the_tiger_has_its_published_value():
    model = POMDPModel.from_arrays(**TIGER)
    assert mass.analyze(model).optimal_value == pytest.approx(19.371, abs=5e-3)
    again = POMDPModel.from_arrays(*model.to_arrays(sparse=True))
    assert mass.score(lambda *_: (0, None), again).value == pytest.approx(-20)


def test_the_first_action_is_blind_unless_it_looks():
    ends = np.array([[0, 0, 1]] * 3)
    model = POMDPModel.from_arrays([ends, ends], np.eye(3), [[1, 0, 0], [0, 1, 0]], [0.5, 0.5, 0])
    assert mass.analyze(model).optimal_value == pytest.approx(0.5)
    assert mass.analyze(model, first_look=True).optimal_value == pytest.approx(1)


def test_arrays_with_a_goal_are_judged_in_steps():
    moves = [[[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]]]
    arrays = moves, np.ones((3, 1)), [[-1, -1, 0]]
    assert mass.analyze(POMDPModel.from_arrays(*arrays, [1, 0, 0], 1)).phi_star == pytest.approx(3)
    # A start at the end takes no step, which only its value can say.
    anywhere = mass.analyze(POMDPModel.from_arrays(*arrays, discount=1))
    assert (anywhere.phi_star, anywhere.optimal_value) == (None, pytest.approx(-4 / 3))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"T": np.eye(2)}, "T must have the shape (actions, states, states), not (2, 2)"),
        ({"T": TIGER["T"].transpose(1, 0, 2)}, "T must have the shape"),
        ({"T": TIGER["T"] * [[[1]], [[0.9]], [[1]]]}, "T[1, 0] sums to 0.9, not 1"),
        ({"T": [[[1, 0], [0]]]}, "T must be an array of numbers"),
        ({"T": [sparse.eye(2), sparse.eye(3)]}, "the matrices of T differ in shape"),
        ({"O": np.eye(3)}, "O must have the shape (3, 2, observations) or (2, observations)"),
        ({"O": [[1, 0], [1.5, -0.5]]}, "O[1, 1] is -0.5, which cannot be a probability"),
        ({"O": [[1, 0], [np.nan, 0]]}, "O[1, 0] is nan"),
        ({"R": TIGER["R"].T}, "R must have the shape (3, 2) or (3, 2, 2), not (2, 3)"),
        ({"R": TIGER["R"] * np.inf}, "R[0, 0] is -inf, which cannot be a reward"),
        ({"start": [1, 1]}, "start sums to 2, not 1"),
        ({"start": [1]}, "start must have the shape (2,), not (1,)"),
        ({"start": 0}, "start cannot have the shape ()"),
        ({"discount": None}, "the discount must be from 0 to 1"),
    ],
)
def test_bad_arrays_get_one_line(changed, message):
    with pytest.raises(MazeError, match=re.escape(message)):
        POMDPModel.from_arrays(**TIGER | changed)


def test_arrays_keep_the_value_of_a_first_look():
    model = seen_doors(discount=0.9)
    arrays = model.to_arrays()
    assert arrays.T.shape == (4, len(model.states) + 1, len(model.states) + 1)
    assert mass.analyze(POMDPModel.from_arrays(*arrays)).optimal_value == pytest.approx(0.81)
    assert len(doors().to_arrays().start) == len(doors().states)  # Its starts look alike.


@pytest.mark.parametrize("make", [doors, seen_doors, lambda: POMDPModel.from_arrays(**TIGER)])
def test_a_saved_model_reads_back_the_same(make, tmp_path):
    model = make()
    mass.save(model, tmp_path / "model.POMDP")
    again = mass.load(tmp_path / "model.POMDP")
    for own, other in zip(model.to_arrays(), again.to_arrays(), strict=True):
        np.testing.assert_array_equal(own, other)
    assert mass.analyze(model, locations=False) == mass.analyze(again, locations=False)


def test_other_programs_find_the_same_value(tmp_path):
    path = tmp_path / "model.POMDP"
    mass.export(seen_doors(), path, discount=0.9)
    extras, _, statements = path.read_text().partition("\n")
    assert "begin" not in mass.parse(f"{extras}\n{statements}").states
    assert mass.analyze(mass.parse(statements)).optimal_value == pytest.approx(0.81)
    with pytest.raises(MazeError, match="edited since MASS wrote it"):
        mass.parse(f"{extras}\n{statements.replace('discount: 0.9', 'discount: 0.8')}")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_of_format_1_still_opens(ending, tmp_path):
    text = (DATA / "model-v1.POMDP").read_text().replace("\n", ending)
    (tmp_path / "old.POMDP").write_bytes(text.encode("utf-8-sig"))
    profile = mass.analyze(tmp_path / "old.POMDP")
    assert (profile.states, profile.cap, profile.estimated) == (12, 30, True)
    assert profile.phi_star == pytest.approx(3.5, abs=0.1)


def test_names_are_made_fit_for_the_format(tmp_path):
    names = ["start", "a: b", "a# b", "é", "7"]

    def step(state, action):
        return [(1, names[(names.index(state) + 1) % 5], action == "T", False)]

    model = POMDPModel.from_function({"start": 1}, step, str, ["T", "*"], 0.5, name="a\nb")
    mass.save(model, path := tmp_path / "names.POMDP")
    assert mass.load(path).states == ("s_start", "a_b", "a_b_2", "s", "s7")


def test_what_does_not_apply_is_refused():
    with pytest.raises(MazeError, match="sensor does not apply to a POMDP model"):
        mass.export(doors(), "model.POMDP", sensor="4")
    with pytest.raises(MazeError, match="extension"):
        mass.save(doors(), "model.txt")
    with pytest.raises(MazeError, match="does not apply to a POMDP model"):
        mass.parse("discount: 1\nstates: 1\nactions: 1\n", moves=4)
