"""What can be reproduced, and the names by which it is asked for."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Final, NamedTuple

from mass.errors import MazeError
from mass.papers.agentp import literature, measures, new_mazes, trends
from mass.papers.agentp.inference import inference
from mass.papers.anticipatory import acs_and_macs, stored_results_of
from mass.papers.classifier_systems import baselines
from mass.papers.exhibit import Exhibit
from mass.papers.latent import curves_of, figure_11, table_3
from mass.papers.leaderboard.page import leaderboard
from mass.papers.studies import Studies, built_in
from mass.show.tables.profiles import profile_table, profiles_text

GROUPS: Final = {
    "agentp": "Zatuchna and Bagnall, Learning Mazes with Aliasing States (2009)",
    "alcs": "Kozlowski and Unold, "
    "Internalizing Knowledge for Anticipatory Classifier Systems (2022)",
    "anticipatory": "The anticipatory systems for aliased and noisy mazes",
    "": "Beyond the papers",
}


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


def _every_measure(studies: Studies) -> Exhibit:
    return _of_built_in_mazes(studies, "As mass analyze gives them.")


def _memory_needed(studies: Studies) -> Exhibit:
    introduction = "As mass analyze --memory --q-runs 0 gives them."
    return _of_built_in_mazes(studies, introduction, q_runs=0, memory=True)


def _of_built_in_mazes(studies: Studies, introduction: str, **options: Any) -> Exhibit:
    profiles = studies.profiles(built_in(), **options)
    return Exhibit(introduction, {"": profile_table(profiles)}, profiles_text(profiles, "csv"))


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
    Item("agentp", "Figure 16", "convergence by aliasing type", trends.figure_16),
    Item("agentp", "Figure 17", "convergence against steps to food", trends.figure_17),
    Item("agentp", "Figure 18", "rules against Q-learning's steps", trends.figure_18),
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
    Item("", "Memory", "the internal states that each maze needs", _memory_needed),
    Item("", "Baselines", "ZCS and XCS beside their authors' results", baselines),
    Item("", "Leaderboard", "every learner on every built-in maze", leaderboard),
)

_NAME: Final = re.compile(r"(agentp|alcs)?(?:(t|tab|table|f|fig|figure)?(\d+))?")
_CHOICES: Final = (
    "use table7 to table16, figure9, 12, 13 or 16 to 18, or reading (agentp); table3, figure7 to "
    "figure11 (alcs); acs, bacs, pepacs or beacs (anticipatory); leaderboard, baselines, "
    "published-mazes, memory or all"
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
        if not (found := _named(re.sub(r"[-_.]", "", word))):
            raise MazeError(f"nothing to reproduce is called {word!r}; {_CHOICES}")
        chosen.update(found)
    return [item for item in ITEMS if item in chosen]


def _words_for(item: Item) -> tuple[str, ...]:
    return "all", item.paper, item.label.lower(), item.name.replace("-", "")


def _named(word: str) -> list[Item]:
    if not word:
        return []
    if not (match := _NAME.fullmatch(word)):
        return [item for item in ITEMS if word in _words_for(item)]
    paper, kind, number = match.groups()
    label = f"{'Figure' if (kind or '').startswith('f') else 'Table'} {number}"
    return [i for i in ITEMS if paper in (None, i.paper) and (not number or i.label == label)]
