"""The hidden Markov model as rules to read, and as a map to draw."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from mass.learners.cartographer.chart import chart_of_links
from mass.learners.cartographer.hidden.model import ENDS, Counts, probabilities
from mass.learners.cartographer.hidden.readings import Readings
from mass.learners.cartographer.layout import laid_out
from mass.learners.core.learner import Rule
from mass.learners.core.maps import End, Layout, map_rule
from mass.learners.core.percepts import GOAL, PerceptTable
from mass.pomdp.spaces import Spaces

_LEAST_LISTED: Final = 0.5  # count of a transition


def rules_of(counts: Counts, texts: Sequence[str], spaces: Spaces) -> list[Rule]:
    """One for each transition that has happened. `texts` has each reading's."""
    chances = probabilities(counts).transitions
    ends = [
        End(texts[reading], id if id > 0 else None, id > 0)
        for id, reading in enumerate(counts.reading.tolist(), 1 - ENDS)
    ]
    listed = np.argwhere(counts.transitions.swapaxes(0, 1) >= _LEAST_LISTED).tolist()
    rules = []
    for place, action, there in listed:
        rule = map_rule(ends[place], spaces.actions[action], ends[there], None)
        del rule["distance"]
        rules.append(rule | {"probability": float(chances[action, place, there])})
    return rules


def layout_of(counts: Counts, readings: Readings, percepts: PerceptTable) -> Layout:
    """Each move is laid out by where it most often leads."""
    chances = probabilities(counts).transitions.swapaxes(0, 1)
    likeliest, places = chances.argmax(axis=2), np.arange(len(chances))
    is_link = (likeliest != places[:, None]) & (counts.transitions.sum(axis=2).T >= 1)
    # A chart has one row more, before the ends.
    links = np.pad(np.where(is_link, likeliest + GOAL, 0), ((GOAL, 0), (0, 0)))
    chart = chart_of_links(links, np.pad(readings.percept[counts.reading], (GOAL, 0)))
    distance = np.where(is_link, chart.places["distance"][likeliest + GOAL], np.inf)
    taken = chances[places, distance.argmin(axis=1)]
    leads = np.where(is_link, np.take_along_axis(taken, likeliest, axis=1), 0)
    return laid_out(chart, percepts, np.pad(leads, ((GOAL, 0), (0, 0))))
