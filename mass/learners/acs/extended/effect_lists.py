"""BEACS's enhanced classifiers, which list several whole effects, and count each.

The lists lie end to end in one array. A list grows only while its classifier is the latest draft.
"""

from typing import Final

import numpy as np

from mass.kernels.arrays import grown
from mass.kernels.compiling import inlined, step
from mass.learners.acs.extended.arrays import Arrays
from mass.learners.classifiers.patterns import WILDCARD, Pattern, assign, same, symbol_at
from mass.learners.classifiers.population import living

NO_ENTRY: Final = -1
_SPARE_ENTRIES: Final = 4096


@step
def effect_count(agent: Arrays, id: int) -> int:
    return int(agent.population.classifiers[id].entries or 1)


@inlined
def effect_of(agent: Arrays, id: int, index: int) -> Pattern:
    """One of its effects. A classifier that is not enhanced has only the first."""
    entry = agent.population.classifiers[id].first_entry + index
    effect: Pattern = agent.listed_effects[entry] if index else agent.effects[id]
    return effect


@step
def find_entry(agent: Arrays, id: int, effect: Pattern) -> int:
    this = agent.population.classifiers[id]
    for entry in range(this.first_entry, this.first_entry + this.entries):
        if same(agent.listed_effects[entry], effect):
            return entry
    return NO_ENTRY


@step
def list_contains(agent: Arrays, id: int, other: int) -> bool:
    """Whether it has each of another classifier's effects."""
    if agent.population.classifiers[id].entries < effect_count(agent, other):
        return False
    for index in range(effect_count(agent, other)):
        if find_entry(agent, id, effect_of(agent, other, index)) == NO_ENTRY:
            return False
    return True


@step
def add_effect(agent: Arrays, child: int, effect: Pattern, count: int) -> None:
    new, state, entry = agent.population.classifiers[child], agent.state, NO_ENTRY
    if new.entries:
        entry = find_entry(agent, child, effect)
    else:
        new.first_entry, new.enhanced = state.entries, True
    if entry == NO_ENTRY:
        entry, agent.counts[state.entries] = state.entries, 0
        assign(effect, agent.listed_effects[entry])
        new.entries, state.entries = new.entries + 1, entry + 1
        state.longest_list += new.entries > state.longest_list
    agent.counts[entry] += count


@step
def add_effects(agent: Arrays, child: int, parent: int) -> None:
    """Add a parent's effects with their counts. If it is not enhanced, its effect counts once."""
    old = agent.population.classifiers[parent]
    for index in range(effect_count(agent, parent)):
        count = agent.counts[old.first_entry + index] if old.entries else 1
        add_effect(agent, child, effect_of(agent, parent, index), count)


@step
def most_counted(agent: Arrays, id: int) -> int:
    """The index of its most counted effect. The first wins a tie."""
    this, best = agent.population.classifiers[id], 0
    for index in range(1, this.entries):
        if agent.counts[this.first_entry + index] > agent.counts[this.first_entry + best]:
            best = index
    return best


@step
def mixes_wildcard_and_symbol(agent: Arrays, id: int, attribute: int) -> bool:
    wildcards, effects = 0, effect_count(agent, id)
    for index in range(effects):
        symbol = symbol_at(effect_of(agent, id, index), attribute, agent.population.counts.bits)
        wildcards += symbol == WILDCARD
    return 0 < wildcards < effects


@step
def entries_needed(agent: Arrays) -> int:
    """At most, after one more decision: for a child and a merger of each, and two by the GA."""
    longest = agent.state.longest_list or 1
    return int(agent.state.entries + (agent.population.counts.alive + 2) * (3 * longest + 1))


def repacked(agent: Arrays) -> Arrays:
    """Without the lists of deleted classifiers, and with room for more."""
    classifiers, ids = agent.population.classifiers, living(agent.population)
    lengths = classifiers["entries"][ids]
    starts = lengths.cumsum() - lengths
    kept = np.repeat(classifiers["first_entry"][ids] - starts, lengths) + np.arange(lengths.sum())
    classifiers["first_entry"][ids], agent.state.entries = starts, len(kept)
    for array in (agent.listed_effects, agent.counts):
        array[: len(kept)] = array[kept]
    room = entries_needed(agent) + 2 * len(kept) + _SPARE_ENTRIES
    return agent._replace(
        listed_effects=grown(agent.listed_effects, room), counts=grown(agent.counts, room)
    )
