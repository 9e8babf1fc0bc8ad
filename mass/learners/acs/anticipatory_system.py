"""What the anticipatory systems share outside their kernels: their knowledge, and their rules."""

from typing import Any, ClassVar

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Records
from mass.kernels.compiling import kernel
from mass.learners.acs.classifier import THETA_R, Effects, write_change
from mass.learners.classifiers.classifier_system import ClassifierSystem
from mass.learners.classifiers.patterns import Pattern, covers, pack, same
from mass.learners.classifiers.population import living
from mass.learners.core.learner import KnowledgeTest, Rule


class AnticipatorySystem(ClassifierSystem):
    """Its classifiers have `effects`. An action that is a single move is that move's number."""

    by_id: ClassVar[tuple[str, ...]] = ("effects",)
    shown: ClassVar[tuple[str, ...]]  # the fields that are printed with a rule

    def reliable(self, classifiers: Records) -> Flags:
        return np.asarray(classifiers["quality"] > THETA_R)

    def knows(self, test: KnowledgeTest) -> Flags:
        population = self.population
        ids = living(population)
        actions = population.classifiers["action"]
        if test.reliable_only:
            ids = ids[self.reliable(population.classifiers[ids])]
        ids = ids[np.argsort(actions[ids], kind="stable")]
        first = np.searchsorted(actions[ids], np.arange(len(self.spaces.actions) + 1))
        known = np.zeros(len(test.action), bool)
        self.predict(ids, first, test, known)
        return known

    def predict(self, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags) -> None:
        """Mark the transitions that these classifiers get right.

        They are sorted by action, and those of a move begin at `first[move]`.
        """
        conditions = self.population.conditions[ids]
        percept, change = np.zeros((2, conditions.shape[1]), np.int64)
        bits = self.population.counts.bits
        _predict(conditions, self.arrays.effects[ids], first, test, bits, percept, change, known)

    def rules(self) -> list[Rule]:
        ids = living(self.population)
        reliable = self.reliable(self.population.classifiers[ids]).tolist()
        return [
            self.describe(id) | {"reliable": flag} for id, flag in zip(ids, reliable, strict=True)
        ]

    def describe(self, id: int) -> dict[str, Any]:
        this = self.population.classifiers[id]
        condition = self.pattern_text(self.population.conditions[id])
        action = self.action_text(int(this.action))
        effect = self.effect_text(id)
        parts = {"condition": condition, "action": action, "effect": effect}
        fields = {name: this[name].item() for name in self.shown}
        return {"rule": f"{condition} –{action}→ {effect}", **parts, **fields}

    def action_text(self, action: int) -> str:
        return self.spaces.actions[action]

    def effect_text(self, id: int) -> str:
        return self.pattern_text(self.arrays.effects[id])


@kernel
def _predict(
    conditions: Offsets,
    effects: Effects,
    first: Offsets,
    test: KnowledgeTest,
    bits: int,
    percept: Pattern,
    change: Pattern,
    known: Flags,
) -> None:
    """Mark the transitions that some classifier gets right. They are sorted by action."""
    for index in range(len(known)):
        before, action = test.percepts[test.before[index]], test.action[index]
        pack(before, percept, bits)
        write_change(before, test.percepts[test.after[index]], change, bits)
        for row in range(first[action], first[action + 1]):
            if covers(conditions[row], percept) and same(effects[row], change):
                known[index] = True
                break
