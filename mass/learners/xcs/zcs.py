"""Wilson's ZCS, which pays strength along a bucket brigade. With a register, it is ZCSM."""

from types import MappingProxyType
from typing import Final

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Indices, Offsets, Reals, layout, record
from mass.kernels.choosing import draw_index, random_below, roulette, set_weight, total_weight
from mass.kernels.compiling import step
from mass.learners.classifiers.match_sets import match_input
from mass.learners.classifiers.population import (
    ACTION_SET,
    MATCH_SET,
    PREVIOUS_ACTION_SET,
    delete,
    drop_deleted,
    insert,
    living,
    members,
)
from mass.learners.core.compiled import Kernels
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
from mass.learners.xcs.genes import (
    Genes,
    cover,
    crossover,
    draft_from,
    mutate_action,
    mutate_freely,
    read_genes,
)
from mass.learners.xcs.predictions import ANY_MOVE, add_vote, best_action, count_votes
from mass.learners.xcs.ternary_system import (
    SHARED_PARAMS,
    SHARED_STATE,
    TernarySystem,
    check_shared,
)
from mass.pomdp.model import Spaces

_STRENGTH, _WEAKNESS = range(2)  # the wheels: of parents, and of victims
_PARAMS: Final = layout(
    **SHARED_PARAMS, **dict.fromkeys(("tau", "phi", "rho", "first_strength"), "f8")
)
_STATE: Final = layout(**SHARED_STATE, was_punished="?")


@step
def set_strength(agent: TernaryArrays, id: int, strength: float) -> None:
    strength = agent.population.classifiers[id].strength = max(strength, TINY)
    set_weight(agent.wheels[_STRENGTH], id, strength)
    set_weight(agent.wheels[_WEAKNESS], id, 1 / strength)


@step
def add_classifier(agent: TernaryArrays, genes: Genes, strength: float) -> None:
    id = draft_from(agent.population, genes, agent.parts)
    insert(agent.population, id)
    set_strength(agent, id, strength)


@step
def delete_victim(agent: TernaryArrays, rng: np.random.Generator) -> None:
    """One drawn by roulette on 1 / strength."""
    victim = draw_index(agent.wheels[_WEAKNESS], rng)
    delete(agent.population, victim)
    set_weight(agent.wheels[_STRENGTH], victim, 0.0)
    set_weight(agent.wheels[_WEAKNESS], victim, 0.0)


@step
def add_cover(
    agent: TernaryArrays, input: Genes, strength: float, rng: np.random.Generator
) -> None:
    genes = agent.offspring[0]
    parts = agent.parts
    cover(genes, input, random_below(parts.moves, rng), parts, agent.params, rng)
    add_classifier(agent, genes, strength)


@step
def populate(agent: TernaryArrays, rng: np.random.Generator) -> None:
    """Fill the population with classifiers that cover random inputs."""
    input = agent.previous_input  # ZCS has no other use for it.
    while agent.population.counts.alive < agent.params.population:
        for position in range(len(input)):
            input[position] = random_below(2, rng)
        add_cover(agent, input, agent.params.first_strength, rng)


@step
def total_strengths(agent: TernaryArrays) -> float:
    """Total the match set's strengths by action, in the prediction array, and in all."""
    total = 0.0
    entries = 0
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        entries = add_vote(agent.predictions, entries, this.action, this.strength, 1.0)
        total += this.strength
    count_votes(agent.predictions, entries, False)
    return total


@step
def match_and_cover(agent: TernaryArrays, percept: int, rng: np.random.Generator) -> None:
    """Cover once, if the match set is empty or much weaker than the average classifier."""
    population, params = agent.population, agent.params
    mean = total_weight(agent.wheels[_STRENGTH]) / params.population
    for has_covered in range(2):
        match_input(population, agent.input[: agent.parts.register], percept, agent.state.register)
        total = total_strengths(agent)
        if has_covered or (total > 0 and total >= params.phi * mean):
            return
        delete_victim(agent, rng)
        add_cover(agent, agent.input, mean, rng)


@step
def bid_and_tax(agent: TernaryArrays) -> float:
    """The action set pays into the bucket, which is returned. The other matchers pay a tax."""
    params = agent.params
    bucket = 0.0
    for id in members(agent.population, MATCH_SET):
        this = agent.population.classifiers[id]
        bids = this.action == agent.state.action
        payment = (params.beta if bids else params.tau) * this.strength
        bucket += payment if bids else 0.0
        set_strength(agent, id, this.strength - payment)
    return bucket


@step
def share(agent: TernaryArrays, which: int, amount: float) -> None:
    """Divide an amount equally among the living members of a set."""
    drop_deleted(agent.population, which)
    payees = members(agent.population, which)
    for id in payees:
        set_strength(agent, id, agent.population.classifiers[id].strength + amount / len(payees))


@step
def breed(agent: TernaryArrays, genes: Genes, rng: np.random.Generator) -> float:
    """Copy a parent drawn by roulette. It gives up half of its strength, which is returned."""
    parent = draw_index(agent.wheels[_STRENGTH], rng)
    half = agent.population.classifiers[parent].strength / 2
    set_strength(agent, parent, half)
    read_genes(agent.population, parent, genes, agent.parts)
    return float(half)


@step
def run_ga(agent: TernaryArrays, rng: np.random.Generator) -> None:
    """Two offspring of the whole population replace two victims."""
    offspring, parts, params = agent.offspring, agent.parts, agent.params
    first, second = breed(agent, offspring[0], rng), breed(agent, offspring[1], rng)
    if rng.random() < params.chi and parts.end > 1:
        crossover(offspring[0], offspring[1], 1 + random_below(parts.end - 1, rng), parts.end)
        first = second = (first + second) / 2
    for _ in range(2):
        delete_victim(agent, rng)
    for child in range(2):
        mutate_freely(offspring[child], 0, parts.move, params.mu, rng)
        mutate_action(offspring[child], parts, params, rng)
        add_classifier(agent, offspring[child], second if child else first)


@step
def act(
    agent: TernaryArrays,
    percepts: PerceptTable,
    percept: int,
    first: bool,
    explore: bool,
    rng: np.random.Generator,
) -> int:
    array = agent.predictions
    populate(agent, rng)
    begin_step(agent, percepts.symbols[percept], first, explore)
    match_and_cover(agent, percept, rng)
    if explore:
        entry = roulette(array.values[: array.counts.entries], rng)
        return commit_to(agent, array.actions[entry])
    return commit_to(agent, best_action(array, ANY_MOVE, rng))


@step
def learn(
    agent: TernaryArrays, percepts: PerceptTable, made: Transition, rng: np.random.Generator
) -> None:
    params, state = agent.params, agent.state
    bucket = bid_and_tax(agent)
    if made.reward:
        state.was_punished |= made.reward < 0
        share(agent, ACTION_SET, params.beta * rescaled(state, made.reward))
    share(agent, PREVIOUS_ACTION_SET, params.gamma * bucket)
    if state.explore and rng.random() < params.rho:
        run_ga(agent, rng)
    end_step(agent, percepts.symbols[made.result])


@step
def action_probabilities(
    agent: TernaryArrays, percepts: PerceptTable, memory: int, percept: int, choices: Choices
) -> int:
    match_when_frozen(agent, percepts, percept, memory)
    total_strengths(agent)
    return list_best_actions(agent, percepts, memory, choices)


class ZCS(TernarySystem):
    """The defaults are Wilson's, as recalled. The manual explains each setting."""

    rule_work = 1 / 75
    kernels = Kernels(act, learn, action_probabilities, next_memory, is_ready)
    fields = MappingProxyType({"strength": "f8"})
    trials_needed = 10_000
    explore_only_needed = True

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        population: int = 400,
        beta: float = 0.2,
        gamma: float = 0.71,
        tax: float = 0.1,
        cover_threshold: float = 0.5,
        first_strength: float = 20.0,
        wildcards: float = 0.33,
        ga_rate: float = 0.125,
        crossover: float = 0.5,
        mutation: float = 0.002,
        register_bits: int = 0,
        register_wildcards: float = 0.33,
        gate: bool = False,
        cell_bits: int | None = None,
    ) -> None:
        rates = {"beta": beta, "gamma": gamma}
        rates |= {"wildcards": wildcards, "register_wildcards": register_wildcards}
        check_shared(population, register_bits, cell_bits, **rates)
        check_range(0, 1, tax=tax, cover_threshold=cover_threshold, ga_rate=ga_rate)
        check_range(0, 1, crossover=crossover, mutation=mutation)
        check_range(0, int(FULL_REWARD), first_strength=first_strength)
        super().__init__(spaces, rng)
        params = record(
            _PARAMS,
            **rates,
            population=population,
            most_newcomers=3,  # A cover, and two by the GA.
            tau=tax,
            phi=cover_threshold,
            rho=ga_rate,
            chi=crossover,
            mu=mutation,
            first_strength=first_strength,
            gate=gate,
            flip_move_bits=True,
        )
        self.make_arrays(register_bits, cell_bits, params, record(_STATE))

    def rule_count(self) -> int:
        return len(self._distinct()[0])

    def rules(self) -> list[Rule]:
        """The distinct classifiers, each with the total strength of its copies, strongest first."""
        ids, totals, copies = self._distinct()
        return [
            self.rule(ids[i], strength=self.in_reward_units(totals[i]), numerosity=int(copies[i]))
            for i in np.argsort(-totals, kind="stable")
        ]

    def notes(self) -> list[str]:
        if not self.arrays.state.was_punished:
            return []
        return ["some rewards were negative, and a strength cannot go below zero"]

    def _distinct(self) -> tuple[Indices, Reals, Offsets]:
        """One ID of each distinct classifier, its copies' total strength, and their number."""
        ids = living(self.population)
        own = self.population.classifiers[ids]
        others = (own[name] for name in ("register_mask", "register_value", "action"))
        keys = np.column_stack([self.population.conditions[ids], *others])
        rows = keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel()  # each as a string of bytes
        _, first, which = np.unique(rows, return_index=True, return_inverse=True)
        return ids[first], np.bincount(which, own["strength"]).astype(float), np.bincount(which)
