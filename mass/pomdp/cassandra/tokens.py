"""The parts of a .POMDP file: its tokens, its lists of names, and its tables as rules."""

import re
from array import array
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from io import StringIO
from math import isfinite
from typing import Final

import numpy as np

from mass.errors import MazeError, brief, suggestion
from mass.kernels.arrays import Flags, Offsets, Reals
from mass.pomdp.named import check_entries

ANY: Final = -1
END: Final = ""
_MOST: Final = {"state": 100_000, "action": 1000, "observation": 100_000}
_NAME = re.compile(r"[^:*,;]{1,200}")
_COUNT = re.compile(r"[-+]?[0-9.]+")
_TOKEN = re.compile(r"[^\s:]+|:")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_KEYWORDS = {"discount", "values", "states", "actions", "observations", "start", "t", "o", "r"}


class Tokens:
    """The words and colons of a file. Line ends mean nothing, but messages give lines."""

    def __init__(self, text: str) -> None:
        text = text.lstrip("\ufeff").rstrip("\x1a")  # a byte order mark, and DOS's end of file
        self._lines = enumerate(StringIO(text, newline=None), 1)
        self._ahead: deque[tuple[str, int]] = deque()
        self.line = 1  # of the token last taken

    def peek(self, distance: int = 0) -> str:
        while len(self._ahead) <= distance:
            number, line = next(self._lines, (0, None))
            if line is None:
                return END
            self._ahead.extend([(each, number) for each in _TOKEN.findall(line.partition("#")[0])])
        return self._ahead[distance][0]

    def take(self) -> str:
        if self.peek() == END:
            return END
        token, self.line = self._ahead.popleft()
        return token

    def skip(self, word: str) -> bool:
        """Take the next token if it is this word, in any letter case."""
        return self.peek().lower() == word and bool(self.take())

    def at_statement(self, distance: int = 0) -> bool:
        """Whether a statement begins so many tokens on, or the file ends there."""
        word = self.peek(distance).lower()
        if word == "start" and self.peek(distance + 1).lower() in ("include", "exclude"):
            distance += 1
        return word == END or (word in _KEYWORDS and self.peek(distance + 1) == ":")

    def at_number(self) -> bool:
        token = self.peek()
        return bool(_NUMBER.fullmatch(self.peek(1) if token in ("+", "-") else token))

    def number(self, what: str) -> float:
        """Take a number, whose sign may be a token of its own."""
        token = self.take()
        if token in ("+", "-"):
            token += self.take()
        if not _NUMBER.fullmatch(token) or not isfinite(value := float(token)):
            raise self.unexpected(token, what)
        return value

    def unexpected(self, token: str, wanted: str) -> MazeError:
        found = "the end of the file" if token == END else brief(token)
        advice = "; separate by spaces, and write 0.5, not 0,5" if "," in token else ""
        return self.error(f"expected {wanted}, and found {found}{advice}")

    def error(self, cause: str) -> MazeError:
        return MazeError(f"line {self.line}: {cause}")


class Names:
    """Finds each by its name or its number. Letter case matters only if two names need it."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self.kind = kind
        self.names = tuple(names)
        self._index = {str(index): index for index in range(len(names))}
        self._index |= {name: index for index, name in enumerate(names)} | {"*": ANY}
        alike = Counter(map(str.lower, names))
        self._folded = {n.lower(): index for index, n in enumerate(names) if alike[n.lower()] == 1}

    def __len__(self) -> int:
        return len(self.names)

    def read(self, tokens: Tokens) -> int:
        """The number of the one that the next token names, or ANY for a wildcard."""
        token = tokens.take()
        index = self._index.get(token)
        if index is None:
            index = self._folded.get(token.lower())
        if index is None:
            if token in (END, ":"):
                raise tokens.unexpected(token, f"the {self.kind}'s name or number")
            advice = suggestion(token[:200], self.names[:1000])
            if token.isdecimal():
                advice = f"; they are numbered from 0 to {len(self) - 1:,}"
            raise tokens.error(f"unknown {self.kind} {brief(token)}{advice}")
        return index


def read_names(tokens: Tokens, kind: str) -> Names:
    """Read a declaration, which is a count or a list of names."""
    names: list[str] = []
    too_many = f"too large: the limit is {_MOST[kind]:,} {kind}s"
    while not tokens.at_statement():
        names.append(tokens.take())
        if tokens.peek() == ":":
            raise tokens.error(f"{brief(names[-1])} begins no statement of a POMDP file")
        if not _NAME.fullmatch(names[-1]):
            raise tokens.unexpected(names[-1], f"a name for the {kind}")
        if len(names) > _MOST[kind]:
            raise tokens.error(too_many)
    if len(names) == 1 and _COUNT.fullmatch(count := names[0]):
        if not count.isdigit():
            raise tokens.unexpected(count, f"a whole number of {kind}s")
        if int(count) > _MOST[kind]:
            raise tokens.error(too_many)
        names = list(map(str, range(int(count))))
    if not names:
        raise tokens.error(f"there must be at least one {kind}")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise tokens.error(f"two {kind}s are called {brief(name)}")
    return Names(kind, names)


class Rules:
    """A table as rules with wildcards, of which the last that matches a cell holds.

    Nothing is expanded until it has been counted, so a short file cannot fill the memory.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        self._cells, self._values, self._lines = array("i"), array("d"), array("i")

    def add(self, cell: Sequence[int], value: float, line: int) -> None:
        """Add a rule. Indices that are left out of `cell` are wildcards."""
        self._cells.extend([*cell, *[ANY] * (len(self.shape) - len(cell))])
        self._values.append(value)
        self._lines.append(line)
        check_entries(len(self._values))

    def nonzero(self) -> tuple[Offsets, Reals]:
        """The cells that are not 0, as [axis, entry] in order, and their values."""
        cells = self._matrix()
        values = np.array(self._values)
        shape = np.array(self.shape)
        cells = np.unique(cells[values != 0], axis=0) if (cells == ANY).any() else cells
        check_entries(np.where(cells == ANY, shape, 1).prod(axis=1, dtype=float).sum())
        keys = [np.zeros(0, np.int64)]
        for is_wild, rules in _by_pattern(cells):
            offsets = np.indices(np.where(is_wild, shape, 1).tolist()).reshape(len(shape), -1)
            keys.append(np.add.outer(self._keys(cells[rules].T), self._keys(offsets)).ravel())
        found = np.array(np.unravel_index(np.unique(np.concatenate(keys)), self.shape))
        values = self.values_at(found)
        return found[:, values != 0], values[values != 0]

    def values_at(self, cells: Offsets) -> Reals:
        """The value of each cell, given as [axis, entry]. It is 0 where no rule matches."""
        return np.append(self._values, 0.0)[self._last_rules(cells)]

    def last_line(self, row: Sequence[int]) -> int | None:
        """The line of the last rule about any cell that begins with these indices."""
        heads = self._matrix()[:, : len(row)]
        rules = np.flatnonzero(((heads == row) | (heads == ANY)).all(axis=1))
        return self._lines[rules[-1]] if len(rules) else None

    def depends_on(self, axis: int) -> bool:
        return bool((self._matrix()[:, axis] != ANY).any())

    def _matrix(self) -> Offsets:
        """The rules' indices, as [rule, axis]."""
        return np.array(self._cells, np.int64).reshape(-1, len(self.shape))

    def _keys(self, cells: Offsets) -> Offsets:
        """A number for each cell, in which a wildcard counts as 0."""
        return np.asarray(np.ravel_multi_index(tuple(np.maximum(cells, 0)), self.shape))

    def _last_rules(self, cells: Offsets) -> Offsets:
        """The last rule that matches each cell, or -1 where none does."""
        own = self._matrix()
        last = np.full(cells.shape[1], -1)
        for is_wild, rules in _by_pattern(own):
            latest_first = rules[::-1]
            keys, first = np.unique(self._keys(own[latest_first].T), return_index=True)
            wanted = self._keys(np.where(is_wild[:, None], 0, cells))
            places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            matching = np.where(keys[places] == wanted, latest_first[first][places], -1)
            last = np.maximum(last, matching)
        return last


def _by_pattern(cells: Offsets) -> Iterator[tuple[Flags, Offsets]]:
    """Which axes are wildcards, and the rules with just those."""
    patterns = (cells == ANY) @ (1 << np.arange(cells.shape[1]))
    for pattern in np.unique(patterns):
        rules = np.flatnonzero(patterns == pattern)
        yield cells[rules[0]] == ANY, rules
