"""Tasks from environments that are not mazes: the built-in four, and Gymnasium's."""

import re
import sys
from collections.abc import Callable
from functools import partial, singledispatch
from hashlib import sha256
from pathlib import Path
from typing import Any, Final
from zlib import crc32

import numpy as np

from mass.environments.registration import EPISODE_CAP
from mass.errors import MazeError, blaming
from mass.experiments.facts import TaskFacts
from mass.experiments.tasks import Task, knowledge_test, moves_that_lead_on, walk_cap
from mass.learners.scoring.compiled import EvalSpec
from mass.maze.noise import NO_NOISE, Noise
from mass.maze.sources import builtin_names
from mass.maze.world import UNREACHABLE
from mass.measures.yardsticks import (
    episode_q,
    episode_yardsticks,
    informed_yardstick,
    noisy_phi_star,
)
from mass.pomdp import gridworlds
from mass.pomdp.model import distances
from mass.pomdp.multiplexer import Multiplexer
from mass.pomdp.sampling import env_states
from mass.problem.conditions import conditions_of
from mass.utils.fingerprints import fingerprint
from mass.utils.keywords import Settings, keywords_of, plain
from mass.utils.seeding import Use, stream

BUILT_IN: Final[dict[str, Callable[..., Any]]] = {
    "corridor": gridworlds.corridor,
    "grid": gridworlds.grid,
    "rmpx": Multiplexer,
    "simple-maze": gridworlds.simple_maze,
}
_WITH_CELLS: Final = "mazes, corridor, grid and simple-maze"


class BuiltInName(str):
    """The name of a built-in environment, which no file of that name overrides."""


def environment_name(source: object) -> str | None:
    """None if the source is not an environment. A file comes before one of the same name."""
    if isinstance(source, BuiltInName):
        return str(source)
    if isinstance(source, str) and not Path(source).is_file():
        if source.lower() in BUILT_IN:
            return source.lower()
        return None if Path(source).exists() else _gymnasium_id(source)
    if "gymnasium" in sys.modules and isinstance(source, sys.modules["gymnasium"].Env):
        return str(source.spec.id if source.spec else type(source.unwrapped).__name__)
    return None


def _gymnasium_id(word: str) -> str | None:
    """As `gymnasium.make` reads it, so with the latest version if none is given."""
    if re.fullmatch(r".+-v\d+", word):
        return word
    if word.lower() in builtin_names() or not re.fullmatch(r"\w[\w/-]*", word):
        return None
    from mass.pomdp.gym.adapter import latest_id

    return latest_id(word)


def defaults_of(name: str, source: object = None) -> dict[str, Any]:
    """The settings that it takes. An environment named by its ID takes those of `make` too."""
    defaults = keywords_of(_maker(name, None))
    if name in BUILT_IN or not isinstance(source, str):
        return defaults
    from mass.pomdp.gym.adapter import make_keywords

    return make_keywords(name) | defaults


def _maker(name: str, source: Any) -> Callable[..., Any]:
    if name in BUILT_IN:
        return BUILT_IN[name]
    from mass.pomdp.gym.adapter import GymAdapter

    return partial(GymAdapter, source)


def environment_task(
    source: Any, name: str, given: Settings, noise: Noise = NO_NOISE, cap: int | None = None
) -> Task:
    with blaming(name):
        if "starts" in given and "starts" not in defaults_of(name):
            raise MazeError(f"starts can be chosen only in {_WITH_CELLS}")
        environment = _maker(name, name if isinstance(source, str) else source)(**given)
        parts = _parts(environment, noise, cap)
    settings = defaults_of(name) | dict(given)
    if "starts" in settings and settings.pop("starts") is not None:  # In one spelling, if given.
        settings["starts"] = [environment.cells[state] for state in environment.pomdp.starts]
    settings = plain(settings) | noise.settings()
    digest = sha256(repr((parts.pop("identity", name), settings)).encode()).hexdigest()
    facts = parts.pop("facts", {}) | {"task_hash": digest, "task_settings": settings}
    in_force = facts.get("walk_cap") or parts.get("exploit_cap")
    facts["conditions"] = conditions_of(noise, in_force, settings.get("starts"))
    parts |= {"spaces": environment.spaces, "trials": environment.trials}
    facts["task_kind"] = (
        "multiplexer" if name == "rmpx" else "gridworld" if name in BUILT_IN else "gymnasium"
    )
    return Task(
        facts=TaskFacts(task=name, **facts), key=crc32(name.encode()), chosen_cap=cap, **parts
    )


@singledispatch
def _parts(adapter: Any, noise: Noise, cap: int | None) -> dict[str, Any]:
    """The fields of a task that depend on the kind of environment. These are for Gymnasium's."""
    _refuse(noise)
    cap = min(filter(None, (cap, adapter.own_limit)), default=EPISODE_CAP)
    facts: dict[str, Any] = {"environment_hash": fingerprint([adapter.behaviour, cap])}
    parts: dict[str, Any] = dict.fromkeys(("explore_cap", "exploit_cap"), cap)
    table = adapter.table()
    q = episode_q(table, cap) if table else None
    if q is not None and adapter.follows(table, q.argmax(axis=1)):
        facts |= episode_yardsticks(table, q)
    return {"identity": adapter.description, "facts": facts, "envs": adapter.envs, **parts}


@_parts.register
def _of_problem(problem: gridworlds.Problem, noise: Noise, cap: int | None) -> dict[str, Any]:
    pomdp, distance = problem.noisy(noise), distances(problem.pomdp)
    phi = float(distance[pomdp.starts].mean())
    spec = EvalSpec(pomdp, cap or walk_cap(int(distance[np.isfinite(distance)].max())))
    steps = np.minimum(distance, UNREACHABLE).astype(np.int32)
    informed = informed_yardstick(spec, steps)
    facts: dict[str, Any] = {"phi": phi, "informed_steps": informed, "walk_cap": spec.cap}
    if not noise.is_present:  # No two cells look alike, so each optimum is the informed one.
        facts |= {"phi_prime": phi, "phi_prime_error": 0.0}
    if noise.detector_noise:
        facts |= noisy_phi_star(spec, steps)
    elif optimum := informed if noise.is_present else phi:
        facts |= {"phi_star": optimum, "phi_star_bounds": (optimum, optimum)}
    test = moves_that_lead_on(problem.tested_on or problem.pomdp)
    return {
        "facts": facts,
        "envs": partial(env_states, pomdp),
        "explore_cap": problem.step_cap,
        "eval_spec": spec,
        "knowledge_test": test._replace(reliable_only=problem.reliable_only),
    }


@_parts.register
def _of_multiplexer(multiplexer: Multiplexer, noise: Noise, cap: int | None) -> dict[str, Any]:
    _refuse(noise)
    tested = multiplexer.pomdp(multiplexer.test_inputs(stream(0, Use.SAMPLING)))
    return {
        "facts": {"knowledge_sampled": multiplexer.is_sampled},
        "envs": multiplexer.env_states,
        "explore_cap": 1,
        "knowledge_test": knowledge_test(tested, np.ones(tested.successor.shape, bool)),
    }


def _refuse(noise: Noise) -> None:
    if noise.is_present:
        raise MazeError(f"noise can be added only to {_WITH_CELLS}")
