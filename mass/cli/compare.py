"""`mass compare`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mass.cli.options import Force, FormatOption, Seed, as_wrong_call


def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR", help="Made by mass evaluate -o.")],
    metrics: Annotated[
        list[str] | None,
        Option("--metric", metavar="M", help="A measure, by its JSON name. May be repeated."),
    ] = None,
    rope: Annotated[
        float | None,
        Option(metavar="X", help="Differences up to this do not matter. [default: 0.1 sd]"),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Draw the radar plot: .png, .svg or .pdf."),
    ] = None,
    format: FormatOption = "table",
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Estimate each agent's measures, and the probability that one beats another."""
    from mass.evaluation import comparison
    from mass.files import check_output
    from mass.reporting.estimates import estimates_text

    with as_wrong_call():
        names = [name for each in metrics or () for name in each.split(",")]
        names = comparison.checked_metrics(names, rope)
    if output:
        check_output(output, (".png", ".svg", ".pdf"))
    estimates = comparison.compare(folders, names, rope=rope, seed=seed)
    sys.stdout.write(estimates_text(estimates, format))
    if output:
        from mass.reporting.charts import save_chart
        from mass.reporting.radar import radar

        save_chart(radar(estimates), output, force=force)
