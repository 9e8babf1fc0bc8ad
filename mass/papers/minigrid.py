"""The optimum of each of Minigrid's tasks that fits, and the memory that it needs."""

from functools import partial
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, Final

from mass.errors import MazeError
from mass.measures.analysis import analyze
from mass.measures.pomdps import POMDPProfile
from mass.papers.exhibit import Exhibit
from mass.papers.studies import Studies
from mass.pomdp.enumeration import TooLargeError
from mass.pomdp.named import POMDPModel
from mass.show.tables.flat import flat
from mass.show.tables.pomdps import IN_STEPS
from mass.show.tables.table import Cell, Table, figures, words
from mass.show.wording import goals, memory
from mass.show.wording.glossary import POMDP_COLUMNS, in_brief
from mass.show.wording.phrases import ESTIMATE_NOTE, NOT_COMPUTED
from mass.solvers.controllers.formula import check_solver
from mass.utils.iterables import grouped
from mass.utils.parcels import Parcel
from mass.utils.processes import Died, Request, in_children
from mass.utils.progress import with_progress

EFFORT: Final = 2
_PREFIX: Final = "MiniGrid-"
_INTRODUCTION: Final = """
Each task of minigrid {version} whose ID begins with MiniGrid, as mass analyze --memory --effort
{effort} gives it: {fitting} of the {count} fit. Each has all of its actions, and its own
observation of the image, the direction and the mission. Steps are means over its starts, and a walk
that fails or is cut counts as the cap, which is the task's own limit."""
_NOTES: Final = (
    "states: with one for each kind of end. reward: what the optimum earns in Minigrid.",
    "Memory is needed barely where no policy without it is optimal, and yet one is within 0.1%.",
)


def check_minigrid() -> None:
    if find_spec("minigrid") is None:
        raise MazeError("minigrid needs the package of that name: pip install minigrid")
    check_solver("minigrid")


def task_ids() -> list[str]:
    import gymnasium

    import_module("minigrid")
    return [id for id in gymnasium.registry if id.startswith(_PREFIX)]


def measured(id: str, seed: int = 0) -> POMDPProfile | str:
    """A task's profile, or why it has none."""
    try:
        model = POMDPModel.from_gymnasium(f"minigrid:{id}", effort=EFFORT, seed=seed)
    except TooLargeError as error:
        return error.cause
    except MazeError as error:
        cause = error.__cause__  # Its text may name a file on this machine.
        return f"it cannot be run, and raises {type(cause).__name__}" if cause else str(error)
    return analyze(model, effort=EFFORT, memory=True, locations=False)


def minigrid(studies: Studies) -> Exhibit:
    ids = task_ids()
    prepare: Parcel[Any] = Parcel(lambda id: partial(measured, id, studies.seed), "minigrid")
    with in_children((Request(prepare, id) for id in ids), studies.jobs) as outcomes:
        found = dict(with_progress(outcomes, len(ids), "Analysing Minigrid"))
    for id, outcome in found.items():
        if isinstance(outcome, Died):
            raise MazeError(f"{id}: its process {outcome.cause}")
    return exhibit_of({id: found[id] for id in ids})


def exhibit_of(found: dict[str, POMDPProfile | str]) -> Exhibit:
    profiles = [each for each in found.values() if isinstance(each, POMDPProfile)]
    reasons = {id: each for id, each in found.items() if isinstance(each, str)}
    introduction = _INTRODUCTION.format(
        version=version("minigrid"), effort=EFFORT, fitting=len(profiles), count=len(found)
    )
    records: list[dict[str, Any]] = [
        *(flat(each) | {"does_not_fit": None} for each in profiles),
        *({"name": id, "does_not_fit": reason} for id, reason in reasons.items()),
    ]
    tables = {
        "Tasks that fit": _fitting(profiles),
        "The memory that they need": _memory_needed(profiles),
        "Tasks that do not fit": _unfitting(reasons),
    }
    return Exhibit(introduction, tables, Table.of_records(records).text("csv"))


def _fitting(profiles: list[POMDPProfile]) -> Table:
    earned = (goals.estimate(p, "optimal_value", Cell(p.optimal_value, ".3f")) for p in profiles)
    columns = [
        words("task", (each.name.removeprefix(_PREFIX) for each in profiles)),
        figures("states", (Cell(each.states, ",") for each in profiles)),
        figures("cap", (Cell(each.cap, ",") for each in profiles)),
        figures("reward", earned),
        *(figures(heading, map(cell_of, profiles)) for heading, cell_of in IN_STEPS.items()),
    ]
    notes = [" ".join([_NOTES[0], in_brief(POMDP_COLUMNS, IN_STEPS), _NOTES[1]])]
    if any(each.estimated for each in profiles):
        notes.append(ESTIMATE_NOTE)
    if not all(cell.is_computed for each in columns for cell in each.cells):
        notes.append(f"{NOT_COMPUTED}: not decided.")
    return Table(columns, notes)


def _memory_needed(profiles: list[POMDPProfile]) -> Table:
    columns = [
        words("task", (each.name.removeprefix(_PREFIX) for each in profiles)),
        *(figures(heading, map(cell_of, profiles)) for heading, cell_of in memory.COLUMNS.items()),
    ]
    return Table(columns, [in_brief(POMDP_COLUMNS, memory.COLUMNS), *memory.notes(profiles)])


def _unfitting(reasons: dict[str, str]) -> Table:
    """The CSV has each one's own evidence."""
    groups = grouped(reasons, lambda id: reasons[id].partition(", since")[0])
    tasks = (", ".join(id.removeprefix(_PREFIX) for id in ids) for ids in groups.values())
    return Table([words("why", groups), words("tasks", tasks)])
