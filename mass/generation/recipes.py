"""Recipes: a seed and some orders, in TOML."""

import json
import tomllib
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike, fspath
from os.path import relpath
from pathlib import Path
from typing import Any, Final

import webencodings

from mass.errors import MazeError, blaming, brief, hint
from mass.generation.order import Order, check_keys, order_from
from mass.utils.escaping import printable

# The version of a set's files, and of the mazes that a recipe and a seed give.
FORMAT_VERSION: Final = 1
_OWN_KEYS: Final = ("seed", "format_version", "exclude", "mazes")
_MOST_BYTES: Final = 1_000_000


@dataclass(frozen=True)
class Recipe:
    name: str
    seed: int
    orders: tuple[Order, ...]
    exclude: tuple[Path, ...] = ()  # sets or mazes, by absolute path

    def __post_init__(self) -> None:
        if isinstance(self.seed, bool) or not isinstance(self.seed, int) or self.seed < 0:
            raise MazeError(f"seed must be a whole number from 0, not {self.seed!r}")
        [(twice, count)] = Counter(order.name.lower() for order in self.orders).most_common(1)
        if count > 1:
            raise MazeError(f"two [[mazes]] are named {twice}; each needs a name of its own")

    @property
    def count(self) -> int:
        return sum(order.count for order in self.orders)

    def toml(self, folder: Path) -> str:
        """For a file in this folder, with every default spelt out."""
        head = {"name": self.name, "seed": self.seed, "format_version": FORMAT_VERSION}
        if self.exclude:
            head["exclude"] = [Path(relpath(p, folder.resolve())).as_posix() for p in self.exclude]
        tables = head, *(order.settings() for order in self.orders)
        return "\n[[mazes]]\n".join(map(_toml_table, tables))


def _toml_table(table: dict[str, Any]) -> str:
    """Its keys and values. JSON's values are TOML's too."""
    return "".join(f"{key} = {json.dumps(table[key], ensure_ascii=False)}\n" for key in table)


def recipe_names() -> list[str]:
    names = (entry.name for entry in files("mass.recipes").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_recipe(source: str | PathLike[str]) -> Recipe:
    """A recipe from a file, or a built-in one by name."""
    given = fspath(source)
    with blaming(given):
        if Path(given).exists() and not Path(given).is_dir():
            with Path(given).open("rb") as stream:
                return _parse(stream.read(_MOST_BYTES + 1), Path(given))
        if given.lower() in recipe_names():
            built_in = files("mass.recipes") / f"{given.lower()}.toml"
            return _parse(built_in.read_bytes(), Path(given.lower()))
        raise MazeError(f"no such file or built-in recipe{hint(given, recipe_names())}")


def paths_to_exclude(given: object, folder: Path = Path()) -> tuple[Path, ...]:
    """From one path or several, each relative to the folder."""
    listed: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(each, str | PathLike) and fspath(each).isprintable() for each in listed):
        raise MazeError(f"exclude must name a folder, or a list of them, not {brief(given)}")
    return tuple((folder / each).resolve() for each in listed)


def _parse(data: bytes, path: Path) -> Recipe:
    if len(data) > _MOST_BYTES:
        raise MazeError("too large for a recipe: the limit is 1 MB")
    try:
        table = tomllib.loads(webencodings.decode(data, "utf-8")[0])
    except (ValueError, RecursionError) as error:  # Too long a number is no TOMLDecodeError.
        raise MazeError(f"not TOML: {error}") from None
    check_keys(table, also=_OWN_KEYS)
    if (version := table.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise MazeError(f"format_version {version!r} needs a later release of MASS")
    name = printable(str(table.pop("name", path.stem)))
    seed = table.pop("seed", 0)
    exclude = paths_to_exclude(table.pop("exclude", []), path.parent)
    sections: Any = table.pop("mazes", [{}])
    if not (sections and isinstance(sections, list) and all(type(s) is dict for s in sections)):
        raise MazeError("mazes must be tables, each under a [[mazes]] line")
    orders = []
    for number, section in enumerate(sections, 1):
        default = {"name": f"part{number}"} if len(sections) > 1 else {}
        with blaming(f"[[mazes]] {number}") if section else nullcontext():
            orders.append(order_from(default | table | section))
    return Recipe(name, seed, tuple(orders), exclude)
