"""The cells of a picture, with their labels, partitions and edge."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from mass.errors import MazeError
from mass.maze.cells import EAST_PARTITION, FOOD, SOUTH_PARTITION, WALL, Grid, is_walled
from mass.show.maps import glyphs
from mass.show.maps.picture import INK, INKS, PALETTE, PAPER, RULE, STUCK, Picture
from mass.show.maps.scene import Label, Line, Point, Raster, Scene, Shape, box, text_width

EDGE = 10  # Room all round the cells for a wall, or for the signs of wrapping.
LONGEST_SIDE = 16_384
_ROOMY = 44
_ROOMY_FOR_COEFFICIENTS = 96
_LEAST_FOR_SIGNS, _LEAST_FOR_ARROWS, _LEAST_FOR_COEFFICIENTS = 10, 18, 72
_LEAST_FONT = 8
_MOST_BEACONS = 100


@dataclass(frozen=True)
class Board:
    """A picture at some size, with the top left corner of its cells at (0, 0)."""

    picture: Picture
    side: int  # of a cell

    @classmethod
    def fitting(cls, picture: Picture, room: int) -> "Board":
        """The largest useful board within so many pixels, but with at least one for each cell."""
        maze = picture.maze
        if max(maze.cells.shape) > LONGEST_SIDE:
            raise MazeError(f"too long to draw: the limit is {LONGEST_SIDE:,} cells a side")
        side = room // max(maze.cells.shape)
        if picture.coefficients and side >= _LEAST_FOR_COEFFICIENTS:
            return cls(picture, min(side, _ROOMY_FOR_COEFFICIENTS))
        return cls(picture, int(np.clip(side, 1 if maze.partitions is None else 3, _ROOMY)))

    @property
    def width(self) -> int:
        return self.side * int(self.picture.shades.shape[1])

    @property
    def height(self) -> int:
        return self.side * len(self.picture.shades)

    @property
    def has_signs(self) -> bool:
        return self.side >= _LEAST_FOR_SIGNS

    @property
    def has_coefficients(self) -> bool:
        return bool(self.picture.coefficients) and self.side >= _LEAST_FOR_COEFFICIENTS

    @property
    def has_arrows(self) -> bool:
        return self.picture.arrows is not None and self.side >= _LEAST_FOR_ARROWS

    @property
    def font_size(self) -> int:
        """The size at which the longest number fits its cell, or 0 if that is too small to read."""
        widest = text_width("0" * self.picture.longest_label(), 1)
        size = int(min(0.42 * self.side + 2, 0.82 * self.side / widest, 18))
        return size if self.picture.numbers is not None and size >= _LEAST_FONT else 0

    def framed(self, zoom: float = 1) -> Scene:
        """The board alone, with room for its edge."""
        cells = Scene(self.width, self.height, [*self.shapes()]).zoomed(zoom)
        return Scene(cells.width + 2 * EDGE, cells.height + 2 * EDGE, [], [((EDGE, EDGE), cells)])

    def shapes(self) -> Iterator[Shape]:
        picture = self.picture
        walls = picture.maze.partitions
        yield from self._edge()
        if self.has_signs:
            yield Raster(0, 0, self.width, self.height, picture.shades)
            yield from self._contents()
            yield from self._rules()
            if walls is not None:
                yield from self._partitions(walls)
        else:
            shades = picture.shades if walls is None else self._with_partitions(walls)
            yield Raster(0, 0, self.width, self.height, shades)
        if not self.font_size and self.side < _LEAST_FOR_ARROWS:
            yield from self._beacons()
        size = max(self.side, _LEAST_FOR_SIGNS)
        for x, y in starmap(self.centre, picture.maze.starts or ()):
            yield from glyphs.start_frame(x - size / 2, y - size / 2, size)

    def centre(self, row: int, column: int) -> Point:
        return (column + 0.5) * self.side, (row + 0.5) * self.side

    def _contents(self) -> Iterator[Shape]:
        picture, side, size = self.picture, self.side, self.font_size
        for (row, column), shade in np.ndenumerate(picture.shades):
            centre = self.centre(row, column)
            ink = INKS[shade]
            # A stuck cell shows its move if it has one, since that is why it is stuck.
            if shade in glyphs.MARKED_SHADES and not (shade == STUCK and self.has_arrows):
                yield from glyphs.mark(int(shade), centre, side)
            elif size and picture.numbers is not None and picture.numbers[row, column]:
                yield Label(centre, str(picture.numbers[row, column]), size, ink)
            elif self.has_arrows and picture.arrows is not None and picture.arrows[row, column]:
                if picture.coefficients and self.has_coefficients:
                    state = int(picture.coefficients.state[row, column])
                    yield from glyphs.coefficients(picture.coefficients, state, centre, side)
                else:
                    bits = int(picture.arrows[row, column])
                    chances = None if picture.chances is None else picture.chances[row, column]
                    yield from glyphs.arrows(bits, picture.maze.moves, centre, side, ink, chances)

    def _rules(self) -> Iterator[Shape]:
        colour, width = (PALETTE[WALL], 1.5) if self.has_coefficients else (RULE, 0.5)
        for x in range(self.side, self.width, self.side):
            yield Line((x, 0), (x, self.height), colour, width)
        for y in range(self.side, self.height, self.side):
            yield Line((0, y), (self.width, y), colour, width)

    def _partitions(self, walls: Grid) -> Iterator[Shape]:
        side = self.side
        thick = max(2, self.side / 9)
        for row, column in np.argwhere(walls).tolist():
            left, top = column * side - thick / 2, row * side - thick / 2
            # One on the seam of a torus shows at both edges.
            if walls[row, column] & EAST_PARTITION:
                for x in {(column + 1) * side, (column + 1) * side % self.width}:
                    yield box(x - thick / 2, top, thick, side + thick, PALETTE[WALL])
            if walls[row, column] & SOUTH_PARTITION:
                for y in {(row + 1) * side, (row + 1) * side % self.height}:
                    yield box(left, y - thick / 2, side + thick, thick, PALETTE[WALL])

    def _with_partitions(self, walls: Grid) -> Grid:
        """The board in pixels, with a cell's last row or column dark where it has a partition."""
        rows, columns = walls.shape
        pixels = np.empty((rows, self.side, columns, self.side), np.uint8)
        pixels[:] = self.picture.shades[:, None, :, None]
        by_cell = pixels.transpose(0, 2, 1, 3)
        by_cell[walls & EAST_PARTITION > 0, :, -1] = WALL
        by_cell[walls & SOUTH_PARTITION > 0, -1, :] = WALL
        return pixels.reshape(self.height, self.width)

    def _beacons(self) -> Iterator[Shape]:
        """Food and enemies drawn larger than their cells, so that they show. Only if few."""
        cells = self.picture.maze.cells
        if np.count_nonzero(cells >= FOOD) <= _MOST_BEACONS:
            size = max(10, self.side, max(self.width, self.height) / 70)
            for row, column in np.argwhere(cells >= FOOD).tolist():
                kind = int(cells[row, column])
                centre = self.centre(row, column)
                yield glyphs.token(kind, centre, 1.4 * size, PAPER)
                yield glyphs.token(kind, centre, size)

    def _edge(self) -> Iterator[Shape]:
        maze = self.picture.maze
        if not maze.toroidal:
            thick = 0 if is_walled(maze.cells) else int(np.clip(self.side / 7, 2, EDGE - 3))
            size = self.width + 2 * thick, self.height + 2 * thick
            yield box(-thick, -thick, *size, PALETTE[WALL])
            return
        weight = float(np.clip(max(self.width, self.height) / 450, 1.5, 5))
        gap = 1 + weight
        width = self.width
        height = self.height
        for y, outward in ((0, -1), (height, 1)):
            yield from glyphs.dashes((0, y + outward * gap), (width, y + outward * gap), weight)
            yield from glyphs.arrow((width / 2, y), (width / 2, y + outward * EDGE), 7, INK)
        for x, outward in ((0, -1), (width, 1)):
            yield from glyphs.dashes((x + outward * gap, 0), (x + outward * gap, height), weight)
            yield from glyphs.arrow((x, height / 2), (x + outward * EDGE, height / 2), 7, INK)
