"""The ways to read the AgentP paper: a choice of protocol, and of which departures to keep."""

from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from mass.experiments.protocol import MAZE_TRIALS, Protocol
from mass.experiments.results import Result
from mass.papers.studies import Studies

EXPLORE_CAPS: Final = (None, 50, 25)


class Reading(NamedTuple):
    """The defaults are those of MASS. Each departure from the paper's algorithm is on if true."""

    count_explore: bool = False
    explore_cap: int | None = None
    bumps: bool = False
    patience: bool = True  # with its votes
    move_arrows: bool = True
    elimination: bool = True
    whole_trail: bool = True
    withdraw_contradicted: bool = True
    keep_valency: bool = True

    @property
    def settings(self) -> dict[str, Any]:
        """Those of AgentP that differ from its defaults."""
        settings = self.changes_from(Reading())
        for key in ("count_explore", "explore_cap"):
            settings.pop(key, None)
        return settings | ({} if self.patience else {"patience": 0, "votes": 1})

    @property
    def trials(self) -> int:
        """However they are counted, a run may make as many trials."""
        return MAZE_TRIALS * (2 if self.count_explore else 1)

    def changes_from(self, other: "Reading") -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value != getattr(other, key)}

    def alternatives(self, choice: str) -> Iterator["Reading"]:
        """The readings that differ from this one in that choice alone."""
        for value in EXPLORE_CAPS if choice == "explore_cap" else (False, True):
            if value != getattr(self, choice):
                change: dict[str, Any] = {choice: value}
                yield self._replace(**change)

    def on_literature(self, studies: Studies, runs: int) -> list[Result]:
        protocol = self._protocol(until_converged=True)
        return studies.agentp_with(self.settings, studies.literature_tasks, protocol, runs)

    def on_large(self, studies: Studies, runs: int) -> list[Result]:
        """Measured only at the end, which is all that Table 16 gives."""
        protocol = self._protocol(every=self.trials)
        return studies.agentp_with(self.settings, studies.large_tasks, protocol, runs)

    def _protocol(self, **rest: Any) -> Protocol:
        return Protocol(
            trials=self.trials,
            count_explore=self.count_explore,
            explore_cap=self.explore_cap,
            **rest,
        )


# Found by `python -m benchmarks.agentp_reading`.
INFERRED: Final = Reading(count_explore=True, explore_cap=50, bumps=True, elimination=False)
