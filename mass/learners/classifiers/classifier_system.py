"""What the classifier systems share outside their kernels."""

from typing import ClassVar, Final

from mass.kernels.arrays import grown
from mass.learners.classifiers.patterns import WILDCARD, Pattern, unpacked
from mass.learners.classifiers.population import Population, living, recycle, with_capacity
from mass.learners.core.compiled import CompiledLearner

SPARE_IDS: Final = 256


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
        self.reserve(self.growth * self.population.counts.used + SPARE_IDS)

    def reserve(self, ids: int) -> None:
        """Make room for so many classifiers."""
        self.hold(with_capacity(self.population, ids))

    def hold(self, population: Population) -> None:
        """Take this as its population, and grow its other arrays to match."""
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
        if alphabet:
            return "".join("#" if each == WILDCARD else alphabet[each] for each in symbols)
        return " ".join("#" if each == WILDCARD else str(each) for each in symbols)
