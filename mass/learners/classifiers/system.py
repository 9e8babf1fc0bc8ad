"""What the classifier systems share outside their kernels."""

from typing import Any, ClassVar

import numpy as np

from mass.kernels.arrays import Flags, Indices, Offsets, Records, grown
from mass.kernels.compiling import kernel
from mass.learners.acs.effects import Effects, write_change
from mass.learners.acs.quality import THETA_R
from mass.learners.classifiers.patterns import WILDCARD, Pattern, covers, pack, same, unpacked
from mass.learners.classifiers.population import Population, living, recycle, with_capacity
from mass.learners.core.compiled import CompiledLearner
from mass.learners.core.learner import KnowledgeTest, Rule


class ClassifierSystem(CompiledLearner):
    """Its arrays are a named tuple with a `population`."""

    by_id: ClassVar[tuple[str, ...]] = ()  # its other arrays that have a row for each classifier
    growth: ClassVar[int] = 3  # the room that it makes, as a multiple of its classifiers

    @property
    def population(self) -> Population:
        population: Population = self.arrays.population
        return population

    def prepare(self, percepts: int) -> None:
        if len(self.population.percepts) < percepts:
            self.hold(self.population._replace(percepts=grown(self.population.percepts, percepts)))
        if not self.kernels.is_ready(self.arrays):
            self.make_room()

    def make_room(self) -> None:
        """Free the IDs of deleted classifiers, and let the population grow."""
        self.hold(recycle(self.population))
        self.reserve(self.growth * self.population.counts.used + 256)

    def reserve(self, ids: int) -> None:
        """Make room for so many classifiers."""
        self.hold(with_capacity(self.population, ids))

    def hold(self, population: Population) -> None:
        own = {
            name: grown(getattr(self.arrays, name), len(population.classifiers))
            for name in self.by_id
        }
        self.arrays = self.arrays._replace(population=population, **own)

    def rule_count(self) -> int:
        return int(self.population.counts.alive)

    def generalisation(self) -> float | None:
        """The share of wildcards. A percept with no attributes has none to leave out."""
        attributes = self.population.counts.attributes
        if not attributes:
            return None
        specificity = self.population.classifiers["specificity"][living(self.population)]
        return float(1 - specificity.mean() / attributes) if len(specificity) else 0.0

    def pattern_text(self, pattern: Pattern) -> str:
        counts = self.population.counts
        return self.symbols_text(unpacked(pattern, int(counts.attributes), int(counts.bits)))

    def symbols_text(self, symbols: list[int]) -> str:
        # In these rules # is the wildcard, so a wall is O, as in Wilson's woods.
        alphabet = self.spaces.alphabet.replace("#", "O")
        return ("" if alphabet else " ").join(
            "#" if symbol == WILDCARD else alphabet[symbol] if alphabet else str(symbol)
            for symbol in symbols
        )


class AnticipatorySystem(ClassifierSystem):
    """Its classifiers have `effects`. An action that is a single move is that move's number."""

    by_id: ClassVar[tuple[str, ...]] = ("effects",)
    shown: ClassVar[tuple[str, ...]]  # the fields that are printed with a rule

    def reliable(self, classifiers: Records) -> Flags:
        return np.asarray(classifiers["quality"] > THETA_R)

    def knows(self, test: KnowledgeTest) -> Flags:
        population = self.population
        ids, actions = living(population), population.classifiers["action"]
        if test.reliable_only:
            ids = ids[self.reliable(population.classifiers[ids])]
        ids = ids[np.argsort(actions[ids], kind="stable")]
        first = np.searchsorted(actions[ids], np.arange(len(self.spaces.actions) + 1))
        known = np.zeros(len(test.action), bool)
        self.predict(ids, first, test, known)
        return known

    def predict(self, ids: Indices, first: Offsets, test: KnowledgeTest, known: Flags) -> None:
        """Mark the transitions that these get right. `first` is where each move's begin."""
        population, seen = self.population, self.population.input
        conditions, effects = population.conditions[ids], self.arrays.effects[ids]
        _predict(conditions, effects, first, test, population.counts.bits, seen, seen.copy(), known)

    def rules(self) -> list[Rule]:
        ids = living(self.population)
        reliable = self.reliable(self.population.classifiers[ids]).tolist()
        return [
            self.describe(id) | {"reliable": flag} for id, flag in zip(ids, reliable, strict=True)
        ]

    def describe(self, id: int) -> dict[str, Any]:
        this = self.population.classifiers[id]
        condition = self.pattern_text(self.population.conditions[id])
        action, effect = self.action_text(int(this.action)), self.effect_text(id)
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
