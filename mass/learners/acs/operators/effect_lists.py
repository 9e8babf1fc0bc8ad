"""BEACS's enhanced classifiers, which list several whole effects, and count each.

The lists lie end to end in one array. A list grows only while its classifier is the latest draft.
"""

from typing import Final, NamedTuple

import numpy as np

from mass.kernels.arrays import Offsets, grown
from mass.kernels.compiling import inlined, step
from mass.learners.acs.classifier import OBSERVED, Effects, anticipates_correctly
from mass.learners.acs.operators.arrays import ACS2Arrays
from mass.learners.classifiers.patterns import WILDCARD, Pattern, assign, is_blank, same, symbol_at
from mass.learners.classifiers.population import living

NO_ENTRY: Final = -1
_SPARE_ENTRIES: Final = 4096


class EffectLists(NamedTuple):
    effects: Effects  # [entry, word]
    counts: Offsets  # [entry] how often each has come true


@step
def effect_count(agent: ACS2Arrays, id: int) -> int:
    return int(agent.population.classifiers[id].entries or 1)


@inlined
def effect_of(agent: ACS2Arrays, id: int, index: int) -> Pattern:
    """One of its effects. A classifier that is not enhanced has only the first."""
    entry = agent.population.classifiers[id].first_entry + index
    effect: Pattern = agent.lists.effects[entry] if index else agent.effects[id]
    return effect


@step
def find_entry(agent: ACS2Arrays, id: int, effect: Pattern) -> int:
    this = agent.population.classifiers[id]
    for entry in range(this.first_entry, this.first_entry + this.entries):
        if same(agent.lists.effects[entry], effect):
            return entry
    return NO_ENTRY


@step
def is_correct_by_list(agent: ACS2Arrays, id: int) -> bool:
    """Whether one of its effects has just happened."""
    if agent.population.classifiers[id].entries:
        return find_entry(agent, id, agent.effects[OBSERVED]) != NO_ENTRY
    return anticipates_correctly(agent.effects, id)


@step
def list_contains(agent: ACS2Arrays, lists: EffectLists | None, id: int, other: int) -> bool:
    """Whether its list has each of another classifier's effects."""
    if lists is None:
        return False
    if agent.population.classifiers[id].entries < effect_count(agent, other):
        return False
    for index in range(effect_count(agent, other)):
        if find_entry(agent, id, effect_of(agent, other, index)) == NO_ENTRY:
            return False
    return True


@step
def inherit_list(agent: ACS2Arrays, lists: EffectLists | None, parent: int, child: int) -> None:
    """Give a child its parent's list, if any, and the fields that BEACS adds."""
    if lists is None:
        return
    old, new = agent.population.classifiers[parent], agent.population.classifiers[child]
    new.origin = old.origin
    new.built_for = old.built_for
    new.rewards[0], new.rewards[1] = old.rewards[0], old.rewards[1]
    if old.entries:
        add_effects(agent, child, parent)


@step
def admit_list(agent: ACS2Arrays, lists: EffectLists | None, id: int) -> None:
    """Set what BEACS keeps of a classifier that has just been inserted."""
    if lists is None:
        return
    agent.population.classifiers[id].last_detection = agent.state.time
    note_change(agent, id)


@step
def release_list(agent: ACS2Arrays, lists: EffectLists | None, id: int) -> None:
    """Free the entries of a draft that is given up, if they are the last."""
    if lists is None:
        return
    new = agent.population.classifiers[id]
    if new.first_entry + new.entries == agent.state.entries:
        agent.state.entries = new.first_entry


@step
def note_change(agent: ACS2Arrays, id: int) -> None:
    """It anticipates a change if its most counted effect does."""
    usual = effect_of(agent, id, most_counted(agent, id))
    agent.population.classifiers[id].anticipates_change = not is_blank(usual)


@step
def add_effect(agent: ACS2Arrays, child: int, effect: Pattern, count: int) -> None:
    """Count an effect in a draft's list, adding it if it is new there."""
    new = agent.population.classifiers[child]
    state = agent.state
    if not new.entries:
        new.first_entry = state.entries
        new.enhanced = True
    entry = find_entry(agent, child, effect)
    if entry == NO_ENTRY:
        entry = state.entries
        assign(effect, agent.lists.effects[entry])
        agent.lists.counts[entry] = 0
        state.entries += 1
        new.entries += 1
        if new.entries > state.longest_list:
            state.longest_list = new.entries
    agent.lists.counts[entry] += count


@step
def add_effects(agent: ACS2Arrays, child: int, parent: int) -> None:
    """Add a parent's effects with their counts. If it is not enhanced, its effect counts once."""
    old = agent.population.classifiers[parent]
    for index in range(effect_count(agent, parent)):
        count = agent.lists.counts[old.first_entry + index] if old.entries else 1
        add_effect(agent, child, effect_of(agent, parent, index), count)


@step
def most_counted(agent: ACS2Arrays, id: int) -> int:
    """The index of its most counted effect. The first wins a tie."""
    this = agent.population.classifiers[id]
    counts = agent.lists.counts
    best = 0
    for index in range(1, this.entries):
        if counts[this.first_entry + index] > counts[this.first_entry + best]:
            best = index
    return best


@step
def mixes_wildcard_and_symbol(agent: ACS2Arrays, id: int, attribute: int) -> bool:
    wildcards = 0
    effects = effect_count(agent, id)
    for index in range(effects):
        symbol = symbol_at(effect_of(agent, id, index), attribute, agent.population.counts.bits)
        wildcards += symbol == WILDCARD
    return 0 < wildcards < effects


@step
def entries_needed(agent: ACS2Arrays) -> int:
    """At most, after one more decision: for a child and a merger of each, and two by the GA."""
    longest = agent.state.longest_list or 1
    return int(agent.state.entries + (agent.population.counts.alive + 2) * (3 * longest + 1))


def repacked(agent: ACS2Arrays) -> ACS2Arrays:
    """Without the lists of deleted classifiers, and with room for more."""
    classifiers = agent.population.classifiers
    ids = living(agent.population)
    lengths = classifiers["entries"][ids]
    starts = lengths.cumsum() - lengths
    kept = np.repeat(classifiers["first_entry"][ids] - starts, lengths) + np.arange(lengths.sum())
    classifiers["first_entry"][ids] = starts
    agent.state.entries = len(kept)
    for array in agent.lists:
        array[: len(kept)] = array[kept]
    room = entries_needed(agent) + 2 * len(kept) + _SPARE_ENTRIES
    return agent._replace(lists=EffectLists(*(grown(array, room) for array in agent.lists)))
