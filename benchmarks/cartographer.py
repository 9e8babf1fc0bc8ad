"""The cartographer: its time on large mazes, and its steps beside Gradual AgentP's."""

from collections.abc import Iterator
from functools import partial

import mass
from benchmarks.agentp import MAZES
from benchmarks.measuring import Result, seconds


def run() -> Iterator[Result]:
    evaluate = partial(mass.evaluate, agents="cartographer", runs=1)
    mazes = list(mass.generate(recipe="large"))
    evaluate(mazes)  # A small maze would leave some kernels uncompiled.
    slowest = max(seconds(partial(evaluate, maze)) for maze in mazes)
    yield Result("a run on the large set, slowest maze", slowest, "s", at_most=2)
    results = mass.evaluate(MAZES, ["cartographer", "agentp-gradual"], runs=20, trials=200, every=1)
    steps = [result.steps_to_final_policy.mean for result in results]
    for maze, ours, gradual in zip(MAZES, steps[::2], steps[1::2], strict=True):
        yield Result(f"steps to the final policy, {maze} (Gradual {gradual:,.0f})", ours, "steps")
    wins = sum(ours < gradual for ours, gradual in zip(steps[::2], steps[1::2], strict=True))
    yield Result("  mazes on which it needs fewer", wins, "of 14", at_least=12)
