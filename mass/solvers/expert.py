"""`mass.expert`: a policy that works out where it may be, and acts best from there."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Final

import numpy as np

from mass.errors import MazeError, blaming, brief, check_count
from mass.kernels.arrays import Reals
from mass.maze.noise import chances_shown
from mass.maze.sources import Source
from mass.pomdp.interface import OwnInterface
from mass.pomdp.model import Percept, entries_of, entry_rows
from mass.problem.conditions import Conditions
from mass.problem.problem import FiniteProblem, GoalModelProblem, GoalProblem, MazeProblem
from mass.problem.reading import Reading
from mass.problem.sources import Subject, problem_of
from mass.solvers.caps import (
    cap_among_enemies,
    counts_its_steps,
    sufficient_under_noise,
    sufficient_without_noise,
)
from mass.solvers.exact.backward_induction import belief_plan
from mass.solvers.exact.beliefs import least_regret_move
from mass.solvers.exact.controller import searched_move
from mass.solvers.exact.optimal_plans import optimal_moves
from mass.solvers.exact.planner import SEARCH_WORK, is_finished, plan
from mass.solvers.exact.safety import any_is_lost, hides_enemies, is_unsolvable
from mass.solvers.hsvi.costs import (
    Bracket,
    bracket,
    cost_model,
    has_free_steps,
    with_step_costs,
    with_toll,
)
from mass.solvers.hsvi.enemies import discounted
from mass.solvers.hsvi.horizon import timed
from mass.solvers.hsvi.optima import fallback_policy, greedy_policy, is_closed, is_within_reach
from mass.solvers.hsvi.policy_evaluation import informed_q
from mass.solvers.hsvi.search import WORK, Searcher
from mass.solvers.informed import expected_after
from mass.solvers.witnesses import BeliefPlan
from mass.utils.options import Effort, takes
from mass.utils.seeding import Use, stream

_MOST_KEPT: Final = 200_000  # answers
_MOST_NAMED: Final = 4  # states, in a belief's text
_BELIEF_SHARE: Final = 0.002  # of the work of the first search, for each belief asked about
_LEAST_UNCOUNTED: Final = 1000  # Among enemies, a cap that a discount can stand in for.
_FULLY_SEARCHED: Final = 200  # beliefs. Later ones get less and less, since they may never end.
_PROOF_WORK: Final = 10_000_000  # what `any_is_lost` is charged, in the planner's units
_TIE: Final = 1e-9


@dataclass(frozen=True, repr=False)
class Belief:
    """An expert's memory: where it may be, and what is best there.

    Attributes:
        states: Their numbers, beside their `weights`.
        best: The best actions. The expert takes the first.
        proven: Whether they are proven best: exactly or, under noise, to within 0.1%.
    """

    states: tuple[int, ...]
    weights: tuple[float, ...]
    best: tuple[int, ...]
    proven: bool
    text: str
    # Whether it has left the plan for optimistic moves. It then keeps to those for the rest of the
    # trial, since switching between the two could lead it in a circle.
    is_optimistic: bool = False
    node: int | None = None  # its number, among the beliefs of a plan that lists them
    taken: int = 0  # the steps so far, where the best action depends on how many are left

    def __repr__(self) -> str:
        return self.text


class Expert(ABC):
    """It follows the history by Bayes' rule. After one that cannot happen, it supposes a slip or,
    failing that, that it may be anywhere.
    """

    def __init__(self, problem: FiniteProblem) -> None:
        self._problem = problem
        self._pomdp = problem.pomdp
        self._interface = problem.interface
        self._model = cost_model(self._pomdp)
        self._showing = entry_rows(self._model.observations)
        self._next = lru_cache(_MOST_KEPT)(self._following)
        self._likelihood = lru_cache(256)(self._likelihood_of)

    def __call__(
        self, percept: Any, last_action: int | None, memory: Belief | None
    ) -> tuple[int, Belief]:
        percept = self._interface.percept(percept)
        if last_action is None or memory is None:
            belief = self._next(percept, None, None)
        else:
            action = self._interface.number(last_action)
            check_count("last_action", action, 0, self._pomdp.actions - 1)
            belief = self._next(percept, action, memory)
        return belief.best[0], belief

    @property
    def work(self) -> float:
        """That of its searches so far, in the planner's units. 0 if they grow ever shorter."""
        return 0

    @abstractmethod
    def _belief(self, weights: Reals, old: Belief | None) -> Belief: ...

    def _following(self, percept: Percept, action: int | None, old: Belief | None) -> Belief:
        likelihood = self._likelihood(percept)
        if not likelihood.any():  # An environment may go on when there is no more to gain.
            every = tuple(map(self._interface.action, range(self._pomdp.actions)))
            return Belief((), (), every, True, "past all reward")
        if old is None or action is None:
            weights = self._model.start / self._model.start.max() * likelihood
        else:
            weights = self._arrivals(old, action) * likelihood
            if not weights.any():
                slipped = sum(self._arrivals(old, each) for each in range(self._pomdp.actions))
                weights = (np.asarray(slipped) > 0) * likelihood
        return self._belief(weights if weights.any() else likelihood, old)

    def _arrivals(self, belief: Belief, action: int) -> Reals:
        rows = self._model.transitions
        place, entry = entries_of(rows, np.array(belief.states, int) * self._pomdp.actions + action)
        chances = np.array(belief.weights)[place] * rows.probability[entry]
        return np.bincount(rows.outcome[entry], chances, len(self._model.cost)).astype(float)

    def _likelihood_of(self, percept: Percept) -> Reals:
        """[state] the chance of the percept."""
        pomdp = self._pomdp
        rows = self._model.observations
        if len(percept) == pomdp.percepts.shape[1]:
            shown = np.array([percept])
            symbols = len(pomdp.symbols)
            chances = chances_shown(pomdp.percepts, shown, pomdp.detector_noise, symbols)[:, 0]
            by_state = np.bincount(self._showing, rows.probability * chances[rows.outcome])
            if by_state.any() or isinstance(self._interface, OwnInterface):
                return by_state.astype(float)
        raise MazeError(
            f"the expert's world never shows the percept {brief(percept)}; give mass.expert the "
            "same maze, sensor and noise"
        )

    def _described(self, weights: Reals, best: tuple[int, ...], *, proven: bool) -> Belief:
        states = np.flatnonzero(weights)
        return self._of(
            dict(zip(states.tolist(), weights[states].tolist(), strict=True)), best, proven
        )

    def _of(self, weights: dict[int, float], best: Iterable[int], proven: bool) -> Belief:
        actions = tuple(map(self._interface.action, best))
        text = belief_text(weights, self._problem.name_of)
        return Belief(tuple(weights), tuple(weights.values()), actions, proven, text)


def belief_text(weights: Mapping[Any, float], name_of: Callable[[Any], str] = str) -> str:
    """The likeliest few, with their chances unless those are equal.

    >>> belief_text({"a": 1, "b": 3})
    'b 75% or a 25%'
    """
    states = sorted(weights, key=lambda state: -weights[state])
    total = sum(weights.values())
    is_even = len(set(weights.values())) == 1
    names = [
        name_of(state) + ("" if is_even else f" {_percent(weights[state] / total)}")
        for state in states[:_MOST_NAMED]
    ]
    return " or ".join(names) + (" or …" if len(states) > _MOST_NAMED else "")


def _percent(chance: float) -> str:
    """Of one among several, so neither 0 nor 100."""
    text = f"{chance:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text)


def _distances_ahead(problem: GoalProblem) -> Reals:
    """[state, action] the expected distance to a goal after that action."""
    pomdp = problem.pomdp
    return expected_after(pomdp, problem.distance.astype(float)[pomdp.transitions.outcome])


class _MazeExpert(Expert):
    """Without noise, a weight is the number of starts that have come to a cell."""

    def __init__(self, problem: MazeProblem, effort: float) -> None:
        super().__init__(problem)
        self._world = problem.world
        self._search, roots = plan(self._world, effort)
        share = 1 if is_finished(self._search, roots) else _BELIEF_SHARE
        self._work = int(effort * SEARCH_WORK * share)
        self._hides_enemies = hides_enemies(self._world)
        self._proofs = 0  # attempts to prove that a belief has no safe plan
        self._best = lru_cache(_MOST_KEPT)(self._optimal_moves)
        self.sufficient_cap = sufficient_without_noise(self._world, self._search, roots)

    def _belief(self, weights: Reals, old: Belief | None) -> Belief:
        states = np.flatnonzero(weights)
        cells = states.repeat(weights[states].astype(int)).astype(np.int32)
        if best := self._best(tuple(cells.tolist())):
            return self._described(weights, best, proven=True)
        with np.errstate(over="ignore"):  # A belief's digest overflows on purpose.
            move = searched_move(self._world, self._search, cells)
        if move >= 0 and not (old and old.is_optimistic):
            return self._described(weights, (move,), proven=False)
        move, _ = least_regret_move(self._world, cells)
        return replace(self._described(weights, (move,), proven=False), is_optimistic=True)

    def _optimal_moves(self, cells: tuple[int, ...]) -> tuple[int, ...]:
        def within(work: int) -> tuple[int, ...]:
            return optimal_moves(self._world, self._search, cells, self._search.work[0] + work)

        if self._hides_enemies:  # Without a safe plan, a search would spend all its work.
            if best := within(int(_BELIEF_SHARE * self._work)):
                return best
            self._proofs += 1
            if any_is_lost(self._world, [frozenset(cells)]):
                return ()
        return within(self._work)

    @property
    def work(self) -> float:
        return float(self._search.work[0]) + self._proofs * _PROOF_WORK


class _ListingExpert(Expert):
    """It has every belief that can be met. After any other history it goes by the distances."""

    def __init__(self, problem: GoalModelProblem, plan: BeliefPlan) -> None:
        super().__init__(problem)
        self._plan = plan
        self._ahead = _distances_ahead(problem)

    def _following(self, percept: Percept, action: int | None, old: Belief | None) -> Belief:
        plan = self._plan
        if old is None or old.node is not None:
            taken = old.taken + 1 if old and plan.counts else 0
            for node in plan.graph.following(old.node if old else None, action or 0):
                if (plan.graph.shown[node],) == percept:
                    best = np.flatnonzero(plan.followed(taken)[node]).tolist()
                    belief = self._of(dict(plan.graph.weights(node)), best, True)
                    return replace(belief, node=node, taken=taken)
        return super()._following(percept, action, old)

    def _belief(self, weights: Reals, old: Belief | None) -> Belief:
        best = int((weights @ self._ahead).argmin())
        return self._described(weights / weights.sum(), (best,), proven=False)


class _SearchingExpert(Expert):
    """Its search goes on from each belief that it meets.

    The models have a copy of each state for each step, if it is to count them.
    """

    def __init__(
        self, problem: FiniteProblem, effort: float, models: Bracket, informed: Reals | None = None
    ) -> None:
        super().__init__(problem)
        model = models.pessimistic
        if informed is None:
            model = with_toll(model)
            informed = informed_q(model)
        self.informed = informed
        self._unit = model.unit
        self._last_step = len(model.cost) // self._pomdp.nonterminal - 1
        # Arriving on the cap's last step counts the same as being cut, but is the better tie.
        self._ahead = None
        if self._last_step and isinstance(problem, GoalProblem):
            self._ahead = _distances_ahead(problem)
        rng = stream(0, Use.PLANNING)
        self._work = effort * WORK * _BELIEF_SHARE
        self._can_prove = models.optimistic is models.pessimistic
        policy = greedy_policy(model, informed)
        if has_free_steps(model):  # That one may then never end, and the search barely leave it.
            policy, _ = fallback_policy(model, informed, rng, effort)
        self._searcher = Searcher(model, informed, policy, rng, effort)
        self.promised = self._searcher.from_start().upper
        self._known = lru_cache(_MOST_KEPT)(self._advised)

    def _belief(self, weights: Reals, old: Belief | None) -> Belief:
        taken = min(old.taken + 1, self._last_step) if old else 0
        # Rounded, so that histories with the same belief get the same memory.
        return self._known((weights / weights.sum()).round(9).tobytes(), taken)

    def _advised(self, packed: bytes, taken: int) -> Belief:
        weights = np.frombuffer(packed)
        chances = np.pad(weights, len(weights) * np.array([taken, self._last_step - taken]))
        work = self._work * min(1, _FULLY_SEARCHED / self._known.cache_info().misses)
        lower, costs = self._searcher.from_belief(chances, work)
        least = float(costs.min())
        best = tuple(np.flatnonzero(costs <= least + _TIE * abs(least)).tolist())
        if self._ahead is not None:
            best = tuple(sorted(best, key=(weights @ self._ahead).__getitem__))
        proven = self._can_prove and is_closed(lower, least, self._unit)
        return replace(self._described(weights, best, proven=proven), taken=taken)


@takes(Effort, Conditions, Reading)
def expert(maze: Subject | Source, **options: Any) -> Expert:
    """An optimal policy for a maze or a POMDP, whatever actions were really taken.

    Its memory has `best`, all the best actions, and `proven`, which is false where the search ran
    out of work and the action is only the best found. For a function or a Gymnasium environment it
    takes that one's own observations, so it can act there.

    Args:
        maze: A maze or a POMDP, or its name or path.
        **options: Listed here by `takes`.

    >>> policy = expert("woods100")
    >>> policy((1, 1, 0, 1, 1, 1, 0, 1), None, None)
    (2, 1,2 or 1,6)
    """
    effort = Effort.among(options).effort
    problem = problem_of(maze, options)
    with blaming(problem.name):
        found = expert_of(FiniteProblem.required(problem, "an expert needs a known model"), effort)
        if found is None:
            raise MazeError("has no expert: it is proven that no agent is sure to reach food")
        return found


def expert_of(problem: FiniteProblem, effort: float = 1) -> Expert | None:
    """None if no plan is safe. It counts its steps where a chosen cap changes what is best."""
    pomdp = problem.pomdp
    objective = problem.objective
    can_count = problem.conditions.cap and is_within_reach(pomdp, effort, copies=objective.cap)
    found: Expert | None
    if isinstance(problem, GoalModelProblem) and (listed := belief_plan(problem, effort)):
        return _ListingExpert(problem, listed)
    if isinstance(problem, MazeProblem) and not problem.noise.is_present:
        found = None if is_unsolvable(problem.world, effort) else _MazeExpert(problem, effort)
        if not can_count or (found and objective.cap >= found.sufficient_cap):
            return found
    elif not is_within_reach(pomdp, effort):
        raise MazeError("is too large for an expert to plan in; a higher effort allows more")
    elif not isinstance(problem, GoalProblem):
        if objective.discount == 1 and not (can_count or objective.is_endless):
            raise MazeError("has too long a horizon for an expert; a higher effort allows more")
        if not (can_count and counts_its_steps(objective)):
            return _SearchingExpert(problem, effort, bracket(pomdp, objective.discount))
    elif problem.is_risky:
        if not (can_count and objective.cap < _LEAST_UNCOUNTED):
            return _SearchingExpert(problem, effort, discounted(pomdp, cap_among_enemies(problem)))
    else:
        found = _SearchingExpert(problem, effort, bracket(with_step_costs(pomdp)))
        informed = found.informed.min(axis=1)
        if not can_count or objective.cap >= sufficient_under_noise(
            problem, informed, found.promised
        ):
            return found
    return _SearchingExpert(problem, effort, *timed(pomdp, objective))
