"""`mass.render`: mazes as a drawing that can be shown or saved."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from mass.defaults import Map
from mass.errors import MazeError, hint
from mass.maze.maze import Maze
from mass.maze.sources import Source
from mass.measures.options import RENDERING, QLearner, q_learner_for
from mass.problem.problem import MazeProblem, Problem
from mass.problem.sources import problems_of
from mass.show.maps.layout import contact_sheet, figure
from mass.show.maps.picture import Picture, plain_picture
from mass.show.maps.scene import Scene, png_bytes, svg_text
from mass.show.maps.text import plain_text
from mass.utils.escaping import printable
from mass.utils.files import check_output, write
from mass.utils.options import takes
from mass.utils.seeding import Use, stream

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

    from mass.learners.scoring.callables import Policy

SUFFIXES = (".png", ".svg", ".txt")
_MOST_ON_A_SHEET = 1000


class Drawing:
    """What `mass.render` returns: one maze's map, or a sheet of several.

    Jupyter and `rich.print` can show it.

    >>> import mass
    >>> drawing = mass.render("woods101", "steps")
    >>> drawing.svg()[:4]
    '<svg'
    >>> drawing.save("woods101.png")
    """

    def __init__(self, pictures: Sequence[Picture]) -> None:
        if not pictures:
            raise MazeError("no maze to draw")
        self._pictures = pictures

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return png_bytes(self._scene())

    def svg(self) -> str:
        """The text of an SVG file."""
        first = self._pictures[0]
        count = len(self._pictures)
        subject = first.maze.name if count == 1 else f"{count} mazes"
        return svg_text(self._scene(), f"{subject}: {first.map}")

    def text(self) -> str:
        """The drawing as plain text."""
        if len(self._pictures) == 1:
            return plain_text(self._pictures[0])
        return "\n".join(
            ("" if picture.map == "maze" else f"; name: {printable(picture.maze.name)}\n")
            + plain_text(picture)
            for picture in self._pictures
        )

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a .png, .svg or .txt file. One that holds something else is kept unless `force`."""
        suffix = check_output(Path(path), SUFFIXES)
        as_text = self.svg if suffix == ".svg" else self.text
        write(Path(path), self.png() if suffix == ".png" else as_text(), force=force)

    def _scene(self) -> Scene:
        if len(self._pictures) == 1:
            return figure(self._pictures[0]).scene
        check_sheet(len(self._pictures))
        return contact_sheet(self._pictures)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        from mass.show.maps.terminal import picture_view

        for index, picture in enumerate(self._pictures):
            if index:
                yield ""
            yield picture_view(picture, options.max_width)


@takes(*RENDERING)
def render(
    mazes: Maze | Source | Iterable[Maze | Source],
    map: Map | Policy = "maze",
    **options: Any,
) -> Drawing:
    """Draw a maze, or several on one sheet.

    Args:
        mazes: A maze, a path or a built-in name, or several of them.
        map: What to show: "maze", "steps", "aliasing", "policy", "memoryless", "stochastic",
            "q-values" or "q-steps". Or a policy, whose moves are drawn as arrows. The Q-learner
            that is drawn is the median one, and the same as that of `mass.analyze`.
        **options: Listed here by `takes`.

    >>> import mass
    >>> print(mass.render("woods100", "steps").text(), end="")
    # # # # # # # # #
    # 3 2 1 F 1 2 3 #
    # # # # # # # # #
    """
    q_learner = q_learner_for(map, options)
    problems = problems_of(mazes, options)
    return Drawing([picture_of(problem, map, q_learner) for problem in problems])


def picture_of(problem: Problem, map: Map | Policy, q_learner: QLearner) -> Picture:
    problem = MazeProblem.required(problem, "only a maze can be drawn")
    maze = problem.maze
    if callable(map):
        from mass.show.maps.trials import policy_picture

        return policy_picture(maze, problem.world, map, stream(q_learner.seed, Use.MEASURING))
    if map not in get_args(Map):
        raise MazeError(f"no map {map!r}{hint(map, get_args(Map))}")
    if map == "maze":  # The plain layout needs no kernels, and so no wait for them.
        return plain_picture(maze)
    from mass.show.maps.maps import Atlas

    picture: Picture = getattr(Atlas(maze, problem.world, q_learner), map.replace("-", "_"))()
    return picture


def check_sheet(count: int) -> None:
    if count > _MOST_ON_A_SHEET:
        raise MazeError(f"a contact sheet holds up to {_MOST_ON_A_SHEET:,} mazes, not {count:,}")
