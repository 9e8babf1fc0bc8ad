"""The keys of an order, as options. `order_from` reads their values."""

from typing import Any, Final

from mass.utils.options import Option, Parser, flag_of, real, whole

ORDER: Final = "What the mazes are like"


def _as_given(name: str, given: Any) -> Any:
    return given


def _option(help: str, metavar: str = "A:B", parse: Parser = _as_given) -> Option:
    return Option(parse, help, metavar, ORDER)


_UNFLAGGED: Final = {
    "size": _option("Width and height, with the outer wall.", "WxH"),
    "type": _option("The aliasing type.", "none|pseudo|I|II|III"),
    "phi": _option("Mean steps to food. Either end may be left out."),
    "density": _option("The share of cells that are obstacles."),
    "valency": _option("The most cells that look alike."),
    "phi_ratio": _option("What aliasing costs: the steps with it, φ′, over those without, φ."),
    "bits": _option("The bits of memory needed to be optimal, proven."),
    "window": _option("The latest percepts needed to be optimal, proven."),
    "gap": _option("The best memoryless steps found, over φ*."),
    "cues": _option("Make T-mazes with so many cues, a bit each.", "N", whole(1, 6)),
    "length": _option("The corridors of T-mazes: one for each length."),
    "empty_cells": _option("The number of empty cells."),
    "open": _option("The share of cells opened."),
    "straightness": _option("0 for rooms, 0.9 for corridors.", "X", real(0, 0.99)),
    "food": _option("Food cells. By default there is one.", "N", whole(1, 1000)),
}
ORDERING: Final = {name: each._replace(flag=flag_of(name)) for name, each in _UNFLAGGED.items()}
