"""`mass.export`."""

from os import PathLike
from pathlib import Path
from typing import Final, Literal

from mass.defaults import DISCOUNT, Export, Slip
from mass.errors import MazeError, blaming, hint
from mass.maze.maze import Maze
from mass.maze.noise import noise_of
from mass.maze.sources import Source, as_maze
from mass.utils.files import check_output, writing

SUFFIXES: Final[dict[Export, tuple[str, ...]]] = {
    "transitions": (".csv", ".npz"),
    "graphml": (".graphml", ".xml"),
    "pomdp": (".pomdp",),
}
_MOST_CELLS_IN_GRAPHML: Final = 250_000  # networkx takes some kilobytes a cell


def export(
    maze: Maze | Source,
    path: str | PathLike[str],
    to: Export | None = None,
    *,
    by: Literal["percept", "cell"] = "percept",
    discount: float = DISCOUNT,
    first_look: bool = False,
    effector_noise: float = 0,
    detector_noise: float = 0,
    slip: Slip = "any",
    reachable_only: bool = False,
    force: bool = False,
) -> None:
    """Write a maze for another tool, as a transition matrix, a graph or a POMDP.

    Args:
        maze: A maze, or a path or name for `mass.load`.
        path: The file to write.
        to: "transitions" (.csv or .npz), "graphml" or "pomdp". By default the extension decides.
        by: Whether the transitions are between percepts or between cells.
        discount: The POMDP's discount.
        first_look: Whether the POMDP begins with a free step that shows the first percept.
        effector_noise: The chance that a move is replaced by a random one.
        detector_noise: The chance that each attribute of a percept shows another kind.
        slip: Where effector noise sends a move: to "any", or "sideways".
        reachable_only: Leave cells that cannot reach food out of the POMDP, not refuse the maze.
        force: Overwrite a file that holds something else.

    >>> import mass, pathlib
    >>> mass.export("woods100", "moves.csv", by="cell")
    >>> pathlib.Path("moves.csv").read_text().splitlines()[:2]
    ['row,column,move,next_row,next_column,probability', '1,1,N,1,1,1.0']
    """
    path = Path(path)
    to, suffix = choose_format(path, to)
    noise = noise_of(effector_noise, detector_noise, slip)
    if to == "graphml" and noise.is_present:
        raise MazeError("the graph assumes no noise; the transitions and the POMDP can hold it")
    maze = as_maze(maze)
    if to == "graphml" and maze.cells.size > _MOST_CELLS_IN_GRAPHML:
        raise MazeError(
            f"too large for GraphML: the limit is {_MOST_CELLS_IN_GRAPHML:,} cells; the "
            "transitions by cell, as .npz, hold the same moves"
        )
    if to == "pomdp":
        from mass.exporting.pomdp import pomdp_lines

        with blaming(maze.name):
            lines = pomdp_lines(maze, discount, first_look, reachable_only, noise)
    with writing(path, force=force) as stream:
        if to == "pomdp":
            stream.writelines(f"{line}\n".encode() for line in lines)
        elif to == "graphml":
            from mass.exporting.graphml import write_graphml

            write_graphml(maze, stream)
        else:
            from mass.exporting.transitions import write_csv, write_npz

            (write_csv if suffix == ".csv" else write_npz)(maze, by, stream, noise)


def choose_format(path: Path, to: Export | None) -> tuple[Export, str]:
    """The format and the extension of an output path that can be written."""
    if to is not None and to not in SUFFIXES:
        raise MazeError(f"no export {to!r}{hint(to, SUFFIXES)}")
    allowed = {suffix: each for each in SUFFIXES for suffix in SUFFIXES[each] if to in (None, each)}
    suffix = check_output(path, list(allowed))
    return allowed[suffix], suffix
