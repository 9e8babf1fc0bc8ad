"""`mass.export`: a maze as a transition matrix, a graph or a POMDP, and plans as controllers."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Final, Literal

import numpy as np

from mass.controller.controller import Controller
from mass.defaults import Export
from mass.errors import MazeError, blaming, hint
from mass.exporting.options import EXPORTING, Exporting, checked_for
from mass.exporting.saving import save
from mass.maze.cells import move_names
from mass.maze.maze import Maze
from mass.maze.noise import Noise
from mass.maze.sources import Source
from mass.pomdp.named import POMDPModel, model_under
from mass.problem.conditions import CONDITIONS, MODEL_RULES, Conditions
from mass.problem.problem import FiniteProblem, MazeProblem, ModelProblem, Problem
from mass.problem.sources import Subject, conditions_among, modelled, problem_of
from mass.utils.escaping import printable
from mass.utils.files import check_output, writing
from mass.utils.interrupts import guarding
from mass.utils.options import Keywords, takes

SUFFIXES: Final[dict[Export, tuple[str, ...]]] = {
    "transitions": (".csv", ".npz"),
    "graphml": (".graphml", ".xml"),
    "pomdp": (".pomdp",),
    "controller": (".json", ".dot", ".gv", ".pg"),
}
_MOST_CELLS_IN_GRAPHML: Final = 250_000  # networkx takes some kilobytes a cell

_ROWS_AT_ONCE = 100_000


@takes(*EXPORTING)
def export(
    maze: Subject | Source,
    path: str | PathLike[str],
    to: Export | None = None,
    *,
    force: bool = False,
    **options: Any,
) -> Controller | None:
    """Write a maze as a transition matrix, a graph or a POMDP, or the best plan as a controller.

    An option that the chosen form cannot hold is refused. A maze's POMDP has the `discount` 0.95
    by default, and `first_look` begins it with a free step. A controller is the solver's plan, or
    with `memory` the smallest that is optimal. It is returned as it was written, and its `notes`
    say if the file holds less than that.

    Args:
        maze: A maze, or a path or name for `mass.load`. A POMDP and a controller can also be
            made of any model, or of a Gymnasium environment.
        path: The file to write.
        to: "transitions" (.csv or .npz), "graphml", "pomdp" or "controller" (.json, .dot, .gv or
            .pg). By default the extension decides.
        force: Overwrite a file that holds something else.
        **options: Listed here by `takes`.

    >>> import mass, pathlib
    >>> mass.export("woods100", "moves.csv", by="cell")
    >>> pathlib.Path("moves.csv").read_text().splitlines()[:2]
    ['row,column,move,next_row,next_column,probability', '1,1,N,1,1,1.0']
    """
    path = Path(path)
    to, suffix = choose_format(path, to)
    exporting = checked_for(to, options)
    if to == "controller":
        return _export_plan(problem_of(maze, options), path, exporting, force)
    origin = modelled(maze, options)
    if to == "pomdp" and isinstance(origin, POMDPModel):
        save_model(origin, path, options, force)
        return None
    of_maze = {k: v for k, v in conditions_among(options).items() if k not in MODEL_RULES}
    problem = MazeProblem.required(problem_of(origin, of_maze), f"--to {to} needs a maze")
    if to == "graphml" and problem.maze.cells.size > _MOST_CELLS_IN_GRAPHML:
        raise MazeError(
            f"too large for GraphML: the limit is {_MOST_CELLS_IN_GRAPHML:,} cells; the "
            "transitions by cell, as .npz, hold the same moves"
        )
    if to == "pomdp":
        from mass.exporting.pomdp import DISCOUNT, pomdp_lines

        chosen = Conditions.among(options)
        discount = DISCOUNT if chosen.discount is None else chosen.discount
        with blaming(problem.name):
            lines = pomdp_lines(problem, discount, chosen.first_look)
        _write_lines(path, lines, force)
        return None
    with writing(path, force=force) as stream:
        if to == "graphml":
            write_graphml(problem.maze, stream)
        else:
            write = write_csv if suffix == ".csv" else write_npz
            write(problem.maze, exporting.by, stream, problem.noise)
    return None


def save_model(model: POMDPModel, path: Path, options: Keywords, force: bool) -> list[str]:
    """Write it as the conditions change it, and give the notes of `save`."""
    conditions = Conditions.among(options)
    with blaming(model.name):
        others = [each for each in CONDITIONS if each not in MODEL_RULES]
        conditions.refuse(others, f"does not apply to {ModelProblem.described}")
        model = model_under(model, **conditions.model_rules())
    return save(model, path, force=force)


@guarding()
def _export_plan(problem: Problem, path: Path, exporting: Exporting, force: bool) -> Controller:
    from mass.controller.document import json_lines
    from mass.exporting.graphs import diagram, policy_graph
    from mass.exporting.plans import best_controller
    from mass.measures.memory.smallest import smallest_controller

    with blaming(problem.name):
        problem = FiniteProblem.required(problem, "a plan needs a known model")
        if exporting.memory:
            controller, *_, spec = smallest_controller(problem, exporting)
        else:
            controller, spec = best_controller(problem, exporting.effort)
        if path.suffix.lower() == ".json":
            lines = json_lines(controller)
        elif path.suffix.lower() == ".pg":
            controller, lines = policy_graph(controller, problem, spec)
        else:
            controller, lines = diagram(controller)
    _write_lines(path, lines, force)
    return controller


def _write_lines(path: Path, lines: Iterable[str], force: bool) -> None:
    with writing(path, force=force) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def choose_format(path: Path, to: Export | None) -> tuple[Export, str]:
    """The format and the extension of an output path that can be written."""
    if to not in (None, *SUFFIXES):
        raise MazeError(f"no export {to!r}{hint(to, SUFFIXES)}")
    allowed = {suffix: each for each in SUFFIXES for suffix in SUFFIXES[each] if to in (None, each)}
    suffix = check_output(path, list(allowed))
    return allowed[suffix], suffix


def write_csv(maze: Maze, by: Literal["percept", "cell"], stream: BinaryIO, noise: Noise) -> None:
    """A row for each transition that can happen. No field holds a comma or a user's text."""
    matrix = maze.transition_matrix(by, None, **noise._asdict()).tocoo()
    moves = move_names(maze.moves)
    labels = [
        label if isinstance(label, str) else "{},{}".format(*label)
        for label in maze.transition_labels(by, detector_noise=noise.detector_noise)
    ]
    ends = (
        ("percept", "next_percept") if by == "percept" else ("row,column", "next_row,next_column")
    )
    stream.write("{},move,{},probability\n".format(*ends).encode())
    for first in range(0, matrix.nnz, _ROWS_AT_ONCE):
        block = (
            each[first : first + _ROWS_AT_ONCE].tolist() for each in (*matrix.coords, matrix.data)
        )
        lines = (
            f"{labels[row // len(moves)]},{moves[row % len(moves)]},{labels[column]},{chance}\n"
            for row, column, chance in zip(*block, strict=True)
        )
        stream.write("".join(lines).encode())


def write_npz(maze: Maze, by: Literal["percept", "cell"], stream: BinaryIO, noise: Noise) -> None:
    """What `scipy.sparse.save_npz` writes, with the labels and the moves beside it."""
    matrix = maze.transition_matrix(by, None, **noise._asdict())
    np.savez_compressed(
        stream,
        format=np.array(b"csr"),
        shape=np.array(matrix.shape),
        data=matrix.data,
        indices=matrix.indices,
        indptr=matrix.indptr,
        _is_array=np.array(True),
        labels=np.array(maze.transition_labels(by, detector_noise=noise.detector_noise)),
        moves=np.array(move_names(maze.moves)),
    )


def write_graphml(maze: Maze, stream: BinaryIO) -> None:
    import networkx as nx

    graph = maze.graph()
    graph.graph["name"] = printable(maze.name)  # XML cannot hold control characters.
    for (row, column), attributes in graph.nodes(data=True):
        attributes.update(row=row, column=column)
    nx.write_graphml_xml(nx.relabel_nodes(graph, lambda cell: "{},{}".format(*cell)), stream)
