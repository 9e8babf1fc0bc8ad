import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import mass
from mass import MazeError
from mass.solvers.expert import belief_text
from tests import pomdps
from tests.samples import HOSTILE, T_MAZE

EAST, WEST = 2, 6


def pacer(percept, last_action, memory):
    memory = np.array([EAST]) if memory is None else memory
    memory[0] = WEST if percept[EAST] == 1 else memory[0]
    return memory, memory


def test_each_step_is_set_beside_the_best_action():
    trace = mass.trace(pacer, "woods100", (1, 5))
    assert [step.cell[1] for step in trace.steps] == [5, 6, 7, 6, 5]
    assert [step.memory[0] for step in trace.steps] == [EAST, EAST, WEST, WEST, WEST]
    assert [step.best for step in trace.steps] == [(WEST,)] * 5
    assert [step.is_mistake for step in trace.steps] == [True, True, False, False, False]
    assert (trace.ending, trace.steps[-1].reward) == ("arrived", 1000)
    assert "reached food in 5 steps" in str(trace)
    assert [row["action"] for row in json.loads(trace.text("json"))] == [*"EEWWW"]


def test_the_best_action_is_judged_by_the_history_and_not_by_the_cell():
    first = mass.trace(pacer, "woods100", (1, 6)).steps[0]
    assert (first.best, first.is_mistake) == ((EAST, WEST), False)


def test_a_trial_is_cut_or_fails():
    assert len(cut := mass.trace(lambda *_: (0, None), "woods100", (1, 1), cap=4)) == 4
    assert cut.ending == "cut"
    blind = mass.parse(T_MAZE.replace("Q", "#"))
    failed = mass.trace(lambda *_: (0, None), blind, (6, 5))
    assert (failed.ending, failed.steps[0].best) == ("failed", ())


def test_the_seed_fixes_the_start_and_the_noise():
    one, same, other = (
        str(mass.trace(pacer, "woods100", seed=seed, effector_noise=0.3)) for seed in (1, 1, 2)
    )
    assert one == same != other


def test_it_is_saved_as_a_picture_or_a_frame_for_each_step(tmp_path):
    trace = mass.trace(pacer, "woods100", (1, 5))
    for name in ("t.gif", "t.png", "t.svg", "t.txt"):
        trace.save(tmp_path / name)
    with Image.open(tmp_path / "t.gif") as gif:
        assert gif.n_frames == 5
    assert "another move was better" in (tmp_path / "t.svg").read_text("utf-8")
    assert (tmp_path / "t.txt").read_text("utf-8") == trace.text()


def test_jupyter_gets_a_picture_and_a_table_in_which_text_stays_text():
    maze = replace(mass.load("woods100"), name=HOSTILE)
    html = mass.trace(lambda *_: (EAST, HOSTILE), maze, (1, 1))._repr_html_()
    assert all(tag in html for tag in ("<svg", "<table>"))
    assert "</script>" not in html


def test_a_pomdp_is_traced_by_its_states_names():
    trace = mass.trace(lambda *_: (0, None), pomdps.model(pomdps.FORK), "start-b")
    assert [step.cell for step in trace.steps[:3]] == ["start-b", "cue-b", "fork-b"]
    assert [step.is_mistake for step in trace.steps[:3]] == [False, False, True]
    with pytest.raises(MazeError, match="only a trial in a maze"):
        trace.draw()


def test_a_policy_is_drawn_as_arrows():
    assert "→  →  →  F →x →x →x" in mass.render("woods100", lambda *_: (EAST, None)).text()
    trained = mass.train("woods1", "q-learning", trials=100)
    assert "0 of 16 starts stuck" in trained.draw().svg()


def test_the_command_traces_and_draws(run):
    command = "train", "woods101", "--agent", "agentp-gradual", "--trials", 200
    steps = json.loads(
        run(*command, "--trace", "2,1", "--format", "json", "--draw", "t.gif").stdout
    )
    assert [step["cell"] for step in steps] == ["2,1", "1,2", "2,3"]
    assert all(step["action"] in step["best"] for step in steps)
    assert Path("t.gif").read_bytes().startswith(b"GIF")
    assert run(*command, "--arrows", "--draw", "a.svg").exit_code == 0
    assert "0 of 10 starts stuck" in Path("a.svg").read_text("utf-8")
    for wrong in (("--trace", "0,0"), ("--trace", "x"), ("--arrows",)):
        assert run(*command, *wrong).exit_code == 2


def test_a_trace_has_the_belief_and_its_pictures_light_it(tmp_path):
    trial = mass.trace(lambda percept, last_action, memory: (0, None), "woods101", (3, 1), cap=2)
    assert [step.belief for step in trial.steps] == [{(3, 1): 0.5, (3, 5): 0.5}, {(2, 1): 1}]
    assert "3,1 or 3,5" in trial.text()
    assert "woods101, with cap 2" in trial.text("latex")
    assert "where it might have been: at 3,5\n" in trial.draw().text()
    trial.save(tmp_path / "trial.gif")
    lit = []
    with Image.open(tmp_path / "trial.gif") as gif:
        for frame in ImageSequence.Iterator(gif):
            colours = {rgb: count for count, rgb in frame.convert("RGB").getcolors()}
            lit.append(colours[0xF5, 0xE2, 0x7A] > 40 * 40)  # a cell, and not only the legend
    assert lit == [True, False]


def test_train_takes_the_expert(run):
    printed = run("train", "woods101", "--agent", "expert", "--trace", "3,1", "--draw", "t.gif")
    assert "3,1 or 3,5" in printed.stdout
    assert "reached food in 4 steps" in printed.stdout
    assert Path("t.gif").exists()
    [score] = json.loads(run("train", "woods101", "--agent", "expert", "--format", "json").stdout)
    assert score["correctness"]["mean"] == pytest.approx(2.9)
    assert "Agent: expert." in mass.train("woods101", "expert").draw().text()
    for option in (["--trials", 5], ["--set", "a=1"], ["--run", 1], ["-o", "rules.txt"]):
        assert run("train", "woods101", "--agent", "expert", *option).exit_code == 2


def test_under_noise_no_score_is_counted_as_optimal():
    result = mass.train("woods101", "expert", effector_noise=0.25).result
    assert (result.optimal_runs, result.phi_star_runs) == (None, None)


def test_rules_name_their_maze_and_its_noise():
    trained = mass.train("woods100", "agentp-gradual", trials=20, effector_noise=0.1)
    row = next(csv.DictReader(trained.text("csv").splitlines()))
    assert (row["maze"], row["effector_noise"]) == ("woods100", "0.1")
    assert "Maze: woods100, with effector noise 0.1." in trained.text("latex")


def test_under_a_cap_the_expert_arrives_on_the_last_step():
    trial = mass.trace(mass.expert("woods101", cap=4), "woods101", (3, 1), cap=4)
    assert (trial.ending, len(trial)) == ("arrived", 4)


def test_a_trace_names_its_agent_and_says_if_it_begins_elsewhere(run):
    given = "train", "woods101", "--agent", "expert", "--start", "1,1", "--format", "markdown"
    printed = run(*given, "--trace", "1,4").stdout
    assert "Agent: expert." in printed
    assert "begins in 1,4, which is not among" in printed
    assert "not among the maze" not in run(*given, "--trace", "1,1").stdout


def test_no_cell_of_a_belief_is_shown_as_impossible_or_certain():
    assert belief_text({"a": 0.999, "b": 0.001}) == "a >99% or b <1%"
