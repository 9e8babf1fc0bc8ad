"""BEACS's detection of perceptual aliasing, which tells it apart from slipping.

A slip leads only where some other move usually leads. So a percept is aliased if any move can lead
from it to a percept that is no move's usual result.
"""

from mass.kernels.arrays import Record
from mass.kernels.compiling import step
from mass.learners.acs.classifier import OBSERVED
from mass.learners.acs.operators.arrays import NO_PERCEPT, ACS2Arrays
from mass.learners.acs.operators.effect_lists import effect_count, effect_of, most_counted
from mass.learners.acs.operators.offspring import is_proven
from mass.learners.classifiers.match_sets import NO_REGISTER, form_match_set
from mass.learners.classifiers.patterns import Pattern, covers
from mass.learners.classifiers.population import MATCH_SET, NO_CLASSIFIER, delete, members
from mass.learners.core.percepts import PerceptTable


@step
def detect_aliasing(agent: ACS2Arrays, percepts: PerceptTable) -> None:
    """List this decision's percept or unlist it, if that is due and enough is known."""
    population = agent.population
    percept = agent.state.percept
    form_match_set(population, percepts, percept, NO_REGISTER)
    if not (_stamp_if_due(agent) and _pick_witnesses(agent)):
        return
    was_listed = agent.is_aliased[percept]
    agent.is_aliased[percept] = _has_unusual_result(agent)
    if was_listed and not agent.is_aliased[percept]:
        for id in population.by_age[: population.counts.used]:
            if population.classifiers[id].alive and population.classifiers[id].built_for == percept:
                delete(population, id)


@step
def is_at_home(classifier: Record, percept: int) -> bool:
    """Whether it has no origin but this percept."""
    return bool(classifier.origin == NO_PERCEPT or classifier.origin == percept)


@step
def _can_testify(classifier: Record, percept: int) -> bool:
    marked_elsewhere = classifier.marked and classifier.marked_at != percept
    return classifier.moves == 1 and not marked_elsewhere and is_at_home(classifier, percept)


@step
def _stamp_if_due(agent: ACS2Arrays) -> bool:
    """Whether the witnesses have waited long enough on average. If so, they start again."""
    population, state = agent.population, agent.state
    copies = waited = 0
    for id in members(population, MATCH_SET):
        this = population.classifiers[id]
        if _can_testify(this, state.percept):
            copies += this.numerosity
            waited += (state.time - this.last_detection) * this.numerosity
    if waited <= agent.params.theta_detection * copies:
        return False
    for id in members(population, MATCH_SET):
        if _can_testify(population.classifiers[id], state.percept):
            population.classifiers[id].last_detection = state.time
    return True


@step
def _pick_witnesses(agent: ACS2Arrays) -> bool:
    """Put each move's most trusted classifier in `by_move`. False if a move has none."""
    population = agent.population
    witnesses = agent.by_move
    found = 0
    for move in range(len(witnesses)):
        witnesses[move] = NO_CLASSIFIER
    for id in members(population, MATCH_SET):
        this = population.classifiers[id]
        if is_proven(this) and _can_testify(this, agent.state.percept):
            found += witnesses[this.action] == NO_CLASSIFIER
            if _trust(this) > _trust(population.classifiers[witnesses[this.action]]):
                witnesses[this.action] = id
    return found == len(witnesses)


@step
def _trust(classifier: Record) -> float:
    quality = classifier.quality
    return float(classifier.experience * quality * quality * quality)


@step
def _has_unusual_result(agent: ACS2Arrays) -> bool:
    seen = agent.population.conditions[OBSERVED]
    for witness in agent.by_move:
        for index in range(effect_count(agent, witness)):
            effect = effect_of(agent, witness, index)
            is_usual = covers(effect, seen)  # Staying put does not count.
            for other in agent.by_move:
                usual = effect_of(agent, other, most_counted(agent, other))
                is_usual |= _lead_alike(effect, usual, seen)
            if not is_usual:
                return True
    return False


@step
def _lead_alike(one: Pattern, other: Pattern, percept: Pattern) -> bool:
    """Whether two effects turn a percept into the same one."""
    for word in range(0, len(percept), 2):
        by_one = (percept[word] & ~one[word + 1]) | one[word]
        by_other = (percept[word] & ~other[word + 1]) | other[word]
        if by_one != by_other:
            return False
    return True
