"""How XCS finds new classifiers: covering, Lanzi's specify, and the genetic algorithm.

The last two work on the previous action set, with the input that it matched.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import Reals, Record
from mass.kernels.choosing import clear, random_below
from mass.kernels.compiling import step
from mass.learners.classifiers.population import (
    NO_CLASSIFIER,
    PREVIOUS_ACTION_SET,
    discard,
    members,
)
from mass.learners.xcs.cycle import TINY, TernaryArrays
from mass.learners.xcs.genes import (
    cover,
    crossover,
    draft_from,
    mutate_action,
    mutate_in_niche,
    read_genes,
    specialise,
)
from mass.learners.xcs.macroclassifiers import (
    add_copies,
    could_subsume,
    insert_copy,
    is_more_general,
)

FIRST_FITNESS: Final = 0.01
FITNESS_REDUCTION: Final = 0.1  # of an offspring
TOURNAMENT_SHARE: Final = 0.4  # the chance that a copy enters
SPECIFY_EXPERIENCE: Final = 20
SPECIFY_CHANCE: Final = 0.5


@step
def cover_missing_moves(agent: TernaryArrays, is_present: Reals, rng: np.random.Generator) -> bool:
    """Insert a covering classifier for each move that the prediction array lacks, if any."""
    array = agent.predictions
    parts = agent.parts
    genes = agent.offspring[0]
    has_covered = False
    clear(is_present)
    for entry in range(array.counts.entries):
        is_present[array.actions[entry] % parts.moves] = 1
    for move in range(parts.moves):
        if not is_present[move]:
            cover(genes, agent.input, move, parts, agent.params, rng)
            id = draft_from(agent.population, genes, parts)
            has_covered = True
            new = agent.population.classifiers[id]
            new.prediction, new.fitness = agent.params.first_prediction, FIRST_FITNESS
            new.set_size = 1.0
            insert_copy(agent, id)
    return has_covered


@step
def select_by_roulette(agent: TernaryArrays, on_error: bool, rng: np.random.Generator) -> int:
    """A member, in proportion to its fitness, or to the error of all its copies."""
    classifiers = agent.population.classifiers
    total = 0.0
    chosen = NO_CLASSIFIER
    action_set = members(agent.population, PREVIOUS_ACTION_SET)
    for id in action_set:
        total += _weight(classifiers[id], on_error)
    mark = rng.random() * total
    for id in action_set:
        if mark >= 0:
            chosen = int(id)
            mark -= _weight(classifiers[id], on_error)
    return chosen


@step
def _weight(this: Record, on_error: bool) -> float:
    return float(this.error * this.numerosity if on_error else this.fitness)


@step
def select_by_tournament(agent: TernaryArrays, rng: np.random.Generator) -> int:
    """The fittest of the copies that happen to enter."""
    winner = NO_CLASSIFIER
    best = 0.0
    ties = 0
    while not winner:
        for id in members(agent.population, PREVIOUS_ACTION_SET):
            this = agent.population.classifiers[id]
            fitness = this.fitness / this.numerosity
            if fitness >= best and _enters(this.numerosity, rng):
                ties = 1 if fitness > best else ties + 1
                best = fitness
                if random_below(ties, rng) == 0:
                    winner = int(id)
    return winner


@step
def _enters(copies: int, rng: np.random.Generator) -> bool:
    """Whether any of so many copies enters a tournament."""
    while copies and rng.random() >= TOURNAMENT_SHARE:
        copies -= 1
    return copies > 0


@step
def draft_offspring(agent: TernaryArrays, child: int, parent: int, mate: int) -> int:
    """A draft of one of the two strings, with its parents' mean estimates and less fitness."""
    id = draft_from(agent.population, agent.offspring[child], agent.parts)
    classifiers = agent.population.classifiers
    new, this, that = classifiers[id], classifiers[parent], classifiers[mate]
    new.prediction = (this.prediction + that.prediction) / 2
    new.error, new.set_size = (this.error + that.error) / 2, this.set_size
    fitness = this.fitness / this.numerosity + that.fitness / that.numerosity
    if agent.params.inherit_whole_fitness:
        fitness = this.fitness + that.fitness
    new.fitness = max(FITNESS_REDUCTION * fitness / 2, TINY)
    return id


@step
def specify(agent: TernaryArrays, rng: np.random.Generator) -> None:
    """If an experienced set errs twice as much as the population, add a more specific member."""
    copies = 0
    experience = 0
    error = 0.0
    for id in members(agent.population, PREVIOUS_ACTION_SET):
        this = agent.population.classifiers[id]
        copies += this.numerosity
        experience += this.experience * this.numerosity
        error += this.error * this.numerosity
    usual_error = agent.state.total_error / agent.state.copies
    is_experienced = experience >= SPECIFY_EXPERIENCE * copies
    if is_experienced and error > 0 and error >= 2 * usual_error * copies:
        parent = select_by_roulette(agent, True, rng)
        genes = agent.offspring[0]
        read_genes(agent.population, parent, genes, agent.parts)
        specialise(genes, agent.previous_input, SPECIFY_CHANCE, rng)
        insert_copy(agent, draft_offspring(agent, 0, parent, parent))


@step
def stamp_if_due(agent: TernaryArrays) -> bool:
    """Whether the set's copies have waited more than θ_GA on average. If so, they start again."""
    classifiers = agent.population.classifiers
    time = agent.state.time
    overdue = 0
    action_set = members(agent.population, PREVIOUS_ACTION_SET)
    for id in action_set:
        this = classifiers[id]
        overdue += (time - this.timestamp - agent.params.theta_ga) * this.numerosity
    if overdue <= 0:
        return False
    for id in action_set:
        classifiers[id].timestamp = time
    return True


@step
def select_parent(agent: TernaryArrays, child: int, rng: np.random.Generator) -> int:
    """Its genes are copied into one of the two strings."""
    if agent.params.tournament:
        parent = select_by_tournament(agent, rng)
    else:
        parent = select_by_roulette(agent, False, rng)
    read_genes(agent.population, parent, agent.offspring[child], agent.parts)
    return parent


@step
def run_ga(agent: TernaryArrays, rng: np.random.Generator) -> None:
    """Insert two offspring of the set."""
    offspring = agent.offspring
    params = agent.params
    length = agent.parts.move
    first, second = select_parent(agent, 0, rng), select_parent(agent, 1, rng)
    is_crossed = rng.random() < params.chi
    if is_crossed:
        other_cut = length if params.one_point else random_below(length + 1, rng)
        crossover(offspring[0], offspring[1], random_below(length + 1, rng), other_cut)
    for child in range(2):
        mutate_in_niche(offspring[child], agent.previous_input, params.mu, rng)
        mutate_action(offspring[child], agent.parts, params, rng)
        id = draft_offspring(agent, child, first, second if is_crossed else first)
        insert_offspring(agent, id, first, second)
        first, second = second, first


@step
def insert_offspring(agent: TernaryArrays, id: int, parent: int, mate: int) -> None:
    """With GA subsumption, a parent that subsumes the child gains a copy in its place."""
    population, params = agent.population, agent.params
    if params.ga_subsumption:
        for elder in (parent, mate):
            is_able = could_subsume(population.classifiers[elder], params)
            if is_able and is_more_general(population, elder, id):
                discard(population, id)
                add_copies(agent, elder, 1)
                return
    insert_copy(agent, id)
