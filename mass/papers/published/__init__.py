"""The papers' figures as they are printed, misprints and all. Nothing here is computed.

`agentp-*.csv` are from Zatuchna and Bagnall, *Learning Mazes with Aliasing States* (Adaptive
Behavior, 2009), as its preprint numbers them. `alcs-*.csv` is from Kozlowski and Unold,
*Internalizing Knowledge for Anticipatory Classifier Systems in Discretized Real-Valued
Environments* (IEEE Access, 2022), with populations to one decimal. A blank is a figure that is
not printed, or whose column could not be made out in our copy.

`classifier-systems.csv` has Lanzi's means of 100 runs of XCS at trial 5,000, as released with
xcslib 1.3, and ZCS's steps as read off Wilson's plots. Its other rows are from memory.

`orhand.csv` has the means of 30 runs of BACS, PEPACS and BEACS that Orhand stored in the repository
RomainOr/Reasoning-with-ALCS (commits 6fcf11f, 293edfc and e52f3a1), rounded. Knowledge is in %.
"""

import csv
from importlib.resources import files

Row = dict[str, str]  # as text, since the printed digits say how exact a figure is


def table(name: str) -> list[Row]:
    return list(csv.DictReader((files(__name__) / f"{name}.csv").read_text("utf-8").splitlines()))


def steps_and_size(printed: str) -> tuple[str, str]:
    """The parts of another system's figure in Table 8.

    >>> steps_and_size("2.9 (800)")
    ('2.9', '800')
    """
    steps, _, size = printed.partition(" ")
    return steps, size.strip("()")
