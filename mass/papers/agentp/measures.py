"""The AgentP paper's measures of mazes: Tables 7 and 9, and Figure 9."""

from collections.abc import Iterator
from typing import Final

from mass.maze.cells import is_food
from mass.measures.aliasing import CELL_TYPES
from mass.measures.profile import Profile
from mass.papers import published
from mass.papers.exhibit import (
    Exhibit,
    Pair,
    among_runs,
    claim,
    claim_of_all,
    findings,
    rounds_to,
    same,
    side_by_side,
)
from mass.papers.studies import PSI_RUNS, Studies, built_in, mazes_of
from mass.show.charts.complexity import complexity_chart
from mass.show.wording.phrases import listed, type_name

_PSI: Final = f"""Our ψ is the median and range of {PSI_RUNS} Q-learning runs, in which a walk that
    never arrives counts as 1,000 steps."""
_REASONS: Final = {
    ("e1", "φ′"): "The paper's own Table 8 gives our figure.",
    ("maze10", "φ′"): "The paper's own Table 10 gives our figure.",
    ("e1", "type III cells"): "E1 has {empty} empty cells, and the paper counts {distinct} of them "
    "as distinct.",
}


def table_7(studies: Studies) -> Exhibit:
    introduction = f"""Size is here the cells that are not wall. {_PSI} In our copy of the paper,
        the figures for distinct, pseudo and type I cells have lost their columns, so they are left
        out."""
    return _table(studies, "agentp-table-7", introduction, size_has_walls=False)


def table_9(studies: Studies) -> Exhibit:
    return _table(studies, "agentp-table-9", f"Size is width × height. {_PSI}", size_has_walls=True)


def _table(studies: Studies, name: str, introduction: str, *, size_has_walls: bool) -> Exhibit:
    mazes = built_in(mazes_of(name))
    pairs = {}
    profiles = studies.profiles(mazes, q_runs=PSI_RUNS)
    for row, maze, profile in zip(published.table(name), mazes, profiles, strict=True):
        not_wall = profile.empty_cells + int(is_food(maze.cells).sum())
        for measure, pair in _pairs(row, profile, profile.size if size_has_walls else not_wall):
            reason = _REASONS.get((maze.name, measure), "")
            pairs[measure, maze.name] = pair.because(
                reason.format(empty=profile.empty_cells, distinct=row["distinct"])
            )
    return side_by_side(introduction, {"": pairs})


def _pairs(row: published.Row, profile: Profile, size: int) -> Iterator[tuple[str, Pair]]:
    yield "aliasing type", same(row["aliasing_type"], profile.aliasing_type)
    yield "size", same(row["size"], size)
    for measure, key in {"density": "density", "φ": "phi", "φ′": "phi_prime"}.items():
        yield measure, rounds_to(row[key], getattr(profile, key))
    yield "ψ", _psi(row["psi"], profile)
    for kind in CELL_TYPES:
        yield f"{type_name(kind)} cells", same(row[kind], profile.cells_by_type[kind])


def _psi(printed: str, profile: Profile) -> Pair:
    assert profile.psi
    assert profile.psi_range
    return among_runs(printed, profile.psi, profile.psi_range)


def figure_9(studies: Studies) -> Exhibit:
    tables = ("agentp-table-7", "agentp-table-9", "agentp-captions")
    printed = {r["maze"]: r["psi"] for name in tables for r in published.table(name) if r["psi"]}
    profiles = studies.profiles(built_in(), q_runs=PSI_RUNS)
    chart = complexity_chart(profiles, {name: float(psi) for name, psi in printed.items()})
    assert chart
    type_i, type_ii = ([p.psi or 0 for p in profiles if p.aliasing_type == t] for t in ("I", "II"))
    hardest = [p.aliasing_type == "III" for p in profiles if (p.psi or 0) > 150]
    middling = [10 <= psi <= 150 for psi in type_ii]
    easy = [psi < 10 for psi in type_i]
    found = {
        "Every maze with ψ above 150 is of type III": claim_of_all(hardest).because(
            f"{_type_i_above(150)} ψ counts stuck starts, whatever their cause."
        ),
        "Most type II mazes have ψ from 10 to 150": claim(
            2 * sum(middling) > len(middling), f"{sum(middling)} of {len(middling)}"
        ),
        "Every type I maze has ψ below 10": claim_of_all(easy).because(_type_i_above(10)),
    }
    return side_by_side(
        f"Learning complexity by aliasing type, for every built-in maze. {_PSI}",
        findings(found)
        | {"ψ": {(p.name, "ψ"): _psi(printed[p.name], p) for p in profiles if p.name in printed}},
        {"": chart},
    )


def _type_i_above(psi: float) -> str:
    """The paper's own exceptions to what it finds."""
    printed = (r["psi"] for r in published.table("agentp-table-9") if r["aliasing_type"] == "I")
    above = sorted((each for each in printed if float(each) > psi), key=float)
    mazes = "a type I maze" if len(above) == 1 else "type I mazes"
    return f"Its own Table 9 has {mazes} at {listed(above)}."
