"""`mass.score`."""

from collections.abc import Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Final

from mass.defaults import MOST_EFFORT, check_seed
from mass.errors import blaming, check_count, check_range
from mass.experiments.pomdp_tasks import pomdp_task
from mass.experiments.results import Setting
from mass.experiments.scores import Score
from mass.experiments.tasks import Task, maze_task
from mass.learners.scoring.callables import Policy, check_policy
from mass.learners.scoring.python import score_policy
from mass.maze.maze import Maze
from mass.maze.noise import Noise
from mass.maze.sources import Source
from mass.problem.conditions import Conditions, conditions_from
from mass.problem.sources import Subject, as_subjects
from mass.utils.seeding import Use, stream

_MOST_KEPT: Final = 10_000  # cells of a maze whose task is kept for the next call


def score(
    policy: Policy,
    maze: Subject | Source | Iterable[Subject | Source],
    *,
    agent: str = "policy",
    run: int = 0,
    timestep: int = 0,
    seed: int = 0,
    effort: float = 1,
    reachable_only: bool = False,
    **conditions: Any,
) -> Any:
    """A policy's `Score` on a maze or a POMDP, or a list of them for several, or for a folder.

    Args:
        policy: `policy(percept, last_action, memory)` gives `(choice, memory)`. A choice is an
            action, or a probability for each.
        maze: A maze or a POMDP, its name or its path, or a list or folder of them.
        agent: The policy's name in tables and charts.
        run: Which training it comes from, where there were several.
        timestep: The steps of training so far, which place the score on a learning curve.
        seed: Fixes the walks, where the score is sampled.
        effort: Multiplies the budgets for an exact score, and the walks of a sampled one.
        reachable_only: Leave out cells that cannot reach food, instead of refusing the maze.
        **conditions: `sensor`, `effector_noise`, `detector_noise`, `slip`, `starts`, `corners` and
            `cap`, as `mass.evaluate` takes them.

    >>> score(lambda percept, last_action, memory: (2, None), "woods100")
    <Score of policy on woods100: steps 26, with 50% of walks capped at 50; φ* 2.333>
    """
    check_policy(policy)
    for name, count in (("run", run), ("timestep", timestep)):
        check_count(name, count, 0, 2**63)
    check_seed(seed)
    check_range(0.01, MOST_EFFORT, effort=effort)
    chosen, scores = conditions_from(conditions), []
    for subject in as_subjects(maze):
        with blaming(subject.name):
            task = _task_of(subject, chosen, reachable_only)
            spec, rng = task.eval_spec or task.value_spec, stream(seed, Use.MEASURING, task.key)
            assert spec
            mean, error, cut_share = score_policy(policy, spec, rng, effort)
        facts: dict[str, Any] = vars(task.facts) | {"agent": str(agent)}
        setting = Setting(seed=0, trials=0, settings={}, **facts)
        shared = ("task", "agent", "phi_star", "phi_star_bounds", "optimal_value_bounds")
        scores.append(
            Score(
                **{key: getattr(setting, key) for key in shared},
                run=run,
                timestep=timestep,
                steps=None if spec.by_reward else mean,
                value=mean if spec.by_reward else None,
                exact=error is None,
                error=error or 0.0,
                cut_share=cut_share,
                cap=spec.cap,
                _setting=setting,
            )
        )
    is_file = isinstance(maze, str | PathLike) and not Path(maze).is_dir()
    return scores[0] if is_file or isinstance(maze, Subject) else scores


def _task_of(subject: Subject, conditions: Conditions, reachable_only: bool) -> Task:
    """A learning curve scores the same task again and again, and its optimum takes a search."""
    if not isinstance(subject, Maze):
        conditions.check_for_pomdp()  # First, since the cache cannot hash a list of starts.
        return _pomdp_task(subject, conditions)
    maze = conditions.imposed_on(subject)
    make = _maze_task if maze.cells.size <= _MOST_KEPT else _maze_task.__wrapped__
    return make(maze, (maze.name, maze.source), conditions.noise, reachable_only, conditions.cap)


@lru_cache(maxsize=256)
def _maze_task(
    maze: Maze, labels: object, noise: Noise, reachable_only: bool, cap: int | None
) -> Task:
    """`labels` tell apart mazes that are equal but for their names."""
    return maze_task(maze, noise, reachable_only=reachable_only, cap=cap)


_pomdp_task = lru_cache(maxsize=8)(pomdp_task)
