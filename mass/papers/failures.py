"""What goes with failure on generated mazes, and the smallest maze that defeats each learner."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from math import comb
from statistics import geometric_mean
from typing import Any, Final

import numpy as np
from scipy.special import ndtri

from mass.counterexamples.counterexample import Counterexample
from mass.defaults import MAZE_TYPES
from mass.experiments.explanation import Correlation, Point, explain
from mass.experiments.statistics.aggregate import METRIC
from mass.experiments.statistics.correlation import rank_correlations, ranks
from mass.generation.generate import generate
from mass.learners.catalogue import BUILT_IN
from mass.measures.analysis import analyze
from mass.measures.predictors import PREDICTORS
from mass.papers.exhibit import LEVEL, Exhibit
from mass.papers.studies import Studies
from mass.show.charts.scatter import scatter_plots
from mass.show.maps.drawing import Drawing, render
from mass.show.tables.cells import mean_of
from mass.show.tables.flat import flat
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.phrases import counted, listed
from mass.utils.iterables import grouped
from mass.utils.seeding import Use, stream

RECIPE: Final = "hardness"
FAMILIES: Final = {  # by the learner that stands for each
    "q-learning": "one-step tables",
    "sarsa": "tables with traces",
    "zcs": "strength-based classifier systems",
    "xcs": "accuracy-based classifier systems",
    "acs2": "anticipatory classifier systems",
    "xcsmh": "classifier systems with a register",
    "beacs": "anticipatory systems with sequences",
    "agentp-gradual": "AgentP",
    "cartographer": "map builders",
}
_BY_TYPE: Final = "type-"  # how the names of the mazes that were ordered by type begin
_ORDERED: Final = ("I", "II", "III")  # from the easiest, by the paper
_RIVALS: Final = ("psi", "memory_gap", "memory_bits", "window_to_be_optimal")
_RESAMPLES: Final = 2000

_INTRODUCTION: Final = """One learner of each family, with its defaults and its own protocol, made
    {runs} runs on each of the {mazes} mazes of the recipe {recipe}: {families}. The mazes are flat,
    with eight moves, no noise, and up to {cells} empty cells; others may give other answers. The
    result on a maze is the mean of c / φ*, in which a walk that never arrives counts as the cap.
    The first picture sets that against each learner's strongest measures. The second has the
    smallest maze that mass counterexample found for each built-in learner, with its defaults."""

ByMeasure = dict[str, Correlation]  # the strongest first


def failures(studies: Studies) -> Exhibit:
    results = studies.failures(list(generate(recipe=RECIPE)), FAMILIES)
    found = explain(results, memory=True, seed=studies.seed, jobs=studies.jobs)
    return exhibit_of(found, results[0].runs, studies.counterexamples(BUILT_IN), studies.seed)


def exhibit_of(
    found: Sequence[Correlation], runs: int, smallest: Sequence[Counterexample], seed: int
) -> Exhibit:
    by_agent = grouped(found, lambda each: each.agent)
    learners = {agent: {each.measure: each for each in own} for agent, own in by_agent.items()}
    sizes = next(iter(learners.values()))["empty_cells"].points
    introduction = _INTRODUCTION.format(
        runs=runs,
        mazes=len(sizes),
        recipe=RECIPE,
        families=listed(f"{agent} ({FAMILIES[agent]})" for agent in learners),
        cells=int(max(each.measure for each in sizes)),
    )
    rng = stream(seed, Use.ESTIMATION)
    tables = {
        "Which measures predict each family": _predictors(learners),
        "The order of the aliasing types": _types(learners, rng),
        "ψ, the memory gap, the bits and the window": _rivals(learners, rng),
        "The smallest maze found for each learner": _smallest(smallest),
    }
    records = [
        *({"section": "correlation"} | flat(each) | {"conditions": None} for each in found),
        *({"section": "counterexample"} | flat(each) | {"conditions": None} for each in smallest),
    ]
    pictures: dict[str, Any] = {"": scatter_plots(found), "-smallest": _sheet(smallest)}
    return Exhibit(introduction, tables, Table.of_records(records).text("csv"), pictures)


def _varying(learners: dict[str, ByMeasure]) -> dict[str, ByMeasure]:
    """Those whose results are not the same on every maze."""
    return {a: own for a, own in learners.items() if own["empty_cells"].correlation is not None}


def _predictors(learners: dict[str, ByMeasure]) -> Table:
    def cell(each: Correlation) -> Cell:
        is_unclear = each.correlation is not None and not each.clear
        style = (lambda value: f"({value:.2f})") if is_unclear else ".2f"
        return Cell(each.correlation, style, best=each.holds)

    columns = [
        words("measure", (each.label for each in PREDICTORS.values())),
        *(
            figures(agent, (cell(own[name]) for name in PREDICTORS))
            for agent, own in learners.items()
        ),
    ]
    some = next(iter(learners.values()))
    notes = [
        "Rank correlations, as mass explain --memory gives them. One in brackets is not clear, "
        f"allowing for all {some['phi'].comparisons}. One in bold also holds once size and "
        "distance are allowed for. The mazes share a frame, so density mirrors the empty cells."
    ]
    strongest = grouped(_varying(learners), lambda agent: next(iter(learners[agent])))
    wins = (f"{PREDICTORS[name].label} for {listed(agents)}" for name, agents in strongest.items())
    notes.append(f"The strongest is {'; '.join(wins)}.")
    notes += (
        f"{PREDICTORS[name].label} was found for only {each.tasks} of the mazes."
        for name, each in some.items()
        if each.tasks < some["phi"].tasks
    )
    for agent in (each for each in learners if each not in _varying(learners)):
        ratio = learners[agent]["phi"].points[0].result
        notes.append(f"{agent} has c / φ* = {ratio:g} on every maze, so nothing can predict it.")
    return Table(columns, notes)


def _types(learners: dict[str, ByMeasure], rng: np.random.Generator) -> Table:
    """On the mazes that were ordered by type, whose sizes are matched."""
    by_type = {
        agent: grouped(
            (each for each in own["aliasing_type"].points if each.task.startswith(_BY_TYPE)),
            lambda each: MAZE_TYPES[int(each.measure)],
        )
        for agent, own in learners.items()
    }
    first = next(iter(by_type.values()))
    steps = list(pairwise(_ORDERED))
    level = LEVEL / (len(steps) * len(learners))
    harder = {
        (low, high): [_harder(own[low] + own[high], level, rng) for own in by_type.values()]
        for low, high in steps
    }
    means = (
        figures(
            kind,
            (Cell(geometric_mean(p.result for p in own[kind]), ".2f") for own in by_type.values()),
        )
        for kind in first
    )
    verdicts = (words(f"{high} harder than {low}", said) for (low, high), said in harder.items())
    counts = (
        f"Type {high} is shown to be harder than type {low} for {said.count('yes')} of the "
        f"{len(said)} learners, and easier for {said.count('easier')}."
        for (low, high), said in harder.items()
    )
    method = (
        f"The geometric mean of c / φ* on {len(first['I'])} mazes of each type, with matched "
        "sizes. Walks that never arrive count as the cap. Zatuchna and Bagnall order the types I, "
        "II, III, from the easiest. Each step is tested by ranks, allowing for all the tests here."
    )
    return Table([words("learner", learners), *means, *verdicts], [method, " ".join(counts)])


def _harder(points: Sequence[Point], level: float, rng: np.random.Generator) -> str:
    """Whether the higher of two types has the worse results."""
    kinds, results = np.transpose([(each.measure, each.result) for each in points])
    [found] = rank_correlations(results, kinds[:, None], level, rng)
    return {1: "yes", 0: "not shown", -1: "easier"}[found.sign if found else 0]


def _rivals(learners: dict[str, ByMeasure], rng: np.random.Generator) -> Table:
    varying = _varying(learners)
    level = LEVEL / (comb(len(_RIVALS), 2) * len(varying))
    leads = [_lead([own[name] for name in _RIVALS], level, rng) for own in varying.values()]
    columns = [
        words("learner", varying),
        words("highest correlation", (best for best, _ in leads)),
        words("clearly higher than", (listed(beaten) or "none" for _, beaten in leads)),
    ]
    tally = Counter(best for best, _ in leads).most_common()
    wins = (f"{best} for {counted(count, 'learner')}" for best, count in tally)
    notes = [
        "Of those four. A lead is clear by a paired bootstrap over the mazes, allowing for every "
        "pair and learner. ψ is itself the result of a Q-learner like q-learning.",
        f"The highest is {listed(wins)}.",
    ]
    return Table(columns, notes)


def _lead(
    rivals: Sequence[Correlation], level: float, rng: np.random.Generator
) -> tuple[str, list[str]]:
    """The measure with the highest correlation, and those that it clearly beats."""
    known = [{point.task: point for point in each.points} for each in rivals]
    shared = [point for point in rivals[0].points if all(point.task in each for each in known)]
    table = np.array([[p.result, *(each[p.task].measure for each in known)] for p in shared])

    def correlations(rows: Any) -> list[float]:
        with np.errstate(invalid="ignore"):  # A resample may be constant.
            matrix = np.asarray(np.corrcoef(ranks(table[rows]).T))
        return list(np.nan_to_num(matrix[0, 1:]))

    values = np.array(correlations(np.arange(len(table))))
    resamples = rng.integers(len(table), size=(_RESAMPLES, len(table)))
    drawn = np.array(list(map(correlations, resamples)))
    best = int(values.argmax())
    errors = (drawn[:, [best]] - drawn).std(axis=0)
    is_beaten = values[best] - values > ndtri(1 - level / 2) * errors
    labels = [PREDICTORS[each.measure].label for each in rivals]
    return labels[best], list(compress(labels, is_beaten))


def _smallest(smallest: Sequence[Counterexample]) -> Table:
    ordered = sorted(smallest, key=lambda each: each.empty_cells or np.inf)
    profiles = [each.maze and analyze(each.maze, quick=True, memory=True) for each in ordered]
    columns = [
        words("learner", (each.agent for each in ordered)),
        figures("empty cells", (Cell(e.empty_cells, unproven=e.minimal is False) for e in ordered)),
        words("type", (each and each.aliasing_type for each in profiles)),
        figures("bits", (each and each.memory_bits for each in profiles)),
        figures("c / φ*", (e.result and mean_of(e.result, METRIC) for e in ordered)),
        figures("fresh runs that fail", (Cell(e.failed_runs, out_of=e.runs) for e in ordered)),
        figures("mazes tried", (Cell(each.mazes_tried, ",") for each in ordered)),
    ]
    return Table(columns, list(_notes_on(ordered)))


def _notes_on(smallest: Sequence[Counterexample]) -> Iterator[str]:
    yield (
        "To fail is to end more than 10% above φ* in most runs. No cell of these mazes can be "
        "closed with the failure still confirmed, but a smaller maze may exist. c / φ* is the mean "
        "of the fresh runs, ± their standard deviation. †: some walks never arrive, and count as "
        "the cap."
    )
    if any(each.minimal is False for each in smallest):
        yield "‡: the work ran out before every cell was tried."
    for each in smallest:
        if not each.maze:
            yield (
                f"No maze was found for {each.agent}, among {each.mazes_tried:,} of up to "
                f"{each.empty_cells_tried[1]} empty cells. That does not prove that there is none."
            )


def _sheet(smallest: Sequence[Counterexample]) -> Drawing:
    ordered = sorted(smallest, key=lambda each: each.empty_cells or 0)
    return render([replace(e.maze, name=e.agent) for e in ordered if e.maze], "aliasing")
