"""The results of an evaluation as tables."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Final

from mass.defaults import MAZE_TYPES, Format
from mass.experiments.convergence import WINDOW
from mass.experiments.gathering import by_conditions, tasks_apart
from mass.experiments.labels import statements
from mass.experiments.metrics import chosen_metric, is_capped, is_sampled
from mass.experiments.results import MEASURES, Result, Spread, shortfalls
from mass.problem.conditions import has_noise
from mass.show.tables.sweeps import points_of, sweep_table
from mass.show.tables.table import Column, Table, formatted
from mass.show.wording import phrases
from mass.show.wording.glossary import RESULT_COLUMNS, in_brief
from mass.show.wording.phrases import NOT_COMPUTED

_FEWEST_FOR_SHARES: Final = 10  # mazes
_VALENCIES: Final = {1: "1", 2: "2", 3: "3", 4: "4", 6: "5–6", 10: "7–10"}  # by their highest
_PLAIN_HEADINGS: Final = {"c/φ*", "rules", "ms/trial"}  # They need no note.
SPREADS: Final = (*MEASURES, "correctness_over_phi_prime", "correctness_over_phi_star")
# In CSV these come last, so that the earlier columns keep their places.
_LAST: Final = (
    *("conditions", "every", "until_converged", "code_hash", "environment_hash", "seeds"),
    *("discount", "informed_value", "optimal_value_lower", "optimal_value_upper"),
    *("memoryless_value", "value_mean", "value_sd"),
    *("final_trials", "explore_only", "trials_needed", "final_trials_needed"),
    *("online_steps_mean", "online_steps_sd"),
)
_AFTER_THOSE: Final = ("count_explore", "explore_cap")


def results_text(results: Sequence[Result], format: Format) -> str:
    """In JSON and CSV a task keeps its plain name, since its conditions are beside it."""
    objects = (result.to_dict() for result in results)
    return formatted(
        format, lambda: result_tables(tasks_apart(results)), objects, map(_flat, results)
    )


def result_tables(results: Sequence[Result]) -> list[Table]:
    mazes = {result.task for result in results if result.optimal_runs is not None}
    tables = [main_table(results)]
    if points := points_of(results):
        tables.append(sweep_table(points, chosen_metric(results)))
    if len(mazes) >= _FEWEST_FOR_SHARES:
        tables.append(share_table(results))
    return tables


def main_table(results: Sequence[Result]) -> Table:
    def column(
        heading: str, value: Callable[[Result], Any], text: Callable[[Result], str]
    ) -> Column:
        order = [each.mean if isinstance(each, Spread) else each for each in map(value, results)]
        cells = [
            NOT_COMPUTED if o is None else text(r) for o, r in zip(order, results, strict=True)
        ]
        return Column(heading, cells, True, order)

    def count(heading: str, key: str, rests_on_c: bool = True) -> Column:
        return column(
            heading,
            lambda r: getattr(r, key),
            lambda r: f"{_mark(r) if rests_on_c else ''}{getattr(r, key)}/{r.runs}",
        )

    def spread(heading: str, key: str, digits: int, scale: float = 1) -> Column:
        def text(result: Result) -> str:
            mark = "≈" if is_sampled(result, key) else ""
            if key == "online_steps" and is_capped(result, key):
                mark = "†"
            return mark + _spread_text(getattr(result, key), digits, scale)

        return column(heading, lambda r: getattr(r, key), text)

    def mean(heading: str, key: str, text: Callable[[float], str]) -> Column:
        return column(
            heading, lambda r: getattr(r, key), lambda r: _mark(r) + text(getattr(r, key).mean)
        )

    columns = [
        column(
            "φ′",
            lambda r: r.phi_prime,
            lambda r: f"{'≈' if r.phi_prime_error else ''}{r.phi_prime:.2f}",
        ),
        column("φ*", lambda r: r.phi_star_bounds and r.phi_star_bounds[0], phrases.phi_star),
        column("informed", _informed, lambda r: f"{r.informed_steps:.2f}"),
        count("optimal", "optimal_runs"),
        count("solved", "solved_runs"),
        spread("online", "online_steps", 2),
        spread("c", "correctness", 2),
        mean("c/φ*", "correctness_over_phi_star", "{:.2f}".format),
        column("optimum", lambda r: r.optimal_value_bounds and r.optimal_value_bounds[0], _optimum),
        column("memoryless", lambda r: r.memoryless_value, lambda r: f"{r.memoryless_value:.3f}"),
        spread("value", "value", 3),
        mean("cut", "cut_share", phrases.share),
        count("converged", "converged_runs"),
        spread("at trial", "convergence", 0),
        spread("rules", "rules", 1),
        spread("steps kept", "experience", 0),
        spread("knowledge", "knowledge", 3),
        spread("general", "generalisation", 3),
        spread("reward", "reward", 1),
        spread("ms/trial", "trial_seconds", 3, 1000),
        count("failed", "failed_runs", False),
    ]
    is_wanted = {
        **dict.fromkeys(("φ′", "optimal", "c/φ*"), any(r.aliasing_type for r in results)),
        "solved": any(map(_solved_differs, results)),
        "online": any(r.trials_needed or r.final_trials or r.explore_only for r in results),
        "cut": any(r.has_cut_walks for r in results),
        "converged": any(r.trials + r.final_trials > WINDOW for r in results),
        "reward": any(r.correctness is None and r.discount is None for r in results),
        "ms/trial": any(not r.aliasing_type for r in results),
        "failed": any(r.failed_runs for r in results),
    }
    columns = [
        each
        for each in columns
        if is_wanted.get(each.heading, True) and any(value is not None for value in each.order)
    ]
    names = [Column(key, [getattr(r, key) for r in results], False) for key in ("task", "agent")]
    return Table([*names, *columns], list(_notes(results, {each.heading for each in columns})))


def _informed(result: Result) -> float | None:
    return result.informed_steps if has_noise(result.conditions) else None


def _optimum(result: Result) -> str:
    return phrases.value_bounds(result.optimal_value_bounds)


def _mark(result: Result) -> str:
    return "≈" if result.sampled_runs else ""


def _solved_differs(result: Result) -> bool:
    return result.solved_runs not in (None, result.optimal_runs)


def _spread_text(spread: Spread, digits: int, scale: float) -> str:
    """With no ± where the runs agree."""
    sd = f" ±{spread.sd * scale:.{digits}f}" if spread.sd else ""
    whole = digits == 1 and not sd and spread.mean == int(spread.mean)
    return f"{spread.mean * scale:.{0 if whole else digits}f}{sd}"


def training_text(trained: Sequence[Result]) -> str:
    """How many trials a run had, and of what kind."""
    trials, final = (
        phrases.span(getattr(r, key) for r in trained) for key in ("trials", "final_trials")
    )
    trials += ", all exploring" if all(r.explore_only for r in trained) else ""
    trials += ", half of them exploring" if all(r.count_explore for r in trained) else ""
    if caps := [r.explore_cap for r in trained if r.explore_cap]:
        some = "" if len(caps) == len(trained) else "some "
        trials += f", with {some}explore trials cut at {phrases.span(caps)} steps"
    trials += f", then {final} without exploration" if any(r.final_trials for r in trained) else ""
    return trials


def _notes(results: Sequence[Result], shown: set[str]) -> Iterator[str]:
    trained = [result for result in results if not result.is_scored]
    runs = phrases.span(result.runs for result in results)
    caps = phrases.span(result.walk_cap for result in results if result.walk_cap)
    lengths = f" Trials in each: {training_text(trained)}." if trained else ""
    yield f"Mean ± standard deviation. Runs: {runs}.{lengths}"
    if scored := dict.fromkeys(result.agent for result in results if result.is_scored):
        yield f"Trained elsewhere, and shown by each run's latest score: {', '.join(scored)}."
    yield from shortfalls(results)
    yield from statements((each.task, each.conditions) for each in results)
    meanings = RESULT_COLUMNS | {
        "informed": f"least expected steps knowing where one is; an enemy counts as {caps}",
        "cut": f"walks that never arrive, each counted at a cap of {caps} steps"
        if any(r.correctness for r in results)
        else "walks that reach the cap, and earn no more",
    }
    yield in_brief(meanings, (key for key in meanings if key in shown - _PLAIN_HEADINGS))
    if "online" in shown and any(is_capped(result, "online_steps") for result in results):
        yield "†: some of those trials never arrived, and count as their cap."
    if any(has_noise(result.conditions) for result in results):
        yield "Under noise φ* is proven to within 0.1%, and φ′ and the optimal runs are left out."
    if any(r.sampled_runs or r.phi_prime_error or r.knowledge_sampled for r in results):
        yield phrases.SAMPLED_NOTE
    if any(r.phi_star_bounds and r.phi_star is None for r in results):
        yield phrases.BOUNDS_NOTE
    if any(r.aliasing_type and 0 < r.trials + r.final_trials <= WINDOW for r in results):
        yield f"Convergence cannot be seen in {WINDOW} trials or fewer."


def by_type(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Those on mazes, by aliasing type from the mildest, and by any conditions that differ."""
    mazes = [result for result in results if result.aliasing_type]
    return {
        phrases.type_name(kind) + label: group
        for label, alike in by_conditions(mazes).items()
        for kind in MAZE_TYPES
        if (group := [result for result in alike if result.aliasing_type == kind])
    }


def share_table(results: Sequence[Result]) -> Table:
    """How many mazes each agent solved in every run, by aliasing type and by highest valency."""
    judged = [result for result in results if result.optimal_runs is not None]
    groups = by_type(judged)
    for label, alike in by_conditions(judged).items():
        for band, name in enumerate((*_VALENCIES.values(), "above 10")):
            groups[f"valency {name}{label}"] = [
                r for r in alike if bisect_left([*_VALENCIES], r.max_valency or 1) == band
            ]
    groups = {name: group for name, group in groups.items() if group}
    columns = [Column("mazes", list(groups), False)]
    for agent in dict.fromkeys(result.agent for result in judged):
        own = ([r for r in group if r.agent == agent] for group in groups.values())
        cells, shares = zip(*map(_solved_share, own), strict=True)
        columns.append(Column(agent, cells, order=shares))
    return Table(
        columns,
        [
            "Mazes on which every run was optimal or, for AgentP, solved.",
            *statements((r.task, r.conditions) for r in judged),
        ],
    )


def _solved_share(results: Sequence[Result]) -> tuple[str, float | None]:
    if not results:
        return NOT_COMPUTED, None
    solved = sum(r.runs in (r.optimal_runs, r.solved_runs) for r in results)
    mark = max(map(_mark, results))
    share = solved / len(results)
    return f"{mark}{solved}/{len(results)} {phrases.share(share):>4}", share


def _flat(result: Result) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in result.to_dict().items():
        if key in SPREADS:
            record |= {f"{key}_{part}": value and value[part] for part in ("mean", "sd")}
        elif key.endswith("_bounds"):
            stem = key.removesuffix("_bounds")
            record[f"{stem}_lower"], record[f"{stem}_upper"] = value or (None, None)
        elif key == "notes":
            record[key] = "; ".join(value)
        else:
            record[key] = value
    order = sorted(record, key=lambda key: (key in _AFTER_THOSE, key in _LAST))
    return {key: record[key] for key in order}
