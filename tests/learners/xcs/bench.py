"""Small systems set up by hand. Their steps run as plain Python, on draws that a test chooses."""

import numpy as np

from mass.learners.classifiers.population import add_member, empty, insert
from mass.learners.xcs import genes as genetics
from mass.learners.xcs.macroclassifiers import add_copies, insert_copy
from mass.learners.xcs.xcs import XCS
from mass.learners.xcs.zcs import ZCS, set_strength
from mass.pomdp.model import Spaces

SPACES = Spaces("NESW", [range(2)] * 3, 2)
NEVER = 0.999  # a draw at which nothing of small probability happens


class Draws:
    """A generator that gives these numbers, and then `rest` if there is one."""

    def __init__(self, *numbers, rest=None):
        self.numbers, self.rest = list(numbers), rest

    def random(self):
        return self.numbers.pop(0) if self.numbers or self.rest is None else self.rest


def genes(text):
    return np.array(["#01".index(symbol) - 1 for symbol in text if symbol != " "], np.int64)


def text(string):
    return "".join("#01"[gene + 1] for gene in string)


def system(kind, **settings):
    learner = kind(SPACES, np.random.default_rng(0), **settings)
    learner.get_ready()
    return learner


def xcs(**settings):
    return system(XCS, **settings)


def zcs(**settings):
    return system(ZCS, **settings)


def add(learner, string, numerosity=1, **fields):
    """A classifier, from its condition, register condition, two move bits and internal action."""
    agent = learner.arrays
    id = genetics.draft_from(agent.population, genes(string), agent.parts)
    if isinstance(learner, ZCS):
        insert(agent.population, id)
        set_strength(agent, id, fields["strength"])
        return id
    for name, value in ({"fitness": 1.0, "set_size": 1.0} | fields).items():
        agent.population.classifiers[name][id] = value
    insert_copy(agent, id)
    if numerosity > 1:
        add_copies(agent, id, numerosity - 1)
    return id


def fill(learner, which, ids):
    empty(learner.population, which)
    for id in ids:
        add_member(learner.population, which, id)


def field(learner, name, ids):
    return learner.population.classifiers[name][ids].tolist()


def by_rule(learner, name):
    return {rule["rule"]: rule[name] for rule in learner.rules()}
