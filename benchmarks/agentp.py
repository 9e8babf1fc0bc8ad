"""AgentP's speed, and the paper's whole study on one core and on two."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import mass
from benchmarks.measuring import Result, command, seconds

MAZES = (
    *("woods100", "woods101", "woods101.5", "woods102", "maze7", "mazef4", "e1", "littman89"),
    *("mazeb", "mazed", "miyazakia", "miyazakib", "littman57", "maze10"),
)
MODES = ("agentp-self-adjusting", "agentp-gradual")


def steps_a_second(task: str, agent: str, **options: object) -> float:
    """Through the evaluator, in one kind of run for all, with one measurement at its end."""
    one_phase = {"every": 100_000, "final_trials": 0, "explore_only": False}
    study = partial(mass.evaluate, task, agent, **one_phase | options)
    # Once untimed, and whole, since noise and long runs reach kernels that a short one does not.
    [result] = study()
    return sum(result.values("steps")) / seconds(study)


def run() -> Iterator[Result]:
    for maze in ("maze10", "e1"):
        for mode in MODES:
            yield Result(f"{mode}, {maze}", steps_a_second(maze, mode), "steps/s", at_least=500_000)
    study = ("evaluate", *MAZES, "--agent", *MODES, "--jobs")
    # Taken in turns, so that a slow spell of the machine falls on both.
    pairs = [[command(*study, jobs, repeats=1)[0] for jobs in (1, 2)] for _ in range(3)]
    one, two = map(median, zip(*pairs, strict=True))
    yield Result("14 mazes × 2 modes × 50 runs, two cores", two, "s", at_most=180)
    yield Result("  one core", one, "s")
    yield Result("  ratio", one / two, "times", at_least=1.8)
