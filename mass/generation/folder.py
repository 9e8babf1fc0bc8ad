"""A set on disk: maze files, `manifest.csv`, `recipe.toml` and, until it is whole, `INCOMPLETE`."""

import csv
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from threading import Lock
from typing import Final, TextIO

from mass.defaults import MAZE_TYPES
from mass.errors import MazeError, blaming
from mass.generation.filling import Made, make
from mass.generation.order import ANY, density
from mass.generation.recipes import FORMAT_VERSION, Recipe, load_recipe
from mass.maze.cells import cells_text
from mass.maze.world import world_of
from mass.measures.expected_steps import exact_expected_steps
from mass.utils.escaping import for_csv
from mass.utils.files import Ledger, check_output, locked, remove_drafts, write, writing
from mass.utils.interrupts import if_interrupted

MANIFEST = "manifest.csv"
RECIPE = "recipe.toml"
MARKER = "INCOMPLETE"
_UNFINISHED: Final = "This set was still being made. The same command finishes it."
_MAZE_FILE: Final = re.compile(r"(.+)-(\d{4,})\.txt")

_COLUMNS: Final = (
    *("file", "name", "width", "height", "toroidal", "moves", "sensor"),
    *("food", "empty_cells", "density"),
    *("phi", "max_steps", "aliasing_type", "aliasing_number", "max_valency", "phi_prime"),
    *("method", "sha256", "recipe", "seed", "format_version"),
)
_RULES: Final = ("starts", "corners")  # only in a set that chooses either
_MEMORY: Final = ("memory_bits", "phi_star", "memory_gap")  # only in a set ordered by them
_WINDOW: Final = ("window_to_be_optimal",)  # likewise
_PHI_PRIME_EFFORT: Final = 0.1  # so that one open room does not hold up a set


def write_set(recipe: Recipe, folder: Path, jobs: int, force: bool) -> Generator[Made, None, None]:
    """Write the set, giving each maze once its file is there."""
    if folder.exists() and not folder.is_dir():
        raise MazeError(f"{folder}: is a file; name a folder")
    if any(each.is_relative_to(folder.resolve()) for each in recipe.exclude):
        raise MazeError(f"{folder}: holds what is to be excluded; name another folder")
    with locked(folder):
        ledger = _prepare(folder, recipe, force)
        yield from _write_mazes(recipe, folder, jobs, ledger)
        (folder / MARKER).unlink()
        ledger.discard()  # The manifest is now the record.


def _write_mazes(recipe: Recipe, folder: Path, jobs: int, ledger: Ledger) -> Iterator[Made]:
    write(folder / MARKER, _UNFINISHED + "\n", force=True)
    write(folder / RECIPE, recipe.toml(folder), force=True)
    # The rows wait in a file with no name, which even a killed run cannot leave behind.
    with (
        TemporaryFile("w+", encoding="utf-8", newline="") as rows,
        closing(make(recipe, jobs)) as mazes,
    ):
        draft = _DraftManifest(folder / MANIFEST, rows, _manifest_columns(recipe))
        try:
            with if_interrupted(draft.publish):
                for made in mazes:
                    data = str(made.maze).encode()
                    row = _manifest_row(made, data, recipe)
                    ledger.write(f"{made.maze.name}.txt", data)
                    draft.add(row)
                    yield made
            draft.publish(whole=True)
        except MazeError as error:
            write(folder / MARKER, f"This set is incomplete: {error}\n", force=True)
            raise MazeError(f"{error}; {folder} keeps what was found, marked {MARKER}") from None
        finally:
            draft.publish()


class _DraftManifest:
    """The rows so far. After Ctrl-C, another thread may publish them while this one is busy."""

    def __init__(self, path: Path, rows: TextIO, columns: Iterable[str]) -> None:
        self._path = path
        self._rows = rows
        self._lock = Lock()
        self._table = csv.writer(rows, lineterminator="\n")
        self._table.writerow(columns)
        self._count = 0
        # Until this run has caught up with an earlier one, the earlier manifest is the fuller.
        self._least = sum(1 for _ in _rows_on_disk(path))

    def add(self, row: Iterable[object]) -> None:
        with self._lock:
            self._table.writerow(row)
            self._count += 1

    def publish(self, *, whole: bool = False) -> None:
        with self._lock:
            if whole or self._count >= self._least:
                self._rows.seek(0)
                with writing(self._path, force=True) as stream:
                    copyfileobj(self._rows.buffer, stream)
                self._least = self._count + 1


def _prepare(folder: Path, recipe: Recipe, force: bool) -> Ledger:
    """Make sure that the folder is empty, or holds the beginning of this very set."""
    with blaming(str(folder)):
        earlier = _earlier_recipe(folder)
        continues = earlier is not None and _continues(folder, earlier, recipe)
        others = (name for name in _names(folder) if not name.startswith(".") and name != MARKER)
        if not (continues or force) and any(others):
            holds = "other files" if earlier is None else "another set, or more of this one"
            raise MazeError(f"holds {holds}; name an empty folder, or give --force")
    check_output(folder / MANIFEST)
    ledger = Ledger(folder)
    if earlier:
        for row in _rows_on_disk(folder / MANIFEST):
            ledger.know(row.get("file") or "", row.get("sha256") or "")
    # Whatever is in the way is named before anything is removed.
    counts = {order.name: order.count for order in recipe.orders}
    for name in _names(folder):
        match = _MAZE_FILE.fullmatch(name)
        is_new_maze = match and not continues and 0 < int(match[2]) <= counts.get(match[1], 0)
        is_new_record = name in (MANIFEST, RECIPE) and not earlier
        if is_new_maze or is_new_record:
            ledger.check_free(name)
    with blaming(str(folder)):
        remove_drafts(folder)
        if not continues:
            ledger.remove_all()
            (folder / MANIFEST).unlink(missing_ok=True)
    return ledger


def _rows_on_disk(path: Path) -> Iterator[dict[str, str]]:
    with (
        suppress(FileNotFoundError, csv.Error),
        path.open(encoding="utf-8", errors="replace") as lines,
    ):
        yield from csv.DictReader(lines)


def _names(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as entries:
        yield from (entry.name for entry in entries)


def _earlier_recipe(folder: Path) -> Recipe | None:
    """The recipe of the set in a folder. One that a person put there does not make it a set."""
    try:
        is_set = (folder / MANIFEST).exists() or (folder / MARKER).exists()
        return load_recipe(folder / RECIPE) if is_set else None
    except MazeError:
        return None


def _continues(folder: Path, earlier: Recipe, recipe: Recipe) -> bool:
    """Whether the recipe makes every maze that the folder holds already."""

    def without_counts(each: Recipe) -> object:
        return each.seed, each.exclude, [replace(order, count=0) for order in each.orders]

    beyond = (folder / f"{order.maze_name(order.count + 1)}.txt" for order in recipe.orders)
    return without_counts(earlier) == without_counts(recipe) and not any(map(Path.exists, beyond))


def _manifest_columns(recipe: Recipe) -> tuple[str, ...]:
    rules = _RULES if _has_rules(recipe) else ()
    memory = _MEMORY if _has_memory(recipe) else ()
    return *_COLUMNS, *rules, *memory, *(_WINDOW if _has_window(recipe) else ())


def _has_window(recipe: Recipe) -> bool:
    return any(order.window != ANY for order in recipe.orders)


def _has_memory(recipe: Recipe) -> bool:
    return any(order.is_by_memory for order in recipe.orders)


def _has_rules(recipe: Recipe) -> bool:
    return any(order.starts or order.cues or order.corners != "cut" for order in recipe.orders)


def _manifest_row(made: Made, data: bytes, recipe: Recipe) -> tuple[object, ...]:
    """A maze's row, with φ′ left blank unless it is exact. `data` is the maze's file."""
    maze, order, measures, method, memory = made
    figures = (memory.bits, memory.phi_star, memory.gap) if memory else (None,) * len(_MEMORY)
    return (
        f"{maze.name}.txt",
        maze.name,
        *order.size,
        order.toroidal,
        order.moves,
        maze.sensor or order.moves,
        order.food,
        measures.open - order.food,
        density(order, measures.open),
        measures.phi,
        measures.max_steps,
        MAZE_TYPES[measures.type],
        measures.aliased,
        measures.valency,
        exact_expected_steps(world_of(maze), _PHI_PRIME_EFFORT),
        method,
        sha256(data).hexdigest(),
        for_csv(recipe.name),
        recipe.seed,
        FORMAT_VERSION,
        *((cells_text(order.starts), maze.corners) if _has_rules(recipe) else ()),
        *(figures if _has_memory(recipe) else ()),
        *([memory and memory.window] if _has_window(recipe) else ()),
    )
