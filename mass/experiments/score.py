"""`mass.score`."""

from collections.abc import Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Final

from mass.errors import blaming, check_count
from mass.experiments.results import Setting
from mass.experiments.scores import Score
from mass.experiments.tasks import spec_of, task_of
from mass.learners.scoring.callables import Policy, check_policy
from mass.learners.scoring.python import score_policy
from mass.maze.sources import Source
from mass.problem.conditions import Conditions
from mass.problem.problem import FiniteProblem
from mass.problem.reading import Reading
from mass.problem.sources import (
    Subject,
    problems_of,
)
from mass.utils.options import Effort, Seeded, takes
from mass.utils.seeding import Use, stream

_MOST_KEPT: Final = 100_000  # transitions, of a problem whose task is kept among many others


@takes(Seeded, Effort, Conditions, Reading)
def score(
    policy: Policy,
    maze: Subject | Source | Iterable[Subject | Source],
    *,
    agent: str = "policy",
    run: int = 0,
    timestep: int = 0,
    **options: Any,
) -> Any:
    """A policy's `Score` on a maze or a POMDP, or a list of them for several, or for a folder.

    `effort` multiplies the budgets for an exact score, and the walks of a sampled one.

    Args:
        policy: `policy(percept, last_action, memory)` gives `(choice, memory)`. A choice is an
            action, or a probability for each.
        maze: A maze or a POMDP, its name or its path, or a list or folder of them.
        agent: The policy's name in tables and charts.
        run: Which training it comes from, where there were several.
        timestep: The steps of training so far, which place the score on a learning curve.
        **options: Listed here by `takes`.

    >>> score(lambda percept, last_action, memory: (2, None), "woods100")
    <Score of policy on woods100: steps 26, with 50% of walks capped at 50; φ* 2.333>
    """
    check_policy(policy)
    for name, count in (("run", run), ("timestep", timestep)):
        check_count(name, count, 0, 2**63)
    seed, effort = Seeded.among(options).seed, Effort.among(options).effort
    scores = []
    for problem in problems_of(maze, options):
        with blaming(problem.name):
            problem = FiniteProblem.required(problem, "a score needs a known model")
            is_small = problem.pomdp.reward.size <= _MOST_KEPT
            task = (_kept_task if is_small else _last_task)(problem)
            rng = stream(seed, Use.MEASURING, task.stream)
            mean, error, cut_share = score_policy(policy, spec_of(problem), rng, effort)
        facts = task.facts
        scores.append(
            Score(
                task=task.name,
                agent=str(agent),
                run=run,
                timestep=timestep,
                steps=mean if task.counts_steps else None,
                value=None if task.counts_steps else mean,
                exact=error is None,
                error=error or 0.0,
                cut_share=cut_share,
                cap=problem.objective.cap,
                phi_star=facts.phi_star,
                phi_star_bounds=facts.phi_star_bounds,
                optimal_value_bounds=facts.optimal_value_bounds,
                _setting=Setting(agent=str(agent), seed=0, trials=0, settings={}, **vars(facts)),
            )
        )
    is_file = isinstance(maze, str | PathLike) and not Path(maze).is_dir()
    return scores[0] if is_file or isinstance(maze, Subject) else scores


# A learning curve scores the same problem again and again, and its optimum takes a search.
_kept_task = lru_cache(maxsize=256)(task_of)
_last_task = lru_cache(maxsize=1)(task_of)
