"""Results with learning curves, made without training anything."""

from dataclasses import replace

import numpy as np

from mass.experiments.results import Run, summarise
from tests.experiments.statistics.invented import result

TRIALS = [10, 20, 50, 100]
EXPLOIT_STEPS = (50, 9, 5, 4)


def learner(agent, steps=(40, 20, 6, 3), task="maze", settings=None, trials=TRIALS, **facts):
    """Two runs, whose mean steps to food are these. Only the first point is capped."""
    facts = {"phi_star_bounds": (2, 2)} | facts
    configuration = replace(result(agent, [], task, **facts), settings=settings or {})
    cut = [0.5] + [0] * (len(steps) - 1)
    curves = (
        {"trial": trials, "steps": np.multiply(trials, 30), "correctness": np.multiply(steps, by)}
        for by in (0.9, 1.1)
    )
    runs = (
        Run(
            run=number,
            correctness=float(curve["correctness"][-1]),
            curve=curve | {"cut_share": cut},
            exploit_steps=EXPLOIT_STEPS,
        )
        for number, curve in enumerate(curves)
    )
    return summarise(configuration, runs)


def swept(count, task="maze", agent="q", **facts):
    """One agent with so many values of alpha. The higher it is, the worse it ends."""
    return [
        learner(agent, (40, 20, 6, 3 + n / 10), task, {"alpha": (n + 1) / 100}, **facts)
        for n in range(count)
    ]


def with_measures(made, **curves):
    """With other measures in its runs, from the curve of each."""
    ends = {"correctness": None} | {name: curve[-1] for name, curve in curves.items()}
    runs = (replace(run, curve=run.curve | curves, **ends) for run in made.history)
    return summarise(made, runs)


def on_pomdp(agent, task="tiger", settings=None):
    facts = {"aliasing_type": None, "phi_star": None, "phi_star_bounds": None, "discount": 0.9}
    made = learner(agent, task=task, settings=settings, optimal_value_bounds=(19, 19.4), **facts)
    return with_measures(replace(made, task_kind="pomdp"), value=[-90, -20, 5, 12])
