"""The HTML page of an evaluation."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from mass.errors import MazeError
from mass.evaluation.results import Result
from mass.evaluation.store import gather, holds_results
from mass.reporting.html import write_page
from mass.reporting.phrases import counted
from mass.reporting.results import result_tables


def results_among(sources: Sequence[object]) -> list[Result] | None:
    """The results, if that is what these are: folders of them, or results themselves."""
    given = [
        each
        for each in sources
        if isinstance(each, Result)
        or (isinstance(each, str | PathLike) and holds_results(Path(each)))
    ]
    if given and len(given) < len(sources):
        raise MazeError("a report is on mazes or on results, not on both")
    return gather(given) if given else None


def write_results(results: Sequence[Result], path: Path, force: bool) -> None:
    from mass.reporting.charts import inline_svg
    from mass.reporting.learning_charts import every_chart

    headings = {
        "curves": "Learning curves",
        "types": "By aliasing type",
        "latent": "Latent learning",
    }
    agents, tasks = ({getattr(each, key) for each in results} for key in ("agent", "task"))
    settings = (
        f"{owner}: {', '.join(f'{key} = {json.dumps(value)}' for key, value in values.items())}"
        for each in results
        for owner, values in (
            (each.agent, {"seed": each.seed} | each.settings),
            (each.task, each.task_settings),
        )
        if values
    )
    content = {
        "title": f"{counted(len(agents), 'agent')} on {counted(len(tasks), 'task')}",
        "tables": result_tables(results),
        "charts": [
            (headings[name.partition("-")[0]], inline_svg(chart))
            for name, chart in every_chart(results)
        ],
        "settings": dict.fromkeys(settings),
    }
    write_page("results", content, path, force)
