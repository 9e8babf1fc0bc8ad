"""Controllers of a given size, beside those of PAYNT, and the times of `mass analyze --memory`.

Both read one POMDP file. PAYNT runs its abstraction refinement until it finishes or its time is up.
Neither's time includes reading the file, and MASS's does not include compiling.
The first line for a problem has each one's whole run, which for MASS covers every smaller size too.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import inf
from multiprocessing import get_context
from os import devnull, dup2
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import mass
from benchmarks.measuring import Line, Result, seconds, timed
from benchmarks.pomdps import dense, maintenance
from mass.problem.sources import problem_of
from mass.solvers.controllers.curve import SEARCHING_WORK, Target, best_by_size, proven
from mass.solvers.controllers.evaluation import trials_of
from mass.solvers.controllers.local_search import improved

_SLIP = 0.25
_MAZES = {"woods101": 2, "maze7": 2, "mazef8": 2, "maze10": 3, "woods102": 3, "e1": 2, "e2": 3}
_PEER_SECONDS = 30
_PEER_PRECISION = 1e-4  # of its model checking, as a share
_SPEED_UP = 5
_HARDEST = ("woods7", "e3")


class _Peer(NamedTuple):
    value: float
    found_after: float  # seconds
    seconds: float


def run() -> Iterator[Result | Line]:
    mass.analyze("woods101", effector_noise=_SLIP, memory=True)
    with TemporaryDirectory() as scratch:
        for path, size in _problems(Path(scratch)):
            with ProcessPoolExecutor(1, get_context("spawn")) as child:
                peer = child.submit(_paynt, path, size).result()
            yield from _beside(peer, path, size)
    yield from _published_mazes()
    for task in ("S7", "S9", "S11", "S13"):
        name = f"minigrid:MiniGrid-Memory{task}-v0"
        taken = seconds(partial(mass.analyze, name, memory=True))
        yield Result(f"Memory{task}: its model, states and windows", taken, "s", at_most=60)


def _problems(folder: Path) -> Iterator[tuple[Path, int]]:
    """Each as a file, with the internal states that its controllers may have."""
    for maze, size in _MAZES.items():
        mass.export(maze, folder / f"{maze}.pomdp", effector_noise=_SLIP, first_look=True)
        yield folder / f"{maze}.pomdp", size
    models = {
        "tiger": (_tiger(), 3),
        "random": (dense(6, 3, 3, seed=0), 3),
        "maintenance": (maintenance(2, 3, 0.95, seed=0), 3),
    }
    for name, (model, size) in models.items():
        mass.save(model, folder / f"{name}.pomdp")
        yield folder / f"{name}.pomdp", size


def _tiger() -> mass.POMDPModel:
    """That of Kaelbling, Littman and Cassandra (1998)."""
    anew = np.full((2, 2), 0.5)
    hearing = [[0.85, 0.15], [0.15, 0.85]]
    rewards = [[-1, -1], [-100, 10], [10, -100]]
    return mass.POMDPModel.from_arrays([np.eye(2), anew, anew], [hearing, anew, anew], rewards)


def _paynt(path: Path, size: int) -> _Peer:
    with Path(devnull).open("w") as nowhere:  # Storm prints from C++.
        dup2(nowhere.fileno(), 1)
    from paynt.api import get_synthesizer
    from paynt.parser.sketch import Sketch
    from paynt.utils.timer import GlobalTimer

    GlobalTimer.start(_PEER_SECONDS)
    factory, task = Sketch.load_sketch(str(path), "", task_kwargs={"memory_size": size})
    aim = task.specification.optimality
    update = aim.update_optimum
    found = [(-inf, 0.0)]

    def noting(value: float) -> None:
        if value - found[-1][0] > _PEER_PRECISION * abs(value):
            found.append((value, time.process_time() - began))
        update(value)

    aim.update_optimum = noting
    began = time.process_time()
    value = get_synthesizer(factory, task).run().value
    return _Peer(value, found[-1][1], time.process_time() - began)


def _beside(peer: _Peer, path: Path, size: int) -> Iterator[Result | Line]:
    problem = problem_of(path, {})
    anything = Target(-inf, -inf, inf)
    as_good = -peer.value + _PEER_PRECISION * abs(peer.value)

    def searched() -> list:
        trials = trials_of(problem.pomdp, problem.objective)
        points = best_by_size(trials, anything, [], np.random.default_rng(0), most=size)
        return list(proven(trials, points.values(), anything, 1))

    def matched(seed: int) -> float:
        trials = trials_of(problem.pomdp, problem.objective)
        rules = np.zeros((trials.model.observation_count, size), np.int32)
        rng = np.random.default_rng(seed)
        return improved(trials, rules, rng, 100 * SEARCHING_WORK, 10**9, as_good).cost

    taken, (*_, best) = timed(searched)
    theirs = "out of time" if peer.seconds > 0.95 * _PEER_SECONDS else "proven"
    yield Line(
        f"{path.stem}, {size} states: MASS {-best.cost:.5g}{' (proven)' * best.is_proven} in "
        f"{taken:.2f} s, PAYNT {peer.value:.5g} ({theirs}) in {peer.seconds:.2f} s",
        best.cost <= as_good,
    )
    runs = [timed(partial(matched, seed)) for seed in range(5)]
    matching = float(np.median([taken if cost <= as_good else inf for taken, cost in runs]))
    what = f"  its {peer.found_after:.2f} s to find that over MASS's to match it"
    yield Result(what, peer.found_after / matching, "times", at_least=_SPEED_UP)


def _published_mazes() -> Iterator[Result | Line]:
    plain, slipping = {}, {}
    for name in mass.builtin_names():
        taken, found = timed(partial(mass.analyze, name, memory=True, q_runs=0))
        plain[name] = taken if found.window_to_solve and found.window_to_be_optimal else inf
        taken, noisy = timed(partial(mass.analyze, name, memory=True, effector_noise=_SLIP))
        slipping[name] = taken if noisy.controller_to_be_optimal else inf
        if name in _HARDEST:
            steps = noisy.memory_curve[-1].steps / noisy.phi_star_bounds[0]
            yield Line(
                f"{name}: window {found.window_to_be_optimal} in {plain.pop(name):.1f} s; under "
                f"slip {len(noisy.memory_curve)} states, {steps - 1:.1%} above the bound, in "
                f"{taken:.1f} s"
            )
            del slipping[name]
    for what, times, most in (("windows", plain, 10), ("within 1% under slip", slipping, 30)):
        slowest = max(times, key=times.get)
        yield Result(
            f"{what}, the slowest other maze: {slowest}", times[slowest], "s", at_most=most
        )
