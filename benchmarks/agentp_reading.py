"""The search for the reading of the AgentP paper that comes nearest to its Tables 10, 11 and 16.

    python -m benchmarks.agentp_reading FOLDER [RUNS]

It tries one choice at a time, keeps any change that narrows the gap, and ends when none does. So
it finds a local optimum, on few runs. The runs are kept in the folder, and the search resumes.
"""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from mass.papers.agentp.inference import ALL, Reading, table_gaps
from mass.papers.studies import Studies

SEED = 1  # not the seed of the report, so that the reading is judged on runs that did not pick it
RUNS, LARGE_RUNS = 24, 3
# The paper's 440 steps in 22 trials on Woods100 suggest this start.
START = Reading(count_explore=True, explore_cap=50, bumps=True)


def descend(reading: Reading, gap: Callable[[Reading], float]) -> Reading:
    """A reading that no change of one choice improves."""
    while True:
        before = reading
        for choice in Reading._fields:
            reading = min(reading, *reading.alternatives(choice), key=gap)
        if reading == before:
            return reading


def main(folder: str, runs: str = str(RUNS)) -> None:
    studies = Studies(Path(folder), lambda _: lambda finished, total: finished, seed=SEED)

    @cache
    def gap(reading: Reading) -> float:
        literature = reading.on_literature(studies, int(runs))
        gaps = table_gaps(literature, reading.on_large(studies, LARGE_RUNS))
        figures = ", ".join(f"{table} {each:.3f}" for table, each in gaps.items())
        print(f"{figures}: {reading.changes_from(Reading()) or 'the default'}", flush=True)
        return gaps[ALL]

    nearest = min(Reading(), descend(START, gap), key=gap)
    print(f"nearest, of {gap.cache_info().currsize} tried: {nearest}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
