"""A folder of results: `runs.jsonl` has a line for each run, and `experiment.json` sums them up.

Runs are found by their address, so a folder can hold any mixture of them.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Final

from mass.defaults import VERSION
from mass.errors import MazeError, blaming
from mass.experiments import records
from mass.experiments.gathering import agents_apart, pooled, renamed, tasks_apart
from mass.experiments.records import FORMAT_VERSION, reading
from mass.experiments.results import PROTOCOL, Result, Results, Run, Setting, summarise
from mass.experiments.scores import Score, results_of
from mass.utils.files import check_folder, check_output, locked, remove_drafts, write, writing
from mass.utils.iterables import grouped
from mass.utils.ledger import NOT_OURS, Ledger

EXPERIMENT, RUNS = "experiment.json", "runs.jsonl"
CHARTS: Final = "charts"
_PLANNED: Final = "planned_runs"  # in `experiment.json`, until the folder has them all
_REFUSED: Final = "refused"  # in `experiment.json`: why each source that has no runs was refused

Stored = Result | Score | str | PathLike[str]


@dataclass
class _Entry:
    """The stored runs of one address."""

    setting: Setting
    lines: dict[int, tuple[int, int]] = field(default_factory=dict)  # by number: offset and length
    cut_short: set[int] = field(default_factory=set)
    is_earlier: bool = False  # whether the folder had it when it was opened


class Store:
    """An index of a folder's runs, which are read only when they are asked for."""

    def __init__(self, folder: Path, log: BinaryIO) -> None:
        self._folder, self._log, self._experiment = folder, log, _read_experiment(folder)
        self._entries: dict[tuple[str, int], _Entry] = {}
        self.length = 0  # of the whole lines
        by_head: dict[bytes, _Entry] = {}
        log.seek(0)
        for number, line in enumerate(log, 1):
            if not line.endswith(b"\n"):  # A kill cut it short.
                break
            try:
                if not line.isspace():
                    head, measures, _ = records.split(line)
                    if head not in by_head:
                        by_head[head] = self._entry(records.setting_from(head, self._experiment))
                        by_head[head].is_earlier = True
                    self._note(by_head[head], measures, len(line))
            except Exception:
                with reading(f"{RUNS}, line {number}"):  # Entered only now, since that is slow.
                    raise
            self.length += len(line)

    def finished(self, setting: Setting) -> set[int]:
        """The numbers of the runs that need not be made again."""
        entry = self._entries.get(setting.address)
        return entry.lines.keys() - entry.cut_short if entry else set()

    def runs(self, setting: Setting, numbers: Iterable[int] | None = None) -> Iterator[Run]:
        lines = self._entries[setting.address].lines
        for number in lines if numbers is None else numbers:
            with reading(f"{RUNS}, run {number} of {setting.agent} on {setting.task}"):
                run = records.run_from(self._line(*lines[number]), setting.seed)
            yield run

    def results(self) -> list[Result]:
        entries = self._in_order([])
        return [summarise(entry.setting, self.runs(entry.setting)) for entry in entries]

    def count(self) -> int:
        return sum(len(self.finished(entry.setting)) for entry in self._entries.values())

    def expect(self, more: int) -> None:
        """Record that so many runs are to come, so that a reader can tell if they never did."""
        _write_experiment(self._folder, self._experiment | {_PLANNED: self.count() + more})

    def add(self, setting: Setting, run: Run) -> None:
        line = records.line_of(setting, run)
        with blaming(str(self._folder / RUNS)):
            self._log.write(line)
            self._log.flush()
        self._note(self._entry(setting), records.split(line)[1], len(line))
        self.length += len(line)

    def readdress(self, old: Setting, new: Setting) -> None:
        """Take the runs of one setting as those of another."""
        self._entries[new.address] = entry = self._entries.pop(old.address)
        entry.setting = new

    def put_in_order(self, asked: Sequence[Setting]) -> None:
        """Write the files anew, in an order that does not depend on when each run was made.

        Runs take the names under which they were last asked for, and the present format.
        """
        for setting in reversed(asked):
            self._entries[setting.address].setting = setting
        entries = self._in_order(asked)
        with writing(self._folder / RUNS, force=True) as stream:
            for entry in entries:
                head = records.head_of(entry.setting)
                for _, place in sorted(entry.lines.items()):
                    stream.write(head + b"".join(records.split(self._line(*place))[1:]))
            self._log.close()  # Windows cannot replace an open file.
        held = [(entry.setting, len(entry.lines)) for entry in entries]
        _describe(self._folder, held, self._experiment.get(_REFUSED))

    def _entry(self, setting: Setting) -> _Entry:
        return self._entries.setdefault(setting.address, _Entry(setting))

    def _note(self, entry: _Entry, measures: bytes, length: int) -> None:
        number = records.number_in(measures)
        entry.lines[number] = self.length, length
        entry.cut_short.discard(number)
        if records.was_cut_short(measures):
            entry.cut_short.add(number)

    def _line(self, offset: int, length: int) -> bytes:
        self._log.seek(offset)
        return self._log.read(length)

    def _in_order(self, asked: Sequence[Setting]) -> list[_Entry]:
        """Task by task. Those listed before come first, unless all are asked for again."""
        earlier = [entry.setting for entry in self._entries.values() if entry.is_earlier]
        ranks = {}
        for kind in ("task", "agent"):
            key_of = attrgetter(f"{kind}_key")
            wanted = dict.fromkeys(map(key_of, asked))
            keys: dict[str, list[str]] = {name: [] for name in self._experiment[f"{kind}s"]}
            for setting in (*earlier, *asked):
                keys.setdefault(getattr(setting, kind), []).append(key_of(setting))
            held = dict.fromkeys(chain(*keys.values()))
            ranks[kind] = {
                k: n for n, k in enumerate(wanted if held.keys() == wanted.keys() else held)
            }

        def place(entry: _Entry) -> tuple[Any, ...]:
            each = entry.setting
            return ranks["task"][each.task_key], ranks["agent"][each.agent_key], *each.address

        return sorted(self._entries.values(), key=place)


@contextmanager
def opened(folder: Path, asked: Sequence[tuple[Setting, int]], force: bool) -> Iterator[Store]:
    """The folder's store, locked and open for adding. With `force` it is emptied first."""
    check_results_folder(folder, force)
    with locked(folder):
        check_output(folder / RUNS)
        with blaming(str(folder)):
            remove_drafts(folder)
            _check_ours(folder)
            _record_old_charts(folder)
            if force or not holds_results(folder):
                (folder / RUNS).unlink(missing_ok=True)
                Ledger(folder).remove_all()
                _describe(folder, asked)
            log = (folder / RUNS).open("a+b")
        with log:
            with blaming(str(folder)):
                store = Store(folder, log)
                log.truncate(store.length)
            yield store


def remove_results(folder: Path) -> None:
    """Remove the runs that MASS stored in a folder, and nothing else."""
    with locked(folder):
        _check_ours(folder)
        for name in (RUNS, EXPERIMENT):
            (folder / name).unlink(missing_ok=True)


def check_results_folder(folder: Path, force: bool) -> None:
    check_folder(folder, EXPERIMENT, force)


def holds_results(folder: Path) -> bool:
    return (folder / EXPERIMENT).is_file()


def load_results(folder: str | PathLike[str]) -> list[Result]:
    """Read the results that `mass evaluate -o` stored, even if it has not finished.

    Runs that differ only in their seed are pooled.

    Args:
        folder: The folder that was given as `-o`, or as `output` to `mass.evaluate`.

    >>> import mass
    >>> _ = mass.evaluate("woods101", "agentp-gradual", runs=3, trials=100, output="runs")
    >>> mass.load_results("runs")[0]
    <Result of agentp-gradual on woods101: 3 runs, correctness 2.9>
    """
    folder = Path(folder)
    with blaming(str(folder)):
        if not holds_results(folder):
            raise MazeError(f"holds no results: there is no {EXPERIMENT}")
        with suppress(FileNotFoundError), (folder / RUNS).open("rb") as log:
            if results := Store(folder, log).results():
                return Results(pooled(results))
        raise MazeError("holds no finished run yet")


def gather(sources: Stored | Iterable[Stored]) -> list[Result]:
    """Results and folders of them, pooled, with agents that differ under different names."""
    listed = [sources] if isinstance(sources, Result | Score | str | PathLike) else list(sources)
    kept = (each for each in listed if not isinstance(each, Score))
    found = ([each] if isinstance(each, Result) else load_results(each) for each in kept)
    scored = results_of(each for each in listed if isinstance(each, Score))
    return agents_apart(pooled(chain(*found, scored)))


def labelled_results(
    sources: Stored | Iterable[Stored], rename: Mapping[str, str] | None = None
) -> list[Result]:
    """The same with tasks named apart too, so that a pair of names stands for one result."""
    return renamed(tasks_apart(gather(sources)), rename or {})


def unfinished_notes(sources: Iterable[Stored]) -> list[str]:
    """A sentence for each folder whose last command has not made all its runs."""
    notes = []
    for folder in _folders_among(sources):
        with blaming(str(folder)):
            experiment = _read_experiment(folder)
            planned = experiment.get(_PLANNED, 0)
            if not planned and experiment["format_version"] == 1:
                planned = experiment["runs"] * len(experiment["tasks"]) * len(experiment["agents"])
            if planned:
                with (folder / RUNS).open("rb") as log:
                    missing = planned - Store(folder, log).count()
                if missing > 0:
                    notes.append(
                        f"{folder} is unfinished: {missing:,} of {planned:,} runs missing."
                    )
    return notes


def record_refusals(folder: Path, refusals: Mapping[str, str | None]) -> None:
    """Keep why each source was refused. None, for one that was read, clears an earlier refusal."""
    with locked(folder), blaming(str(folder)):
        experiment = _read_experiment(folder)
        latest = _refusals_in(experiment) | dict(refusals)
        refused = {source: why for source, why in latest.items() if why}
        _write_experiment(folder, experiment | {_REFUSED: refused})


def stored_refusals(sources: Iterable[Stored]) -> list[str]:
    """Why each task that these folders were to hold was refused."""
    found: list[str] = []
    for folder in _folders_among(sources):
        with blaming(str(folder)):
            found += _refusals_in(_read_experiment(folder)).values()
    return list(dict.fromkeys(found))


def _folders_among(sources: Iterable[Stored]) -> list[Path]:
    return [Path(each) for each in sources if not isinstance(each, Result | Score)]


def _refusals_in(experiment: Mapping[str, Any]) -> dict[str, str]:
    with reading(EXPERIMENT):
        return {source: str(why) for source, why in experiment.get(_REFUSED, {}).items()}


def _check_ours(folder: Path) -> None:
    """Refuse to go on over a file that merely has the name of one of ours."""
    for name in (EXPERIMENT, RUNS):
        with suppress(FileNotFoundError), (folder / name).open("rb") as stream:
            beginning = stream.read(100)
            is_unmarked = beginning and b'"format_version"' not in beginning
            if is_unmarked and not (name == RUNS and holds_results(folder)):
                raise MazeError(f"{name} {NOT_OURS}")


def _record_old_charts(folder: Path) -> None:
    """Format 1 kept no record of its charts, so they are known by the names that it gave them."""
    with suppress(MazeError, FileNotFoundError):
        if (experiment := _read_experiment(folder))["format_version"] == 1:
            latent = (
                f"latent-{name}" for each in enumerate(experiment["tasks"], 1) for name in each
            )
            Ledger(folder).adopt(f"{CHARTS}/{name}.png" for name in ("curves", "types", *latent))


def _describe(folder: Path, held: Sequence[tuple[Setting, int]], refused: object = None) -> None:
    """From each setting and its number of runs. A figure that they do not share is null."""

    def shared(values: Iterable[Any]) -> Any:
        first, *others = values
        return first if all(each == first for each in others) else None

    def by_name(kind: str, **keys: str) -> dict[str, Any]:
        groups = grouped((setting for setting, _ in held), attrgetter(kind))
        return {
            name: {key: shared(getattr(each, of) for each in group) for key, of in keys.items()}
            for name, group in groups.items()
        }

    description: dict[str, Any] = {"format_version": FORMAT_VERSION, "mass_version": VERSION}
    description["runs"] = shared(runs for _, runs in held)
    for key in ("seed", *PROTOCOL):
        description[key] = shared(getattr(setting, key) for setting, _ in held)
    description["tasks"] = by_name("task", settings="task_settings", hash="task_hash")
    description["agents"] = by_name("agent", settings="settings", code_hash="code_hash")
    _write_experiment(folder, description | {_REFUSED: refused})


def _write_experiment(folder: Path, experiment: Mapping[str, Any]) -> None:
    kept = {key: value for key, value in experiment.items() if value or key != _REFUSED}
    write(folder / EXPERIMENT, json.dumps(kept, indent=2) + "\n", force=True)


def _read_experiment(folder: Path) -> dict[str, Any]:
    with reading(EXPERIMENT):
        experiment: dict[str, Any] = json.loads((folder / EXPERIMENT).read_bytes())
        records.check_version(experiment)
        return experiment | {key: dict(experiment[key]) for key in ("tasks", "agents")}
