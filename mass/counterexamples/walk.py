"""A walk that shows why a run failed."""

from dataclasses import replace
from typing import Final

from mass.counterexamples.subjects import Subject
from mass.experiments.results import Run
from mass.experiments.tasks import Task
from mass.learners.scoring.callables import memory_text
from mass.problem.problem import MazeProblem
from mass.solvers.expert import expert_of
from mass.training.trace import Trace, trace_with

_WALKS: Final = 60  # in all, from each start in turn
_ADVISED: Final = 5  # of the worst of those, to find one with a proven mistake


def failing_walk(task: Task, run: Run, seed: int, subject: Subject) -> Trace | None:
    """The one that wastes the most steps, of a few. None if the agent cannot be followed.

    It may have to leave the agent's process, so its memories are given as text.
    """
    problem = MazeProblem.required(task.problem, "a counterexample is a maze")
    starts = list(run.lost_starts or map(problem.place_of, problem.pomdp.starts.tolist()))
    tries = [(starts[n % len(starts)], seed + n) for n in range(_WALKS)]
    try:
        policy = subject.policy(task, run.run)

        def waste(attempt: tuple[object, int]) -> int:
            walk = trace_with(None, problem, policy, *attempt)
            steps = len(walk) if walk.ending == "arrived" else problem.objective.cap
            return steps - int(problem.distance[problem.state_at(attempt[0])])

        worst = sorted(tries, key=waste, reverse=True)[:_ADVISED]
        expert = expert_of(problem)
        walks = [trace_with(expert, problem, policy, *each) for each in worst]
    except Exception:
        if subject.is_built_in:
            raise
        return None
    walk = max(walks, key=lambda each: any(step.is_mistake for step in each.steps))
    steps = [replace(step, memory=memory_text(step.memory)) for step in walk.steps]
    return Trace(problem, steps, walk.ending)
