"""Who is best on each task of an evaluation, and how sure that is."""

from collections.abc import Iterator, Sequence
from math import floor
from typing import Final, NamedTuple

from mass.experiments.metrics import is_capped, is_sampled
from mass.experiments.results import Result, by_task
from mass.experiments.statistics.comparison import Estimate, estimates_on_task
from mass.experiments.statistics.estimation import CREDIBLE, ROUNDING
from mass.experiments.statistics.ranking import best_by
from mass.show.tables import cells
from mass.show.tables.by_metric import mark_notes
from mass.show.tables.comparisons import interval
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording.phrases import counted, listed
from mass.utils.iterables import grouped

_NEARLY_CERTAIN: Final = 0.99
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
    best = sorted(best_by(metric, results), key=lambda each: each.agent)
    if not best:
        return None
    leading = {each.agent for each in best}
    rivals = best_by(metric, [each for each in results if each.agent not in leading])
    rival = rivals[0] if rivals else None
    # Of agents that tie, the one whose runs differ most has the least certain lead.
    least_sure = max(best, key=lambda each: getattr(each, metric).sd or 0)
    estimates = estimates_on_task([least_sure, rival] if rival else [least_sure], metric)
    own = next((each for each in estimates if each.agent == least_sure.agent), None)
    return Lead(metric, best, rival, own, own.versus[0].beats if own and own.versus else None)


def who_is_best(leads: Sequence[Lead]) -> Iterator[tuple[str, str]]:
    """For each agent or tie that is best somewhere, from the most often: who, and the rest."""
    groups = grouped(leads, lambda lead: (lead.agents, lead.rival is None))
    for (agents, unrivalled), own in sorted(groups.items(), key=lambda item: -len(item[1])):
        who = listed(agents, _MOST_NAMED)
        where = _tasks(own)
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
        chance = min(each.chance or 0 for each in sure)
        least = _chance_text(chance) + (" or more" if len(sure) > 1 else "")
        if chance > _NEARLY_CERTAIN:
            least = f"over {_NEARLY_CERTAIN}"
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
    has_capped = any(is_capped(each.best[0], each.metric) for each in leads)
    capped = ", with walks that never arrive counted at the cap" if has_capped else ""
    sampled = "about " if any(is_sampled(each.best[0], each.metric) for each in leads) else ""
    return f"Steps to food are {sampled}{text} times the optimum's{capped}."


def _chance_text(chance: float) -> str:
    """Rounded down, and never 1, since no number of runs makes a lead certain."""
    if chance > _NEARLY_CERTAIN:
        return f">{_NEARLY_CERTAIN}"
    return f"{floor(100 * chance + ROUNDING) / 100:.2f}"


def leaders_table(leads: Sequence[Lead]) -> Table:
    metrics = list(dict.fromkeys(each.metric for each in leads))
    intervals = (each.estimate and interval(each.estimate, "all runs equal") for each in leads)
    rival_means = (cells.mean_of(each.rival, each.metric) if each.rival else "" for each in leads)
    columns = [
        words("task", (each.task for each in leads)),
        words("best agent", (" = ".join(each.agents) for each in leads)),
        words("measure", (each.metric if len(metrics) > 1 else "" for each in leads)),
        figures("its mean", (cells.mean_of(each.best[0], each.metric) for each in leads)),
        figures("95% interval", intervals),
        figures("optimum", map(_optimum, leads)),
        words("next best", (each.rival.agent if each.rival else "" for each in leads)),
        figures("that one's mean", rival_means),
        figures("probability", (Cell(each.chance, _chance_text) for each in leads)),
    ]
    shown = [result for each in leads for result in (each.best[0], each.rival) if result]
    notes = ["Mean ± standard deviation of the runs."]
    if any(len(each.best) > 1 for each in leads):
        notes.append("= joins agents whose means are equal.")
    notes += dict.fromkeys(note for metric in metrics for note in mark_notes(shown, metric))
    if any(each.estimate for each in leads):
        notes.append(
            "Intervals and probabilities are Bayesian, as mass compare gives them. They are of a "
            "Student-t model, which discounts outlying runs, or of a bootstrap where many runs are "
            "tied. Both know only the runs that were made: a few runs that agree look certain."
        )
    return Table([each for each in columns if not each.is_empty], notes)


def _optimum(lead: Lead) -> Cell:
    if lead.metric == "value":
        return cells.value_bounds(lead.best[0].optimal_value_bounds)
    return cells.phi_star(lead.best[0])
