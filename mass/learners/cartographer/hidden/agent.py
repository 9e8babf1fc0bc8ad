"""When the hidden Markov model is fitted and planned on, and what it shows of itself."""

from collections.abc import Sequence
from math import isqrt
from typing import Final

import numpy as np

from mass.kernels.arrays import record
from mass.learners.cartographer.chart import chart_of_links, laid_out
from mass.learners.cartographer.hidden import cycle
from mass.learners.cartographer.hidden.cycle import STATE, Navigator
from mass.learners.cartographer.hidden.inference import STEP, Evidence
from mass.learners.cartographer.hidden.misreadings import Readings, read_all, readings_of
from mass.learners.cartographer.hidden.model import (
    ENDS,
    REWARD_KINDS,
    Counts,
    no_counts,
    probabilities,
    regrouped,
)
from mass.learners.cartographer.hidden.planning import aimless, cost_model_of, lures, plan_for
from mass.learners.cartographer.hidden.structure import improved
from mass.learners.core.compiled import CompiledLearner, Kernels
from mass.learners.core.learner import Layout, Rule, map_rule, place_ends
from mass.learners.core.percepts import FAILURE, GOAL, PerceptTable
from mass.learners.scoring.compiled import EvalSpec, Score
from mass.pomdp.model import POMDP, Spaces

MOST_EXPERIENCE: Final = 60_000  # steps; the oldest go first
_FIRST_FIT: Final = 1000  # steps. They double from one fit to the next.
_MOST_TRANSITIONS: Final = 8 * 400**2  # actions times places squared
_FITTING_WORK: Final = 700_000  # of all the fits and plans of a run
_STEP_WORK: Final = 5
_LEAST_LISTED: Final = 0.5  # count of a transition


class HiddenMapper(CompiledLearner):
    """A learner whose map is a hidden Markov model. It is not told what is noisy, or how much."""

    kernels = Kernels(
        cycle.act, cycle.learn, cycle.action_probabilities, cycle.next_memory, cycle.is_ready
    )
    arrays: Navigator
    has_map = True

    def __init__(
        self, spaces: Spaces, rng: np.random.Generator, effort: float, most_experience: int
    ) -> None:
        super().__init__(spaces, rng)
        actions = len(spaces.actions)
        self._effort = effort
        self._most_places = isqrt(_MOST_TRANSITIONS // actions)
        self._is_growing = False
        self._counts = no_counts(np.arange(ENDS), actions)
        self._rules = list[Rule]()
        self._scored: tuple[EvalSpec, Score] | None = None
        self.arrays = Navigator(
            model=probabilities(self._counts),
            readings=Readings(np.array([GOAL, FAILURE]), np.eye(ENDS)),
            reading_of=np.zeros(0, np.int32),
            plan=aimless(ENDS, actions),
            lures=np.ones((ENDS, actions)),
            belief=np.zeros((2, ENDS)),
            experience=np.zeros(min(most_experience, MOST_EXPERIENCE), STEP),
            rewards=np.zeros((2, REWARD_KINDS)),
            state=record(STATE, fit_due=_FIRST_FIT),
        )

    def prepare(self, percepts: int) -> None:
        state, experience = self.arrays.state, self.arrays.experience
        if state.steps >= state.fit_due:
            state.fit_due = 2 * state.steps
            self._fit()
        if state.held == len(experience):  # Forget the oldest eighth.
            state.held -= len(experience) // 8
            experience[: state.held] = experience[-state.held :]
            experience[0].opens_stretch = True

    def _fit(self) -> None:
        steps = self.arrays.experience[: self.arrays.state.held].copy()
        seen = np.append(steps["percept"][steps["opens_stretch"]], steps["result"])
        readings = readings_of(self.percepts, seen, self._most_places - ENDS)
        if readings is None:
            self.cause_to_stop = f"it met over {self._most_places - ENDS} different percepts"
            return
        reading_of = read_all(self.percepts, readings.percept)
        steps["percept"] = reading_of[steps["percept"]]
        steps["result"] = reading_of[steps["result"]]
        counts, self._is_growing = improved(
            self._carried_over(readings),
            Evidence(steps, readings.confusion),
            self._most_places,
            self._effort,
            self.rng,
        )
        costs = cost_model_of(counts, readings.confusion, self.arrays.rewards[0])
        self.arrays = self.arrays._replace(
            model=probabilities(counts),
            readings=readings,
            reading_of=reading_of,
            plan=plan_for(costs, len(readings.percept), self._effort, self.rng),
            lures=lures(counts),
            belief=np.ones((2, len(counts.reading))),
        )
        self._counts = counts
        self._scored = None
        self.arrays.state.node = 0
        self._rules = _rules_of(counts, list(map(self.percept_text, readings.percept)), self.spaces)

    def _carried_over(self, readings: Readings) -> Counts:
        """The places whose percepts are still thought true, and one for each new percept."""
        number = {percept: reading for reading, percept in enumerate(readings.percept.tolist())}
        old = self.arrays.readings.percept[self._counts.reading].tolist()
        reading = np.array([number.get(percept, -1) for percept in old])
        kept = reading >= 0
        new = np.setdiff1d(range(len(number)), reading)
        into = np.where(kept, kept.cumsum() - 1, -1)
        return regrouped(self._counts, into, np.append(reading[kept], new))

    def correctness(self, spec: EvalSpec, rng: np.random.Generator) -> Score:
        """A plan lasts for many measurements, so it is scored once, and closely."""
        if self._scored is None or self._scored[0] is not spec:
            self._scored = spec, self.close_score(spec, rng)
        return self._scored[1]

    def last_correctness(self, spec: EvalSpec, rng: np.random.Generator) -> None:
        """Its scores are all close ones."""

    def learnt_map(self, pomdp: POMDP) -> Layout:
        return _layout_of(self._counts, self.arrays.readings, self.percepts)

    def work(self, steps: int) -> float:
        return self._effort * _FITTING_WORK + steps * _STEP_WORK

    def notes(self) -> list[str]:
        if not self._rules:
            return [f"it has no such map yet: the first takes {_FIRST_FIT:,} steps"]
        if len(self._counts.reading) >= self._most_places:
            return [f"no such map was found within the limit of {self._most_places} places"]
        return ["that map was still growing, so more trials may help"] if self._is_growing else []

    def experience(self) -> int:
        return int(self.arrays.state.held)

    def rule_count(self) -> int:
        return len(self._rules)

    def rules(self) -> list[Rule]:
        return self._rules


def _rules_of(counts: Counts, texts: Sequence[str], spaces: Spaces) -> list[Rule]:
    """One for each transition that has happened. `texts` has each reading's."""
    chances = probabilities(counts).transitions
    ends = place_ends((texts[reading] for reading in counts.reading), ENDS)
    listed = np.argwhere(counts.transitions.swapaxes(0, 1) >= _LEAST_LISTED).tolist()
    rules = []
    for place, action, there in listed:
        rule = map_rule(ends[place], spaces.actions[action], ends[there], None)
        del rule["distance"]
        rules.append(rule | {"probability": float(chances[action, place, there])})
    return rules


def _layout_of(counts: Counts, readings: Readings, percepts: PerceptTable) -> Layout:
    """Each move is laid out by where it most often leads."""
    chances = probabilities(counts).transitions.swapaxes(0, 1)
    likeliest = chances.argmax(axis=2)
    places = np.arange(len(chances))
    is_link = (likeliest != places[:, None]) & (counts.transitions.sum(axis=2).T >= 1)
    unused_rows = ((GOAL, 0), (0, 0))  # A chart numbers the ends from GOAL, and a model from 0.
    links = np.pad(np.where(is_link, likeliest + GOAL, 0), unused_rows)
    chart = chart_of_links(links, np.pad(readings.percept[counts.reading], (GOAL, 0)))
    distance = np.where(is_link, chart.places["distance"][likeliest + GOAL], np.inf)
    taken = chances[places, distance.argmin(axis=1)]
    leads = np.where(is_link, np.take_along_axis(taken, likeliest, axis=1), 0)
    return laid_out(chart, percepts, np.pad(leads, unused_rows))
