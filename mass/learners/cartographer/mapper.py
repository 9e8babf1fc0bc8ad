"""When the cartographer redraws its exact map, plans, forgets, and gives up."""

from typing import Final

import numpy as np

from mass.defaults import LEAST_EFFORT, MOST_EFFORT
from mass.errors import check_range
from mass.kernels.arrays import grown, record
from mass.learners.cartographer import cycle
from mass.learners.cartographer.chart import Chart, chart_of, laid_out, world_of_chart
from mass.learners.cartographer.cycle import NO_MOVE, STATE, Explorer
from mass.learners.cartographer.surveying import Survey
from mass.learners.cartographer.visits import NO_LINK, STEP
from mass.learners.core.compiled import CompiledLearner, Kernels
from mass.learners.core.learner import Layout, Rule, map_rule, place_ends
from mass.learners.core.percepts import FIRST_PERCEPT
from mass.maze.world import UNREACHABLE
from mass.pomdp.model import POMDP, UNSEEN, Spaces
from mass.solvers.exact.controller import Controller, controller_of
from mass.solvers.exact.planner import is_finished, plan

_MOST_ACTIONS: Final = 8
_GROWTH: Final = 0.2  # steps between whole surveys, as a share of the experience
_FIRST_EFFORT: Final = 0.001  # of planning, while the map may still change
# Steps without a surprise, for each rule, after which it plans in full, and forgets its trials.
_TRUSTED = 3
_ABSORBED = 50
_MOST_ALIKE: Final = 100  # places for each percept, on average
_MOST_A_RULE: Final = 200  # steps of experience
_GRACE_RULES: Final = 20  # counted beside its own, so that a new map has time to form
_NEVER: Final = 2**62


class Mapper(CompiledLearner):
    """A learner that builds an exact map by merging visits, and plans on it.

    A trial that the map did not predict is kept, and merged in as it ends. A merge may be wrong, so
    the map is also rebuilt from all that is kept, as often as that costs a fixed amount a step.
    """

    kernels = Kernels(
        cycle.act, cycle.learn, cycle.action_probabilities, cycle.next_memory, cycle.is_ready
    )
    arrays: Explorer
    has_map = True

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        undo: bool,
        effort: float,
        most_experience: int,
    ) -> None:
        super().__init__(spaces, rng)
        check_range(LEAST_EFFORT, MOST_EFFORT, effort=effort)
        check_range(100, 20_000_000, most_experience=most_experience)
        self._effort = effort
        self._most_experience = most_experience
        # Once its trials are forgotten, a map is only added to, until so many steps oppose it.
        self._benefit_of_doubt = 0
        moves = np.arange(len(spaces.actions))
        opposite = (moves + len(moves) // 2) % len(moves)
        # A move into an unseen wall stays put, so then no move can be traced backwards.
        sees_walls = bool(spaces.ahead) and UNSEEN not in spaces.ahead
        # The link that leads back: the opposite move's, or else one kept for the purpose.
        back = opposite if undo else moves + len(moves)
        self._back = back if sees_walls else np.full_like(moves, NO_LINK)
        self._survey = Survey(self._back)
        self._is_planned = False
        chart = self._chart()
        self.arrays = Explorer(
            chart=chart,
            plan=self._plan(chart, 0),
            experience=np.zeros(256, STEP),
            candidates=np.zeros(1, np.int32),
            opposite=np.where(undo and sees_walls, opposite, NO_MOVE).astype(np.int32),
            state=record(STATE, review_due=_NEVER),
        )
        if len(moves) > _MOST_ACTIONS:
            self.cause_to_stop = f"it has more than {_MOST_ACTIONS} actions"

    def prepare(self, percepts: int) -> None:
        if not self.cause_to_stop:
            self._tend()
        chart, controller, experience, *others = self.arrays
        self.arrays = Explorer(
            chart._replace(first_alike=grown(chart.first_alike, percepts)),
            controller._replace(root=grown(controller.root, percepts)),
            grown(experience, self.arrays.state.held + 1),
            *others,
        )

    def _tend(self) -> None:
        """Do whichever is due: give up, rebuild the map, add a trial to it, or review it."""
        state = self.arrays.state
        if state.unsurveyed and state.held < self._benefit_of_doubt:
            state.unsurveyed = False
            state.review_due = _NEVER
        fair_experience = _MOST_A_RULE * (self.rule_count() + _GRACE_RULES)
        if state.missed_food:
            self.cause_to_stop = "a step onto food did not reach it"
        elif state.is_misled:
            self.cause_to_stop = "its rewards are not those of a shortest way to a goal"
        elif state.held > min(self._most_experience, fair_experience):
            self.cause_to_stop = "no exact map fitted its experience"
        elif state.unsurveyed and state.steps >= state.survey_due:
            self._survey = Survey(self._back)
            state.unsurveyed = False
            self._benefit_of_doubt = 0
            state.survey_due = state.steps + 1 + int(_GROWTH * state.held)
            self._redraw(0, min(_FIRST_EFFORT, self._effort))
        elif state.has_news:
            self._redraw(state.trial_began, 0)
        elif not state.unsurveyed and state.steps >= state.review_due:
            self._review()

    def _redraw(self, first_step: int, effort: float) -> None:
        """Merge the experience from this step on into the map, and plan on it."""
        state = self.arrays.state
        met = int(self.percepts.used[0])
        if not self._survey.add(self.arrays.experience[first_step : state.held], met):
            self.cause_to_stop = "a move did not undo its opposite"
            return
        if len(self._survey.places) > _MOST_ALIKE * met:
            self.cause_to_stop = "its map grew without bound"
            return
        chart = self._chart()
        candidates = np.zeros(len(chart.places), np.int32)
        self.arrays = self.arrays._replace(
            chart=chart, plan=self._plan(chart, effort), candidates=candidates
        )
        state.has_news = False
        state.review_due = state.last_surprise + _TRUSTED * self.rule_count() + 1
        cycle.retrace(self.arrays)

    def _review(self) -> None:
        """Once the map has predicted well for a while, plan in full, and later drop the trials."""
        state = self.arrays.state
        if state.is_paid and not state.has_arrived and not self.spaces.ahead:
            self.cause_to_stop = "it found rewards but no goal"
            return
        absorbed = state.last_surprise + _ABSORBED * self.rule_count()
        if not self._is_planned:
            self.arrays = self.arrays._replace(plan=self._plan(self.arrays.chart, self._effort))
            state.node = 0
            self._is_planned = True
        state.review_due = absorbed if state.steps < absorbed else _NEVER
        if state.steps >= absorbed:
            end = state.held if state.in_trial else state.trial_began
            trial = self.arrays.experience[state.trial_began : end]
            self.arrays = self.arrays._replace(experience=trial.copy())
            self._survey.forget_visits()
            state.trial_began = 0
            state.held = len(trial)
            self._benefit_of_doubt = self.rule_count()

    def _chart(self) -> Chart:
        survey = self._survey
        starts = survey.places if self.spaces.starts_anywhere else survey.starts
        return chart_of(survey.graph, survey.places, starts, self.percepts)

    def _plan(self, chart: Chart, effort: float) -> Controller:
        world = world_of_chart(chart)
        search, roots = plan(world, effort)
        self._is_planned = is_finished(search, roots)
        return controller_of(world, search)

    def learnt_map(self, pomdp: POMDP) -> Layout:
        return laid_out(self.arrays.chart, self.percepts)

    def experience(self) -> int:
        return int(self.arrays.state.held)

    def rule_count(self) -> int:
        return int(np.count_nonzero(self.arrays.chart.links))

    def rules(self) -> list[Rule]:
        places, links = self.arrays.chart.places, self.arrays.chart.links
        ends = place_ends(map(self.percept_text, places["percept"]), FIRST_PERCEPT)
        distances = [None if d == UNREACHABLE else d + 1 for d in places["distance"].tolist()]
        return [
            map_rule(ends[place], self.spaces.actions[move], ends[there], distances[there])
            for (place, move), there in zip(np.argwhere(links), links[links != 0], strict=True)
        ]
