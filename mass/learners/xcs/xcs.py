"""Wilson's XCS, whose fitness is accuracy. With a register, it is Lanzi's XCSM or XCSMH."""

from typing import Final

import numpy as np

from mass.errors import MazeError, check_choice, check_count, check_range
from mass.kernels.arrays import layout, record
from mass.learners.classifiers.population import living
from mass.learners.core.compiled import EpsilonGreedy, Kernels
from mass.learners.core.learner import Rule
from mass.learners.xcs.cycle import FULL_REWARD, is_ready, next_memory
from mass.learners.xcs.macroclassifiers import FIELDS
from mass.learners.xcs.system import (
    SHARED_PARAMS,
    SHARED_STATE,
    TernarySystem,
    check_shared,
)
from mass.learners.xcs.xcs_cycle import (
    COVERING_ROUNDS,
    EXPLORATIONS,
    act,
    action_probabilities,
    learn,
)
from mass.pomdp.spaces import Spaces

_REALS: Final = ("epsilon", "epsilon_0", "alpha", "nu", "delta", "first_prediction")
_OPTIONS: Final = (
    *("tournament", "one_point", "specify", "gradient", "ga_subsumption"),
    *("action_set_subsumption", "inherit_whole_fitness", "ga_on_present_set"),
)
_PARAMS: Final = layout(
    **SHARED_PARAMS,
    **dict.fromkeys(_REALS, "f8"),
    **dict.fromkeys(("theta_ga", "theta_del", "exploration"), "i8"),
    **dict.fromkeys(_OPTIONS, "?"),
)
_STATE: Final = layout(
    **SHARED_STATE,
    time="i8",  # in explore steps
    reward="f8",  # the latest
    copies="i8",  # the sum of numerosities
    total_fitness="f8",
    total_error="f8",  # of all copies
)


class XCS(TernarySystem, EpsilonGreedy):
    """The defaults are tuned, and are no paper's. The manual explains each setting."""

    kernels = Kernels(act, learn, action_probabilities, next_memory, is_ready)
    fields = FIELDS
    trials_needed = 1000

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        population: int = 4000,
        beta: float = 0.2,
        gamma: float = 0.71,
        epsilon: float | None = None,
        error_threshold: float = 5.0,
        accuracy_drop: float = 0.1,
        accuracy_power: float = 5.0,
        first_prediction: float = 10.0,
        wildcards: float = 0.3,
        ga_interval: int = 100,
        selection: str = "tournament",
        crossover: float = 0.8,
        crossover_points: int = 2,
        mutation: float = 0.01,
        flip_move_bits: bool = False,
        deletion_experience: int = 20,
        deletion_fitness: float = 0.1,
        specify: bool = True,
        gradient: bool = False,
        ga_subsumption: bool = False,
        action_set_subsumption: bool = False,
        inherit_whole_fitness: bool = False,
        ga_on_present_set: bool = False,
        register_bits: int = 0,
        register_wildcards: float = 0.5,
        gate: bool = False,
        exploration: str = "uniform",
        cell_bits: int | None = None,
    ) -> None:
        rates = {"beta": beta, "gamma": gamma}
        rates |= {"wildcards": wildcards, "register_wildcards": register_wildcards}
        check_shared(population, register_bits, cell_bits, **rates)
        check_range(0, 1, crossover=crossover, mutation=mutation)
        check_range(0, 1, accuracy_drop=accuracy_drop, deletion_fitness=deletion_fitness)
        check_range(1e-6, int(FULL_REWARD), error_threshold=error_threshold)
        check_range(-1_000_000, 1_000_000, first_prediction=first_prediction)
        check_range(0, 100, accuracy_power=accuracy_power)
        check_range(0, 10**9, ga_interval=ga_interval, deletion_experience=deletion_experience)
        check_count("crossover_points", crossover_points, 1, 2)
        check_choice("selection", selection, ("roulette", "tournament"))
        check_choice("exploration", exploration, EXPLORATIONS)
        if population < 2 * (moves := len(spaces.actions)):
            raise MazeError(f"population must be at least twice the {moves:,} actions")
        super().__init__(spaces, rng)
        self.set_epsilon(epsilon)
        params = record(
            _PARAMS,
            **rates,
            population=population,
            most_newcomers=COVERING_ROUNDS * moves + 6,  # Specify and the GA may each run twice.
            chi=crossover,
            mu=mutation,
            epsilon_0=error_threshold,
            alpha=accuracy_drop,
            nu=accuracy_power,
            first_prediction=first_prediction,
            theta_ga=ga_interval,
            theta_del=deletion_experience,
            delta=deletion_fitness,
            exploration=EXPLORATIONS.index(exploration),
            tournament=selection == "tournament",
            one_point=crossover_points == 1,
            flip_move_bits=flip_move_bits,
            specify=specify,
            gradient=gradient,
            ga_subsumption=ga_subsumption,
            action_set_subsumption=action_set_subsumption,
            inherit_whole_fitness=inherit_whole_fitness,
            ga_on_present_set=ga_on_present_set,
            gate=gate,
        )
        self.make_arrays(register_bits, cell_bits, params, record(_STATE))

    def rules(self) -> list[Rule]:
        """The macroclassifiers, the most numerous first."""
        classifiers, ids = self.population.classifiers, living(self.population)
        ids = ids[np.argsort(-classifiers["numerosity"][ids], kind="stable")]
        return [
            self.rule(
                id,
                prediction=self.in_reward_units(this.prediction),
                error=self.in_reward_units(this.error),
                **{name: this[name].item() for name in ("fitness", "numerosity", "experience")},
            )
            for id, this in zip(ids, classifiers[ids], strict=True)
        ]


class XCSM(XCS):
    """With a register it needs more trials, and a final phase in which its use of it settles."""

    trials_needed, final_trials_needed = 10_000, 1000
