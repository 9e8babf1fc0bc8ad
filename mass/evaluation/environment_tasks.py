"""Tasks from environments that are not mazes: the built-in four, and Gymnasium's."""

import re
import sys
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Final
from zlib import crc32

import numpy as np

from mass.agents.frozen import Course
from mass.environments import problems
from mass.environments.arrays import Arrays
from mass.environments.multiplexer import Multiplexer
from mass.environments.stage import stages
from mass.errors import blaming
from mass.evaluation.tasks import Task, moves_that_lead_on, transitions_of, walk_cap
from mass.keywords import Settings, keywords_of, plain
from mass.records import Reals
from mass.seeding import Use, stream

BUILT_IN: Final[dict[str, Callable[..., Any]]] = {
    "corridor": problems.corridor,
    "grid": problems.grid,
    "rmpx": Multiplexer,
    "simple-maze": problems.simple_maze,
}


def environment_name(source: object) -> str | None:
    """None if the source is not an environment. A file comes before one of the same name."""
    if isinstance(source, str) and not Path(source).is_file():
        if source.lower() in BUILT_IN:
            return source.lower()
        return source if re.fullmatch(r".+-v\d+", source) and not Path(source).exists() else None
    if "gymnasium" in sys.modules and isinstance(source, sys.modules["gymnasium"].Env):
        return str(source.spec.id if source.spec else type(source.unwrapped).__name__)
    return None


def defaults_of(name: str) -> dict[str, Any]:
    if name in BUILT_IN:
        return keywords_of(BUILT_IN[name])
    from mass.environments.foreign import Foreign

    return keywords_of(Foreign, after=1)


def environment_task(source: Any, name: str, given: Settings) -> Task:
    settings = plain(defaults_of(name) | dict(given))
    with blaming(name):
        if name not in BUILT_IN:
            parts, identity = _foreign(source, given)
        elif name == "rmpx":
            parts, identity = _multiplexer(Multiplexer(**given)), name
        else:
            parts, identity = _problem(BUILT_IN[name](**given)), name
    digest = sha256(repr((identity, settings)).encode()).hexdigest()
    facts = parts.pop("facts", {}) | {"task_hash": digest, "task_settings": settings}
    return Task(name=name, facts=facts, key=crc32(name.encode()), every=None, **parts)


def _problem(problem: problems.Problem) -> dict[str, Any]:
    distances = _distances(problem.arrays)
    phi, cap = float(distances[problem.starts].mean()), walk_cap(int(distances.max()))
    tests = moves_that_lead_on(problem.tested_on or problem.arrays)
    # No two cells look alike, so every yardstick is the shortest route.
    facts = dict.fromkeys(("phi", "phi_prime", "phi_star", "informed_steps"), phi)
    return {
        "facts": facts | {"phi_prime_error": 0.0, "phi_star_bounds": (phi, phi), "walk_cap": cap},
        "spaces": problem.spaces,
        "worlds": partial(stages, problem.arrays, problem.starts),
        "trials": problem.trials,
        "explore_cap": problem.step_cap,
        "course": Course(problem.arrays, problem.starts, cap),
        "transitions": tests._replace(reliable_only=problem.reliable_only),
    }


def _distances(arrays: Arrays) -> Reals:
    distance = np.where(arrays.reward > 0, 0, np.inf)
    while np.isinf(distance).any():
        distance[: len(arrays.successor)] = 1 + distance[arrays.successor].min(axis=1)
    return distance


def _multiplexer(multiplexer: Multiplexer) -> dict[str, Any]:
    tests = multiplexer.arrays(multiplexer.test_inputs(stream(0, Use.SAMPLING)))
    return {
        "facts": {"knowledge_sampled": multiplexer.is_sampled},
        "spaces": multiplexer.spaces,
        "worlds": multiplexer.stages,
        "trials": multiplexer.trials,
        "explore_cap": 1,
        "transitions": transitions_of(tests, np.ones(tests.successor.shape, bool)),
    }


def _foreign(source: Any, given: Settings) -> tuple[dict[str, Any], str]:
    from mass.environments.foreign import Foreign

    foreign = Foreign(source, **given)
    caps = dict.fromkeys(("explore_cap", "exploit_cap"), foreign.step_cap)
    parts = {"spaces": foreign.spaces, "worlds": foreign.worlds, "trials": foreign.trials}
    return parts | caps, foreign.description
