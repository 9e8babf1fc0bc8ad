"""One run: a new learner, trained in batches of trials and measured after each."""

import traceback
from array import array
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from contextlib import closing
from math import sqrt
from statistics import fmean, stdev
from typing import Any, Final

import numpy as np

from mass.experiments.protocol import Phase, Protocol
from mass.experiments.results import Run
from mass.experiments.tasks import Task
from mass.kernels.timing import Stopwatch
from mass.learners.agent import Agent
from mass.learners.core.learner import Learner
from mass.learners.core.trials import Progress, Schedule
from mass.learners.scoring.compiled import Score
from mass.utils.interrupts import guarding
from mass.utils.seeding import Use, stream

Curve = dict[str, "array[float]"]

_MOST_KEPT: Final = 1_000_000  # exploit trials whose steps are kept
# The online steps are of the last twentieth of a run, but of no fewer or more trials than these.
_FEWEST_RECENT: Final = 50
_MOST_RECENT: Final = 1000

# A run has converged once c stays within a band, a share of its value, for a window of trials.
WINDOW: Final = 500
BAND: Final = 0.1
TOLERANCE: Final = 1e-6
_BLURRED: Final = BAND / 4  # a standard error at which a sample cannot show that c is in the band
_ERRORS_APART: Final = 4  # for a sampled c to be surely other than the last


def attempt(task: Task, agent: Agent, protocol: Protocol, number: int) -> Run:
    """A run that fails keeps its traceback, and stops no other."""
    return attempt_with_learner(task, agent, protocol, number)[1]


def attempt_with_learner(
    task: Task, agent: Agent, protocol: Protocol, number: int
) -> tuple[Learner | None, Run]:
    """The same, with the learner of a run that came to its end."""
    try:
        return make_run(task, agent, protocol, number)
    except BaseException as error:
        # A user's agent is in a process that Ctrl-C does not reach, so there it raised this itself.
        if agent.built_in and isinstance(error, KeyboardInterrupt):
            raise
        return None, Run(run=number, seed=protocol.seed, error=traceback.format_exc())


def make_run(
    task: Task, agent: Agent, protocol: Protocol, number: int, *, closely: bool = True
) -> tuple[Learner, Run]:
    """If its last measurement was sampled, that is taken again `closely`."""
    world_rng, own_rng, measuring_rng = (
        stream(protocol.seed, use, task.stream, number)
        for use in (Use.WORLD, Use.LEARNER, Use.MEASURING)
    )
    learner = agent.learner(task.problem.spaces, own_rng)
    every = protocol.every_on(task)
    curve: Curve = defaultdict(lambda: array("d"))
    trial = 0
    steps = 0
    exploit_steps = array("i")
    cpu_seconds = 0.0
    for phase in protocol.phases(task):
        recent = deque[int](maxlen=_MOST_RECENT)
        with guarding(), closing(_batches(learner, task, phase, every, world_rng)) as batches:
            for done, lengths, (seconds, on_cpu) in batches:
                cpu_seconds += on_cpu
                trial += phase.worth * len(lengths)
                steps += done.steps
                recent.extend(lengths[-_MOST_RECENT:])
                if phase.exploit_cap:
                    exploit_steps.extend(lengths[: _MOST_KEPT - len(exploit_steps)])
                point = {"trial": trial, "steps": steps, "reward": done.reward / len(lengths)}
                point["trial_seconds"] = float(f"{seconds / done.trial:.3g}")
                with learner.being_measured():
                    point |= _measure(learner, task, measuring_rng)
                sampled = bool(point.pop("sampled", False))
                for key, value in point.items():
                    curve[key].append(value)
                may_end = protocol.until_converged and phase.explore_cap
                if may_end and _has_just_converged(task, curve):
                    break
    if sampled and closely and task.spec:
        with guarding(), learner.being_measured():
            score = learner.last_correctness(task.spec, measuring_rng)
        if score:
            point |= measures_in(score, task)
            sampled = bool(point.pop("sampled"))
            for key, value in point.items():
                curve[key][-1] = value
    ending: dict[str, Any] = {key: value for key, value in point.items() if key != "trial"}
    if protocol.times_cpu:
        ending["cpu_seconds"] = round(cpu_seconds, 4)
    if task.spec_by_start:
        lost_share = point["cut_share"] + point.get("fall_share", 0)
        ending["lost_starts"] = ()
        if lost_share * len(task.spec_by_start.pomdp.starts) >= 1 / 2:  # Else none can be lost.
            with guarding(), learner.being_measured():
                by_start = learner.correctness(task.spec_by_start, measuring_rng)
            ending["lost_starts"] = task.lost_starts(by_start)
    if task.counts_steps:
        ending |= _verdicts(task, agent, curve, sampled)
        last = [*recent][-max(trial // phase.worth // 20, _FEWEST_RECENT) :]
        ending |= {"online_steps": fmean(last), "online_capped": phase.cap in last}
        ending["online_steps_error"] = stdev(last) / sqrt(len(last)) if len(last) > 1 else None
    ending |= {"notes": tuple(learner.notes()), "sampled": sampled, "curve": dict(curve)}
    return learner, Run(run=number, seed=protocol.seed, exploit_steps=exploit_steps, **ending)


def _batches(
    learner: Learner, task: Task, phase: Phase, every: int, rng: np.random.Generator
) -> Generator[tuple[Progress, list[int], list[float]], None, None]:
    """Train it a batch at a time. Gives the progress, each recorded trial's steps, and the seconds.

    Where there is food to miss, a trial that missed it counts as its cap, as a walk does in c.
    """
    trials, explore_cap, exploit_cap, worth = phase
    stride = 2 if explore_cap and exploit_cap else 1
    batch = every // worth
    sizes = [stride * min(batch, trials - first) for first in range(0, trials, batch)]
    with closing(task.problem.envs(rng, [0, *sizes])) as envs:
        learner.train(next(envs), Schedule(0, 0, 0))  # Sets it up, off the clock.
        for size, env in zip(sizes, envs, strict=True):
            lengths = np.zeros(size, np.int64)
            with Stopwatch() as watch:
                done = learner.train(env, Schedule(size, explore_cap, exploit_cap, lengths))
            seconds = watch.seconds.tolist()
            counted = lengths[stride - 1 :: stride]
            # The trial loop negates the length of a trial that missed its goal.
            missed = phase.cap if task.counts_steps else -counted
            yield done, np.where(counted < 0, missed, counted).tolist(), seconds


def _measure(learner: Learner, task: Task, rng: np.random.Generator) -> dict[str, float]:
    knows = learner.knows(task.knowledge_test) if task.knowledge_test else None
    measures = {
        "rules": learner.rule_count(),
        "experience": learner.experience(),
        "knowledge": None if knows is None else float(knows.mean()),
        "generalisation": learner.generalisation(),
    }
    if spec := task.spec:
        measures |= measures_in(learner.correctness(spec, rng), task)
    return {key: value for key, value in measures.items() if value is not None}


def measures_in(score: Score, task: Task) -> dict[str, float]:
    name = "correctness" if task.counts_steps else "value"
    measures = {name: score.mean, f"{name}_error": score.error or 0.0}
    measures |= {"cut_share": score.cut_share, "sampled": score.error is not None}
    return measures | ({"fall_share": score.fall_share} if task.can_fall else {})


def _lost_shares(task: Task, curve: Curve, first: int = 0) -> list[float]:
    """From this checkpoint on, the share of walks that should have arrived and did not.

    Under noise the best policy may fall, so there falls count only if no walk arrives.
    """
    cut = curve["cut_share"][first:]
    if not task.can_fall:
        return list(cut)
    falls = curve["fall_share"][first:]
    may_fall = task.problem.noise.is_present
    return [
        one if may_fall and one + other < 1 - TOLERANCE else one + other
        for one, other in zip(cut, falls, strict=True)
    ]


def _has_just_converged(task: Task, curve: Curve) -> bool:
    first = bisect_right(curve["trial"], curve["trial"][-1] - WINDOW) - 1
    if first < 0:
        return False
    trials, correctness, errors = (
        curve[key][first:] for key in ("trial", "correctness", "correctness_error")
    )
    return _is_steady_from(0, trials, correctness, _lost_shares(task, curve, first), errors)


def _verdicts(task: Task, agent: Agent, curve: Curve, sampled: bool) -> dict[str, Any]:
    correctness = curve["correctness"]
    errors = curve["correctness_error"]
    lost = _lost_shares(task, curve)
    arrives = lost[-1] <= TOLERANCE

    def reaches(yardstick: float | None) -> bool | None:
        return None if yardstick is None else arrives and correctness[-1] <= yardstick + TOLERANCE

    phi_prime = task.facts.phi_prime
    solved = None
    if phi_prime and (with_perfect_map := task.perfect_map_steps.get(agent.learner_class)):
        solved = reaches(max(phi_prime, with_perfect_map))
    phi_star = None if task.problem.noise.is_present else task.facts.phi_star
    settles = arrives and not sampled
    return {
        "optimal": reaches(phi_prime),
        "solved": solved,
        "reached_phi_star": reaches(phi_star),
        "convergence": convergence(curve["trial"], correctness, lost, errors),
        "steps_to_final_policy": (
            steps_to_final_policy(curve["steps"], correctness, errors) if settles else None
        ),
    }


def convergence(
    trials: Sequence[float],
    correctness: Sequence[float],
    lost: Sequence[float],
    errors: Sequence[float] | None = None,
) -> int | None:
    """The first trial from which c stays within 10% for 500 trials, with no walk lost.

    >>> convergence([100, 200, 400, 700], [9.0, 3.2, 3.0, 3.0], [0.1, 0, 0, 0])
    200
    """
    errors = errors or [0.0] * len(trials)
    for first, trial in enumerate(trials):
        if _is_steady_from(first, trials, correctness, lost, errors):
            return int(trial)
    return None


def _is_steady_from(
    first: int,
    trials: Sequence[float],
    correctness: Sequence[float],
    lost: Sequence[float],
    errors: Sequence[float],
) -> bool:
    """Samples can miss a rare loss, so after a window of them, later points in the band count."""
    is_sampled = False
    is_over = False
    for index in range(first, len(trials)):
        if abs(correctness[index] - correctness[first]) > BAND * correctness[first]:
            break
        is_blurred = not is_over and errors[index] > _BLURRED * correctness[index]
        if is_blurred or lost[index] > TOLERANCE:
            return False
        is_sampled |= errors[index] > 0
        is_over = trials[index] >= trials[first] + WINDOW
        if is_over and not is_sampled:
            break
    return is_over


def steps_to_final_policy(
    steps: Sequence[float], correctness: Sequence[float], errors: Sequence[float] | None = None
) -> int | None:
    """The steps taken by the first checkpoint after which c never changes, if samples can tell."""
    gaps = np.abs(np.subtract(correctness, correctness[-1]))
    changed = np.flatnonzero(gaps > TOLERANCE)
    if not len(changed):
        return int(steps[0])
    last = changed[-1]
    return None if errors and gaps[last] < _ERRORS_APART * errors[last] else int(steps[last + 1])
