"""What can be reproduced, and the folder of pages that it is written to."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Final, NamedTuple

from mass.defaults import VERSION
from mass.errors import MazeError, blaming
from mass.experiments.store import remove_results
from mass.papers.agentp import literature, measures, new_mazes
from mass.papers.agentp.inference import inference
from mass.papers.anticipatory import acs_and_macs, stored_results_of
from mass.papers.classifier_systems import baselines
from mass.papers.exhibit import Exhibit
from mass.papers.failures import failures
from mass.papers.latent import curves_of, figure_11, table_3
from mass.papers.leaderboard import leaderboard
from mass.papers.minigrid import check_minigrid, minigrid
from mass.papers.studies import STORED, STUDY_NAMES, Studies, built_in
from mass.papers.windows import windows
from mass.show.charts.common import chart_bytes
from mass.show.maps.drawing import Drawing
from mass.show.tables.profiles import profile_table, profiles_text
from mass.solvers.controllers.formula import check_solver
from mass.utils.escaping import for_markdown
from mass.utils.files import LEDGER, Ledger, check_folder, locked, write

_GROUPS: Final = {
    "agentp": "Zatuchna and Bagnall, Learning Mazes with Aliasing States (2009)",
    "alcs": "Kozlowski and Unold, "
    "Internalizing Knowledge for Anticipatory Classifier Systems (2022)",
    "anticipatory": "The anticipatory systems for aliased and noisy mazes",
    "": "Beyond the papers",
}

_MARKER: Final = "reproduction.json"
_FORMAT_VERSION: Final = 1
_ENDINGS: Final = (".md", ".csv", ".png", "-published.png", "-smallest.png")
_DPI: Final = 90
_SPELLINGS: Final = {"Table": ("", "t", "tab", "table"), "Figure": ("f", "fig", "figure")}
_INTRODUCTION: Final = """
Made by `mass reproduce` with seed {seed}{runs}.
Each page sets the published figures beside ours. It says what counts as agreeing and, where that is
known, why a figure differs. A CSV file of the same name holds its figures."""


class Item(NamedTuple):
    paper: str
    label: str
    subject: str
    make: Callable[[Studies], Exhibit]

    @property
    def name(self) -> str:
        return f"{self.paper} {self.label}".strip().lower().replace(" ", "-")

    @property
    def title(self) -> str:
        return f"{self.label}: {self.subject}"

    @property
    def words(self) -> set[str]:
        """Those that choose it, without their punctuation."""
        kind, _, number = self.label.partition(" ")
        short = [spelling + number for spelling in _SPELLINGS.get(kind, ())]
        whole = {"all", self.paper, self.label.lower(), self.name.replace("-", "")} - {""}
        return {*whole, *short, *(self.paper + each for each in short)}


def _profiles(command: str, studies: Studies, **options: Any) -> Exhibit:
    profiles = studies.profiles(built_in(), **options)
    tables = {"": profile_table(profiles)}
    return Exhibit(f"As {command} gives them.", tables, profiles_text(profiles, "csv"))


_every_measure = partial(_profiles, "mass analyze")
_memory_needed = partial(_profiles, "mass analyze --memory --q-runs 0", q_runs=0, memory=True)

ITEMS: Final = (
    Item("agentp", "Table 7", "the mazes of the classifier-system literature", measures.table_7),
    Item("agentp", "Table 8", "AgentP beside other classifier systems", literature.table_8),
    Item(
        "agentp", "Table 9", "the mazes of the reinforcement-learning literature", measures.table_9
    ),
    Item("agentp", "Table 10", "correctness on Littman57 and Maze10", literature.table_10),
    Item("agentp", "Table 11", "trials to convergence", literature.table_11),
    Item("agentp", "Table 12", "rules", literature.table_12),
    Item("agentp", "Table 13", "generated mazes solved", new_mazes.table_13),
    Item("agentp", "Table 14", "correctness on those not always solved", new_mazes.table_14),
    Item("agentp", "Table 15", "rules by aliasing type", new_mazes.table_15),
    Item("agentp", "Table 16", "large mazes", new_mazes.table_16),
    Item("agentp", "Figure 9", "the complexity chart", measures.figure_9),
    Item("agentp", "Figure 12", "learning curves on Table 8's mazes", literature.figure_12),
    Item("agentp", "Figure 13", "learning curves on Table 9's mazes", literature.figure_13),
    Item("agentp", "Figure 16", "convergence by aliasing type", new_mazes.figure_16),
    Item("agentp", "Figure 17", "convergence against steps to food", new_mazes.figure_17),
    Item("agentp", "Figure 18", "rules against Q-learning's steps", new_mazes.figure_18),
    Item("agentp", "Reading", "the one nearest to Tables 10, 11 and 16, an inference", inference),
    Item("alcs", "Table 3", "latent learning after the last trial", table_3),
    Item("alcs", "Figure 7", "latent learning of Corridor", partial(curves_of, "corridor")),
    Item("alcs", "Figure 8", "latent learning of Grid", partial(curves_of, "grid")),
    Item("alcs", "Figure 9", "latent learning of the real multiplexer", partial(curves_of, "rmpx")),
    Item("alcs", "Figure 10", "latent learning of Simple Maze", partial(curves_of, "simple-maze")),
    Item("alcs", "Figure 11", "the four measures at a glance", figure_11),
    Item("anticipatory", "ACS", "in full and with sequences, and MACS", acs_and_macs),
    *(
        Item(
            "anticipatory", name, "23 mazes, with and without slip", stored_results_of(name.lower())
        )
        for name in ("BACS", "PEPACS", "BEACS")
    ),
    Item("", "Published mazes", "every measure of each", _every_measure),
    Item("", "Memory", "the internal states and the window that each maze needs", _memory_needed),
    Item("", "Windows", "Sarsa(λ) as its window passes the one that is needed", windows),
    Item("", "Minigrid", "the optimum of each task, and the memory that it needs", minigrid),
    Item("", "Failures", "what goes with them, and the smallest maze for each learner", failures),
    Item("", "Baselines", "ZCS and XCS beside their authors' results", baselines),
    Item("", "Leaderboard", "every learner on every built-in maze", leaderboard),
)

_CHOICES: Final = (
    "use table7 to table16, figure9, 12, 13 or 16 to 18, or reading (agentp); table3, figure7 to "
    "figure11 (alcs); acs, bacs, pepacs or beacs (anticipatory); leaderboard, baselines, "
    "published-mazes, memory, windows, minigrid, failures or all"
)


def choose(words: Iterable[str]) -> list[Item]:
    """The items named, in the papers' order. With no name, both papers.

    >>> [item.name for item in choose(["Table 3", "7", "fig9"])]
    ['agentp-table-7', 'agentp-figure-9', 'alcs-table-3', 'alcs-figure-9']
    """
    # A shell splits "table 7" in two, and the 7 of "figure 7" must not be taken for a table.
    text = re.sub(r"\b(tab|table|fig|figure)\.?\s+(?=\d)", r"\1", " ".join(words).lower())
    chosen = set[Item]()
    for word in text.replace(",", " ").split() or ("agentp", "alcs"):
        bare = re.sub(r"[-_.]", "", word)
        if not (found := [item for item in ITEMS if bare in item.words]):
            raise MazeError(f"nothing to reproduce is called {word!r}; {_CHOICES}")
        chosen.update(found)
    return [item for item in ITEMS if item in chosen]


def reproduce(items: Sequence[Item], studies: Studies) -> Iterator[Item]:
    """Write each item, and give it once it is there."""
    folder = studies.folder
    if any(item.name in ("memory", "windows", "failures") for item in items):
        check_solver("memory")
    if any(item.name == "minigrid" for item in items):
        check_minigrid()
    check_folder(folder, _MARKER, studies.force)
    with locked(folder):
        ledger = _ledger(folder)
        for name in ("README.md", *_files_of(items)):  # Now, since the work may take long.
            ledger.check_free(name)
        _claim(studies, ledger)
        for item in items:
            exhibit = item.make(studies)
            for ending, figure in exhibit.pictures.items():
                png = figure.png() if isinstance(figure, Drawing) else chart_bytes(figure, dpi=_DPI)
                ledger.write(f"{item.name}{ending}.png", png)
            ledger.write(f"{item.name}.md", exhibit.markdown(item.name, item.title))
            ledger.write(f"{item.name}.csv", exhibit.csv)
            ledger.write("README.md", _index(studies))
            yield item


def _files_of(items: Iterable[Item]) -> list[str]:
    return [item.name + end for item in items for end in _ENDINGS]


def _ledger(folder: Path) -> Ledger:
    """The folder's ledger. The repository's reports/ folder is committed without one.

    So that it can be made again, the pages that its index links to count as written by MASS.
    """
    ledger = Ledger(folder)
    marker = folder / _MARKER
    index = folder / "README.md"
    if marker.is_file() and b'"format_version"' not in marker.read_bytes():
        ledger.check_free(_MARKER)
    if marker.is_file() and index.is_file() and not (folder / LEDGER).exists():
        text = index.read_text("utf-8", "replace")
        if text.startswith("# Reproduction\n\nMade by `mass reproduce`"):
            ledger.adopt([index.name, *_files_of(i for i in ITEMS if f"({i.name}.md)" in text)])
    return ledger


def _claim(studies: Studies, ledger: Ledger) -> None:
    """So that no folder mixes the pages of two seeds."""
    folder = studies.folder
    marker = folder / _MARKER
    asked = {"format_version": _FORMAT_VERSION, "mass_version": VERSION}
    text = json.dumps(asked | {"seed": studies.seed, "runs": studies.runs}, indent=2) + "\n"
    with blaming(str(folder)):
        if marker.is_file() and marker.read_text("utf-8", "replace").split() != text.split():
            if not studies.force:
                raise MazeError(
                    f"was made with another seed, number of runs or release (see {_MARKER}); "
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
    for paper, heading in _GROUPS.items():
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
