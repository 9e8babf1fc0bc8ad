"""Who is best on each task of an evaluation, and how sure that is."""

from collections.abc import Iterator, Sequence
from math import floor, isclose
from typing import Final, NamedTuple

from mass.experiments.metrics import DIRECTIONS
from mass.experiments.results import Result, by_task
from mass.experiments.statistics.comparison import Estimate, estimates_on_task
from mass.experiments.statistics.estimation import CREDIBLE, ROUNDING
from mass.show.tables.by_metric import cell_text, mark_notes, marks_of
from mass.show.tables.estimates import interval_text
from mass.show.tables.table import Column, Table
from mass.show.wording import phrases
from mass.show.wording.phrases import NOT_COMPUTED, counted, listed
from mass.utils.iterables import grouped

_MOST_NAMED: Final = 6  # tasks or agents in one sentence


class Lead(NamedTuple):
    """The best on one task, by the means of the task's own measure."""

    metric: str
    best: Sequence[Result]  # more than one if they tie
    rival: Result | None  # the best of the rest
    estimate: Estimate | None  # of the best, unless it has a single run
    chance: float | None  # that the best is truly better than the rival

    @property
    def task(self) -> str:
        return self.best[0].task

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(each.agent for each in self.best)


def leads_of(results: Sequence[Result]) -> list[Lead]:
    """One for each task on which some run ended."""
    return [lead for own in by_task(results).values() if (lead := _lead(own))]


def _lead(results: Sequence[Result]) -> Lead | None:
    usual = [each.main_metric for each in results]
    metric = "reward" if len(set(usual)) > 1 else usual[0]  # Not every agent has knowledge.

    def score(result: Result) -> float:
        return float(DIRECTIONS[metric] * getattr(result, metric).mean)

    ranked = sorted((each for each in results if getattr(each, metric)), key=score, reverse=True)
    if not ranked:
        return None
    best = [each for each in ranked if isclose(score(each), score(ranked[0]), rel_tol=ROUNDING)]
    best.sort(key=lambda each: each.agent)
    rival = next(iter(ranked[len(best) :]), None)
    # Of agents that tie, the one whose runs differ most has the least certain lead.
    least_sure = max(best, key=lambda each: getattr(each, metric).sd or 0)
    estimates = estimates_on_task([least_sure, rival] if rival else [least_sure], metric)
    own = next((each for each in estimates if each.agent == least_sure.agent), None)
    return Lead(metric, best, rival, own, own.versus[0].beats if own and own.versus else None)


def findings(leads: Sequence[Lead]) -> Iterator[tuple[str, str]]:
    """For each agent or tie that is best somewhere, from the most often: who, and the rest."""
    groups = grouped(leads, lambda lead: (lead.agents, lead.rival is None))
    for (agents, unrivalled), own in sorted(groups.items(), key=lambda item: -len(item[1])):
        who, where = listed(agents, _MOST_NAMED), _tasks(own)
        if len(own) == len(leads) > 1:
            where = "both tasks" if len(own) == 2 else f"all {len(own):,} tasks"
        if unrivalled and len(agents) == 1:
            yield who, f"is the only agent with results on {where}. {_against_optimum(own)}"
        elif unrivalled:
            yield who, f"tie on {where}, and no agent does worse. {_against_optimum(own)}"
        else:
            verb = "is best" if len(agents) == 1 else "tie for best"
            yield who, " ".join([f"{verb} on {where}.", *_sureness(own), _against_optimum(own)])


def _tasks(leads: Sequence[Lead]) -> str:
    if len(leads) > _MOST_NAMED:
        return counted(len(leads), "task")
    return listed(each.task for each in leads)


def _sureness(leads: Sequence[Lead]) -> Iterator[str]:
    sure = [each for each in leads if (each.chance or 0) >= CREDIBLE]
    unknown = [each for each in leads if each.chance is None]
    doubtful = [each for each in leads if each.chance is not None and each.chance < CREDIBLE]

    def on(some: Sequence[Lead]) -> str:
        return "" if len(some) == len(leads) else f" on {_tasks(some)}"

    if sure:
        least = _chance_text(min(each.chance or 0 for each in sure))
        least = (
            least.replace(">", "over ") if len(sure) == 1 or ">" in least else f"{least} or more"
        )
        yield f"The lead over the next best is clear{on(sure)} (probability {least})."
    if doubtful:
        chances = sorted(each.chance or 0 for each in doubtful)
        text = " to ".join(dict.fromkeys(map(_chance_text, (chances[0], chances[-1]))))
        yield f"The lead may be luck{on(doubtful)} (probability {text} of beating the next best)."
    if unknown:
        yield f"With a single run{on(unknown)}, there is no telling how sure that is."


def _against_optimum(leads: Sequence[Lead]) -> str:
    firsts = (each.best[0] for each in leads)
    ratios = [each.correctness_over_phi_star for each in firsts]
    means = sorted(each.mean for each in ratios if each)
    if len(means) < len(leads):
        return ""
    text = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (means[0], means[-1])))
    marks = "".join(marks_of(each.best[0], each.metric) for each in leads)
    capped = ", with walks that never arrive counted at the cap" if "†" in marks else ""
    sampled = "about " if "≈" in marks else ""
    return f"Steps to food are {sampled}{text} times the optimum's{capped}."


def _chance_text(chance: float) -> str:
    """Rounded down, and never 1, since no number of runs makes a lead certain."""
    return ">0.99" if chance > 0.99 else f"{floor(100 * chance + ROUNDING) / 100:.2f}"


def leaders_table(leads: Sequence[Lead]) -> Table:
    estimates = [each.estimate for each in leads if each.estimate]
    metrics = list(dict.fromkeys(each.metric for each in leads))
    columns = [
        Column("task", [each.task for each in leads], False),
        Column("best agent", [" = ".join(each.agents) for each in leads], False),
        Column("measure", [each.metric if len(metrics) > 1 else "" for each in leads], False),
        Column("its mean", [cell_text(each.best[0], each.metric) for each in leads]),
        Column("95% interval", [_interval(each.estimate) for each in leads]),
        Column("optimum", [_optimum(each) for each in leads]),
        Column("next best", [each.rival.agent if each.rival else "" for each in leads], False),
        Column(
            "that one's mean",
            [cell_text(each.rival, each.metric) if each.rival else "" for each in leads],
        ),
        Column(
            "probability",
            [NOT_COMPUTED if e.chance is None else _chance_text(e.chance) for e in leads],
            order=[each.chance for each in leads],
        ),
    ]
    shown = [result for each in leads for result in (each.best[0], each.rival) if result]
    notes = ["Mean ± standard deviation of the runs."]
    if any(len(each.best) > 1 for each in leads):
        notes.append("= joins agents whose means are equal.")
    notes += dict.fromkeys(note for metric in metrics for note in mark_notes(shown, metric))
    return Table(
        [each for each in columns if set(each.cells) - {"", NOT_COMPUTED}],
        [*notes, *_method(estimates)],
    )


def _interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOT_COMPUTED
    return interval_text(estimate) or "all runs equal"


def _optimum(lead: Lead) -> str:
    if lead.metric == "value":
        return phrases.value_bounds(lead.best[0].optimal_value_bounds)
    return phrases.phi_star(lead.best[0])


def _method(estimates: Sequence[Estimate]) -> Iterator[str]:
    if estimates:
        yield (
            "Intervals and probabilities are Bayesian, as mass compare gives them. They are of a "
            "Student-t model, which discounts outlying runs, or of a bootstrap where many runs are "
            "tied. Both know only the runs that were made: a few runs that agree look certain."
        )
