"""AgentP on generated mazes: Tables 13 to 16. The paper's own are lost, so these use ours."""

from collections.abc import Iterable, Sequence
from statistics import mean, stdev
from typing import Final

from mass.experiments.results import Result, by_task
from mass.papers import published
from mass.papers.agreement import Pair, claim_of_all, like_mean, like_share, unpublished
from mass.papers.exhibit import Exhibit, Pairs, findings, side_by_side
from mass.papers.studies import MODES, Studies, protocol_of
from mass.show.wording.phrases import type_name

OTHER_MAZES: Final = "The mazes are not the same, and the paper does not say how open its own were."
ALIAS_SET: Final = """The paper's mazes are lost. Ours are the alias-10x10 set, made to the same
    design: twenty 10×10 tori of each aliasing type."""
_SOLVED: Final = """A run has solved a maze if its c is at most φ′, or what AgentP scores with a
    perfect map where that is more."""


def select(results: Iterable[Result], agent: str, kind: str | None = None) -> list[Result]:
    return [r for r in results if r.agent == agent and kind in (None, r.aliasing_type)]


def _is_solved(result: Result) -> bool:
    return result.solved_runs == result.runs


def table_13(studies: Studies) -> Exhibit:
    pairs, by_valency = {}, {}
    for row in published.table("agentp-table-13"):
        own = select(studies.alias, row["agent"], row["aliasing_type"])
        pair = like_share(
            int(row["solved"]), int(row["mazes"]), sum(map(_is_solved, own)), len(own)
        )
        pairs[type_name(row["aliasing_type"]), MODES[row["agent"]]] = pair.because(OTHER_MAZES)
    for valency in sorted({result.max_valency or 1 for result in studies.alias}):
        for agent, mode in MODES.items():
            own = [r for r in select(studies.alias, agent) if r.max_valency == valency]
            solved = sum(map(_is_solved, own))
            by_valency[str(valency), mode] = unpublished(solved, out_of=len(own))
    type_i = [_is_solved(result) for result in studies.alias if result.aliasing_type == "I"]
    always = claim_of_all(type_i, "mazes and modes").because(
        """Ours can close a run of look-alike cells into a loop, whatever their aliasing type, so
        its failures follow valency."""
    )
    return side_by_side(
        f"Mazes solved in every run. {ALIAS_SET} {protocol_of(studies.alias)} {_SOLVED}",
        {"": pairs}
        | findings({"Type I mazes are always solved": always})
        | {"Ours, by the maze's highest valency": by_valency},
    )


def table_14(studies: Studies) -> Exhibit:
    rows, pairs = published.table("agentp-table-14"), {}
    unsolved = [result for result in studies.alias if not _is_solved(result)]
    total = sum(int(r["mazes"]) for r in published.table("agentp-table-13")) // len(MODES)
    for agent, mode in MODES.items():
        theirs = sum(row["agent"] == agent for row in rows)
        counts = theirs, total, len(select(unsolved, agent)), len(select(studies.alias, agent))
        pairs["mazes not solved in every run", mode] = like_share(*counts).because(OTHER_MAZES)
        pairs["their c / φ′", mode] = _excess(rows, unsolved, agent)
    return side_by_side(
        f"""c is mean ± standard deviation, and a blank means solved in every run. {ALIAS_SET}
        {protocol_of(studies.alias)} {_SOLVED}""",
        {"": pairs, "The paper's mazes": _their_mazes(rows), "Our mazes": _our_mazes(unsolved)},
    )


def table_15(studies: Studies) -> Exhibit:
    pairs = {}
    for row in published.table("agentp-table-15"):
        own = select(studies.alias, row["agent"], row["aliasing_type"])
        pair = like_mean(row["rules"], None, [mean(r.values("rules")) for r in own], 0, len(own))
        pairs[type_name(row["aliasing_type"]), MODES[row["agent"]]] = pair.because(
            f"A solved maze has a rule for each possible move. {OTHER_MAZES}"
        )
    return side_by_side(
        f"""Mean rules, ± their standard deviation between mazes. {ALIAS_SET}
        {protocol_of(studies.alias)}""",
        {"": pairs},
    )


def table_16(studies: Studies) -> Exhibit:
    return side_by_side(
        f"""The paper's six mazes, of up to 30×30, are lost. Ours are the large set: 18 tori of
        20×20 to 30×30. With so few mazes, only a great difference would show.
        {protocol_of(studies.large)} {_SOLVED}""",
        {
            "": large_pairs(studies.large),
            "The paper's mazes": _their_mazes(published.table("agentp-table-16")),
            "Our mazes": _our_mazes(studies.large),
        },
    )


def large_pairs(results: Sequence[Result]) -> Pairs:
    pairs = {}
    for agent, mode in MODES.items():
        theirs, ours = solved_on_each_side(results, agent)
        pair = like_share(sum(theirs), len(theirs), sum(ours), len(ours))
        pairs["mazes solved in every run", mode] = pair.because(OTHER_MAZES)
        pairs["c / φ′", mode] = _excess(published.table("agentp-table-16"), results, agent)
    return pairs


def solved_on_each_side(results: Sequence[Result], agent: str) -> tuple[list[bool], list[bool]]:
    """Whether each of the paper's large mazes was solved in every run, and each of ours."""
    rows = published.table("agentp-table-16")
    theirs = [r["correctness"] == r["phi_prime"] for r in rows if r["agent"] == agent]
    return theirs, list(map(_is_solved, select(results, agent)))


def over_phi_prime(
    rows: Sequence[published.Row], results: Sequence[Result], agent: str
) -> tuple[list[float], list[float]]:
    """c / φ′ on each of the paper's mazes, and on each of ours."""
    theirs = [float(r["correctness"]) / float(r["phi_prime"]) for r in rows if r["agent"] == agent]
    ours = [each.mean for r in select(results, agent) if (each := r.correctness_over_phi_prime)]
    return theirs, ours


def _excess(rows: Sequence[published.Row], results: Sequence[Result], agent: str) -> Pair:
    theirs, ours = over_phi_prime(rows, results, agent)
    pair = like_mean(f"{mean(theirs):.2f}", f"{stdev(theirs):.2f}", ours, 2, len(theirs))
    return pair.because(f"{OTHER_MAZES} Nor does it say what a walk that never arrives counts as.")


def _their_mazes(rows: Sequence[published.Row]) -> Pairs:
    pairs = {(row["maze"], "φ′"): Pair(row["phi_prime"]) for row in rows}
    for row in rows:
        detail = f"±{row['correctness_sd']}" if "correctness_sd" in row else ""
        pairs[row["maze"], MODES[row["agent"]]] = Pair(row["correctness"], published_detail=detail)
    return pairs


def _our_mazes(results: Sequence[Result]) -> Pairs:
    pairs = {}
    for task, (first, *_) in by_task(results).items():
        pairs[task, "φ′"] = unpublished(first.phi_prime, ".2f", sampled=bool(first.phi_prime_error))
    for agent, mode in MODES.items():
        for result in select(results, agent):
            spread = result.correctness
            assert spread
            pairs[result.task, mode] = unpublished(spread.mean, ".2f", error=spread.sd or None)
    return pairs
