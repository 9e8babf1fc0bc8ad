"""Wilson's XCS, whose fitness is accuracy. With a register, it is Lanzi's XCSM or XCSMH."""

from typing import Final

import numpy as np

from mass.errors import MazeError, check_choice, check_count, check_range
from mass.kernels.arrays import Reals, Record, layout, record
from mass.kernels.choosing import random_below
from mass.kernels.compiling import step
from mass.learners.classifiers.match_sets import match_input
from mass.learners.classifiers.population import (
    MATCH_SET,
    PREVIOUS_ACTION_SET,
    drop_deleted,
    living,
    members,
)
from mass.learners.core.compiled import EpsilonGreedy, Kernels
from mass.learners.core.learner import Rule
from mass.learners.core.percepts import PerceptTable
from mass.learners.core.trials import Transition
from mass.learners.scoring.markov_chain import Choices
from mass.learners.xcs.cycle import (
    FULL_REWARD,
    TINY,
    TernaryArrays,
    begin_step,
    commit_to,
    end_step,
    is_ready,
    list_best_actions,
    match_when_frozen,
    next_memory,
    rescaled,
)
from mass.learners.xcs.discovery import cover_missing_moves, run_ga, specify, stamp_if_due
from mass.learners.xcs.macroclassifiers import FIELDS, delete_excess, reweigh, subsume_in_action_set
from mass.learners.xcs.predictions import (
    ANY_MOVE,
    add_vote,
    best_action,
    count_votes,
    largest_value,
    random_action_like,
)
from mass.learners.xcs.ternary_system import (
    SHARED_PARAMS,
    SHARED_STATE,
    TernarySystem,
    check_shared,
)
from mass.pomdp.model import Spaces

_PARAMS: Final = layout(
    **SHARED_PARAMS,
    **dict.fromkeys(("epsilon", "epsilon_0", "alpha", "nu", "delta", "first_prediction"), "f8"),
    **dict.fromkeys(("theta_ga", "theta_del", "exploration"), "i8"),
    **dict.fromkeys(("tournament", "one_point", "specify", "gradient", "ga_subsumption"), "?"),
    **dict.fromkeys(("action_set_subsumption", "inherit_whole_fitness", "ga_on_present_set"), "?"),
)
_STATE: Final = layout(
    **SHARED_STATE,
    time="i8",  # in explore steps
    reward="f8",  # the latest
    copies="i8",  # the sum of numerosities
    total_fitness="f8",
    total_error="f8",  # of all copies
)
_EXPLORATIONS: Final = ("uniform", "move-first", "internal-first")
_UNIFORM, _MOVE_FIRST, _INTERNAL_FIRST = range(3)
_COVERING_ROUNDS: Final = 50  # Deletion may remove what covering has just added.


@step
def form_prediction_array(agent: TernaryArrays) -> None:
    """Each action in the match set gets the fitness-weighted mean of its predictions."""
    array = agent.predictions
    entries = 0
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        weight = this.fitness
        entries = add_vote(array, entries, this.action, this.prediction * weight, weight)
    count_votes(array, entries, True)


@step
def accuracy(error: float, params: Record) -> float:
    """κ = 1 if ε < ε₀, and otherwise α (ε / ε₀)^−ν."""
    if error < params.epsilon_0:
        return 1.0
    return float(max(params.alpha * (error / params.epsilon_0) ** -params.nu, TINY))


@step
def update_set(agent: TernaryArrays, target: float) -> None:
    """Move the previous action set towards a payoff, and its fitness towards its accuracy."""
    classifiers = agent.population.classifiers
    params = agent.params
    state = agent.state
    action_set = members(agent.population, PREVIOUS_ACTION_SET)
    copies = 0
    fitness = 0.0
    accuracies = 0.0
    for id in action_set:
        copies += classifiers[id].numerosity
        fitness += classifiers[id].fitness
    for id in action_set:
        this = classifiers[id]
        this.experience += 1
        rate = max(params.beta, 1 / this.experience)
        surprise = target - this.prediction
        change = rate * (abs(surprise) - this.error)
        this.error += change
        state.total_error += change * this.numerosity
        this.set_size += rate * (copies - this.set_size)
        if params.gradient:
            rate = params.beta * this.fitness / fitness
        this.prediction += rate * surprise
        this.accuracy = accuracy(this.error, params)
        accuracies += this.accuracy * this.numerosity
    state.total_fitness -= fitness
    for id in action_set:
        this = classifiers[id]
        relative = this.accuracy * this.numerosity / accuracies
        this.fitness = max(this.fitness + params.beta * (relative - this.fitness), TINY)
        state.total_fitness += this.fitness
        reweigh(agent, id)


@step
def match_and_cover(
    agent: TernaryArrays, percept: int, scratch: Reals, rng: np.random.Generator
) -> None:
    """Form the match set and the prediction array, with every move in them."""
    bits = agent.input[: agent.parts.register]
    for rounds in range(_COVERING_ROUNDS + 1):
        match_input(agent.population, bits, percept, agent.state.register)
        form_prediction_array(agent)
        if rounds == _COVERING_ROUNDS or not cover_missing_moves(agent, scratch, rng):
            return
        delete_excess(agent, rng)


@step
def choose_action(agent: TernaryArrays, at_random: bool, rng: np.random.Generator) -> int:
    """The best action, or a random one. Hierarchical exploration draws only the move at random."""
    array = agent.predictions
    exploration = agent.params.exploration
    if at_random and exploration == _UNIFORM and array.counts.entries:
        return int(array.actions[random_below(array.counts.entries, rng)])
    move = ANY_MOVE
    if (at_random and exploration == _MOVE_FIRST) or not array.counts.entries:
        move = random_below(agent.parts.moves, rng)
    action = best_action(array, move, rng)
    if at_random and exploration == _INTERNAL_FIRST:
        return random_action_like(array, action, rng)
    return action


@step
def act(
    agent: TernaryArrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    begin_step(agent, percepts.symbols[percept], first, explore)
    agent.state.time += int(explore)
    match_and_cover(agent, percept, percepts.weights, rng)
    at_random = explore and rng.random() < agent.params.epsilon
    return commit_to(agent, choose_action(agent, at_random, rng))


@step
def reinforce(agent: TernaryArrays, target: float) -> None:
    drop_deleted(agent.population, PREVIOUS_ACTION_SET)
    update_set(agent, target)
    if agent.params.action_set_subsumption:
        subsume_in_action_set(agent)
        drop_deleted(agent.population, PREVIOUS_ACTION_SET)


@step
def discover(agent: TernaryArrays, rng: np.random.Generator) -> None:
    if agent.params.specify:
        specify(agent, rng)
        delete_excess(agent, rng)
        drop_deleted(agent.population, PREVIOUS_ACTION_SET)
    if stamp_if_due(agent):
        run_ga(agent, rng)
        delete_excess(agent, rng)


@step
def learn(
    agent: TernaryArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    """Update the previous action set. The present one takes its place, and waits for its payoff."""
    params, state, array = agent.params, agent.state, agent.predictions
    best = largest_value(array) if array.counts.entries else 0.0
    reinforce(agent, state.reward + params.gamma * best)
    if state.explore and not params.ga_on_present_set:
        discover(agent, rng)
    end_step(agent, percepts.symbols[made.result])
    state.reward = rescaled(state, made.reward)
    if made.terminated:
        reinforce(agent, state.reward)
    if state.explore and (made.terminated or params.ga_on_present_set):
        discover(agent, rng)


@step
def action_probabilities(
    agent: TernaryArrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    match_when_frozen(agent, percepts, percept, memory)
    form_prediction_array(agent)
    return list_best_actions(agent, percepts, memory, choices)


class XCS(TernarySystem, EpsilonGreedy):
    """The defaults are tuned, and are no paper's. The manual explains each setting."""

    kernels = Kernels(act, learn, action_probabilities, next_memory, is_ready)
    fields = FIELDS
    trials_needed = 5000
    explore_only_needed = False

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
        check_choice("exploration", exploration, _EXPLORATIONS)
        moves = len(spaces.actions)
        if population < 2 * moves:
            raise MazeError(f"population must be at least twice the {moves:,} actions")
        super().__init__(spaces, rng)
        self.set_epsilon(epsilon)
        params = record(
            _PARAMS,
            **rates,
            population=population,
            most_newcomers=_COVERING_ROUNDS * moves + 6,  # Specify and the GA may each run twice.
            chi=crossover,
            mu=mutation,
            epsilon_0=error_threshold,
            alpha=accuracy_drop,
            nu=accuracy_power,
            first_prediction=first_prediction,
            theta_ga=ga_interval,
            theta_del=deletion_experience,
            delta=deletion_fitness,
            exploration=_EXPLORATIONS.index(exploration),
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
        classifiers = self.population.classifiers
        ids = living(self.population)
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

    rule_work = 1 / 1000
    trials_needed = 10_000
    final_trials_needed = 1000
