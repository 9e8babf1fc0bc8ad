"""Every option, on every kind of task and in every command: it has its effect or it is refused."""

import inspect
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from typer.main import get_command

import mass
from mass.cli import app
from mass.errors import MazeError
from mass.maze.read.draft import ReadOptions
from mass.problem.conditions import MAZE_RULES, MODEL_RULES, Conditions
from mass.problem.problem import FiniteProblem
from mass.problem.reading import Reading
from mass.problem.sources import environment_named, problem_of
from tests.pomdps import GATES, TIGER

# Its edge is open, a diagonal passes a wall, and the top right cell is shut in under 4 moves.
MAZE = "; geometry: flat\n; moves: 8\n..#.\n.#.#\n...F\n"
# By condition: its keywords, and the same as flags.
CHOSEN = {
    "sensor": ({"sensor": 4}, "--sensor 4"),
    "effector_noise": ({"effector_noise": 0.25}, "--effector-noise .25"),
    "detector_noise": ({"detector_noise": 0.05}, "--detector-noise 0.05"),
    "slip": ({"effector_noise": 0.25, "slip": "Sideways"}, "--effector-noise .25 --slip SIDEWAYS"),
    "starts": ({"starts": "(0, 1)"}, "--start 0,1"),
    "corners": (
        {"corners": "Blocked", "reachable_only": True},
        "--corners blocked --reachable-only",
    ),
    "cap": ({"cap": np.int64(2)}, "--cap 2"),
    "moves": ({"moves": "4", "reachable_only": True}, "--moves 4 --reachable-only"),
    "toroidal": ({"toroidal": True}, "--toroidal"),
    "reachable_only": ({"moves": 4, "reachable_only": True}, "--moves 4 --reachable-only"),
    "discount": ({"discount": "0.5"}, "--discount .5"),
    "first_look": ({"first_look": True}, "--first-look"),
    "absorbing_ends": ({"absorbing_ends": True}, "--absorbing-ends"),
}
OF_MAZES = {name: each for name, each in CHOSEN.items() if name not in MODEL_RULES}
NOISES = {"effector_noise", "detector_noise", "slip"}
HONOURED = {
    "maze.txt": set(OF_MAZES),
    "gates.POMDP": {"cap", *MODEL_RULES},
    "corridor": {
        "effector_noise",
        "detector_noise",
        "starts",
        "cap",
    },  # Nothing is at right angles.
    "grid": {*NOISES, "starts", "cap"},
    "simple-maze": {*NOISES, "starts", "cap"},
    "rmpx": set(),
    "FrozenLake-v1": {"cap"},
}


@pytest.fixture(autouse=True)
def _files(run):
    Path("maze.txt").write_text(MAZE)
    Path("tiger.POMDP").write_text(TIGER)
    Path("gates.POMDP").write_text(GATES)


def behaviour(problem):
    """All that an agent could meet, whatever the problem is called."""
    model = problem.pomdp if isinstance(problem, FiniteProblem) else None
    return repr((problem.objective, model))


def without(keywords, name):
    return {key: value for key, value in keywords.items() if key != name}


def outcome(call, **keywords):
    try:
        return call(**keywords)
    except MazeError:
        return "refused"


def test_every_condition_is_tried_here():
    assert list(CHOSEN) == list(Conditions.declared())


def test_the_reader_takes_just_the_declared_options():
    assert set(ReadOptions.__annotations__) == {*Reading.declared(), *MAZE_RULES}


@pytest.mark.parametrize("task", HONOURED)
@pytest.mark.parametrize("name", CHOSEN)
def test_a_condition_changes_the_problem_or_is_refused(task, name):
    def made(**keywords):
        with np.printoptions(threshold=10**6):
            if environment := environment_named(task):  # as learners meet it
                return behaviour(environment.problem(Conditions.among(keywords)))
            return behaviour(problem_of(task, keywords))

    keywords, _ = CHOSEN[name]
    if name in HONOURED[task]:
        assert made(**keywords) != outcome(made, **without(keywords, name))
    else:
        assert outcome(made, **keywords) == "refused"


@pytest.mark.parametrize("task", HONOURED)
def test_what_does_not_apply_is_refused_as_a_flag_a_keyword_and_a_sweep(run, task):
    for name in CHOSEN.keys() - HONOURED[task]:
        keywords, flags = CHOSEN[name]
        shown = run("evaluate", task, "--agent", "random", *flags.split())
        assert (shown.exit_code, len(shown.stderr.splitlines())) == (1, 1)
        with pytest.raises(MazeError, match=r"does not apply|right angles"):
            mass.evaluate(task, "random", **keywords)
        with pytest.raises(MazeError, match=r"does not apply|right angles"):
            mass.evaluate(task, "random", sweep={name: [keywords[name]]}, **without(keywords, name))


@pytest.mark.parametrize("task", [each for each in HONOURED if each != "maze.txt"])
def test_only_a_maze_takes_the_options_for_reading(task):
    for name, value in {"dialect": "native", "wall": "#", "goal": (0, 1), "cells": "3x3"}.items():
        with pytest.raises(MazeError, match=f"--{name} "):
            mass.evaluate(task, "random", **{name: value})


@pytest.mark.parametrize("name", CHOSEN)
def test_a_flag_a_keyword_and_a_sweep_mean_the_same(run, name):
    keywords, flags = CHOSEN[name]
    task = "maze.txt" if name in OF_MAZES else "gates.POMDP"
    short = {"runs": 1, "trials": 2}
    [by_keyword] = mass.evaluate(task, "random", **short, **keywords)
    [by_sweep] = mass.evaluate(
        task, "random", **short, sweep={name: [keywords[name]]}, **without(keywords, name)
    )
    [loaded] = mass.evaluate(mass.load(task), "random", **short, **keywords)
    command = f"evaluate {task} --agent random --runs 1 --trials 2 --format json {flags}"
    [by_flag] = json.loads(run(*command.split()).stdout)
    assert by_keyword == by_sweep == loaded
    for field in ("task_hash", "task_settings", "conditions", "correctness", "phi_star_bounds"):
        assert by_flag[field] == by_keyword.to_dict()[field]


def _zigzag(percept, last_action, memory):
    return (sum(percept) + 1 + (last_action or 0)) % 4, None


def _scored(**keywords):
    score = mass.score(_zigzag, "maze.txt", effort=0.1, **keywords)
    return score.steps, score.phi_star_bounds


def _exported(**keywords):
    mass.export("maze.txt", "maze.POMDP", force=True, **keywords)
    return Path("maze.POMDP").read_text()


def _reported(**keywords):
    mass.report("maze.txt", "maze.html", force=True, quick=True, **keywords)
    return Path("maze.html").read_text("utf-8")


def _episodes(**keywords):
    env = gymnasium.make("mass/Maze-v0", maze="maze.txt", disable_env_checker=True, **keywords)
    rng, seen = np.random.default_rng(0), []
    for seed in range(20):
        seen.append(env.reset(seed=seed)[0].tolist())
        seen += [env.step(each)[0].tolist() for each in rng.integers(env.action_space.n, size=5)]
    return seen


def _traces(**keywords):
    return [mass.trace(_zigzag, "maze.txt", seed=seed, **keywords).text() for seed in range(4)]


# By function: a call of it, and the conditions that it has no use for.
CALLS = {
    "analyze": (lambda **k: mass.analyze("maze.txt", quick=True, **k), set()),
    "score": (_scored, set()),
    "trace": (_traces, set()),
    "train": (lambda **k: mass.train("maze.txt", "q-learning", trials=4, **k).rules, set()),
    "export": (_exported, {"cap"}),
    "report": (_reported, set()),
    "environment": (_episodes, {"cap"}),
}


@pytest.mark.parametrize("function", CALLS)
def test_each_function_honours_or_refuses_each_condition(function):
    call, refused = CALLS[function]
    for name, (keywords, _) in OF_MAZES.items():
        if name in refused:
            # Another of export's forms takes a cap.
            cause = "--cap does not apply" if function == "export" else "unknown keyword"
            with pytest.raises(MazeError, match=cause):
                call(**keywords)
        else:
            assert call(**keywords) != outcome(call, **without(keywords, name)), name


@pytest.mark.parametrize("name", ["starts", "moves", "toroidal", "sensor", "effector_noise"])
def test_the_expert_and_the_score_have_one_problem(name):
    keywords, _ = CHOSEN[name]
    score = mass.score(mass.expert("maze.txt", **keywords), "maze.txt", **keywords)
    assert score.steps == pytest.approx(score.phi_star, rel=1e-3)


def test_a_built_in_environment_has_an_expert_a_score_and_a_trace():
    policy = mass.expert("simple-maze")
    assert mass.score(policy, "simple-maze").steps == 7
    trial = mass.trace(policy, "simple-maze", (2, 1))
    assert (trial.ending, len(trial)) == ("arrived", 1)


@pytest.mark.parametrize("name", ["analyze", "evaluate", "train", "report", "export", "render"])
def test_each_flag_is_a_keyword(name):
    # These name what goes in or comes out, which Python takes or gives in other ways.
    not_options = {"format", "output", "draw", "arrows", "trace", "force"}
    # `analyze` takes one maze in Python, and `train` stays in the caller's process.
    not_options |= {"analyze": {"jobs"}, "train": {"time_limit"}}.get(name, set())
    flags = {p.name for p in get_command(app).commands[name].params if p.opts[0].startswith("-")}
    assert flags - not_options <= set(inspect.signature(getattr(mass, name)).parameters)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate maze4 --agent q-learning[alpha=0.9] --sweep alpha=0.1,0.5", "overrules it"),
        ("evaluate maze4 --agent q-learning[alpha=0.9] --set alpha=0.1", "overrules it"),
        ("evaluate maze4 --agent q-learning --set q-learning.alpha=1 --sweep alpha=1", "overrules"),
        ("evaluate maze4 --agent random --effector-noise .5 --sweep effector_noise=0,.1", "both"),
        ("evaluate maze4 --agent random --start 1,1 --sweep start=all", "both set and swept"),
        ("evaluate maze4 --agent random --slip sideways", "without --effector-noise"),
        ("evaluate maze4 --agent random --sweep slip=any,sideways", "without --effector-noise"),
        ("evaluate grid --agent random --set starts=1,1", "give it as --start"),
        ("evaluate maze4 --agent random --jobs 2 --scheduler nowhere", "--jobs does nothing"),
        ("analyze maze4 --slip sideways", "without --effector-noise"),
        ("analyze maze4 --slip 0.25", "the chance of a slip is --effector-noise"),
        ("analyze maze4 --slip 25%", "the chance of a slip is --effector-noise"),
        ("analyze maze4 --tolerance 0.1", "--tolerance does nothing without --memory"),
        ("analyze maze4 --quick --alpha 0.5", "--alpha does nothing with --quick"),
        ("render maze4 --map steps --gamma 0.5", "--gamma does nothing"),
        ("export maze4 -o a.csv --discount 0.5", "--discount does not apply"),
        ("export maze4 -o a.csv --start 1,1", "--start does not apply"),
        ("export maze4 -o a.npz --by cell --sensor 4", "--sensor does not apply"),
        ("export maze4 -o a.POMDP --by cell", "--by does not apply"),
        ("export maze4 -o a.graphml --first-look", "--first-look does not apply"),
        ("tabulate runs --raw-latex", "--raw-latex does nothing"),
        ("compare runs --width 4", "--width does nothing"),
        ("plot runs -o a.svg --window 5", "only the exploit-steps chart"),
        ("leaderboard woods100 --trials 5", "--trials does nothing without --agent"),
    ],
)
def test_an_option_that_would_be_dropped_is_a_wrong_call(run, command, message):
    shown = run(*command.split())
    assert shown.exit_code == 2
    assert message in " ".join(shown.stderr.split())
    assert not list(Path().glob("a.*"))


def test_an_option_that_reaches_something_is_kept():
    short = {"runs": 1, "trials": 2}
    agents = ["q-learning[alpha=0.9]", "q-learning"]
    swept = mass.evaluate("woods100", agents, sweep={"alpha": [0.1, 0.5]}, **short)
    assert [each.settings["alpha"] for each in swept] == [0.9, 0.1, 0.5]
    noises = {"effector_noise": [0, 0.5]}
    swept = mass.evaluate("woods100", "random", slip="sideways", sweep=noises, **short)
    assert [each.conditions["slip"] for each in swept] == ["any", "sideways"]


def test_a_default_that_is_spelt_out_does_not_stop_a_sweep():
    noises = {"effector_noise": [0, 0.5]}
    assert len(mass.evaluate("woods100", "random", runs=1, effector_noise=0, sweep=noises)) == 2


def test_cells_may_come_from_an_iterator():
    [result] = mass.evaluate(
        "woods101", "random", runs=1, trials=2, starts=zip([1], [2], strict=True)
    )
    assert result.conditions["starts"] == [[1, 2]]


def test_a_cap_beyond_an_environments_own_limit_is_refused():
    with pytest.raises(MazeError, match="own limit of 100 steps"):
        mass.evaluate("FrozenLake-v1", "random", sweep={"cap": [200, 300]})


def test_force_removes_nothing_if_a_task_is_refused(run):
    study = ("--agent", "random", "--runs", 1, "--trials", 2, "-o", "runs")
    mass.evaluate("woods101", "random", runs=2, trials=2, output="runs")
    stored = Path("runs/runs.jsonl").read_bytes()
    assert run("evaluate", "woods100", "misspelt.txt", *study, "--force").exit_code == 1
    assert Path("runs/runs.jsonl").read_bytes() == stored
    assert (
        "renamed twice" in run("tabulate", "runs", *(f"--rename=random={n}" for n in "ab")).stderr
    )


def test_convergence_is_refused_where_no_steps_are_counted():
    with pytest.raises(MazeError, match="--until-converged does not apply to a POMDP"):
        mass.evaluate("tiger.POMDP", "random", until_converged=True)


def test_stored_results_take_no_conditions():
    results = mass.evaluate("woods100", "random", runs=1, trials=2)
    with pytest.raises(MazeError, match="--sensor does not apply to stored results"):
        mass.report(results, "page.html", sensor=4)


@pytest.mark.parametrize("name", ["Corridor", "Grid", "SimpleMaze", "RMPX", "POMDP"])
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_a_library_that_asks_to_render_can_try_again_without(name):
    keywords = {"model": "tiger.POMDP"} if name == "POMDP" else {}
    with pytest.raises(TypeError, match="only mazes can be rendered"):  # as Stable-Baselines3 does
        gymnasium.make(f"mass:mass/{name}-v0", render_mode="rgb_array", **keywords)
    with pytest.raises(MazeError, match="--sensor does not apply"):
        gymnasium.make(f"mass:mass/{name}-v0", sensor=4, **keywords)


def test_an_environment_that_is_drawn_anew_each_time_is_refused(run):
    shown = run("evaluate", "FrozenLake-v1", "--agent", "random", "--set", "map_name=null")
    assert shown.exit_code == 1
    assert "another world each time" in shown.stderr
    shown = run("evaluate", "FrozenLake-v1", "--agent", "random", "--set", "map_name=5x5")
    assert "cannot be made with these settings: KeyError('5x5')" in shown.stderr
    made = gymnasium.make("FrozenLake-v1", map_name=None)
    first, second = (mass.evaluate(made, "random", runs=1, trials=5) for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("body", "cause"),
    [("raise SystemExit(0)", "SystemExit"), ("import os; os._exit(0)", "exited with status 0")],
)
def test_a_policy_that_exits_fails_the_leaderboard(run, body, cause):
    Path("quitter.py").write_text(f"def exits(percept, last_action, memory):\n    {body}")
    shown = run("leaderboard", "woods100", "--policy", "quitter:exits")
    assert shown.exit_code == 1
    assert cause in str(shown.exception)
