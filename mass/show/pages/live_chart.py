"""A chart for a page: its SVG, and the data with which the page reads off and saves its values."""

import json
import re
from typing import Any

from matplotlib.axes import Axes

from mass.show.charts.common import inline_svg
from mass.show.charts.data import DataFigure, Series, plain
from mass.utils.escaping import printable


def live_chart(figure: DataFigure) -> str:
    """HTML in which each line or box has its agent's number, as `data-agent`."""
    agents = list(dict.fromkeys(each.agent for each in figure.series))
    for artist, agent in figure.owners.items():
        artist.set_gid(f"agent-{agents.index(agent)}")
    svg = re.sub(r'<g id="agent-(\d+)"', r'<g data-agent="\1"', inline_svg(figure))
    # Only now that it is drawn are the panels in their places.
    panels = list(dict.fromkeys(each.panel for each in figure.series if each.panel))
    data = {
        "headings": list(map(printable, figure.headings())),
        "agents": [{"name": printable(a), "colour": figure.colours.get(a)} for a in agents],
        "panels": list(map(_panel, panels)),
        "series": [_series(each, agents, panels) for each in figure.series],
    }
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    inert = text.replace("<", r"\u003c")  # No name can end the script.
    return f'{svg}<script type="application/json">{inert}</script>'


def _panel(panel: Axes) -> dict[str, Any]:
    """Each axis's ends: as values, and as shares of the figure from its top left corner."""
    box = panel.get_position()
    across = {"values": panel.get_xlim(), "shares": (box.x0, box.x1)}
    down = {"values": panel.get_ylim(), "shares": (1 - box.y0, 1 - box.y1)}
    scales = {"x": (across, panel.get_xscale()), "y": (down, panel.get_yscale())}
    return {
        name: {key: [plain(float(end)) for end in pair] for key, pair in ends.items()}
        | {"log": scale == "log"}
        for name, (ends, scale) in scales.items()
    }


def _series(series: Series, agents: list[str], panels: list[Axes]) -> dict[str, Any]:
    fields = series.fields()
    count = max((len(each) for each in fields.values() if isinstance(each, list)), default=1)
    places = {
        name: own if isinstance(own, str) else _once(list(map(plain, own)))
        for name, own in (("x", series.x), ("y", series.y))
    }
    return places | {
        "agent": agents.index(series.agent),
        "panel": panels.index(series.panel) if series.panel else None,
        "where": printable(series.where),
        "shape": series.shape,
        "count": count,
        "columns": {printable(name): _once(values) for name, values in fields.items()},
        "readout": series.readout,
    }


def _once(values: Any) -> Any:
    """A column whose values are all the same is sent as that one value."""
    return values[0] if isinstance(values, list) and len(set(values)) == 1 else values
