"""AgentP's two modes, and what each has made of the real maze.

These are for those who study it. Nothing here reaches a learner that is being trained.
"""

from collections.abc import Callable

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Offsets, Record, grown, record
from mass.kernels.compiling import kernel
from mass.kernels.interpreting import interpreted_if_small
from mass.learners.agentp import cycle
from mass.learners.agentp.cycle import next_id
from mass.learners.agentp.population import (
    FAR,
    PARAMS,
    PERCEPT,
    RESULT,
    RULE,
    STATE,
    TRAIL_STEP,
    UNFIXED,
    AgentPArrays,
    create,
    is_aliased,
)
from mass.learners.core.compiled import CompiledLearner, Kernels
from mass.learners.core.learner import CellIds, End, Rule, map_rule
from mass.learners.core.percepts import GOAL, number_of, recognise_all
from mass.learners.scoring.compiled import EvalSpec
from mass.maze.world import UNREACHABLE, World
from mass.pomdp.model import POMDP, Spaces


class AgentP(CompiledLearner):
    kernels = Kernels(
        cycle.act, cycle.learn, cycle.action_probabilities, cycle.next_memory, cycle.is_ready
    )
    arrays: AgentPArrays
    has_map = True

    def __init__(
        self, spaces: Spaces, rng: np.random.Generator, patience: int, votes: int, **mode: bool
    ) -> None:
        super().__init__(spaces, rng)
        check_range(0, 1000, patience=patience)
        check_range(1, 1000, votes=votes)
        self.arrays = AgentPArrays(
            rules=np.zeros(256, RULE),
            oldest=np.zeros((0, len(spaces.actions), 2), np.int64),
            percepts=np.zeros(0, PERCEPT),
            trail=np.zeros(256, TRAIL_STEP),
            params=record(PARAMS, patience=patience, votes=votes, **mode),
            state=record(STATE, slots=1),
        )

    def prepare(self, percepts: int) -> None:
        rules, oldest, known, trail, params, state = self.arrays
        self.arrays = AgentPArrays(
            grown(rules, state.slots + 1),
            grown(oldest, percepts),
            grown(known, percepts, fill=(1, 0, 0)),  # A new percept has a valency of 1.
            grown(trail, state.trail + 1),
            params,
            state,
        )

    def rule_count(self) -> int:
        return int(self.arrays.state.rules)

    def rules(self) -> list[Rule]:
        alive = self.arrays.rules[self.arrays.rules["alive"]]
        order = np.lexsort((alive["move"], alive["id"][:, 0], alive["percept"][:, 0]))
        return list(map(self._describe, alive[order]))

    def learnt_map(self, pomdp: POMDP) -> CellIds:
        return ids_held(self.arrays, recognise_all(self.percepts, pomdp.percepts), pomdp)

    @classmethod
    def perfect_map_steps(cls, world: World, spaces: Spaces, spec: EvalSpec) -> float:
        """Its mean steps with a perfect map. It tracks only one ID, so that may be above φ′."""
        rng = np.random.default_rng(0)
        agent = perfect_map(world, spec.pomdp, lambda: Gradual(spaces, rng))
        return agent.correctness(spec, rng).mean

    def _describe(self, rule: Record) -> Rule:
        aliased = self.arrays.percepts["valency"][rule.percept] > 1
        initial, result = (
            End(self.percept_text(percept), None if id == UNFIXED else int(id) + 1, bool(needs_id))
            for percept, id, needs_id in zip(rule.percept, rule.id, aliased, strict=True)
        )
        distance = None if rule.distance >= FAR else int(rule.distance)
        return map_rule(initial, self.spaces.actions[rule.move], result, distance)


class SelfAdjusting(AgentP):
    """Passes IDs on at once, and mends its mistakes by the rule of trust.

    Args:
        patience: The quiet steps for each rule, after which IDs alone may show a new cell.
        votes: How often they must show it. The paper has no patience, and one vote.
        move_arrows: Make the latest rules that prove cells different the arrows of their IDs.
        elimination: Give an end the only ID that its siblings leave.
        bumps: Explore with every move, though one into a wall wastes a step.
    """

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        patience: int = 5,
        votes: int = 8,
        *,
        move_arrows: bool = True,
        elimination: bool = True,
        bumps: bool = False,
    ) -> None:
        super().__init__(
            spaces,
            rng,
            patience,
            votes,
            move_arrows=move_arrows,
            elimination=elimination,
            bumps=bumps,
        )


class Gradual(AgentP):
    """Passes IDs on only when it is sure of where it is. It has Self-Adjusting's settings too.

    Args:
        stall_reset: Forget all about aliased percepts when learning has stalled.
        whole_trail: On finding its place, correct the steps before the last one as well.
        withdraw_contradicted: Take back its IDs when a step contradicts its map.
        keep_valency: Keep an ID even if it rested on a percept that was wrongly thought distinct.
    """

    def __init__(
        self,
        spaces: Spaces,
        rng: np.random.Generator,
        patience: int = 5,
        votes: int = 3,
        stall_reset: bool = False,
        *,
        move_arrows: bool = True,
        elimination: bool = True,
        bumps: bool = False,
        whole_trail: bool = True,
        withdraw_contradicted: bool = True,
        keep_valency: bool = True,
    ) -> None:
        super().__init__(
            spaces,
            rng,
            patience,
            votes,
            gradual=True,
            stall_reset=stall_reset,
            move_arrows=move_arrows,
            elimination=elimination,
            bumps=bumps,
            whole_trail=whole_trail,
            withdraw_contradicted=withdraw_contradicted,
            keep_valency=keep_valency,
        )


def ids_held(agent: AgentPArrays, number: Offsets, pomdp: POMDP) -> CellIds:
    """The IDs that it can have in each cell. `number` has its number for each observation."""
    percept = number[pomdp.observation].tolist()
    cells = range(pomdp.nonterminal)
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
    agent = new()
    numbers = []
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
                rule.id[RESULT] = ids[there]
                rule.distance = world.distance[there] + 1
