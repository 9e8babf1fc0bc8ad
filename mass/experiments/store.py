"""A folder of results: `runs.jsonl` has a line for each run, and `experiment.json` sums them up.

Runs are found by their key, so a folder can hold any mixture of them. `mazes.jsonl` has the mazes
on which they were made.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from itertools import chain
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Final, Literal, NamedTuple

from mass.defaults import VERSION
from mass.errors import MazeError, blaming
from mass.experiments import migrate, records
from mass.experiments.key import RunKey
from mass.experiments.labels import agents_apart, renamed, some_of, tasks_apart
from mass.experiments.migrate import FORMAT_VERSION
from mass.experiments.records import reading
from mass.experiments.results import (
    PROTOCOL,
    Configuration,
    Result,
    Results,
    Run,
    pooled,
    shortfalls,
    summarise,
)
from mass.experiments.score import Score, results_of
from mass.experiments.versions import reconciled
from mass.utils.files import (
    NOT_OURS,
    Ledger,
    check_folder,
    check_output,
    locked,
    remove_drafts,
    write,
    writing,
)
from mass.utils.iterables import grouped

EXPERIMENT = "experiment.json"
RUNS = "runs.jsonl"
MAZES: Final = "mazes.jsonl"
CHARTS: Final = "charts"
_PLANNED: Final = "planned_runs"  # in `experiment.json`, until the folder has them all
_PLANNED_PAIRS: Final = "planned_runs_by_pair"  # likewise, for each agent and task that lacks some
_REFUSED: Final = "refused"  # in `experiment.json`: why each source that has no runs was refused
_BUFFER: Final = 2**16  # bytes. With the usual one, reading takes five times as long.

Stored = Result | Score | str | PathLike[str]
_Kind = Literal["task", "agent"]
_Counted = Sequence[tuple[Configuration, int]]  # each with its number of runs


class _Line(NamedTuple):
    offset: int
    length: int
    failed: bool


@dataclass
class _Entry:
    """The stored runs of one key."""

    configuration: Configuration
    is_earlier: bool  # whether the folder had it when it was opened
    lines: dict[int, _Line] = field(default_factory=dict)  # the latest, for each run's number


class Store:
    """An index of a folder's runs, which are read only when they are asked for."""

    def __init__(self, folder: Path, log: BinaryIO) -> None:
        self._folder = folder
        self._log = log
        self._experiment = _read_experiment(folder)
        self._mazes = _read_mazes(folder)
        self._entries: dict[RunKey, _Entry] = {}
        self.length = 0  # of the whole lines

        @cache
        def lines_of(text: bytes) -> dict[int, _Line]:
            configuration = records.configuration_from(text, self._experiment)
            maze_text = self._mazes.get(configuration.task_hash)
            configuration = replace(configuration, maze_text=maze_text)
            return self._entry(configuration, is_earlier=True).lines

        log.seek(0)
        for number, line in enumerate(log, 1):
            if not line.endswith(b"\n"):  # A kill cut it short.
                break
            try:
                if not line.isspace():
                    heading = records.heading_of(line)
                    lines = lines_of(heading.configuration)
                    lines[heading.number] = _Line(self.length, len(line), heading.failed)
            except Exception:
                with reading(f"{RUNS}, line {number}"):  # Entered only now, since that is slow.
                    raise
            self.length += len(line)
        with reading(RUNS):
            self.reconcile()

    def configurations(self) -> list[Configuration]:
        return [entry.configuration for entry in self._entries.values()]

    def finished(self, configuration: Configuration) -> set[int]:
        """The numbers of the runs that need not be made again: those that did not fail."""
        return {number for number, line in self._lines(configuration).items() if not line.failed}

    def runs(
        self, configuration: Configuration, numbers: Iterable[int] | None = None
    ) -> Iterator[Run]:
        lines = self._lines(configuration)
        for number in lines if numbers is None else numbers:
            with reading(f"{RUNS}, run {number} of {configuration.agent} on {configuration.task}"):
                run = records.run_from(self._read(lines[number]), configuration.seed)
            yield run

    def results(self) -> list[Result]:
        entries = self._in_order([])
        return [summarise(entry.configuration, self.runs(entry.configuration)) for entry in entries]

    def counts(self) -> Counter[str]:
        """The runs of each agent on each task."""
        counts = Counter[str]()
        for entry in self._entries.values():
            counts[_pair_name(entry.configuration)] += len(entry.lines)
        return counts

    def expect(self, configurations: Iterable[Configuration], numbers: range) -> None:
        """Record that these runs are to come, so that a reader can tell if they never did."""
        more = Counter[str]()
        for each in configurations:
            entry = self._entries.get(each.run_key, _Entry(each, is_earlier=False))
            more[_pair_name(entry.configuration)] += len(numbers - entry.lines.keys())
        if more.total():
            planned = self.counts() + more
            by_pair = {pair: planned[pair] for pair in +more}
            plan = {_PLANNED: planned.total(), _PLANNED_PAIRS: by_pair}
            _write_experiment(self._folder, self._experiment | plan)

    def keep_mazes(self, configurations: Iterable[Configuration]) -> None:
        """Add those that the folder lacks."""
        mazes = {each.task_hash: each.maze_text for each in configurations if each.maze_text}
        if not mazes.items() <= self._mazes.items():
            self._mazes |= mazes
            lines = (
                json.dumps({"format_version": FORMAT_VERSION, "task_hash": digest, "maze": text})
                for digest, text in sorted(self._mazes.items())
            )
            write(self._folder / MAZES, "".join(line + "\n" for line in lines), force=True)

    def add(self, configuration: Configuration, run: Run) -> None:
        line = records.line_of(configuration, run)
        with blaming(str(self._folder / RUNS)):
            self._log.write(line)
            self._log.flush()
        entry = self._entry(configuration, is_earlier=False)
        entry.lines[run.run] = _Line(self.length, len(line), failed=run.error is not None)
        self.length += len(line)

    def reconcile(self) -> None:
        """Bring together the runs of each version of a user's code."""
        entries = list(self._entries.values())
        configurations = reconciled(self.configurations())
        self._entries = {}
        for entry, configuration in zip(entries, configurations, strict=True):
            lines = self._entry(configuration, entry.is_earlier).lines
            for number, line in entry.lines.items():
                lines[number] = max(line, lines.get(number, line))  # the later in the file

    def put_in_order(self, asked: Sequence[Configuration]) -> None:
        """Write the files anew, in an order that does not depend on when each run was made.

        Runs take the names under which they were last asked for, and the present format.
        """
        for configuration in reversed(asked):
            self._entries[configuration.run_key].configuration = configuration
        entries = self._in_order(asked)
        with writing(self._folder / RUNS, force=True) as stream:
            for entry in entries:
                lines = (self._read(entry.lines[number]) for number in sorted(entry.lines))
                stream.writelines(records.rewritten(lines, entry.configuration))
            self._log.close()  # Windows cannot replace an open file.
        held = [(entry.configuration, len(entry.lines)) for entry in entries]
        _describe(self._folder, held, self._experiment.get(_REFUSED))

    def _entry(self, configuration: Configuration, is_earlier: bool) -> _Entry:
        return self._entries.setdefault(configuration.run_key, _Entry(configuration, is_earlier))

    def _lines(self, configuration: Configuration) -> dict[int, _Line]:
        entry = self._entries.get(configuration.run_key)
        return entry.lines if entry else {}

    def _read(self, line: _Line) -> bytes:
        self._log.seek(line.offset)
        return self._log.read(line.length)

    def _in_order(self, asked: Sequence[Configuration]) -> list[_Entry]:
        """Task by task, and then agent by agent."""
        tasks = self._ranks("task", asked)
        agents = self._ranks("agent", asked)

        def place(entry: _Entry) -> tuple[int, int, str, int]:
            key = entry.configuration.run_key
            return tasks[key.task], agents[key.agent], repr(key.protocol), key.seed

        return sorted(self._entries.values(), key=place)

    def _ranks(self, kind: _Kind, asked: Sequence[Configuration]) -> dict[object, int]:
        """Those that the folder listed before come first, unless all are asked for again."""
        key_of = attrgetter(f"{kind}_key")
        earlier = [entry.configuration for entry in self._entries.values() if entry.is_earlier]
        by_name: dict[str, list[object]] = {name: [] for name in self._experiment[f"{kind}s"]}
        for configuration in (*earlier, *asked):
            by_name.setdefault(getattr(configuration, kind), []).append(key_of(configuration))
        held = dict.fromkeys(chain(*by_name.values()))
        wanted = dict.fromkeys(map(key_of, asked))
        order = wanted if wanted.keys() == held.keys() else held
        return {key: rank for rank, key in enumerate(order)}


@contextmanager
def opened(folder: Path, asked: _Counted, force: bool) -> Iterator[Store]:
    """The folder's store, locked and open for adding. With `force` it is emptied first."""
    check_results_folder(folder, force)
    with locked(folder):
        check_output(folder / RUNS)
        with blaming(str(folder)):
            remove_drafts(folder)
            _check_ours(folder)
            with suppress(MazeError), reading(EXPERIMENT):
                stored = json.loads((folder / EXPERIMENT).read_bytes())
                Ledger(folder).adopt(migrate.unrecorded_charts(stored))
            if force or not holds_results(folder):
                for name in (RUNS, MAZES):
                    (folder / name).unlink(missing_ok=True)
                Ledger(folder).remove_all()
                _describe(folder, asked)
            log = (folder / RUNS).open("a+b", _BUFFER)
        with log:
            with blaming(str(folder)):
                store = Store(folder, log)
                log.truncate(store.length)
            yield store


def remove_results(folder: Path) -> None:
    """Remove the runs that MASS stored in a folder, and nothing else."""
    with locked(folder):
        _check_ours(folder)
        for name in (RUNS, MAZES, EXPERIMENT):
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
        with suppress(FileNotFoundError), (folder / RUNS).open("rb", _BUFFER) as log:
            if results := Store(folder, log).results():
                return Results(pooled(results))
        raise MazeError("holds no finished run yet")


def gather(sources: Stored | Iterable[Stored]) -> list[Result]:
    """Results and folders of them, pooled, with agents that differ under different names."""
    listed = [sources] if isinstance(sources, Result | Score | str | PathLike) else list(sources)
    kept = (each for each in listed if not isinstance(each, Score))
    found = ([each] if isinstance(each, Result) else load_results(each) for each in kept)
    scored = results_of(each for each in listed if isinstance(each, Score))
    return agents_apart(pooled(reconciled([*chain(*found), *scored])))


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
            if not (planned := experiment.get(_PLANNED)):
                continue
            with (folder / RUNS).open("rb", _BUFFER) as log:
                made = Store(folder, log).counts()
            with reading(EXPERIMENT):
                lacking = Counter[str](experiment.get(_PLANNED_PAIRS, {})) - made
        if (missing := planned - made.total()) > 0:
            which = some_of([f"{count:,} of {pair}" for pair, count in lacking.items()])
            notes.append(
                f"{folder} is unfinished: {missing:,} of {planned:,} runs missing"
                + (f" ({which})." if which else ".")
            )
    return notes


def _pair_name(configuration: Configuration) -> str:
    return f"{configuration.agent} on {configuration.task}"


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
    for name in (EXPERIMENT, RUNS, MAZES):
        with suppress(FileNotFoundError), (folder / name).open("rb") as stream:
            beginning = stream.read(100)
            is_unmarked = beginning and b'"format_version"' not in beginning
            if is_unmarked and not (name == RUNS and holds_results(folder)):
                raise MazeError(f"{name} {NOT_OURS}")


def _describe(folder: Path, held: _Counted, refused: object = None) -> None:
    """Write `experiment.json`. A figure that the configurations do not share is null."""

    def shared(values: Iterable[Any]) -> Any:
        first, *others = values
        return first if all(each == first for each in others) else None

    def by_name(kind: _Kind, **keys: str) -> dict[str, Any]:
        groups = grouped((configuration for configuration, _ in held), attrgetter(kind))
        return {
            name: {key: shared(getattr(each, of) for each in group) for key, of in keys.items()}
            for name, group in groups.items()
        }

    description: dict[str, Any] = {"format_version": FORMAT_VERSION, "mass_version": VERSION}
    description["runs"] = shared(runs for _, runs in held)
    for key in ("seed", *PROTOCOL):
        description[key] = shared(getattr(configuration, key) for configuration, _ in held)
    description["tasks"] = by_name("task", settings="task_settings", hash="task_hash")
    description["agents"] = by_name(
        "agent", settings="settings", revision="revision", code_hash="code_hash"
    )
    description["shortfalls"] = shortfalls(configuration for configuration, _ in held)
    _write_experiment(folder, description | {_REFUSED: refused})


def _write_experiment(folder: Path, experiment: Mapping[str, Any]) -> None:
    kept = {key: value for key, value in experiment.items() if value or key != _REFUSED}
    write(folder / EXPERIMENT, json.dumps(kept, indent=2) + "\n", force=True)


def _read_mazes(folder: Path) -> dict[str, str]:
    """The native text of each, by its hash. One that was damaged or edited counts as missing."""
    mazes = {}
    with suppress(FileNotFoundError), (folder / MAZES).open("rb") as stream:
        for line in stream:
            with suppress(MazeError), reading(MAZES):
                text = json.loads(line)["maze"]
                mazes[sha256(text.encode()).hexdigest()] = text
    return mazes


def _read_experiment(folder: Path) -> dict[str, Any]:
    with reading(EXPERIMENT):
        experiment = migrate.description(json.loads((folder / EXPERIMENT).read_bytes()))
        return experiment | {key: dict(experiment[key]) for key in ("tasks", "agents")}
