"""Giving a picture's colours their meaning."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from mass.errors import MazeError
from mass.maze.cells import (
    EMPTY,
    FOOD,
    RENDERED,
    SECOND_WALL,
    WALL,
    Cell,
    Grid,
    edge_of,
    first_cell,
    is_food,
    is_wall,
)
from mass.maze.read.draft import ReadOptions, named_kinds
from mass.maze.read.refusals import MOST_LISTED, advice, listed, question

Colours = NDArray[np.uint8]  # red, green and blue, on the last axis

# By kind of cell. Not pure red or green, which other programs use for starts and goals.
COLOURS: Final = ("#ffffff", "#000000", "#6b4423", "#009e73", "#0072b2", "#d55e00")
_UNKNOWN: Final = 255
SMALLEST_FIGURE: Final = 24  # pixels along its longer side
_DARK = 96
MID_GREY = 128
LIGHT = 160
_TINT = 32  # A colour further than this from grey is neither dark nor light.
_ROS_UNKNOWN = 205
_ROS_FREE = 254
_MOST_EXACT = 4  # More unknown colours than this are likely to be blur.
# How far a figure's colour may lie from a known one, and from one that was named by eye.
_NEAR = 20
_ROUGHLY = 72


def tint(colours: Colours) -> Grid:
    """How far each colour is from grey."""
    return np.asarray(_across_channels(np.maximum, colours) - _across_channels(np.minimum, colours))


def _across_channels(pick: np.ufunc, colours: Colours) -> Grid:
    """As `pick.reduce`, which is slow along so short an axis."""
    return np.asarray(pick(pick(colours[..., 0], colours[..., 1]), colours[..., 2]))


def shades(colours: Colours) -> Grid:
    """Wall where dark, empty where light, and unknown where coloured or in between."""
    high, low = _across_channels(np.maximum, colours), _across_channels(np.minimum, colours)
    cells = np.full(high.shape, _UNKNOWN, np.uint8)
    cells[high <= _DARK] = WALL
    cells[low >= LIGHT] = EMPTY
    cells[high - low > _TINT] = _UNKNOWN
    return cells


def kinds_of(
    colours: Colours, goals: Sequence[Cell], options: ReadOptions, notes: list[str], *, exact: bool
) -> Grid:
    """The kind of each cell by its colour, which in a figure need not be `exact`."""
    cells = shades(colours)
    named = _named_colours(options)
    unnamed = np.ones(cells.shape, bool)
    for palette in [COLOURS] if exact else [COLOURS, RENDERED]:
        for kind, colour in list(enumerate(palette))[SECOND_WALL:]:
            cells[_within(colours, colour, 0 if exact else _NEAR)] = kind
    for slack in (0,) if exact else (_ROUGHLY, _NEAR, 0):  # The nearest name has the last word.
        for colour, kind in named.items():
            is_grey = len(set(ImageColor.getrgb(colour)[:3])) == 1
            matches = _within(colours, colour, min(slack, _NEAR) if is_grey else slack)
            if slack > _NEAR and not is_grey:
                matches &= tint(colours) > _TINT
            cells[matches] = kind
            unnamed[matches] = False
    for row, column in goals:  # The goal may be marked in any colour.
        place = np.s_[row : row + 1, column : column + 1]
        cells[place][cells[place] == _UNKNOWN] = EMPTY
        unnamed[place] = False
    _settle_greys(colours, cells, unnamed, notes, exact=exact)
    if (cells == _UNKNOWN).any():
        raise _unknown_colours(colours, cells, named, options, exact=exact)
    return cells


def is_named_wall(colour: Colours, options: ReadOptions) -> bool:
    walls = (name for name, kind in _named_colours(options).items() if kind in (WALL, SECOND_WALL))
    return any(_within(colour[None], name, _NEAR).all() for name in walls)


def _settle_greys(
    colours: Colours, cells: Grid, unnamed: NDArray[np.bool_], notes: list[str], *, exact: bool
) -> None:
    """Decide on the greys between the wall's and the floor's, and say so."""
    level = colours[..., 1]
    floor = level[cells == EMPTY]
    if not floor.size:
        return
    grey = unnamed & (level < int(floor.max()) - _NEAR) & ~is_wall(cells) & (tint(colours) <= _TINT)
    if not grey.any():
        return
    shade = np.bincount(level[grey]).argmax()
    colour = _hex(colours[first_cell(grey & (level == shade))])
    is_ros = floor.max() >= _ROS_FREE and (level[grey] == _ROS_UNKNOWN).all()
    is_only_wall = not exact and not is_wall(cells).any() and np.ptp(level[grey]) <= _NEAR
    if is_ros or is_only_wall:
        cells[grey] = WALL
        why = ", since a ROS map uses it for unknown ground" if is_ros else ""
        notes.append(f"read the grey {colour} as wall{why}; --empty '{colour}' opens it")
    else:
        notes.append(f"read the grey {colour} as empty; --wall black,'{colour}' makes it wall")


def _unknown_colours(
    colours: Colours, cells: Grid, named: Mapping[str, int], options: ReadOptions, *, exact: bool
) -> MazeError:
    counts = Counter[str]()
    left = cells == _UNKNOWN
    first = first_cell(left)
    while left.any() and len(counts) <= MOST_LISTED:
        colour = _hex(colours[first_cell(left)])
        alike = left & _within(colours, colour, 0 if exact else _NEAR)
        counts[colour] = int(alike.sum())
        left = left & ~alike
    may_be_blur = exact and max(cells.shape) >= SMALLEST_FIGURE and options.get("cells") is None
    if may_be_blur and len(counts) > _MOST_EXACT:
        return MazeError(
            "has many colours, as JPEG blur or an enlargement gives, and no grid of cells was "
            "found in it; crop it to the maze, and give --cells WxH"
        )
    if len(counts) > MOST_LISTED:
        return MazeError("its cells have too many colours for a plain maze")
    which = "colour {} is" if len(counts) == 1 else "colours {} are"
    cause = f"{'pixel' if exact else 'cell'} {first}: "
    cause += f"the {which.format(listed([*counts]))} neither dark nor light grey"
    has_food = bool(is_food(cells).any() or options.get("goal"))
    guess = dict(named)
    if not is_wall(cells).any() and (edge_of(cells) == _UNKNOWN).all():
        guess[next(iter(counts))] = WALL  # the corner's colour
    unsettled = [colour for colour, _ in counts.most_common() if colour not in guess]
    if unsettled and not (cells == EMPTY).any():
        guess[unsettled.pop(0)] = EMPTY
    if len(unsettled) == 1 and counts[unsettled[0]] == 1 and not has_food:
        guess[unsettled.pop()] = FOOD
    if unsettled:
        return question(cause, [*counts], has_food=has_food)
    return advice(cause, guess, options)


def _within(colours: Colours, colour: str, slack: int) -> NDArray[np.bool_]:
    matches = np.ones(colours.shape[:-1], bool)
    for channel, value in zip(np.moveaxis(colours, -1, 0), ImageColor.getrgb(colour), strict=False):
        matches &= (channel >= max(value - slack, 0)) & (channel <= min(value + slack, 255))
    return matches


def _hex(colour: Colours) -> str:
    return "#" + colour.tobytes().hex()


def _named_colours(options: ReadOptions) -> dict[str, int]:
    kinds = named_kinds(options, lambda text: text.split(","))
    for colour in kinds:
        try:
            ImageColor.getrgb(colour)
        except ValueError:
            raise MazeError(f"{colour!r} is not a colour, such as red or '#ff0000'") from None
    return kinds
