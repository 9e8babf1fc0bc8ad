"""Distance-based reinforcement: each rule predicts the steps to food if its move is made.

The *match set* is a percept's rules whose initial end has the agent's ID, or none.
"""

from mass.kernels.arrays import Reals, Record
from mass.kernels.compiling import step
from mass.learners.agentp.population import FAR, INITIAL, RESULT, UNFIXED, AgentPArrays, is_known
from mass.learners.core.percepts import GOAL


@step
def reinforce(agent: AgentPArrays, rule: int) -> None:
    this = agent.rules[rule]
    if not is_known(agent, rule, INITIAL):
        return
    result, id = this.percept[RESULT], this.id[RESULT]
    nearest = 0 if result == GOAL else _least_distance(agent, result, id)
    if nearest < this.distance:
        this.distance = nearest + 1
    elif this.distance < FAR or nearest < FAR:  # The predictions ahead do not bear this one out.
        this.distance = FAR
        _reset_match_set(agent, result, id)


@step
def weigh_nearest(agent: AgentPArrays, percept: int, id: int, weights: Reals) -> bool:
    """Equal weights for the moves that predict the least distance. False if none predicts any."""
    least = _least_distance(agent, percept, id)
    for move in range(len(weights)):
        weights[move] = _predicted(agent, percept, id, move) == least
    return least < FAR


@step
def _least_distance(agent: AgentPArrays, percept: int, id: int) -> int:
    least = FAR
    for move in range(agent.oldest.shape[1]):
        least = min(least, _predicted(agent, percept, id, move))
    return least


@step
def _predicted(agent: AgentPArrays, percept: int, id: int, move: int) -> int:
    least, rule = FAR, agent.oldest[percept, move, INITIAL]
    while rule:
        if _matches(agent.rules[rule], id):
            least = min(least, agent.rules[rule].distance)
        rule = agent.rules[rule].next[INITIAL]
    return least


@step
def _reset_match_set(agent: AgentPArrays, percept: int, id: int) -> None:
    for move in range(agent.oldest.shape[1]):
        rule = agent.oldest[percept, move, INITIAL]
        while rule:
            if _matches(agent.rules[rule], id):
                agent.rules[rule].distance = FAR
            rule = agent.rules[rule].next[INITIAL]


@step
def _matches(rule: Record, id: int) -> bool:
    return bool(id == UNFIXED or rule.id[INITIAL] == id or rule.id[INITIAL] == UNFIXED)
