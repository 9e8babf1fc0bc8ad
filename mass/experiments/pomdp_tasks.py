"""Tasks from .POMDP files, on which learners are judged by their expected discounted reward."""

from functools import partial
from hashlib import sha256
from math import ceil, log
from typing import Final

from mass.environments.registration import EPISODE_CAP
from mass.experiments.facts import TaskFacts
from mass.experiments.tasks import MAZE_TRIALS, Task
from mass.learners.scoring.compiled import NEGLIGIBLE, EvalSpec
from mass.maze.noise import NO_NOISE
from mass.measures.pomdps import analyze_pomdp
from mass.pomdp.named import POMDPModel, model_spaces, pomdp_of
from mass.pomdp.sampling import env_states
from mass.problem.conditions import Conditions, conditions_of

_LONGEST: Final = 20_000  # steps of a trial


def pomdp_task(model: POMDPModel, conditions: Conditions) -> Task:
    conditions.check_for_pomdp()
    pomdp, cap = pomdp_of(model), conditions.cap or horizon(model.discount)
    profile = analyze_pomdp(model, locations=False)
    tables = (
        *pomdp.transitions,
        *pomdp.observations,
        pomdp.reward,
        pomdp.starts,
        pomdp.start_probability,
    )
    digest = sha256(b"".join(each.tobytes() for each in tables) + repr(model.discount).encode())
    yardsticks = ("discount", "informed_value", "optimal_value_bounds", "memoryless_value")
    facts = {key: getattr(profile, key) for key in yardsticks}
    facts |= {"task_hash": digest.hexdigest(), "task_settings": {}, "walk_cap": cap}
    return Task(
        facts=TaskFacts(
            task=model.name.encode(errors="backslashreplace").decode(),
            task_kind="pomdp",
            conditions=conditions_of(NO_NOISE, cap),
            **facts,
        ),
        key=int.from_bytes(digest.digest()[:4]),
        spaces=model_spaces(model),
        envs=partial(env_states, pomdp),
        trials=MAZE_TRIALS,
        explore_cap=cap,
        exploit_cap=cap,
        chosen_cap=conditions.cap,
        value_spec=EvalSpec(pomdp, cap, True, model.discount),
    )


def horizon(discount: float) -> int:
    """The steps after which rewards are discounted to next to nothing.

    >>> horizon(0.95), horizon(0), horizon(1)
    (270, 1, 1000)
    """
    if discount == 1:
        return EPISODE_CAP
    return min(ceil(log(NEGLIGIBLE) / log(discount)), _LONGEST) if discount else 1
