"""What ZCS and XCS share: the input, the register, the genetic operators and the roulette."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

import mass
from mass.kernels.choosing import draw_index, new_sum_trees, set_weight, total_weight
from mass.learners.xcs import genes as genetics
from mass.learners.xcs.cycle import begin_step, commit_to, end_step, rescaled
from mass.learners.xcs.genes import bit_of, encoding_of, written
from mass.maze.cells import SYMBOLS
from mass.pomdp.model import Spaces
from mass.pomdp.of_maze import maze_spaces
from tests.learners.xcs.bench import NEVER, Draws, add, genes, text, xcs, zcs


def bits(spaces, percept, cell_bits=None):
    encoding = encoding_of(spaces, cell_bits)
    return "".join(str(bit_of(encoding, percept, at)) for at in range(len(encoding.shift)))


@pytest.mark.parametrize(
    ("maze", "cell_bits", "seen", "expected"),
    [
        ("woods1", None, ".#F....E", "00 10 11 00 00 00 00 01"),
        ("woods1", 3, ".#F....E", "000 010 110 000 000 000 000 001"),
        ("woods2", None, "#QFG....", "010 011 110 111 000 000 000 000"),
        ("woods2", 2, "#QFG....", "10 10 11 11 00 00 00 00"),
    ],
)
def test_cells_have_wilsons_codes(maze, cell_bits, seen, expected):
    percept = [SYMBOLS.index(symbol) for symbol in seen]
    assert bits(maze_spaces(mass.load(maze)), percept, cell_bits) == expected.replace(" ", "")


def test_other_attributes_are_in_binary():
    assert bits(Spaces("ab", [range(10), range(2), range(4)], 10), [6, 1, 2]) == "0110" + "1" + "10"


def test_every_classifier_survives_being_stored_and_read():
    agent, back = zcs(register_bits=2).arrays, np.zeros(9, np.int64)
    pairs = ["".join(pair) for pair in product("01#", repeat=2)]
    actions = set()
    for register, move, internal in product(pairs, ("00", "01", "10", "11"), pairs):
        string = f"1#0{register}{move}{internal}"
        id = genetics.draft_from(agent.population, genes(string), agent.parts)
        genetics.read_genes(agent.population, id, back, agent.parts)
        assert text(back) == string
        actions.add(int(agent.population.classifiers[id].action))
    assert actions == set(range(4 * 9))


def test_a_rule_is_printed_with_its_register_and_internal_action():
    learner = xcs(register_bits=2)
    add(learner, "1#0 #1 10 0#")
    assert learner.rules()[0]["rule"] == "1 # 0:#1 → S:0#"


def test_an_internal_action_writes_or_keeps_each_bit():
    keep, zero, one = range(3)
    internal = one + 3 * keep + 9 * zero  # from bit 0 up
    assert [written(register, internal) for register in (0b000, 0b110, 0b111)] == [1, 0b011, 0b011]


@pytest.mark.parametrize(
    ("gate", "result", "register"),
    [(False, [0, 1, 0], 1), (True, [0, 1, 0], 0), (True, [1, 1, 0], 1)],
)
def test_the_gate_needs_the_percept_to_change(gate, result, register):
    agent = xcs(register_bits=1, gate=gate).arrays
    begin_step(agent, [0, 1, 0], True, True)
    assert commit_to(agent, 3 + 4 * 2) == 3  # West, writing a 1.
    end_step(agent, result)
    begin_step(agent, result, False, True)
    assert agent.input.tolist() == [*result, register]
    begin_step(agent, result, True, True)
    assert agent.input[-1] == 0


def test_covering_has_a_chance_of_wildcards_for_each_part():
    agent, string = (
        xcs(register_bits=1, wildcards=0.3, register_wildcards=0.5).arrays,
        genes("0" * 7),
    )
    draws = Draws(0.2, 0.4, 0.9, 0.4, 0.7)
    genetics.cover(string, genes("101 1"), 2, agent.parts, agent.params, draws)
    assert text(string) == "#01" + "#" + "10" + "1"


def test_crossover_swaps_between_its_cuts():
    one, other = genes("00000"), genes("1#1#1")
    genetics.crossover(one, other, 4, 1)
    assert (text(one), text(other)) == ("0#1#0", "10001")


def test_free_mutation_gives_either_other_symbol():
    for draw, expected in ((0.0, "1#0"), (0.9, "#01")):
        string = genes("01#")
        genetics.mutate_freely(string, 0, 3, 0.5, Draws(*[0.0, draw] * 3))
        assert text(string) == expected


def test_niche_mutation_still_matches_the_input():
    string = genes("1##0")
    genetics.mutate_in_niche(string, genes("1010"), 0.5, Draws(0.0, 0.0, NEVER, NEVER))
    assert text(string) == "#0#0"


def test_specialising_fills_only_wildcards():
    string = genes("1###")
    genetics.specialise(string, genes("1010"), 0.5, Draws(0.4, 0.6, 0.4))
    assert text(string) == "10#0"


def test_a_move_mutates_to_any_other_or_bit_by_bit():
    def mutated(learner, *draws):
        string, agent = genes("### 01"), learner.arrays
        genetics.mutate_action(string, agent.parts, agent.params, Draws(*draws))
        return text(string[3:])

    assert [mutated(xcs(), 0.0, draw) for draw in (0.1, 0.5, 0.9)] == ["10", "11", "00"]
    assert mutated(xcs(), NEVER) == "01"
    assert mutated(zcs(), 0.0, NEVER) == "11"


def test_rewards_are_scaled_by_the_largest_so_far():
    state = xcs().arrays.state
    rewards = [0.0, -2.0, 1.0, 8.0, float("nan"), 2.0]
    assert [rescaled(state, reward) for reward in rewards] == [0, -1000, 500, 1000, 0, 250]


def test_a_sum_tree_draws_in_proportion_and_forgets_a_huge_weight():
    [tree] = new_sum_trees(1, 5)
    for index, weight in enumerate([1.0, 1e100, 3.0, 0.0, 4.0]):
        set_weight(tree, index, weight)
    set_weight(tree, 1, 0.0)
    assert total_weight(tree) == 8
    drawn = Counter(draw_index(tree, Draws(eighths / 8)) for eighths in range(8))
    assert drawn == {0: 1, 2: 3, 4: 4}
