"""The error that bad input raises."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class MazeError(ValueError):
    """Input that cannot be used. The message is one line: the file, the place and the cause.

    >>> import mass
    >>> try:
    ...     mass.load("wods101")
    ... except mass.MazeError as error:
    ...     print(error)
    wods101: no such file or built-in maze; did you mean woods101?
    """


class KeywordError(MazeError, TypeError):
    """A keyword that a function does not take. Python's own refusal of one is a TypeError."""


@contextmanager
def blaming(label: str) -> Iterator[None]:
    """Name the file in whatever goes wrong with it inside the block."""
    try:
        yield
    except MazeError as error:
        raise MazeError(f"{label}: {error}") from None
    except OSError as error:
        raise MazeError(f"{label}: {error.strerror or error}") from error


def brief(value: object) -> str:
    """A value for a message, cut short if it is long."""
    if isinstance(value, int) and abs(value) >= 10**30:
        return "a number of over 30 digits"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:59]}…"


def brief_line(value: object) -> str:
    """The same for a value that may take several lines, as an array does."""
    return " ".join(brief(value).split())


def check_range(least: float, most: float, **settings: float) -> None:
    for key, value in settings.items():
        if not (isinstance(value, int | float) and least <= value <= most):
            raise MazeError(f"{key} must be from {least:,} to {most:,}, not {brief(value)}")


def check_count(name: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise MazeError(
            f"{name} must be a whole number from {least} to {most:,}, not {brief(value)}"
        )


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise MazeError(f"no {name} is called {str(value)[:60]!r}{hint(str(value)[:60], choices)}")


def hint(word: object, known: Collection[str]) -> str:
    """A clause that offers the nearest known word, or else all of them."""
    return suggestion(word, known) or f"; use {', '.join(known)}"


def suggestion(word: object, known: Iterable[str]) -> str:
    """A clause that offers the nearest known word, or nothing if none is near."""
    if not isinstance(word, str):  # such as a path, given in the place of a word
        return ""
    spelt = {each.lower(): each for each in known}
    nearest = get_close_matches(word.lower(), spelt, n=1)
    return f"; did you mean {spelt[nearest[0]]}?" if nearest else ""
