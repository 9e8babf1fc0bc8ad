"""`mass.render`: mazes as a drawing that can be shown or saved."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from mass.defaults import Map
from mass.errors import MazeError, hint
from mass.maze.sources import Source
from mass.measures.options import RENDERING, Rendering, rendering_for
from mass.problem.problem import MazeProblem, Problem
from mass.problem.sources import Subject, problems_of
from mass.show.maps.diagram import Diagram
from mass.show.maps.layout import contact_sheet, figure, stacked
from mass.show.maps.picture import Picture, plain_picture
from mass.show.maps.scene import Scene, png_bytes, svg_text
from mass.show.maps.text import plain_text
from mass.show.wording.phrases import listed
from mass.show.wording.subjects import chosen_conditions, conditions_text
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

    def __init__(self, pictures: Sequence[Picture | Diagram]) -> None:
        if not pictures:
            raise MazeError("no maze to draw")
        self._pictures = [each for each in pictures if isinstance(each, Picture)]
        self._diagrams = [each for each in pictures if isinstance(each, Diagram)]

    def captioned(self, sentence: str) -> Drawing:
        """The same pictures, with this before their captions."""
        return Drawing(
            [
                replace(p, caption=f"{printable(sentence)} {p.caption}".rstrip())
                for p in self._pictures
            ]
        )

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return png_bytes(self._scene())

    def svg(self) -> str:
        """The text of an SVG file."""
        if self._diagrams:
            return svg_text(
                self._scene(), f"{listed((each.name for each in self._diagrams), 3)}: controller"
            )
        first = self._pictures[0]
        count = len(self._pictures)
        subject = first.maze.name if count == 1 else f"{count} mazes"
        return svg_text(self._scene(), f"{subject}: {first.map}")

    def text(self) -> str:
        """The drawing as plain text."""
        if self._diagrams:
            return "\n".join(each.text() for each in self._diagrams)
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
        if self._diagrams:
            return stacked([each.scene() for each in self._diagrams], 0, 0)
        if len(self._pictures) == 1:
            return figure(self._pictures[0]).scene
        check_sheet(len(self._pictures))
        return contact_sheet(self._pictures)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        from rich.text import Text

        from mass.show.maps.terminal import picture_view

        if self._diagrams:
            yield Text(self.text().rstrip())
        for index, picture in enumerate(self._pictures):
            if index:
                yield ""
            yield picture_view(picture, options.max_width)


@takes(*RENDERING)
def render(
    mazes: Subject | Source | Iterable[Subject | Source],
    map: Map | Policy = "maze",
    **options: Any,
) -> Drawing:
    """Draw a maze, or several on one sheet.

    Args:
        mazes: A maze, a path or a built-in name, or several of them.
        map: What to show: "maze", "steps", "aliasing", "policy", "memoryless", "stochastic",
            "q-values" or "q-steps". Or a policy, whose moves are drawn as arrows. The Q-learner
            that is drawn is the median one, and the same as that of `mass.analyze`. Or
            "controller", the smallest that is optimal, which a POMDP has too.
        **options: Listed here by `takes`.

    >>> import mass
    >>> print(mass.render("woods100", "steps").text(), end="")
    # # # # # # # # #
    # 3 2 1 F 1 2 3 #
    # # # # # # # # #
    """
    rendering = rendering_for(map, options)
    problems = problems_of(mazes, options)
    return Drawing([picture_of(problem, map, rendering) for problem in problems])


def picture_of(problem: Problem, map: Map | Policy, rendering: Rendering) -> Picture | Diagram:
    if map == "controller":
        return _diagram_of(problem, rendering)
    problem = MazeProblem.required(problem, "only a maze can be drawn")
    maze = problem.maze
    q_learner = rendering.q_learner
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


def _diagram_of(problem: Problem, rendering: Rendering) -> Diagram:
    from mass.measures.memory.smallest import smallest_controller, standing

    found = smallest_controller(problem, rendering.tolerating)
    maze = problem.maze if isinstance(problem, MazeProblem) else None
    known = standing(found.bounds, found.tolerance)
    conditions = conditions_text(chosen_conditions(problem))
    return Diagram(problem.name, found.rules, known, maze, problem.is_estimated, conditions)


def check_sheet(count: int) -> None:
    if count > _MOST_ON_A_SHEET:
        raise MazeError(f"a contact sheet holds up to {_MOST_ON_A_SHEET:,} mazes, not {count:,}")
