"""A .POMDP file as words, numbers and colons. Line ends mean nothing, but messages give lines."""

import re
from collections import deque
from io import StringIO
from math import isfinite

from mass.errors import MazeError, brief

END = ""
_TOKEN = re.compile(r"[^\s:]+|:")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_KEYWORDS = {"discount", "values", "states", "actions", "observations", "start", "t", "o", "r"}


class Tokens:
    def __init__(self, text: str) -> None:
        self._lines = enumerate(StringIO(text.lstrip("\ufeff").rstrip("\x1a"), None), 1)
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
