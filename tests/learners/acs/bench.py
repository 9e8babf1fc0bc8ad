"""Small systems set up by hand. Their steps run as plain Python, on draws that a test chooses."""

from importlib import import_module
from itertools import pairwise

import numpy as np

from mass.learners.acs.operators import decisions, effect_lists, offspring
from mass.learners.acs.operators.sequences import joined
from mass.learners.classifiers.patterns import pack
from mass.learners.classifiers.population import NO_CLASSIFIER
from mass.learners.core.percepts import number_of
from mass.learners.core.trials import Transition
from mass.pomdp.model import Spaces
from tests.learners.xcs.bench import NEVER, Draws

SPACES = Spaces("LR", [range(3)] * 3, 3, alphabet="012")


def symbols(text):
    return ["#012".index(symbol) - 1 for symbol in text]


def pattern(text):
    packed = np.zeros(2, np.int64)
    pack(symbols(text), packed, 2)
    return packed


def action(moves):
    code = "LR".index(moves[0])
    return joined(code, 1, action(moves[1:]), 2) if moves[1:] else code


class Bench:
    """Rules are written "condition moves effect", and walks as percepts with > between them."""

    def __init__(self, kind, **settings):
        self.learner = kind(SPACES, np.random.default_rng(0), **settings)
        self.learner.get_ready()
        self.agent, self.percepts = self.learner.arrays, self.learner.percepts
        self.module = import_module(kind.__module__)

    def number(self, percept):
        return number_of(self.percepts, symbols(percept))

    def __getitem__(self, id):
        return self.agent.population.classifiers[id]

    def add(self, rule, counts=(), mark=(), **fields):
        condition, moves, *effects = rule.split()
        id = offspring.newborn(self.agent, NO_CLASSIFIER, action(moves), len(moves))
        self.agent.population.conditions[id] = pattern(condition)
        self.agent.effects[id] = pattern(effects[0])
        for effect, count in zip(effects, counts, strict=False):
            effect_lists.add_effect(self.agent, id, pattern(effect), count)
        offspring.admit(self.agent, id)
        self.agent.marks[id] = 0
        for percept in mark:
            self[id].marked_at = -1 if self[id].marked else self.number(percept)
            self[id].marked = True
            self.agent.marks[id, :, 0] |= (1 << np.array(symbols(percept))).astype(np.uint8)
        for name, value in fields.items():
            self[id][name] = self.number(value) if isinstance(value, str) else value
        return id

    def trial(self, explore=True):
        decisions.begin_trial(self.agent, explore)
        return self

    def play(self, choice, walk, *draws, reward=0.0, ends=False):
        """One decision, for a classifier's ID or for bare moves."""
        id = NO_CLASSIFIER if isinstance(choice, str) else choice
        numbers, rng = list(map(self.number, walk.split(">"))), Draws(*draws, rest=NEVER)
        decisions.decide(self.agent, numbers[0], id, self[id].action if id else action(choice))
        for left, (before, after) in zip(
            range(len(numbers) - 2, -1, -1), pairwise(numbers), strict=True
        ):
            move, paid = decisions.next_move(self.agent), 0.0 if left else reward
            made = Transition(before, move, paid, after, ends and not left, False, ends)
            self.module._learn(self.agent, self.percepts, made, rng)
        return self

    def field(self, name):
        """By rule, leaving out those that are all wildcards."""
        return {
            f"{r['condition']} {r['action'].replace(',', '')} {r['effect']}": round(r[name], 6)
            for r in self.learner.rules()
            if (r["condition"], r["effect"]) != ("###", "###")
        }
