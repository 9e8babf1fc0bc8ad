"""`mass.save`: a maze or a model into a file from which `mass.load` reads it back."""

from os import PathLike
from pathlib import Path

from mass.errors import MazeError, blaming, brief
from mass.maze.maze import Maze
from mass.maze.write import encode
from mass.pomdp.named import POMDPModel
from mass.utils.files import check_output, write


def save(
    maze: Maze | POMDPModel,
    path: str | PathLike[str],
    dialect: str | None = None,
    *,
    force: bool = False,
) -> list[str]:
    """Write a maze or a model to a file. Returns notes on anything that the file cannot keep.

    Args:
        maze: The maze, or the model.
        path: The file to write. A model's ends in .POMDP.
        dialect: A maze's format. By default an image extension gives a bitmap, .csv and .tsv a
            numeric grid, and .txt, .map, .maze or none the native form.
        force: Overwrite a file that holds something else.

    >>> import mass
    >>> mass.save(mass.load("maze4"), "maze4.txt", "xcsf")
    []
    >>> mass.load("maze4.txt").dialect
    'xcsf'
    """
    path = Path(path)
    if isinstance(maze, POMDPModel):
        from mass.pomdp.cassandra.writer import pomdp_text

        if dialect:
            raise MazeError("dialect does not apply to a POMDP model")
        check_output(path, [".pomdp"])
        text, notes = pomdp_text(maze)
        write(path, text, force=force)
        return notes
    if not isinstance(maze, Maze):
        raise MazeError(f"only a maze or a POMDP model can be saved, not {brief(maze)}")
    if not isinstance(dialect, str | None):
        raise MazeError(f"dialect must be text, not {brief(dialect)}")
    suffix = check_output(path)
    with blaming(str(path)):
        data, notes = encode(maze, dialect, suffix)
    write(path, data, force=force)
    return notes
