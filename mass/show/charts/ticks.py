"""Scales, and ticks that label an axis where its data lie without printing over one another."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10
from typing import Any, Final

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullFormatter

_NARROWEST_LOG_SCALE: Final = 2.5  # the top of an axis over its bottom
_ROUND: Final = (1, 5, 2, 3)  # leading digits, the roundest first
_BETWEEN: Final = (1.5, 4, 7)  # for an axis of about one decade
_ONE_DECADE: Final = 12
_LESS_ROUND: Final = (4, 6, 8, 7, 9, 1.5, 2.5, 3.5, 4.5, 1.2, 1.4, 1.6, 1.8)
_LOW_END: Final = 0.14  # the share of an axis within which its lowest label lies
# In points, for type of 10 points.
_LETTER: Final = 6.5
_GAP: Final = 9
_LINE: Final = 17


def number_text(value: float, _place: object = None) -> str:
    """Short enough for a tick.

    >>> [number_text(each) for each in (0.25, 5000, 20_000, 1.5e6, -3)]
    ['0.25', '5000', '20k', '1.5M', '−3']
    """
    size = abs(value)
    unit, letter = (1e6, "M") if size >= 1e6 else (1e3, "k") if size >= 1e4 else (1, "")
    return f"{'−' if value < 0 else ''}{size / unit:g}{letter}"


class _RoundNumbers(Locator):
    """The roundest numbers for which the axis has room, as it is finally laid out."""

    def __init__(self, is_log: bool, whole: bool = False) -> None:
        self._is_log = is_log
        self._whole = whole

    def __call__(self) -> list[float]:
        assert self.axis
        low, high = sorted(self.axis.get_view_interval())
        if self._is_log and low > 0 and high >= _NARROWEST_LOG_SCALE * low:
            return self._by_decades(low, high)
        for intervals in range(7, 0, -1):
            even = MaxNLocator(intervals, steps=[1, 2, 5, 10], integer=self._whole, min_n_ticks=1)
            ticks = [float(each) for each in even.tick_values(low, high) if low <= each <= high]
            if all(map(self._are_apart, ticks, ticks[1:])):
                break
        return ticks

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if self._is_log and v0 == v1 > 0:
            return v0 / 1.1, v1 * 1.1
        return super().nonsingular(v0, v1)

    def _by_decades(self, low: float, high: float) -> list[float]:
        def multiples(digits: Sequence[float], top: float) -> Iterator[float]:
            powers = range(floor(log10(low)), ceil(log10(high)) + 1)
            numbers = (float(f"{digit}e{power}") for digit in digits for power in powers)
            return (each for each in numbers if low <= each <= top)

        # The good learners lie at the low end, so it has a label even if none there is round.
        lowest = list(multiples(_ROUND + _LESS_ROUND, low * (high / low) ** _LOW_END))[:1]
        ticks: list[float] = []
        digits = _ROUND + (_BETWEEN if high < _ONE_DECADE * low else ())
        for number in (*lowest, *multiples(digits, high)):
            if all(self._are_apart(number, other) for other in ticks):
                ticks.append(number)
        return sorted(ticks)

    def _are_apart(self, one: float, other: float) -> bool:
        axis: Any = self.axis
        is_across = axis.axis_name == "x"
        length = axis.axes.bbox.size[0 if is_across else 1] * 72 / axis.figure.dpi
        start, end, first, second = axis.get_transform().transform(
            [*axis.get_view_interval(), one, other]
        )
        half_widths = _LETTER * len(number_text(one) + number_text(other)) / 2
        needed = half_widths + _GAP if is_across else _LINE
        return bool(length * abs(first - second) >= needed * abs(end - start))


def label_numbers(axis: Axis, whole: bool = False) -> None:
    """Call it after any change of scale, which puts matplotlib's own ticks back."""
    axis.set(
        major_locator=_RoundNumbers(axis.get_scale() == "log", whole),
        major_formatter=FuncFormatter(number_text),
        minor_formatter=NullFormatter(),
    )


def use_log_scale(panel: Axes, *names: str) -> None:
    """Unless the data span so little that it would look linear."""
    for name in names:
        panel.set(**{f"{name}scale": "log"})
        axis = getattr(panel, f"{name}axis")
        low, high = axis.get_view_interval()
        if high < _NARROWEST_LOG_SCALE * low:
            limits = min(low, high / 1.2), high * 1.05
            panel.set(**{f"{name}scale": "linear", f"{name}lim": limits})
        label_numbers(axis)


def set_scale(panel: Axes, name: str, chosen: str | None, prefers_log: bool) -> None:
    """The user's choice, or else the chart's. That is linear if a log scale would lose points."""
    axis = getattr(panel, f"{name}axis")
    if chosen == "log" and axis.get_data_interval()[1] > 0:
        panel.set(**{f"{name}scale": "log"})
    elif not chosen and prefers_log and axis.get_data_interval()[0] > 0:
        use_log_scale(panel, name)
    label_numbers(axis)


def label_places(axis: Axis, labels: Sequence[str], inches: float) -> None:
    """Label the places 0, 1, … along about so many inches. Crowded ones are turned, or thinned."""
    room = 72 * inches / max(1, len(labels))
    longest = max((len(line) for each in labels for line in each.splitlines()), default=0)
    is_across = axis.axis_name == "x"  # type: ignore[attr-defined]
    style: dict[str, Any] = {"parse_math": False}
    if is_across and _LETTER * longest + 3 <= room:
        axis.set_ticks(range(len(labels)), labels, **style)
        return
    if is_across:
        style["rotation"] = 90
    lines = max((each.count("\n") + 1 for each in labels), default=1)
    stride = ceil(10 * lines / room)
    axis.set_ticks(range(0, len(labels), stride), labels[::stride], fontsize=8, **style)
