"""The measures of a general POMDP."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from mass.kernels.arrays import Flags
from mass.measures.bootstrap import plan_scorer, standard_errors
from mass.measures.goals import (
    Memoryless,
    best_memoryless,
    memoryless_of,
    plan_success,
    success_bounds,
)
from mass.measures.optima import Optimum, Yardsticks, yardsticks
from mass.measures.profile import ControllerRule, CurvePoint, as_plain
from mass.measures.values import Values, model_values
from mass.pomdp.model import entry_rows
from mass.pomdp.named import POMDPModel, origins_of, pomdp_of, tables_of
from mass.problem.problem import GoalModelProblem, ModelProblem
from mass.solvers.exact.backward_induction import informed_plan
from mass.solvers.hsvi.optima import is_closed
from mass.solvers.informed import best_actions
from mass.solvers.witnesses import BeliefPlan, SearchedPlan

MOST_LISTED_STATES: Final = 10_000


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """States that can look alike, although no one action is best in all of them."""

    observations: tuple[str, ...]  # that just these states can show
    states: tuple[str, ...]
    best_actions: tuple[tuple[str, ...], ...]  # in each, for an agent that knows the state


@dataclass(frozen=True, kw_only=True)
class POMDPProfile:
    """What `mass.analyze` finds in a POMDP. A measure that was not computed is None.

    Values are expected discounted rewards from the start. A model whose only aim is to reach a goal
    also has its figures in steps. The manual's pages on POMDPs and on models define them.

    >>> import mass
    >>> mass.export("woods100", "woods100.POMDP", discount=1)
    >>> mass.analyze("woods100.POMDP", quick=True).informed_value
    -2.0
    """

    name: str
    states: int
    actions: int
    observations: int
    discount: float
    informed_value: float | None = None
    optimal_value: float | None = None
    optimal_value_bounds: tuple[float, float] | None = None
    memoryless_value: float | None = None
    conflicting_states: int | None = None
    conflicts: tuple[Conflict, ...] | None = None
    notes: tuple[str, ...] = ()
    cap: int | None = None  # if one was chosen: the values are then of so many steps
    first_look: bool = False
    absorbing_ends: bool = False
    # Where it is judged in steps.
    counts_steps: bool = False
    phi: float | None = None
    phi_star: float | None = None
    phi_star_bounds: tuple[float, float] | None = None
    success: float | None = None
    success_bounds: tuple[float, float] | None = None
    stochastic_memoryless_steps: float | None = None
    memoryless_success: float | None = None
    memory_gap: float | None = None
    needs_memory: bool | None = None
    # Where any probability was sampled. Each error is a standard error.
    estimated: bool = False
    unseen: float | None = None
    informed_value_error: float | None = None
    optimal_value_error: float | None = None
    memoryless_value_error: float | None = None
    phi_error: float | None = None
    phi_star_error: float | None = None
    success_error: float | None = None
    stochastic_memoryless_steps_error: float | None = None
    memoryless_success_error: float | None = None
    # With `memory`, as in a maze's profile.
    solvable: bool | None = None
    memory_states_to_solve: int | None = None
    memory_states_to_solve_bounds: tuple[int, int | None] | None = None
    memory_states_to_be_optimal: int | None = None
    memory_states_to_be_optimal_bounds: tuple[int, int | None] | None = None
    memory_bits: int | None = None
    controller_to_solve: tuple[ControllerRule, ...] | None = None
    controller_to_be_optimal: tuple[ControllerRule, ...] | None = None
    memory_curve: tuple[CurvePoint, ...] | None = None
    window_to_solve: int | None = None
    window_to_solve_bounds: tuple[int, int | None] | None = None
    window_to_solve_exists: bool | None = None
    window_to_be_optimal: int | None = None
    window_to_be_optimal_bounds: tuple[int, int | None] | None = None
    window_to_be_optimal_exists: bool | None = None
    window_actions: bool | None = None
    tolerance: float | None = None  # the share of the optimum within which a policy is optimal

    def to_dict(self) -> dict[str, Any]:
        """The profile as plain dicts, lists and numbers: its object in the JSON output."""
        plain: dict[str, Any] = as_plain(self)
        return plain


def analyze_pomdp(
    problem: ModelProblem, quick: bool = False, locations: bool | None = None, effort: float = 1
) -> tuple[POMDPProfile, Optimum | None]:
    """Its measures and its optimum. `quick` leaves out that, and the memoryless policy."""
    model = problem.model
    sampling = tables_of(model).sampling
    profile = POMDPProfile(
        name=model.name,
        states=len(model.states),
        actions=len(model.actions),
        observations=len(model.observations),
        discount=problem.discount,
        notes=model.notes,
        cap=problem.conditions.cap,
        first_look=problem.conditions.first_look,
        absorbing_ends=problem.conditions.absorbing_ends,
        estimated=model.estimated,
        unseen=sampling and sampling.unseen,
    )
    if isinstance(problem, GoalModelProblem):
        found = Yardsticks(problem.objective.cap) if quick else yardsticks(problem, effort)
        profile, is_best = _with_steps(profile, problem, found, effort)
        optimum = found.optimum
    else:
        values = model_values(problem, quick, effort)
        profile, is_best = _with_values(profile, problem, values, effort)
        optimum = values.least_cost
    if is_best is not None:
        profile = _with_conflicts(profile, model, is_best, locations)
    return profile, None if quick else optimum


def _with_conflicts(
    profile: POMDPProfile, model: POMDPModel, is_best: Flags, locations: bool | None
) -> POMDPProfile:
    conflicts = tuple(_conflicts(model, is_best))
    is_short = sum(len(each.states) for each in conflicts) <= MOST_LISTED_STATES
    return replace(
        profile,
        conflicting_states=len({state for each in conflicts for state in each.states}),
        conflicts=conflicts if (is_short if locations is None else locations) else None,
    )


def _with_values(
    profile: POMDPProfile, problem: ModelProblem, values: Values, effort: float
) -> tuple[POMDPProfile, Flags | None]:
    """With the best actions of an agent that knows the state, as `_with_steps` gives them too."""
    profile = replace(
        profile,
        informed_value=values.informed_value,
        optimal_value=values.optimum,
        optimal_value_bounds=values.bounds,
        memoryless_value=values.memoryless,
    )
    if problem.is_estimated:
        memoryless = None if values.policy is None else SearchedPlan(0, None, values.policy)
        scorers = [plan_scorer(each, problem, values.cap) for each in (values.witness, memoryless)]

        def figures(other: ModelProblem) -> dict[str, float | None]:
            best, plain = (score and score.mean for score in (each(other) for each in scorers))
            informed = model_values(other, True, effort).informed_value
            return {"informed_value": informed, "optimal_value": best, "memoryless_value": plain}

        profile = _with_errors(profile, standard_errors(problem, figures))
    informed = values.informed
    return profile, None if informed is None else best_actions(problem.pomdp, informed)


def _with_steps(
    profile: POMDPProfile, problem: GoalModelProblem, found: Yardsticks, effort: float
) -> tuple[POMDPProfile, Flags | None]:
    goal = problem.goal
    informed = found.informed_plan or informed_plan(problem, effort)
    profile = replace(profile, counts_steps=True, phi=informed and informed.cost)
    memoryless = None
    if informed:
        profile = replace(profile, informed_value=_informed_value(problem, informed, effort))
    if found.bounds:
        memoryless, needs_memory = best_memoryless(problem, found, effort)
        arrives = plan_success(problem, found.witness, found.cap)
        reached = max(arrives, memoryless.success if memoryless else 0)
        success = success_bounds(problem, found.witness, found.cap, reached, effort)
        values = [
            goal.value(steps, arrives if goal.step else chance)
            for steps, chance in zip(found.bounds[::-1], success, strict=True)
        ]
        lower, upper = values
        profile = replace(
            profile,
            phi=profile.phi or found.informed,
            phi_star=found.phi_star,
            phi_star_bounds=found.bounds,
            success=success[0] if is_closed(*success) else None,
            success_bounds=success,
            needs_memory=needs_memory,
        )
        if lower is not None and upper is not None:
            optimum = lower if is_closed(lower, upper) else None
            profile = replace(profile, optimal_value=optimum, optimal_value_bounds=(lower, upper))
    if memoryless:
        profile = replace(
            profile,
            stochastic_memoryless_steps=memoryless.steps,
            memoryless_success=memoryless.success,
            memoryless_value=goal.value(memoryless.steps, memoryless.success),
            memory_gap=found.phi_star and memoryless.steps / found.phi_star,
        )
    if problem.is_estimated:
        profile = _with_errors(profile, _errors_in_steps(problem, found, memoryless, effort))
    return profile, informed and informed.steady


def _informed_value(problem: GoalModelProblem, informed: BeliefPlan, effort: float) -> float | None:
    """Where steps are free, the best chance of arriving gives it. Elsewhere the plan's does."""
    goal = problem.goal
    if not (cap := problem.conditions.cap):
        return goal.value(informed.cost, 1)
    if goal.step:
        return goal.value(
            informed.cost, 0 if informed.counts else plan_success(problem, informed, cap)
        )
    lower, upper = success_bounds(problem, informed, cap, 0, effort)
    return goal.value(informed.cost, lower) if lower == upper else None


def _errors_in_steps(
    problem: GoalModelProblem, found: Yardsticks, memoryless: Memoryless | None, effort: float
) -> dict[str, float]:
    goal = problem.goal
    scorer = plan_scorer(found.witness, problem, found.cap)

    def figures(other: GoalModelProblem) -> dict[str, float | None]:
        informed = informed_plan(other, effort)
        best = scorer(other)
        steps = best and best.mean
        success = best and 1 - best.cut_share - best.fall_share
        plain = memoryless and memoryless_of(other.pomdp, found.cap, memoryless.policy)
        return {
            "phi": informed and informed.cost,
            "informed_value": informed and _informed_value(other, informed, effort),
            "phi_star": steps,
            "success": success,
            "optimal_value": goal.value(steps, success),
            "stochastic_memoryless_steps": plain and plain.steps,
            "memoryless_success": plain and plain.success,
            "memoryless_value": plain and goal.value(plain.steps, plain.success),
        }

    return standard_errors(problem, figures)


def _with_errors(profile: POMDPProfile, errors: dict[str, Any]) -> POMDPProfile:
    return replace(profile, **{f"{name}_error": error for name, error in errors.items()})


def _conflicts(model: POMDPModel, best: Flags) -> Iterator[Conflict]:
    pomdp = pomdp_of(model)
    origins = origins_of(model)
    is_best = np.zeros((len(model.states), len(model.actions)), bool)
    is_best[origins[: len(best)]] = best
    copies = entry_rows(pomdp.observations)
    shown = pomdp.observations.outcome.astype(np.int64)
    counted = (copies < pomdp.nonterminal) & (shown < len(model.observations))
    pairs = np.unique(shown[counted] * len(model.states) + origins[copies[counted]])
    shown, states = np.divmod(pairs, len(model.states))
    observations, first = np.unique(shown, return_index=True)
    groups = defaultdict(list)
    for observation, alike in zip(observations, np.split(states, first[1:]), strict=False):
        if not is_best[alike].all(axis=0).any():
            groups[tuple(alike.tolist())].append(model.observations[observation])
    for members, names in groups.items():
        yield Conflict(
            observations=tuple(names),
            states=tuple(model.states[state] for state in members),
            best_actions=tuple(
                tuple(model.actions[action] for action in np.flatnonzero(is_best[state]))
                for state in members
            ),
        )
