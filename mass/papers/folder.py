"""A reproduction's folder: a page for each item, an index of them, and the runs behind them."""

import csv
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final

from mass.defaults import VERSION
from mass.errors import MazeError, blaming
from mass.experiments.store import remove_results
from mass.papers.catalogue import GROUPS, ITEMS, Item
from mass.papers.studies import STORED, STUDY_NAMES, Studies
from mass.show.charts.common import chart_bytes
from mass.solvers.controllers.formula import check_solver
from mass.utils.escaping import for_markdown
from mass.utils.files import check_folder, locked, write
from mass.utils.ledger import LEDGER, Ledger

MARKER: Final = "reproduction.json"
FORMAT_VERSION: Final = 1
_DPI: Final = 90
_INTRODUCTION: Final = """
Made by `mass reproduce` with seed {seed}{runs}.
Each page sets the published figures beside ours. It says what counts as agreeing and, where that is
known, why a figure differs. A CSV file of the same name holds its figures."""


def reproduce(items: Sequence[Item], studies: Studies) -> Iterator[Item]:
    """Write each item, and give it once it is there."""
    folder = studies.folder
    if any(item.name == "memory" for item in items):
        check_solver("memory")
    check_folder(folder, MARKER, studies.force)
    with locked(folder):
        ledger = _ledger(folder)
        for name in ("README.md", *_files_of(items)):  # Now, since the work may take long.
            ledger.check_free(name)
        _claim(studies, ledger)
        for item in items:
            exhibit = item.make(studies)
            for ending, figure in exhibit.pictures.items():
                ledger.write(f"{item.name}{ending}.png", chart_bytes(figure, dpi=_DPI))
            ledger.write(f"{item.name}.md", exhibit.markdown(item.name, item.title))
            ledger.write(f"{item.name}.csv", exhibit.csv)
            ledger.write("README.md", _index(studies))
            yield item


def _files_of(items: Iterable[Item]) -> list[str]:
    return [item.name + end for item in items for end in (".md", ".csv", ".png", "-published.png")]


def _ledger(folder: Path) -> Ledger:
    """An earlier release kept none. Its pages are those that its index links to."""
    ledger, marker, index = Ledger(folder), folder / MARKER, folder / "README.md"
    if marker.is_file() and b'"format_version"' not in marker.read_bytes():
        ledger.check_free(MARKER)
    if marker.is_file() and index.is_file() and not (folder / LEDGER).exists():
        text = index.read_text("utf-8", "replace")
        if text.startswith("# Reproduction\n\nMade by `mass reproduce`"):
            ledger.adopt([index.name, *_files_of(i for i in ITEMS if f"({i.name}.md)" in text)])
    return ledger


def _claim(studies: Studies, ledger: Ledger) -> None:
    """So that no folder mixes the pages of two seeds."""
    folder, marker = studies.folder, studies.folder / MARKER
    asked = {"format_version": FORMAT_VERSION, "mass_version": VERSION}
    text = json.dumps(asked | {"seed": studies.seed, "runs": studies.runs}, indent=2) + "\n"
    with blaming(str(folder)):
        if marker.is_file() and marker.read_text("utf-8", "replace").split() != text.split():
            if not studies.force:
                raise MazeError(
                    f"was made with another seed, number of runs or release (see {MARKER}); "
                    "name an empty folder, or give --force"
                )
            ledger.remove_all()
            for study in folder.glob(f"{STORED}/*/"):
                if study.name in STUDY_NAMES:
                    remove_results(study)
    write(marker, text, force=True)


def verdicts(folder: Path, item: Item) -> tuple[int, int]:
    """How many of an item's figures agree with the published ones, and how many differ."""
    lines = (folder / f"{item.name}.csv").read_text("utf-8", "replace").splitlines()
    counts = Counter(row.get("agrees") for row in csv.DictReader(lines))
    return counts["True"], counts["False"]


def _index(studies: Studies) -> str:
    runs = f" and {studies.runs} runs of each learner" if studies.runs else ""
    lines = ["# Reproduction", _INTRODUCTION.format(seed=studies.seed, runs=runs)]
    for paper, heading in GROUPS.items():
        own = [i for i in ITEMS if i.paper == paper and (studies.folder / f"{i.name}.csv").exists()]
        if own:
            lines += ["", f"## {heading}", ""]
        if own and paper:
            lines += ["| | agree | differ |", "| --- | ---: | ---: |"]
        for item in own:
            link = f"[{for_markdown(item.title)}]({item.name}.md)"
            agree, differ = verdicts(studies.folder, item)
            lines.append(f"| {link} | {agree} | {differ} |" if paper else f"- {link}")
    return "\n".join(lines) + "\n"
