"""AgentP beside the real maze: the IDs that it gives to cells, and a map with no mistakes.

These are for those who study it. Nothing here reaches a learner that is being trained.
"""

from collections.abc import Callable

import numpy as np

from mass.kernels.arrays import Offsets, grown
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import interpreted_if_small
from mass.learners.agentp.matching import next_id
from mass.learners.agentp.population import RESULT, UNFIXED, AgentPArrays, create, is_aliased
from mass.learners.core.compiled import CompiledLearner
from mass.learners.core.maps import CellIds
from mass.learners.core.percepts import GOAL, number_of
from mass.maze.world import UNREACHABLE, World
from mass.pomdp.model import POMDP


def ids_held(agent: AgentPArrays, number: Offsets, pomdp: POMDP) -> CellIds:
    """The IDs that it can have in each cell. `number` has its number for each observation."""
    percept, cells = number[pomdp.observation].tolist(), range(pomdp.nonterminal)
    held = [set[int]() for _ in cells]
    waiting = [(cell, UNFIXED) for cell in cells]
    while waiting:
        cell, id = waiting.pop()
        for move, there in enumerate(pomdp.successor[cell].tolist()):
            if there != cell and there in cells:
                new = int(next_id(agent, id, percept[cell], move, percept[there]))
                if new != UNFIXED and new + 1 not in held[there]:
                    held[there].add(new + 1)
                    waiting.append((there, new))
    return CellIds(held)


@interpreted_if_small
def perfect_map(world: World, pomdp: POMDP, new: Callable[[], CompiledLearner]) -> CompiledLearner:
    """A new agent with a rule for every move, an ID for every look-alike, and true distances."""
    agent, numbers = new(), []
    for percept in pomdp.percepts[: len(world.percept_key)]:
        numbers.append(number_of(agent.percepts, percept))
        agent.get_ready()
    agent.arrays = agent.arrays._replace(rules=grown(agent.arrays.rules, world.size + 1))
    _imprint(agent.arrays, world, np.array([*numbers, GOAL]), np.full(len(world.distance), UNFIXED))
    return agent


@kernel
def _imprint(agent: AgentPArrays, world: World, number: Offsets, ids: Offsets) -> None:
    for observation in range(len(world.percept_key)):
        cells = world.members[world.first_member[observation] : world.first_member[observation + 1]]
        agent.percepts[number[observation]].valency = len(cells)
        for id, cell in enumerate(cells):
            ids[cell] = id if is_aliased(agent, number[observation]) else UNFIXED
    for cell in range(len(world.successor)):
        for move, there in enumerate(world.successor[cell]):
            if there != cell and world.distance[there] != UNREACHABLE:
                percept, result = number[world.observation[cell]], number[world.observation[there]]
                rule = agent.rules[create(agent, percept, move, result, ids[cell])]
                rule.id[RESULT], rule.distance = ids[there], world.distance[there] + 1
