"""A maze among the published ones: a line of dots for each measure.

It is drawn as the maps are, so that a maze's page does not wait for matplotlib.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log
from typing import Final

from mass.show.maps.palette import FAINT, INK, PAPER, RULE
from mass.show.maps.shapes import Disc, Label, Line, Polygon, Scene, Shape, shortened, text_width
from mass.show.wording.glossary import CONFLICTS
from mass.show.wording.published_mazes import Standing, figure_text
from mass.utils.escaping import printable

_WIDTH, _MARGIN, _KEY, _STRIP = 410, 12, 30, 84
_AXIS, _PILE = 52, 28  # how far down a strip its line is, and how high dots may pile on it
_DOT: Final = 3
_OWN, _OTHERS = "#d1005d", "#7a7a7a"


def standing_chart(name: str, found: Sequence[Standing]) -> Scene:
    key: list[Shape] = [
        Disc((_MARGIN + 4, 14), _DOT, _OTHERS),
        Label((_MARGIN + 14, 14), "a published maze", 12, anchor="start"),
        _diamond(160, 14, 7, _OWN),
        Label((172, 14), shortened(printable(name), 12, _WIDTH - 180), 12, anchor="start"),
    ]
    strips = [
        ((0, _KEY + row * _STRIP), Scene(_WIDTH, _STRIP, [*_strip(each)]))
        for row, each in enumerate(found)
    ]
    return Scene(_WIDTH, _KEY + len(found) * _STRIP, key, strips)


def _strip(standing: Standing) -> Iterator[Shape]:
    measure, value, published = standing
    low, high = min(value, *published.values()), max(value, *published.values())
    scale = float if measure == CONFLICTS else log
    left, right = _MARGIN + 6, _WIDTH - _MARGIN - 6

    def x_of(figure: float) -> float:
        return left + (right - left) * (scale(figure) - scale(low)) / (scale(high) - scale(low))

    title = f"{measure} {figure_text(measure, value)}"
    yield Label((_MARGIN, 10), title, 12, INK, "start", bold=True)
    room = _WIDTH - 2 * _MARGIN - text_width(title, 12, True) - 8
    fits = text_width(standing.place, 11) <= room
    yield Label((_WIDTH - _MARGIN, 10 if fits else 24), standing.place, 11, FAINT, "end")
    yield Line((left, _AXIS), (right, _AXIS), RULE, 1)
    piles = Counter(round((x_of(each) - left) / (2 * _DOT)) for each in published.values())
    for place, count in piles.items():
        for height in range(count):
            rise = height * min(2 * _DOT, _PILE / count)
            yield Disc((left + 2 * _DOT * place, _AXIS - rise), _DOT, _OTHERS)
    yield _diamond(x_of(value), _AXIS, 9, PAPER)
    yield _diamond(x_of(value), _AXIS, 7, _OWN)
    hardest = max(published, key=published.__getitem__)
    end = figure_text(measure, high) + (f" ({hardest})" if published[hardest] == high else "")
    yield Label((_MARGIN, _AXIS + 16), figure_text(measure, low), 11, FAINT, "start")
    yield Label((_WIDTH - _MARGIN, _AXIS + 16), end, 11, FAINT, "end")
    if scale is log:
        yield Label((_WIDTH / 2, _AXIS + 16), "log scale", 10, FAINT)


def _diamond(x: float, y: float, radius: float, fill: str) -> Polygon:
    return Polygon([(x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y)], fill)
