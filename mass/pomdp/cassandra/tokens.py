"""The words of a .POMDP file: its tokens, and its lists of names."""

import re
from collections import Counter
from collections.abc import Sequence
from io import StringIO
from itertools import islice
from math import isfinite, nan
from typing import Final

from mass.errors import MazeError, brief, suggestion
from mass.pomdp.cassandra.rules import ANY

END: Final = ""
_LINES_AT_ONCE: Final = 200
MOST_NAMES: Final = {"state": 100_000, "action": 1000, "observation": 100_000}
_NAME = re.compile(r"[^:*,;]{1,200}")
_COUNT = re.compile(r"[-+]?[0-9.]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_KEYWORDS = {"discount", "values", "states", "actions", "observations", "start", "t", "o", "r"}


def number_in(token: str) -> float:
    """NaN if it is not a number, and so not within any range."""
    return float(token) if _NUMBER.fullmatch(token) else nan


class Tokens:
    """The words and colons of a file. Line ends mean nothing, but messages give lines."""

    def __init__(self, text: str) -> None:
        text = text.lstrip("\ufeff").rstrip("\x1a")  # a byte order mark, and DOS's end of file
        self._lines = enumerate(StringIO(text, newline=None), 1)
        self._words: list[str] = []  # those of the lines that were read last
        self._places: list[int] = []  # the line of each
        self._next = 0  # among those
        self.line = 1  # of the token last taken

    def _read_on(self, count: int) -> None:
        """Until so many tokens lie ahead, or the file ends."""
        del self._words[: self._next], self._places[: self._next]
        self._next = 0
        while len(self._words) < count and (lines := list(islice(self._lines, _LINES_AT_ONCE))):
            for number, line in lines:
                words = line.partition("#")[0].replace(":", " : ").split()
                self._words += words
                self._places += [number] * len(words)

    def ahead(self, count: int) -> list[str]:
        """The next tokens, or as many as are left."""
        if self._next + count > len(self._words):
            self._read_on(count)
        return self._words[self._next : self._next + count]

    def pass_over(self, count: int) -> list[int]:
        """Take tokens that `ahead` has shown, and give the line of each."""
        lines = self._places[self._next : self._next + count]
        self._next += count
        self.line = lines[-1]
        return lines

    def peek(self, distance: int = 0) -> str:
        words = self.ahead(distance + 1)
        return words[distance] if distance < len(words) else END

    def take(self) -> str:
        if (token := self.peek()) != END:
            self.pass_over(1)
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
        if not isfinite(value := number_in(token)):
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

    def exactly(self, token: str) -> int | None:
        """The number of the one that is spelt so, or ANY for a wildcard."""
        return self._index.get(token)

    def find(self, token: str) -> int | None:
        """The same, in any letter case."""
        return self._index.get(token, self._folded.get(token.lower()))

    def read(self, tokens: Tokens) -> int:
        """The number of the one that the next token names, or ANY for a wildcard."""
        token = tokens.take()
        index = self.find(token)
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
    too_many = f"too large: the limit is {MOST_NAMES[kind]:,} {kind}s"
    while not tokens.at_statement():
        names.append(tokens.take())
        if tokens.peek() == ":":
            raise tokens.error(f"{brief(names[-1])} begins no statement of a POMDP file")
        if not _NAME.fullmatch(names[-1]):
            raise tokens.unexpected(names[-1], f"a name for the {kind}")
        if len(names) > MOST_NAMES[kind]:
            raise tokens.error(too_many)
    if len(names) == 1 and _COUNT.fullmatch(count := names[0]):
        if not count.isdigit():
            raise tokens.unexpected(count, f"a whole number of {kind}s")
        if int(count) > MOST_NAMES[kind]:
            raise tokens.error(too_many)
        names = list(map(str, range(int(count))))
    if not names:
        raise tokens.error(f"there must be at least one {kind}")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise tokens.error(f"two {kind}s are called {brief(name)}")
    return Names(kind, names)
