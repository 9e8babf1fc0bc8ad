"""Setting what a learner believes beside the real maze, for those who study it."""

from collections import defaultdict

import numpy as np

from mass.agents.agentp.agent import AgentP
from mass.agents.agentp.matching import next_id
from mass.agents.agentp.population import UNFIXED
from mass.agents.senses import recognise_all
from mass.environments.arrays import Arrays


def ids_held(agent: AgentP, arrays: Arrays) -> list[set[int]]:
    """For each cell, the IDs that the frozen agent can have on arriving there, counted from 1."""
    number = np.empty(len(arrays.percepts), np.int64)
    recognise_all(agent.senses, arrays.percepts, number)
    percept, cells = number[arrays.state].tolist(), range(len(arrays.successor))
    held, waiting = defaultdict[int, set[int]](set), [(cell, UNFIXED) for cell in cells]
    while waiting:
        cell, id = waiting.pop()
        for move, there in enumerate(arrays.successor[cell].tolist()):
            if there != cell and there in cells:
                new = next_id(agent.state, id, percept[cell], move, percept[there])
                if new != UNFIXED and new not in held[there]:
                    held[there].add(new)
                    waiting.append((there, new))
    return [{id + 1 for id in held[cell]} for cell in cells]
