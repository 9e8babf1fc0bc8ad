"""XCS's reinforcement: the prediction array, and the update of an action set."""

from mass.kernels.arrays import Record
from mass.kernels.compiling import step
from mass.learners.classifiers.population import MATCH_SET, PREVIOUS_ACTION_SET, members
from mass.learners.xcs.cycle import TINY, Arrays
from mass.learners.xcs.macroclassifiers import reweigh
from mass.learners.xcs.predictions import add_vote, count_votes


@step
def form_prediction_array(agent: Arrays) -> None:
    """Each action in the match set gets the fitness-weighted mean of its predictions."""
    array, entries = agent.predictions, 0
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
def update_set(agent: Arrays, target: float) -> None:
    """Move the previous action set towards a payoff, and its fitness towards its accuracy."""
    classifiers, params, state = agent.population.classifiers, agent.params, agent.state
    action_set = members(agent.population, PREVIOUS_ACTION_SET)
    copies, fitness, accuracies = 0, 0.0, 0.0
    for id in action_set:
        copies, fitness = copies + classifiers[id].numerosity, fitness + classifiers[id].fitness
    for id in action_set:
        this = classifiers[id]
        this.experience += 1
        rate, surprise = max(params.beta, 1 / this.experience), target - this.prediction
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
