"""The states, actions or observations that a file declares."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Final

from mass.errors import brief, suggestion
from mass.pomdp.cassandra.rules import ANY
from mass.pomdp.cassandra.tokens import END, Tokens

MOST: Final = {"state": 100_000, "action": 1000, "observation": 100_000}
_NAME = re.compile(r"[^:*,;]{1,200}")
_COUNT = re.compile(r"[-+]?[0-9.]+")


class Names:
    """Finds each by its name or its number. Letter case matters only if two names need it."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self.kind, self.names = kind, tuple(names)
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
        if index is None and (index := self._folded.get(token.lower())) is None:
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
    too_many = f"too large: the limit is {MOST[kind]:,} {kind}s"
    while not tokens.at_statement():
        names.append(tokens.take())
        if tokens.peek() == ":":
            raise tokens.error(f"{brief(names[-1])} begins no statement of a POMDP file")
        if not _NAME.fullmatch(names[-1]):
            raise tokens.unexpected(names[-1], f"a name for the {kind}")
        if len(names) > MOST[kind]:
            raise tokens.error(too_many)
    if len(names) == 1 and _COUNT.fullmatch(count := names[0]):
        if not count.isdigit():
            raise tokens.unexpected(count, f"a whole number of {kind}s")
        if int(count) > MOST[kind]:
            raise tokens.error(too_many)
        names = list(map(str, range(int(count))))
    if not names:
        raise tokens.error(f"there must be at least one {kind}")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise tokens.error(f"two {kind}s are called {brief(name)}")
    return Names(kind, names)
