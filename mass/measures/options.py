"""The options of `mass.analyze`: which measures to take, and how much work to spend on them."""

from dataclasses import dataclass
from typing import Annotated, Final, NamedTuple, Self

from mass.defaults import ALPHA, GAMMA, Q_RUNS
from mass.problem.conditions import MODEL_RULES, NOISES, Conditions
from mass.problem.reading import Reading
from mass.utils.options import (
    Effort,
    Keywords,
    Option,
    Seeded,
    above_0_up_to_1,
    real,
    switch,
    whole,
)

Q_LEARNING: Final = "The Q-learner that measures how hard a maze is to learn"


@dataclass(frozen=True, kw_only=True)
class QLearner(Seeded):
    q_runs: Annotated[
        int,
        Option(
            whole(0, 100_000),
            "How many Q-learning runs to take the median of; 0 leaves them out.",
            "N",
            Q_LEARNING,
        ),
    ] = Q_RUNS
    alpha: Annotated[
        float, Option(above_0_up_to_1, "The Q-learner's learning rate.", "X", Q_LEARNING)
    ] = ALPHA
    gamma: Annotated[float, Option(real(0, 1), "The Q-learner's discount.", "X", Q_LEARNING)] = (
        GAMMA
    )

    def refuse_q_learning(self, where: str) -> None:
        """For where no Q-learner is trained. `q_runs` only limits work, as `effort` does."""
        self.refuse(["alpha", "gamma"], f"does nothing {where}, since no Q-learner is then trained")


@dataclass(frozen=True, kw_only=True)
class Tolerating(Effort):
    """The options of a search for the smallest controller that is optimal."""

    tolerance: Annotated[
        float | None,
        Option(
            real(0, 0.5),
            "The share by which a controller may miss the optimum and count as optimal. By "
            "default 0.01 where there is chance, and otherwise 0.",
            "X",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Measuring(Tolerating, QLearner):
    quick: Annotated[bool, Option(switch, "Measure only the layout and the aliasing.")] = False
    memory: Annotated[
        bool,
        Option(switch, "Also find how much memory an agent needs: its states, and its window."),
    ] = False
    window_actions: Annotated[
        bool, Option(switch, "Let a window hold the actions between its percepts too.")
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.quick:
            self.refuse_q_learning("with --quick")
        if not self.memory:
            self.refuse(["tolerance", "window_actions"], "does nothing without --memory")
        if not self.q_runs:
            self.refuse_q_learning("with --q-runs 0")

    @classmethod
    def among(cls, keywords: Keywords) -> Self:
        measuring = super().among(keywords)
        conditions = Conditions.among(keywords)
        is_noisy = conditions.effector_noise or conditions.detector_noise
        if is_noisy or conditions.cap:
            where = "under noise" if is_noisy else "with --cap or --horizon"
            measuring.refuse_q_learning(where)
        if measuring.memory:
            from mass.solvers.controllers.formula import check_solver

            check_solver("--memory")
        return measuring

    def useful_threads(self, jobs: int) -> int:
        """The SAT solver holds the GIL, so more would gain nothing and keep Ctrl-C waiting."""
        return 1 if self.memory else jobs


ANALYSING: Final = (Measuring, Conditions, Reading)
RENDERING: Final = (QLearner, Tolerating, Conditions, Reading)


class Rendering(NamedTuple):
    """The options of `mass.render`, apart from those of the problem."""

    q_learner: QLearner
    tolerating: Tolerating


def rendering_for(map: object, options: Keywords) -> Rendering:
    """Each map refuses the options that only others have."""
    rendering = Rendering(QLearner.among(options), Tolerating.among(options))
    if map not in ("q-values", "q-steps"):
        rendering.q_learner.refuse_q_learning("on this map")
    if map != "controller":
        reason = "applies only to --map controller"
        rendering.tolerating.refuse(Tolerating.declared(), reason)
        Conditions.among(options).refuse(("cap", *NOISES, *MODEL_RULES), reason)
    return rendering
