"""Pooling results whose runs differ only in their seed and number."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from mass.experiments.results import Result, Run, summarise


@dataclass
class _Pool:
    members: list[Result]
    runs: dict[tuple[int, int], Run]  # by seed and number

    def admits(self, result: Result) -> bool:
        """Runs that were asked for under two names, or that came out otherwise, stay apart."""
        twice = [run for run in result.history if (run.seed, run.run) in self.runs]
        if twice and result.agent != self.members[0].agent:
            return False
        return all(_outcome(run) == _outcome(self.runs[run.seed, run.run]) for run in twice)

    def add(self, result: Result) -> None:
        self.members.append(result)
        for run in result.history:
            self.runs.setdefault((run.seed, run.run), run)

    def joined(self) -> Result:
        first, *others = self.members
        if not others:
            return first
        seed = min(each.seed for each in self.members)
        return summarise(replace(first, seed=seed), self.runs.values())


def pooled(results: Iterable[Result]) -> list[Result]:
    """Join the results that may be averaged together. Each run counts once."""
    pools = []
    by_key: dict[Hashable, list[_Pool]] = {}
    for result in results:
        candidates = by_key.setdefault(result.key, [])
        pool = next((each for each in candidates if each.admits(result)), None)
        if pool is None:
            pool = _Pool([], {})
            candidates.append(pool)
            pools.append(pool)
        pool.add(result)
    return [pool.joined() for pool in pools]


def _outcome(run: Run) -> Run:
    """A traceback names this machine's files, and notes change with the release."""
    return replace(run, error=None, notes=())
