"""AgentP's two modes."""

import numpy as np

from mass.errors import check_range
from mass.kernels.arrays import Record, grown, record
from mass.learners.agentp import cycle
from mass.learners.agentp.inspection import ids_held, perfect_map
from mass.learners.agentp.population import (
    FAR,
    PARAMS,
    PERCEPT,
    RULE,
    STATE,
    TRAIL_STEP,
    UNFIXED,
    AgentPArrays,
)
from mass.learners.core.compiled import CompiledLearner, Kernels
from mass.learners.core.learner import Rule
from mass.learners.core.maps import CellIds, End, map_rule
from mass.learners.core.percepts import recognise_all
from mass.learners.scoring.compiled import EvalSpec
from mass.maze.world import World
from mass.pomdp.model import POMDP
from mass.pomdp.spaces import Spaces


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
